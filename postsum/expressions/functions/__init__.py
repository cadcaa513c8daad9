"""The table of operators and functions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.draws.several import FIT
from postsum.errors import PostsumError, suggestion
from postsum.expressions.combine import elementwise, keeping_nan
from postsum.expressions.functions import calls, categories, reducers, running
from postsum.expressions.functions.calls import Call
from postsum.expressions.functions.distributions import DISTRIBUTIONS
from postsum.expressions.functions.special import inv_logit, special
from postsum.expressions.logic import both, either
from postsum.expressions.quantity import Quantity, refuse_uneven
from postsum.expressions.shape import Axes, Shape
from postsum.text import counted

BINARY: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda a, b: keeping_nan(a**b, a, b),
    "and": both,
    "or": either,
}
PREFIX: dict[str, Callable[[Floats], Floats]] = {
    "-": np.negative,
    "+": np.positive,
    "not": lambda a: keeping_nan(a == 0, a),
}


def folded(operators: Sequence[str], operands: Iterator[Floats]) -> Floats:
    """A run of operators from left to right. Each step after the first reuses the last result."""
    values = next(operands)
    for step, (operator, operand) in enumerate(zip(operators, operands, strict=True)):
        operation = BINARY[operator]
        fits = step > 0 and np.broadcast_shapes(values.shape, operand.shape) == values.shape
        if fits and isinstance(operation, np.ufunc):
            operation(values, operand, out=values)
        else:
            values = operation(values, operand)
    return values


class Function(NamedTuple):
    """`arguments` is None where any number will do. One that `reduces` takes `over=` and `by=`."""

    apply: Callable[[Call], Quantity]
    arguments: int | None = 1
    reduces: bool = False


def odds(probability: Floats) -> Floats:
    is_probability = (probability >= 0) & (probability <= 1)
    return np.where(is_probability, probability / (1 - probability), np.nan)


def _ifelse(test: Floats, yes: Floats, no: Floats) -> Floats:
    return keeping_nan(np.where(test != 0, yes, no), test)


def _each(formula: Callable[..., Floats], arguments: int | None = 1, cost: int = 10) -> Function:
    return Function(lambda call: elementwise(formula, call.parts, call.spell, cost), arguments)


def _across(apply: Callable[..., Quantity], how: object, arguments: int | None = None) -> Function:
    return Function(partial(apply, how), arguments, reduces=True)


FUNCTIONS = {
    "exp": _each(np.exp),
    "log": _each(np.log),
    "log1p": _each(np.log1p),
    "expm1": _each(np.expm1),
    "log2": _each(np.log2),
    "log10": _each(np.log10),
    "sqrt": _each(np.sqrt, cost=2),
    "abs": _each(np.abs, cost=1),
    "sign": _each(np.sign, cost=2),
    "floor": _each(np.floor, cost=1),
    "ceil": _each(np.ceil, cost=1),
    "round": _each(np.rint, cost=1),
    "sin": _each(np.sin),
    "cos": _each(np.cos),
    "atan2": _each(np.arctan2, 2),
    "tanh": _each(np.tanh),
    "atanh": _each(np.arctanh),
    "logit": _each(lambda p: np.log(odds(p))),
    "inv_logit": _each(inv_logit),
    "odds": _each(odds),
    "probit": _each(special("ndtri")),
    "Phi": _each(special("ndtr")),
    "ifelse": _each(_ifelse, 3),
    "pmin": _each(lambda *values: reduce(np.minimum, values), None, cost=1),
    "pmax": _each(lambda *values: reduce(np.maximum, values), None, cost=1),
    "sum": _across(calls.statistic, reducers.TOTAL),
    "mean": _across(calls.statistic, reducers.MEAN),
    "sd": _across(calls.statistic, reducers.SD),
    "var": _across(calls.statistic, reducers.VARIANCE),
    "median": _across(calls.statistic, reducers.quantile(0.5)),
    "min": _across(calls.reduction, reducers.folding(np.minimum)),
    "max": _across(calls.reduction, reducers.folding(np.maximum)),
    "log_sum_exp": _across(calls.reduction, reducers.LOG_SUM_EXP),
    "any": _across(calls.joint_event, reducers.ANY),
    "all": _across(calls.joint_event, reducers.ALL),
    "cumsum": _across(calls.running, running.cumsum, 1),
    "diff": _across(calls.running, running.diff, 1),
    "quantile": Function(calls.quantile, 2, reduces=True),
    "cor": Function(calls.correlation, 2, reduces=True),
    "softmax": Function(calls.softmax, None, reduces=True),
    "labels": Function(calls.labels, reduces=True),
    "categorical_lpmf": _across(calls.category_log_mass, categories.categorical_log_mass, 2),
    "categorical_rng": Function(
        partial(calls.category_simulation, categories.categorical_simulate)
    ),
}
for _name, _distribution in DISTRIBUTIONS.items():
    _count, _kind = (
        len(_distribution.parameters),
        "lpmf" if _distribution.support.is_whole else "lpdf",
    )
    FUNCTIONS[f"{_name}_{_kind}"] = _across(calls.log_density, _distribution, 1 + _count)
    FUNCTIONS[f"{_name}_rng"] = Function(partial(calls.simulation, _distribution), _count)
for _name, _ordinal in categories.ORDINAL.items():
    FUNCTIONS[f"{_name}_lpmf"] = _across(calls.category_log_mass, _ordinal.log_mass, 3)
    FUNCTIONS[f"{_name}_rng"] = Function(partial(calls.category_simulation, _ordinal.simulate), 2)
    FUNCTIONS[f"{_name}_probs"] = Function(
        partial(calls.category_probabilities, _ordinal.probability), 2
    )
ALIASES = {
    "plogis": "inv_logit",
    "expit": "inv_logit",
    "invlogit": "inv_logit",
    "qlogis": "logit",
    "pnorm": "Phi",
    "ndtr": "Phi",
    "qnorm": "probit",
    "ndtri": "probit",
    "inv_Phi": "probit",
    "ceiling": "ceil",
    "where": "ifelse",
    "minimum": "pmin",
    "maximum": "pmax",
    "logsumexp": "log_sum_exp",
}
NAMES = (*FUNCTIONS, *ALIASES)


def function_named(name: str) -> Function:
    if name not in NAMES:
        raise PostsumError(f"There is no function {name}.", suggestion(name, NAMES))
    return FUNCTIONS[ALIASES.get(name, name)]


def called(call: Call) -> Quantity:
    apply, wanted, reduces = function_named(call.name)
    given = len(call.parts)
    if wanted not in (None, given) or not given:
        raise PostsumError(
            f"{call.name}() takes {counted(wanted or 1, 'argument')}, not {given}.",
            "A dimension is given by name, as in over=2."
            if reduces and given > (wanted or 1)
            else "",
        )
    if call.along.is_given and not reduces:
        raise PostsumError(
            f"{call.name}() works element by element, so it takes no over= or by=.",
            "Put it inside a reduction, such as mean(..., by=cond).",
        )
    if call.along.over and call.along.by:
        raise PostsumError(
            "over= and by= cannot be combined.",
            "over= names the dimensions to reduce, and by= those to keep.",
        )
    if reduces and any(part.shape.is_uneven for part in call.parts):
        return _within_each_fit(apply, call)
    return apply(call)


def _within_each_fit(apply: Callable[[Call], Quantity], call: Call) -> Quantity:
    """An array whose elements differ between named fits is reduced to a value on their grid."""
    for part in call.parts if call.along.is_given or any(p.shape.grid for p in call.parts) else ():
        refuse_uneven(part)
    result = apply(call._replace(along=call.along._replace(by=[FIT])))
    fit, *others = result.shape.own.dimensions
    if others:
        return result
    on_grid = Shape(grid=Axes((replace(fit, origins=frozenset()),)))
    return result._replace(shape=on_grid, spell=lambda rows: [call.text] * len(rows), places=None)

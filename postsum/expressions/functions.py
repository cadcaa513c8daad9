"""The table of operators and functions."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.errors import PostsumError, suggestion
from postsum.expressions import reductions
from postsum.expressions.combine import Speller, both, either, elementwise, keeping_nan
from postsum.expressions.densities import DENSITIES
from postsum.expressions.quantity import Quantity
from postsum.expressions.special import special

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


class Function(NamedTuple):
    """`arguments` is None where any number will do."""

    apply: Callable[..., Floats]
    arguments: int | None = 1


def odds(probability: Floats) -> Floats:
    is_probability = (probability >= 0) & (probability <= 1)
    return np.where(is_probability, probability / (1 - probability), np.nan)


def _ifelse(test: Floats, yes: Floats, no: Floats) -> Floats:
    return keeping_nan(np.where(test != 0, yes, no), test)


ELEMENTWISE = {
    "exp": Function(np.exp),
    "log": Function(np.log),
    "log1p": Function(np.log1p),
    "expm1": Function(np.expm1),
    "log2": Function(np.log2),
    "log10": Function(np.log10),
    "sqrt": Function(np.sqrt),
    "abs": Function(np.abs),
    "sign": Function(np.sign),
    "floor": Function(np.floor),
    "ceil": Function(np.ceil),
    "round": Function(np.rint),
    "tanh": Function(np.tanh),
    "atanh": Function(np.arctanh),
    "logit": Function(lambda p: np.log(odds(p))),
    "inv_logit": Function(lambda x: 1 / (1 + np.exp(-x))),
    "odds": Function(odds),
    "probit": Function(special("ndtri")),
    "Phi": Function(special("ndtr")),
    "ifelse": Function(_ifelse, 3),
    "pmin": Function(lambda *values: reduce(np.minimum, values), None),
    "pmax": Function(lambda *values: reduce(np.maximum, values), None),
}
REDUCERS = {
    "sum": reductions.total,
    "mean": reductions.mean,
    "sd": reductions.sd,
    "median": reductions.median,
    "min": reductions.folding(np.minimum),
    "max": reductions.folding(np.maximum),
    "any": reductions.any_true,
    "all": reductions.all_true,
    "log_sum_exp": reductions.log_sum_exp,
}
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
NAMES = (*ELEMENTWISE, *REDUCERS, "softmax", *DENSITIES, *ALIASES)


def call(typed: str, parts: Sequence[Quantity], text: str, spell: Speller) -> Quantity:
    """`text` is the whole call as typed, and `spell` writes it for one element."""
    name = ALIASES.get(typed, typed)
    if name in ELEMENTWISE:
        _check_count(typed, len(parts), ELEMENTWISE[name].arguments)
        return elementwise(ELEMENTWISE[name].apply, parts, spell)
    if name in DENSITIES:
        _check_count(typed, len(parts), 1 + len(DENSITIES[name].parameters))
        terms = elementwise(partial(DENSITIES[name].log_density, name), parts, spell)
        return reductions.reduced(reductions.total, [terms], text)
    if name not in REDUCERS and name != "softmax":
        raise PostsumError(f"There is no function {typed}.", suggestion(typed, NAMES))
    if len(parts) == 1 and parts[0].shape.labels is None:
        raise PostsumError(
            f"{typed}() works across the elements of an array within each draw, and this is a "
            "single value.",
            "Across draws, use `postsum prob` for the probability of an event, or "
            "`postsum summarize` for a mean, SD or median.",
        )
    has_array = any(part.shape.labels is not None for part in parts)
    has_number = any(part.is_typed and part.shape.is_scalar for part in parts)
    if name in ("sum", "mean", "sd", "median") and has_array and has_number:
        raise PostsumError(
            f"{typed}() would pool this number with the array's elements. It is not an axis.",
            f"Pick the elements, as in {typed}(m[1,*]). To pool a number, write it as a list: [1].",
        )
    if name == "softmax":
        return reductions.softmax(parts, text)
    return reductions.reduced(REDUCERS[name], parts, text)


def _check_count(name: str, given: int, wanted: int | None) -> None:
    if wanted not in (None, given):
        raise PostsumError(f"{name}() takes {wanted} argument{'s' * (wanted != 1)}, not {given}.")

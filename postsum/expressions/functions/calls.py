"""How each kind of function turns its arguments into a quantity."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.draws.draws import Draws
from postsum.errors import PostsumError
from postsum.expressions.align import aligned
from postsum.expressions.combine import Speller, combined, elementwise
from postsum.expressions.functions import categories, reducers, reductions
from postsum.expressions.functions.distributions import Distribution
from postsum.expressions.functions.grouping import Along, Groups, grouped
from postsum.expressions.functions.reducers import Reducer
from postsum.expressions.functions.streams import Streams
from postsum.expressions.levels import Levels
from postsum.expressions.logic import as_operand_of_event
from postsum.expressions.quantity import Quantity, fixed, spelled_as
from postsum.expressions.shape import Axes, Shape

_DISTRIBUTION_COST = 24


class Call(NamedTuple):
    """`text` is the whole call as typed, and `spell` writes it for one element.

    `statement` is the expression that it stands in, and `locate` makes an error point at it there.
    """

    name: str
    parts: Sequence[Quantity]
    text: str
    spell: Speller
    along: Along
    statement: str
    locate: Callable[[PostsumError], PostsumError] = lambda error: error

    def located(self, formula: Callable[..., Floats]) -> Callable[..., Floats]:
        """A formula whose errors come later, from the draws."""

        def checked(*arguments: object) -> Floats:
            try:
                return formula(*arguments)
            except PostsumError as error:
                raise self.locate(error) from None

        return checked

    def streams(self) -> Callable[[Draws, Ints], Streams]:
        key = self.along.scope.stream_key(self.statement)

        def streams(draws: Draws, rows: Ints) -> Streams:
            if draws.exact:
                raise PostsumError(
                    f"{self.name}() needs draws, and this is a table of exact probabilities.",
                    "One simulated value for each row would pass for exact. Use the log density.",
                )
            return Streams(key, rows, draws.count)

        return streams


def _random(quantity: Quantity) -> Quantity:
    traits = quantity.traits._replace(is_fixed=False, is_typed=False, is_random=True)
    return quantity._replace(traits=traits)


def _check_arrays(call: Call, arrays: Sequence[Quantity]) -> None:
    if not all(array.shape.own or (array.shape.grid and call.along.over) for array in arrays):
        raise PostsumError(
            f"{call.name}() works across the elements of an array within each draw, and this is a "
            "single value.",
            "Across draws, use `postsum prob` for the probability of an event, or "
            "`postsum summarize` for a mean, SD or median.",
        )


def _grouped(call: Call, arrays: Sequence[Quantity]) -> tuple[list[Quantity], Groups]:
    _check_arrays(call, arrays)
    return grouped(aligned(arrays), call.along)


def _pooled(call: Call) -> Quantity:
    """Several arguments count as one array."""
    if len(call.parts) == 1:
        return call.parts[0]
    if call.along.is_given:
        raise PostsumError(
            f"With over= or by=, {call.name}() takes one array.",
            "For several dimensions, write a list: over=[a, b].",
        )
    return reductions.gathered(call.parts)


def reduction(reducer: Reducer, call: Call) -> Quantity:
    return reductions.reduced(reducer, *_grouped(call, [_pooled(call)]), call.text)


def statistic(reducer: Reducer, call: Call) -> Quantity:
    """A reduction in which NumPy's users would mean a number as an axis."""
    has_number = any(part.traits.is_typed and part.shape.is_scalar for part in call.parts)
    if has_number and any(part.shape.own for part in call.parts):
        raise PostsumError(
            f"{call.name}() would pool this number with the array's elements. It is not an axis.",
            f"For a dimension, write {call.name}(m, over=1), counting from 1. To pool a number, "
            "write it as a list: [1].",
        )
    return reduction(reducer, call)


def joint_event(reducer: Reducer, call: Call) -> Quantity:
    parts = [as_operand_of_event(part) for part in call.parts]
    arrays, groups = _grouped(call, [_pooled(call._replace(parts=parts))])
    result = reductions.reduced(reducer, arrays, groups, call.text)
    if len(parts) > 1:
        return reductions.as_joint_event(result, parts, None)
    return reductions.as_joint_event(result, arrays, groups.runs)


def quantile(call: Call) -> Quantity:
    array, given = call.parts
    share = given.fixed_values()[0] if given.is_fixed and given.shape.is_scalar else np.nan
    if not 0 <= share <= 1:
        raise PostsumError(
            "quantile() takes an array, and then one number from 0 to 1.",
            "Write it as quantile(x, 0.9).",
        )
    return reductions.reduced(reducers.quantile(share), *_grouped(call, [array]), call.text)


def correlation(call: Call) -> Quantity:
    return reductions.reduced(reducers.CORRELATION, *_grouped(call, call.parts), call.text)


def running(function: Callable[[Quantity, Along, str], Quantity], call: Call) -> Quantity:
    _check_arrays(call, call.parts)
    return function(call.parts[0], call.along, call.text)


def softmax(call: Call) -> Quantity:
    (scores,), groups = _grouped(call, [_pooled(call)])
    return reductions.softmax(scores, groups, call.text)


def labels(call: Call) -> Quantity:
    """Those of the dimension in `over`, as numbers if they all are."""
    shape = call.parts[0].shape
    if not call.along.over and len(shape.dimensions) != 1:
        raise PostsumError("labels() needs a dimension.", "Write it as labels(p, category).")
    axis = shape.axis(call.along.over[0], "This") if call.along.over else 0
    dimension = shape.dimensions[axis]
    own = Shape(grid=Axes((dimension,))) if axis < len(shape.grid) else Shape(Axes((dimension,)))
    is_text = np.isnan(dimension.numbers).any()
    values = np.arange(len(dimension), dtype=float) if is_text else dimension.numbers
    quantity = fixed(values, own, spelled_as(call.text, own)).named(call.text)
    return quantity._replace(levels=Levels(call.text, list(dimension.labels)) if is_text else None)


def _summed(call: Call, terms: Quantity) -> Quantity:
    if not (terms.shape.own or call.along.is_given):
        return terms._replace(spell=lambda rows: [call.text] * len(rows), spells_grid=False)
    return reductions.reduced(reducers.TOTAL, *grouped([terms], call.along), call.text)


def log_density(distribution: Distribution, call: Call) -> Quantity:
    formula = call.located(partial(distribution.log_density, call.name))
    return _summed(call, elementwise(formula, call.parts, call.spell, _DISTRIBUTION_COST))


def simulation(distribution: Distribution, call: Call) -> Quantity:
    parts, streams = aligned(call.parts), call.streams()
    simulate = call.located(partial(distribution.simulate, call.name))

    def compute(draws: Draws, rows: Ints) -> Floats:
        return simulate(streams(draws, rows), *[part.compute(draws, rows) for part in parts])

    return _random(combined(parts, call.spell, compute, _DISTRIBUTION_COST))


def _with_vectors(call: Call, formula: categories.Formula) -> Quantity:
    vectors = categories.Vectors.of(call.parts[-1])
    parts = aligned([*call.parts[:-1], vectors.numbers])
    return categories.with_vectors(formula, parts, vectors).named(call.text)


def category_log_mass(log_mass: Callable[..., Floats], call: Call) -> Quantity:
    formula = call.located(log_mass)
    return _summed(call, _with_vectors(call, lambda _, __, values, last: formula(*values, last)))


def category_simulation(simulate: Callable[..., Floats], call: Call) -> Quantity:
    formula, streams = call.located(simulate), call.streams()
    return _random(
        _with_vectors(
            call, lambda draws, rows, values, last: formula(streams(draws, rows), *values, last)
        )
    )


def category_probabilities(probability: Callable[..., Floats], call: Call) -> Quantity:
    formula, cutpoints = call.located(probability), categories.Vectors.of(call.parts[1])
    parts = categories.by_category(call.parts[0], cutpoints)
    return categories.with_vectors(
        lambda _, __, values, last: formula(*values, last), parts, cutpoints
    ).named(call.text)

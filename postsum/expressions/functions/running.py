"""`cumsum` and `diff`: functions that run along one dimension."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Ints, expand_runs
from postsum.errors import PostsumError
from postsum.expressions.align import broadcast
from postsum.expressions.combine import elementwise
from postsum.expressions.dimension import Dimension
from postsum.expressions.functions import reducers
from postsum.expressions.functions.grouping import Along, Groups, named_axes, off_grid
from postsum.expressions.functions.reductions import reduced
from postsum.expressions.quantity import Quantity, fixed
from postsum.expressions.shape import Axes, Runs, Shape, keys_of, listing

_STRETCH = 16


class _Lanes(NamedTuple):
    """Lines of elements along a dimension, end to end. `steps` counts along each from 0."""

    elements: Ints
    steps: Ints


def _lanes(own: Axes, dimension: Dimension) -> _Lanes:
    axis, table = own.dimensions.index(dimension), own.positions()
    others = [other for other in range(len(own)) if other != axis]
    _, lanes = np.unique(
        keys_of(table[others], [own.lengths[other] for other in others]), return_inverse=True
    )
    sizes = np.bincount(lanes)
    elements = np.lexsort((np.argsort(dimension.running_order)[table[axis]], lanes))
    return _Lanes(elements, expand_runs(0 * sizes, sizes))


def _dimension(array: Quantity, along: Along, function: str) -> Dimension:
    shape = array.shape
    axes = named_axes(shape, along) or list(range(len(shape.grid), len(shape.dimensions)))
    if len(axes) != 1 or along.by:
        last = shape.dimensions[-1].name or str(len(shape.own))
        raise PostsumError(
            f"{function}() runs along one dimension.", f"Say which, as in over={last}."
        )
    return shape.dimensions[axes[0]]


def _back_on_grid(result: Quantity, before: Shape) -> Quantity:
    """Undo `off_grid`, which made a dimension of the grid the first of an array's own."""
    own, grid = result.shape
    if len(grid) == len(before.grid):
        return result
    dimensions = (*grid.dimensions, own.dimensions[0])
    order = sorted(range(len(dimensions)), key=lambda axis: dimensions[axis].place)
    shape = Shape(before.own, Axes(tuple(dimensions[axis] for axis in order)))
    axes = [*np.argsort(order), *range(len(order), len(shape.dimensions))]
    return result.mapped(lambda rows: result.shape.find(shape.positions(rows)[axes]), shape)


def diff(given: Quantity, along: Along, text: str) -> Quantity:
    """Each element less the one before it, under the later label."""
    dimension, array = _dimension(given, along, "diff"), off_grid(given, along.over).remembered()
    own, grid = array.shape
    lanes = _lanes(own, dimension)
    places = np.flatnonzero(lanes.steps > 0)
    if not len(places):
        raise PostsumError("diff() needs at least two elements along its dimension.")
    places = places[np.argsort(lanes.elements[places])]
    shape = Shape(own.only(lanes.elements[places], range(len(own))), grid)
    sides = [broadcast(array, shape, lanes.elements[places - back]) for back in (0, 1)]
    return _back_on_grid(elementwise(np.subtract, sides, "".join), given.shape).named(text)


def cumsum(given: Quantity, along: Along, text: str) -> Quantity:
    dimension, array = _dimension(given, along, "cumsum"), off_grid(given, along.over)
    totals = _running_totals(array.remembered(), _lanes(array.shape.own, dimension))
    return _back_on_grid(totals, given.shape).named(text)


def _running_totals(array: Quantity, lanes: _Lanes) -> Quantity:
    """The sum within a stretch of the lane, plus the running total of the stretches before it.

    So any element takes a few additions, where its whole lane would make the work quadratic.
    """
    own, grid = array.shape
    places = np.argsort(lanes.elements)
    stretches, within = np.divmod(lanes.steps[places], _STRETCH)
    recent = Runs(lanes.elements, places - within, within + 1)
    sums = reduced(reducers.TOTAL, [array], Groups(own, recent), "")
    if not stretches.any():
        return sums
    ends = np.flatnonzero(lanes.steps % _STRETCH == _STRETCH - 1)
    whole = Runs(lanes.elements, ends - (_STRETCH - 1), np.full(len(ends), _STRETCH))
    subtotals = reduced(reducers.TOTAL, [array], Groups(listing(len(ends)).own, whole), "")
    carried = _running_totals(
        subtotals, _Lanes(np.arange(len(ends)), lanes.steps[ends] // _STRETCH)
    )
    previous = np.maximum(np.searchsorted(ends, places) - 1, 0)
    is_later = fixed(stretches.astype(float), Shape(own), lambda rows: [""] * len(rows))
    return elementwise(
        lambda sums, before, is_later: np.where(is_later > 0, before + sums, sums),
        [sums, broadcast(carried, Shape(own, grid), previous), is_later],
        "".join,
    )

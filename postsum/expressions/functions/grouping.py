"""`over=` and `by=`: which elements of an array a reduction takes together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Ints, first_appearances
from postsum.errors import PostsumError
from postsum.expressions.align import elements_for
from postsum.expressions.dimension import Dimension
from postsum.expressions.quantity import Quantity
from postsum.expressions.scope import Scope
from postsum.expressions.shape import Axes, Runs, Shape, keys_of, tabulated
from postsum.expressions.sources import as_dimension


class Along(NamedTuple):
    """The dimensions that a call names. `scope` has the columns that `by` may name too."""

    scope: Scope
    over: Sequence[str] = ()
    by: Sequence[str] = ()

    @property
    def is_given(self) -> bool:
        return bool(self.over or self.by)


class Groups(NamedTuple):
    """`runs` lists the elements that go into each element of `own`."""

    own: Axes
    runs: Runs


def off_grid(array: Quantity, names: Sequence[str]) -> Quantity:
    """With the named dimensions of its grid as the first of its own."""
    own, grid = array.shape
    moved = [axis for axis, dimension in enumerate(grid.dimensions) if dimension.name in names]
    if not moved:
        return array
    staying = [axis for axis in range(len(grid)) if axis not in moved]
    outer, inner = (Axes(tuple(grid.dimensions[a] for a in axes)) for axes in (staying, moved))
    points = np.arange(grid.size).reshape(grid.lengths).transpose(*staying, *moved).ravel()

    def source(rows: Ints) -> Ints:
        return points[rows // own.size] * own.size + rows % own.size

    return array.mapped(source, Shape(inner.times(own), outer))


def named_axes(shape: Shape, along: Along) -> list[int]:
    """Those of `over=`, with the grid's counted first."""
    axes = [_axis_over(shape, name, along) for name in along.over]
    if len(set(axes)) < len(axes):
        raise PostsumError("over= gives a dimension twice.")
    return axes


def _axis_over(shape: Shape, name: str, along: Along) -> int:
    try:
        return shape.axis(name, "This")
    except PostsumError as error:
        if along.scope.is_fixed(name):
            hint = f"{name} is a column. For a result at each of its values, write by={name}."
            raise PostsumError(error.message, f"{hint} {error.hint}") from None
        raise


def grouped(arrays: Sequence[Quantity], along: Along) -> tuple[list[Quantity], Groups]:
    """Aligned arrays, with any grid dimension that is reduced as their own, and their groups."""
    shape = arrays[0].shape
    over = [shape.dimensions[axis] for axis in named_axes(shape, along)]
    arrays = [off_grid(array, along.over) for array in arrays]
    own = arrays[0].shape.own
    if along.by:
        keys = [key for name in along.by if (key := _key(arrays[0], name, along.scope))]
        if len({dimension.name or dimension for dimension, _ in keys}) < len(keys):
            raise PostsumError("by= gives a dimension twice.")
    else:
        kept = [axis for axis, d in enumerate(own.dimensions) if over and d not in over]
        keys = [(own.dimensions[axis], own.positions()[axis]) for axis in kept]
    return arrays, groups_by(keys, own.size)


def groups_by(keys: Sequence[tuple[Dimension, Ints]], size: int) -> Groups:
    """The combinations that occur, in order of first appearance."""
    if not keys:
        return Groups(Axes(), Runs.whole(size))
    dimensions = [dimension for dimension, _ in keys]
    table = np.array([positions for _, positions in keys])
    firsts, groups = first_appearances(keys_of(table, list(map(len, dimensions))))
    return Groups(tabulated(dimensions, table[:, firsts]), Runs.of(groups, len(firsts)))


def _key(array: Quantity, name: str, scope: Scope) -> tuple[Dimension, Ints] | None:
    """A dimension to keep, and each element's position on it. A grid's is kept anyway."""
    own, grid = shape = array.shape
    if shape.axis_named(name) is not None or name.isdigit():
        axis = shape.axis(name, "This") - len(grid)
        return None if axis < 0 else (own.dimensions[axis], own.positions()[axis])
    if not scope.knows(name.partition("[")[0]):
        raise shape.unknown_dimension(name, "This", scope.column_names())
    column = scope.lookup(name)
    if column.shape.grid:
        raise PostsumError(
            f"by={name} changes along the grid of --at, and this does not depend on it.",
            "A quantity that uses a predictor has a result at each of its values without by=.",
        )
    if not (column.is_fixed and column.shape.own and own):
        raise PostsumError(
            f"by={name} needs a dimension, or a column of data that describes one.",
            "A group must be the same in every draw.",
        )
    column = _within(column, own)
    dimension, positions = as_dimension(column, name)
    return dimension, positions[elements_for(column, array)]


def _within(column: Quantity, part: Axes) -> Quantity:
    """A column cut to the labels that are left of its dimensions in a part of an array."""
    own, left = column.shape.own, {dimension.name: dimension for dimension in part.dimensions}
    chosen: dict[int, Ints] = {}
    for axis, whole in enumerate(own.dimensions):
        if whole.name and len(kept := left.get(whole.name, whole)) < len(whole):
            positions = [whole.position(label) for label in kept.labels]
            chosen |= {} if None in positions else {axis: np.array(positions)}
    if not chosen or not len(elements := own.select(chosen)):
        return column
    return column.at(elements, Shape(own.only(elements, range(len(own)))))

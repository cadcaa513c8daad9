"""`u[subj]`: for each row of a column, the element that has the label which the row holds."""

from collections.abc import Mapping, Sequence

import numpy as np

from postsum import limits
from postsum.arrays import Ints, batches, first_appearances
from postsum.errors import PostsumError
from postsum.expressions.align import aligned, joint_grid, paired_positions
from postsum.expressions.quantity import Quantity, fixed
from postsum.expressions.shape import Axes, Shape, keys_of, tabulated
from postsum.expressions.sources import as_dimension


def no_label(
    shape: Shape, axis: int, name: str, label: str, columns: Sequence[str] = (), asker: str = ""
) -> PostsumError:
    dimension = shape.dimensions[axis]
    where = f"in dimension {dimension.name or axis + 1 - len(shape.grid)}"
    return PostsumError(
        f"{name} has no label '{label}' {where}{f', which {asker} asks for' if asker else ''}.",
        dimension.label_hint(label, columns),
    )


def looked_up(array: Quantity, name: str, columns: Mapping[int, Quantity]) -> Quantity:
    """The columns' dimensions take the place of the axes that they index."""
    own, grid = array.shape
    wanted = aligned([_positions(array, axis, name, c) for axis, c in columns.items()])
    asking = wanted[0].shape
    indices = {
        axis: q.fixed_values().astype(np.intp) for axis, q in zip(columns, wanted, strict=True)
    }
    indices |= _shared(array.shape, asking, columns)
    free = [axis for axis in range(len(own)) if len(grid) + axis not in indices]
    free_grid = [d for axis, d in enumerate(grid.dimensions) if axis not in indices]
    keys = keys_of(own.positions()[free], [own.lengths[axis] for axis in free])
    examples, _ = first_appearances(keys)
    shape = Shape(
        asking.own.times(own.only(examples, free)),
        joint_grid([asking.grid, Axes(tuple(free_grid))]),
    )
    limits.ELEMENTS.enforce(shape.size, "The array")

    def source(rows: Ints) -> Ints:
        points, elements = np.divmod(rows, shape.own.size)
        askers, others = np.divmod(elements, len(examples))
        at = dict(zip(_names(shape.grid), shape.grid.positions(points), strict=True))
        if asking.grid:
            point = asking.grid.find(np.array([at[name] for name in _names(asking.grid)]))
            askers += point * asking.own.size
        on_grid = [at.get(name, points) for name in _names(grid)]
        positions = np.array([*on_grid, *own.positions(examples[others])])
        for axis, index in indices.items():
            positions[axis] = index[askers]
        return array.shape.find(positions)

    rows = np.concatenate([source(batch) for batch in batches(shape.size, 1)])
    if rows.min() < 0:
        label = ",".join(shape.labels(np.flatnonzero(rows < 0)[:1])[0])
        raise PostsumError(f"{name} has no element with the labels that [{label}] asks for.")
    before = sum(len(grid) + axis < min(columns) for axis in free)
    shape = shape._replace(own=_moved_back(shape.own, len(asking.own), before))
    return array.remembered().mapped(rows.__getitem__, shape)


def _names(grid: Axes) -> list[str]:
    return [dimension.name for dimension in grid.dimensions]


def _shared(shape: Shape, asking: Shape, columns: Mapping[int, Quantity]) -> dict[int, Ints]:
    """In `p[*, y]`, a dimension that both have is followed, and does not cross with itself."""
    found = {}
    for axis, mine in enumerate(shape.own.dimensions, len(shape.grid)):
        for other, theirs in enumerate(asking.own.dimensions, len(asking.grid)):
            if axis not in columns and mine.identity & theirs.identity:
                positions = paired_positions(mine, theirs)
                if positions is None:
                    raise PostsumError(
                        f"The array and its index do not have the same labels along {mine.name}.",
                        "Pick the same range of both.",
                    )
                found[axis] = positions[asking.positions()[other]]
    return found


def _moved_back(own: Axes, count: int, places: int) -> Axes:
    """With its first few dimensions this many places later."""
    if not (count and places):
        return own
    order = [*range(count, count + places), *range(count), *range(count + places, len(own))]
    return tabulated([own.dimensions[axis] for axis in order], own.positions()[order])


def _positions(array: Quantity, axis: int, name: str, column: Quantity) -> Quantity:
    """For each row of a column, the position of the label that it holds."""
    if not column.is_fixed:
        raise PostsumError(
            f"{column.name(0)} changes from draw to draw, so it cannot be an index.",
            "An index is a label, a column of the data, or a predictor of --at.",
        )
    dimension, levels = array.shape.dimensions[axis], column.levels
    held, rows = as_dimension(column, "")
    found = [dimension.find(label) for label in held.labels]
    if levels and levels.is_boolean and None in found:
        found = [dimension.find(str(levels.code(label))) for label in held.labels]
    if None in found:
        lacking = found.index(None)
        asker = column.name(int((rows == lacking).argmax()))
        raise no_label(array.shape, axis, name, held.labels[lacking], asker=asker)
    if levels:
        levels.met.update(held.labels)
    return fixed(np.array(found, float)[rows], column.shape, column.spell)

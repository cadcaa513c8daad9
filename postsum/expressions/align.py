"""Broadcasting: which dimension of one array is which of another's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from postsum import limits
from postsum.arrays import Ints
from postsum.errors import PostsumError
from postsum.expressions.dimension import Dimension
from postsum.expressions.quantity import FIRST, Quantity, refuse_uneven
from postsum.expressions.shape import Axes, Shape
from postsum.text import listed

# For each dimension of a part: the leader's axis, and the part's position for each of the leader's.
Matches = list[tuple[int, Ints]]


def aligned(parts: Sequence[Quantity]) -> list[Quantity]:
    """The parts in the shape of the one with the most dimensions, on the grids of them all."""
    leader = max(parts, key=lambda part: _precedence(part.shape.own))
    own, grid = leader.shape.own, joint_grid([part.shape.grid for part in parts])
    limits.ELEMENTS.enforce(own.size * grid.size, "The array")
    if any(part.shape.grid and part.fits is not None for part in parts):
        refuse_uneven(leader)
    sources: list[Ints | None] = []
    for part in parts:
        if not part.shape.own or is_same(part.shape.own, leader.shape.own):
            sources.append(None)
            continue
        matches = _matches(part, leader)
        sources.append(_elements(part, leader, matches))
        own = _paired(own, part.shape.own, matches)
    shape = Shape(own, grid)
    return [broadcast(part, shape, source) for part, source in zip(parts, sources, strict=True)]


def elements_for(part: Quantity, leader: Quantity) -> Ints:
    """The element of a part that goes with each element of an array that it fits within."""
    return _elements(part, leader, _matches(part, leader))


def is_same(first: Axes, second: Axes) -> bool:
    return first.dimensions == second.dimensions and first.table is second.table


def _precedence(own: Axes) -> tuple[int, int]:
    """An array's labels are kept before those of a table's rows, and theirs before a list's."""
    return len(own), sum(bool(d.identity) if d.positional else 2 for d in own.dimensions)


def joint_grid(grids: Sequence[Axes]) -> Axes:
    widest = max(grids, key=len)
    known = {dimension.name: dimension for dimension in widest.dimensions}
    for dimension in (dimension for grid in grids for dimension in grid.dimensions):
        other = known.setdefault(dimension.name, dimension)
        if other is not dimension and list(other.labels) != list(dimension.labels):
            raise PostsumError(
                f"These do not have the same values of {other.name}: one has "
                f"{listed(other.labels, 3)}; the other has {listed(dimension.labels, 3)}.",
                "Pick the same range on both sides.",
            )
    if len(known) == len(widest):
        return widest
    return Axes(tuple(sorted(known.values(), key=lambda dimension: dimension.place)))


def broadcast(part: Quantity, shape: Shape, elements: Ints | None = None) -> Quantity:
    """`elements` has the part's for each of the shape's, unless it has just those or only one."""
    own, grid = part.shape
    if elements is not None and np.array_equal(elements, np.arange(own.size)):
        elements = None
    has_all = own.size == shape.own.size and len(grid) == len(shape.grid)
    if elements is None and has_all:
        return part._replace(shape=shape)
    names = [dimension.name for dimension in shape.grid.dimensions]
    axes = [names.index(dimension.name) for dimension in grid.dimensions]
    starts = own.size * grid.find(shape.grid.positions()[axes])

    def source(rows: Ints) -> Ints:
        if part.size == 1:
            return np.zeros(len(rows), np.intp)
        points, wanted = np.divmod(rows, shape.own.size)
        if own.size == 1:
            return starts[points]
        return starts[points] + (wanted if elements is None else elements[wanted])

    return (part if has_all else part.remembered()).mapped(source, shape)


def _matches(part: Quantity, leader: Quantity) -> Matches:
    own, wanted = part.shape.own.dimensions, leader.shape.own.dimensions
    if len(own) == len(wanted) and (in_order := _in_order(own, wanted)):
        return in_order
    matches = [_match(dimension, part, leader) for dimension in own]
    if len({axis for axis, _ in matches}) < len(own):
        raise _mismatch(part, leader)
    return matches


def _in_order(own: Sequence[Dimension], wanted: Sequence[Dimension]) -> Matches | None:
    """Arrays with the same labels pair as they stand, unless names or origins say otherwise."""
    kin = [
        [a for a, theirs in enumerate(wanted) if mine.identity & theirs.identity] for mine in own
    ]
    if kin != sorted(kin) == [[axis] for axis in range(len(own))]:
        return None
    names = [dimension.name for dimension in wanted]
    matches = []
    for axis, (mine, theirs) in enumerate(zip(own, wanted, strict=True)):
        positions = paired_positions(mine, theirs, len(own) == 1, len(own) == 1)
        if positions is None or (mine.is_named and mine.name in names and mine.name != theirs.name):
            return None
        matches.append((axis, positions))
    return matches


def _match(mine: Dimension, part: Quantity, leader: Quantity) -> tuple[int, Ints]:
    """The leader's dimension of the same name, else the same origin, else the same labels."""
    wanted = list(enumerate(leader.shape.own.dimensions))
    candidates = (
        [(axis, theirs) for axis, theirs in wanted if mine.name and mine.name == theirs.name]
        or [(axis, theirs) for axis, theirs in wanted if mine.identity & theirs.identity]
        or [(axis, theirs) for axis, theirs in wanted if _could_be(mine, theirs, part)]
    )
    is_alone = len(part.shape.own) == 1
    found = [
        (axis, positions)
        for axis, theirs in candidates
        if (
            positions := paired_positions(
                mine, theirs, is_alone, bool(mine.identity & theirs.identity)
            )
        )
        is not None
    ]
    if len(found) > 1:
        raise PostsumError(
            f"{_example(part)} could run along dimension {found[0][0] + 1} or {found[1][0] + 1} of "
            f"{_example(leader)}, which have the same labels.",
            "Pick a row or a column at a time, as in m[1,*], or name the dimensions in the input.",
        )
    if not found:
        raise _mismatch(part, leader)
    return found[0]


def _could_be(mine: Dimension, theirs: Dimension, part: Quantity) -> bool:
    """Dimensions with different names differ, but any numbered vector can be a table's column."""
    is_column = theirs.positional and len(part.shape.own) == 1
    return is_column or not (mine.is_named and theirs.is_named)


def paired_positions(
    mine: Dimension, theirs: Dimension, mine_is_vector: bool = True, theirs_is_vector: bool = True
) -> Ints | None:
    """My position for each of theirs, or None if the two do not pair."""
    if len(mine) != len(theirs):
        return None
    is_list = mine.positional and not mine.identity
    is_column = (mine.positional and theirs_is_vector) or (theirs.positional and mine_is_vector)
    if is_list or (is_column and mine.is_consecutive and theirs.is_consecutive):
        positions = np.empty(len(mine), np.intp)
        positions[theirs.pairing_order] = mine.pairing_order
        return positions
    return mine.positions_of(theirs)


def _elements(part: Quantity, leader: Quantity, matches: Matches) -> Ints:
    own, wanted = part.shape.own, leader.shape.own
    table = wanted.positions()
    elements = own.find(np.array([positions[table[axis]] for axis, positions in matches]))
    if elements.min() < 0:
        raise PostsumError(
            f"These arrays do not have the same labels: {leader.name(int(elements.argmin()))} "
            f"has no counterpart beside {_example(part)}.",
            "Pick matching elements, or reduce one with over= or by=.",
        )
    if len(own) == len(wanted) and own.size > wanted.size:
        raise _mismatch(part, leader)
    return elements


def _paired(own: Axes, other: Axes, matches: Matches) -> Axes:
    """The result's dimensions answer for those that were paired with them."""
    dimensions = list(own.dimensions)
    for theirs, (axis, _) in zip(other.dimensions, matches, strict=True):
        mine = dimensions[axis]
        if not theirs.identity <= mine.identity:
            has_their_labels = mine.numbers.min() == theirs.numbers.min() or not theirs.positional
            dimensions[axis] = replace(
                mine,
                name=mine.name or (theirs.name if has_their_labels else ""),
                origins=mine.origins | theirs.identity,
                positional=mine.positional or theirs.positional,
            )
    return own if tuple(dimensions) == own.dimensions else Axes(tuple(dimensions), own.table)


def _example(quantity: Quantity) -> str:
    return quantity.spell(FIRST)[0]


def _mismatch(part: Quantity, leader: Quantity) -> PostsumError:
    first, second = map(_described, (leader, part))
    return PostsumError(
        f"These arrays do not have the same labels: one has {first}; the other has {second}.",
        "Pick matching elements, as in a[1:3]; look one up by a column, as in u[subj]; or reduce "
        "one, as in mean(a).",
    )


def _described(quantity: Quantity) -> str:
    own = quantity.shape.own
    shown = listed(quantity.spell(np.arange(min(own.size, 3))))
    shown += f" and {own.size - 3:,} more" if own.size > 3 else ""
    names = [dimension.name for dimension in own.dimensions]
    return f"{shown} (by {' and '.join(names)})" if all(names) else shown

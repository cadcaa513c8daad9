"""The pairs that `contrast` compares, and the groups that it ranks within."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Array, Bools, Ints, expand_runs, first_appearances
from postsum.draws.several import FIT
from postsum.errors import PostsumError
from postsum.expressions.align import aligned
from postsum.expressions.lookups import no_label
from postsum.expressions.quantity import Place, Quantity, concatenated, places_of
from postsum.expressions.shape import Runs, keys_of
from postsum.quantities.selection import joined


class Pairs(NamedTuple):
    """Rows `first` of `members`, each against the same place in `second`."""

    members: Quantity
    first: Ints
    second: Ints

    def sides(self) -> list[Quantity]:
        return [self.members.only(rows) for rows in (self.first, self.second)]

    def places(self, rows: Ints, spelling: str) -> list[Place]:
        """What two sides share stands once, and what they do not is spelled as their contrast."""

        def joint(a: str, b: str) -> str:
            return a if a == b or not b else spelling.format(a=a, b=b) if a else b

        sides = (places_of(self.members, side[rows]) for side in (self.first, self.second))
        return [
            Place(
                joint(a.variable, b.variable),
                {d: joint(a.labels.get(d, ""), b.labels.get(d, "")) for d in a.labels | b.labels},
            )
            for a, b in zip(*sides, strict=True)
        ]


class Rivals(NamedTuple):
    """The rows of `members`, in the groups that they are compared within."""

    members: Quantity
    groups: Runs

    def fits(self) -> Array | None:
        """For each row, the named fits that its group uses."""
        if self.members.fits is None:
            return None
        rows, starts, _ = self.groups
        return np.bitwise_or.reduceat(self.members.fits[rows], starts)[self.groups.of_members()]


def together(quantities: Sequence[Quantity]) -> Rivals:
    members = joined(quantities)
    return Rivals(members, Runs.whole(members.size))


def across(quantities: Sequence[Quantity], dimension: str) -> Rivals:
    """Rows of one array that differ on this dimension alone form a group."""
    groups, count = [], 0
    for quantity in quantities:
        shape, axis = quantity.shape, _axis(quantity, dimension)
        lengths = [len(other) for place, other in enumerate(shape.dimensions) if place != axis]
        firsts, own = first_appearances(keys_of(np.delete(shape.positions(), axis, 0), lengths))
        if shape.dimensions[axis].name == FIT and quantity.fits is not None:
            _refuse_unmatched(quantity, own, len(shape.dimensions[axis]))
        groups.append(count + own)
        count += len(firsts)
    return Rivals(concatenated(quantities), Runs.of(np.concatenate(groups), count))


def _refuse_unmatched(quantity: Quantity, groups: Ints, fits: int) -> None:
    """One fit may count from 0 and another from 1, so even a shared label may mislead."""
    if len(alone := np.flatnonzero(np.bincount(groups)[groups] < fits)):
        raise PostsumError(
            f"The fits do not have the same elements: another lacks {quantity.name(alone[0])}.",
            "Select the variables that they share, or leave out the others with --exclude.",
        )


def pairs_of(quantities: Sequence[Quantity], reference: Quantity | None) -> Pairs:
    if reference is not None:
        return _checked(_against(quantities, reference))
    if len(quantities) == 2:
        sides = aligned(quantities)
        rows = np.arange(sides[0].size)
        return Pairs(concatenated(sides), rows, len(rows) + rows)
    return _every_pair(*together(quantities))


def pairs_across(quantities: Sequence[Quantity], dimension: str, reference: str | None) -> Pairs:
    members, groups = across(quantities, dimension)
    if reference is None:
        return _every_pair(members, groups)
    is_reference = np.concatenate([_has_label(q, dimension, reference) for q in quantities])
    group_of = groups.of_members()
    references = np.full(len(groups.sizes), -1)
    references[group_of[is_reference]] = np.flatnonzero(is_reference)
    first = groups.members[~is_reference[groups.members]]
    second = references[group_of[first]]
    if (second < 0).any():
        raise PostsumError(
            f"{members.name(first[second.argmin()])} has no counterpart at {reference}.",
            "Leave it out with --exclude, or choose another --reference.",
        )
    return _checked(Pairs(members, first, second))


def _axis(quantity: Quantity, dimension: str) -> int:
    """A position counts the labels of a row's name, so a grid's come first."""
    shape = quantity.shape.flattened()
    if shape.is_scalar:
        raise PostsumError(f"--across needs an array, and {quantity.name(0)} is a single value.")
    return shape.axis(dimension, f"The array of {quantity.name(0)}")


def _has_label(quantity: Quantity, across: str, label: str) -> Bools:
    axis = _axis(quantity, across)
    dimension = quantity.shape.dimensions[axis]
    position = dimension.find(label)
    if position is None:
        position = dimension.find(label.removeprefix(f"{dimension.name}="))
    if position is None:
        error = no_label(quantity.shape, axis, quantity.text, label)
        raise PostsumError(f"With --across, --reference is a label. {error.message}", error.hint)
    return np.asarray(quantity.shape.positions()[axis] == position)


def _checked(pairs: Pairs) -> Pairs:
    if not len(pairs.first):
        raise PostsumError(
            f"There is nothing to compare {pairs.members.name(0)} with.",
            "Give two quantities or an array. To compare one with zero, use `postsum prob`.",
        )
    return pairs


def _every_pair(members: Quantity, groups: Runs) -> Pairs:
    rows, starts, sizes = groups
    limits.PAIRS.enforce(np.sum(sizes * (sizes - 1) // 2), "The contrast")
    places = np.arange(len(rows))
    later = np.repeat(starts + sizes, sizes) - places - 1
    return _checked(Pairs(members, np.repeat(rows, later), rows[expand_runs(places + 1, later)]))


def _against(quantities: Sequence[Quantity], reference: Quantity) -> Pairs:
    if reference.size != 1:
        raise PostsumError(
            f"--reference must be a single quantity, not {reference.size:,}.",
            f"Pick one, such as '{reference.name(0)}', or use --across with a label.",
        )
    members = concatenated([joined(quantities), reference])
    *others, name = members.names()
    first = np.flatnonzero([other != name for other in others])
    return Pairs(members, first, np.full(len(first), len(others)))

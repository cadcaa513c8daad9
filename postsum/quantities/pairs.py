"""The pairs that `contrast` compares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Ints
from postsum.errors import PostsumError
from postsum.expressions.combine import aligned
from postsum.expressions.quantity import Quantity, Shape, concatenated
from postsum.quantities.selection import joined


class Pairs(NamedTuple):
    """Rows `first` of `members`, each against the same place in `second`."""

    members: Quantity
    first: Ints
    second: Ints


def pairs_of(
    quantities: Sequence[Quantity], reference: Quantity | None, across: str | None
) -> Pairs:
    if across is not None and reference is not None:
        raise PostsumError("--across and --reference cannot be combined.", "Choose one of them.")
    if across is not None:
        pairs = _across(quantities, across)
    elif reference is not None:
        pairs = _against(quantities, reference)
    elif len(quantities) == 2:
        sides = aligned(quantities)
        rows = np.arange(sides[0].size)
        pairs = Pairs(concatenated(sides), rows, len(rows) + rows)
    else:
        members = joined(quantities)
        pairs = Pairs(members, *_every_pair([np.arange(members.size)]))
    if not len(pairs.first):
        raise PostsumError(
            f"There is nothing to compare {pairs.members.name(0)} with.",
            "Give two quantities or an array. To compare one with zero, use `postsum prob`.",
        )
    return pairs


def _every_pair(groups: Sequence[Ints]) -> tuple[Ints, Ints]:
    limits.PAIRS.enforce(sum(len(g) * (len(g) - 1) // 2 for g in groups), "The contrast")
    first, second = np.hstack([group[np.array(np.triu_indices(len(group), 1))] for group in groups])
    return first, second


def _against(quantities: Sequence[Quantity], reference: Quantity) -> Pairs:
    if reference.size != 1:
        raise PostsumError(
            f"--reference must be a single quantity, not {reference.size:,}.",
            f"Pick one, such as '{reference.name(0)}'.",
        )
    members = concatenated([joined(quantities), reference])
    *others, name = members.names()
    first = np.flatnonzero([other != name for other in others])
    return Pairs(members, first, np.full(len(first), len(others)))


def _across(quantities: Sequence[Quantity], dimension: str) -> Pairs:
    groups: dict[tuple[object, ...], list[int]] = {}
    start = 0
    for number, quantity in enumerate(quantities):
        shape = quantity.shape.flattened()
        axis = _axis(shape, dimension, quantity.name(0))
        for row, label in enumerate(shape.labels or [], start):
            groups.setdefault((number, *label[:axis], *label[axis + 1 :]), []).append(row)
        start += quantity.size
    return Pairs(concatenated(quantities), *_every_pair([np.array(g) for g in groups.values()]))


def _axis(shape: Shape, dimension: str, example: str) -> int:
    if shape.labels is None:
        raise PostsumError(f"--across needs an array, and {example} is a single value.")
    positions = [str(position + 1) for position in range(len(shape.labels[0]))]
    predictors = [
        item.partition("=")[0] * ("=" in item) for item in shape.labels[0]
    ]  # a saved grid
    for known in (shape.dimensions, positions, predictors):
        if dimension in known:
            return known.index(dimension)
    raise PostsumError(
        f"The array of {example} has no dimension '{dimension}'.",
        f"Choose from: {', '.join([*shape.dimensions, *positions])}.",
    )

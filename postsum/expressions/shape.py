"""The rows of a quantity: which combinations of labels it has, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Ints, expand_runs, lazy
from postsum.draws.labels import Crossed, Label, Numbered
from postsum.errors import PostsumError, suggestion
from postsum.expressions.dimension import UNEVEN, Dimension, stored_dimension


@dataclass(frozen=True, eq=False)
class Axes:
    """Combinations of labels. A position is a label's place on its dimension.

    `table` gives each `(axis, element)` position. Without it there is every combination, with the
    last dimension changing fastest, which takes no memory.
    """

    dimensions: tuple[Dimension, ...] = ()
    table: Ints | None = None

    def __len__(self) -> int:
        return len(self.dimensions)

    @lazy
    def lengths(self) -> tuple[int, ...]:
        return tuple(map(len, self.dimensions))

    @lazy
    def size(self) -> int:
        return prod(self.lengths) if self.table is None else self.table.shape[1]

    def positions(self, elements: Ints | None = None) -> Ints:
        """`(axis, element)`, of these elements or of all."""
        if self.table is not None:
            return self.table if elements is None else self.table[:, elements]
        elements = np.arange(self.size) if elements is None else elements
        if len(self) < 2:
            return elements[None][: len(self)]
        return np.array(np.unravel_index(elements, self.lengths))

    def labels(self, elements: Ints) -> list[Label]:
        columns = map(Dimension.spelled, self.dimensions, self.positions(elements))
        return list(zip(*columns, strict=True)) if self else [()] * len(elements)

    @lazy
    def _sorted_keys(self) -> tuple[Array, Ints]:
        keys = keys_of(self.positions(), self.lengths)
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    def find(self, positions: Ints) -> Ints:
        """The element at each of these positions, or -1 where there is none."""
        keys = keys_of(positions, self.lengths)
        if self.table is None:
            return keys
        known, order = self._sorted_keys
        places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        return np.where(known[places] == keys, order[places], -1)

    @lazy
    def _by_position(self) -> list["Runs"]:
        return [
            Runs.of(own, count) for own, count in zip(self.positions(), self.lengths, strict=True)
        ]

    def select(self, chosen: Mapping[int, Ints]) -> Ints:
        """The elements that are at these positions on some axes, without a look at the others."""
        if self.table is None:
            elements = np.zeros(1, np.intp)
            for axis, length in enumerate(self.lengths):
                positions = np.sort(chosen[axis]) if axis in chosen else np.arange(length)
                elements = (elements[:, None] * length + positions).ravel()
            return elements
        if not chosen:
            return np.arange(self.size)
        narrowest = min(chosen, key=lambda axis: len(chosen[axis]) / self.lengths[axis])
        elements = np.sort(self._by_position[narrowest].members_of(chosen[narrowest]))
        for axis, positions in chosen.items():
            elements = elements[np.isin(self.table[axis, elements], positions)]
        return elements

    def only(self, elements: Ints, axes: Sequence[int]) -> "Axes":
        """These elements on these axes, which must tell them apart. Unused labels are dropped."""
        if not axes:
            return Axes()
        used = [np.unique(own, return_inverse=True) for own in self.positions(elements)[list(axes)]]
        dimensions = [self.dimensions[axis].only(u[0]) for axis, u in zip(axes, used, strict=True)]
        return tabulated(dimensions, np.array([positions for _, positions in used]))

    def times(self, inner: "Axes") -> "Axes":
        """Each of these elements with each of another's."""
        if not (self and inner):
            return self or inner
        dimensions = (*self.dimensions, *inner.dimensions)
        if self.table is None and inner.table is None:
            return Axes(dimensions)
        outer = np.repeat(self.positions(), inner.size, axis=1)
        return Axes(dimensions, np.vstack([outer, np.tile(inner.positions(), self.size)]))


class Runs(NamedTuple):
    """Groups of elements: each is `sizes` long from its place in `starts`, within `members`."""

    members: Ints
    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, groups: Ints, count: int) -> "Runs":
        """From each element's group."""
        sizes = np.bincount(groups, minlength=count)
        return cls(np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes, sizes)

    @classmethod
    def whole(cls, size: int) -> "Runs":
        return cls(np.arange(size), np.zeros(1, np.intp), np.array([size]))

    def of_members(self) -> Ints:
        """Each element's group."""
        groups = np.empty(len(self.members), np.intp)
        groups[self.members] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return groups

    def by_size(self) -> list[Ints]:
        """The groups of each size, as `(group, member)` elements."""
        return [
            self.members[self.starts[self.sizes == size, None] + np.arange(size)]
            for size in np.unique(self.sizes)
        ]

    def members_of(self, groups: Ints) -> Ints:
        return self.members[expand_runs(self.starts[groups], self.sizes[groups])]


def keys_of(positions: Ints, lengths: Sequence[int]) -> Array:
    """One number for each combination of positions."""
    keys = np.zeros(positions.shape[1], np.intp if prod(lengths) < 2**63 else object)
    for own, length in zip(positions, lengths, strict=True):
        keys *= length
        keys += own
    return keys


def tabulated(dimensions: Sequence[Dimension], table: Ints) -> Axes:
    full = Axes(tuple(dimensions))
    is_full = full.size == table.shape[1] and np.array_equal(table, full.positions())
    return full if is_full else Axes(full.dimensions, table)


def axes_of(labels: Sequence[Label], names: Sequence[str], array: str) -> Axes:
    """From the labels of an array's elements, and its dimensions' names if it has any."""
    if not labels:
        raise PostsumError(f"There are no elements in {array}.")
    if isinstance(labels, Crossed):
        columns, table = list(labels.axes), None
    else:
        if len(set(map(len, labels))) > 1:
            labels, names = [(",".join(label),) for label in labels], ()
        known: list[dict[str, int]] = [{} for _ in labels[0]]
        table = np.array(
            [
                [seen.setdefault(item, len(seen)) for item in items]
                for seen, items in zip(known, zip(*labels, strict=True), strict=True)
            ]
        )
        columns = [list(seen) for seen in known]
    names = names if len(names) == len(columns) else [""] * len(columns)
    dimensions = tuple(
        stored_dimension(column, name, f"{array}\0{axis}")
        for axis, (column, name) in enumerate(zip(columns, names, strict=True))
    )
    return Axes(dimensions) if table is None or not columns else tabulated(dimensions, table)


class Shape(NamedTuple):
    """Each of a quantity's `own` elements at each point of its `grid`.

    A grid's dimensions come first, cross with any other, and are reduced only by name.
    """

    own: Axes = Axes()
    grid: Axes = Axes()

    @property
    def size(self) -> int:
        return self.grid.size * self.own.size

    @property
    def is_scalar(self) -> bool:
        return not (self.own or self.grid)

    @property
    def is_uneven(self) -> bool:
        """Whether it lists an array whose elements differ between named fits."""
        return any(UNEVEN in dimension.origins for dimension in self.own.dimensions)

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        return (*self.grid.dimensions, *self.own.dimensions)

    def positions(self, rows: Ints | None = None) -> Ints:
        """`(axis, row)`, with the grid's axes first."""
        points, elements = np.divmod(np.arange(self.size) if rows is None else rows, self.own.size)
        return np.vstack([self.grid.positions(points), self.own.positions(elements)])

    def find(self, positions: Ints) -> Ints:
        """The row at each of these positions, or -1 where there is none."""
        elements = self.own.find(positions[len(self.grid) :])
        points = self.grid.find(positions[: len(self.grid)])
        return np.where(elements < 0, -1, points * self.own.size + elements)

    def labels(self, rows: Ints) -> list[Label]:
        points, elements = np.divmod(rows, self.own.size)
        pairs = zip(self.grid.labels(points), self.own.labels(elements), strict=True)
        return [point + element for point, element in pairs]

    def flattened(self) -> "Shape":
        """With the grid's dimensions as ordinary ones."""
        return Shape(self.grid.times(self.own))

    def axis_named(self, name: str) -> int | None:
        """A dimension also answers to the name of one that it was paired with."""
        axes = list(enumerate(self.dimensions))
        named = [axis for axis, dimension in axes if dimension.name == name]
        named = named or [axis for axis, dimension in axes if name in dimension.origins]
        if named[1:] and named[0] >= len(self.grid):
            raise PostsumError(f"Two dimensions are called {name}.", "Give its position instead.")
        return named[0] if named else None

    def axis(self, name: str, subject: str) -> int:
        """By name, or by position among the array's own dimensions."""
        if (axis := self.axis_named(name)) is not None:
            return axis
        if name in map(str, range(1, len(self.own) + 1)):
            return len(self.grid) + int(name) - 1
        raise self.unknown_dimension(name, subject)

    def unknown_dimension(
        self, name: str, subject: str, others: Sequence[str] = ()
    ) -> PostsumError:
        names = [dimension.name for dimension in self.dimensions if dimension.name]
        choices = ", ".join([*names, *map(str, range(1, len(self.own) + 1))])
        hint = f"Its dimensions are: {choices}." if choices else "It is a single value."
        nearest = suggestion(name, [*names, *others])
        return PostsumError(f"{subject} has no dimension '{name}'.", f"{nearest} {hint}".strip())


def listing(count: int) -> Shape:
    """That of a typed list, which pairs with an array by position."""
    return Shape(Axes((Dimension(Numbered(count), positional=True),)))

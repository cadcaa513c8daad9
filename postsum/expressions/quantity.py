"""A stored or derived quantity: a scalar or an array whose draws are made a block at a time."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints, batches
from postsum.draws.draws import Draws
from postsum.draws.names import Label, element_name
from postsum.errors import PostsumError
from postsum.expressions.grid import Grid

Compute = Callable[[Draws, Ints], Floats]


class Shape(NamedTuple):
    """The rows of a quantity: each element at each point of the grid, if it is on the grid.

    A scalar has no `labels`. A typed list is `positional`: it pairs with any array by position.
    """

    labels: Sequence[Label] | None = None
    dimensions: Label = ()
    grid: Grid | None = None
    positional: bool = False

    @property
    def elements(self) -> int:
        return 1 if self.labels is None else len(self.labels)

    @property
    def points(self) -> int:
        return self.grid.size if self.grid else 1

    @property
    def size(self) -> int:
        return self.points * self.elements

    @property
    def is_scalar(self) -> bool:
        return self.labels is None and self.grid is None

    def label(self, row: int) -> Label:
        point, element = divmod(row, self.elements)
        own = self.labels[element] if self.labels else ()
        return (*self.grid.label(point), *own) if self.grid else own

    def flattened(self) -> "Shape":
        """With the grid's dimensions as ordinary ones."""
        if self.grid is None:
            return self
        labels = [self.label(row) for row in range(self.size)]
        return Shape(labels, (*self.grid.values, *self.dimensions))


class Operand(NamedTuple):
    """A quantity that an event compares, and its rows that each row of the event depends on."""

    quantity: "Quantity"
    rows: Ints


class Quantity(NamedTuple):
    """`compute` gives `(row, draw)` values, or `(row, 1)` if the quantity `is_fixed`.

    `spell` writes a row as an expression, with the grid's labels in it if `spells_grid`; `text`
    stands for the whole of a selected quantity.
    `columns` is set for stored variables. An event has `operands`; an inequality also has the
    `magnitude` that it bounds, and an equality the `distance` between its sides.
    """

    shape: Shape
    compute: Compute
    spell: Callable[[int], str]
    spells_grid: bool = False
    is_fixed: bool = False
    is_event: bool = False
    depth: int = 0
    columns: Ints | None = None
    magnitude: "Quantity | None" = None
    distance: "Quantity | None" = None
    operands: tuple[Operand, ...] = ()
    text: str = ""
    is_typed: bool = False

    @property
    def size(self) -> int:
        return self.shape.size

    def name(self, row: int) -> str:
        if self.shape.grid is None or self.spells_grid:
            return self.spell(row)
        point = self.shape.grid.label(row // self.shape.elements)
        return element_name(as_operand(self.spell(row)), point)

    def names(self) -> list[str]:
        return [self.name(row) for row in range(self.size)]

    def values(self, draws: Draws, rows: Ints) -> Floats:
        """`(row, draw)`, even if the quantity is fixed."""
        values = np.broadcast_to(self.compute(draws, rows), (len(rows), draws.count))
        return np.ascontiguousarray(values, float)

    def compute_any(self, draws: Draws, rows: Ints) -> Floats:
        """`compute` for rows that may repeat, with each computed once."""
        if np.all(rows[1:] > rows[:-1]):
            return self.compute(draws, rows)
        distinct, copies = np.unique(rows, return_inverse=True)
        values = self.compute(draws, distinct)
        if len(distinct) == 1:
            return np.broadcast_to(values, (len(rows), values.shape[1]))
        return values[copies]

    def blocks(self, draws: Draws) -> Iterator[Floats]:
        return draws.workspace.map(
            lambda rows: self.values(draws, rows), batches(self.size, draws.count)
        )

    def at(self, rows: Ints, shape: Shape) -> "Quantity":
        """These rows, as a quantity of another shape."""
        return self._replace(
            shape=shape,
            compute=lambda draws, wanted: self.compute_any(draws, rows[wanted]),
            spell=lambda row: (self.spell if shape.grid else self.name)(int(rows[row])),
            spells_grid=self.spells_grid and shape.grid is not None,
            depth=self.depth + 1,
            columns=None if self.columns is None else self.columns[rows],
            magnitude=self.magnitude and self.magnitude.at(rows, shape),
            distance=self.distance and self.distance.at(rows, shape),
            operands=tuple(Operand(quantity, own[rows]) for quantity, own in self.operands),
        )

    def only(self, rows: Ints) -> "Quantity":
        """These rows, as a plain list."""
        return self.at(rows, listing(len(rows)))

    def named(self, name: str) -> "Quantity":
        return self._replace(
            spell=lambda row: element_name(name, self.shape.label(row)),
            spells_grid=self.shape.grid is not None,
        )

    def remembered(self) -> "Quantity":
        """The same, computed once for the blocks and expressions that share it."""
        lock = threading.Lock() if self.size == 1 else nullcontext()

        def compute(draws: Draws, rows: Ints) -> Floats:
            with lock:
                return draws.memo.get((compute, rows.tobytes()), lambda: self.compute(draws, rows))

        return self._replace(compute=compute, depth=deeper(self, by=2))


def deeper(*parts: Quantity, by: int = 1) -> int:
    depth = by + max(part.depth for part in parts)
    limits.DEPTH.enforce(depth / 2, "The expression, with the names that it uses,")
    return depth


def stored(columns: Ints, names: Sequence[str], shape: Shape) -> Quantity:
    def compute(draws: Draws, rows: Ints) -> Floats:
        wanted = columns[rows]
        if text := draws.text_columns and draws.text_columns.intersection(wanted.tolist()):
            name = names[min(text)]
            raise PostsumError(
                f"{name} holds text, not numbers.",
                f'Use `postsum prob` for its classes, or compare it, as in {name} == "a".',
            )
        return draws.values.take(wanted)

    return Quantity(shape, compute, lambda row: names[columns[row]], columns=columns)


def fixed(values: Floats, shape: Shape, spell: Callable[[int], str]) -> Quantity:
    return Quantity(shape, lambda _, rows: values[rows, None], spell, is_fixed=True)


def constant(value: float, text: str) -> Quantity:
    return fixed(np.array([value]), Shape(), lambda _: text)._replace(is_typed=True)


def listing(count: int) -> Shape:
    return Shape([(str(position),) for position in range(1, count + 1)], positional=True)


def concatenated(parts: Sequence[Quantity]) -> Quantity:
    """The rows of several quantities, end to end, so that one block can span them."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(part.size for part in parts)])
    owners = np.repeat(np.arange(len(parts)), np.diff(starts))
    is_fixed = all(part.is_fixed for part in parts)

    def compute(draws: Draws, rows: Ints) -> Floats:
        values = np.empty((len(rows), 1 if is_fixed else draws.count))
        for owner in np.unique(owners[rows]).tolist():
            own = owners[rows] == owner
            values[own] = parts[owner].compute(draws, rows[own] - starts[owner])
        return values

    def spell(row: int) -> str:
        return parts[int(owners[row])].name(int(row - starts[owners[row]]))

    is_event = all(part.is_event for part in parts)
    depth = deeper(*parts) if parts else 0
    return Quantity(listing(len(owners)), compute, spell, False, is_fixed, is_event, depth)


def as_operand(text: str) -> str:
    """An expression in parentheses, unless it is a single name, number or call."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if depth == 0 and character in " +-*/^<>=&|!":
            return f"({text})"
    return text

"""A stored or derived quantity: a scalar or an array whose draws are made a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from postsum import limits
from postsum.arrays import BLOCK_VALUES, Array, Floats, Ints, batches, groups_of
from postsum.draws.draws import Draws
from postsum.draws.names import Names, array_of, element_name
from postsum.draws.store import InMemory
from postsum.errors import PostsumError
from postsum.expressions.levels import Levels
from postsum.expressions.memory import READ_COST, WRITE_COST, Compute, Remembered
from postsum.expressions.shape import Shape, listing
from postsum.workspace import Workspace

T = TypeVar("T")
Spell = Callable[[Ints], list[str]]
RowMap = Callable[[Ints], Ints]
FIRST = np.arange(1)


class Place(NamedTuple):
    """Where a row is: in which variable, and at which label of each dimension."""

    variable: str
    labels: dict[str, str]


class Operand(NamedTuple):
    """A quantity that an event compares.

    `worst(figures, operation, rows)` folds a figure of each of the quantity's rows into one for
    each of these rows of the event.
    """

    quantity: "Quantity"
    worst: Callable[[Array, np.ufunc, Ints], Array]

    def mapped(self, source: RowMap) -> "Operand":
        return self._replace(worst=lambda of, by, rows: self.worst(of, by, source(rows)))


class Event(NamedTuple):
    """An inequality has the `magnitude` that it bounds, and an equality the `distance` between
    its sides.
    """

    operands: tuple[Operand, ...] = ()
    magnitude: "Quantity | None" = None
    distance: "Quantity | None" = None

    def mapped(self, source: RowMap, shape: Shape) -> "Event":
        return Event(
            tuple(operand.mapped(source) for operand in self.operands),
            self.magnitude and self.magnitude.mapped(source, shape),
            self.distance and self.distance.mapped(source, shape),
        )


class Traits(NamedTuple):
    """What a quantity inherits from its parts.

    One that `is_fixed` is the same in every draw, and one that `is_typed` is numbers alone.
    `cost` is roughly the additions that a value takes.
    """

    is_fixed: bool = False
    is_typed: bool = False
    is_random: bool = False
    depth: int = 0
    cost: int = READ_COST


class Quantity(NamedTuple):
    """`compute` gives `(row, draw)` values, where one row or one draw may stand for all.

    `spell` writes rows as expressions, with the grid's labels in them if `spells_grid`.
    `columns` is set for stored variables, and `levels` for text that is the same in every draw.
    A selected quantity has `text`, which stands for the whole of it, and `places`.
    Among named fits, `fits` has the set of those that each row uses.
    """

    shape: Shape
    compute: Compute
    spell: Spell
    traits: Traits = Traits()
    spells_grid: bool = False
    columns: Ints | None = None
    levels: Levels | None = None
    event: Event | None = None
    text: str = ""
    places: Callable[[Ints], list[Place]] | None = None
    fits: Array | None = None

    @property
    def size(self) -> int:
        return self.shape.size

    @property
    def is_fixed(self) -> bool:
        return self.traits.is_fixed

    @property
    def is_event(self) -> bool:
        return self.event is not None

    @property
    def distance(self) -> "Quantity | None":
        return self.event and self.event.distance

    def as_numbers(self) -> "Quantity":
        if self.levels and not self.levels.is_boolean:
            raise self.levels.not_numbers()
        return self

    def names(self, rows: Ints | None = None) -> list[str]:
        rows = np.arange(self.size) if rows is None else rows
        if not self.shape.grid or self.spells_grid:
            return self.spell(rows)
        points = self.shape.grid.labels(rows // self.shape.own.size)
        return list(map(element_name, map(as_operand, self.spell(rows)), points))

    def name(self, row: int) -> str:
        return self.names(np.array([row]))[0]

    def values(self, draws: Draws, rows: Ints) -> Floats:
        """`(row, draw)` in full."""
        values = np.broadcast_to(self.compute(draws, rows), (len(rows), draws.count))
        return np.ascontiguousarray(values, float)

    def row(self, draws: Draws, row: int = 0) -> Floats:
        return np.asarray(self.values(draws, np.array([row]))[0])

    def fixed_values(self) -> Floats:
        """Those of a fixed quantity, which need no draws."""
        nothing = Draws(Names([]), InMemory(np.empty((0, 1))), (1,), Workspace(threads=1))
        with np.errstate(all="ignore"):
            return np.concatenate(
                [self.values(nothing, rows)[:, 0] for rows in batches(self.size, 1)]
            )

    def prepare(self, draws: Draws) -> None:
        """Call this before the blocks go to the threads, where each would have to compute alone
        the reductions that they all share.
        """
        if self.columns is None and self.size * draws.count > BLOCK_VALUES:
            with np.errstate(all="ignore"):
                self.compute(draws, FIRST)

    def blocks(self, draws: Draws) -> Iterator[Floats]:
        self.prepare(draws)
        return draws.workspace.map(
            lambda rows: self.values(draws, rows), batches(self.size, draws.count)
        )

    def mapped(self, source: RowMap, shape: Shape) -> "Quantity":
        """A quantity of another shape, each of whose rows is the `source` row of this one."""

        def compute(draws: Draws, rows: Ints) -> Floats:
            wanted = source(rows)
            is_one = wanted[0] == wanted[-1] and np.all(wanted == wanted[0])
            return self.compute(draws, wanted[:1] if is_one else wanted)

        before, after = ({d.name for d in s.grid.dimensions} for s in (self.shape, shape))
        spell, places = self.spell if before <= after else self.names, self.places
        return self._replace(
            shape=shape,
            compute=compute,
            spell=lambda rows: spell(source(rows)),
            traits=self.traits._replace(depth=self.traits.depth + 1),
            spells_grid=bool(after) and after <= before and (self.spells_grid or after < before),
            columns=None,
            event=self.event and self.event.mapped(source, shape),
            places=places and (lambda rows: places(source(rows))),
            fits=None if self.fits is None else self.fits[source(np.arange(shape.size))],
        )

    def at(self, rows: Ints, shape: Shape) -> "Quantity":
        """These rows, as a quantity of another shape."""
        columns = None if self.columns is None else self.columns[rows]
        return self.mapped(rows.__getitem__, shape)._replace(columns=columns)

    def only(self, rows: Ints) -> "Quantity":
        """These rows, as a plain list."""
        return self.at(rows, listing(len(rows)))

    def named(self, name: str) -> "Quantity":
        return self._replace(
            spell=spelled_as(name, self.shape),
            spells_grid=bool(self.shape.grid),
            places=placed_in(name, self.shape),
        )

    def remembered(self) -> "Quantity":
        """The same, for rows that will be asked for more than once."""
        if isinstance(self.compute, Remembered) or (self.is_fixed and not self.traits.depth):
            return self
        cost = self.traits.cost
        return self._replace(
            compute=Remembered(self.compute, self.size, cost, self.is_fixed),
            traits=inherited([self], cost=0)._replace(
                cost=cost if cost < WRITE_COST else READ_COST
            ),
        )

    def kept(self) -> "Quantity":
        """As `remembered`, where several passes over all the rows are sure to come."""
        quantity = self.remembered()
        if isinstance(quantity.compute, Remembered):
            quantity.compute.is_eager = True
        return quantity


def inherited(parts: Sequence[Quantity], cost: int = 1, depth: int = 1) -> Traits:
    """The traits of what is computed from these parts, at this further cost and depth."""
    traits = [part.traits for part in parts]
    depth += max((own.depth for own in traits), default=0)
    limits.DEPTH.enforce(depth / 2, "The expression, with the names that it uses,")
    return Traits(
        is_fixed=all(own.is_fixed for own in traits),
        is_typed=all(own.is_typed for own in traits),
        is_random=any(own.is_random for own in traits),
        depth=depth,
        cost=cost + sum(own.cost for own in traits),
    )


def fits_of(parts: Sequence[Quantity]) -> Array | None:
    """The fits that any of these aligned parts uses, in each row."""
    sets = [part.fits for part in parts if part.fits is not None]
    return reduce(np.bitwise_or, sets) if sets else None


def refuse_uneven(part: Quantity) -> None:
    if part.shape.is_uneven:
        example = part.name(0)
        raise PostsumError(
            f"{array_of(example)} has different elements in each fit, so this needs one fit's.",
            f"Index it by its fit, as in {example.partition(',')[0].rstrip(']')}].",
        )


def spelled_as(name: str, shape: Shape) -> Spell:
    return lambda rows: [element_name(name, label) for label in shape.labels(rows)]


def placed_in(variable: str, shape: Shape) -> Callable[[Ints], list[Place]]:
    """An unnamed dimension goes by its position, as `dim_1`."""

    def places(rows: Ints) -> list[Place]:
        found = [Place(variable, {}) for _ in range(len(rows))]
        for axis, (dimension, own) in enumerate(
            zip(shape.dimensions, shape.positions(rows), strict=True)
        ):
            is_taken = bool(found) and dimension.name in found[0].labels
            key = (
                dimension.name
                if dimension.name and not is_taken
                else f"dim_{axis + 1 - len(shape.grid)}"
            )
            for place, position in zip(found, own.tolist(), strict=True):
                place.labels[key] = dimension.labels[position]
        return found

    return places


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

    def spell(rows: Ints) -> list[str]:
        return [names[column] for column in columns[rows].tolist()]

    return Quantity(shape, compute, spell, columns=columns)


def fixed(values: Floats, shape: Shape, spell: Spell) -> Quantity:
    return Quantity(shape, lambda _, rows: values[rows, None], spell, Traits(is_fixed=True, cost=0))


def constant(value: float, text: str) -> Quantity:
    number = fixed(np.array([value]), Shape(), lambda rows: [text] * len(rows))
    return number._replace(traits=number.traits._replace(is_typed=True))


def concatenated(parts: Sequence[Quantity]) -> Quantity:
    """The rows of several quantities, end to end, so that one block can span them."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(part.size for part in parts)])
    traits = inherited(parts)._replace(cost=max((part.traits.cost for part in parts), default=0))

    def by_part(rows: Ints) -> Iterator[tuple[Quantity, Ints, Ints]]:
        """Each part that has some of these rows, where they stand, and its own for them."""
        owners = np.searchsorted(starts, rows, "right") - 1
        for where in groups_of(owners):
            yield parts[owners[where[0]]], where, rows[where] - starts[owners[where[0]]]

    def compute(draws: Draws, rows: Ints) -> Floats:
        values = np.empty((len(rows), 1 if traits.is_fixed else draws.count))
        for part, where, own in by_part(rows):
            values[where] = part.compute(draws, own)
        return values

    def collect(describe: Callable[[Quantity, Ints], Sequence[T]], rows: Ints) -> list[T]:
        found: dict[int, T] = {}
        for part, where, own in by_part(rows):
            found.update(zip(where.tolist(), describe(part, own), strict=True))
        return [found[position] for position in range(len(rows))]

    fits = None
    if any(part.fits is not None for part in parts):
        sets = [np.zeros(p.size, np.intp) if p.fits is None else p.fits for p in parts]
        fits = np.concatenate(sets)
    return Quantity(
        listing(int(starts[-1])),
        compute,
        partial(collect, Quantity.names),
        traits,
        event=Event() if all(part.is_event for part in parts) else None,
        places=partial(collect, places_of),
        fits=fits,
    )


def places_of(quantity: Quantity, rows: Ints) -> list[Place]:
    """A row that was not selected from an array stands alone, under its own name."""
    if quantity.places is None:
        return [Place(name, {}) for name in quantity.names(rows)]
    return quantity.places(rows)


def as_operand(text: str) -> str:
    """An expression in parentheses, unless it is a single name, number or call."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if depth == 0 and character in " +-*/^<>=&|!":
            return f"({text})"
    return text

"""Where values come from: a fit with its other groups, and arrays that no draw changes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from postsum.arrays import Floats, Ints, first_appearances, lazy
from postsum.draws.draws import Draws
from postsum.draws.names import ROW, TRUTH_WORDS, FixedArray, Names, StoredArray, is_reported
from postsum.errors import PostsumError
from postsum.expressions.dimension import Dimension
from postsum.expressions.levels import Levels
from postsum.expressions.patterns import Patterns
from postsum.expressions.quantity import Place, Quantity, fixed, placed_in, spelled_as, stored
from postsum.expressions.shape import Axes, Shape, axes_of
from postsum.text import counted, number_label


class FitSource:
    """The variables of one fit, and whatever else its file puts in scope."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.plain_names = names.all  # of the columns, without the name of any fit
        self._patterns = Patterns(names.all)
        self._arrays: dict[str, Quantity] = {}

    def variable(self, name: str) -> Quantity | None:
        if name in self.names.column_of:
            return self.columns(np.array([self.names.column_of[name]]), Shape())
        if name in self.names.array_columns and name not in self._arrays:
            array = self.names.array(name)
            self._arrays[name] = self.columns(
                np.array(array.columns), Shape(self._axes(name, array))
            )
        return self._arrays.get(name) if name in self.names else None

    def extra(self, name: str) -> Quantity | None:
        """A describing column, or a variable of another group."""
        if name not in self._arrays and (array := self.names.extra(name)):
            if isinstance(array, FixedArray):
                self._arrays[name] = fixed_array(name, array, self._axes(name, array))
            else:
                shape = Shape(self._axes(name, array))
                self._arrays[name] = drawn(name, np.array(array.columns), shape)
        return self._arrays.get(name)

    def _axes(self, name: str, array: StoredArray | FixedArray) -> Axes:
        """A long file that numbers its rows was made from a table, and pairs in that order."""
        own = axes_of(array.labels, array.dimensions, name)
        if ROW not in self.names.extras.consumed.values():
            return own
        return Axes(tuple(replace(d, keeps_order=True) for d in own.dimensions), own.table)

    def check_complete(self, name: str, found: Quantity, index: str = "") -> None:
        """Refuse what was found under a name if one of several fits lacks it."""

    def columns(self, columns: Ints, shape: Shape) -> Quantity:
        def places(rows: Ints) -> list[Place]:
            return [self._place_of[column] for column in columns[rows].tolist()]

        return stored(columns, self.names.all, shape)._replace(places=places)

    def labelled(self, labels: Mapping[int, str], origin: str) -> Quantity:
        """These columns as one array."""
        dimension = Dimension(list(labels.values()), origins=frozenset([origin]))
        return self.columns(np.array(list(labels), np.intp), Shape(Axes((dimension,))))

    def matching(self, pattern: str) -> dict[int, str]:
        return self.without_sampler(self._patterns.matching(pattern), pattern)

    def without_sampler(self, labels: dict[int, str], pattern: str) -> dict[int, str]:
        """The sampler's own columns match only when nothing else does."""
        reported = {c: label for c, label in labels.items() if is_reported(self.plain_names[c])}
        return labels if not reported or pattern.rstrip("$").endswith("__") else reported

    @lazy
    def _place_of(self) -> list[Place]:
        places = [Place(name, {}) for name in self.names.all]
        for name in self.names.array_columns:
            columns, labels, dimensions = self.names.array(name)
            found = placed_in(name, Shape(axes_of(labels, dimensions, name)))(
                np.arange(len(columns))
            )
            for column, place in zip(columns, found, strict=True):
                places[column] = place
        return places


def drawn(name: str, columns: Ints, shape: Shape) -> Quantity:
    """An array of another group, whose columns are read when they are used."""

    def compute(draws: Draws, rows: Ints) -> Floats:
        return draws.values.take(columns[rows])

    return Quantity(shape, compute, spelled_as(name, shape)).named(name)


def levels_of(name: str, array: FixedArray) -> Levels | None:
    if array.truths:
        words = [array.truths.get(value, usual) for value, usual in TRUTH_WORDS.items()]
        return Levels(name, words, is_boolean=True)
    return None if array.classes is None else Levels(name, array.classes, array.fault)


def fixed_array(name: str, array: FixedArray, own: Axes | None = None) -> Quantity:
    shape = Shape(own or axes_of(array.labels, array.dimensions, name))
    quantity = fixed(array.values, shape, spelled_as(name, shape)).named(name)
    if len(missing := np.flatnonzero(np.isnan(array.values))):
        raise PostsumError(
            f"{name} has {counted(len(missing), 'missing value')}, the first at "
            f"{quantity.name(missing[0])}.",
            "Fill them in, or leave those rows out of the data.",
        )
    return quantity._replace(levels=levels_of(name, array))


class DataSource:
    """The arrays of `--data`. They share one dimension for their rows."""

    def __init__(self, arrays: Mapping[str, FixedArray]) -> None:
        self.arrays = arrays
        self._rows: Dimension | None = None
        self._found: dict[str, Quantity] = {}

    def axes(self, name: str) -> Axes:
        array = self.arrays[name]
        own = axes_of(array.labels, array.dimensions, f"the data's {name}")
        if array.dimensions[:1] != (ROW,):
            return own
        if self._rows is None:
            self._rows = replace(own.dimensions[0], origins=frozenset(), positional=True)
        return Axes((self._rows, *own.dimensions[1:]))

    def column(self, name: str) -> Quantity:
        if name not in self._found:
            self._found[name] = fixed_array(name, self.arrays[name], self.axes(name))
        return self._found[name]


def as_dimension(column: Quantity, name: str) -> tuple[Dimension, Ints]:
    """A fixed quantity's distinct values in order of first appearance, and each row's position."""
    values = column.fixed_values()
    if np.isnan(values).any():
        where = column.name(int(np.isnan(values).argmax()))
        raise PostsumError(f"{where} is NaN, so it cannot serve as a label.")
    firsts, positions = first_appearances(values)
    distinct = values[firsts].tolist()
    if column.levels is None:
        return Dimension(list(map(number_label, distinct)), name), positions
    return Dimension([column.levels.labels[int(code)] for code in distinct], name), positions

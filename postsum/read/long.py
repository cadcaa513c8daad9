"""Long tables, which repeat each draw for every combination of index columns, made into arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints
from postsum.draws.names import Label, element_name
from postsum.draws.store import ColumnStore
from postsum.errors import PostsumError
from postsum.read.bookkeeping import ROW, Keys, dense_ranks
from postsum.read.parts import Cells, Opened, Part, Reading, Table, check_names
from postsum.text import listed, number_label

VARIABLE, VALUE = ".variable", ".value"
_HINT = (
    "Name the columns that tell the rows of one draw apart with --index, or pass --chains if "
    "chains are stacked."
)


class _Index(NamedTuple):
    """An index column: its labels, and the position among them of each cell."""

    column: int
    name: str
    labels: list[str]
    levels: Ints


class _Array(NamedTuple):
    """A variable: the column that holds it, and which row of a draw holds each element."""

    name: str
    column: int
    rows: Ints
    indices: list[_Index]

    def labels(self) -> list[Label]:
        return [
            tuple(index.labels[index.levels[row]] for index in self.indices)
            for row in self.rows.tolist()
        ]


def widen(table: Table, cells: Cells, keys: Keys, variables: list[int], reading: Reading) -> Opened:
    long = _LongTable(table, cells, reading)
    long.arrange(keys, variables)
    arrays = list(long.arrays(variables))
    if not arrays:
        raise PostsumError(f"Every column of {table.label} looks like an index.", _HINT)
    limits.COLUMNS.enforce(sum(len(array.rows) for array in arrays), table.label)
    names = [element_name(array.name, label) for array in arrays for label in array.labels()]
    check_names(names, table.label)
    sources = np.concatenate([np.full(len(array.rows), array.column) for array in arrays])
    rows = np.concatenate([array.rows for array in arrays])

    def load(columns: Ints) -> Part:
        store = ColumnStore(len(columns), reading.workspace)
        groups = np.split(columns, np.flatnonzero(np.diff(sources[columns])) + 1)
        blocks = (long.by_draw(sources[group[0]]).T[rows[group]] for group in groups if len(group))
        store.add_columns(len(long.order), blocks)
        text = np.flatnonzero(np.isin(sources[columns], list(cells.text)))
        lengths = np.bincount(keys.chain[long.order[:, 0]]).tolist()
        return Part(store, lengths, table.run, frozenset(text.tolist()))

    dimensions = {a.name: tuple(index.name for index in a.indices) for a in arrays if a.indices}
    return Opened(table.label, names, load, dimensions)


class _LongTable:
    """`order` is `(draw, row of the draw)`: the row of the file that holds each."""

    def __init__(self, table: Table, cells: Cells, reading: Reading) -> None:
        self._names, self._label = table.names, table.label
        self._cells = cells
        self._classes = reading.classes()
        self._given = [self._names.index(name) for name in reading.options.index_columns]
        self._is_gathered = VARIABLE in self._names and VALUE in self._names
        if self._is_gathered and self._given:
            self._given = list(dict.fromkeys([self._names.index(VARIABLE), *self._given]))
        self._indices: list[_Index] = []

    def _column(self, column: int) -> Floats:
        values: Floats = self._cells.store.take(np.array([column]))[0]
        return values

    def by_draw(self, column: int) -> Floats:
        return self._column(column)[self.order]

    def arrange(self, keys: Keys, variables: list[int]) -> None:
        """Find the index columns, and put the rows of every draw in the order of their labels."""
        self.order = self._group_by_draw(keys)
        width = self.order.shape[1]
        key = np.zeros(self.order.shape, np.intp)
        found = [self._as_index(column) for column in self._given or variables]
        # A column of ranks also has the same values in every draw, but not in the same rows.
        for index in sorted(filter(None, found), key=self._doubt):
            joint = dense_ranks((key * len(index.labels) + index.levels).ravel()).reshape(key.shape)
            if _is_same_in_every_draw(joint):
                key = joint
                self._indices.append(index)
        if key.max() + 1 < width and ROW in self._names:
            row_numbers = self._as_index(self._names.index(ROW))
            self._predictors = [index.column for index in self._indices]
            self._indices = [row_numbers] if row_numbers else []
            key = row_numbers.levels if row_numbers else key
        else:
            self._predictors = []
        if len(np.unique(key[0])) < width or len(self._indices) < len(self._given):
            known = listed([index.name for index in self._indices]) or "its columns"
            raise PostsumError(
                f"{self._label} has {width:,} rows for each draw, and {known} cannot "
                "tell them apart.",
                _HINT,
            )
        self._indices.sort(key=lambda index: (index.name != VARIABLE, index.column))
        within = np.argsort(key, axis=1, kind="stable")
        by_label = np.lexsort([i.levels[0, within[0]] for i in reversed(self._indices)] or [key[0]])
        within = within[:, by_label]
        self.order = np.take_along_axis(self.order, within, axis=1)
        self._indices = [i._replace(levels=i.levels[0, within[0]]) for i in self._indices]

    def _doubt(self, index: _Index) -> tuple[bool, bool]:
        return not np.all(index.levels == index.levels[0]), index.column not in self._cells.text

    def _group_by_draw(self, keys: Keys) -> Ints:
        if keys.draw is None:
            keys = keys._replace(draw=self._occurrences(keys.chain))
        draw = dense_ranks(keys.combined())
        counts = np.bincount(draw)
        if counts.min() != counts.max():
            usual = np.bincount(counts).argmax()
            odd = np.argmax(counts != usual)
            raise PostsumError(
                f"{self._label} has {usual:,} row(s) for most draws, but {counts[odd]:,} for the "
                f"draw in row {np.argmax(draw == odd) + 1:,} of the data.",
                f"Restore the missing rows or remove the repeated ones. {_HINT}",
            )
        return np.argsort(draw, kind="stable").reshape(len(counts), -1)

    def _occurrences(self, chain: Ints) -> Ints:
        """With no column for it, a row's draw is the number of rows like it above."""
        key = chain
        for column in self._given or [self._names.index(VARIABLE)]:
            levels = np.unique(self._column(column), return_inverse=True)[1]
            key = dense_ranks(key * (levels.max() + 1) + levels)
        counts = np.bincount(key)
        occurrences = np.empty_like(key)
        starts = np.repeat(np.cumsum(counts) - counts, counts)
        occurrences[np.argsort(key, kind="stable")] = np.arange(len(key)) - starts
        return occurrences

    def _as_index(self, column: int) -> _Index | None:
        """The column as an index, if it has the same values in every draw."""
        name = self._names[column]
        values = self.by_draw(column)
        distinct = np.unique(values[0])
        may_be_index = len(distinct) > 1 or column in (*self._given, *self._cells.text)
        may_be_index |= self._is_gathered
        if name == VALUE or not may_be_index or not _are_equal(np.unique(values[-1]), distinct):
            return None
        levels = np.minimum(np.searchsorted(distinct, values), len(distinct) - 1)
        if not (_are_equal(distinct[levels], values) and _is_same_in_every_draw(levels)):
            return None
        return _Index(column, name, [self._label_of(column, v) for v in distinct.tolist()], levels)

    def _label_of(self, column: int, value: float) -> str:
        if column in self._cells.text and value == value:
            return self._classes[int(value)]
        return self._cells.truths.get(column, {}).get(value) or number_label(value)

    def arrays(self, variables: list[int]) -> Iterator[_Array]:
        taken = {index.column for index in self._indices} | set(self._predictors)
        for column in variables:
            if column in taken:
                continue
            if self._names[column] == VALUE and self._indices and self._indices[0].name == VARIABLE:
                yield from self._gathered(column)
            else:
                yield self._without_repeats(column)

    def _gathered(self, column: int) -> Iterator[_Array]:
        """tidybayes's `gather_draws`: a variable's indices are those that are not NA for it."""
        variable, *others = self._indices
        groups = np.split(
            np.arange(len(variable.levels)), np.flatnonzero(np.diff(variable.levels)) + 1
        )
        for name, rows in zip(variable.labels, groups, strict=True):
            used = [i for i in others if any(i.labels[level] != "NA" for level in i.levels[rows])]
            yield _Array(name, column, rows, used)

    def _without_repeats(self, column: int) -> _Array:
        """The column as an array over only those indices that it varies along."""
        values = self.by_draw(column)
        indices = self._indices
        rows = np.arange(values.shape[1])
        for index in sorted(indices, key=lambda i: (i.column in self._cells.text, -i.column)):
            others = [other for other in indices if other is not index]
            levels = np.array([other.levels for other in others] or [np.zeros_like(index.levels)])
            _, firsts, groups = np.unique(levels, axis=1, return_index=True, return_inverse=True)
            twins = firsts[groups.ravel()]
            if _are_equal(values[0, twins], values[0]) and _are_equal(values[:, twins], values):
                indices, rows = others, firsts
        return _Array(self._names[column], column, rows, indices)


def _are_equal(first: Floats, second: Floats) -> bool:
    return np.array_equal(first, second) or np.array_equal(first, second, equal_nan=True)


def _is_same_in_every_draw(levels: Ints) -> bool:
    return bool(np.all(levels == levels[0]) or np.all(np.sort(levels) == np.sort(levels[0])))

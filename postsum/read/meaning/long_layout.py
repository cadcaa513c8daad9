"""Which rows of a long table make up each draw, and which index columns tell them apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints, batches
from postsum.errors import PostsumError
from postsum.read.meaning.bookkeeping import ROW, Keys, dense_ranks
from postsum.read.parts import Cells, Table
from postsum.text import counted, listed

VARIABLE, VALUE = ".variable", ".value"
HINT = (
    "Name the columns that tell the rows of one draw apart with --index, or pass --chains if "
    "chains are stacked."
)


class Index(NamedTuple):
    """An index column: its distinct values, and which of them each slot of a draw has."""

    column: int
    name: str
    distinct: Floats
    levels: Ints


class LongLayout:
    """`rows` is `(draw, slot)`: the row of the file in each. A slot has the same labels in every
    draw, and the slots are in the order of their labels."""

    def __init__(
        self, table: Table, cells: Cells, keys: Keys, variables: list[int], given: Sequence[str]
    ) -> None:
        self._names, self._label, self._cells = table.names, table.label, cells
        if given and VARIABLE in self._names:
            given = list(dict.fromkeys([VARIABLE, *given]))
        self._given = [self._names.index(name) for name in given]
        self.rows = self._group_by_draw(keys)
        self.chain_lengths: list[int] = np.bincount(keys.chain[self.rows[:, 0]]).tolist()
        self.indices: list[Index] = []
        self._find_indices(self._given or variables)
        self.index_columns = {index.column for index in self.indices}
        if not self._tell_slots_apart() and ROW in self._names and not given:
            self.indices = []  # tidybayes numbers the rows of its predictors, which may repeat
            self._find_indices([self._names.index(ROW)])
        if not self._tell_slots_apart() or len(self.indices) < len(given):
            known = listed([index.name for index in self.indices]) or "its columns"
            rows = counted(self.rows.shape[1], "row")
            raise PostsumError(
                f"{self._label} has {rows} for each draw, and {known} cannot tell them apart.", HINT
            )
        self.indices.sort(key=lambda index: (index.name != VARIABLE, index.column))
        if self.indices:
            self._reorder(np.lexsort([index.levels for index in reversed(self.indices)]))

    def column(self, column: int) -> Floats:
        values: Floats = self._cells.store.take(np.array([column]))[0]
        return values

    def _reorder(self, slots: Ints) -> None:
        self.rows = self.rows.take(slots, axis=1)
        self.indices = [index._replace(levels=index.levels[slots]) for index in self.indices]

    def _slot_groups(self) -> Ints:
        """A number for each combination of the labels found so far."""
        groups = np.zeros(self.rows.shape[1], np.intp)
        for index in self.indices:
            groups = dense_ranks(groups * len(index.distinct) + index.levels).astype(np.intp)
        return groups

    def _tell_slots_apart(self) -> bool:
        return bool(self._slot_groups().max() + 1 == self.rows.shape[1])

    def _group_by_draw(self, keys: Keys) -> Ints:
        if keys.draw is None:
            keys = keys._replace(draw=self._occurrences(keys.chain))
        draw = dense_ranks(keys.combined())
        counts = np.bincount(draw)
        if counts.min() != counts.max():
            usual = int(np.bincount(counts).argmax())
            odd = np.argmax(counts != usual)
            raise PostsumError(
                f"{self._label} has {counted(usual, 'row')} for most draws, but {counts[odd]:,} "
                f"for the draw in row {np.argmax(draw == odd) + 1:,} of the data.",
                f"Restore the missing rows or remove the repeated ones. {HINT}",
            )
        order = np.argsort(draw, kind="stable")
        return order.astype(np.min_scalar_type(len(order))).reshape(len(counts), -1)

    def _occurrences(self, chain: Ints) -> Ints:
        """With no column for it, a row's draw is the number of rows like it above."""
        key = chain.astype(np.intp)
        for column in self._given or [self._names.index(VARIABLE)]:
            levels = np.unique(self.column(column), return_inverse=True)[1]
            key = dense_ranks(key * (levels.max() + 1) + levels).astype(np.intp)
        counts = np.bincount(key)
        occurrences = np.empty_like(key)
        starts = np.repeat(np.cumsum(counts) - counts, counts)
        occurrences[np.argsort(key, kind="stable")] = np.arange(len(key)) - starts
        return occurrences

    def _find_indices(self, candidates: list[int]) -> None:
        """A column of ranks has the same values in every draw too, but in changing rows. So the
        columns that need no reordering go first, and then text."""
        doubts = {}
        for column in candidates:
            first, last = self.column(column)[self.rows[[0, -1]]]
            is_text = column in self._cells.text
            may_be_constant = is_text or column in self._given or VARIABLE in self._names
            is_alike = are_equal(np.sort(first), np.sort(last)) and self._names[column] != VALUE
            if is_alike and (may_be_constant or len(np.unique(first)) > 1):
                doubts[column] = not are_equal(first, last), not is_text
        for column in sorted(doubts, key=doubts.__getitem__):
            self._try_index(column)

    def _try_index(self, column: int) -> None:
        """Add the column if, within the labels so far, it has the same values in every draw."""
        values = self.column(column)
        distinct, levels = np.unique(values[self.rows[0]], return_inverse=True)
        groups = self._slot_groups() * len(distinct)
        slots = np.argsort(np.argsort(groups + levels))
        arranged = self.rows.copy()
        for draws in batches(*self.rows.shape):
            found = values[self.rows[draws]]
            if not are_equal(found, distinct[levels]):
                order = np.argsort(groups + np.searchsorted(distinct, found), axis=1)[:, slots]
                arranged[draws] = np.take_along_axis(self.rows[draws], order, axis=1)
                if not are_equal(values[arranged[draws]], distinct[levels]):
                    return
        self.rows = arranged
        self.indices.append(Index(column, self._names[column], distinct, levels))


def are_equal(first: Floats, second: Floats) -> bool:
    """NaN equals NaN."""
    differs = first != second
    return not (differs.any() and np.any(differs & ~(np.isnan(first) & np.isnan(second))))

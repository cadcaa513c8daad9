"""Which chain and which draw each row belongs to, worked out a span of rows at a time."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from postsum.arrays import Array, Floats, Ints, groups_of, lazy
from postsum.read.meaning.shapes import blocks
from postsum.read.parts import Cells

# MurmurHash3's finalizer, with an offset so that zeros do not stay zero.
_FACTORS = np.uint64(0xFF51AFD7ED558CCD), np.uint64(0xC4CEB9FE1A85EC53)
_SHIFT, _OFFSET = np.uint64(33), np.uint64(0x9E3779B97F4A7C15)

RowNumbers = Callable[[slice], Array]
"""A number for each row of a span."""


def tally(batches: Iterable[Array]) -> tuple[Array, Ints]:
    """The distinct values, and how often each comes, in memory that grows only with them."""
    found: list[tuple[Array, Ints]] = []
    for batch in batches:
        found.append(np.unique(batch, return_counts=True))
        if sum(len(values) for values, _ in found[1:]) > len(found[0][0]):
            found = [_merged(found)]
    return _merged(found)


def _merged(tallies: list[tuple[Array, Ints]]) -> tuple[Array, Ints]:
    values, counts = map(np.concatenate, zip(*tallies, strict=True))
    if np.all(values[1:] > values[:-1]):
        return values, counts
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, np.bincount(places, counts).astype(np.intp)


def places_among(distinct: Array, values: Array) -> Ints:
    """The place of each value. Keys mostly come in blocks, each of which is searched for once."""
    if 2 * np.count_nonzero(values[1:] != values[:-1]) > len(values):
        return np.searchsorted(distinct, values)
    heads, lengths = blocks(values)
    return np.repeat(np.searchsorted(distinct, heads), lengths)


def hashed(columns: Floats) -> Array:
    """A number for each row of `(column, row)` values, the same just where the rows are equal."""
    mixed = np.zeros(columns.shape[1], np.uint64)
    for values in columns:
        plain = values + 0.0  # one zero and one NaN
        plain[np.isnan(plain)] = np.nan
        mixed ^= plain.view(np.uint64)
        mixed += _OFFSET
        for factor in _FACTORS:
            mixed ^= mixed >> _SHIFT
            mixed *= factor
    mixed ^= mixed >> _SHIFT
    return mixed


class RowChains:
    """A chain for each combination of some columns, within each of the tables that the file
    joins. With `turns`, the rows take turns among so many chains."""

    def __init__(self, cells: Cells, columns: Sequence[int], turns: int = 1) -> None:
        self.cells, self.columns, self._turns = cells, columns, turns
        self.levels = [
            tally(cells.column(column, span) for span in cells.store.spans())[0]
            for column in columns
        ]

    def at(self, span: slice) -> Ints:
        """Numbers in the order of the chains, perhaps with gaps."""
        chains = np.zeros(span.stop - span.start, np.intp)
        if self.cells.restarts or self._turns > 1:
            rows = np.arange(span.start, span.stop)
            chains = np.searchsorted(self.cells.restarts, rows, "right") * self._turns
            chains += rows % self._turns
        for column, levels in zip(self.columns, self.levels, strict=True):
            chains *= len(levels)
            chains += places_among(levels, self.cells.column(column, span))
        return chains

    @lazy
    def rows(self) -> list[Ints]:
        """The rows of each chain."""
        return groups_of(self.at(slice(0, self.cells.store.length)))


class Keys:
    """The draws, in the order of their chains and then of their `numbers`, which are whole.

    Without numbers, each row is a draw.
    """

    def __init__(self, chains: RowChains, numbers: RowNumbers | None) -> None:
        self.chains, spans = chains, chains.cells.store.spans()
        self._numbers = numbers or (lambda span: np.arange(span.start, span.stop))
        ends = [(int(found.min()), int(found.max())) for found in map(self._numbers, spans)]
        self._least = min(least for least, _ in ends)
        self._range = max(most for _, most in ends) - self._least + 1
        self.distinct, self.rows_per_draw = tally(map(self.at, spans))
        self.chain_codes, lengths = np.unique(self.distinct // self._range, return_counts=True)
        self.chain_lengths: list[int] = lengths.tolist()

    @property
    def have_repeats(self) -> bool:
        return bool(self.rows_per_draw.max() > 1)

    @lazy
    def distinct_numbers(self) -> Ints:
        return np.unique(self.distinct % self._range)

    def at(self, span: slice) -> Ints:
        """Each row's key, one of `distinct`."""
        numbers = self._numbers(span).astype(np.intp) - self._least
        keys: Ints = self.chains.at(span) * self._range + numbers
        return keys

    def draw_at(self, span: slice) -> Ints:
        return places_among(self.distinct, self.at(span))

    def order(self) -> Ints | None:
        """The row of each draw, or None if they are in order already."""
        keys = np.concatenate([self.at(span) for span in self.chains.cells.store.spans()])
        return None if np.all(keys[1:] > keys[:-1]) else np.argsort(keys)

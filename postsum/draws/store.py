"""Columns of numbers, kept in memory while they are small and in a temporary file after that."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from postsum.arrays import Floats, Ints, groups_of, runs
from postsum.workspace import Workspace

SLAB_VALUES = 3 * 2**20
_FIRST_SLAB_VALUES = 2**19
_SLAB_GROWTH = 1 / 3  # of the values before it
SPAN_ROWS = 2**17
ALL_ROWS = slice(None)
_STRIP = 504  # not a power of two, at which the rows of a strip would compete for the cache
_STRIP_VALUES = 2**15


class Columns(Protocol):
    def take(self, columns: Ints) -> Floats:
        """A new `(column, row)` array."""


class _Spilled(NamedTuple):
    """Some columns of a slab, on disk."""

    offset: int
    first: int
    stop: int


_Slab = tuple[int, Floats | list[_Spilled]]


def _in_groups(tiles: Iterable[Floats]) -> Iterator[list[Floats]]:
    """Tiles, in groups that each fill a slab.

    Small slabs are turned in cache, and large ones are read back in fewer pieces, so they grow.
    """
    group: list[Floats] = []
    size = before = 0
    for tile in tiles:
        group.append(tile)
        size += tile.size
        if size >= min(max(_FIRST_SLAB_VALUES, _SLAB_GROWTH * before), SLAB_VALUES):
            yield group
            group, size, before = [], 0, before + size
    if group:
        yield group


def _transposed_tiles(tiles: list[Floats]) -> Floats:
    """Turned in strips that stay in cache: of columns where the tiles are flat, else of rows."""
    width, length = tiles[0].shape[1], sum(map(len, tiles))
    values = np.empty((width, length))
    if length < _STRIP:
        for start in range(0, width, _STRIP):
            strip = slice(start, start + _STRIP)
            values[strip] = np.concatenate([tile[:, strip] for tile in tiles]).T
        return values
    row, step = 0, max(_STRIP, _STRIP_VALUES // max(width, 1))
    for rows in (
        tile[start : start + step] for tile in tiles for start in range(0, len(tile), step)
    ):
        values[:, row : row + len(rows)] = rows.T
        row += len(rows)
    return values


class ColumnStore:
    """Filled by rows or by columns, and read back by columns.

    The store is a sequence of slabs, each holding all the columns of some consecutive rows.
    """

    def __init__(self, width: int, workspace: Workspace) -> None:
        self.width = width
        self._workspace = workspace
        self._slabs: list[_Slab] = []
        self._starts = [0]

    @property
    def length(self) -> int:
        return self._starts[-1]

    def _append(self, slab: _Slab) -> None:
        self._slabs.append(slab)
        self._starts.append(self.length + slab[0])

    def add_rows(self, tiles: Iterable[Floats]) -> None:
        """Append `(row, column)` tiles."""
        for slab in self._workspace.map(self._slab_of_rows, _in_groups(tiles), at_once=2):
            self._append(slab)

    def add_columns(self, length: int, blocks: Iterable[Floats]) -> None:
        """Append `length` rows, given as `(column, row)` blocks that cover the columns in order."""
        self._append(self._slab_of_columns(length, blocks))

    def _slab_of_rows(self, tiles: list[Floats]) -> _Slab:
        values = _transposed_tiles(tiles)
        tiles.clear()
        return self._slab_of_columns(values.shape[1], [values])

    def _slab_of_columns(self, length: int, blocks: Iterable[Floats]) -> _Slab:
        if self._workspace.reserve(8 * self.width * length):
            kept = list(blocks) or [np.empty((0, length))]
            return length, kept[0] if len(kept) == 1 else np.concatenate(kept)
        pieces: list[_Spilled] = []
        for block in blocks:
            first = pieces[-1].stop if pieces else 0
            pieces.append(_Spilled(self._workspace.spill(block), first, first + len(block)))
        return length, pieces

    def take(self, columns: Ints, rows: slice = ALL_ROWS) -> Floats:
        """`rows` are consecutive."""
        spans = list(zip(*(part.tolist() for part in runs(columns)), strict=True))
        picked = slice(spans[0][0], sum(spans[0])) if len(spans) == 1 else columns
        first, stop, _ = rows.indices(self.length)
        taken = np.empty((len(columns), stop - first))
        for place in range(bisect_right(self._starts, first) - 1, bisect_left(self._starts, stop)):
            start, (length, slab) = self._starts[place], self._slabs[place]
            low, high = max(first, start), min(stop, start + length)
            own, target = slice(low - start, high - start), slice(low - first, high - first)
            if not isinstance(slab, list):
                taken[:, target] = slab[picked, own]
            elif high - low == length:
                taken[:, target] = self._recall(slab, spans, length)
            else:
                self._recall_part(slab, columns, length, own.start, taken[:, target])
        return taken

    def _recall(self, pieces: list[_Spilled], spans: list[tuple[int, int]], length: int) -> Floats:
        out = np.empty((sum(count for _, count in spans), length))
        row = 0
        for start, count in spans:
            for offset, first, stop in pieces:
                low, high = max(start, first), min(start + count, stop)
                if low < high:
                    target = out[row : row + high - low]
                    self._workspace.recall(offset + 8 * length * (low - first), target)
                    row += high - low
        return out

    def _recall_part(
        self, pieces: list[_Spilled], columns: Ints, length: int, row: int, out: Floats
    ) -> None:
        for column, target in zip(columns.tolist(), out, strict=True):
            offset, first, _ = next(piece for piece in pieces if column < piece.stop)
            self._workspace.recall(offset + 8 * (length * (column - first) + row), target)

    def spans(self) -> list[slice]:
        """The rows, few enough at a time that work on a few columns needs little memory."""
        starts = range(0, self.length, SPAN_ROWS)
        return [slice(start, min(start + SPAN_ROWS, self.length)) for start in starts]


class InMemory(NamedTuple):
    values: Floats

    def take(self, columns: Ints) -> Floats:
        return self.values[columns]


class View(NamedTuple):
    """Columns renumbered by `positions`, where -1 gives NaN, and rows picked by `rows`."""

    base: Columns
    positions: Ints | None = None
    rows: Ints | slice | None = None

    def take(self, columns: Ints) -> Floats:
        if self.positions is not None:
            columns = self.positions[columns]
        values = self.base.take(np.maximum(columns, 0))
        values[columns < 0] = np.nan
        if self.rows is None:
            return values
        if isinstance(self.rows, slice):
            return np.ascontiguousarray(values[:, self.rows])
        return values.take(self.rows, axis=1)


def placed(values: Columns, columns: Ints, width: int, rows: Ints | slice | None = None) -> View:
    """The columns of `values` under these numbers, among `width` in all."""
    positions = np.full(width, -1)
    positions[columns] = np.arange(len(columns))
    return View(values, positions, rows)


class Gathered(NamedTuple):
    """Columns from several sources: column `i` is column `positions[i]` of source `sources[i]`."""

    parts: Sequence[Columns]
    sources: Ints
    positions: Ints
    length: int

    def take(self, columns: Ints) -> Floats:
        sources = self.sources[columns]
        if len(columns) and sources.min() == sources.max():
            return self.parts[int(sources[0])].take(self.positions[columns])
        taken = np.empty((len(columns), self.length))
        for places in groups_of(sources):
            taken[places] = self.parts[sources[places[0]]].take(self.positions[columns[places]])
        return taken


class Stacked(NamedTuple):
    """The rows of several sources, end to end."""

    parts: Sequence[Columns]

    def take(self, columns: Ints) -> Floats:
        taken = [part.take(columns) for part in self.parts]
        return taken[0] if len(taken) == 1 else np.concatenate(taken, axis=1)


def transposed(blocks: Iterable[Floats], draw_count: int, workspace: Workspace) -> ColumnStore:
    """`(variable, draw)` blocks turned round, so that `take(draws)` gives whole draws."""
    store = ColumnStore(draw_count, workspace)
    store.add_rows(blocks)
    return store

"""Cells of delimited text turned into numbers and class labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from postsum import limits
from postsum.arrays import Array, Bools, Floats, Ints
from postsum.draws.decisions import Decisions, Dropped, dropped_lines
from postsum.draws.store import ColumnStore
from postsum.errors import PostsumError
from postsum.read.parts import Cells, Reading
from postsum.read.text.lines import Piece
from postsum.read.text.notation import (
    MISSING,
    PADDING,
    TRUTHS,
    Notation,
    any_number,
    resembles_number,
)
from postsum.read.text.split import Dialect, Split, split_rows
from postsum.text import shortened

_REMEMBERED_WORDS = 2**17
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


class NotANumber(PostsumError):
    """Text among the numbers of a column."""

    column = ""


class Words(NamedTuple):
    """The cells that are not plain numbers: their flat positions, and which word each holds."""

    positions: Ints
    codes: Ints
    distinct: list[str]


class _Tile(NamedTuple):
    first_line: int
    values: Floats
    words: Words | None
    lines: Ints
    empty_lines: Ints
    restarts: Ints


def distinct_words(cells: pl.Series) -> tuple[list[str], Ints]:
    distinct = cells.unique(maintain_order=True)
    return distinct.to_list(), cells.cast(pl.Enum(distinct)).to_physical().to_numpy()


def _one_column(cells: bytes, kind: type[pl.DataType]) -> pl.Series:
    return pl.read_csv(
        cells,
        has_header=False,
        eol_char="\0",
        separator="\x1f",
        quote_char=None,
        schema={"cell": kind},
        ignore_errors=True,
    ).to_series()[1:]


def _parse(piece: Piece, dialect: Dialect, wanted: Ints, as_text: Bools) -> _Tile:
    rows = split_rows(piece, dialect, wanted)
    if b"\x1f" in piece.data:
        raise PostsumError(f"{dialect.label} holds control characters.", "Export it as CSV again.")
    # A leading cell keeps polars from skipping empty ones, or taking the bytes for an archive.
    cells = b"".join((b"0\0", rows.cells.data))
    numerals = cells.translate(_SWAP_MARKS) if dialect.notation.decimal == "," else cells
    numbers = _one_column(numerals, pl.Float64)
    values = _wanted_of(numbers.to_numpy(), rows)
    words = None
    if numbers.null_count() or as_text.any():
        unread = _wanted_of(numbers.is_null().to_numpy(), rows) | as_text
        if unread.any():
            values = values.copy()
            words = _read_as_text(cells, rows, unread, values, dialect.notation, as_text)
    return _Tile(piece.line, values, words, rows.lines, rows.empty_lines, rows.restarts)


def _wanted_of(cells: Array, rows: Split) -> Array:
    table = cells.reshape(len(rows.lines), rows.width)
    return table if len(rows.columns) == rows.width else table.take(rows.columns, axis=1)


def _read_as_text(
    cells: bytes, rows: Split, unread: Bools, values: Floats, notation: Notation, as_text: Bools
) -> Words:
    """Fill in the numbers that were only padded or quoted, and return the rest."""
    positions = np.flatnonzero(unread)
    row, column = np.divmod(positions, len(rows.columns))
    text = _one_column(cells, pl.String).gather(row * rows.width + rows.columns[column])
    text = text.fill_null("").str.strip_chars(PADDING + '"')
    numerals = text if notation.decimal == "." else text.str.replace_many([",", "."], [".", ","])
    numbers = numerals.cast(pl.Float64, strict=False)
    values.ravel()[positions] = numbers.to_numpy()
    is_word = numbers.is_null().to_numpy() | as_text[column]
    distinct, codes = distinct_words(text.filter(is_word))
    return Words(positions[is_word], codes, [word.replace('""', '"') for word in distinct])


class CellReader:
    """Reads blocks of rows on the thread pool, and decides each column's type from all of it.

    In saved draws, `spelled` gives the class for each stand-in, and only an empty label is missing.
    """

    def __init__(
        self,
        dialect: Dialect,
        names: Sequence[str],
        reading: Reading,
        spelled: Mapping[str, str] | None = None,
    ) -> None:
        self._spelled, self._missing = spelled or {}, MISSING if spelled is None else {""}
        self._dialect = dialect
        # A long file has the same labels in every block.
        self._number = lru_cache(_REMEMBERED_WORDS)(dialect.notation.number)
        self._resembles_number = lru_cache(_REMEMBERED_WORDS)(resembles_number)
        self._names = names
        self._reading = reading
        self._row_counts: list[tuple[int, int]] = []
        self._restarts: list[int] = []
        self._empty_lines: list[Ints] = []
        self._row_lines: list[int] = []
        self._first_word: dict[int, tuple[int, str]] = {}
        self._truths: dict[int, dict[float, str]] = {}

    def read(self, pieces: Iterable[Piece], wanted: Ints, as_text: Sequence[int] = ()) -> Cells:
        self._wanted = wanted
        self._as_text = np.isin(wanted, as_text)
        self._has_number = np.zeros(len(wanted), bool)
        self._has_label = self._as_text.copy()
        parse = partial(_parse, dialect=self._dialect, wanted=wanted, as_text=self._as_text)
        store = ColumnStore(len(wanted), self._reading.workspace)
        store.add_rows(self._settle(self._reading.workspace.map(parse, pieces, waits=True)))
        for column in self._first_word:
            if not self._has_label[column]:
                raise self._not_a_number(column)
        text = frozenset(self._first_word)
        truths = {column: words for column, words in self._truths.items() if column not in text}
        return Cells(store, text, truths, self._restarts, Decisions(dropped=self._dropped()))

    def _dropped(self) -> tuple[Dropped, ...]:
        """Empty lines above the first row or below the last could not have been draws."""
        empty = np.concatenate([np.empty(0, np.intp), *self._empty_lines])
        if self._row_lines:
            empty = empty[(self._row_lines[0] < empty) & (empty < self._row_lines[-1])]
        label, headers = self._dialect.label, len(self._restarts)
        repeated = (Dropped(label, "repeated header", headers),) if headers else ()
        return (*dropped_lines(label, "empty row", empty), *repeated)

    def rows_above(self, line: int) -> int:
        """The number of rows before a comment on this line."""
        return sum(count for first, count in self._row_counts if first < line)

    def _settle(self, tiles: Iterable[_Tile]) -> Iterator[Floats]:
        total = 0
        for tile in tiles:
            self._row_counts.append((tile.first_line, len(tile.values)))
            self._restarts += (total + tile.restarts).tolist()
            self._empty_lines.append(tile.empty_lines)
            self._row_lines += [*tile.lines[:1], *tile.lines[-1:]]
            total += len(tile.values)
            limits.DRAWS.enforce(total, self._dialect.label)
            if tile.words is None:
                self._note_numbers(tile.values)
            else:
                self._settle_words(tile, tile.words)
            for column in self._first_word:
                if self._has_number[column]:
                    raise self._not_a_number(column)
            yield tile.values

    def _note_numbers(self, values: Floats) -> None:
        for rows in (values[:1], values):  # the first row usually settles every column
            if len(unsettled := np.flatnonzero(~self._has_number)):
                self._has_number[unsettled] = ~np.isnan(rows[:, unsettled]).all(axis=0)

    def _settle_words(self, tile: _Tile, words: Words) -> None:
        flat = tile.values.ravel()
        row, column = np.divmod(words.positions, len(self._wanted))
        meanings = [self._number(word) for word in words.distinct]

        def each(flags: Iterable[bool]) -> Bools:
            return np.fromiter(flags, bool)[words.codes]

        is_text = each(meaning is None for meaning in meanings)
        is_text |= self._as_text[column] & each(
            word not in self._missing for word in words.distinct
        )
        flat[words.positions] = np.where(is_text, np.nan, np.array(meanings, float)[words.codes])
        self._note_numbers(tile.values)
        for code, word in enumerate(words.distinct):
            if word.lower() in TRUTHS:
                for place in np.unique(column[words.codes == code]).tolist():
                    self._truths.setdefault(place, {})[TRUTHS[word.lower()]] = word
        if not is_text.any():
            return
        is_label = is_text & each(not self._resembles_number(word) for word in words.distinct)
        self._has_label[column[is_label]] = True
        row, column, codes = row[is_text], column[is_text], words.codes[is_text]
        classes = [self._spelled.get(word, word) for word in words.distinct]
        flat[words.positions[is_text]] = np.take(self._reading.encode(classes), codes)
        for place in np.flatnonzero(np.bincount(column)).tolist():
            if place not in self._first_word:
                first = np.argmax(column == place)
                self._first_word[place] = int(tile.lines[row[first]]), words.distinct[codes[first]]

    def _not_a_number(self, column: int) -> PostsumError:
        line, word = self._first_word[column]
        name = self._names[self._wanted[column]]
        hint = (
            "Write a plain number, or NA if it is missing. Remove a title or a row of units; for "
            "the labels of a long file, pass --index."
        )
        if any_number(word) is not None:
            hint = "Use one decimal mark throughout the file, and name it with --decimal."
        elif not self._has_number[column]:
            hint = "Write plain numbers, or pass --index if these are the labels of a long file."
        error = NotANumber(
            f"{self._dialect.label}, line {line}: '{shortened(word)}' in the column "
            f"{shortened(name)} is not a number.",
            hint,
        )
        error.column = name
        return error

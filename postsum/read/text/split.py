"""Lines of delimited text cut into cells, with NumPy.

polars pays dearly for each column, so it is given all the cells as one column, each ended by a
NUL. It cannot see the rows then, and their lengths are checked here.
"""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Bools, Ints, expand_runs, runs
from postsum.errors import PostsumError
from postsum.read.text.lines import Piece, line_ends
from postsum.read.text.notation import Notation

NEWLINE, QUOTE, SPACE, TAB = b'\n" \t'
_FEW_COLUMNS = 0.1  # below this share, finding the wanted cells is cheaper than parsing them all


class Dialect(NamedTuple):
    """A space as `delimiter` means any run of blanks. A row equal to `header` starts a new file."""

    label: str
    delimiter: str
    notation: Notation
    width: int
    header: bytes | None = None


class Split(NamedTuple):
    """`cells` holds `width` cells for each row, of which `columns` are the wanted ones.

    `lines` and `empty_lines` are line numbers, and `restarts` the rows below a repeated header.
    """

    cells: Array
    width: int
    columns: Ints
    lines: Ints
    empty_lines: Ints
    restarts: Ints


class _Marks:
    """The false positions of a mask, counted and found by 64-bit words without listing them."""

    def __init__(self, mask: Bools) -> None:
        packed = ~np.packbits(mask, bitorder="little")
        self._bytes = np.concatenate([packed, np.zeros(8 - len(packed) % 8, np.uint8)])
        self._words = self._bytes.view("<u8")
        counts = np.bitwise_count(self._words).astype(np.intp)
        self._before = np.cumsum(counts) - counts

    def count_before(self, positions: Ints) -> Ints:
        word, bit = positions >> 6, (positions & 63).astype(np.uint64)
        earlier = self._words[word] & ((np.uint64(1) << bit) - np.uint64(1))
        counts: Ints = self._before[word] + np.bitwise_count(earlier)
        return counts

    def position_of(self, ordinals: Ints) -> Ints:
        word = np.searchsorted(self._before, ordinals, side="right") - 1
        bits = np.unpackbits(self._bytes.reshape(-1, 8)[word], axis=1, bitorder="little")
        reached = bits.cumsum(axis=1, dtype=np.uint8) > (ordinals - self._before[word])[:, None]
        positions: Ints = 64 * word + reached.argmax(axis=1)
        return positions


def split_rows(piece: Piece, dialect: Dialect, wanted: Ints) -> Split:
    data = piece.data if piece.data.endswith(b"\n") else piece.data + b"\n"
    if dialect.delimiter == " ":
        data = single_spaced(data, piece.line, dialect.label)
    text = np.frombuffer(data, np.uint8)
    in_cells = text != ord(dialect.delimiter)
    ends = piece.ends if data is piece.data else line_ends(data)
    lines = piece.line + np.arange(len(ends))
    if b'"' in data:
        outside = _outside_quotes(text, dialect.delimiter, piece.line, dialect.label)
        in_cells |= ~outside
        ends, lines = ends[outside[ends]], lines[outside[ends]]
    in_cells[ends] = False
    lengths = np.diff(ends, prepend=-1)
    is_empty, is_header = _find_non_rows(data, ends, lengths, dialect)
    is_row, empty_lines = ~(is_empty | is_header), lines[is_empty]
    if not is_row.all():
        kept = np.repeat(is_row, lengths)
        text, in_cells = text[kept], in_cells[kept]
        ends, lines = np.cumsum(lengths[is_row]) - 1, lines[is_row]
    separators = _Marks(in_cells)
    _check_widths(np.diff(separators.count_before(ends + 1), prepend=0), lines, dialect)
    width = dialect.width
    if len(wanted) < _FEW_COLUMNS * width:
        kept_bytes = _bytes_of_columns(separators, len(lines), width, wanted)
        text, in_cells = text[kept_bytes], in_cells[kept_bytes]
        width, wanted = len(wanted), np.arange(len(wanted))
    cells = in_cells.view(np.uint8)
    cells *= text
    return Split(
        cells, width, wanted, lines, empty_lines, np.cumsum(is_row, dtype=np.intp)[is_header]
    )


def _bytes_of_columns(separators: _Marks, rows: int, width: int, wanted: Ints) -> Ints:
    firsts, counts = runs(wanted)
    first_cells = (width * np.arange(rows)[:, None] + firsts).ravel()
    starts = separators.position_of(np.maximum(first_cells - 1, 0)) + 1
    starts[first_cells == 0] = 0
    stops = separators.position_of(first_cells + np.tile(counts, rows) - 1) + 1
    return expand_runs(starts, stops - starts)


def _outside_quotes(text: Array, delimiter: str, line: int, label: str) -> Bools:
    quotes = np.flatnonzero(text == QUOTE)
    opening = quotes[::2]
    # Two stray quotes would otherwise swallow the rows between them.
    stray = opening[~_is_among(text[opening - 1], b'\n" \t' + delimiter.encode())]
    if len(stray) or len(quotes) % 2:
        line += int(np.count_nonzero(text[: stray[0] if len(stray) else quotes[-1]] == NEWLINE))
        raise PostsumError(
            f"{label}, line {line}: a quotation mark is not closed, or stands inside a cell.",
            'Put the whole cell in quotation marks, and write one inside it as "".',
        )
    stretches = np.diff(quotes, prepend=0, append=len(text))
    return np.repeat(np.arange(len(stretches)) % 2 == 0, stretches)


def _is_among(text: Array, members: bytes) -> Bools:
    table = np.zeros(256, bool)
    table[list(members)] = True
    return table.take(text)


def single_spaced(data: bytes, line: int, label: str) -> bytes:
    """Lines with one space between cells, and none at either end."""
    text = np.frombuffer(data, np.uint8)
    blank = (text == SPACE) | (text == TAB)
    if b'"' in data:
        blank &= _outside_quotes(text, " ", line, label)
    if b"\t" in data:
        text = np.where(blank, np.uint8(SPACE), text)
    for side in (-1, 1):  # blanks before a blank or a line end, then those that start a line
        spare = blank & np.roll(blank | (text == NEWLINE), side)
        if spare.any():
            text, blank = text[~spare], blank[~spare]
    return text.tobytes()


def _find_non_rows(data: bytes, ends: Ints, lengths: Ints, dialect: Dialect) -> tuple[Bools, Bools]:
    """Which lines are empty, and which repeat the header. Their ends rule most lines out."""
    text = np.frombuffer(data, np.uint8)
    starts = ends - lengths + 1
    # A lone "" is how pandas writes a missing value in a file of one column.
    filler = b"\n \t\x1a`" + dialect.delimiter.encode() + (b'"' if dialect.width > 1 else b"")
    is_empty = _is_among(text[starts], filler) & _is_among(text[ends - 1], filler)
    is_empty &= (lengths < 3) | _is_among(text[np.minimum(starts + 1, ends)], filler)
    for line in np.flatnonzero(is_empty & (lengths > 1)).tolist():
        content = data[starts[line] : ends[line]]
        is_empty[line] = not content.strip(filler) or content.startswith(b"```")
    is_header = np.zeros_like(is_empty)
    if header := dialect.header:
        for line in np.flatnonzero((lengths == len(header)) & (text[starts] == header[0])).tolist():
            is_header[line] = data.startswith(header, starts[line])
    return is_empty, is_header


def _check_widths(widths: Ints, lines: Ints, dialect: Dialect) -> None:
    if len(wrong := np.flatnonzero(widths != dialect.width)):
        found = int(widths[wrong[0]])
        raise PostsumError(
            f"{dialect.label}, line {lines[wrong[0]]}: the row has {found:,} "
            f"cell{'s' * (found != 1)}, where the table has {dialect.width:,}.",
            "Mend or remove that line. If the cells were split at the wrong character, "
            "pass --delimiter or --decimal.",
        )

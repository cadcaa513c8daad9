"""Whether a last line with no line end is whole, as many programs write it, or was cut off."""

from collections import deque
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from postsum.read.text.lines import Piece
from postsum.read.text.sample import is_far_outside, split_line, unquoted
from postsum.read.text.split import Dialect

_FEWEST_ROWS, _MOST_ROWS = 20, 500
_CELL_BYTES = 100


class RowEnds:
    """The ends of the latest rows, which take the same room however long or wide the file is."""

    def __init__(self) -> None:
        self.rows: deque[bytes] = deque(maxlen=_MOST_ROWS)

    def add(self, piece: Piece) -> None:
        for before, end in pairwise(np.append(-1, piece.ends)[-_MOST_ROWS - 1 :].tolist()):
            if (row := piece.data[max(before + 1, end - _CELL_BYTES) : end]).strip():
                self.rows.append(row)


def is_cut_off(line: bytes, rows: Collection[bytes], dialect: Dialect) -> bool:
    """A cut leaves a short cell, far outside its column: it loses digits, or an exponent."""
    if len(rows) < _FEWEST_ROWS:
        return False
    cells = [_last_cell(row, dialect) for row in rows]
    last, column = _last_cell(line, dialect), list(map(dialect.notation.number, cells))
    numbers = [number for number in column if number is not None and number == number]
    if not numbers or len(last) >= sorted(map(len, cells))[len(cells) // 2]:
        return False
    if not last.strip("+-"):
        return bool(line.strip(b' \t,;|"\x1a')) and all(cells)
    if (value := dialect.notation.number(last)) is None or value != value:
        return False
    has_exponents = any("e" in cell.lower() for cell in cells)
    could_be_cut = has_exponents or abs(value) < max(map(abs, numbers))
    return could_be_cut and is_far_outside(value, column)


def _last_cell(row: bytes, dialect: Dialect) -> str:
    end = row[-_CELL_BYTES:].decode(errors="ignore")
    cells = split_line(end, dialect.delimiter)
    return unquoted(cells[-1]) if cells else ""

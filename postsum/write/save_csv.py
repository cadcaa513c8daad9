"""Draws as a plain CSV table, which other tools open with their defaults."""

import io
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from postsum.arrays import Array, Floats, Ints, batches
from postsum.draws.draws import Draws
from postsum.draws.saved import SAVED_COLUMN, note_of
from postsum.draws.store import transposed
from postsum.text import printable

_PLAIN_NAME = re.compile(
    r"(?!(na|nan|inf|infinity|true|false)\Z)([^\W\d]|\.[^\W\d])[\w.:\[\]]*", re.I
)
_IS_TRIMMED = re.compile(r'\A\Z|\A[\s"\u200b]|[\s"\u200b]\Z|\ufeff')


def write_csv(
    draws: Draws,
    keys: Mapping[str, Array],
    variables: Iterable[Floats],
    weights: Mapping[str, Array],
    file: IO[bytes],
) -> None:
    stand_ins = _stand_ins([*draws.names.all, *draws.classes])
    header = [*keys, *(stand_ins.get(name, name) for name in draws.names.all), *weights]
    classes = pl.Series([_quoted(stand_ins.get(c, c)) for c in draws.classes], dtype=pl.String)
    text = np.array(sorted(draws.text_columns), np.intp)
    blocks = chain(variables, (values[None] for values in weights.values()))
    store = transposed(blocks, draws.count, draws.workspace)
    numbers = pl.DataFrame(dict(keys))

    def lines(rows: Ints) -> bytes:
        return _lines(numbers.slice(int(rows[0]), len(rows)), store.take(rows), text, classes)

    cells = (name if _PLAIN_NAME.fullmatch(name) else _quoted(name) for name in header)
    file.write(",".join([*cells, SAVED_COLUMN]).encode() + b"\n")
    note = note_of(draws, {stand_in: word for word, stand_in in stand_ins.items()})
    rest = draws.workspace.map(lines, batches(draws.count, len(header)))
    file.write(next(rest).replace(b"\n", _quoted(note).encode() + b"\n", 1))
    file.writelines(rest)


def _stand_ins(words: list[str]) -> dict[str, str]:
    """For text that a reader would trim, take for missing or break into lines: `< a\\n>`."""
    stand_ins, taken = {}, set(words)
    for word in words:
        if _IS_TRIMMED.search(word) or printable(word) != word:
            stand_in = "<" + printable(word).replace("\ufeff", "\\ufeff") + ">"
            while stand_in in taken:
                stand_in += "_"
            taken.add(stand_in)
            stand_ins[word] = stand_in
    return stand_ins


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _lines(keys: pl.DataFrame, rows: Floats, text: Ints, classes: pl.Series) -> bytes:
    """polars pays for each column, so the cells are written as one, and the lines made after."""
    cells = pl.Series(rows.ravel())
    if len(text):
        places = (np.arange(len(rows))[:, None] * rows.shape[1] + text).ravel()
        codes = cells.gather(places).fill_nan(None).cast(pl.UInt32)
        cells = cells.cast(pl.String).scatter(places, classes.gather(codes).fill_null(""))
    buffer = io.BytesIO()
    cells.to_frame().write_csv(
        buffer, include_header=False, line_terminator="\0", quote_style="never"
    )
    data = np.frombuffer(buffer.getbuffer(), np.uint8)
    ends = np.flatnonzero(data == 0)
    data[ends] = ord(",")
    data[ends[rows.shape[1] - 1 :: rows.shape[1]]] = ord("\n")
    if not keys.width:
        return data.tobytes().replace(b"\n", b",\n")
    joined = io.BytesIO()
    keys.with_columns(_rest=pl.Series(data.tobytes().splitlines()).cast(pl.String)).write_csv(
        joined, include_header=False, line_terminator=",\n", quote_style="never"
    )
    return joined.getvalue()

"""Draws saved as CSV or Parquet, with their chains, sampler columns and weights."""

import io
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain, starmap
from typing import IO

import numpy as np
import polars as pl

from postsum.arrays import Array, Floats, Ints, batches
from postsum.draws import names
from postsum.draws.draws import Draws
from postsum.draws.saved import SAVED_KEY, SAVED_PREFIX, saved_facts
from postsum.draws.store import transposed
from postsum.errors import PostsumError
from postsum.write.destination import replacing
from postsum.write.parquet import Column, write_parquet

_PLAIN_NAME = re.compile(
    r"(?!(na|nan|inf|infinity|true|false)\Z)([^\W\d]|\.[^\W\d])[\w.:\[\]]*", re.I
)


def _bookkeeping(draws: Draws) -> tuple[dict[str, Array], dict[str, Array]]:
    """The columns that go before the variables, and after them."""
    before: dict[str, Array] = {}
    if (draws.run.from_sampler or len(draws.chain_lengths) > 1) and not draws.exact:
        iterations = np.concatenate([np.arange(1, length + 1) for length in draws.chain_lengths])
        before = {
            ".chain": draws.chain_numbers(),
            ".iteration": iterations,
            ".draw": np.arange(1, draws.count + 1),
        }
    if draws.log_weights is None or draws.weights is None:
        return before, {}
    if not draws.exact:
        return before, {names.LOG_WEIGHT: draws.log_weights}
    top = draws.log_weights.argmax()
    logs = draws.log_weights - draws.log_weights[top] + np.log(draws.weights[top])
    return before, {names.PROBABILITY: draws.weights, names.LOG_PROBABILITY: logs}


def _variables(draws: Draws) -> Iterator[Floats]:
    count = len(draws.names.all)
    for block in draws.workspace.map(draws.values.take, batches(count, draws.count)):
        draws.workspace.progress("Saving", None)
        yield block


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def save_csv(draws: Draws, file: IO[bytes]) -> None:
    before, after = _bookkeeping(draws)
    header = [*before, *draws.names.all, *after]
    first, last = ([values[None] for values in side.values()] for side in (before, after))
    store = transposed(chain(first, _variables(draws), last), draws.count, draws.workspace)
    text = len(before) + np.array(sorted(draws.text_columns), np.intp)
    classes = pl.Series([_quoted(label) for label in draws.classes], dtype=pl.String)
    if draws.run.approximation or draws.run.incomplete or draws.run.independent:
        file.write(f"{SAVED_PREFIX}{saved_facts(draws)}\n".encode())
    file.write(
        ",".join(n if _PLAIN_NAME.fullmatch(n) else _quoted(n) for n in header).encode(
            errors="replace"
        )
        + b"\n"
    )

    def lines(rows: Ints) -> bytes:
        return _csv_lines(store.take(rows), text, classes)

    file.writelines(draws.workspace.map(lines, batches(draws.count, len(header))))


def _csv_lines(rows: Floats, text: Ints, classes: pl.Series) -> bytes:
    """polars pays for each column, so the cells are written as one, and the lines made after."""
    cells = pl.Series(rows.ravel())
    if len(text):
        places = (np.arange(len(rows))[:, None] * rows.shape[1] + text).ravel()
        codes = cells.gather(places).fill_nan(None).cast(pl.UInt32)
        cells = cells.cast(pl.String).scatter(places, classes.gather(codes).fill_null("NA"))
    buffer = io.BytesIO()
    cells.to_frame().write_csv(
        buffer, include_header=False, line_terminator="\0", quote_style="never"
    )
    data = np.frombuffer(bytearray(buffer.getvalue().replace(b".0\0", b"\0")), np.uint8)
    ends = np.flatnonzero(data == 0)
    data[ends] = ord(",")
    data[ends[rows.shape[1] - 1 :: rows.shape[1]]] = ord("\n")
    return data.tobytes()


def save_parquet(draws: Draws, file: IO[bytes]) -> None:
    before, after = _bookkeeping(draws)
    variables = (
        Column(
            draws.names.all[column], values, draws.classes if column in draws.text_columns else None
        )
        for column, values in enumerate(chain.from_iterable(_variables(draws)))
    )
    columns = chain(starmap(Column, before.items()), variables, starmap(Column, after.items()))
    write_parquet(columns, draws.count, {SAVED_KEY: saved_facts(draws)}, file)


_SAVERS = {".csv": save_csv, ".parquet": save_parquet}


def saver_for(path: str) -> Callable[[Draws, IO[bytes]], None]:
    extension = ".csv" if path == "-" else os.path.splitext(path)[1].lower()
    if extension not in _SAVERS:
        raise PostsumError(
            f"Draws cannot be saved as {path}.",
            "Use .csv or .parquet, or - for CSV on standard output.",
        )
    return _SAVERS[extension]


def save_draws(draws: Draws, path: str) -> None:
    save = saver_for(path)
    with replacing(path) as file:
        save(draws, file)

"""Draws saved as CSV or Parquet, with their chains, sampler columns and weights."""

import os
from collections.abc import Callable, Iterator
from itertools import chain, starmap
from typing import IO

import numpy as np

from postsum import forks
from postsum.arrays import Array, Floats, batches
from postsum.draws import names
from postsum.draws.draws import Draws
from postsum.draws.saved import SAVED_KEY, note_of
from postsum.errors import PostsumError
from postsum.write.destination import replacing
from postsum.write.parquet import ParquetColumn, write_parquet
from postsum.write.save_csv import write_csv


def _keys(draws: Draws) -> dict[str, Array]:
    """The input's own numbers where it has them, so that the file joins to its source."""
    if draws.exact or not (draws.run.from_sampler or len(draws.chain_lengths) > 1):
        return {}
    return dict(zip((".chain", ".iteration", ".draw"), draws.keys(), strict=True))


def _weights(draws: Draws) -> dict[str, Array]:
    if draws.log_weights is None or draws.weights is None:
        return {}
    if not draws.exact:
        return {names.LOG_WEIGHT: draws.log_weights}
    top = draws.log_weights.argmax()
    logs = draws.log_weights - draws.log_weights[top] + np.log(draws.weights[top])
    return {names.PROBABILITY: draws.weights, names.LOG_PROBABILITY: logs}


def _variables(draws: Draws) -> Iterator[Floats]:
    count = len(draws.names.all)
    for block in draws.workspace.map(draws.values.take, batches(count, draws.count)):
        draws.workspace.progress("Saving", None)
        yield block


def save_csv(draws: Draws, file: IO[bytes]) -> None:
    forks.refuse_in_fork("write CSV")
    write_csv(draws, _keys(draws), _variables(draws), _weights(draws), file)


def save_parquet(draws: Draws, file: IO[bytes]) -> None:
    before, after = _keys(draws), _weights(draws)
    variables = (
        ParquetColumn(
            draws.names.all[column], values, draws.classes if column in draws.text_columns else None
        )
        for column, values in enumerate(chain.from_iterable(_variables(draws)))
    )
    columns = chain(
        starmap(ParquetColumn, before.items()), variables, starmap(ParquetColumn, after.items())
    )
    write_parquet(columns, draws.count, {SAVED_KEY: note_of(draws)}, file)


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

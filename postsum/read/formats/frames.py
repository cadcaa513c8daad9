"""Parquet, Arrow and frames in memory. A list column is an array, counted from 1."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from math import prod
from typing import IO

import numpy as np
import polars as pl
import polars.selectors as cs

from postsum import limits, supervision
from postsum.arrays import Floats, Ints, batches, lazy
from postsum.draws.names import TRUTH_WORDS, element_name
from postsum.draws.saved import SAVED_KEY, parse_note
from postsum.draws.store import ColumnStore
from postsum.errors import PostsumError
from postsum.read.parts import Cells, Reading, Table, edge_columns
from postsum.read.text.cells import distinct_words
from postsum.read.text.source import Kept, rewind

_BATCH_VALUES = 5 * 2**19  # more take more memory, and fewer more passes over a wide schema
_BATCH_ROWS, _BATCH_COLUMNS = 2**21, 1_000
_WIDE_DECIMALS = re.compile("precision must be between 1 and 38|Int256")
_SAMPLED_ROWS = 60


def open_parquet(kept: Kept, reading: Reading) -> Table:
    with format_errors(kept.label), kept.file() as file:
        saved = pl.read_parquet_metadata(_footer(file)).get(SAVED_KEY)
        return open_frame(
            pl.scan_parquet(kept.place, glob=False, hive_partitioning=False),
            kept.label,
            reading,
            saved,
        )


def _footer(file: IO[bytes]) -> bytes:
    """A Parquet file without its data, since polars would read all of an open file to find it."""
    end = file.seek(-8, os.SEEK_END)
    file.seek(max(end - int.from_bytes(file.read(4), "little"), 0))
    footer = file.read()
    rewind(file)
    return b"PAR1" + footer


def open_arrow(kept: Kept, reading: Reading) -> Table:
    with format_errors(kept.label), kept.file():
        return open_frame(
            pl.scan_ipc(kept.place, glob=False, hive_partitioning=False), kept.label, reading
        )


def open_arrow_stream(kept: Kept, reading: Reading) -> Table:
    with format_errors(kept.label), kept.file() as file:
        return open_frame(pl.read_ipc_stream(file).lazy(), kept.label, reading)


def open_frame(
    frame: pl.LazyFrame, label: str, reading: Reading, saved: str | None = None
) -> Table:
    reader = _FrameReader(frame, label, reading)
    table = Table(label, reader.names, reader.read, reader.sample, length=reader.length)
    return table.with_note(None if saved is None else parse_note(saved, label))


@contextmanager
def format_errors(label: str) -> Iterator[None]:
    try:
        with supervision.decoding(label):
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        if _WIDE_DECIMALS.search(cause):
            raise PostsumError(
                f"{label} has a column of the type decimal256, which polars cannot read.",
                "Export it as floating-point numbers.",
            ) from error
        raise PostsumError(
            f"{label} is cut off or damaged: {cause}.", "Export the draws again."
        ) from error


def _with_plain_types(frame: pl.LazyFrame) -> pl.LazyFrame:
    """A column of an extension type as what it stores, and a tensor as nested arrays."""
    plain = []
    for name, kind in frame.collect_schema().items():
        if isinstance(kind, pl.BaseExtension):
            column = cs.by_name(name).as_expr().ext.storage()
            if kind.ext_name() == "arrow.fixed_shape_tensor":
                column = column.reshape((-1, *_tensor_shape(name, kind.ext_metadata() or "")))
            plain.append(column)
    return frame.with_columns(plain) if plain else frame


def _tensor_shape(name: str, metadata: str) -> list[int]:
    try:
        facts = json.loads(metadata)
        shape, order = list(map(int, facts["shape"])), facts.get("permutation") or []
    except (ValueError, LookupError, TypeError):
        raise PostsumError(f"The tensor {name} has no shape.", "Export the draws again.") from None
    if order != sorted(order):
        raise PostsumError(
            f"The tensor {name} is stored with its axes permuted.", "Export it in row-major order."
        )
    return shape


def _is_number(kind: pl.DataType) -> bool:
    return kind.is_numeric() or isinstance(kind, pl.Boolean | pl.Null)


def _is_list(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.List | pl.Array)


class _FrameReader:
    def __init__(self, frame: pl.LazyFrame, label: str, reading: Reading) -> None:
        frame = _with_plain_types(frame)
        self._frame, self._label, self._reading = frame, label, reading
        schema = self._schema = frame.collect_schema()
        self._sources = schema.names()
        self.length: int = frame.select(pl.len()).collect().item()
        limits.DRAWS.enforce(self.length, label)
        lists = [name for name, kind in schema.items() if _is_list(kind)]
        first = frame.select(cs.by_name(lists)).head(1).collect() if lists else pl.DataFrame()
        self._shapes = {column.name: _shape_of(column) for column in first}
        self._sizes = np.array(
            [prod(self._shapes.get(name, ())) for name in self._sources], np.intp
        )
        limits.COLUMNS.enforce(self._sizes.sum(), label)
        self._ends = np.cumsum(self._sizes)
        self.names = [name for source in self._sources for name in self._element_names(source)]
        self._text: set[str] = set()
        self._booleans = {name for name, kind in schema.items() if isinstance(kind, pl.Boolean)}

    def _element_names(self, source: str) -> list[str]:
        if source not in self._shapes:
            return [source or "Unnamed: 0"]
        axes = (map(str, range(1, size + 1)) for size in self._shapes[source])
        return [element_name(source, label) for label in product(*axes)]

    def sample(self, column: int) -> list[float | None]:
        """A list's elements, and what is neither a number nor text, count as fractions."""
        source = self._sources[int(np.searchsorted(self._ends, column, "right"))]
        kind = self._schema[source]
        if not _is_number(kind):
            return [0.5] if kind.is_nested() else [None]
        head = self._head if source in self._head.columns else self._first_rows([source])
        return head[source].cast(pl.Float64).fill_null(np.nan).to_list()

    @lazy
    def _head(self) -> pl.DataFrame:
        edges = [self._sources[source] for source in edge_columns(len(self._sources))]
        return self._first_rows([name for name in edges if _is_number(self._schema[name])])

    def _first_rows(self, sources: list[str]) -> pl.DataFrame:
        with format_errors(self._label):
            return self._frame.select(cs.by_name(sources)).head(_SAMPLED_ROWS).collect()

    def read(self, columns: Ints) -> Cells:
        owners = np.repeat(np.arange(len(self._sources)), self._sizes)[columns]
        store = ColumnStore(len(columns), self._reading.workspace)
        with format_errors(self._label):
            length, widest = self.length, int(self._sizes[owners].max(initial=1))
            step = max(1, min(4 * _BATCH_VALUES // widest, _BATCH_ROWS))
            for start in range(0, length, step):
                count = min(step, length - start)
                store.add_columns(count, self._blocks(start, count, columns, owners))
        sources = [self._sources[owner] for owner in owners.tolist()]
        text = frozenset(place for place, name in enumerate(sources) if name in self._text)
        truths = {
            place: TRUTH_WORDS for place, name in enumerate(sources) if name in self._booleans
        }
        return Cells(store, text, truths)

    def _blocks(self, start: int, count: int, columns: Ints, owners: Ints) -> Iterator[Floats]:
        """`owners` gives the column of the frame that holds each of the wanted `columns`."""
        wanted, workspace = np.unique(owners), self._reading.workspace
        offsets = self._ends - self._sizes

        def collect(batch: Ints) -> tuple[Ints, pl.DataFrame]:
            names = [self._sources[source] for source in wanted[batch].tolist()]
            return batch, self._frame.select(cs.by_name(names)).slice(start, count).collect()

        size = max(count * int(self._sizes[wanted].max(initial=1)), _BATCH_VALUES // _BATCH_COLUMNS)
        for batch, frame in workspace.map(
            collect, batches(len(wanted), size, _BATCH_VALUES), at_once=2
        ):
            workspace.progress(f"Reading {self._label}", batch[0] / len(wanted))
            sources = wanted[batch]
            block = np.concatenate([self._elements(column) for column in frame])
            first, stop = np.searchsorted(owners, [sources[0], sources[-1] + 1])
            if stop - first < len(block):
                shifts = offsets[sources] - (np.cumsum(self._sizes[sources]) - self._sizes[sources])
                places = np.searchsorted(sources, owners[first:stop])
                block = block[columns[first:stop] - shifts[places]]
            yield block

    def _elements(self, column: pl.Series) -> Floats:
        """A column as `(element, draw)`."""
        name, count = column.name, len(column)
        for size in self._shapes.get(name, ()):
            lengths = column.arr.len() if isinstance(column.dtype, pl.Array) else column.list.len()
            if column.has_nulls() or (lengths != size).any():
                raise PostsumError(
                    f"In {self._label}, the lists in the column {name} differ in length.",
                    "Give every draw the same number of elements.",
                )
            column = column.explode()
        return self._numbers(column).reshape(count, -1).T

    def _numbers(self, column: pl.Series) -> Floats:
        kind = column.dtype
        if _is_number(kind):
            return (column if isinstance(kind, pl.Float64) else column.cast(pl.Float64)).to_numpy()
        if kind.is_nested() or isinstance(kind, pl.Binary | pl.Object | pl.Duration):
            raise PostsumError(
                f"In {self._label}, the column {column.name} has the type {kind}.",
                "Use numbers, Booleans, text or lists of them, or select other variables.",
            )
        self._text.add(column.name)
        distinct, codes = distinct_words(_as_words(column).fill_null(""))
        values: Floats = np.array(self._reading.encode(distinct), float)[codes]
        values[column.is_null().to_numpy()] = np.nan
        return values


def _shape_of(column: pl.Series) -> tuple[int, ...]:
    shape = []
    while _is_list(column.dtype):
        if not len(column) or column[0] is None:
            return (1,)  # reading it reports the missing list
        column = column[0]
        shape.append(len(column))
    return tuple(shape)


def _as_words(column: pl.Series) -> pl.Series:
    """A time at midnight is a date."""
    words = column.cast(pl.String)
    if not isinstance(column.dtype, pl.Datetime):
        return words
    return words.str.replace(r"\.0+$", "").str.replace(r" 00:00:00$", "").str.replace(" ", "T")

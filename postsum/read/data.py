"""`--data`: a table, Stan's JSON data, a frame or a dict, as arrays that no draw changes."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from postsum import supervision
from postsum.arrays import Array
from postsum.draws.labels import Crossed, Numbered
from postsum.draws.names import ROW, TRUTH_WORDS, FixedArray
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.formats.detect import binary_files, is_json, open_files, open_format
from postsum.read.formats.frames import open_frame
from postsum.read.formats.pandas_frames import as_polars
from postsum.read.parts import IN_MEMORY, ROW_NUMBERS, Opened, Reading, Table, check_names
from postsum.read.text.cells import NotANumber, distinct_words
from postsum.read.text.lines import decoded
from postsum.read.text.source import open_source
from postsum.workspace import Workspace


def read_data(data: Any, options: ReadOptions, workspace: Workspace) -> dict[str, FixedArray]:
    """No column is taken for a key or a weight. Of the options, only the dialect's apply."""
    dialect = ReadOptions(
        encoding=options.encoding, delimiter=options.delimiter, decimal=options.decimal, header=True
    )
    reading = Reading(dialect, workspace)
    if isinstance(data, Mapping):
        return _arrays(data, IN_MEMORY)
    if (frame := as_polars(data)) is not None:
        return _columns(open_frame(frame.lazy(), IN_MEMORY, reading), reading)
    if not isinstance(data, str | os.PathLike):
        raise TypeError(f"Give the data as a path, a frame or a dict, not {type(data).__name__}.")
    if not supervision.is_watched() and binary_files([path := os.fspath(data)]):
        from postsum.read.rehearsal import rehearse

        rehearse(partial(_read_alone, path), path)
    if os.path.isdir(path := os.fspath(data)):
        return _table_among(open_files([path], reading), reading)
    return _read_file(path, reading)


def _read_alone(path: str) -> object:
    return read_data(path, ReadOptions(), Workspace())


def _read_file(path: str, reading: Reading) -> dict[str, FixedArray]:
    """A column such as `1, 2, 3a` is text, which a first reading finds out."""
    with open_source(path, reading.workspace) as source:
        if is_json(source):
            text = "".join(decoded(source.chunks(), reading.options.encoding, source.label))
            return _arrays(_parsed(text, source.label), source.label)
        kept = source.kept()
    faults: dict[str, str] = {}
    while True:
        reading.as_text = list(faults)
        try:
            with kept.source(reading.workspace) as source:
                columns = _table_among(open_format(source, reading), reading)
        except NotANumber as error:
            faults[error.column] = error.message
        else:
            return columns | {name: columns[name]._replace(fault=faults[name]) for name in faults}


def _table_among(opened: Iterator[Table | Opened], reading: Reading) -> dict[str, FixedArray]:
    table = next(opened)
    if not isinstance(table, Table):
        raise PostsumError(
            f"{table.label} holds draws, and not a table of data.",
            "Give --data a CSV, Parquet or Arrow table, or Stan's JSON data. A netCDF fit's own "
            "data is in scope as observed_data.y and constant_data.x.",
        )
    return _columns(table, reading)


def _columns(table: Table, reading: Reading) -> dict[str, FixedArray]:
    check_names(table.names, table.label)
    wanted = np.flatnonzero([name not in ROW_NUMBERS for name in table.names])
    cells = table.read(wanted)
    if not (rows := cells.store.length):
        raise PostsumError(f"{table.label} has no rows.", "Export the data again.")
    for ending in cells.incomplete:
        raise PostsumError(f"{ending}, so it looks cut off.", "If it is whole, end that line.")
    labels = Crossed((Numbered(rows),))
    return {
        table.names[column]: reading.fixed(cells, place, cells.column(place), labels, (ROW,))
        for place, column in enumerate(wanted.tolist())
    }


def _parsed(text: str, label: str) -> Mapping[str, Any]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise PostsumError(f"{label} is not valid JSON: {error}.", "Write it again.") from None
    if not isinstance(content, dict):
        raise PostsumError(
            f"{label} is a JSON list, and not Stan's data.",
            'Write it as {"N": 3, "y": [0, 1, 1]}, or as a CSV table.',
        )
    return content


def _flattened(content: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Stan writes a tuple as an object, whose fields become `t.1` and `t.2`."""
    for name, value in content.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{field}", inner) for field, inner in _flattened(value))
        else:
            yield str(name), value


def _arrays(content: Mapping[str, Any], label: str) -> dict[str, FixedArray]:
    arrays = {name: _rectangular(value, name, label) for name, value in _flattened(content)}
    rows = max((len(array) for array in arrays.values() if array.ndim), default=0)
    return {name: _fixed(array, rows) for name, array in arrays.items()}


def _rectangular(value: Any, name: str, label: str) -> Array:
    try:
        return np.asarray(value)
    except ValueError:
        raise PostsumError(
            f"In {label}, the rows of {name} differ in length.", "Give it as a rectangular array."
        ) from None


def _fixed(array: Array, rows: int) -> FixedArray:
    labels = Crossed(tuple(map(Numbered, array.shape)))
    dimensions = (ROW, *[""] * (array.ndim - 1)) if array.ndim and len(array) == rows else ()
    flat = array.ravel()
    if flat.dtype.kind in "fiub":
        truths = TRUTH_WORDS if flat.dtype.kind == "b" else {}
        return FixedArray(flat.astype(float), labels, dimensions, truths=truths)
    cells = np.datetime_as_string(flat, "auto") if flat.dtype.kind == "M" else flat
    words = pl.Series([_word(cell) for cell in cells.tolist()], dtype=pl.String)
    numbers = words.cast(pl.Float64, strict=False)
    # Stan's JSON has "NaN" and "Inf" as text among its numbers; quoted digits alone are labels.
    is_text = flat.dtype.kind == "U" and numbers.is_finite().all()
    if numbers.null_count() == words.null_count() and not is_text:
        return FixedArray(numbers.to_numpy(), labels, dimensions)
    classes, codes = distinct_words(words.drop_nulls())
    values = np.full(len(words), np.nan)
    values[words.is_not_null().to_numpy()] = codes
    return FixedArray(values, labels, dimensions, classes)


def _word(cell: Any) -> str | None:
    is_missing = cell is None or str(cell) in ("<NA>", "NaT") or cell != cell
    return None if is_missing else str(cell)

"""Parquet written one column at a time: one row group of plain, uncompressed pages.

polars needs every column of a row group in memory, with 70 kB of its own for each: 7 GB for a fit
of 100,000 variables. The numbers below are field ids and enums of the format's `parquet.thrift`.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, NamedTuple

import numpy as np

from postsum.arrays import Array

_PAGE_ROWS = 2**17
_INT64, _DOUBLE, _BYTE_ARRAY = 2, 5, 6
_PLAIN, _RLE, _UTF8, _OPTIONAL = 0, 3, 0, 1
_I32, _I64, _BINARY, _LIST, _STRUCT = 5, 6, 8, 9, 12  # Thrift's compact protocol
_Value = tuple[int, bytes]


class ParquetColumn(NamedTuple):
    """With `classes`, the values are positions among them, and NaN is null."""

    name: str
    values: Array
    classes: Sequence[str] | None = None


def write_parquet(
    columns: Iterable[ParquetColumn], rows: int, metadata: Mapping[str, str], file: IO[bytes]
) -> None:
    position = file.write(b"PAR1")
    schema, chunks = [], []
    for column in columns:
        kind = _DOUBLE if column.values.dtype.kind == "f" else _INT64
        kind = kind if column.classes is None else _BYTE_ARRAY
        size = sum(file.write(_page(column, start)) for start in range(0, rows, _PAGE_ROWS))
        element = {1: _i32(kind), 3: _i32(_OPTIONAL), 4: _text(column.name)}
        schema.append(_struct(element | ({6: _i32(_UTF8)} if kind == _BYTE_ARRAY else {})))
        layout = {1: _i32(kind), 2: _ENCODINGS, 3: _list([element[4]]), 4: _i32(0), 5: _i64(rows)}
        layout |= {6: _i64(size), 7: _i64(size), 9: _i64(position)}
        chunks.append(_struct({2: _i64(0), 3: _struct(layout)}))
        position += size
    root = _struct({4: _text("schema"), 5: _i32(len(schema))})
    row_group = _struct({1: _list(chunks), 2: _i64(position - 4), 3: _i64(rows)})
    pairs = [_struct({1: _text(key), 2: _text(value)}) for key, value in metadata.items()]
    _, footer = _struct(
        {
            1: _i32(1),
            2: _list([root, *schema]),
            3: _i64(rows),
            4: _list([row_group]),
            5: _list(pairs),
            6: _text("postsum"),
        }
    )
    file.write(footer + struct.pack("<I", len(footer)) + b"PAR1")


def _page(column: ParquetColumn, start: int) -> bytes:
    values = column.values[start : start + _PAGE_ROWS]
    if column.classes is None:
        levels = _varint(len(values) << 1) + b"\1"  # one run of "not null"
        data = values.astype(f"<{values.dtype.kind}8", copy=False).tobytes()
    else:
        bits = np.packbits(~np.isnan(values), bitorder="little").tobytes()
        levels = _varint(len(bits) << 1 | 1) + bits
        words = (column.classes[int(code)].encode() for code in values.tolist() if code == code)
        data = b"".join(struct.pack("<I", len(word)) + word for word in words)
    size = _i32(4 + len(levels) + len(data))
    contents = _struct({1: _i32(len(values)), 2: _i32(_PLAIN), 3: _i32(_RLE), 4: _i32(_RLE)})
    _, header = _struct({1: _i32(0), 2: size, 3: size, 5: contents})
    return b"".join((header, struct.pack("<I", len(levels)), levels, data))


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _i32(count: int) -> _Value:
    return _I32, _varint(2 * count)


def _i64(count: int) -> _Value:
    return _I64, _varint(2 * count)


def _text(text: str) -> _Value:
    data = text.encode(errors="replace")
    return _BINARY, _varint(len(data)) + data


def _list(items: Sequence[_Value]) -> _Value:
    count, kind = len(items), items[0][0]
    head = bytes([count << 4 | kind]) if count < 15 else bytes([0xF0 | kind]) + _varint(count)
    return _LIST, head + b"".join(data for _, data in items)


def _struct(fields: Mapping[int, _Value]) -> _Value:
    parts: list[bytes] = []
    previous = 0
    for number, (kind, data) in fields.items():
        parts += bytes([(number - previous) << 4 | kind]), data
        previous = number
    return _STRUCT, b"".join([*parts, b"\0"])


_ENCODINGS = _list([_i32(_PLAIN), _i32(_RLE)])

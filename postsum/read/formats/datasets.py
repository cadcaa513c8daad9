"""Arrow datasets: Parquet files that make one table, whose `key=value` folders are columns."""

import os
import re
from collections.abc import Sequence

import polars as pl

from postsum.errors import PostsumError
from postsum.read.formats.frames import format_errors, open_frame
from postsum.read.parts import Reading, Table


def parts_in(folder: str) -> list[str]:
    """The Parquet files beneath a folder, less the hidden ones that Spark and Arrow add."""
    found = []
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] not in "._" or "=" in name]
        found += [
            os.path.join(place, f) for f in files if f.endswith(".parquet") and f[0] not in "._"
        ]
    return sorted(found, key=_in_natural_order)


def _in_natural_order(path: str) -> list[str | int]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", path))]


def open_dataset(paths: Sequence[str], label: str, reading: Reading) -> Table:
    """A key counts only beneath the folder that has all the parts."""
    root = label if os.path.isdir(label) else os.path.commonpath(list(map(os.path.abspath, paths)))
    keys = [_keys(os.path.relpath(path, root)) for path in paths]
    if any(own != keys[0] for own in keys):
        raise PostsumError(
            f"The Parquet files of {label} are not all in the same kind of key=value folders.",
            "Name the files of one dataset.",
        )
    with format_errors(label):
        schemas = [pl.read_parquet_schema(path) for path in paths]
        for path, schema in zip(paths, schemas, strict=True):
            if schema.keys() != schemas[0].keys():
                raise PostsumError(
                    f"{paths[0]} and {path} have different columns, so they are not one table.",
                    "Name the files of one fit.",
                )
        frame = pl.scan_parquet(list(paths), glob=False, hive_partitioning=bool(keys[0]))
        wanted = dict.fromkeys([*schemas[0], *keys[0]])
        return open_frame(frame.select(pl.selectors.by_name(wanted)), label, reading)


def _keys(path: str) -> list[str]:
    return [part.partition("=")[0] for part in path.split(os.sep)[:-1] if "=" in part]

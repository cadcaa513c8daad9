"""The same draws written in each input format, for the matrix."""

import bz2
import gzip
import lzma
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import xarray as xr
from fits import DATA, stan_files

import postsum

try:
    from compression import zstd
except ImportError:
    from backports import zstd


def as_frame(shape):
    draws = postsum.load(stan_files(shape))
    names = [name for name in draws.names.all if not name.endswith("__")]
    values = draws.values.take(np.array([draws.names.column_of[name] for name in names]))
    keys = {".chain": draws.keys()[0], ".draw": np.arange(1, shape.draws + 1)}
    return pl.DataFrame(keys | dict(zip(names, values, strict=True)))


def _values(frame):
    return frame.drop(".chain", ".draw").to_numpy()


def _long(frame):
    long = frame.unpivot(index=[".chain", ".draw"], variable_name="level", value_name="x")
    return long.with_columns(pl.col("level").str.replace_all(r"[\[\]]", ""))


def _netcdf(frame, path):
    values = _values(frame).reshape(frame[".chain"].max(), -1, frame.width - 2)
    with h5py.File(path, "w") as file:
        data = file.create_dataset("posterior/x", data=values)
        for axis, name in enumerate(["chain", "draw", "level"]):
            scale = file.create_dataset(f"posterior/{name}", data=np.arange(values.shape[axis]))
            scale.make_scale(name)
            data.dims[axis].attach_scale(scale)


def _zarr(frame, path):
    values = _values(frame).reshape(frame[".chain"].max(), -1, frame.width - 2)
    fit = xr.Dataset({"x": (("chain", "draw", "level"), values)})
    fit.to_zarr(path, group="posterior", consolidated=False)


def _coda(frame, path):
    path.mkdir()
    count = frame.height // frame[".chain"].max()
    entries = (f"{n} {i * count + 1} {(i + 1) * count}\n" for i, n in enumerate(frame.columns[2:]))
    (path / "CODAindex.txt").write_text("".join(entries))
    for (chain,), rows in _long(frame).group_by(".chain"):
        values = rows.select(".draw", "x")
        values.write_csv(path / f"CODAchain{chain}.txt", separator=" ", include_header=False)


def _edited(edit):
    return lambda frame, path: path.write_bytes(edit(frame.write_csv()))


WRITERS = {
    "plain.csv": lambda frame, path: frame.write_csv(path),
    "r_write_csv.csv": lambda frame, path: (
        frame.with_row_index("", 1).cast({"": str}).write_csv(path, quote_style="non_numeric")
    ),
    "semicolons.csv": lambda frame, path: frame.write_csv(path, separator=";", decimal_comma=True),
    "spaces.txt": lambda frame, path: frame.write_csv(path, separator=" "),
    "all_quoted.csv": lambda frame, path: frame.write_csv(path, quote_style="always"),
    "padded.csv": _edited(lambda text: text.replace(",", " , ").encode()),
    "crlf.csv": _edited(lambda text: text.replace("\n", "\r\n").encode()),
    "utf16.csv": _edited(lambda text: text.encode("utf-16")),
    "shuffled.csv": lambda frame, path: frame.sample(fraction=1, shuffle=True, seed=1).write_csv(
        path
    ),
    "long.csv": lambda frame, path: _long(frame).write_csv(path, quote_style="non_numeric"),
    "numbered.csv": lambda frame, path: (
        _long(frame).with_columns(pl.col("level").rank("dense")).write_csv(path)
    ),
    "bare.txt": lambda frame, path: frame.drop(".chain", ".draw").write_csv(
        path, include_header=False, separator="|", decimal_comma=True
    ),
    "coda": _coda,
    "plain.csv.gz": _edited(lambda text: gzip.compress(text.encode(), 1)),
    "plain.csv.bz2": _edited(lambda text: bz2.compress(text.encode(), 1)),
    "plain.csv.xz": _edited(lambda text: lzma.compress(text.encode(), preset=0)),
    "plain.csv.zst": _edited(lambda text: zstd.compress(text.encode())),
    "plain.parquet": lambda frame, path: frame.write_parquet(path),
    "lists.parquet": lambda frame, path: frame.select(
        ".chain", x=pl.Series(_values(frame)).arr.to_list()
    ).write_parquet(path),
    "plain.arrow": lambda frame, path: frame.write_ipc(path),
    "arviz.nc": _netcdf,
    "arviz.zarr": _zarr,
    "dataset": lambda frame, path: frame.write_parquet(path, partition_by=".chain"),
}
OPTIONS = {
    "numbered.csv": "--index level",
    "bare.txt": "--no-header --decimal , --encoding cp1252 --chains 3 --interleaved",
    "semicolons.csv": "--delimiter ;",
    "arviz.nc": "--group posterior",
}


def files_in(kind, shape):
    if not (path := Path(DATA / "formats" / shape.name / kind)).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[kind](as_frame(shape), path)
    return sorted(path.iterdir()) if kind == "coda" else [path]

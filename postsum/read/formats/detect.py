"""Which reader an input needs, told by its first bytes and not by its name."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from importlib import import_module

from postsum.errors import PostsumError
from postsum.read.formats.stan import is_stan, open_stan
from postsum.read.parts import Opened, Reading, Table
from postsum.read.text.lines import Lines
from postsum.read.text.source import Source, open_source
from postsum.text import listed

_ZIP = rb"(?s)PK\x03\x04.{26}"
_JSON = rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])'
_ZARR_FILES = ("zarr.json", ".zgroup", ".zmetadata")
_CODA_INDEX = re.compile(r"index|\.ind$", re.I)

# Each reader is imported when a file needs it.
_BINARY_READERS = {
    rb"PAR1[\x00-\x1f]": ("frames", "open_parquet"),
    rb"ARROW1\x00": ("frames", "open_arrow"),
    rb"\xff\xff\xff\xff": ("frames", "open_arrow_stream"),
    rb"\x89HDF\r\n": ("hdf5", "open_hdf5"),
}
_AS_TABLE = "Export the draws as CSV or Parquet."
_FROM_R = 'In R, run write.csv(posterior::as_draws_df(fit), "draws.csv").'
_UNREADABLE = {
    _ZIP + rb"[^\x00]*?\.npy": ("a NumPy archive (.npz)", _AS_TABLE),
    _ZIP + rb"(\[Content_Types\]|_rels/|xl/|docProps/|mimetype)": (
        "a spreadsheet workbook",
        "Export the sheet as CSV.",
    ),
    rb"PK\x03\x04": ("a zip archive", "Unpack it, and name what it holds."),
    rb"\xd0\xcf\x11\xe0": ("a spreadsheet workbook", "Export the sheet as CSV."),
    rb"X\n\x00\x00|RD[XA][23]\n": ("an R data file", f"Export the draws as CSV. {_FROM_R}"),
    rb"\x93NUMPY": ("a NumPy array (.npy)", _AS_TABLE),
    rb"\x80[\x02-\x05]": ("a Python pickle", _AS_TABLE),
    rb"MATLAB \d": ("a MATLAB file", _AS_TABLE),
    rb"CDF[\x01\x02\x05]": (
        "a netCDF 3 file",
        "Install h5netcdf and h5py, and save it again with `to_netcdf`.",
    ),
    rb"FEA1[\x00-\x1f]": ("a Feather 1 file", "Export the draws as Parquet or Arrow."),
    rb"(?i)#NEXUS": ("a NEXUS file, of trees or sequences", "Pass the run's .p or .log file."),
    _JSON: ("JSON", _AS_TABLE),
}


def open_files(paths: Sequence[str], reading: Reading) -> Generator[Table | Opened, None, None]:
    """Each file, or each chain of a concatenated one. Load one before asking for the next."""
    if candidates := [path for path in paths if _CODA_INDEX.search(os.path.basename(path))]:
        from postsum.read.formats import coda

        if index := coda.find_index(candidates, reading):
            yield from coda.open_coda(*index, paths, reading)
            return
    if _are_partitions(paths):
        from postsum.read.formats.datasets import open_dataset

        yield open_dataset(paths, listed(paths, 1), reading)
        return
    for path in paths:
        if os.path.isdir(path):
            yield _open_folder(path, reading)
        else:
            with open_source(path, reading.workspace) as source:
                yield from open_format(source, reading)


def _are_partitions(paths: Sequence[str]) -> bool:
    folders = {os.path.dirname(path) for path in paths}
    in_keyed_folders = all("=" in os.path.basename(folder) for folder in folders)
    are_parquet = all(path.endswith(".parquet") and os.path.isfile(path) for path in paths)
    return len(folders) > 1 and in_keyed_folders and are_parquet


def _open_folder(path: str, reading: Reading) -> Table | Opened:
    if any(os.path.exists(os.path.join(path, name)) for name in _ZARR_FILES):
        from postsum.read.formats.zarr_stores import open_zarr

        return open_zarr(path, reading)
    from postsum.read.formats.datasets import open_dataset, parts_in

    if parts := parts_in(path):
        return open_dataset(parts, path, reading)
    raise PostsumError(
        f"{path} is a folder, and neither a Zarr store nor a dataset of Parquet files.",
        f"Name its files, as in {os.path.join(path, '*.csv')}.",
    )


def binary_files(paths: Sequence[str]) -> list[str]:
    """Those that native code will decode, and that can be read twice."""

    def is_binary(path: str) -> bool:
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            return os.path.isdir(path)
        with open(path, "rb") as file:
            head = file.read(16)
        return any(re.match(magic, head) for magic in _BINARY_READERS)

    can_repeat = all(os.path.isfile(path) or os.path.isdir(path) for path in paths)
    return list(filter(is_binary, paths)) if can_repeat else []


def is_json(source: Source) -> bool:
    return bool(re.match(_JSON, source.head))


def open_format(source: Source, reading: Reading) -> Iterator[Table | Opened]:
    for magic, (kind, hint) in _UNREADABLE.items():
        if re.match(magic, source.head):
            raise PostsumError(f"{source.label} is {kind}, which postsum does not read.", hint)
    for magic, (module, function) in _BINARY_READERS.items():
        if re.match(magic, source.head):
            reader = getattr(import_module(f"postsum.read.formats.{module}"), function)
            yield reader(source.kept(), reading)
            return
    lines = Lines(source.chunks(), reading.options.encoding, source.label)
    if is_stan(lines):
        yield from open_stan(lines, reading)
        return
    from postsum.read.formats.coda import refuse_stray_coda
    from postsum.read.formats.delimited import open_delimited

    if reading.options.header is None and not reading.roles:
        refuse_stray_coda(lines)
    yield open_delimited(lines, reading)

"""Which reader a file needs, told by its first bytes and not by its name."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from importlib import import_module

from postsum.errors import PostsumError
from postsum.read.formats.stan import is_stan, open_stan
from postsum.read.parts import Opened, Reading, Table
from postsum.read.text.lines import Lines
from postsum.read.text.source import Source, open_source

# Each reader is imported when a file needs it.
_BINARY_READERS = {
    rb"PAR1[\x00-\x1f]": ("frames", "open_parquet"),
    rb"ARROW1\x00": ("frames", "open_arrow"),
    rb"\xff\xff\xff\xff": ("frames", "open_arrow_stream"),
    rb"\x89HDF\r\n": ("netcdf", "open_netcdf"),
}
_CODA_INDEX = re.compile(r"index|\.ind$", re.I)
_FROM_R = 'In R, run write.csv(posterior::as_draws_df(fit), "draws.csv").'
_JSON = rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])'
_UNREADABLE = {
    rb"PK\x03\x04": (
        "a spreadsheet workbook or a zip archive",
        "Export the sheet as CSV, or unpack the archive.",
    ),
    rb"\xd0\xcf\x11\xe0": ("a spreadsheet workbook", "Export the sheet as CSV."),
    rb"X\n\x00\x00|RD[XA][23]\n": ("an R data file", f"Export the draws as CSV. {_FROM_R}"),
    rb"\x93NUMPY|\x80[\x02-\x05]": (
        "a NumPy or pickle file",
        "Export the draws as CSV or Parquet.",
    ),
    rb"CDF[\x01\x02\x05]": ("a netCDF 3 file", "Export it with ArviZ's `to_netcdf`."),
    rb"FEA1[\x00-\x1f]": ("a Feather 1 file", "Export the draws as Parquet or Arrow."),
    _JSON: ("JSON", "Export the draws as CSV or Parquet."),
}


def open_files(paths: Sequence[str], reading: Reading) -> Generator[Table | Opened, None, None]:
    """Each file, or each chain of a concatenated one. Load one before asking for the next."""
    if candidates := [path for path in paths if _CODA_INDEX.search(os.path.basename(path))]:
        from postsum.read.formats import coda

        if index := coda.find_index(candidates, reading):
            yield from coda.open_coda(*index, paths, reading)
            return
    for path in paths:
        with open_source(path, reading.workspace) as source:
            yield from open_format(source, reading)


def is_json(source: Source) -> bool:
    return bool(re.match(_JSON, source.head))


def open_format(source: Source, reading: Reading) -> Iterator[Table | Opened]:
    for magic, (kind, hint) in _UNREADABLE.items():
        if re.match(magic, source.head):
            raise PostsumError(f"{source.label} is {kind}, which postsum does not read.", hint)
    for magic, (module, function) in _BINARY_READERS.items():
        if re.match(magic, source.head):
            reader = getattr(import_module(f"postsum.read.formats.{module}"), function)
            with source.kept().file() as file:
                yield reader(file, source.label, reading)
            return
    lines = Lines(source.chunks(), reading.options.encoding, source.label)
    if is_stan(lines):
        yield from open_stan(lines, reading)
        return
    from postsum.read.formats.coda import refuse_stray_coda
    from postsum.read.formats.delimited import open_delimited

    if reading.options.header is None:
        refuse_stray_coda(lines)
    yield open_delimited(lines, reading)

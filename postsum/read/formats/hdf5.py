"""HDF5 files: ArviZ's netCDF, from PyMC, NumPyro and Bambi, and emcee's backend."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from postsum import supervision
from postsum.errors import PostsumError, missing_extra
from postsum.read.formats.labelled.fits import open_tree
from postsum.read.formats.labelled.variables import Group, Tree, Variable, word
from postsum.read.parts import Opened, Reading
from postsum.read.text.source import Kept

_ROOT = "posterior"
_ATTRIBUTES = (
    "_FillValue",
    "missing_value",
    "scale_factor",
    "add_offset",
    "units",
    "calendar",
    "dtype",
)
_HEAP_HEADER = 16  # bytes, of a global heap and of each object in it


class _HeapGuard:
    """A file that refuses a damaged global heap, on which HDF5 would loop beyond Ctrl-C's reach."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.read, self.seek, self.tell = file.read, file.seek, file.tell

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), self._file.readinto(buffer)
        if count >= _HEAP_HEADER and bytes(buffer[:5]) == b"GCOL\x01":
            size, offset = int.from_bytes(bytes(buffer[8:16]), "little"), _HEAP_HEADER
            while offset + _HEAP_HEADER <= size:
                self.seek(start + offset)
                index, length = struct.unpack("<H6xQ", self.read(_HEAP_HEADER))
                step = _HEAP_HEADER + -(-length // 8) * 8 if index else length
                if not 0 < step <= size:
                    raise OSError("a heap of text or dimensions is broken")
                offset += step
            self.seek(start + count)
        return int(count)


def open_hdf5(kept: Kept, reading: Reading) -> Opened:
    with opened_root(kept) as root:
        groups = [name for name in root if hasattr(root[name], "keys")]
        ensembles = [name for name in groups if "nwalkers" in root[name].attrs]
    if ensembles:
        from postsum.read.formats.emcee import open_emcee

        return open_emcee(kept, ensembles, reading)

    @contextmanager
    def open_group(name: str) -> Iterator[Group]:
        with opened_root(kept) as root:
            yield _variables(root[name] if groups else root, kept.label)

    return open_tree(Tree(kept.label, groups or [_ROOT], open_group), reading)


@contextmanager
def opened_root(kept: Kept) -> Iterator[Any]:
    try:
        import h5py
    except ImportError:
        raise missing_extra(f"Reading {kept.label}", "h5py", "netcdf") from None
    try:
        with (
            supervision.decoding(kept.label),
            kept.file() as file,
            h5py.File(_HeapGuard(file), "r") as root,
        ):
            yield root
    except (PostsumError, MemoryError):
        raise
    except Exception as error:  # h5py maps HDF5's errors to nearly every built-in exception
        raise PostsumError(
            f"{kept.label} is cut off or damaged: {error}.", "Save it again."
        ) from error


def _variables(group: Any, label: str) -> Group:
    """Each member is opened by name, since h5py's `items` passes over one that is damaged."""
    datasets = {name: group[name] for name in group}
    variables = {
        name: Variable(
            Readable(data, label),
            axes,
            {key: data.attrs[key] for key in _ATTRIBUTES if key in data.attrs},
            data.chunks,
        )
        for name, data in datasets.items()
        if hasattr(data, "dims") and (axes := _axes(name, data)) is not None
    }
    if (
        datasets
        and not any(variable.axes for variable in variables.values())
        and any(getattr(d, "ndim", 0) for d in datasets.values())
    ):
        raise PostsumError(
            f"{label} is HDF5 with no named dimensions, so neither ArviZ nor emcee wrote it.",
            "Export the draws with ArviZ's `to_netcdf`, or as CSV or Parquet.",
        )
    return variables


def _axes(name: str, data: Any) -> tuple[str, ...] | None:
    """None for what stands in for a dimension that has no labels."""
    if data.is_scale:
        if "not a netCDF variable" in word(data.attrs.get("NAME", "")):
            return None
        return (name, *(f"{name} {axis}" for axis in range(1, data.ndim)))
    if data.ndim and "DIMENSION_LIST" not in data.attrs:
        return None
    return tuple(axis[0].name.rpartition("/")[2] for axis in data.dims)


class Readable:
    """A dataset that names the compression filter that this HDF5 lacks, when that stops a read."""

    def __init__(self, data: Any, label: str) -> None:
        self._data, self._label = data, label
        self.shape, self.dtype = data.shape, data.dtype

    def __getitem__(self, picks: tuple[slice, ...]) -> Any:
        try:
            return self._data[picks]
        except OSError:
            import h5py

            plan = self._data.id.get_create_plist()
            for code, _, _, name in map(plan.get_filter, range(plan.get_nfilters())):
                if not h5py.h5z.filter_avail(code):
                    raise PostsumError(
                        f"{self._label} is compressed with the HDF5 filter "
                        f"{word(name).partition(';')[0] or code}, which h5py lacks.",
                        "Save it again with zlib or with no compression, or set HDF5_PLUGIN_PATH "
                        "to a folder that has the filter.",
                    ) from None
            raise

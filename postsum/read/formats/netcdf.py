"""ArviZ's netCDF files, from PyMC, NumPyro and Bambi."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from math import prod
from typing import IO, Any, NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints, batches
from postsum.draws.draws import Run
from postsum.draws.names import Label, element_name
from postsum.draws.store import ColumnStore
from postsum.errors import PostsumError, missing_extra
from postsum.read.meaning.foreign_names import SAMPLE_STATS
from postsum.read.parts import Opened, Part, Reading, check_names
from postsum.text import number_label

_BATCH_VALUES = 2**23
_MILLISECONDS = {"days": 864e5, "hours": 36e5, "minutes": 6e4, "seconds": 1e3, "milliseconds": 1.0}
_TIME_UNITS = re.compile(rf"({'|'.join(_MILLISECONDS)}) since (\d{{4}}-\d\d-\d\d(?:[ T][\d:.]+)?)")
_STATS_GROUPS = {"prior": "sample_stats_prior", "warmup_posterior": "warmup_sample_stats"}


class _Variable(NamedTuple):
    name: str
    data: Any
    axes: list[str]

    @property
    def dimensions(self) -> Label:
        return tuple(axis for axis in self.axes if axis not in ("chain", "draw"))

    def length(self, axis: str) -> int:
        return int(self.data.shape[self.axes.index(axis)])

    @property
    def size(self) -> int:
        return prod(map(self.length, self.dimensions))

    def element_names(self) -> list[str]:
        labels = (_labels(self.data, self.axes.index(axis)) for axis in self.dimensions)
        return [element_name(self.name, label) for label in product(*labels)]

    @property
    def is_text(self) -> bool:
        return bool(self.data.dtype == object)

    def read(self, chain: int, draws: Ints, reading: Reading) -> Floats:
        """`(draw, element)`, unpacked as the CF conventions say."""
        picks = {"chain": slice(chain, chain + 1), "draw": slice(draws[0], draws[-1] + 1)}
        values = self.data[tuple(picks.get(axis, slice(None)) for axis in self.axes)]
        values = np.moveaxis(values, self.axes.index("draw"), 0).reshape(len(draws), -1)
        if self.is_text:
            codes = reading.encode([word.decode() for word in values.ravel().tolist()])
            return np.array(codes, float).reshape(values.shape)
        attributes = self.data.attrs
        unpacked = np.where(
            values == attributes.get("_FillValue", np.nan), np.nan, values.astype(float)
        )
        unpacked *= attributes.get("scale_factor", 1)
        unpacked += attributes.get("add_offset", 0)
        return unpacked


class _HeapGuard:
    """A file that refuses a damaged global heap, on which HDF5 would loop beyond Ctrl-C's reach."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.read, self.seek, self.tell = file.read, file.seek, file.tell

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), self._file.readinto(buffer)
        if count >= 16 and bytes(buffer[:5]) == b"GCOL\x01":
            size, offset = int.from_bytes(bytes(buffer[8:16]), "little"), 16
            while offset + 16 <= size:
                self.seek(start + offset)
                index, length = struct.unpack("<H6xQ", self.read(16))
                step = 16 + -(-length // 8) * 8 if index else length
                if not 0 < step <= size:
                    raise OSError("a heap of text or dimensions is broken")
                offset += step
            self.seek(start + count)
        return int(count)


def open_netcdf(file: IO[bytes], label: str, reading: Reading) -> Opened:
    try:
        import h5py
    except ImportError:
        raise missing_extra(f"Reading {label}", "h5py", "netcdf") from None
    with _format_errors(label):
        root, preferred = h5py.File(_HeapGuard(file), "r"), reading.preferred_group
        group = preferred if preferred and preferred in root else reading.options.group
        variables = _find_variables(root, group, label)
        limits.COLUMNS.enforce(sum(variable.size for variable in variables), label)
        names = [name for variable in variables for name in variable.element_names()]
    check_names(names, label)
    chains, draws = variables[0].length("chain"), variables[0].length("draw")
    limits.DRAWS.enforce(chains * draws, label)

    def load(columns: Ints) -> Part:
        store = ColumnStore(len(columns), reading.workspace)
        with _format_errors(label):
            store.add_rows(_tiles(variables, columns, reading))
        is_text = np.repeat([v.is_text for v in variables], [v.size for v in variables])[columns]
        return Part(store, [draws] * chains, Run(), frozenset(np.flatnonzero(is_text).tolist()))

    dimensions = {variable.name: variable.dimensions for variable in variables}
    return Opened(label, names, load, {name: axes for name, axes in dimensions.items() if axes})


@contextmanager
def _format_errors(label: str) -> Iterator[None]:
    try:
        yield
    except (PostsumError, MemoryError):
        raise
    except Exception as error:  # h5py maps HDF5's errors to nearly every built-in exception
        raise PostsumError(
            f"{label} is cut off, damaged or not from ArviZ: {error}.",
            "Save it again with `idata.to_netcdf(...)`.",
        ) from error


def _find_variables(root: Any, group: str, label: str) -> list[_Variable]:
    groups = [name for name, member in root.items() if hasattr(member, "keys")]
    if group not in groups and (groups or group != "posterior"):
        hint = f"Choose with --group from: {', '.join(groups)}."
        raise PostsumError(f"{label} has no group '{group}'.", hint)
    variables = _sampled(root[group] if groups else root)
    if not variables or not variables[0].length("chain") * variables[0].length("draw"):
        hint = "Choose a group that has chain and draw dimensions with --group."
        raise PostsumError(f"The group '{group}' of {label} has no draws.", hint)
    stats = _STATS_GROUPS.get(group, None if "prior" in group else "sample_stats")
    if stats not in groups or stats == group:
        return variables
    sampler = {
        SAMPLE_STATS[stat.name]: stat._replace(name=SAMPLE_STATS[stat.name])
        for stat in _sampled(root[stats])
        if stat.name in SAMPLE_STATS and not stat.dimensions
    }
    for stat in sampler.values():
        if any(stat.length(axis) != variables[0].length(axis) for axis in ("chain", "draw")):
            raise PostsumError(
                f"In {label}, {stats} and {group} have different draws.",
                "Select the same chains and draws in both, and save the file again.",
            )
    return variables + list(sampler.values())


def _sampled(group: Any) -> list[_Variable]:
    """The variables that have a value for each chain and draw."""
    variables = [
        _Variable(name, data, [axis[0].name.rpartition("/")[2] for axis in data.dims])
        for name, data in group.items()
        if hasattr(data, "dims") and "DIMENSION_LIST" in data.attrs and data.dtype.kind in "fiubO"
    ]
    return [variable for variable in variables if {"chain", "draw"} <= set(variable.axes)]


def _labels(data: Any, axis: int) -> list[str]:
    scale = data.dims[axis][0]
    if "not a netCDF variable" in str(scale.attrs.get("NAME", "")):
        return [str(position) for position in range(data.shape[axis])]
    units = scale.attrs.get("units", "")
    if since := _TIME_UNITS.match(units.decode() if isinstance(units, bytes) else units):
        offsets = np.rint(scale[:] * _MILLISECONDS[since[1]]).astype("timedelta64[ms]")
        times = np.datetime64(since[2].replace(" ", "T")) + offsets
        return [str(time) for time in np.datetime_as_string(times, "auto")]
    if scale.ndim == 2:  # text as rows of characters
        return [b"".join(row).decode() for row in scale[:].tolist()]
    if scale.dtype.kind == "f":
        return [number_label(float(str(value))) for value in scale[:]]
    return [value.decode() if isinstance(value, bytes) else str(value) for value in scale[:]]


def _tiles(variables: list[_Variable], columns: Ints, reading: Reading) -> Iterator[Floats]:
    wanted = []
    start = 0
    for variable in variables:
        elements = columns[(columns >= start) & (columns < start + variable.size)] - start
        wanted += [(variable, elements)] if len(elements) else []
        start += variable.size
    width = sum(variable.size for variable, _ in wanted)
    for chain in range(variables[0].length("chain")):
        for batch in batches(variables[0].length("draw"), width, _BATCH_VALUES):
            parts = [
                variable.read(chain, batch, reading)[:, elements] for variable, elements in wanted
            ]
            yield np.concatenate([np.empty((len(batch), 0)), *parts], axis=1)

"""A variable with named dimensions, in whatever store, and the CF conventions for its values."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from postsum.arrays import Array, Floats
from postsum.draws.labels import Numbered
from postsum.text import number_label

_NANOSECONDS = {"day": 864 * 10**11, "hour": 36 * 10**11, "minute": 6 * 10**10, "second": 10**9}
_NANOSECONDS |= {"millisecond": 10**6, "microsecond": 10**3, "nanosecond": 1}
_TIME_UNITS = re.compile(rf"({'|'.join(_NANOSECONDS)})s? since (\d{{4}}-\d\d-\d\d(?:[ T][\d:.]+)?)")
_REAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
_UNUSABLE = {"c": "it is complex", "M": "it holds times", "m": "it holds durations"}


class Variable(NamedTuple):
    """`data` takes slices and gives NumPy arrays. `chunks` is the shape that is stored together."""

    data: Any
    axes: tuple[str, ...]
    attributes: Mapping[str, Any] = {}
    chunks: Sequence[int] | None = None

    def length(self, axis: str) -> int:
        return int(self.data.shape[self.axes.index(axis)])

    def whole(self) -> Array:
        return np.asarray(self.data[(slice(None),) * len(self.axes)])

    @property
    def is_text(self) -> bool:
        return self.data.dtype.kind in "OSUT"

    @property
    def fault(self) -> str:
        """Why its values are neither numbers nor text, if they are not."""
        kind = self.data.dtype.kind
        return "" if kind in "fiub" or self.is_text else _UNUSABLE.get(kind, "it holds records")

    def attribute(self, name: str) -> str:
        return word(self.attributes.get(name, ""))

    def unpacked(self, stored: Array) -> Floats:
        values = stored.astype(float, copy=False)
        for name in ("_FillValue", "missing_value"):
            marks = np.ravel(self.attributes.get(name, []))
            for mark in marks[marks == marks] if marks.dtype.kind in "fiu" else ():
                in_own_type = mark.astype(stored.dtype) if stored.dtype.kind == "f" else mark
                values = np.where(stored == in_own_type, np.nan, values)
        if "scale_factor" in self.attributes or "add_offset" in self.attributes:
            scale, offset = (
                self.attributes.get(*a) for a in (("scale_factor", 1), ("add_offset", 0))
            )
            values = values * scale + offset
        return values

    def words(self) -> list[str]:
        """Each value as a label. Times become ISO dates."""
        values = self.whole()
        if values.dtype == "S1" and values.ndim == 2:  # text as rows of characters
            return [word(b"".join(row)) for row in values.tolist()]
        values = self._times(values.ravel())
        if values.dtype.kind == "M":
            return [str(time) for time in np.datetime_as_string(values, "auto")]
        if values.dtype.kind == "f":
            return [number_label(float(str(value))) for value in values]
        if self.attribute("dtype") == "bool":
            values = values.astype(bool)
        return [word(value) for value in (values if values.dtype.kind == "m" else values.tolist())]

    @property
    def is_times(self) -> bool:
        is_real = (self.attribute("calendar") or "standard") in _REAL_CALENDARS
        return self.data.dtype.kind == "M" or (
            is_real and bool(_TIME_UNITS.match(self.attribute("units")))
        )

    def _times(self, values: Array) -> Array:
        since = _TIME_UNITS.match(self.attribute("units"))
        if not (since and self.is_times and values.dtype.kind in "fiu"):
            return values
        # Nanoseconds reach only a few centuries, so they are used only where they are needed.
        unit, size = ("ns", 1) if since[1] == "nanosecond" else ("us", 10**3)
        steps = values * np.int64(_NANOSECONDS[since[1]] // size)
        offsets = (np.rint(steps) if steps.dtype.kind == "f" else steps).astype(f"m8[{unit}]")
        offsets[values == np.iinfo(np.int64).min] = np.timedelta64("NaT")
        times: Array = np.datetime64(since[2].replace(" ", "T")) + offsets
        return times


Group = Mapping[str, Variable]
"""A group's variables. One that is named after its only dimension holds that dimension's labels."""


class Tree(NamedTuple):
    """The groups of a file or object. `open` gives one for a while, and names any fault in it."""

    label: str
    groups: Sequence[str]
    open: Callable[[str], AbstractContextManager[Group]]
    producer: str = "ArviZ"


def word(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(word, value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def labels_along(group: Group, axis: str, length: int) -> Sequence[str]:
    """A dimension's labels, or its positions if it has none, or has one twice."""
    labels = group[axis].words() if axis in group and group[axis].axes[:1] == (axis,) else []
    return labels if len(set(labels)) == len(labels) == length else Numbered(length, first=0)

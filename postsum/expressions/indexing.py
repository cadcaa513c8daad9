"""Elements of an array picked by label, by a range of labels, or by a column that holds labels."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from postsum.arrays import Ints
from postsum.draws.labels import array_of
from postsum.errors import PostsumError
from postsum.expressions.dimension import DATE, Dimension
from postsum.expressions.lookups import looked_up, no_label
from postsum.expressions.quantity import Quantity
from postsum.expressions.shape import Shape
from postsum.text import counted

_QUOTED = r"""(?:"[^"]*"|'[^']*'(?=\s*,))"""
_PART = re.compile(rf"""\s*((?:[^,="']*=\s*)?{_QUOTED}|[^,\[]*\[[^\[\]]*\]|[^,]*?)\s*,""")
_EVERY_LABEL = ("*", "", ":")


class ColumnScope(Protocol):
    """The part of a scope that an index needs."""

    def knows(self, name: str) -> bool: ...
    def lookup(self, reference: str) -> Quantity: ...
    def use(self, quantity: Quantity) -> Quantity: ...
    def column_names(self) -> list[str]: ...


class _Picked(NamedTuple):
    """A single label drops its dimension, so that `m[*,1]` and `m[*,2]` have the same labels."""

    positions: Ints
    is_kept: bool


def indexed(array: Quantity, name: str, index: str, scope: ColumnScope) -> Quantity:
    if array.shape.is_scalar:
        raise PostsumError(f"{name} is a single value, not an array.", "Leave out the index.")
    parts, leaves_grid = _assigned(array, name, _PART.findall(index + ","))
    picks: dict[int, _Picked] = {}
    words: dict[int, str] = {}
    for axis, part in parts.items():
        if pick := _picked(array.shape.dimensions[axis], part):
            picks[axis] = pick
        elif scope.knows(word := part.replace("`", "")) or scope.knows(array_of(word)):
            words[axis] = word
        elif part not in _EVERY_LABEL:
            raise no_label(array.shape, axis, name, _unquoted(part), scope.column_names())
    rows, shape = _narrowed(array.shape, picks)
    if not len(rows):
        raise PostsumError(f"{name} has no element [{index}].")
    if not words:
        return array.at(rows, shape.flattened() if leaves_grid else shape)
    dropped = [axis for axis, pick in picks.items() if not pick.is_kept]
    columns = {
        axis - sum(other < axis for other in dropped): scope.lookup(word)
        for axis, word in words.items()
    }
    return looked_up(scope.use(array.at(rows, shape)), name, columns).named(f"{name}[{index}]")


def _assigned(array: Quantity, name: str, parts: list[str]) -> tuple[dict[int, str], bool]:
    """The part for each axis, and whether parts without a name cover the grid, which ends it."""
    shape = array.shape
    by_axis: dict[int, str] = {}
    unnamed = []
    for part in parts:
        dimension, equals, value = (piece.strip() for piece in part.partition("="))
        is_named = equals and part[0] not in "\"'" and "[" not in dimension
        is_label = is_named and any(d.position(part) is not None for d in shape.dimensions)
        if not is_named or is_label:
            unnamed.append(part)
        elif (axis := shape.axis(dimension.strip("`"), name)) in by_axis:
            raise PostsumError(f"This index gives {dimension} twice.")
        else:
            by_axis[axis] = value
    free = [axis for axis in range(len(shape.dimensions)) if axis not in by_axis]
    own = [axis for axis in free if axis >= len(shape.grid)]
    if len(unnamed) not in (0, len(own), len(free)):
        raise PostsumError(
            f"{name} takes {counted(len(shape.dimensions), 'label')}, not {len(parts)}.",
            f"Write it as {array.name(0)}, with * for every label of a dimension.",
        )
    axes = own if len(unnamed) == len(own) else free
    return by_axis | dict(zip(axes, unnamed, strict=False)), len(unnamed) > len(own)


def _unquoted(part: str) -> str:
    return part[1:-1] if len(part) > 1 and part[0] == part[-1] and part[0] in "\"'" else part


def _position(dimension: Dimension, text: str) -> int | None:
    """`x=0` is the label 0 of a predictor x."""
    label = _unquoted(text.strip())
    label = label.removeprefix(f"{dimension.name}=") if dimension.shows_name else label
    return dimension.find(label)


def _picked(dimension: Dimension, part: str) -> _Picked | None:
    if part in _EVERY_LABEL and dimension.position(part) is None:
        return None
    if (position := _position(dimension, part)) is not None:
        return _Picked(np.array([position]), False)
    for colon in re.finditer(":", part):  # a time has colons of its own
        positions = _range(dimension, part[: colon.start()].strip(), part[colon.end() :].strip())
        if positions is not None and len(positions):
            return _Picked(positions, True)
    return None


def _range(dimension: Dimension, low: str, high: str) -> Ints | None:
    """Dates and numbers go by value, and other labels by their order. Only dates may be absent."""
    if DATE.fullmatch(low) and DATE.fullmatch(high) and dimension.has_dates:
        return dimension.between_dates(low, high)
    first, last = _position(dimension, low), _position(dimension, high)
    if first is None or last is None:
        return None
    ends = dimension.numbers[[first, last]]
    if np.isnan(ends).any():
        return np.arange(first, last + 1)
    return dimension.between_numbers(*ends)


def _narrowed(shape: Shape, picks: Mapping[int, _Picked]) -> tuple[Ints, Shape]:
    selected = []
    for axes, first in ((shape.grid, 0), (shape.own, len(shape.grid))):
        own = {axis: picks[first + axis] for axis in range(len(axes)) if first + axis in picks}
        elements = axes.select({axis: pick.positions for axis, pick in own.items()})
        kept = [axis for axis in range(len(axes)) if axis not in own or own[axis].is_kept]
        selected.append((elements, axes.only(elements, kept) if own else axes))
    (points, grid), (elements, own_axes) = selected
    return (points[:, None] * shape.own.size + elements).ravel(), Shape(own_axes, grid)

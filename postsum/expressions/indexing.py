"""Elements of an array picked by the labels that the file uses."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from postsum.draws.names import Label
from postsum.errors import PostsumError, suggestion
from postsum.expressions.quantity import Quantity, Shape
from postsum.text import counted, listed

_PART = re.compile(r"""\s*("[^"]*"|'[^']*'(?=\s*,)|[^,]*?)\s*,""")
_RANGE = re.compile(r"(-?\d{1,18})\s*:\s*(-?\d{1,18})")


def indexed(array: Quantity, name: str, index: str) -> Quantity:
    """A single label drops its dimension, so that `m[*,1]` and `m[*,2]` have the same labels."""
    parts = _PART.findall(index + ",")
    shape = array.shape
    if shape.grid and not (shape.labels and len(parts) == len(shape.labels[0])):
        shape = shape.flattened()
    if shape.labels is None:
        raise PostsumError(f"{name} is a single value, not an array.", "Leave out the index.")
    if any(len(label) != len(parts) for label in shape.labels):
        raise PostsumError(
            f"{name} takes {counted(len(shape.labels[0]), 'label')}, not {len(parts)}.",
            f"Write it as {array.name(0)}, with * for every label of a dimension.",
        )
    tests = [_test(part, axis, shape.labels, name) for axis, part in enumerate(parts)]
    elements = [
        element
        for element, label in enumerate(shape.labels)
        if all(accepts(item) for (accepts, _), item in zip(tests, label, strict=True))
    ]
    if not elements:
        raise PostsumError(f"{name} has no element [{index}].")
    axes = [axis for axis, (_, is_kept) in enumerate(tests) if is_kept]
    labels = [tuple(shape.labels[element][axis] for axis in axes) for element in elements]
    dimensions = tuple(shape.dimensions[axis] for axis in axes if axis < len(shape.dimensions))
    rows = (np.arange(shape.points)[:, None] * shape.elements + elements).ravel()
    return array.at(rows, Shape(labels if axes else None, dimensions, shape.grid))


def _test(
    part: str, axis: int, labels: Sequence[Label], name: str
) -> tuple[Callable[[str], bool], bool]:
    """Which labels one part of an index accepts, and whether its dimension stays."""
    known = dict.fromkeys(label[axis] for label in labels)
    is_quoted = len(part) > 1 and part[0] == part[-1] and part[0] in "\"'"
    wanted = part[1:-1] if is_quoted else part
    if wanted in known:
        return wanted.__eq__, False
    if part in ("*", "", ":"):
        return known.__contains__, True
    if span := _RANGE.fullmatch(part):
        low, high = int(span[1]), int(span[2])
        if low <= high and str(low) in known and str(high) in known:
            inside = {k for k in known if re.fullmatch(r"-?\d{1,18}", k) and low <= int(k) <= high}
            return inside.__contains__, True
    hint = f"{suggestion(wanted, known)} Its labels there are {listed(list(known), 8)}."
    raise PostsumError(f"{name} has no label '{wanted}' in dimension {axis + 1}.", hint.strip())

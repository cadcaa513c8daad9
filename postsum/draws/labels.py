"""The labels of an array's elements, and the names that they make."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

Label = tuple[str, ...]

_BRACKET = re.compile(r"[][()]")
_BRACKET_OR_COMMA = re.compile(r"[][(),]")


@dataclass(frozen=True)
class Numbered(Sequence[str]):
    """Consecutive whole numbers as labels, spelled only when they are asked for."""

    length: int
    first: int = 1

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, place: Any) -> Any:
        picked = range(self.first, self.first + self.length)[place]
        return list(map(str, picked)) if isinstance(picked, range) else str(picked)

    def __iter__(self) -> Iterator[str]:
        return map(str, range(self.first, self.first + self.length))


@dataclass(frozen=True)
class Crossed(Sequence[Label]):
    """Every combination of the labels of some dimensions, with the last changing fastest."""

    axes: tuple[Sequence[str], ...]

    def __len__(self) -> int:
        return prod(map(len, self.axes))

    def __getitem__(self, place: Any) -> Any:
        picked = range(len(self))[place]
        if isinstance(picked, range):
            return [self[one] for one in picked]
        label = []
        for axis in reversed(self.axes):
            picked, position = divmod(picked, len(axis))
            label.append(axis[position])
        return tuple(reversed(label))

    def __iter__(self) -> Iterator[Label]:
        return product(*self.axes)


def element_name(array: str, label: Label) -> str:
    return f"{array}[{','.join(label)}]" if label else array


def array_of(name: str) -> str:
    """`theta` for `theta[1,2]`, and `r` for `r[(30,60],a]`; a scalar's own name."""
    if not name.endswith("]"):
        return name
    if name.count("[") > 1:
        depth = 0
        for bracket in reversed(list(_BRACKET.finditer(name))):
            depth += 1 if bracket[0] in "])" else -1
            if depth == 0 and bracket[0] == "[":
                return name[: bracket.start()] or name
    return name.partition("[")[0] or name


def label_of(index: str, dimensions: int) -> Label:
    """What stands between an element's brackets, split at its own commas and not a label's."""
    parts = index.split(",")
    if len(parts) > 1 and _BRACKET.search(index):
        parts, start, depth = [], 0, 0
        for mark in _BRACKET_OR_COMMA.finditer(index):
            depth += (mark[0] in "[(") - (mark[0] in "])")
            if mark[0] == "," and depth <= 0:
                parts.append(index[start : mark.start()])
                start = mark.end()
        parts.append(index[start:])
    if dimensions and len(parts) != dimensions:
        parts = index.split(",", dimensions - 1)
    return tuple(map(str.strip, parts))

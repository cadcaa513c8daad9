"""Values as places on a grid of characters, and the axes that explain them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum import numbers
from postsum.analyses.pictures.picture import Legend
from postsum.arrays import Floats, Ints
from postsum.options import Style
from postsum.text import printable
from postsum.write.terminal import painted, width_of, wrapped

Spans = list[tuple[float, float, str]]
CELLS_PER_TICK = 7
_ASCII = str.maketrans("─━┊┈░▒▓█│┤┬└·●═╤", "-=:-.:*#|++`.o=+")


def in_characters_of(style: Style, drawing: str) -> str:
    return drawing if style.unicode else drawing.translate(_ASCII)


class Axis(NamedTuple):
    """From `low` in its first cell to `high` in its last."""

    low: float
    high: float
    cells: int

    def places(self, values: Floats | Sequence[float]) -> Ints:
        low, high = self.low, self.high
        if not low < high:
            return np.full(len(values), self.cells // 2)
        shares = (np.clip(values, low, high) / 2 - low / 2) / (high / 2 - low / 2)
        return np.asarray(np.rint(np.nan_to_num(shares) * (self.cells - 1)), np.intp)

    def ticks(self, most: int, is_whole: bool = False) -> list[tuple[float, str]]:
        """At round numbers, each with its label."""
        low, high = self.low, self.high
        if not 1e-300 < (rough := high / most - low / most) < math.inf:
            return [(low, numbers.plain(low))]
        place = max(numbers.magnitude(rough), 0 if is_whole else -400)
        step = next(n * 10.0**place for n in (1, 2, 5, 10) if n * 10.0**place >= rough)
        place = numbers.magnitude(step * 1.001)
        values = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
        if len(values) < 2 and not is_whole:
            return self.ticks(most + 1)
        return [(value, numbers.to_place(value, place)) for value in values]

    def ruler(
        self, ticks: Sequence[tuple[float, str]], rope: tuple[float, float] | None = None
    ) -> list[str]:
        """A line with a notch for each label that has room beneath it."""
        line, labels = list(self.line([(*rope, "═")] if rope else []).replace(" ", "─")), ""
        for place, (_, label) in zip(
            self.places([v for v, _ in ticks]).tolist(), ticks, strict=True
        ):
            start = max(min(place - len(label) // 2, self.cells - len(label)), 0)
            if not labels or start > len(labels):
                line[place], labels = (
                    "┬" if line[place] == "─" else "╤",
                    labels.ljust(start) + label,
                )
        return ["".join(line), labels]

    def line(self, spans: Sequence[tuple[float, float, str]]) -> str:
        """Each span in its character, over those before it."""
        line = np.full(self.cells, " ")
        for start, end, character in spans:
            if start == start and end == end:
                first, last = self.places([start, end])
                line[first : last + 1] = character
        return "".join(line)


def chart(columns: Sequence[str], upright: Axis, ruler: Sequence[str], margin: int) -> list[str]:
    """`columns` run from left to right, and each from the bottom up."""
    ticks = upright.ticks(max(2, upright.cells * 2 // 3))
    places = upright.places([value for value, _ in ticks]).tolist()
    labels = dict(zip(places, (label for _, label in ticks), strict=True))
    lines = [
        f"{labels.get(level, ''):>{margin}} {'┤' if level in labels else '│'}{''.join(cells)}"
        for level, cells in enumerate(zip(*columns, strict=True))
    ]
    return [*lines[::-1], " " * margin + " └" + ruler[0], " " * (margin + 2) + ruler[1]]


def margin_of(upright: Axis) -> int:
    return 2 + max(len(label) for _, label in upright.ticks(max(2, upright.cells * 2 // 3)))


class Lettering:
    """Headings, labels and drawings, in the width, characters and colours of a style."""

    def __init__(self, legend: Legend, style: Style) -> None:
        self._legend, self._style = legend, style

    def heading(self, *parts: str) -> list[str]:
        text = printable(", ".join(dict.fromkeys(filter(None, parts))))
        return [painted(line, "bold", self._style) for line in wrapped(text, self._style.width)]

    def drawn(self, lines: Sequence[str], role: str = "") -> list[str]:
        plain = [in_characters_of(self._style, line) for line in lines]
        return [painted(line, role, self._style) for line in plain] if role else plain

    def centred(self, label: str, indent: int, cells: int) -> list[str]:
        lines = wrapped(printable(label), self._style.width - indent)
        return [" " * (indent + (cells - width_of(line)) // 2) + line for line in lines]

    def ruler(
        self, axis: Axis, is_whole: bool = False, rope: tuple[float, float] | None = None
    ) -> list[str]:
        most = max(2, axis.cells // (4 if is_whole else CELLS_PER_TICK))
        return axis.ruler(axis.ticks(most, is_whole), rope)

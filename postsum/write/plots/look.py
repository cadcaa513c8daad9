"""What a figure's parts share: its colours, and the room that text and rows take."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np

from postsum.analyses.pictures.picture import (
    Legend,
    Rows,
)
from postsum.text import printable

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555", "#F0E442")
INK, PALE, DIVERGENT, DARK, GREY = COLOURS[0], "#9CCBE8", "#D55E00", "#222222", "#D4D4D4"
_MARKERS, _DASHES = "os^Dv", ("-", "--", "-.", ":")  # for print in grey
LINE = 0.165  # the height of a line of text, in inches
SLAB = 0.36  # that of a row's density
LETTER = 0.074  # the width of a usual letter
LABEL_LETTERS = 32


class Pen(NamedTuple):
    colour: Any
    marker: str = "o"
    dashes: str = "-"


def pens_for(legend: Legend) -> list[Pen]:
    count = max(len(legend.names), 1)
    colours: Sequence[Any] = COLOURS
    if legend.are_ordered or count > len(COLOURS):
        colours = list(matplotlib.colormaps["viridis"](np.linspace(0, 0.88, count)))
    dashes = ("-",) if legend.are_ordered else _DASHES
    return [
        Pen(colours[n], _MARKERS[n % len(_MARKERS)], dashes[n % len(dashes)]) for n in range(count)
    ]


def filled(text: str, letters: float) -> str:
    return textwrap.fill(printable(text), max(int(letters), 8), break_on_hyphens=False)


class RowHeights(NamedTuple):
    """In inches: a row's `pitch`, with its density above its baseline and `step` between marks."""

    pitch: float
    slab: float
    step: float
    colours: list[int]

    @classmethod
    def of(cls, rows: Rows) -> "RowHeights":
        colours = sorted({mark.colour for mark in rows.marks})
        slab = (
            SLAB * any(mark.density for mark in rows.marks) * (1 if len(rows.places) < 13 else 0.6)
        )
        lines = max(filled(place, LABEL_LETTERS).count("\n") + 1 for place in rows.places)
        step = LINE * (0.85 if colours[1:] else 0)
        marks = slab + step * (len(colours) - 1) + (0.13 if slab else 0.25)
        return cls(max(marks, LINE * lines + 0.06), slab, step, colours)

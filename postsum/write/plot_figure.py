"""Plots as PNG, SVG or PDF, with matplotlib."""

import textwrap
import warnings
from collections.abc import Callable
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from postsum.analyses.plot import Density, Picture, Trace
from postsum.arrays import Floats
from postsum.options import Style
from postsum.text import printable
from postsum.write.display import Display
from postsum.write.plot_notes import NOTHING_TO_DRAW, plot_notes, summary_of

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#777777")
_INK, _FAINT = _COLOURS[0], "#BBBBBB"
_SETTINGS: dict[Any, object] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "postsum",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every tick
}
_KEYS = {
    "density": "Shaded: {interval}. Line: median.",
    "forest": "Thin line: {interval}. Thick line: middle 50%. Point: median.",
    "trace": "One colour for each chain. Black ticks mark divergences, if there are any.",
    "rank": (
        "Ranks from low to high, a row for each chain. Chains that mix well stay near "
        "their dashed line."
    ),
}
_PANEL_WIDTH, _PANEL_HEIGHT, _LINE_HEIGHT = 3.2, 2.2, 0.16  # inches


def write_figure(picture: Picture, extension: str, style: Style, file: IO[bytes]) -> None:
    display = Display(picture.report, style)
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure()
        (_forest if picture.kind == "forest" else _grid)(figure, picture, display)
        figure.savefig(file, format=extension, dpi=130)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text).encode(errors="replace").decode(), width)


def _lay_out(
    figure: Figure, picture: Picture, display: Display, width: float, height: float
) -> float:
    """Size the figure and write the notes under it. Returns the share of its height they take."""
    notes = " ".join(plot_notes(picture, display, _KEYS[picture.kind], len(_COLOURS)))
    messages = [notes, *(notice.message for notice in picture.report.notices)]
    caption = "\n".join(_wrapped(message, int(width * 16)) for message in messages)
    below = _LINE_HEIGHT * (caption.count("\n") + 1) + 0.1
    figure.set_size_inches(width, height + below)
    figure.text(
        0.15 / width, 0.1 / (height + below), caption, fontsize=8, color="#444444", va="bottom"
    )
    return below / (height + below)


def _grid(figure: Figure, picture: Picture, display: Display) -> None:
    count = len(picture.panels)
    across = count if count <= 3 else 4 if count > 9 else 2 if count == 4 else 3
    down = -(-count // across)
    titles = [_wrapped(name, 34) for name in display.cells["name"]]
    if picture.kind == "density":
        titles = [f"{title}\n{summary_of(display, row)}" for row, title in enumerate(titles)]
    above = 0.19 * (1 + max(title.count("\n") for title in titles)) + 0.15
    width, cell = max(_PANEL_WIDTH * across, 5.0), _PANEL_HEIGHT + above - 0.5
    bottom = _lay_out(figure, picture, display, width, cell * down)
    height = figure.get_figheight()
    left = 0.65 if picture.kind == "trace" else 0.35
    for row, title in enumerate(titles):
        x, y = (row % across) / across, bottom + (down - 1 - row // across) * cell / height
        box = (
            x + left / width,
            y + 0.45 / height,
            1 / across - (left + 0.2) / width,
            (cell - above - 0.45) / height,
        )
        axes = figure.add_axes(box)
        axes.set_title(title, loc="left")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if picture.panels[row] is None:
            axes.text(0, 0.5, _wrapped(NOTHING_TO_DRAW.strip(), 36), va="center")
            axes.set_axis_off()
        else:
            _PANELS[picture.kind](axes, picture, row)


def _density(axes: Axes, picture: Picture, row: int) -> None:
    curve: Density = picture.panels[row]
    median, lower, upper = (picture.report[name][row] for name in ("median", "lower", "upper"))
    if curve.is_bars:
        step = np.diff(curve.x).min() if len(curve.x) > 1 else max(abs(curve.x[0]) / 10, 0.1)
        colours = np.where((curve.x >= lower) & (curve.x <= upper), _COLOURS[4], _FAINT)
        axes.bar(curve.x, curve.y, 0.8 * step, color=colours)
        axes.set_xlim(curve.x[0] - step, curve.x[-1] + step)
        if len(curve.x) <= 6:
            axes.set_xticks(curve.x)
    else:
        inside = np.linspace(max(lower, curve.x[0]), min(upper, curve.x[-1]), len(curve.x))
        axes.fill_between(
            inside, np.interp(inside, curve.x, curve.y), color=_COLOURS[4], alpha=0.6, lw=0
        )
        axes.plot(curve.x, curve.y, color=_INK, lw=1.3)
    if np.isfinite(median):
        axes.plot([median, median], [0, np.interp(median, curve.x, curve.y)], color=_INK, lw=1.3)
    axes.set_ylim(bottom=0)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)


def _trace(axes: Axes, picture: Picture, row: int) -> None:
    chains: list[Trace] = picture.panels[row]
    for chain, colour in zip(chains, _COLOURS, strict=False):
        zigzag = np.column_stack([chain.lows, chain.highs]).ravel()
        axes.plot(np.repeat(chain.iterations, 2), zigzag, color=colour, lw=0.5, alpha=0.7)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    if len(picture.divergences):
        step = max(1.0, picture.divergences[-1] // 300)  # finer than this, the ticks only overlap
        marks = np.unique(picture.divergences // step * step)
        axes.plot(marks, 0 * marks + 0.03, "|", color="black", transform=axes.get_xaxis_transform())


def _rank(axes: Axes, picture: Picture, row: int) -> None:
    counts = picture.panels[row][: len(_COLOURS)]
    spacing = max(2.0, 1.05 * counts.max())
    bases = spacing * np.arange(len(counts))[::-1]
    for chain, base, colour in zip(counts, bases, _COLOURS, strict=False):
        axes.stairs(
            base + chain, np.linspace(0, 1, len(chain) + 1), baseline=base, fill=True, color=colour
        )
    axes.hlines(bases + 1, 0, 1, color="black", lw=0.6, linestyles="--")
    axes.set_yticks(bases + 0.5, [str(number + 1) for number in range(len(counts))])
    axes.set_xticks([0, 1], ["low", "high"])


def _forest(figure: Figure, picture: Picture, display: Display) -> None:
    names = [_wrapped(name, 45) for name in display.cells["name"]]
    figures = [summary_of(display, row) for row in range(len(names))]
    left = 0.3 + 0.08 * max(len(line) for name in names for line in name.split("\n"))
    right = 0.35 + 0.078 * max(map(len, figures))
    pitch = 0.12 + _LINE_HEIGHT * (1 + max(name.count("\n") for name in names))
    width = left + 4.2 + right
    bottom = _lay_out(figure, picture, display, width, pitch * len(names) + 0.7)
    height = figure.get_figheight()
    axes = figure.add_axes(
        (left / width, bottom + 0.45 / height, 4.2 / width, (pitch * len(names) + 0.1) / height)
    )
    columns = {name: _finite(picture.report[name]) for name in ("median", "lower", "upper")}
    inner = _finite(np.array([panel or (np.nan, np.nan) for panel in picture.panels]))
    rows = np.arange(len(names))
    axes.hlines(rows, columns["lower"], columns["upper"], color=_INK, lw=1.2)
    axes.hlines(rows, inner[:, 0], inner[:, 1], color=_INK, lw=3.5)
    axes.plot(columns["median"], rows, "o", color=_INK, markerfacecolor="white", markersize=5)
    if axes.get_xlim()[0] < 0 < axes.get_xlim()[1]:
        axes.axvline(0, color=_FAINT, lw=0.8, zorder=0)
    axes.set_yticks(rows, names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    for row, text in enumerate(figures):
        axes.text(1.03, row, text, va="center", transform=axes.get_yaxis_transform())


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


_PANELS: dict[str, Callable[[Axes, Picture, int], None]] = {
    "density": _density,
    "trace": _trace,
    "rank": _rank,
}

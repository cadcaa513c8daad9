"""Plots drawn with text."""

from collections.abc import Callable

import numpy as np

from postsum import numbers
from postsum.analyses.plot import Density, Picture, Trace
from postsum.arrays import Array, Floats, Ints
from postsum.options import Style
from postsum.text import printable
from postsum.write.display import Display
from postsum.write.plot_notes import NOTHING_TO_DRAW, plot_notes, summary_of
from postsum.write.terminal import bars, padded, painted, width_of, wrapped

_DENSITY_LINES = 5
_TRACE_LINES = 3
_MOST_CHAINS = 8
_BRAILLE_DOTS = np.array([[0x40, 0x04, 0x02, 0x01], [0x80, 0x20, 0x10, 0x08]])  # bottom to top


def render_plot(picture: Picture, style: Style) -> str:
    style = style._replace(width=min(max(style.width, 40), 120))
    display = Display(picture.report, style)
    if picture.kind == "forest":
        lines = [*_forest(picture, display, style), ""]
    else:
        lines = []
        for row, panel in enumerate(picture.panels):
            name = painted(printable(display.cells["name"][row]), "bold", style)
            lines.append(
                f"{name}  {summary_of(display, row)}" if picture.kind == "density" else name
            )
            lines += (
                [NOTHING_TO_DRAW] if panel is None else _PANELS[picture.kind](picture, row, style)
            )
            lines.append("")
    keys = {
        "density": "The line under each density spans its {interval}; o is the median.",
        "forest": "Thin: {interval}. Thick: middle 50%. o: median.",
        "trace": "The chains share each scale."
        + " ^ marks a divergence." * bool(len(picture.divergences)),
        "rank": "Ranks run from low to high. Chains that mix well are level, at half height.",
    }
    for note in plot_notes(picture, display, keys[picture.kind], _MOST_CHAINS):
        lines += [painted(line, "dim", style) for line in wrapped(printable(note), style.width)]
    return "\n".join(line.rstrip() for line in lines) + "\n"


def _columns(values: Floats, low: float, high: float, width: int) -> Ints:
    if not low < high:
        return np.full(len(values), width // 2)
    shares = (np.clip(values, low, high) / 2 - low / 2) / (high / 2 - low / 2)
    return np.asarray(np.rint(np.nan_to_num(shares) * (width - 1)), np.intp)


def _tick(value: float, low: float, high: float) -> str:
    if not 0 < high - low < np.inf or value % 1 == 0:
        return numbers.plain(value)
    return numbers.to_place(value, numbers.magnitude(high - low) - 2)


def _axis(low: float, high: float, width: int) -> str:
    """Labels at both ends, and at zero or else the middle where there is room."""
    if not low < high:
        return numbers.plain(low).center(width)
    first, last = _tick(low, low, high), _tick(high, low, high)
    inner = 0.0 if low < 0 < high else low / 2 + high / 2
    label = _tick(inner, low, high)
    start = int(_columns(np.array([inner]), low, high, width)[0]) - len(label) // 2
    if len(first) < start < width - len(last) - len(label):
        first = first.ljust(start) + label
    return first.ljust(width - len(last) - 1) + " " + last


def _interval_line(
    spans: list[tuple[float, float, str]], low: float, high: float, width: int
) -> str:
    line = np.full(width, " ")
    for start, end, character in spans:
        if start == start and end == end:
            first, last = _columns(np.array([start, end]), low, high, width)
            line[first : last + 1] = character
    return "".join(line)


def _density(picture: Picture, row: int, style: Style) -> list[str]:
    curve: Density = picture.panels[row]
    low, high, width = float(curve.x[0]), float(curve.x[-1]), style.width - 2
    median, lower, upper = (picture.report[name][row] for name in ("median", "lower", "upper"))
    heights: Array
    if curve.is_bars:
        width = min(width, max(24, 4 * len(curve.x) - 3))
        heights = np.bincount(_columns(curve.x, low, high, width), curve.y, width)
    else:
        heights = np.interp(np.linspace(0, 1, width), np.linspace(0, 1, len(curve.y)), curve.y)
    heights = heights / heights.max() * _DENSITY_LINES
    first, last = _columns(np.array([lower, upper]), low, high, width)
    lines = []
    for level in reversed(range(_DENSITY_LINES)):
        text = bars((heights - level - 0.03 * (not curve.is_bars)).tolist(), 1, style)
        parts = (
            painted(text[:first], "dim", style),
            painted(text[first : last + 1], "shade", style),
            painted(text[last + 1 :], "dim", style),
        )
        lines.append("".join(parts))
    spans = [(lower, upper, "━" if style.unicode else "="), (median, median, "o")]
    axis = (
        _axis(low, high, width)
        if not curve.is_bars or len(curve.x) == 1
        else _bar_labels(curve.x, width)
    )
    return [f"  {line}" for line in (*lines, _interval_line(spans, low, high, width), axis)]


def _bar_labels(values: Floats, width: int) -> str:
    line = ""
    for value, column in zip(
        values.tolist(), _columns(values, values[0], values[-1], width), strict=True
    ):
        label = _tick(value, values[0], values[-1])
        if (not line or len(line) < column) and column + len(label) <= max(width, 40):
            line = line.ljust(column) + label
    return line


def _forest(picture: Picture, display: Display, style: Style) -> list[str]:
    columns, cells = picture.report, display.cells
    names = [printable(name) for name in cells["name"]]
    figures = [
        f"{m} [{a}, {b}]"
        for m, a, b in zip(cells["median"], cells["lower"], cells["upper"], strict=True)
    ]
    margin = min(max(map(width_of, names)), style.width // 3)
    width = max(style.width - margin - max(map(len, figures)) - 4, 10)
    ends = np.concatenate([columns["lower"], columns["median"], columns["upper"]])
    ends = ends[np.isfinite(ends)]
    low, high = (float(ends.min()), float(ends.max())) if len(ends) else (0.0, 0.0)
    thin, thick, upright = "─━┊" if style.unicode else "-=:"
    lines = []
    for row, (name, inner) in enumerate(zip(names, picture.panels, strict=True)):
        spans = [(0.0, 0.0, upright)] if low < 0 < high else []
        if inner is not None:
            median = columns["median"][row]
            spans += [
                (columns["lower"][row], columns["upper"][row], thin),
                (inner[0], inner[1], thick),
                (median, median, "o"),
            ]
        if width_of(name) > margin:
            lines.append(name)
        drawing = painted(_interval_line(spans, low, high, width), "shade", style)
        lines.append(
            f"{padded(name if width_of(name) <= margin else '', margin)}  {drawing}  {figures[row]}"
        )
    return [*lines, " " * (margin + 2) + _axis(low, high, width)]


def _trace(picture: Picture, row: int, style: Style) -> list[str]:
    chains: list[Trace] = picture.panels[row]
    low = float(np.nanmin(np.concatenate([chain.lows for chain in chains])))
    high = float(np.nanmax(np.concatenate([chain.highs for chain in chains])))
    last = max(float(chain.iterations[-1]) for chain in chains)
    labels = [_tick(high, low, high), "", _tick(low, low, high)]
    margin = max(len("chain 8"), *map(len, labels))
    width = style.width - margin - 2
    lines = []
    for number, chain in enumerate(chains[:_MOST_CHAINS], 1):
        labels[1] = f"chain {number}"
        strip = _strip(chain, low, high, last, width, style)
        lines += [
            f"{label:>{margin}} {'│' if style.unicode else '|'}{painted(text, 'shade', style)}"
            for label, text in zip(labels, strip, strict=True)
        ]
    marks = _interval_line([(at, at, "^") for at in picture.divergences.tolist()], 1, last, width)
    footer = [painted(marks, "doubt", style)] * bool(len(picture.divergences))
    return lines + [" " * (margin + 2) + text for text in (*footer, f"1{last:{width - 1}.0f}")]


def _strip(
    chain: Trace, low: float, high: float, last: float, width: int, style: Style
) -> list[str]:
    """The chain's range in each stretch, as Braille dots: two by four in a character."""
    dots = np.zeros((2 * width, 4 * _TRACE_LINES), bool)
    across = _columns(chain.iterations, 1, last, len(dots))
    bottoms, tops = (_columns(ends, low, high, dots.shape[1]) for ends in (chain.lows, chain.highs))
    for place in np.flatnonzero(~np.isnan(chain.lows)).tolist():
        dots[across[place], bottoms[place] : tops[place] + 1] = True
    codes = np.einsum("wxly,xy->lw", dots.reshape(width, 2, _TRACE_LINES, 4), _BRAILLE_DOTS)[::-1]
    if style.unicode:
        return [
            "".join(chr(0x2800 + code) if code else " " for code in line) for line in codes.tolist()
        ]
    return ["".join(" ..::||##"[code.bit_count()] for code in line) for line in codes.tolist()]


def _rank(picture: Picture, row: int, style: Style) -> list[str]:
    counts = picture.panels[row][:_MOST_CHAINS]
    repeat = max(1, min(3, (style.width - 12) // counts.shape[1]))
    return [
        (
            f"  chain {number}  "
            f"{painted(bars(np.repeat(chain, repeat).tolist(), 2, style), 'shade', style)}"
        )
        for number, chain in enumerate(counts, 1)
    ]


_PANELS: dict[str, Callable[[Picture, int, Style], list[str]]] = {
    "density": _density,
    "trace": _trace,
    "rank": _rank,
}

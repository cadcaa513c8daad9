"""A picture drawn with text. What a file tells apart by colour gets lines of its own here."""

from collections.abc import Sequence

import numpy as np

from postsum.analyses.pictures.picture import (
    Curves,
    Density,
    Mark,
    Panel,
    Picture,
    Points,
    Ranks,
    Replicates,
    Ribbons,
    Rows,
    Scatter,
    Trace,
    Traces,
)
from postsum.arrays import Floats
from postsum.options import Style
from postsum.text import number_label, printable
from postsum.write.display import Display
from postsum.write.plots.canvas import Axis, chart, in_characters_of, margin_of
from postsum.write.plots.caption import NOTHING_TO_DRAW, Summaries, caption_of
from postsum.write.plots.scales import Scale, date_ticks, scales_of
from postsum.write.terminal import bars, padded, painted, width_of, wrapped

_DENSITY_LINES, _TRACE_LINES, _CHART_LINES = 5, 3, 9
_SCATTER_CELLS, _SHADES = 56, " ·░▒▓█"
_CELLS_PER_TICK = 7
_BRAILLE_DOTS = np.array([[0x40, 0x04, 0x02, 0x01], [0x80, 0x20, 0x10, 0x08]])  # bottom to top
_INTERVALS = "o: median. Thick: middle 50%. Thin: {interval}."
_KEYS: dict[object, str] = {
    Curves: _INTERVALS,
    Rows: _INTERVALS,
    Points: _INTERVALS,
    Ribbons: "●: median. ░: {interval}.",
    Traces: "The chains share each scale.",
    Ranks: "Ranks run from low to high. Chains that mix well are level, at half height.",
    Replicates: "●: the observed density. ░: the range of the replicated ones.",
    Scatter: "Darker cells hold more draws.",
    "divergences": "x marks a divergence.",
    "observed": "The lines are replicated counts, and x is the observed count.",
    "rope": "═ on the axis, or dots across the plot: {low} to {high}.",
}
Spans = list[tuple[float, float, str]]


def text_caption(picture: Picture, style: Style) -> list[str]:
    keys = {feature: in_characters_of(style, key) for feature, key in _KEYS.items()}
    return caption_of(picture, Display(picture.report, style), keys)


def render_plot(picture: Picture, style: Style) -> str:
    style = style._replace(width=min(max(style.width, 40), 120))
    drawer = _Drawer(picture, style)
    lines = [*drawer.heading(picture.title), ""] * bool(picture.title)
    for panel, scale in zip(picture.panels, scales_of(picture), strict=True):
        lines += [*drawer.lines(panel, scale), ""]
    for note in text_caption(picture, style) if picture.has_caption else ():
        lines += [painted(line, "dim", style) for line in wrapped(printable(note), style.width)]
    return "\n".join(line.rstrip() for line in lines).rstrip("\n") + "\n"


def _over_band(scale: Scale, line: str, band: Spans) -> Spans:
    """A rope lies behind the band, and the lines before it."""
    rope = [(*scale.rope, "·")] if scale.rope else []
    return [*rope, *band, *((at, at, line) for at in scale.lines)]


def _spans(mark: Mark, scale: Scale) -> Spans:
    lower, low, median, high, upper = mark.estimate
    lines = [(at, at, "┊") for at in scale.lines]
    return [(lower, upper, "─"), (low, high, "━"), *lines, (median, median, "o")]


def _heights(found: Density, axis: Axis) -> Floats:
    """Of each cell, with the tallest 1. A peak that is narrower than a cell still shows."""
    heights = np.zeros(axis.cells)
    if not found.is_bars:
        heights = np.interp(np.linspace(*axis), found.x, found.y, 0, 0)
    (np.add if found.is_bars else np.maximum).at(heights, axis.places(found.x), found.y)
    return np.asarray(heights / (heights.max() or 1))


class _Drawer:
    def __init__(self, picture: Picture, style: Style) -> None:
        self._legend, self._style = picture.legend, style
        self._summaries = Summaries(Display(picture.report, style))
        listed = [
            p.content for p in picture.panels if isinstance(p.content, Curves | Rows | Points)
        ]
        names = [name for content in listed for name in self._names(content)]
        figures = [figure for content in listed for figure in self._figures(content)]
        self._margin = min(max(map(width_of, names), default=0), style.width // 3)
        self._cells = max(style.width - self._margin - max(map(len, figures), default=0) - 4, 10)

    def heading(self, *parts: str) -> list[str]:
        text = printable(", ".join(dict.fromkeys(filter(None, parts))))
        return [painted(line, "bold", self._style) for line in wrapped(text, self._style.width)]

    def _drawn(self, lines: Sequence[str], role: str = "") -> list[str]:
        plain = [in_characters_of(self._style, line) for line in lines]
        return [painted(line, role, self._style) for line in plain] if role else plain

    def _centred(self, label: str, indent: int, cells: int) -> list[str]:
        lines = wrapped(printable(label), self._style.width - indent)
        return [" " * (indent + (cells - width_of(line)) // 2) + line for line in lines]

    def _ruler(
        self, axis: Axis, is_whole: bool = False, rope: tuple[float, float] | None = None
    ) -> list[str]:
        most = max(2, axis.cells // (4 if is_whole else _CELLS_PER_TICK))
        return axis.ruler(axis.ticks(most, is_whole), rope)

    def lines(self, panel: Panel, scale: Scale) -> list[str]:
        match content := panel.content:
            case None:
                nothing = wrapped(NOTHING_TO_DRAW, self._style.width, "  ")
                return [*self.heading(panel.title or panel.xlabel), *nothing]
            case Curves([Mark(density=Density() as found) as mark]) if not self._legend.names:
                return self._density(panel, mark, found, scale)
            case Curves() | Rows():
                return [*self.heading(panel.title), *self._rows(content, panel.xlabel, scale)]
            case Points():
                heading = self.heading(panel.title, panel.xlabel and f"by {panel.xlabel}")
                return [*heading, *self._rows(content, panel.ylabel, scale)]
            case Ribbons():
                return self._ribbons(panel, content, scale)
            case Traces():
                return [*self.heading(panel.title), *self._traces(content, panel.xlabel, scale)]
            case Ranks():
                return [*self.heading(panel.title), *self._ranks(content)]
            case Replicates():
                return self._replicates(panel, content, scale)
            case Scatter():
                return self._scatter(panel, content, scale)

    def _slab(self, found: Density, axis: Axis, count: int) -> list[str]:
        heights = _heights(found, axis) * count
        levels = range(count - 1, -1, -1)
        lines = [bars((heights - level).tolist(), 1, self._style) for level in levels]
        return self._drawn(lines, "shade")

    def _density(self, panel: Panel, mark: Mark, found: Density, scale: Scale) -> list[str]:
        """Bars have the tallest one's probability beside them."""
        top = f"{found.y.max():.2f} ┤" if found.is_bars else " "
        cells = self._style.width - len(top) - 1
        if scale.is_whole and 0 < (span := int(scale.high - scale.low)) < cells:
            cells = span * min((cells - 1) // span, max(4, 24 // span)) + 1
        axis = Axis(scale.low, scale.high, cells)
        margins = [top, *[top[-1:].replace("┤", "│").rjust(len(top))] * (_DENSITY_LINES - 1)]
        slab = zip(self._drawn(margins), self._slab(found, axis, _DENSITY_LINES), strict=True)
        beneath = [
            axis.line(_spans(mark, scale)),
            *self._ruler(axis, scale.is_whole, scale.rope),
        ]
        *heading, last = self.heading(panel.xlabel, panel.title) or [""]
        return [
            *heading,
            f"{last}  {self._summaries.of(mark)}",
            *(f"{margin} {line}" for margin, line in slab),
            *(" " * (len(top) + 1) + line for line in self._drawn(beneath)),
        ]

    def _names(self, content: Curves | Rows | Points) -> list[str]:
        places, colours = (
            [""] if isinstance(content, Curves) else content.places,
            self._legend.names,
        )
        pairs = ([places[m.place], colours[m.colour] if colours else ""] for m in content.marks)
        return [printable(", ".join(filter(None, pair))) for pair in pairs]

    def _figures(self, content: Curves | Rows | Points) -> list[str]:
        if isinstance(content, Points) and content.observed is not None:
            return [f"x = {number_label(count)}" for count in content.observed.tolist()]
        return list(map(self._summaries.of, content.marks))

    def _rows(self, content: Curves | Rows | Points, value: str, scale: Scale) -> list[str]:
        axis, margin = Axis(scale.low, scale.high, self._cells), self._margin
        lines: list[str] = []
        indent = " " * (margin + 2)
        observed = content.observed if isinstance(content, Points) else None
        rows = zip(content.marks, self._names(content), self._figures(content), strict=True)
        for mark, name, figures in sorted(rows, key=lambda row: (row[0].place, row[0].colour)):
            if width_of(name) > margin:
                lines, name = [*lines, *wrapped(name, self._style.width)], ""
            if mark.density:
                slab = self._slab(mark.density, axis, 2 if len(content.marks) <= 12 else 1)
                lines += [indent + line for line in slab]
            seen = [] if observed is None else [(observed[mark.place], observed[mark.place], "x")]
            (drawing,) = self._drawn([axis.line(_spans(mark, scale) + seen)], "shade")
            lines.append(f"{padded(name, margin)}  {drawing}  {figures}")
        ruler = [indent + line for line in self._drawn(self._ruler(axis, rope=scale.rope))]
        return [*lines, *ruler, *self._centred(value, len(indent), axis.cells)]

    def _chart(self, columns: list[str], upright: Axis, ruler: list[str], xlabel: str) -> list[str]:
        margin = margin_of(upright)
        label = self._centred(xlabel, margin + 2, len(columns))
        return [*self._drawn(chart(columns, upright, ruler, margin)), *label]

    def _ribbons(self, panel: Panel, ribbons: Ribbons, scale: Scale) -> list[str]:
        """Where a cell covers several estimates, its band spans them all."""
        upright, positions = Axis(scale.low, scale.high, _CHART_LINES), ribbons.positions
        axis = Axis(positions[0], positions[-1], self._style.width - margin_of(upright) - 2)
        ruler = self._ruler(axis, not np.any(positions % 1) and len(positions) < 20)
        if ribbons.is_dates:
            ruler = axis.ruler(date_ticks(positions, axis.cells))
        lines: list[str] = []
        for colour in sorted({mark.colour for mark in ribbons.marks}):
            marks = [mark for mark in ribbons.marks if mark.colour == colour]
            x, figures = (
                positions[[m.place for m in marks]],
                np.array([m.estimate for m in marks]).T,
            )
            centres, cells = np.linspace(*axis), axis.places(x)
            lower, median, upper = (np.interp(centres, x, f, np.nan, np.nan) for f in figures[::2])
            np.fmin.at(lower, cells, figures[0])
            np.fmax.at(upper, cells, figures[-1])
            median[cells] = np.where(np.isnan(median[cells]), figures[2], median[cells])
            columns = [
                upright.line([*_over_band(scale, "┈", [(low, high, "░")]), (middle, middle, "●")])
                for low, middle, high in zip(lower, median, upper, strict=True)
            ]
            name = self._legend.names[colour] if self._legend.names else ""
            name = f"{self._legend.title} = {name}" if name[:1].isdigit() else name
            lines += [""] * bool(lines) + self.heading(panel.ylabel, panel.title, name)
            lines += self._chart(columns, upright, ruler, panel.xlabel)
        return lines

    def _replicates(self, panel: Panel, curves: Replicates, scale: Scale) -> list[str]:
        top = max(curves.observed.max(), curves.replicated.max())
        upright = Axis(0, float(top), _CHART_LINES + 2)
        axis = Axis(scale.low, scale.high, self._style.width - margin_of(upright) - 2)
        heights = (curves.replicated.min(axis=0), curves.replicated.max(axis=0), curves.observed)
        sampled = (np.interp(np.linspace(*axis), curves.x, y, np.nan, np.nan) for y in heights)
        columns = [
            upright.line([(0, top, guide), (low, high, "░"), (seen, seen, "●")])
            for guide, low, high, seen in zip(
                axis.line(_over_band(scale, "┊", [])), *sampled, strict=True
            )
        ]
        heading = self.heading(panel.ylabel, panel.title)
        return [*heading, *self._chart(columns, upright, self._ruler(axis), panel.xlabel)]

    def _scatter(self, panel: Panel, dots: Scatter, scale: Scale) -> list[str]:
        upright = Axis(float(dots.y.min()), float(dots.y.max()), _CHART_LINES + 3)
        cells = min(self._style.width - margin_of(upright) - 2, _SCATTER_CELLS)
        axis = Axis(scale.low, scale.high, cells)
        across, up = axis.places(dots.x), upright.places(dots.y)
        counts = np.zeros((axis.cells, upright.cells))
        np.add.at(counts, (across, up), 1)
        shades = np.ceil(np.sqrt(counts / counts.max()) * (len(_SHADES) - 1)).astype(np.intp)
        grid = np.array(list(_SHADES))[shades]
        grid[across[dots.is_divergent], up[dots.is_divergent]] = "x"
        columns = ["".join(column) for column in grid.tolist()]
        lines = self._chart(columns, upright, self._ruler(axis), panel.xlabel)
        return [*self.heading(panel.ylabel), *lines]

    def _traces(self, traces: Traces, xlabel: str, scale: Scale) -> list[str]:
        last = max(float(chain.iterations[-1]) for chain in traces.chains)
        labels = [f"{scale.high:.3g}", "", f"{scale.low:.3g}"]
        names = [printable(f"chain {name}") for name in traces.names]
        margin = max(map(len, [*names, *labels]))
        axis, lines = Axis(1, last, self._style.width - margin - 2), []
        (edge,) = self._drawn(["│"])
        for name, chain in zip(names, traces.chains, strict=True):
            labels[1] = name
            strip = self._drawn(self._strip(chain, axis, scale), "shade")
            lines += [f"{a:>{margin}} {edge}{b}" for a, b in zip(labels, strip, strict=True)]
        marks = axis.line([(at, at, "x") for at in traces.divergences.tolist()])
        footer = self._drawn([marks] * bool(marks.strip()), "doubt")
        footer += self._drawn(axis.ruler(axis.ticks(axis.cells // _CELLS_PER_TICK, is_whole=True)))
        lines += [" " * (margin + 2) + line for line in footer]
        return lines + self._centred(xlabel, margin + 2, axis.cells)

    def _strip(self, chain: Trace, axis: Axis, scale: Scale) -> list[str]:
        """The chain's range in each stretch, as Braille dots: two by four in a character."""
        upright = Axis(scale.low, scale.high, 4 * _TRACE_LINES)
        dots = np.zeros((2 * axis.cells, upright.cells), bool)
        across = axis._replace(cells=len(dots)).places(chain.iterations)
        bottoms, tops = upright.places(chain.lows), upright.places(chain.highs)
        for place in np.flatnonzero(~np.isnan(chain.lows)).tolist():
            dots[across[place], bottoms[place] : tops[place] + 1] = True
        dots[::3, upright.places([*scale.lines, *(scale.rope or ())])] = True
        cells = dots.reshape(axis.cells, 2, _TRACE_LINES, 4)
        codes = np.einsum("wxly,xy->lw", cells, _BRAILLE_DOTS)[::-1].tolist()
        if self._style.unicode:
            return ["".join(chr(0x2800 + code) if code else " " for code in line) for line in codes]
        return ["".join(" ..::||##"[code.bit_count()] for code in line) for line in codes]

    def _ranks(self, ranks: Ranks) -> list[str]:
        repeat = max(1, min(3, (self._style.width - 12) // ranks.counts.shape[1]))
        rows = [bars(np.repeat(chain, repeat).tolist(), 2, self._style) for chain in ranks.counts]
        names, margin = map(printable, ranks.names), max(map(width_of, ranks.names))
        pairs = zip(names, self._drawn(rows, "shade"), strict=True)
        return [f"  chain {padded(name, margin)}  {row}" for name, row in pairs]

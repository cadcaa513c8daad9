"""A picture drawn with text. What a file tells apart by colour gets lines of its own here."""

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
    Traces,
)
from postsum.arrays import Floats
from postsum.options import Style
from postsum.text import number_label, printable
from postsum.write.display import Display
from postsum.write.plots.canvas import Axis, Lettering, Spans, in_characters_of
from postsum.write.plots.caption import NOTHING_TO_DRAW, Summaries, caption_of
from postsum.write.plots.charts import Charts
from postsum.write.plots.scales import Scale, scales_of
from postsum.write.terminal import bars, padded, painted, width_of, wrapped

_DENSITY_LINES = 5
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


def _spans(mark: Mark, scale: Scale) -> Spans:
    lower, low, median, high, upper = mark.estimate
    lines = [(at, at, "┊") for at in scale.lines]
    return [(lower, upper, "─"), (low, high, "━"), *lines, (median, median, "o")]


def _heights(found: Density, axis: Axis) -> Floats:
    """Of each cell, with the tallest 1. A peak that is narrower than a cell still shows."""
    heights = np.zeros(axis.cells)
    if not found.is_bars:
        heights = found.relative(np.linspace(*axis))
    (np.add if found.is_bars else np.maximum).at(
        heights, axis.places(found.x), found.relative(found.x)
    )
    return np.asarray(heights / (heights.max() or 1))


class _Drawer(Lettering):
    def __init__(self, picture: Picture, style: Style) -> None:
        super().__init__(picture.legend, style)
        self._charts = Charts(picture.legend, style)
        self._summaries = Summaries(Display(picture.report, style))
        listed = [
            p.content for p in picture.panels if isinstance(p.content, Curves | Rows | Points)
        ]
        names = [name for content in listed for name in self._names(content)]
        figures = [figure for content in listed for figure in self._figures(content)]
        self._margin = min(max(map(width_of, names), default=0), style.width // 3)
        self._cells = max(style.width - self._margin - max(map(len, figures), default=0) - 4, 10)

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
                return self._charts.ribbons(panel, content, scale)
            case Traces():
                lines = self._charts.traces(content, panel.xlabel, scale)
                return [*self.heading(panel.title), *lines]
            case Ranks():
                return [*self.heading(panel.title), *self._charts.ranks(content)]
            case Replicates():
                return self._charts.replicates(panel, content, scale)
            case Scatter():
                return self._charts.scatter(panel, content, scale)

    def _slab(self, found: Density, axis: Axis, count: int) -> list[str]:
        heights = _heights(found, axis) * count
        levels = range(count - 1, -1, -1)
        lines = [bars((heights - level).tolist(), 1, self._style) for level in levels]
        return self.drawn(lines, "shade")

    def _density(self, panel: Panel, mark: Mark, found: Density, scale: Scale) -> list[str]:
        """Bars have the tallest one's probability beside them."""
        top = f"{found.y.max():.2f} ┤" if found.is_bars else " "
        cells = self._style.width - len(top) - 1
        if scale.is_whole and 0 < (span := int(scale.high - scale.low)) < cells:
            cells = span * min((cells - 1) // span, max(4, 24 // span)) + 1
        axis = Axis(scale.low, scale.high, cells)
        margins = [top, *[top[-1:].replace("┤", "│").rjust(len(top))] * (_DENSITY_LINES - 1)]
        slab = zip(self.drawn(margins), self._slab(found, axis, _DENSITY_LINES), strict=True)
        beneath = [
            axis.line(_spans(mark, scale)),
            *self.ruler(axis, scale.is_whole, scale.rope),
        ]
        *heading, last = self.heading(panel.xlabel, panel.title) or [""]
        return [
            *heading,
            f"{last}  {self._summaries.of(mark)}",
            *(f"{margin} {line}" for margin, line in slab),
            *(" " * (len(top) + 1) + line for line in self.drawn(beneath)),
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
            (drawing,) = self.drawn([axis.line(_spans(mark, scale) + seen)], "shade")
            lines.append(f"{padded(name, margin)}  {drawing}  {figures}")
        ruler = [indent + line for line in self.drawn(self.ruler(axis, rope=scale.rope))]
        return [*lines, *ruler, *self.centred(value, len(indent), axis.cells)]

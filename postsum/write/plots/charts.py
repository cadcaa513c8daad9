"""The plots in a terminal that need an upright axis, or a line for each chain."""

import numpy as np

from postsum.analyses.pictures.picture import (
    Panel,
    Ranks,
    Replicates,
    Ribbons,
    Scatter,
    Trace,
    Traces,
)
from postsum.text import printable
from postsum.write.plots.canvas import (
    CELLS_PER_TICK,
    Axis,
    Lettering,
    Spans,
    chart,
    margin_of,
)
from postsum.write.plots.scales import Scale, date_ticks
from postsum.write.terminal import bars, padded, width_of

_TRACE_LINES, _CHART_LINES = 3, 9
_SCATTER_CELLS, _SHADES = 56, " ·░▒▓█"
_BRAILLE_DOTS = np.array([[0x40, 0x04, 0x02, 0x01], [0x80, 0x20, 0x10, 0x08]])  # bottom to top


def _over_band(scale: Scale, line: str, band: Spans) -> Spans:
    """A rope lies behind the band, and the lines before it."""
    rope = [(*scale.rope, "·")] if scale.rope else []
    return [*rope, *band, *((at, at, line) for at in scale.lines)]


class Charts(Lettering):
    def _chart(self, columns: list[str], upright: Axis, ruler: list[str], xlabel: str) -> list[str]:
        margin = margin_of(upright)
        label = self.centred(xlabel, margin + 2, len(columns))
        return [*self.drawn(chart(columns, upright, ruler, margin)), *label]

    def ribbons(self, panel: Panel, ribbons: Ribbons, scale: Scale) -> list[str]:
        """Where a cell covers several estimates, its band spans them all."""
        upright, positions = Axis(scale.low, scale.high, _CHART_LINES), ribbons.positions
        axis = Axis(positions[0], positions[-1], self._style.width - margin_of(upright) - 2)
        ruler = self.ruler(axis, not np.any(positions % 1) and len(positions) < 20)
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

    def replicates(self, panel: Panel, curves: Replicates, scale: Scale) -> list[str]:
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
        return [*heading, *self._chart(columns, upright, self.ruler(axis), panel.xlabel)]

    def scatter(self, panel: Panel, dots: Scatter, scale: Scale) -> list[str]:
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
        lines = self._chart(columns, upright, self.ruler(axis), panel.xlabel)
        return [*self.heading(panel.ylabel), *lines]

    def traces(self, traces: Traces, xlabel: str, scale: Scale) -> list[str]:
        last = max(float(chain.iterations[-1]) for chain in traces.chains)
        labels = [f"{scale.high:.3g}", "", f"{scale.low:.3g}"]
        names = [printable(f"chain {name}") for name in traces.names]
        margin = max(map(len, [*names, *labels]))
        axis, lines = Axis(1, last, self._style.width - margin - 2), []
        (edge,) = self.drawn(["│"])
        for name, chain in zip(names, traces.chains, strict=True):
            labels[1] = name
            strip = self.drawn(self._strip(chain, axis, scale), "shade")
            lines += [f"{a:>{margin}} {edge}{b}" for a, b in zip(labels, strip, strict=True)]
        marks = axis.line([(at, at, "x") for at in traces.divergences.tolist()])
        footer = self.drawn([marks] * bool(marks.strip()), "doubt")
        footer += self.drawn(axis.ruler(axis.ticks(axis.cells // CELLS_PER_TICK, is_whole=True)))
        lines += [" " * (margin + 2) + line for line in footer]
        return lines + self.centred(xlabel, margin + 2, axis.cells)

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

    def ranks(self, ranks: Ranks) -> list[str]:
        repeat = max(1, min(3, (self._style.width - 12) // ranks.counts.shape[1]))
        rows = [bars(np.repeat(chain, repeat).tolist(), 2, self._style) for chain in ranks.counts]
        names, margin = map(printable, ranks.names), max(map(width_of, ranks.names))
        pairs = zip(names, self.drawn(rows, "shade"), strict=True)
        return [f"  chain {padded(name, margin)}  {row}" for name, row in pairs]

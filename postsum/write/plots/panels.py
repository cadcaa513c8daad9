"""Each kind of content, drawn on matplotlib's axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from postsum.analyses.pictures.picture import (
    Content,
    Curves,
    Density,
    Mark,
    Points,
    Ranks,
    Replicates,
    Ribbons,
    Rows,
    Scatter,
    Traces,
)
from postsum.arrays import Floats
from postsum.errors import PostsumError
from postsum.write.plots.look import (
    COLOURS,
    DARK,
    DIVERGENT,
    GREY,
    INK,
    LABEL_LETTERS,
    LETTER,
    LINE,
    PALE,
    Pen,
    RowHeights,
    filled,
)
from postsum.write.plots.scales import Scale, date_ticks

_MOST_FILLED = 8
_LARGEST = 1e300  # matplotlib overflows near the largest float
_FINEST = 1e-12  # the narrowest axis, as a share of its values
_LIFT = 0.02  # of a density above its interval


def _locator(inches: float, is_whole: bool = False) -> MaxNLocator:
    count = int(np.clip(inches * 2.2, 4, 9))
    return MaxNLocator(count, steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=2 - is_whole)


class Painter:
    """Draws on axes that will be about `size` inches."""

    def __init__(
        self, axes: Axes, scale: Scale, pens: list[Pen], size: tuple[float, float]
    ) -> None:
        self._axes, self._scale, self._pens, self._size = axes, scale, pens, size
        axes.xaxis.set_major_locator(_locator(size[0]))
        axes.yaxis.set_major_locator(_locator(size[1] * 1.2))

    def draw(self, content: Content) -> None:
        getattr(self, f"_{type(content).__name__.lower()}")(content)

    def _value_axis(self, is_upright: bool, margin: float = 0.04, least: float = 0) -> None:
        axes, (low, high, lines, rope, is_whole) = self._axes, self._scale
        if max(-low, high) > _LARGEST:
            message = f"A figure's axis cannot go beyond {_LARGEST:g}."
            raise PostsumError(message, "Plot its log, or leave out -o for the terminal.")
        pad = max(high * margin - low * margin, least) or max(abs(low) / 10, 0.1)
        pad = max(pad, _FINEST * abs(low))
        low, high = low - pad, high + pad
        (axes.set_ylim if is_upright else axes.set_xlim)(low, high)
        if is_whole:
            axis = axes.yaxis if is_upright else axes.xaxis
            axis.set_major_locator(_locator(self._size[is_upright] * 1.5, is_whole))
        for line in lines:
            draw = axes.axhline if is_upright else axes.axvline
            draw(line, color="#666666", lw=0.8, ls=(0, (4, 3)), zorder=1.5)
        if rope:
            span = axes.axhspan if is_upright else axes.axvspan
            span(max(rope[0], low), min(rope[1], high), color="#E8E8E8", lw=0, zorder=0)

    def _intervals(self, marks: Sequence[Mark], places: Floats, is_upright: bool) -> None:
        lines = self._axes.vlines if is_upright else self._axes.hlines
        is_crowded = is_upright and len(marks) > 12 * self._size[0]
        for colour in {mark.colour for mark in marks}:
            own = [n for n, mark in enumerate(marks) if mark.colour == colour]
            lower, low, median, high, upper = np.array([marks[n].estimate for n in own]).T
            pen, at, weight = self._pens[colour], places[own], 0.55 if is_crowded else 1
            lines(at, lower, upper, color=pen.colour, lw=1.0 * weight, zorder=3)
            lines(at, low, high, color=pen.colour, lw=2.6 * weight, zorder=3)
            point = (at, median) if is_upright else (median, at)
            look: dict[str, Any] = {"ms": 4.5 * weight, "mew": weight, "mfc": "white", "zorder": 4}
            self._axes.plot(*point, ls="", marker=pen.marker, color=pen.colour, **look)

    def _curve(self, mark: Mark, found: Density, alpha: float) -> None:
        pen, (x, y, _), estimate = self._pens[mark.colour], found, mark.estimate
        self._axes.plot(x, y, color=pen.colour, lw=1.1, ls=pen.dashes)
        inside = np.linspace(np.fmax(estimate.lower, x[0]), np.fmin(estimate.upper, x[-1]), len(x))
        self._axes.fill_between(
            inside, y.max() * found.relative(inside), color=pen.colour, alpha=alpha, lw=0
        )

    def _slab(self, mark: Mark, found: Density, base: float, factor: float, is_alone: bool) -> None:
        """With no strong outline, whose tails would pass for the interval."""
        colour, top = self._pens[mark.colour].colour, base + factor * found.y
        self._axes.fill_between(
            found.x, base, top, color=colour, alpha=0.3 if is_alone else 0.2, lw=0
        )
        if not is_alone:
            self._axes.plot(found.x, top, color=colour, lw=0.5)

    def _curves(self, curves: Curves) -> None:
        drawn = [(mark, mark.density) for mark in curves.marks if mark.density]
        bars = np.unique(np.concatenate([[], *(found.x for _, found in drawn if found.is_bars)]))
        step = np.diff(bars).min() if len(bars) > 1 else max(abs(bars).sum() / 10, 0.1)
        step = 1 if self._scale.is_whole else step
        filling = 0.8 if len(bars) > 1 else 0.15
        for number, (mark, found) in enumerate(drawn):
            colour, (lower, _, median, _, upper) = self._pens[mark.colour].colour, mark.estimate
            height = found.y.max() * found.relative(median)
            if found.is_bars:
                width, shift = filling * step / len(drawn), number - (len(drawn) - 1) / 2
                alphas = np.where((found.x < lower) | (found.x > upper), 0.0, 0.35)
                faces = [(colour, alpha) for alpha in alphas.tolist()]
                x, median = found.x + shift * width, median + shift * width
                self._axes.bar(x, found.y, width, color=faces, edgecolor=colour, lw=0.8)
            else:
                self._curve(mark, found, 0.25 if len(drawn) <= _MOST_FILLED else 0.05)
            self._axes.plot(
                [median, median], [0, height], color=colour, lw=1.1, solid_capstyle="butt"
            )
        self._axes.set_ylim(bottom=0)
        self._value_axis(False, 0.02, 0.7 * step if len(bars) else 0)
        if len(bars) == 1 and self._scale.low == self._scale.high:
            self._axes.set_xticks(bars)

    def _rows(self, rows: Rows) -> None:
        """The upright axis counts inches downwards."""
        pitch, slab, step, colours = RowHeights.of(rows)
        bases = pitch * (np.arange(len(rows.places)) + 0.5) + (slab - step * (len(colours) - 1)) / 2
        tallest = np.zeros(len(bases))
        for mark in rows.marks:
            tallest[mark.place] = max(
                tallest[mark.place], mark.density.y.max() if mark.density else 0
            )
        for mark in rows.marks:
            if found := mark.density:
                base, factor = bases[mark.place], -slab / tallest[mark.place]
                if found.is_bars:
                    tops = base - slab * found.y / found.y.max()
                    self._axes.vlines(found.x, base, tops, color=self._pens[mark.colour].colour)
                else:
                    self._slab(mark, found, base - _LIFT, factor, is_alone=len(colours) == 1)
        self.row_places = bases[[mark.place for mark in rows.marks]]
        self.row_places += step * np.searchsorted(colours, [mark.colour for mark in rows.marks])
        self._intervals(rows.marks, self.row_places, is_upright=False)
        middles = pitch * (np.arange(len(bases)) + 0.5)
        is_one_line = len(colours) == 1 and pitch < slab + 2 * LINE
        names = [filled(place, LABEL_LETTERS) for place in rows.places]
        self._axes.set_yticks(bases if is_one_line else middles, names)
        self._axes.set_ylim(pitch * len(bases) + 0.07, -0.03)
        self._axes.tick_params(axis="y", length=0)
        self._axes.spines["left"].set_visible(False)
        if colours[1:]:
            for edge in pitch * np.arange(1, len(bases)):
                self._axes.axhline(edge, color=GREY, lw=0.4, zorder=0)
        self._value_axis(False)

    def _points(self, points: Points) -> None:
        colours, count = sorted({mark.colour for mark in points.marks}), len(points.places)
        shifts = np.searchsorted(colours, [m.colour for m in points.marks]) - (len(colours) - 1) / 2
        places = [mark.place for mark in points.marks] + shifts * min(0.2, 0.7 / len(colours))
        self._intervals(points.marks, places, is_upright=True)
        self._axes.set_xlim(-0.6, count - 0.4)
        self._level_ticks(points.places)
        self._value_axis(True)
        if points.observed is not None:
            self._axes.bar(range(count), points.observed, 0.8, color=GREY, zorder=0.5)
            self._axes.set_ylim(bottom=0)

    def _level_ticks(self, places: Sequence[str]) -> None:
        """Wrapped if every word fits beneath its level, and otherwise slanted, or thinned out."""
        room = self._size[0] / len(places)
        longest = max(len(word) for place in places for word in place.split() or [""])
        lines = max(filled(place, room / LETTER - 1).count("\n") + 1 for place in places)
        are_numbers = all(place.strip("<=+-").isdigit() for place in places)
        if (longest + 1) * LETTER <= room and lines <= 6:
            names = [filled(place, room / LETTER - 1) for place in places]
            self._axes.set_xticks(range(len(places)), names)
            return
        needed = (longest + 1) * LETTER if are_numbers else 0.8 * LINE
        ticks = range(0, len(places), int(np.ceil(needed / room)))
        if are_numbers and places[-1].endswith("+"):  # a pooled tail must say so
            ticks = range((len(places) - 1) % ticks.step, len(places), ticks.step)
        slant: dict[str, Any] = {"rotation": 45 if room > 1.1 * LINE else 90, "ha": "right"}
        slant |= {"va": "center", "rotation_mode": "anchor"}
        letters = LABEL_LETTERS if room > 3 * LINE else 1000
        names = [filled(places[tick], letters) for tick in ticks]
        self._axes.set_xticks(ticks, names, **({} if are_numbers else slant))

    def _ribbons(self, ribbons: Ribbons) -> None:
        x = ribbons.positions
        colours = sorted({mark.colour for mark in ribbons.marks})
        for colour in colours:
            pen, marks = self._pens[colour], [m for m in ribbons.marks if m.colour == colour]
            lower, _, median, _, upper = np.array([mark.estimate for mark in marks]).T
            own = x[[mark.place for mark in marks]]
            alpha = 0.22 if len(colours) <= _MOST_FILLED else 0.07
            self._axes.fill_between(own, lower, upper, color=pen.colour, alpha=alpha, lw=0)
            if 1 < len(colours) <= _MOST_FILLED:  # where ribbons overlap, their edges tell
                edges = np.column_stack([lower, upper])
                self._axes.plot(own, edges, color=pen.colour, lw=0.4, ls=pen.dashes)
            self._axes.plot(own, median, color=pen.colour, lw=1.4, ls=pen.dashes)
            is_known = np.pad(np.isfinite(median), 1)
            is_alone = is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]  # no line would show it
            self._intervals(
                [m for m, lone in zip(marks, is_alone, strict=True) if lone], own[is_alone], True
            )
        self._axes.set_xlim(x[0], x[-1])
        if ribbons.is_dates:
            self._axes.set_xticks(*zip(*date_ticks(x, self._size[0] / LETTER), strict=True))
        else:
            self._axes.xaxis.set_major_locator(_locator(self._size[0], not np.any(x % 1)))
        self._value_axis(True)

    def _traces(self, traces: Traces) -> None:
        for chain, colour in zip(traces.chains, COLOURS, strict=False):
            zigzag = np.column_stack([chain.lows, chain.highs]).ravel()
            self._axes.plot(
                np.repeat(chain.iterations, 2), zigzag, color=colour, lw=0.4, alpha=0.75
            )
        if len(traces.divergences):
            step = max(1.0, traces.divergences[-1] // 500)  # finer than this, ticks only overlap
            marks, low = (
                np.unique(traces.divergences // step * step),
                self._axes.get_xaxis_transform(),
            )
            self._axes.plot(marks, 0 * marks + 0.025, "|", color="black", mew=0.7, transform=low)
        self._axes.margins(x=0.01)
        self._value_axis(True, 0.08)

    def _ranks(self, ranks: Ranks) -> None:
        spacing = max(2.0, 1.05 * ranks.counts.max())
        bases = spacing * np.arange(len(ranks.counts))[::-1]
        for chain, base, colour in zip(ranks.counts, bases, COLOURS, strict=False):
            edges = np.linspace(0, 1, len(chain) + 1)
            self._axes.stairs(base + chain, edges, baseline=base, fill=True, color=colour)
        self._axes.hlines(bases + 1, 0, 1, color="black", lw=0.6, linestyles="--")
        self._axes.set_yticks(bases + 0.5, [filled(name, LABEL_LETTERS) for name in ranks.names])
        self._axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])

    def _replicates(self, curves: Replicates) -> None:
        self._axes.plot(curves.x, curves.replicated.T, color=PALE, lw=0.5, alpha=0.7)
        self._axes.plot(curves.x, curves.observed, color=DARK, lw=1.6)
        self._axes.set_ylim(bottom=0)
        self._value_axis(False, 0.0)

    def _scatter(self, dots: Scatter) -> None:
        """The many are drawn as one image, which keeps an SVG or PDF small."""
        x, y, is_divergent = dots
        alpha = float(np.clip(800 / len(x), 0.2, 0.7))
        usual = x[~is_divergent], y[~is_divergent]
        self._axes.plot(*usual, "o", color=INK, ms=2, mew=0, alpha=alpha, rasterized=True)
        self._axes.plot(x[is_divergent], y[is_divergent], "x", color=DIVERGENT, ms=3.5, mew=0.8)
        self._value_axis(False)

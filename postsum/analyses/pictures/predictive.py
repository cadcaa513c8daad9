"""`--kind ppc`: what was observed, beside what the model replicates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from postsum.analyses.pictures.arrange import Level, in_order, levels_on
from postsum.analyses.pictures.estimates import curves_panel
from postsum.analyses.pictures.picture import (
    MOST_PANELS,
    Mark,
    Panel,
    Picture,
    Points,
    Replicates,
)
from postsum.analyses.pictures.survey import (
    CURVE_POINTS,
    density_of,
    estimate_fields,
    estimates_in,
    evenly_drawn,
    first_rows,
    left_out,
    surveyed,
)
from postsum.arrays import Bools, Floats, Ints, batches
from postsum.commands import Plot
from postsum.draws.draws import Draws
from postsum.engine.block import Block, Layout
from postsum.errors import PostsumError
from postsum.expressions.align import aligned
from postsum.expressions.dimension import CATEGORY
from postsum.expressions.quantity import Quantity, concatenated
from postsum.quantities.selection import Resolver, Selected
from postsum.statistics import density
from postsum.statistics.sample import Sample
from postsum.text import counted, number_label

_CURVES, _FEWEST_CURVES, _KEPT_VALUES = 50, 5, 10_000_000
_MOST_BARS = 30
_MOST_COUNT = 100  # whole numbers that spread wider than this are drawn as a curve
# A curve keeps its height at the ends of its range, where one value of few would make a spike.
_FEWEST_AT_A_BOUND, _MARGIN = 30, 0.15
_POOLED_TAIL = 0.01
_USAGE = "Give the replicates and then the observed values: y_rep y --data data.csv --kind ppc."


class _Group(NamedTuple):
    title: str
    rows: Ints


def ppc(resolver: Resolver, request: Plot) -> Picture:
    selected = resolver.load()
    replicates, observed, name = _paired(selected)
    label = request.glossary.of(name, {})
    if not replicates.shape.own:
        return _statistics(request, selected, replicates, observed, label)
    replicates = replicates.kept() if replicates.traits.is_random else replicates
    groups = _groups(resolver, request, replicates, np.isfinite(observed))
    moments = concatenated([resolver.applied(name, replicates) for name in ("mean", "sd")])
    report = surveyed(request, selected, moments).report
    draws, shown = selected.draws, groups[:MOST_PANELS]
    count = int(np.clip(_KEPT_VALUES // replicates.size, _FEWEST_CURVES, _CURVES))
    chosen = evenly_drawn(draws.weights, draws.count, count)
    some = np.vstack([block[:, chosen] for block in replicates.blocks(draws)])
    rows = np.concatenate([group.rows for group in shown])
    pooled = np.append(observed[rows], some[rows][np.isfinite(some[rows])])
    if (edges := _bar_edges(pooled, observed[rows])) is not None:
        bars = (_bars(request, draws, replicates, observed, g.rows, edges) for g in shown)
        panels = [Panel(points, xlabel=label, ylabel="Count") for points in bars]
    else:
        low, high = _range(pooled, observed[rows])
        if min(len(group.rows) for group in shown) < _FEWEST_AT_A_BOUND:
            low, high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
        curves = (_curves(observed[g.rows], some[g.rows], low, high) for g in shown)
        panels = [Panel(content, xlabel=label, ylabel="Density") for content in curves]
    panels = [panel._replace(title=g.title) for panel, g in zip(panels, shown, strict=True)]
    notes = [f"Left out {counted(len(groups) - len(shown), 'more panel')}."] * (
        len(groups) > len(shown)
    )
    if missing := np.count_nonzero(~np.isfinite(observed)):
        notes.append(f"Left out {counted(int(missing), 'row')} with no observed value.")
    return Picture(report, panels, notes=notes)


def _paired(selected: Selected) -> tuple[Quantity, Floats, str]:
    """The replicates, the observed value for each of their rows, and its name."""
    if len(selected.quantities) != 2:
        raise PostsumError("--kind ppc needs two quantities.", _USAGE)
    given, seen = selected.quantities
    if given.is_fixed:
        raise PostsumError(
            f"{given.text} is the same in every draw, so it replicates nothing.", _USAGE
        )
    if bool(given.shape.own) != bool(seen.shape.own) or given.shape.own.size != seen.shape.own.size:
        sizes = [counted(quantity.shape.own.size, "value") for quantity in (given, seen)]
        raise PostsumError(f"{given.text} has {sizes[0]}, and {seen.text} has {sizes[1]}.", _USAGE)
    replicates, observed = aligned([given, seen])
    if observed.is_fixed:
        return replicates._replace(text=given.text), observed.fixed_values(), seen.text
    ends = [(block.min(axis=1), block.max(axis=1)) for block in observed.blocks(selected.draws)]
    least, most = np.hstack(ends)
    if not np.array_equal(least, most, equal_nan=True):
        raise PostsumError(f"{seen.text} differs between draws, so it was not observed.", _USAGE)
    return replicates._replace(text=given.text), least, seen.text


def _statistics(
    request: Plot, selected: Selected, replicates: Quantity, observed: Floats, label: str
) -> Picture:
    """A single figure, such as `sd(y)`, is a line across the density of its replicates."""
    if request.facet:
        raise PostsumError(f"--facet has no use here: {replicates.text} is a single value.")
    report, found, drawn = surveyed(
        request, selected, first_rows(replicates, MOST_PANELS), density_of
    )
    panels = [
        curves_panel(
            [Mark(found[row], row=row, density=drawn[row])],
            request.glossary.of(name, report.dimensions),
            Panel(None, lines=[value] if np.isfinite(value := observed[row]) else []),
        )
        for row, name in enumerate(report["name"].tolist())
    ]
    report.landmarks = [*report.landmarks, *observed[: len(panels)].tolist()]
    notes = [f"The upright broken line is the observed {label}."]
    return Picture(report, panels, notes=notes + left_out(replicates.size - len(panels)))


def _groups(
    resolver: Resolver, request: Plot, replicates: Quantity, is_seen: Bools
) -> list[_Group]:
    """A panel for each level of --facet, at each point of any grid."""
    names = [dimension.name for dimension in replicates.shape.grid.dimensions]
    names = list(dict.fromkeys([*names, *filter(None, [request.facet])]))
    rows = np.flatnonzero(is_seen)
    if not len(rows):
        raise PostsumError("No observed value is a finite number.", _USAGE)
    groups = [_Group("", rows)]
    for name in names:
        levels = levels_on(replicates, name, resolver.scope, request.glossary)
        groups = [part for group in groups for part in _split(group, levels)]
    return groups


def _split(group: _Group, levels: list[Level]) -> Iterator[_Group]:
    members: dict[str, list[int]] = {}
    for row in group.rows.tolist():
        members.setdefault(levels[row].text, []).append(row)
    for level in in_order([levels[rows[0]] for rows in members.values()]):
        title = ", ".join(filter(None, [group.title, level.described]))
        yield _Group(title, np.array(members[level.text]))


class _Edges(NamedTuple):
    """A bar for each whole number from `low` to `high`. The end bars take whatever is beyond."""

    low: float
    high: float

    def bars_of(self, values: Floats) -> Ints:
        """A NaN goes to one more bar, which is not drawn."""
        places = np.clip(values, self.low, self.high) - self.low
        return np.nan_to_num(places, nan=self.high - self.low + 1).astype(np.intp)


def _bar_edges(pooled: Floats, observed: Floats) -> _Edges | None:
    if np.any(pooled % 1):
        return None
    low, high = pooled.min(), pooled.max()
    if high - low >= _MOST_BARS:
        low, high = np.quantile(observed, [_POOLED_TAIL, 1 - _POOLED_TAIL], method="nearest")
    if np.median(observed) - low < _MOST_BARS / 2:  # most are small, and a long tail is pooled
        high = min(high, low + _MOST_BARS)
    return _Edges(low, high) if high - low <= _MOST_COUNT else None


def _bars(
    request: Plot, draws: Draws, replicates: Quantity, observed: Floats, rows: Ints, edges: _Edges
) -> Points:
    """How often each value occurs in each draw's replicate, over all the draws."""
    size = int(edges.high - edges.low) + 1
    counts = np.zeros((size + 1) * draws.count)
    least, most = observed[rows].min(), observed[rows].max()
    for block in replicates.only(rows).blocks(draws):
        cells = edges.bars_of(block) * draws.count + np.arange(draws.count)
        counts += np.bincount(cells.ravel(), minlength=len(counts))
        least, most = (
            np.fmin.reduce(block, None, initial=least),
            np.fmax.reduce(block, None, initial=most),
        )
    counts = counts.reshape(size + 1, draws.count)[:size]
    measures = {name: f.measure for name, f in estimate_fields(request).items() if f.measure}
    blocks = [Block(counts[some], Layout.of(draws, request)) for some in batches(size, draws.count)]
    figures = {name: np.concatenate(list(map(m, blocks))) for name, m in measures.items()}
    marks = [Mark(found, place) for place, found in enumerate(estimates_in(figures, request))]
    places = [request.glossary.level(CATEGORY, number_label(edges.low + n)) for n in range(size)]
    places[0] = "<=" * bool(least < edges.low) + places[0]
    places[-1] += "+" * bool(most > edges.high)
    seen = np.bincount(edges.bars_of(observed[rows]), minlength=size).astype(float)
    return Points(marks, places, seen)


def _range(pooled: Floats, observed: Floats) -> tuple[float, float]:
    """That of both, less any tail so long that it would flatten the rest."""
    lows, highs = zip(
        *(density.visible_range(Sample(v[None])) for v in (pooled, observed)), strict=True
    )
    low, high = float(np.min(lows)), float(np.max(highs))
    return (low, high) if low < high else (low - max(1, abs(low)), high + max(1, abs(high)))


def _curves(observed: Floats, replicated: Floats, low: float, high: float) -> Replicates:
    def curve(values: Floats) -> Floats:
        if not len(values := values[np.isfinite(values)]):
            return np.zeros(CURVE_POINTS)
        shares = density.smooth_curve(Sample(values[None]), low, high, CURVE_POINTS)
        return np.nan_to_num(shares * CURVE_POINTS / (high - low))

    x = np.linspace(low, high, CURVE_POINTS)
    return Replicates(x, curve(observed), np.array([curve(one) for one in replicated.T]))

"""`plot`: the few numbers that a picture needs, whether a terminal or a file will show it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import (
    INTERVAL,
    Outcome,
    basis_of,
    columns_of,
    diagnosed_report,
    interval_fields,
    interval_figures,
    measures_of,
    survey,
)
from postsum.arrays import Array, Floats
from postsum.commands import Plot
from postsum.draws.draws import Fit
from postsum.draws.names import DIVERGENT
from postsum.engine.block import Block
from postsum.engine.intervals import interval_name
from postsum.errors import PostsumError, chosen
from postsum.fields import FIELDS
from postsum.quantities.selection import Resolver, joined
from postsum.report import Report
from postsum.statistics import density, peaks
from postsum.statistics.ranks import mean_ranks

_CURVE_POINTS = 256
_TRACE_POINTS = 300
_RANK_BINS = 20
_MOST_BARS = 60


class Density(NamedTuple):
    """The share of the draws at each point of a curve, or at each value if `is_bars`."""

    x: Floats
    y: Floats
    is_bars: bool


class Trace(NamedTuple):
    """One chain, as the least and the greatest draw in each stretch of iterations."""

    iterations: Floats
    lows: Floats
    highs: Floats


class Picture(NamedTuple):
    """`panels` has an entry for each row of the report: None if there is nothing to draw.

    It is a Density; the inner interval of a forest; a Trace for each chain; or `(chain, bin)`
    counts of ranks, as multiples of the even count. `divergences` are iterations.
    """

    kind: str
    report: Report
    panels: Array
    divergences: Floats
    left_out: int


def _density(block: Block, row: int) -> Density | None:
    is_finite = np.isfinite(block.sample.values[row])
    if not is_finite.any():
        return None
    is_whole_block = block.rows == 1 and is_finite.all()  # then its sort is at hand
    sample = block.sample if is_whole_block else block.sample.where(row, is_finite)
    if peaks.is_discrete(sample)[0] and sample.distinct[0] <= _MOST_BARS:
        return Density(*peaks.value_shares(sample, 0), is_bars=True)
    (low,), (high,) = density.visible_range(sample)
    if not 0 < high - low < np.inf:
        return Density(np.array([low]), np.ones(1), is_bars=True)
    heights = density.smooth_curve(sample, low, high, _CURVE_POINTS)
    return Density(np.linspace(low, high, _CURVE_POINTS), heights, is_bars=False)


def _inner_interval(block: Block, row: int) -> tuple[float, float]:
    return block.sample.quantile(0.25)[row], block.sample.quantile(0.75)[row]


def _by_chain(block: Block, values: Floats) -> list[Floats]:
    return np.split(values, block.layout.chains.starts[1:])


def _traces(block: Block, row: int) -> list[Trace] | None:
    values = np.where(np.isfinite(block.raw.values[row]), block.raw.values[row], np.nan)
    points = max(2, min(_TRACE_POINTS, 4 * _TRACE_POINTS // block.layout.chains.count))
    traces = []
    for chain in _by_chain(block, values):
        starts = np.unique(np.linspace(0, len(chain), points, endpoint=False).astype(np.intp))
        traces.append(
            Trace(
                np.linspace(1, len(chain), len(starts)),
                np.fmin.reduceat(chain, starts),
                np.fmax.reduceat(chain, starts),
            )
        )
    return None if np.isnan(values).all() else traces


def _rank_counts(block: Block, row: int) -> Floats:
    """Against the pooled counts, so that ties do not look like trouble."""
    ordered, order = block.raw.sorted_with_order
    ranks = mean_ranks(ordered[row : row + 1], order[row : row + 1] - row * block.raw.size)[0]
    bins = ((ranks - 0.5) * _RANK_BINS / len(ranks)).astype(np.intp)
    shares = np.array(
        [np.bincount(c, minlength=_RANK_BINS) / len(c) for c in _by_chain(block, bins)]
    )
    pooled = np.bincount(bins, minlength=_RANK_BINS) / len(bins)
    return np.asarray(np.nan_to_num(shares / pooled))


class _Kind(NamedTuple):
    panel: Callable[[Block, int], object]
    most: int
    needs_chains: bool = False


KINDS = {
    "density": _Kind(_density, 24),
    "forest": _Kind(_inner_interval, 60),
    "trace": _Kind(_traces, 24, needs_chains=True),
    "rank": _Kind(_rank_counts, 24, needs_chains=True),
}


def plot(fit: Fit, request: Plot) -> Outcome:
    kind = request.kind
    panel, most, needs_chains = chosen(KINDS, kind, "--kind")
    ends = interval_fields(request.level, request.method)
    fields = {"median": FIELDS["median"]} | {name: ends[name] for name in INTERVAL}
    selected = Resolver(fit, request).load()
    draws, everything = selected.draws, joined(selected.quantities)
    if needs_chains and draws.exact:
        raise PostsumError(
            f"An exact table has no chains for --kind {kind}.", "Use density or forest."
        )
    count = min(most, everything.size)
    quantity = everything.only(np.arange(count))

    def panels(block: Block) -> Array:
        drawn = (None if block.has_nan[row] else panel(block, row) for row in range(block.rows))
        return np.fromiter(drawn, object, block.rows)

    figures = survey(draws, quantity, measures_of(fields) | {"panel": panels}, request)
    figures |= interval_figures(count, request.level, request.method)
    columns = columns_of(fields, figures, basis_of(figures, draws.exact))
    report = diagnosed_report(request, selected, quantity.names(), columns, figures)
    report.intervals = [interval_name(request.level, request.method)] * count
    divergent = draws.column(DIVERGENT)
    chains = [] if divergent is None else draws.by_chain(divergent)
    iterations = np.unique(
        np.concatenate([[], *(np.flatnonzero(chain > 0) + 1 for chain in chains)])
    )
    picture = Picture(kind, report, figures["panel"], iterations, everything.size - count)
    return Outcome(report, picture=picture)

"""Plots of how the sampler went: traces, ranks, and pairs with their divergences."""

from collections.abc import Callable

import numpy as np

from postsum.analyses.pictures.estimates import curves_panel
from postsum.analyses.pictures.picture import (
    MOST_CHAINS,
    MOST_PANELS,
    Content,
    Legend,
    Mark,
    Panel,
    Picture,
    Ranks,
    Scatter,
    Trace,
    Traces,
)
from postsum.analyses.pictures.survey import (
    Surveyed,
    density_of,
    evenly_drawn,
    first_rows,
    left_out,
    surveyed,
)
from postsum.arrays import Bools, Floats
from postsum.commands import Plot
from postsum.draws.draws import Draws
from postsum.draws.names import DIVERGENT
from postsum.engine.block import Block
from postsum.errors import PostsumError
from postsum.quantities.selection import Resolver, Selected, joined
from postsum.statistics.ranks import mean_ranks
from postsum.text import counted

_TRACE_POINTS = 500
_RANK_BINS = 20
_MOST_PAIRED = 8
_MOST_DOTS = 4000


def trace(resolver: Resolver, request: Plot) -> Picture:
    selected = _sampled(resolver, request)
    chains = selected.draws.by_chain(_is_divergent(selected.draws).astype(float))[:MOST_CHAINS]
    iterations = np.unique(np.concatenate([np.flatnonzero(chain) + 1 for chain in chains]))

    def traces(block: Block, row: int) -> Traces | None:
        values = np.where(np.isfinite(block.raw.values[row]), block.raw.values[row], np.nan)
        own = [_trace(chain) for chain in _by_chain(block, values)]
        return (
            None
            if all(np.isnan(t.lows).all() for t in own)
            else Traces(own, iterations.astype(float))
        )

    picture = _by_chains(request, selected, traces, Panel(None, xlabel="Iteration", ylabel="Value"))
    return picture._replace(legend=Legend([str(n + 1) for n in range(len(chains))], "Chain"))


def rank(resolver: Resolver, request: Plot) -> Picture:
    panel = Panel(None, xlabel="Rank among all draws", ylabel="Chain")
    return _by_chains(request, _sampled(resolver, request), _ranks, panel)


def _sampled(resolver: Resolver, request: Plot) -> Selected:
    selected = resolver.load()
    if selected.draws.exact:
        message = f"An exact table has no chains for --kind {request.kind}."
        raise PostsumError(message, "Use density or forest.")
    return selected


def _is_divergent(draws: Draws) -> Bools:
    column = draws.column(DIVERGENT)
    return np.zeros(draws.count, bool) if column is None else column > 0


def _by_chains(
    request: Plot, selected: Selected, draw: Callable[[Block, int], Content | None], axes: Panel
) -> Picture:
    draws, everything = selected.draws, joined(selected.quantities)
    found = surveyed(request, selected, first_rows(everything, MOST_PANELS), draw)
    panels = [
        axes._replace(content=content, title=label, scale=str(row))
        for row, (label, content) in enumerate(
            zip(_labels(found, request), found.drawn, strict=True)
        )
    ]
    notes = left_out(everything.size - len(panels))
    if (more := len(draws.chain_lengths) - MOST_CHAINS) > 0:
        notes.append(f"Left out {counted(more, 'more chain')}.")
    if draws.weights is not None:
        notes.append("This describes the sampler, so the weights play no part.")
    return Picture(found.report, panels, notes=notes)


def _labels(found: Surveyed, request: Plot) -> list[str]:
    return [request.glossary.of(name, found.report.dimensions) for name in found.report["name"]]


def _by_chain(block: Block, values: Floats) -> list[Floats]:
    return np.split(values, block.layout.chains.starts[1:])[:MOST_CHAINS]


def _trace(chain: Floats) -> Trace:
    starts = np.unique(np.linspace(0, len(chain), _TRACE_POINTS, endpoint=False).astype(np.intp))
    iterations = np.linspace(1, len(chain), len(starts))
    return Trace(iterations, np.fmin.reduceat(chain, starts), np.fmax.reduceat(chain, starts))


def _ranks(block: Block, row: int) -> Ranks:
    """Against the pooled counts, so that ties do not look like trouble."""
    ordered, order = block.raw.sorted_with_order
    ranks = mean_ranks(ordered[row : row + 1], order[row : row + 1] - row * block.raw.size)[0]
    bins = ((ranks - 0.5) * _RANK_BINS / len(ranks)).astype(np.intp)
    shares = [np.bincount(c, minlength=_RANK_BINS) / len(c) for c in _by_chain(block, bins)]
    pooled = np.bincount(bins, minlength=_RANK_BINS) / len(bins)
    return Ranks(np.nan_to_num(np.array(shares) / pooled))


def pairs(resolver: Resolver, request: Plot) -> Picture:
    """Each density on the diagonal, and beneath it each pair of quantities."""
    selected = _sampled(resolver, request)
    draws, everything = selected.draws, joined(selected.quantities)
    if everything.size < 2:
        message = f"--kind pairs needs two quantities, and has only {everything.name(0)}."
        raise PostsumError(message, "Name another, or an array.")
    quantity = first_rows(everything, _MOST_PAIRED)
    found = surveyed(request, selected, quantity, density_of)
    is_divergent = _is_divergent(draws)
    divergent = np.flatnonzero(is_divergent)
    shown = np.union1d(
        evenly_drawn(draws.weights, draws.count, _MOST_DOTS),
        divergent[evenly_drawn(None, len(divergent), _MOST_DOTS)],
    )
    values = np.vstack([block[:, shown] for block in quantity.blocks(draws)])
    labels, panels = _labels(found, request), []
    for row, label in enumerate(labels):
        for column in range(row):
            x, y = values[column], values[row]
            kept = np.isfinite(x) & np.isfinite(y)
            dots = Scatter(x[kept], y[kept], is_divergent[shown][kept]) if kept.any() else None
            panel = Panel(dots, xlabel=labels[column], ylabel=label, scale=str(column))
            panels.append(panel._replace(cell=(row, column)))
        mark = Mark(found.estimates[row], row=row, density=found.drawn[row])
        panels.append(
            curves_panel([mark], label, Panel(None, label, scale=str(row), cell=(row, row)))
        )
    notes = [f"Showing {len(shown):,} of the draws."] * (len(shown) < draws.count)
    if draws.weights is not None:
        notes.append("They are chosen by their weights.")
    return Picture(found.report, panels, notes=notes + left_out(everything.size - len(labels)))

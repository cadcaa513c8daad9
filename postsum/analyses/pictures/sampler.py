"""Plots of how the sampler went: traces, ranks, and pairs with their divergences."""

from collections.abc import Callable
from itertools import zip_longest
from typing import TypeVar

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
from postsum.draws.several import Member, PairedDraws
from postsum.engine.block import Block
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity
from postsum.quantities.selection import Resolver, Selected, joined
from postsum.statistics.ranks import mean_ranks
from postsum.text import counted

T = TypeVar("T")
_TRACE_POINTS = 500
_RANK_BINS = 20
_MOST_PAIRED = 8
_MOST_DOTS = 4000


def trace(resolver: Resolver, request: Plot) -> Picture:
    def content(chains: list[Trace], draws: Draws) -> Traces:
        by_chain = draws.by_chain(_is_divergent(draws).astype(float))[:MOST_CHAINS]
        iterations = np.unique(np.concatenate([np.flatnonzero(one) + 1 for one in by_chain]))
        return Traces(chains, _chain_names(draws), iterations.astype(float))

    axes = Panel(None, xlabel="Iteration", ylabel="Value")
    picture = _by_chains(request, _sampled(resolver, request), _traces, content, axes)
    names = [p.content.names for p in picture.panels if isinstance(p.content, Traces)]
    # Named fits may number their chains differently.
    shared = ["/".join(dict.fromkeys(filter(None, alike))) for alike in zip_longest(*names)]
    return picture._replace(legend=Legend(shared, "Chain"))


def rank(resolver: Resolver, request: Plot) -> Picture:
    def content(counts: Floats, draws: Draws) -> Ranks:
        return Ranks(counts, _chain_names(draws))

    axes = Panel(None, xlabel="Rank among all draws", ylabel="Chain")
    return _by_chains(request, _sampled(resolver, request), _rank_counts, content, axes)


def _chain_names(draws: Draws) -> list[str]:
    """The input's own, as the notices have them."""
    return list(map(draws.chain_label, range(min(len(draws.chain_lengths), MOST_CHAINS))))


def _members(draws: Draws, quantity: Quantity, row: int) -> list[Member]:
    """The named fits that a row comes from."""
    if not isinstance(draws, PairedDraws) or quantity.fits is None:
        return []
    return draws.among(int(quantity.fits[row]))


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
    request: Plot,
    selected: Selected,
    draw: Callable[[Block, int], T | None],
    content: Callable[[T, Draws], Content],
    axes: Panel,
) -> Picture:
    everything = joined(selected.quantities)
    quantity, sources = first_rows(everything, MOST_PANELS), []
    for row in range(quantity.size):
        members = _members(selected.draws, quantity, row)
        if members[1:]:
            message = f"{quantity.name(row)} joins several fits, so it has no chains of its own."
            raise PostsumError(message, "Plot each fit's quantity, or use --kind density.")
        sources.append(members[0].draws if members else selected.draws)
    found = surveyed(request, selected, quantity, draw)
    panels = [
        axes._replace(
            content=None if drawn is None else content(drawn, draws), title=label, scale=label
        )
        for label, drawn, draws in zip(_labels(found, request), found.drawn, sources, strict=True)
    ]
    notes = left_out(everything.size - len(panels))
    if (more := max(len(draws.chain_lengths) for draws in sources) - MOST_CHAINS) > 0:
        notes.append(f"Left out {counted(more, 'more chain')}.")
    if any(draws.weights is not None for draws in sources):
        notes.append("This describes the sampler, so the weights play no part.")
    return Picture(found.report, panels, notes=notes)


def _labels(found: Surveyed, request: Plot) -> list[str]:
    return [request.glossary.of(name, found.report.dimensions) for name in found.report["name"]]


def _by_chain(block: Block, values: Floats) -> list[Floats]:
    return np.split(values, block.layout.chains.starts[1:])[:MOST_CHAINS]


def _traces(block: Block, row: int) -> list[Trace] | None:
    values = np.where(np.isfinite(block.raw.values[row]), block.raw.values[row], np.nan)
    chains = [_trace(chain) for chain in _by_chain(block, values)]
    return None if all(np.isnan(chain.lows).all() for chain in chains) else chains


def _trace(chain: Floats) -> Trace:
    starts = np.unique(np.linspace(0, len(chain), _TRACE_POINTS, endpoint=False).astype(np.intp))
    iterations = np.linspace(1, len(chain), len(starts))
    return Trace(iterations, np.fmin.reduceat(chain, starts), np.fmax.reduceat(chain, starts))


def _rank_counts(block: Block, row: int) -> Floats:
    """Against the pooled counts, so that ties do not look like trouble."""
    ordered, order = block.raw.sorted_with_order
    ranks = mean_ranks(ordered[row : row + 1], order[row : row + 1] - row * block.raw.size)[0]
    bins = ((ranks - 0.5) * _RANK_BINS / len(ranks)).astype(np.intp)
    shares = [np.bincount(c, minlength=_RANK_BINS) / len(c) for c in _by_chain(block, bins)]
    pooled = np.bincount(bins, minlength=_RANK_BINS) / len(bins)
    return np.asarray(np.nan_to_num(np.array(shares) / pooled))


def pairs(resolver: Resolver, request: Plot) -> Picture:
    """Each density on the diagonal, and beneath it each pair of quantities."""
    selected = _sampled(resolver, request)
    draws, everything = selected.draws, joined(selected.quantities)
    if everything.size < 2:
        message = f"--kind pairs needs two quantities, and has only {everything.name(0)}."
        raise PostsumError(message, "Name another, or an array.")
    quantity = first_rows(everything, _MOST_PAIRED)
    found = surveyed(request, selected, quantity, density_of)
    is_divergent = np.tile(_is_divergent(draws), (quantity.size, 1))
    for row in range(quantity.size):
        for member in _members(draws, quantity, row):
            is_divergent[row] |= _is_divergent(member.draws)[member.rows]
    divergent = np.flatnonzero(is_divergent.any(axis=0))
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
            marked = (is_divergent[column] | is_divergent[row])[shown]
            dots = Scatter(x[kept], y[kept], marked[kept]) if kept.any() else None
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

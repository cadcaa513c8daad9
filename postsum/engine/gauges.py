"""What each diagnostic measures in the evidence. Their limits and words are in `diagnostics`."""

from collections.abc import Callable

import numpy as np

from postsum.arrays import Array, Floats
from postsum.engine import run_facts
from postsum.engine.block import Block
from postsum.engine.grid_axes import grid_axes
from postsum.engine.judge import Evidence, Measured
from postsum.fields import MAX_RHAT
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.grids import GridAxis
from postsum.text import counted, listed

FEWEST_DRAWS = 100
_MOST_RHAT_BY_CHANCE = 1.05
_FALSE_ALARMS = 0.001  # the share of healthy fits that R-hat may fail, however many their variables
Measuring = Callable[[Evidence], Measured | None]


def of_rows(figure: str) -> Measuring:
    def measure(evidence: Evidence) -> Measured | None:
        if figure not in evidence.figures:
            return None
        return Measured(evidence.figures[figure].astype(float), evidence.names, are_rows=True)

    return measure


def _called(evidence: Evidence, chain: int) -> str:
    return f"chain {evidence.draws.chain_label(chain)}"


def of_chains(evidence: Evidence, values: Array | None) -> Measured | None:
    names = [_called(evidence, chain) for chain in range(len(evidence.draws.chain_lengths))]
    return None if values is None else Measured(values.astype(float), names)


def _run(value: float, where: str = "", detail: str = "") -> Measured:
    return Measured(np.array([value], float), [where], detail=detail)


def rhat_chance(block: Block, rhat: Floats) -> Floats:
    """How likely chance alone is to give a high R-hat: 0 if it is no excuse, NaN if none is due."""
    limits = block.layout.limits
    chance = np.where(rhat > MAX_RHAT, 0, np.nan)
    rows = np.flatnonzero((rhat > MAX_RHAT) & (rhat < _MOST_RHAT_BY_CHANCE))
    if len(rows) and limits.max_rhat is None and not limits.superchains:
        rows = rows[~(np.fmin(block.ess_bulk, block.ess_tail)[rows] < limits.min_ess)]
        if len(rows):
            chance[rows] = block.like(block.raw.values[rows]).mixing.rhat_chance
    return chance


def rhat(evidence: Evidence) -> Measured:
    figures, judged = evidence.figures, max(evidence.among, len(evidence.names), 1)
    by_chance = figures["rhat_chance"] > _FALSE_ALARMS / judged
    return Measured(figures["rhat"], evidence.names, True, by_chance, counted(judged, "variable"))


def of_ess(figure: str) -> Measuring:
    """Chains of a superchain that are too short for an ESS count as one draw each."""

    def measure(evidence: Evidence) -> Measured:
        ess = evidence.figures[figure]
        if evidence.limits.superchains:
            is_short = evidence.figures["shortest_chain"] < FEWEST_PER_CHAIN
            ess = np.where(is_short, len(evidence.draws.chain_lengths), ess)
        return Measured(ess, evidence.names, are_rows=True)

    return measure


def too_few(evidence: Evidence) -> Measured:
    size, shortest = evidence.figures["size"], evidence.figures["shortest_chain"]
    is_few = size < FEWEST_DRAWS
    is_short = (shortest < FEWEST_PER_CHAIN) & (not evidence.limits.superchains)
    causes = []
    if is_few.any():
        causes.append(f"The figures rest on as few as {counted(int(size.min()), 'draw')}.")
    if is_short.any():
        causes.append(f"A chain has under {FEWEST_PER_CHAIN} draws, so there are no diagnostics.")
    flags = (is_few | is_short).astype(float)
    return Measured(flags, evidence.names, are_rows=True, detail=" ".join(causes))


def never_moved(evidence: Evidence) -> Measured:
    is_still = evidence.is_whole_fit and bool(evidence.figures["is_constant"].all())
    return _run(is_still and not run_facts.has_moved(evidence.draws))


def interleaved(evidence: Evidence) -> Measured:
    chains = run_facts.interleaved_chains(evidence.draws)
    return _run(chains, detail=str(chains))


def missing(evidence: Evidence) -> Measured:
    figures = evidence.figures
    return Measured(figures["missing"], evidence.names, are_rows=True, excused=~figures["is_null"])


def divergences(evidence: Evidence) -> Measured | None:
    found = of_chains(evidence, run_facts.divergences(evidence.draws))
    return found and found._replace(detail=f"{evidence.draws.count:,}")


def most_divergences(evidence: Evidence) -> int:
    return evidence.limits.max_divergences.of(evidence.draws.count)


def accepted_divergences(evidence: Evidence) -> Measured | None:
    found = divergences(evidence)
    return found if found and found.values.sum() <= most_divergences(evidence) else None


def incomplete(evidence: Evidence) -> Measured | None:
    run = evidence.draws.run
    if not (run.has_settings or run.incomplete):
        return None
    return _run(len(run.incomplete), _shortest_chain(evidence), listed(run.incomplete, width=300))


def _shortest_chain(evidence: Evidence) -> str:
    return _called(evidence, int(np.argmin(evidence.draws.chain_lengths)))


def unequal(evidence: Evidence) -> Measured | None:
    if evidence.draws.run.independent:
        return None
    least, most = min(evidence.draws.chain_lengths), max(evidence.draws.chain_lengths)
    return _run(most - least, _shortest_chain(evidence), f"from {least:,} to {most:,}")


def copies(evidence: Evidence) -> Measured | None:
    if len(evidence.draws.chain_lengths) == 1:
        return None
    groups = run_facts.duplicate_chains(evidence.draws)
    copies = "; ".join(listed(list(map(evidence.draws.chain_label, group))) for group in groups[:4])
    first = _called(evidence, groups[0][1]) if groups else ""
    return _run(sum(len(group) - 1 for group in groups), first, copies)


def approximate(evidence: Evidence) -> Measured | None:
    run = evidence.draws.run
    is_known = run.has_settings or run_facts.divergences(evidence.draws) is not None
    if not (is_known or run.approximation):
        return None
    return _run(run.approximation is not None, run.approximation or "")


def of_weights(figure: Callable[[Floats], float]) -> Measuring:
    def measure(evidence: Evidence) -> Measured | None:
        weights = evidence.draws.weights
        roles = evidence.draws.decisions.roles
        column = next((name for name in roles if roles[name].endswith("weight")), ".log_weight")
        return None if weights is None else _run(figure(weights), column)

    return measure


def of_grid(is_faulty: Callable[[GridAxis], bool]) -> Measuring:
    def measure(evidence: Evidence) -> Measured:
        axes = grid_axes(evidence.draws)
        return Measured(np.array([*map(is_faulty, axes.values())], float), list(axes), True)

    return measure


def heavy_k(block: Block) -> Floats:
    """Only tails that might be heavy are fitted. The others pass with no figure."""
    return np.fmax(block.pareto_k(only_heavy=True), np.where(block.ess_tail > 0, -np.inf, np.nan))

"""Pareto-smoothed importance sampling (Vehtari et al. 2024), as R's loo implements it."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.chains import Chains
from postsum.statistics.ess import ess
from postsum.statistics.pareto import SHORTEST_TAIL, fit_pareto, pareto_quantiles
from postsum.statistics.tails import HEAVY

_LONGEST_TAIL = 0.2  # of the draws


class Importance(NamedTuple):
    """A row of weights that sum to 1 for each target, and their diagnostics.

    `pareto_k` is infinite where the tail is too short or too tied to fit, and is left unsmoothed.
    The smoothed ratios sum to `exp(log_total)`. They differ from the raw ones only in the last
    columns, by `log_changes`.
    """

    weights: Floats
    pareto_k: Floats
    ess: Floats
    log_total: Floats
    log_changes: Floats


def largest_reliable_k(draws: int) -> float:
    return float(min(1 - 1 / np.log10(draws), HEAVY))


def relative_efficiency(values: Floats, chains: Chains) -> Floats:
    """The ESS of each row's mean as a share of the draws, or 1 where that is undefined."""
    if not chains.can_be_judged:
        return np.ones(len(values))
    cut = chains.cut(values)
    return np.asarray(np.nan_to_num(ess(chains.split(cut)) / cut.shape[1], nan=1))


def _tail_lengths(size: int, efficiency: Floats) -> Floats:
    return np.asarray(np.ceil(np.minimum(_LONGEST_TAIL * size, 3 * np.sqrt(size / efficiency))))


def _with_cutoff(lengths: Floats) -> slice:
    return slice(-int(lengths.max()) - 1, None)


def put_tail_last(log_ratios: Floats, efficiency: Floats) -> None:
    """In place, sort no more of each row than `smoothed_weights` needs."""
    tail = _with_cutoff(_tail_lengths(log_ratios.shape[1], efficiency))
    log_ratios.partition(max(tail.start, -log_ratios.shape[1]), axis=1)
    log_ratios[:, tail].sort(axis=1)


def smoothed_weights(log_ratios: Floats, efficiency: Floats) -> Importance:
    """Each row's largest ratios give way to the quantiles of a Pareto tail fitted to them.

    They must come last, in ascending order.
    """
    lengths, largest = _tail_lengths(log_ratios.shape[1], efficiency), log_ratios[:, -1:]
    logs, tail = log_ratios - largest, _with_cutoff(lengths)
    smoothed, shapes = _smoothed_tails(logs[:, tail], lengths)
    changes = smoothed - logs[:, tail]
    logs[:, tail] = smoothed
    weights = np.exp(logs, out=logs)
    totals = weights.sum(axis=1, keepdims=True)
    weights *= 1 / totals
    size_of_weights = efficiency / np.vecdot(weights, weights)
    return Importance(weights, shapes, size_of_weights, (largest + np.log(totals))[:, 0], changes)


def _smoothed_tails(logs: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """From logs that ascend to 0, whose last `lengths` are each row's tail. Also the shapes."""
    if lengths.min() < SHORTEST_TAIL:
        return logs, np.full(len(lengths), np.inf)
    ranks = lengths[:, None] + np.arange(1 - logs.shape[1], 1)  # the cutoff's is 0
    ratios = np.exp(logs)
    cutoffs = ratios[ranks == 0][:, None]
    shapes, scales = fit_pareto(np.maximum(ratios - cutoffs, 0), lengths.astype(np.intp))
    quantiles = cutoffs + pareto_quantiles((ranks - 0.5) / lengths[:, None], shapes, scales)
    is_smoothed = (ranks > 0) & np.isfinite(shapes)[:, None]
    smoothed = np.where(is_smoothed, np.log(np.minimum(quantiles, 1)), logs)
    return smoothed, np.where(np.isnan(shapes), np.inf, shapes)

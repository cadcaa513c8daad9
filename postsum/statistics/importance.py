"""Pareto-smoothed importance sampling (Vehtari et al. 2024), as R's loo implements it."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.statistics.chains import Chains
from postsum.statistics.ess import ess
from postsum.statistics.pareto import SHORTEST_TAIL, fit_pareto, pareto_quantiles
from postsum.statistics.sorting import sort_with_order
from postsum.statistics.tails import HEAVY

_LONGEST_TAIL = 0.2  # of the draws


class Importance(NamedTuple):
    """A row of weights that sum to 1 for each target, and their diagnostics.

    `pareto_k` is infinite where the tail is too short or too tied to fit, and is left unsmoothed.
    The smoothed ratios sum to `exp(log_total)`. They differ from the raw ones only at the flat
    positions `tail`, by `log_changes`.
    """

    weights: Floats
    pareto_k: Floats
    ess: Floats
    log_total: Floats
    tail: Ints
    log_changes: Floats


def largest_reliable_k(draws: int) -> float:
    return float(min(1 - 1 / np.log10(draws), HEAVY))


def relative_efficiency(values: Floats, chains: Chains) -> Floats:
    """The ESS of each row's mean as a share of the draws, or 1 where that is undefined."""
    if not chains.can_be_judged:
        return np.ones(len(values))
    cut = chains.cut(values)
    return np.asarray(np.nan_to_num(ess(chains.split(cut)) / cut.shape[1], nan=1))


def smoothed_weights(log_ratios: Floats, efficiency: Floats) -> Importance:
    """Each row's largest ratios give way to the quantiles of a Pareto tail fitted to them."""
    size = log_ratios.shape[1]
    lengths = np.ceil(np.minimum(_LONGEST_TAIL * size, 3 * np.sqrt(size / efficiency)))
    largest = log_ratios.max(axis=1, keepdims=True)
    logs = np.subtract(log_ratios, largest, order="C")
    ordered, order = sort_with_order(logs)
    first = -int(lengths.max()) - 1
    raw, tail = ordered[:, first:], order[:, first:]
    smoothed, shapes = _smoothed_tails(raw, lengths)
    logs.put(tail, smoothed)
    weights = np.exp(logs, out=logs)
    totals = weights.sum(axis=1, keepdims=True)
    weights /= totals
    size_of_weights = efficiency / np.vecdot(weights, weights)
    log_totals = (largest + np.log(totals))[:, 0]
    return Importance(weights, shapes, size_of_weights, log_totals, tail, smoothed - raw)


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

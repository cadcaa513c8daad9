"""Leave-one-out cross-validation by importance sampling (Vehtari, Gelman and Gabry 2017)."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.chains import Chains
from postsum.statistics.importance import put_tail_last, relative_efficiency, smoothed_weights


class Pointwise(NamedTuple):
    """For each observation. All are NaN if its log likelihood is not finite in some draw."""

    elpd: Floats
    p_loo: Floats
    mcse: Floats
    pareto_k: Floats


def pointwise_loo(log_likelihood: Floats, chains: Chains) -> Pointwise:
    """From an `(observation, draw)` block of unweighted draws."""
    largest = log_likelihood.max(axis=1, keepdims=True)
    likelihood = log_likelihood - largest
    np.exp(likelihood, out=likelihood)
    lpd = largest[:, 0] + np.log(likelihood.mean(axis=1))
    efficiency = relative_efficiency(likelihood, chains)
    # From here on all is a function of the ratios, so which draw each came from does not matter.
    log_ratios = np.negative(log_likelihood, out=likelihood)
    put_tail_last(log_ratios, efficiency)
    weights, shapes, _, log_total, changes = smoothed_weights(log_ratios, efficiency)
    # A raw ratio times its likelihood is 1, so the estimate sums what smoothing made of that.
    untouched = weights.shape[1] - changes.shape[1]
    shift = changes.max(axis=1, keepdims=True)
    raw, smoothed = np.exp(-shift), np.exp(changes - shift)
    totals = untouched * raw + smoothed.sum(axis=1, keepdims=True)
    elpd = (shift + np.log(totals))[:, 0] - log_total
    errors = weights  # each draw's part in the estimate's relative error
    errors[:, :untouched] -= raw / totals
    errors[:, untouched:] -= smoothed / totals
    mcse = np.sqrt(np.log1p(np.vecdot(errors, errors) / efficiency))
    is_finite = np.isfinite(largest[:, 0] + log_ratios[:, -1])
    return Pointwise(*np.where(is_finite, (elpd, lpd - elpd, mcse, shapes), np.nan))


def error_of_sum(pointwise: Floats) -> float:
    """The standard error of an elpd, or of a difference between two, over new observations."""
    return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1))) if len(pointwise) > 1 else np.nan

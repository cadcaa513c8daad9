"""Leave-one-out cross-validation by importance sampling (Vehtari, Gelman and Gabry 2017)."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.chains import Chains
from postsum.statistics.importance import relative_efficiency, smoothed_weights


class Pointwise(NamedTuple):
    """For each observation. All are NaN if its log likelihood is not finite in some draw."""

    elpd: Floats
    p_loo: Floats
    mcse: Floats
    pareto_k: Floats


def pointwise_loo(log_likelihood: Floats, chains: Chains) -> Pointwise:
    """From an `(observation, draw)` block of unweighted draws."""
    largest = log_likelihood.max(axis=1, keepdims=True)
    likelihood = np.exp(log_likelihood - largest)
    lpd = largest[:, 0] + np.log(likelihood.mean(axis=1))
    efficiency = relative_efficiency(likelihood, chains)
    importance = smoothed_weights(-log_likelihood, efficiency)

    # A raw ratio times its likelihood is 1, so the estimate sums what smoothing made of that.
    shift = importance.log_changes.max(axis=1, keepdims=True)
    terms = np.repeat(np.exp(-shift), log_likelihood.shape[1], axis=1)
    terms.put(importance.tail, np.exp(importance.log_changes - shift))
    totals = terms.sum(axis=1, keepdims=True)
    elpd = (shift + np.log(totals))[:, 0] - importance.log_total

    terms /= totals
    terms -= importance.weights  # each draw's part in the estimate's relative error
    mcse = np.sqrt(np.log1p(np.vecdot(terms, terms) / efficiency))
    found = elpd, lpd - elpd, mcse, importance.pareto_k
    return Pointwise(*np.where(np.isfinite(log_likelihood.sum(axis=1)), found, np.nan))


def error_of_sum(pointwise: Floats) -> float:
    """The standard error of an elpd, or of a difference between two, over new observations."""
    return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1))) if len(pointwise) > 1 else np.nan

"""The shape k of a generalized Pareto distribution fitted to the tails of draws or weights."""

import numpy as np

from postsum.arrays import Bools, Floats, Ints
from postsum.statistics.sample import Sample

HEAVY = 0.7
_SHORTEST_TAIL = 5


def tail_length(size: int, efficiency: Floats) -> Ints:
    """Vehtari et al. (2024); `efficiency` is the tail ESS as a share of the draws."""
    length = 3 * np.sqrt(size / efficiency) if size > 225 else np.full(len(efficiency), size / 5)
    length = np.minimum(np.ceil(np.nan_to_num(length)), size // 2)
    return np.asarray(np.maximum(length, _SHORTEST_TAIL).astype(np.intp))


def fit_shape(excess: Floats) -> float:
    """Zhang and Stephens (2009), shrunk a little towards 0.5, from sorted excesses over a cutoff.

    NaN if the tail is heavily tied.
    """
    count = len(excess)
    quartile = excess[int(count / 4 + 0.5) - 1]
    if not 0 < quartile < np.inf or np.count_nonzero(excess[1:] != excess[:-1]) < count / 2:
        return np.nan
    points = 30 + int(np.sqrt(count))
    theta = 1 / excess[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-theta[:, None] * excess).sum(axis=1) / count
    log_likelihood = count * (np.log(-theta / shapes) - shapes - 1)
    weights = np.exp(log_likelihood - log_likelihood.max())
    shape = np.log1p(-(theta @ weights) / weights.sum() * excess).sum() / count
    return float((count * shape + 5) / (count + 10))


def _may_be_heavy(ordered: Floats, lengths: Ints) -> Bools:
    """Compare the largest excesses with the median one.

    The two ratios are about 3.3 and 8 for an exponential tail, and 6.4 and 90 at k = 0.7.
    """
    from_end = np.column_stack([lengths, lengths // 2, lengths // 10, 0 * lengths])
    cutoff, median, high, highest = np.take_along_axis(ordered, -1 - from_end, axis=1).T
    excess = abs(median - cutoff)
    return np.asarray((abs(high - cutoff) > 4.2 * excess) | (abs(highest - cutoff) > 18 * excess))


def pareto_k(sample: Sample, efficiency: Floats, only_heavy: bool = False) -> Floats:
    """The shape of the heavier tail. With `only_heavy`, NaN where it is plainly not heavy."""
    shapes = np.full(sample.rows, np.nan)
    if sample.size <= 2 * _SHORTEST_TAIL:
        return shapes
    lengths = tail_length(sample.size, efficiency)
    can_fit = sample.is_finite & ~sample.is_whole & ~np.isnan(efficiency)
    for ordered in (sample.sorted, sample.sorted[:, ::-1]):
        wanted = can_fit & _may_be_heavy(ordered, lengths) if only_heavy else can_fit
        for row in np.flatnonzero(wanted).tolist():
            tail = ordered[row, -lengths[row] - 1 :]
            shapes[row] = np.fmax(shapes[row], fit_shape(abs(tail[1:] - tail[0])))
    return shapes


def weights_pareto_k(weights: Floats) -> float:
    """The shape of the largest weights, as in Pareto-smoothed importance sampling."""
    if len(weights) <= 2 * _SHORTEST_TAIL:
        return np.nan
    tail = np.sort(weights)[-tail_length(len(weights), np.ones(1))[0] - 1 :]
    return fit_shape(tail[1:] - tail[0])

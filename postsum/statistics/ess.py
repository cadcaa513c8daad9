"""Effective sample size and R-hat of split chains, as in Vehtari et al. (2021).

Arrays are `(variable, chain, draw)`.
"""

import numpy as np

from postsum.arrays import Array, Bools, Floats
from postsum.statistics.autocovariance import SHORT_LAGS, Flags, Numbers, at_every_lag

_LAG_ROUNDS = (8, 24, SHORT_LAGS)
_ROUNDING = 1e-13  # of a sum of squares
_ROUNDED_SD = 1e-10  # as a share of the draws
_UNUSED_LAGS = 5  # the last, which Stan and R leave out


def rhat(chains: Floats) -> Floats:
    """For draws on a scale near 1, such as normal scores, whose squares need no centring."""
    draws = chains.shape[2]
    return rhat_from_sums(
        np.einsum("vcd->vc", chains), np.vecdot(chains, chains).sum(axis=1), draws
    )


def rhat_from_sums(sums: Floats, sum_of_squares: Floats, draws: int) -> Floats:
    """From each chain's sum, and the squares of all the chains together."""
    means, squares = sums / draws, sum_of_squares / (draws * sums.shape[1])
    variance = squares - np.mean(means**2, axis=1)
    between = means.var(axis=1, ddof=1)
    variance[variance < _ROUNDING * squares] = 0
    between[between < _ROUNDING**2 * squares] = 0
    return np.asarray(np.sqrt((variance + between) / (variance * draws / (draws - 1))))


def nested_rhat(chains: Floats, superchains: int) -> Floats:
    """Margossian et al. (2024), for whole chains in consecutive groups with a common start."""
    variables, count, draws = chains.shape
    groups = chains.reshape(variables, superchains, count // superchains, draws)
    means = groups.mean(axis=3)
    within_chain = groups.var(axis=3, ddof=1).mean(axis=2) if draws > 1 else 0
    between_chains = means.var(axis=2, ddof=1) if count > superchains else np.zeros(means.shape[:2])
    within = np.mean(within_chain + between_chains, axis=1)
    return np.asarray(np.sqrt(1 + means.mean(axis=2).var(axis=1, ddof=1) / within))


def disagreement(chains: Array) -> Floats:
    """Among chains that mix alike, about chi-squared with one degree fewer than there are chains.

    It is the variance of their means, in units of what each one's own ESS would lead us to expect.
    """
    count = chains.shape[1]
    means = chains.mean(axis=2)
    centred = chains - means[:, :, None]
    within = centred.var(axis=2, ddof=1).mean(axis=1)
    return np.asarray((count - 1) * means.var(axis=1, ddof=1) / within * ess(centred) / count)


def _is_constant(chains: Array, variance: Floats) -> Bools:
    """Rounding can leave equal draws a tiny variance, so the smallest are checked exactly."""
    constant = np.asarray(variance <= (_ROUNDED_SD * chains[:, 0, 0]) ** 2)
    if constant.any():
        constant[constant] = np.all(chains[constant] == chains[constant, :1, :1], axis=(1, 2))
    return constant


def ess(chains: Array) -> Floats:
    """Capped at S log10 S, and NaN where all the draws are equal."""
    variables, count, draws = chains.shape
    rounds = [min(lags, draws) for lags in _LAG_ROUNDS]
    series = Flags.of(chains) if chains.dtype == bool else Numbers.of(chains)
    between = series.means.var(axis=1, ddof=1)
    covariance = series.at_lags(0, rounds[0])
    within = covariance[:, 0] * draws / (draws - 1)
    total = covariance[:, 0] + between
    total[_is_constant(chains, total)] = np.nan
    tau = np.empty(variables)
    active = np.arange(variables)
    while True:
        correlation = 1 - (within[active, None] - covariance) / total[active, None]
        tau[active], is_done = _geyer_time(correlation, draws)
        if is_done.all():
            break
        active, covariance = active[~is_done], covariance[~is_done]
        if (known := covariance.shape[1]) < rounds[-1]:
            series = series.only(~is_done) if is_done.any() else series
            stop = min(lags for lags in rounds if lags > known)
            covariance = np.hstack([covariance, series.at_lags(known, stop)])
        else:
            covariance = at_every_lag(chains[active])
    size = count * draws
    return np.where(np.isnan(total), np.nan, size / np.maximum(tau, 1 / np.log10(size)))


def _geyer_time(correlation: Floats, draws: int) -> tuple[Floats, Bools]:
    """The autocorrelation time by Geyer's initial monotone sequence, and whether it has ended."""
    correlation[:, 0] = 1
    even = correlation[:, :-1:2]
    pairs = even + correlation[:, 1::2]
    position = np.arange(pairs.shape[1])
    ends = ~(pairs > 0) | (2 * position >= draws - _UNUSED_LAGS)
    end = ends.argmax(axis=1)
    kept = np.where(position < end[:, None], np.minimum.accumulate(pairs, axis=1), 0)
    last = np.arange(len(end)), end
    remainder = np.where((pairs[last] >= 0) | (even[last] > 0), even[last], 0)
    time = np.where(end > 0, -1 + 2 * kept.sum(axis=1) + remainder, 2.0)  # with no pair, as in R
    return time, np.asarray(ends.any(axis=1))

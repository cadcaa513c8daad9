"""Effective sample size and R-hat of split chains, as in Vehtari et al. (2021).

Arrays are `(variable, chain, draw)`.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from postsum.arrays import Array, Bools, Floats

# Most variables are done after a few lags, which cost less than one Fourier transform.
_LAG_ROUNDS = (6, 16, 48)
_FAST_FACTORS = (1, 3, 5, 9, 15, 125)  # times a power of two, a length that transforms quickly


class _Centred(NamedTuple):
    """Each chain about its own mean, followed by zeros so that every lag has the same length."""

    padded: Floats
    draws: int

    @classmethod
    def of(cls, chains: Array, lags: int) -> tuple["_Centred", Floats]:
        """Also the variance of the chains' means."""
        variables, count, draws = chains.shape
        padded = np.empty((variables, count, draws + lags))
        padded[:, :, draws:] = 0
        means = np.einsum("vcd->vc", chains, dtype=float) / draws
        np.subtract(chains, means[:, :, None], out=padded[:, :, :draws])
        return cls(padded, draws), means.var(axis=1, ddof=1)

    def covariance(self, first: int, stop: int) -> Floats:
        """The chains' mean autocovariance at these lags."""
        shifted = sliding_window_view(self.padded, self.draws, axis=2)
        products = np.vecdot(shifted[:, :, :1], shifted[:, :, first:stop])
        return np.asarray(products.sum(axis=1) / (self.padded.shape[1] * self.draws))

    def covariance_at_every_lag(self) -> Floats:
        draws, count = self.draws, self.padded.shape[1]
        size = min(base << ((2 * draws - 1) // base).bit_length() for base in _FAST_FACTORS)
        spectrum = np.fft.rfft(self.padded[:, :, :draws], size).view(float)
        squares = np.einsum("vcf,vcf->vf", spectrum, spectrum)
        return np.asarray(
            np.fft.irfft(squares[:, ::2] + squares[:, 1::2], size)[:, :draws] / (count * draws)
        )


def rhat(chains: Array) -> Floats:
    centred, between = _Centred.of(chains, lags=0)
    variance = centred.covariance(0, 1)[:, 0]
    ratio = np.sqrt((variance + between) / (variance * centred.draws / (centred.draws - 1)))
    return np.where(_is_constant(chains, variance + between), np.nan, ratio)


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
    constant = np.asarray(variance <= (1e-10 * chains[:, 0, 0]) ** 2)
    if constant.any():
        constant[constant] = np.all(chains[constant] == chains[constant, :1, :1], axis=(1, 2))
    return constant


def ess(chains: Array) -> Floats:
    """Capped at S log10 S, and NaN where all the draws are equal."""
    variables, count, draws = chains.shape
    rounds = [min(lags, draws) for lags in _LAG_ROUNDS]
    centred, between = _Centred.of(chains, rounds[-1])
    covariance = centred.covariance(0, rounds[0])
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
        if is_done.any():
            active, covariance = active[~is_done], covariance[~is_done]
            centred = centred._replace(padded=centred.padded[~is_done])
        if (known := covariance.shape[1]) < rounds[-1]:
            stop = min(lags for lags in rounds if lags > known)
            covariance = np.hstack([covariance, centred.covariance(known, stop)])
        else:
            covariance = centred.covariance_at_every_lag()
    size = count * draws
    return np.where(np.isnan(total), np.nan, size / np.maximum(tau, 1 / np.log10(size)))


def _geyer_time(correlation: Floats, draws: int) -> tuple[Floats, Bools]:
    """The autocorrelation time by Geyer's initial monotone sequence, and whether it has ended."""
    correlation[:, 0] = 1
    even = correlation[:, :-1:2]
    pairs = even + correlation[:, 1::2]
    position = np.arange(pairs.shape[1])
    ends = ~(pairs > 0) | (2 * position >= draws - 5)
    end = ends.argmax(axis=1)
    kept = np.where(position < end[:, None], np.minimum.accumulate(pairs, axis=1), 0)
    last = np.arange(len(end)), end
    remainder = np.where((pairs[last] >= 0) | (even[last] > 0), even[last], 0)
    # With no pair at all, R's posterior gives 2.
    return np.where(end > 0, -1 + 2 * kept.sum(axis=1) + remainder, 2.0), np.asarray(
        ends.any(axis=1)
    )

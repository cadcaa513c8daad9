"""Effective sample size and R-hat of split chains, as in Vehtari et al. (2021).

Arrays are `(variable, chain, draw)`.
"""

import numpy as np

from postsum.arrays import Array, Bools, Floats

# Most variables are done after a few lags, which cost less than one Fourier transform.
_LAG_ROUNDS = (6, 14, 40)


def _centred(chains: Array) -> tuple[Floats, Floats]:
    """Each chain about its own mean, and the variance of those means."""
    means = np.einsum("vcd->vc", chains, dtype=float) / chains.shape[2]
    return chains - means[:, :, None], means.var(axis=1, ddof=1)


def _lagged_covariance(centred: Floats, lags: range) -> Floats:
    """The chains' mean autocovariance at each lag."""
    _, chains, draws = centred.shape
    products = [np.vecdot(centred[:, :, lag:], centred[:, :, : draws - lag]) for lag in lags]
    return np.asarray(np.sum(products, axis=2).T / (chains * draws))


def _autocovariance(centred: Floats) -> Floats:
    """The same at every lag."""
    _, chains, draws = centred.shape
    padded = min(base << (-(-2 * draws // base) - 1).bit_length() for base in (1, 3, 5, 9, 15, 125))
    spectrum = np.fft.rfft(centred, padded).view(float)
    squares = np.einsum("vcf,vcf->vf", spectrum, spectrum)
    power = squares[:, ::2] + squares[:, 1::2]
    return np.fft.irfft(power, padded)[:, :draws] / (chains * draws)


def rhat(chains: Array) -> Floats:
    centred, between = _centred(chains)
    draws = chains.shape[2]
    variance = _lagged_covariance(centred, range(1))[:, 0]
    ratio = np.sqrt((variance + between) / (variance * draws / (draws - 1)))
    return np.where(_is_constant(chains, variance + between), np.nan, ratio)


def _is_constant(chains: Array, variance: Floats) -> Bools:
    """Rounding can leave equal draws a tiny variance, so the smallest are checked exactly."""
    constant = np.asarray(variance <= (1e-10 * chains[:, 0, 0]) ** 2)
    constant[constant] = np.all(chains[constant] == chains[constant, :1, :1], axis=(1, 2))
    return constant


def ess(chains: Array) -> Floats:
    """Capped at S log10 S, and NaN where all the draws are equal."""
    variables, count, draws = chains.shape
    centred, between = _centred(chains)
    covariance = _lagged_covariance(centred, range(1))
    within = covariance[:, 0] * draws / (draws - 1)
    total = covariance[:, 0] + between
    total[_is_constant(chains, total)] = np.nan
    tau = np.empty(variables)
    active = np.arange(variables)
    for lags in (*_LAG_ROUNDS, draws):
        if lags > _LAG_ROUNDS[-1]:
            covariance = _autocovariance(centred)
        elif more := range(covariance.shape[1], min(lags, draws)):
            covariance = np.hstack([covariance, _lagged_covariance(centred, more)])
        correlation = 1 - (within[active, None] - covariance) / total[active, None]
        tau[active], is_done = _geyer_time(correlation, draws)
        if is_done.all():
            break
        if is_done.any():
            active, centred, covariance = active[~is_done], centred[~is_done], covariance[~is_done]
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
    return np.where(end > 0, -1 + 2 * kept.sum(axis=1) + remainder, 2.0), ends.any(axis=1)

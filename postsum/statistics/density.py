"""Densities that respect hard bounds: the mode, the height at a point, and a curve to draw.

The first two fit a polynomial to the log density of a window of the draws, by Poisson regression
on a histogram. Unlike a kernel, that loses no mass at a bound and does not flatten a peak.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from postsum.arrays import Floats
from postsum.statistics.peaks import find_valleys, is_discrete, split_at, value_shares
from postsum.statistics.sample import Sample, pick

_BINS = 60
_HIGHEST_DEGREE = 5
_BASIS = legvander((2 * np.arange(_BINS) + 1) / _BINS - 1, _HIGHEST_DEGREE)
_FINE = np.linspace(-1, 1, 601)
_WINDOW_SHARES = (0.8, 0.4, 0.2, 0.1)
_ATOM_SHARE = 0.05


class _Fit(NamedTuple):
    """Log densities over windows, with each window's Pearson statistic per bin."""

    lows: Floats
    highs: Floats
    coefficients: Floats
    misfit: Floats

    def at(self, places: Floats) -> Floats:
        """At places from -1 to 1 across each window."""
        return np.asarray(
            np.einsum("vd,pd->vp", self.coefficients, legvander(places, _HIGHEST_DEGREE))
        )


def histogram(sample: Sample, lows: Floats, highs: Floats, bins: int) -> Floats:
    """The share of the draws in each of equal bins, from `lows` to `highs` inclusive."""
    edges = lows[:, None] + (highs - lows)[:, None] * np.linspace(0, 1, bins + 1)
    edges[:, -1] = np.nextafter(highs, np.inf)
    return np.diff(sample.cdf(edges, inclusive=False), axis=1)


def _fit(sample: Sample, lows: Floats, highs: Floats) -> _Fit:
    """The polynomial with the best BIC in each row's window."""
    counts = histogram(sample, lows, highs, _BINS) * sample.kish_size
    total = np.maximum(counts.sum(axis=1), 2)
    coefficients = np.zeros((sample.rows, _HIGHEST_DEGREE + 1))
    coefficients[:, 0] = np.log(total / _BINS)
    best, least = coefficients.copy(), np.full(sample.rows, np.inf)
    for terms in range(2, _HIGHEST_DEGREE + 2):
        coefficients[:, :terms] = _poisson_regression(counts, coefficients[:, :terms])
        log_mean = coefficients @ _BASIS.T
        bic = 2 * np.sum(np.exp(log_mean) - counts * log_mean, axis=1) + terms * np.log(total)
        best[bic < least], least = coefficients[bic < least], np.fmin(bic, least)
    expected = np.exp(best @ _BASIS.T)
    best[:, 0] -= np.log(sample.kish_size * (highs - lows) / _BINS)
    return _Fit(lows, highs, best, np.mean((counts - expected) ** 2 / expected, axis=1))


def _poisson_regression(counts: Floats, coefficients: Floats) -> Floats:
    """Newton's method, with steps of bounded size."""
    terms = coefficients.shape[1]
    basis = _BASIS[:, :terms]
    products = (basis[:, :, None] * basis[:, None, :]).reshape(_BINS, -1)
    for _ in range(25):
        mean = np.exp((coefficients @ basis.T).clip(-40, 40))
        curvature = (mean @ products).reshape(-1, terms, terms)
        curvature += 1e-9 * curvature[:, :1, :1] * np.eye(terms)
        step = np.linalg.solve(curvature, ((counts - mean) @ basis)[:, :, None])[:, :, 0]
        size = abs(step).sum(axis=1, keepdims=True)
        coefficients = coefficients + step / np.maximum(size, 1)
        if size.max() < 1e-5:
            break
    return coefficients


def _single_peak(sample: Sample) -> tuple[Floats, Floats]:
    """The place and log density of each row's peak. A window that fits badly is narrowed."""
    places, heights = np.full((2, sample.rows), np.nan)
    pending = ~is_discrete(sample)
    for share in _WINDOW_SHARES:
        fit = _fit(sample, *sample.shortest(share))
        curve = fit.at(_FINE)
        place = fit.lows + (fit.highs - fit.lows) * (_FINE[curve.argmax(axis=1)] + 1) / 2
        places = np.where(pending, place.clip(fit.lows, fit.highs), places)
        heights = np.where(pending, curve.max(axis=1), heights)
        repeats = 2 * sample.size / sample.distinct - 1
        pending &= fit.misfit > 2 * repeats
        if not pending.any():
            break
    return places, heights


def mode(sample: Sample) -> tuple[Floats, Floats]:
    """The most probable value, and its probability: NaN where the draws are continuous there."""
    places, _ = _single_peak(sample)
    for row, valleys in find_valleys(sample).items():
        peaks = [(*_single_peak(part), share) for part, share in split_at(sample, row, valleys)]
        heights = np.nan_to_num(
            [height[0] + np.log(share) for _, height, share in peaks], nan=-np.inf
        )
        places[row] = peaks[int(heights.argmax())][0][0]
    places = np.where(sample.is_whole, np.rint(places), places)
    probabilities = np.full(sample.rows, np.nan)
    ladder = sample.inverted_cdf(np.tile(np.linspace(0, 1, 41), (sample.rows, 1)))
    discrete = is_discrete(sample)
    for row in np.flatnonzero(discrete | np.any(ladder[:, 1:] == ladder[:, :-1], axis=1)).tolist():
        values, shares = value_shares(sample, row)
        top = int(np.argmax(shares >= shares.max() * (1 - 1e-9)))
        is_atom = shares[top] >= max(_ATOM_SHARE, 10 / sample.kish_size)
        if discrete[row] or is_atom or np.isnan(places[row]):
            places[row], probabilities[row] = values[top], shares[top]
    return places, probabilities


def density_at(sample: Sample, points: Floats) -> Floats:
    """The density at one point in each row, or NaN outside the range of its draws."""
    share = sample.cdf(points[:, None])
    reach = np.ptp(sample.inverted_cdf((share + np.array([-0.3, 0.3])).clip(0.02, 0.98)), axis=1)
    nearest = sample.position_of(share) + np.array([-20, 20])
    reach = np.maximum(reach, np.ptp(pick(sample.sorted, nearest.clip(0, sample.size - 1)), axis=1))
    densities = np.full(sample.rows, np.nan)
    pending = (sample.minimum <= points) & (points <= sample.maximum)
    for shrink in (2, 4, 8):
        lows = np.maximum(points - reach / shrink, sample.minimum)
        fit = _fit(sample, lows, np.minimum(points + reach / shrink, sample.maximum))
        places = np.nan_to_num(2 * (points - fit.lows) / (fit.highs - fit.lows) - 1).clip(-1, 1)
        densities = np.where(pending, np.exp(fit.at(places).diagonal()), densities)
        pending &= fit.misfit > 2 * (2 * sample.size / sample.distinct - 1)
    return densities


def visible_range(sample: Sample) -> tuple[Floats, Floats]:
    """The draws' range, less any tail so long that it would flatten the rest of a picture."""
    low, high = sample.quantile(0.025), sample.quantile(0.975)
    margin = np.where((high > low) & (not sample.exact), (high - low) / 2, np.inf)
    lows, highs = sample.quantile(1e-6 * sample.exact), sample.quantile(1 - 1e-6 * sample.exact)
    return np.maximum(lows, low - margin), np.minimum(highs, high + margin)


def smooth_curve(sample: Sample, low: float, high: float, points: int) -> Floats:
    """One row's smoothed share at each point: locally linear, so a hard bound keeps its height."""
    step = (high - low) / points
    shares = histogram(sample, np.array([low]), np.array([high]), points)[0]
    start, end = sample.shortest(0.3)  # 0.77 SDs wide if normal, and blind to other peaks
    spread = np.fmin(sample.sd[0], 1.5 * (end[0] - start[0]) / 0.77)
    width = np.clip(0.9 * spread * sample.kish_size**-0.2 / step, 0.5, points / 4)
    distance = (np.arange(points) - np.arange(points)[:, None]) / width
    kernel = np.exp(-0.5 * distance**2)
    first, second = (np.sum(kernel * distance**power, axis=1, keepdims=True) for power in (1, 2))
    kernel *= second - first * distance
    return np.asarray(np.maximum(kernel @ shares / kernel.sum(axis=1), 0))

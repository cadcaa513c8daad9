"""Simulated posteriors with known answers: shapes, crossed with sizes, rounding and samplers."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import signal, special, stats

SIZES = (200, 1_000, 4_000, 40_000, 1_000_000)
ROUNDINGS = ("none", "two decimals", "counts")
SAMPLERS = ("independent", "autocorrelated", "Metropolis", "weighted")
CHAINS = 4
AUTOCORRELATION = 0.7
ACCEPTANCE = 0.3
COUNTS_PER_UNIT = 10
_SCORES = np.linspace(-6.5, 6.5, 26_001)


class Mixture:
    """Frozen SciPy distributions, each after its share."""

    def __init__(self, *parts):
        self.parts = list(zip(parts[::2], parts[1::2], strict=True))

    def pdf(self, x):
        return sum(share * part.pdf(x) for share, part in self.parts)

    def cdf(self, x):
        return sum(share * part.cdf(x) for share, part in self.parts)

    def ppf(self, u):
        points = np.sort(np.hstack([part.ppf(special.ndtr(_SCORES)) for _, part in self.parts]))
        return np.interp(u, self.cdf(points), points)


class Shape(NamedTuple):
    """`peaks` is None where it is a matter of taste; `heavy` where the variance barely exists."""

    distribution: object
    peaks: int | None = 1
    heavy: bool | None = False
    infinite_at: tuple = ()
    zeros: float = 0


def apart(distance, share=0.5, sd=1):
    return Mixture(1 - share, stats.norm(), share, stats.norm(distance, sd))


SHAPES = {
    "normal": Shape(stats.norm()),
    "Laplace": Shape(stats.laplace()),
    "uniform": Shape(stats.uniform(0, 4)),
    "exponential": Shape(stats.expon()),
    "half-normal": Shape(stats.halfnorm()),
    "beta(2, 8)": Shape(stats.beta(2, 8, scale=8)),
    "beta(5, 1)": Shape(stats.beta(5, 1, scale=8)),
    "U-shaped": Shape(stats.beta(0.5, 0.5, scale=4), peaks=2, infinite_at=(np.min, np.max)),
    "gamma(0.5)": Shape(stats.gamma(0.5), infinite_at=(np.min,)),
    "gamma(2)": Shape(stats.gamma(2)),
    "lognormal(1)": Shape(stats.lognorm(1)),
    "lognormal(1.5)": Shape(stats.lognorm(1.5, scale=3), heavy=None),
    "t(3)": Shape(stats.t(3)),
    "Cauchy": Shape(stats.cauchy(), heavy=True),
    "half-Cauchy": Shape(stats.halfcauchy(), heavy=True),
    "zero-inflated exponential": Shape(stats.expon(), zeros=0.3),
    "zero-inflated gamma(5)": Shape(stats.gamma(5), peaks=2, zeros=0.3),
    "peaks 4 SDs apart": Shape(apart(4), peaks=2),
    "a higher, lighter peak": Shape(apart(5, 0.35, 0.3), peaks=2),
    "three peaks": Shape(Mixture(0.25, stats.norm(-6), 0.75, apart(6, 1 / 3)), peaks=3),
}


@cache
def _quantiles(distribution):
    return distribution.ppf(special.ndtr(_SCORES))


def scores(random, sampler, runs, size):
    """`(run, draw)` standard normal scores, with log weights that serve every run, or None."""
    fresh = random.standard_normal((runs, size))
    if sampler == "autocorrelated":
        chains = fresh.reshape(runs, CHAINS, -1)
        chains[:, :, 1:] *= np.sqrt(1 - AUTOCORRELATION**2)
        return signal.lfilter([1], [1, -AUTOCORRELATION], chains).reshape(runs, size), None
    if sampler == "Metropolis":
        moves = np.where(random.random((runs, size)) < ACCEPTANCE, np.arange(size), 0)
        return np.take_along_axis(fresh, np.maximum.accumulate(moves, axis=1), axis=1), None
    if sampler == "weighted":
        # Weighting by exp(s * common) moves `common` up by s, which the scores are shifted against.
        common, strength, bearing = random.standard_normal(size), 0.8, 0.6
        mixed = bearing * (common - strength) + np.sqrt(1 - bearing**2) * fresh
        return mixed, strength * common
    return fresh, None


def simulate(random, shape, size, rounding, sampler, runs):
    """`(run, draw)` values and their log weights. Counts are in tenths, rounded down."""
    z, log_weights = scores(random, sampler, runs, size)
    if shape.zeros:
        z = special.ndtri(np.maximum((special.ndtr(z) - shape.zeros) / (1 - shape.zeros), 0))
    values = np.interp(z, _SCORES, _quantiles(shape.distribution), left=0 if shape.zeros else None)
    if rounding == "counts":
        return np.floor(values * COUNTS_PER_UNIT), log_weights
    return (values.round(2) if rounding == "two decimals" else values), log_weights


def height(shape, rounding, values):
    """The true density at these values or, if they are counts, their probability."""
    if rounding != "counts":
        return shape.distribution.pdf(values)
    return np.diff(
        shape.distribution.cdf(np.array([values, values + 1]) / COUNTS_PER_UNIT), axis=0
    )[0]


def is_near_peak(shape, rounding, values, found):
    """Whether the true density there is at least 0.85 of the peak's, or it is an infinite one."""
    scale = COUNTS_PER_UNIT if rounding == "counts" else 1
    if shape.zeros:
        return found == 0
    if shape.infinite_at:
        return np.any([found == end(values, axis=1) for end in shape.infinite_at], axis=0)
    points = _quantiles(shape.distribution) * scale
    points = {"none": points, "two decimals": points.round(2), "counts": np.floor(points)}[rounding]
    return height(shape, rounding, found) >= 0.85 * height(shape, rounding, points).max()

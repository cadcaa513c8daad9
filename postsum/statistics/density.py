"""The density as a picture shows it."""

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.sample import Sample

_UNSEEN_SHARE = 1e-6  # of an exact table, at each end
_CORE_SHARE, _CORE_SDS = 0.3, 0.77  # the densest 30% of a normal is this wide
_FEWEST_FOR_A_CORE = 50  # among fewer values, a few lie close together by chance
_SILVERMAN = 0.9
_LEEWAY = 1.5  # a spread may exceed its core's by this factor, before other peaks are suspected


def histogram(sample: Sample, lows: Floats, highs: Floats, bins: int) -> Floats:
    """The share of the draws in each of equal bins, from `lows` to `highs` inclusive."""
    edges = lows[:, None] + (highs - lows)[:, None] * np.linspace(0, 1, bins + 1)
    edges[:, -1] = np.nextafter(highs, np.inf)
    return np.diff(sample.cdf(edges, inclusive=False), axis=1)


def visible_range(sample: Sample) -> tuple[Floats, Floats]:
    """The draws' range, less any tail so long that it would flatten the rest of a picture."""
    low, high = sample.quantile(0.025), sample.quantile(0.975)
    margin = np.where((high > low) & (not sample.exact), (high - low) / 2, np.inf)
    unseen = _UNSEEN_SHARE if sample.exact else 0
    lows, highs = sample.quantile(unseen), sample.quantile(1 - unseen)
    return np.maximum(lows, low - margin), np.minimum(highs, high + margin)


def smooth_curve(sample: Sample, low: float, high: float, points: int) -> Floats:
    """One row's smoothed share at each point: locally linear, so a hard bound keeps its height."""
    step = (high - low) / points
    shares = histogram(sample, np.array([low]), np.array([high]), points)[0]
    start, end = sample.shortest(_CORE_SHARE)
    core = (end[0] - start[0]) / _CORE_SDS if sample.size >= _FEWEST_FOR_A_CORE else np.nan
    spread = np.fmin(sample.sd[0], _LEEWAY * core)
    width = np.clip(_SILVERMAN * spread * sample.kish_size**-0.2 / step, 0.5, points / 4)
    distance = (np.arange(points) - np.arange(points)[:, None]) / width
    kernel = np.exp(-0.5 * distance**2)
    first, second = (np.sum(kernel * distance**power, axis=1, keepdims=True) for power in (1, 2))
    kernel *= second - first * distance
    return np.asarray(np.maximum(kernel @ shares / kernel.sum(axis=1), 0))

"""Highest-density regions, simultaneous intervals, and the error of an HDI's endpoints."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from postsum.arrays import Floats
from postsum.statistics.peaks import find_valleys, split_at, value_shares
from postsum.statistics.ranks import tie_bounds
from postsum.statistics.sample import Sample

_BATCHES = 20
_HDI_RATE = 0.39  # an HDI's endpoints converge more slowly than the square root of the draws
_MOST_LISTED_VALUES = 30


class Part(NamedTuple):
    lower: float
    upper: float
    mcse_lower: float = np.nan
    mcse_upper: float = np.nan


def mcse_hdi(sample: Sample, level: float) -> tuple[Floats, Floats]:
    """From how far the endpoints of consecutive batches lie from those of the whole.

    The batches carry the autocorrelation, and their offset the bias of a skewed distribution.
    """
    if sample.size < 5 * _BATCHES or sample.exact:
        return np.full(sample.rows, np.nan), np.full(sample.rows, np.nan)
    errors = []
    batches = sample.in_batches(_BATCHES).shortest(level)
    for whole, ends in zip(sample.shortest(level), batches, strict=True):
        spread = Sample(ends.reshape(sample.rows, _BATCHES))
        errors.append(np.hypot(spread.sd, spread.mean - whole) * _BATCHES**-_HDI_RATE)
    return errors[0], errors[1]


def _intervals(sample: Sample, level: float) -> list[Part]:
    return [Part(*row) for row in np.array([*sample.shortest(level), *mcse_hdi(sample, level)]).T]


def highest_density_regions(sample: Sample, level: float) -> list[list[Part]]:
    """Each row's region, as parts from left to right. Under a single peak it is the HDI."""
    regions = [[part] for part in _intervals(sample, level)]
    for row, valleys in find_valleys(sample).items():
        regions[row] = _region_over_peaks(sample, row, valleys, level)
    few_values = (sample.distinct <= _MOST_LISTED_VALUES) & (2 * sample.distinct <= sample.size)
    for row in np.flatnonzero((few_values | sample.exact) & sample.is_finite).tolist():
        parts = _most_probable_values(*value_shares(sample, row), level, sample.exact)
        if [part[:2] for part in parts] != [part[:2] for part in regions[row]]:
            regions[row] = parts
    return regions


def _most_probable_values(values: Floats, shares: Floats, level: float, exact: bool) -> list[Part]:
    by_share = np.argsort(-shares, kind="stable")
    kept = np.sort(by_share[: np.searchsorted(np.cumsum(shares[by_share]), level - 1e-12) + 1])
    apart = np.diff(kept) > 1
    if not exact and len(kept) > 1:  # a value that was never drawn leaves a gap too
        apart |= np.diff(values[kept]) > 1.5 * np.diff(values).min()
    groups = np.split(values[kept], np.flatnonzero(apart) + 1)
    return [Part(group[0], group[-1]) for group in groups]


def _region_over_peaks(sample: Sample, row: int, valleys: list[float], level: float) -> list[Part]:
    """Share the level among the peaks so that the total width is least; then each has its HDI."""
    peaks = split_at(sample, row, valleys)
    steps = int(np.clip(2 * np.sqrt(sample.kish_size), 20, 400))
    step_mass = np.repeat([share / steps for _, share in peaks], steps)
    cost = np.concatenate([_growth_in_width(peak, steps) for peak, _ in peaks]) / step_mass
    cheapest = np.argsort(cost, kind="stable")
    earlier = np.cumsum(step_mass[cheapest]) - step_mass[cheapest]
    masses = np.bincount(cheapest // steps, np.clip(level - earlier, 0, step_mass[cheapest]))
    parts = [
        _intervals(peak, min(mass / share, 1))[0]
        for (peak, share), mass in zip(peaks, masses.tolist(), strict=True)
        if mass > 0
    ]
    return _joined(parts, gap=cost[cheapest][earlier < level][-1] / (2 * np.sqrt(sample.kish_size)))


def _growth_in_width(peak: Sample, steps: int) -> Floats:
    """How much wider the shortest interval gets with each further step of the peak's mass."""
    ladder = peak.inverted_cdf(np.linspace(0, 1, steps + 1)[None])[0]
    padded = np.concatenate([ladder, np.full(steps, np.inf)])
    widths = np.min(sliding_window_view(padded, steps + 1) - ladder, axis=1)
    return np.sort(np.diff(widths))


def _joined(parts: list[Part], gap: float) -> list[Part]:
    """Close each gap that is narrower than `gap`, since noise alone can open one."""
    joined = parts[:1]
    for part in parts[1:]:
        if part.lower - joined[-1].upper < gap:
            joined[-1] = joined[-1]._replace(upper=part.upper, mcse_upper=part.mcse_upper)
        else:
            joined.append(part)
    return joined


def depth_of_draws(sample: Sample) -> Floats:
    """For each draw, the share of its row that lies at or beyond it (Besag et al. 1995)."""
    ordered, order = sample.sorted_with_order
    firsts, lasts = tie_bounds(ordered)
    at_most, at_least = sample.share_before(lasts + 1), 1 - sample.share_before(firsts)
    depths = np.empty(sample.values.size)
    depths[order.ravel()] = np.minimum(at_most, at_least).ravel()
    return depths.reshape(order.shape)

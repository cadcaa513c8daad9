"""Highest-density regions, simultaneous intervals, and the error of an HDI's endpoints."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.allotment import Allotment
from postsum.statistics.continuum import Continuum
from postsum.statistics.peaks import (
    FEW_VALUES,
    MISSING_VALUE,
    Peaks,
    count_difference,
    value_shares,
)
from postsum.statistics.ranks import tie_bounds
from postsum.statistics.sample import WEIGHT_ROUNDING, Sample, pick
from postsum.statistics.sorting import unsorted

_BATCHES = 20
_FEWEST_IN_BATCH = 5
_HDI_RATE = 0.39  # an HDI's endpoints converge more slowly than the square root of the draws
_REGION_RATE = 0.27  # and those of a region more slowly yet, since its parts compete for the level
_REGION_BATCH = 100  # effective draws
_FEWEST_BATCHES = 6
_SHARE_DIGITS = 9  # a sum of weights is 1 only up to rounding
_CLEAR_DIP = 3.7  # standard errors


class Part(NamedTuple):
    lower: float
    upper: float
    mcse_lower: float = np.nan
    mcse_upper: float = np.nan


def mcse_hdi(sample: Sample, level: float) -> tuple[Floats, Floats]:
    """From how far the endpoints of consecutive batches lie from those of the whole.

    The batches carry the autocorrelation, and their offset the bias of a skewed distribution.
    """
    if sample.size < _FEWEST_IN_BATCH * _BATCHES or sample.exact:
        return np.full(sample.rows, np.nan), np.full(sample.rows, np.nan)
    errors = []
    batches = sample.in_batches(_BATCHES).shortest(level)
    for whole, ends in zip(sample.shortest(level), batches, strict=True):
        spread = Sample(ends.reshape(sample.rows, _BATCHES))
        errors.append(np.hypot(spread.sd, spread.mean - whole) * _BATCHES**-_HDI_RATE)
    return errors[0], errors[1]


def highest_density_regions(peaks: Peaks, level: float) -> list[list[Part]]:
    """Each row's region, as parts from left to right. Under a single peak it is the HDI."""
    sample = peaks.sample
    intervals = np.array([*sample.shortest(level), *mcse_hdi(sample, level)]).T
    regions = [[Part(*interval)] for interval in intervals.tolist()]
    for row in peaks.valleys:
        regions[row] = _region_over_peaks(peaks, row, level)
    few_values = (sample.distinct <= FEW_VALUES) & (2 * sample.distinct <= sample.size)
    for row in np.flatnonzero((few_values | sample.exact) & sample.is_finite).tolist():
        size = np.inf if sample.exact else sample.kish_size / peaks.continuum.dispersion[row]
        ends = _most_probable_values(*value_shares(sample, row), level, size)
        if len(ends) == len(regions[row]):
            regions[row] = [
                Part(*own, *old[2:]) for own, old in zip(ends, regions[row], strict=True)
            ]
        elif ends:
            regions[row] = [Part(*own) for own in ends]
    return regions


def _most_probable_values(
    values: Floats, shares: Floats, level: float, effective_size: float
) -> list[tuple[float, float]]:
    """The ends of their runs; or none, if chance may have opened a gap between two."""
    by_share = np.argsort(-shares, kind="stable")
    kept = np.sort(
        by_share[: np.searchsorted(np.cumsum(shares[by_share]), level - WEIGHT_ROUNDING) + 1]
    )
    is_apart = np.diff(kept) > 1
    if effective_size < np.inf and len(kept) > 1:
        skips = np.diff(values[kept]) > MISSING_VALUE * np.diff(values).min()
        counts = shares * effective_size
        for gap in np.flatnonzero(is_apart | skips).tolist():
            before, after = kept[gap] + 1, kept[gap + 1]
            dip = counts[before:after].min() if is_apart[gap] else 0
            if count_difference(min(counts[:before].max(), counts[after:].max()), dip) < _CLEAR_DIP:
                return []
        is_apart |= skips
    return [(run[0], run[-1]) for run in np.split(values[kept], np.flatnonzero(is_apart) + 1)]


def _region_over_peaks(peaks: Peaks, row: int, level: float) -> list[Part]:
    """Share the level among the peaks so that the total width is least; then each has its HDI."""
    sample, cuts = peaks.sample, peaks.cuts(row)
    masks = np.searchsorted(cuts, sample.values[row]) == np.arange(len(cuts) + 1)[:, None]
    shares = sample.expect(masks)
    continuum = peaks.continuum.only(np.array([row]))
    whole = Allotment(continuum, shares[None], level, sample.kish_size)
    ends = np.array(
        [
            np.concatenate(sample.where(row, mask).shortest(min(mass / share, 1)))
            for mask, mass, share in zip(masks, whole.masses[0], shares, strict=True)
        ]
    )
    alone = sample.like(sample.values[row : row + 1])
    step = np.diff(value_shares(sample, row)[0]).min()
    errors = _errors_of_region(alone, ends, level, continuum.effective_sizes().item())
    errors += step / 2  # an end of discrete draws that is off is off by a whole step
    parts = [Part(*part) for part in np.hstack([ends, errors])[whole.masses[0] > 0].tolist()]
    by_noise = whole.cost[0] / (2 * np.sqrt(sample.kish_size))
    return _joined(parts, gap=max(by_noise, MISSING_VALUE * step))


def _errors_of_region(sample: Sample, ends: Floats, level: float, effective_size: float) -> Floats:
    """As for an HDI, but each batch finds its own valleys and shares out the level anew."""
    if sample.size < _FEWEST_IN_BATCH * _BATCHES or sample.exact:
        return np.full(ends.shape, np.nan)
    count = int(np.clip(effective_size / _REGION_BATCH, _FEWEST_BATCHES, _BATCHES))
    batches = sample.in_batches(count)
    below = batches.cdf(_cuts_of_batches(batches, ends.mean(axis=1)))
    shares = np.diff(below, prepend=0, append=1).round(_SHARE_DIGITS).clip(0)
    found = Allotment(Continuum.of(batches), shares, level, batches.kish_size).ends()
    is_drawn = (shares > 0)[..., None]
    drawn = is_drawn.sum(axis=0)
    squares = np.sum(((found - ends) / sample.unit) ** 2, axis=0, where=is_drawn)
    # Three fewer give the variance of Student's t, which allows for there being few batches.
    return np.asarray(
        sample.unit * np.sqrt(squares / np.maximum(drawn - 3, 1)) * drawn**-_REGION_RATE
    )


def _cuts_of_batches(batches: Sample, centres: Floats) -> Floats:
    """The draw before the widest gap, in the sparsest stretch between each two peaks."""
    ordered, span = batches.sorted, round(np.sqrt(batches.size) / 2)
    gaps, cuts = np.diff(ordered), []
    for low, high in pairwise(centres):
        widths = np.minimum(ordered[:, span:], high) - np.maximum(ordered[:, :-span], low)
        stretch = widths.argmax(axis=1)[:, None] + np.arange(span)
        widest = pick(stretch, pick(gaps, stretch).argmax(axis=1))
        cuts.append(pick(ordered, widest).clip(low, high))
    return np.column_stack(cuts)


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
    return unsorted(np.minimum(at_most, at_least), order)

"""Whether draws are discrete, and whether they have separate peaks."""

import numpy as np

from postsum.arrays import Bools, Floats
from postsum.statistics.sample import Sample

_NOISE_MULTIPLE = 7.0
_SHALLOWEST_VALLEY = 0.4  # in log density


def is_discrete(sample: Sample) -> Bools:
    """Whether the draws take so few values that each one's share means something."""
    most = np.maximum(sample.size / 20, np.where(sample.is_whole, 100, 1))
    return np.asarray((sample.distinct <= most) & (sample.distinct <= 1000)) | sample.exact


def _valley_depths(log_density: Floats) -> Floats:
    """How far each point lies below the lower of the highest points on its two sides."""
    left = np.maximum.accumulate(log_density, axis=-1)
    right = np.maximum.accumulate(log_density[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(np.minimum(left, right) - log_density)


def find_valleys(sample: Sample) -> dict[int, list[float]]:
    """For each row with separate peaks, a value between each two of them.

    The density is measured over windows of equal mass, so its noise is the same everywhere and
    neither scale nor skew matters. A valley must be deeper than that noise can explain.
    """
    windows = int(np.clip(0.63 * np.sqrt(sample.kish_size), 4, 200))
    edges = sample.inverted_cdf(np.tile(np.linspace(0, 1, 2 * windows + 1), (sample.rows, 1)))
    log_density = -np.log(np.maximum((edges[:, 2:] - edges[:, :-2]) / sample.unit[:, None], 1e-300))
    fresh = np.maximum(sample.distinct / sample.size, 0.1)  # a rejected move repeats a draw
    noise = np.sqrt(windows / sample.kish_size * (2 - fresh) / fresh)
    needed = np.maximum(_NOISE_MULTIPLE * noise, _SHALLOWEST_VALLEY)
    is_split = _valley_depths(log_density).max(axis=1) > needed
    return {
        row: [
            _widest_gap(sample.sorted[row], edges[row, window], edges[row, window + 2])
            for window in _deep_windows(log_density[row], needed[row])
        ]
        for row in np.flatnonzero(is_split & ~is_discrete(sample)).tolist()
    }


def _deep_windows(log_density: Floats, needed: float, offset: int = 0) -> list[int]:
    depths = _valley_depths(log_density)
    if not len(depths) or depths.max() <= needed:
        return []
    deepest = int(depths.argmax())
    before = _deep_windows(log_density[:deepest], needed, offset)
    after = _deep_windows(log_density[deepest + 1 :], needed, offset + deepest + 1)
    return [*before, offset + deepest, *after]


def _widest_gap(ordered: Floats, low: float, high: float) -> float:
    """The draw just before the widest gap between two values."""
    inside = ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")]
    return float(inside[np.diff(inside).argmax()])


def split_at(sample: Sample, row: int, valleys: list[float]) -> list[tuple[Sample, float]]:
    """The draws under each peak, and their share of the whole."""
    peak = np.searchsorted(sorted(valleys), sample.values[row])
    masks = np.array([peak == number for number in np.unique(peak)])
    shares = sample.expect(masks).tolist()
    return [(sample.where(row, mask), share) for mask, share in zip(masks, shares, strict=True)]


def value_shares(sample: Sample, row: int) -> tuple[Floats, Floats]:
    """The distinct values of a row, and the share of each."""
    ordered = sample.sorted[row]
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    return ordered[edges[:-1]], np.diff(sample.row_shares(row, edges))

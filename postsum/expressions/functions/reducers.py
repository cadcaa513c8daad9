"""The formulas of the reductions, each on `(group, element, draw)` blocks.

A group may be too large for a block, so a formula has a state that blocks can be merged into.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.expressions.combine import keeping_nan
from postsum.expressions.logic import both, either


class Reducer(NamedTuple):
    """One with no `merge` needs all of a group at once, and is given a few draws at a time."""

    start: Callable[..., Any]
    merge: Callable[[Any, Any], Any] | None
    finish: Callable[[Any, int], Floats] = lambda state, count: state
    cost: int = 1


def folding(operation: np.ufunc) -> Reducer:
    return Reducer(lambda block: operation.reduce(block, axis=1), operation)


TOTAL = folding(np.add)
MEAN = TOTAL._replace(finish=lambda total, count: total / count)


def _any(block: Floats) -> Floats:
    sizes = np.abs(block)
    return np.where(np.fmax.reduce(sizes, axis=1) > 0, 1.0, sizes.max(axis=1))


def _all(block: Floats) -> Floats:
    is_false = np.any(block == 0, axis=1)
    return np.where(is_false, 0.0, keeping_nan(np.ones(1), block.max(axis=1)))


ANY, ALL = Reducer(_any, either, cost=3), Reducer(_all, both, cost=3)


def _log_sum_exp(block: Floats) -> Floats:
    largest = block.max(axis=1)
    shift = np.where(np.isfinite(largest), largest, 0)
    return np.asarray(shift + np.log(np.exp(block - shift[:, None]).sum(axis=1)))


LOG_SUM_EXP = Reducer(_log_sum_exp, np.logaddexp, cost=12)


class _Moments(NamedTuple):
    """The means of one or two arrays, and the sum of products of deviations for each pair."""

    size: int
    means: list[Floats]
    products: list[Floats]


def _pairs(values: list[Floats]) -> list[tuple[Floats, Floats]]:
    return [(first, second) for place, first in enumerate(values) for second in values[place:]]


def _moments(*blocks: Floats) -> _Moments:
    means = [block.mean(axis=1) for block in blocks]
    deviations = [block - mean[:, None] for block, mean in zip(blocks, means, strict=True)]
    products = [(first * second).sum(axis=1) for first, second in _pairs(deviations)]
    return _Moments(blocks[0].shape[1], means, products)


def _merged_moments(old: _Moments, new: _Moments) -> _Moments:
    """The pairwise update of Chan, Golub and LeVeque, which loses nothing to a large mean."""
    size = old.size + new.size
    shifts = [after - before for before, after in zip(old.means, new.means, strict=True)]
    means = [
        mean + shift * (new.size / size) for mean, shift in zip(old.means, shifts, strict=True)
    ]
    products = [
        before + after + first * second * (old.size * new.size / size)
        for before, after, (first, second) in zip(
            old.products, new.products, _pairs(shifts), strict=True
        )
    ]
    return _Moments(size, means, products)


def _variance(moments: _Moments, count: int) -> Floats:
    return moments.products[0] / np.float64(count - 1)


def _correlation(moments: _Moments, count: int) -> Floats:
    first, cross, second = moments.products
    return np.clip(cross / np.sqrt(first) / np.sqrt(second), -1, 1)


VARIANCE = Reducer(_moments, _merged_moments, _variance, cost=4)
SD = VARIANCE._replace(finish=lambda moments, count: np.sqrt(_variance(moments, count)))
CORRELATION = VARIANCE._replace(finish=_correlation, cost=10)


def quantile(share: float) -> Reducer:
    """Between the two nearest elements, as R and NumPy do by default."""

    def of_whole(block: Floats) -> Floats:
        below, weight = divmod(share * (block.shape[1] - 1), 1)
        ordered = block.swapaxes(1, 2).copy()
        ordered.sort()
        low, high = ordered[..., int(below)], ordered[..., int(below) + (weight > 0)]
        between = np.where(low == high, low, (1 - weight) * low + weight * high)
        return keeping_nan(between, ordered[..., -1])

    return Reducer(of_whole, None, cost=16)

"""How heavy the tails of draws or weights are: the shape k of a generalized Pareto distribution."""

import numpy as np

from postsum.arrays import Bools, Floats, Ints
from postsum.statistics.pareto import SHORTEST_TAIL, fit_pareto
from postsum.statistics.sample import Sample, search_rows

HEAVY = 0.7
_LONG_RUN = 225  # draws, from which a tail is 3 sqrt(S) long and not S / 5
_FEWEST_VALUES = 8  # in a tied tail
_MOST_AT_CUTOFF = 0.1  # of a tail

# Ratios of excesses over the cutoff. An exponential tail has about 3.3, 8 and 2; k = 0.7 has 6.4,
# 90 and 7.
_DECILE_TO_MEDIAN = 4.2
_LARGEST_TO_MEDIAN = 18
_LARGEST_TO_TENTH = 1.6  # a small, far peak stays under this
_LIGHT = 1 / 3  # Student's t with 3 degrees of freedom, whose variance exists
_SURE = 2.2  # standard errors


def tail_length(size: float, efficiency: Floats) -> Ints:
    """Vehtari et al. (2024); `efficiency` is the tail ESS as a share of the draws."""
    is_long = size > _LONG_RUN
    length = 3 * np.sqrt(size / efficiency) if is_long else np.full(len(efficiency), size / 5)
    length = np.minimum(np.ceil(np.nan_to_num(length)), size // 2)
    return np.asarray(np.maximum(length, SHORTEST_TAIL).astype(np.intp))


def pareto_k(sample: Sample, efficiency: Floats, only_heavy: bool = False) -> Floats:
    """The shape of the heavier tail. With `only_heavy`, NaN unless it is surely not light."""
    shapes, size = np.full(sample.rows, np.nan), round(sample.kish_size)
    if size <= 2 * SHORTEST_TAIL:
        return shapes
    lengths = tail_length(size, efficiency)
    can_fit = sample.is_finite & ~np.isnan(efficiency)
    efficiency = np.fmin(efficiency, 1)
    for is_upper in (False, True):
        tail = _Tail(sample, is_upper)
        wanted = can_fit & tail.may_be_heavy(lengths, efficiency) if only_heavy else can_fit
        if len(rows := np.flatnonzero(wanted)):
            found, counts = tail.fit(rows, lengths[rows])
            if only_heavy:
                error = (1 + _LIGHT) / np.sqrt(counts * efficiency[rows])
                found[found < _LIGHT + _SURE * error] = np.nan
            shapes[rows] = np.fmax(shapes[rows], found)
    return shapes


class _Tail:
    """One end of each row. Weighted draws stand for as many equal ones as their effective size."""

    def __init__(self, sample: Sample, is_upper: bool) -> None:
        self._sample, self._is_upper = sample, is_upper

    def _excesses(self, rows: Ints, depths: Ints) -> Floats:
        """How far the draws that lie so deep in the tail are beyond the first of them."""
        sample = self._sample
        if sample.has_equal_weights:
            positions = sample.size - 1 - depths if self._is_upper else depths
        else:
            shares = (depths + 0.5) / round(sample.kish_size)
            shares = 1 - shares if self._is_upper else shares
            positions = search_rows(sample.cumulative[rows], shares).clip(1, sample.size) - 1
        values = sample.sorted[rows[:, None], positions]
        return np.asarray(abs(values - values[:, :1]))

    def may_be_heavy(self, lengths: Ints, efficiency: Floats) -> Bools:
        # A sampler that repeats its draws fills ten places with fewer.
        tenth = np.minimum(10 / np.sqrt(efficiency), lengths / 2).astype(np.intp)
        depths = np.column_stack([lengths, lengths // 2, lengths // 10, tenth, 0 * lengths])
        _, median, decile, near, largest = self._excesses(np.arange(len(lengths)), depths).T
        median = np.maximum(median, self._sample.is_whole)
        is_long = (decile > _DECILE_TO_MEDIAN * median) | (largest > _LARGEST_TO_MEDIAN * median)
        return np.asarray(is_long & (largest > _LARGEST_TO_TENTH * near))

    def fit(self, rows: Ints, lengths: Ints) -> tuple[Floats, Ints]:
        """The shapes, and how many draws each rests on."""
        depths = np.minimum(np.arange(lengths.max(), -1, -1), lengths[:, None])
        excesses = self._excesses(rows, depths)
        values = np.count_nonzero(np.diff(excesses), axis=1)
        beyond = np.count_nonzero(excesses, axis=1)
        # Draws tied with the cutoff are left out, and the tail starts halfway to the next value.
        is_tied = beyond < (1 - _MOST_AT_CUTOFF) * lengths
        first = np.min(excesses, axis=1, where=excesses > 0, initial=np.inf)
        excesses = np.maximum(excesses - np.where(is_tied, first / 2, 0)[:, None], 0)
        counts = np.where(is_tied, np.maximum(beyond, SHORTEST_TAIL), lengths)
        has_shape = values >= np.minimum(_FEWEST_VALUES, lengths / 2)
        return np.where(has_shape, fit_pareto(excesses, counts)[0], np.nan), counts


def weights_pareto_k(weights: Floats) -> float:
    """The shape of the largest weights, or NaN if most of them are tied."""
    if len(weights) <= 2 * SHORTEST_TAIL:
        return np.nan
    lengths = tail_length(len(weights), np.ones(1))
    tail = np.sort(weights)[-lengths[0] - 1 :]
    if np.count_nonzero(np.diff(tail[1:])) < lengths[0] / 2:
        return np.nan
    return float(fit_pareto(tail[None] - tail[0], lengths)[0][0])

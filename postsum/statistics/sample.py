"""Estimates from a block of draws, weighted or not."""

from fractions import Fraction

import numpy as np

from postsum.arrays import Array, Bools, Floats, Ints, lazy
from postsum.statistics.sorting import sort_with_order

MAD_SCALE = 1.4826
WEIGHT_ROUNDING = 1e-12  # of a cumulative sum of weights
_POSITION_ROUNDING = 1e-9  # of a share times the number of draws
_LARGEST_WHOLE = 2**53  # beyond it every float is one
_LARGEST_EXPONENT = 1000  # of a power of two whose inverse is a float too
_TELLING_DRAWS = 8


def search_rows(rows: Floats, targets: Floats, right: bool = False) -> Ints:
    """`searchsorted` in each row, for the same row of `targets`."""
    found = np.empty(targets.shape, np.intp)
    for index, row in enumerate(rows):
        found[index] = row.searchsorted(targets[index], "right" if right else "left")
    return found


def pick(rows: Array, positions: Ints) -> Array:
    """One or several positions from each row."""
    starts = np.arange(len(rows)) * rows.shape[1]
    return np.asarray(rows.take(positions + (starts if positions.ndim == 1 else starts[:, None])))


class Sample:
    """Equally likely draws. One sort of each row serves quantiles, intervals and ranks."""

    exact = False
    has_equal_weights = True

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.rows: int = values.shape[0]
        self.size: int = values.shape[1]

    @lazy
    def weights(self) -> Floats:
        return np.full(self.size, 1 / self.size)

    @lazy
    def sorted_with_order(self) -> tuple[Floats, Ints]:
        return sort_with_order(self.values)

    @lazy
    def sorted(self) -> Floats:
        is_ranked = "sorted_with_order" in self.__dict__
        return self.sorted_with_order[0] if is_ranked else np.sort(self.values, axis=1)

    @lazy
    def minimum(self) -> Floats:
        return np.asarray(self.values.min(axis=1))

    @lazy
    def maximum(self) -> Floats:
        return np.asarray(self.values.max(axis=1))

    @lazy
    def is_constant(self) -> Bools:
        return np.asarray(self.minimum == self.maximum)

    @lazy
    def is_finite(self) -> Bools:
        return np.isfinite(self.minimum) & np.isfinite(self.maximum)

    @lazy
    def is_whole(self) -> Bools:
        """Whether every draw is an integer. Most rows are ruled out by their first few."""
        first = self.values[:, :_TELLING_DRAWS]
        whole = np.all(first == np.rint(first), axis=1) & (abs(self.maximum) < _LARGEST_WHOLE)
        whole[whole] = np.all(self.values[whole] == np.rint(self.values[whole]), axis=1)
        return np.asarray(whole)

    @lazy
    def distinct(self) -> Ints:
        return np.asarray(1 + np.count_nonzero(self.sorted[:, 1:] != self.sorted[:, :-1], axis=1))

    @property
    def kish_size(self) -> float:
        return float(self.size)

    @lazy
    def cumulative(self) -> Floats:
        """The weight before each sorted draw, and after the last."""
        return np.broadcast_to(np.arange(self.size + 1) / self.size, (self.rows, self.size + 1))

    @lazy
    def cumulative_squares(self) -> Floats:
        return np.broadcast_to(self.cumulative[0] / self.size, self.cumulative.shape)

    def like(self, values: Floats) -> "Sample":
        """Other values at the same draws."""
        return Sample(values)

    def where(self, row: int, draws: Bools) -> "Sample":
        return Sample(self.values[row, draws][None])

    def in_batches(self, count: int) -> "Sample":
        """A row for each of `count` consecutive batches of each row."""
        return Sample(self._batched(self.values, count))

    def _batched(self, values: Floats, count: int) -> Floats:
        length = self.size // count
        return values[:, : count * length].reshape(-1, length)

    def expect(self, values: Array) -> Floats:
        if values.dtype == bool:
            return np.asarray(np.bitwise_count(np.packbits(values, axis=1)).sum(axis=1) / self.size)
        return np.asarray(values.mean(axis=1))

    @lazy
    def mean(self) -> Floats:
        mean = np.clip(self.expect(self.values), self.minimum, self.maximum)
        return np.where(self.is_finite, mean, np.nan)

    @lazy
    def unit(self) -> Floats:
        """A power of two near the draws' range, so that squares neither overflow nor vanish."""
        exponent = np.frexp(np.nan_to_num(self.maximum - self.minimum))[1]
        return np.asarray(np.ldexp(1.0, np.clip(exponent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)))

    def standardize(self, values: Floats) -> Floats:
        centred = values - self.mean[:, None]
        centred *= 1 / self.unit[:, None]
        return centred

    @lazy
    def standardized(self) -> Floats:
        return self.standardize(self.values)

    @lazy
    def mean_square(self) -> Floats:
        """Of the standardized draws."""
        return np.asarray(np.vecdot(self.standardized, self.standardized) / self.size)

    @lazy
    def sd(self) -> Floats:
        correction = 1 if self.exact else 1 - 1 / np.float64(self.kish_size)
        return self.unit * np.sqrt(self.mean_square / correction)

    @lazy
    def median(self) -> Floats:
        return self.quantile(0.5)

    @lazy
    def mad(self) -> Floats:
        deviations = self.like(abs(self.values - self.median[:, None]))
        return MAD_SCALE * deviations.median

    def quantile(self, share: float) -> Floats:
        """Type 7, with R's arithmetic, so that a draw equal to a quantile compares as in R."""
        position = 1 + (self.size - 1) * share
        low, high = self.sorted[:, int(position) - 1], self.sorted[:, int(np.ceil(position)) - 1]
        fraction = position - int(position)
        return np.where(low == high, low, (1 - fraction) * low + fraction * high)

    def position_of(self, shares: Floats) -> Ints:
        """Where the sorted draws first hold each share; `shares` has a row for each row."""
        positions = (
            np.ceil(np.nan_to_num(shares) * self.size - _POSITION_ROUNDING).astype(np.intp) - 1
        )
        return positions.clip(0, self.size - 1)

    def inverted_cdf(self, shares: Floats) -> Floats:
        return pick(self.sorted, self.position_of(shares))

    def share_before(self, positions: Ints) -> Floats:
        """The share of each row that its first so many sorted draws hold."""
        return positions / self.size

    def cdf(self, points: Floats, inclusive: bool = True) -> Floats:
        return self.share_before(search_rows(self.sorted, points, right=inclusive))

    def shortest(self, level: float) -> tuple[Floats, Floats]:
        """The leftmost shortest interval from `x[i]` to `x[i + floor(level * S)]`."""
        span = min(int(Fraction(str(float(level))) * self.size), self.size - 1)
        lows, highs = self.sorted[:, : self.size - span], self.sorted[:, span:]
        first = _widths(lows, highs).argmin(axis=1)
        return pick(self.sorted, first), pick(self.sorted, first + span)


class WeightedSample(Sample):
    """Draws with positive weights that sum to 1: one row of weights, or one for each row."""

    has_equal_weights = False

    def __init__(self, values: Floats, weights: Floats, exact: bool = False) -> None:
        super().__init__(values)
        self.weights = weights
        self.exact = exact

    @lazy
    def sorted(self) -> Floats:
        return self.sorted_with_order[0]

    def share_order(self, twin: Sample) -> None:
        """Use the sort of an unweighted sample of the same values."""
        self.__dict__["sorted_with_order"] = twin.sorted_with_order

    def _accumulated(self, weights: Floats) -> Floats:
        starts = self.size * np.arange(self.rows)[:, None] * (weights.ndim == 1)
        cumulative = np.zeros((self.rows, self.size + 1))
        np.cumsum(weights.take(self.sorted_with_order[1] - starts), axis=1, out=cumulative[:, 1:])
        return cumulative

    @lazy
    def cumulative(self) -> Floats:
        return self._accumulated(self.weights)

    @lazy
    def cumulative_squares(self) -> Floats:
        return self._accumulated(self.weights**2)

    @property
    def kish_size(self) -> float:
        """With a row of weights for each row, that of an average row."""
        weights = self.weights.ravel()
        return float(len(weights) / self.size / np.einsum("i,i", weights, weights))

    def like(self, values: Floats) -> Sample:
        return WeightedSample(values, self.weights, self.exact)

    def where(self, row: int, draws: Bools) -> Sample:
        weights = self.weights[draws]
        return WeightedSample(self.values[row, draws][None], weights / weights.sum(), self.exact)

    def in_batches(self, count: int) -> Sample:
        weights = self._batched(self.weights[None], count)
        weights = np.tile(weights / weights.sum(axis=1, keepdims=True), (self.rows, 1))
        return WeightedSample(self._batched(self.values, count), weights)

    def expect(self, values: Array) -> Floats:
        expected = np.einsum("ij,j->i", values, self.weights)
        if values.dtype == bool:  # a sum of weights is 1 only up to rounding
            return np.where(values.all(axis=1), 1.0, np.minimum(expected, 1.0))
        return np.asarray(expected)

    @lazy
    def mean_square(self) -> Floats:
        return self.expect(self.standardized**2)

    def quantile(self, share: float) -> Floats:
        return self.inverted_cdf(np.full(self.rows, share))

    def position_of(self, shares: Floats) -> Ints:
        positions = search_rows(self.cumulative, shares - WEIGHT_ROUNDING) - 1
        return np.where(shares >= 1, self.size - 1, positions.clip(0, self.size - 1))

    def share_before(self, positions: Ints) -> Floats:
        return pick(self.cumulative, positions)

    def shortest(self, level: float) -> tuple[Floats, Floats]:
        """Draws must hold more than `level`, as equal ones do; a table, at least that."""
        needed = min(
            level + (-WEIGHT_ROUNDING if self.exact else WEIGHT_ROUNDING), 1 - WEIGHT_ROUNDING
        )
        starts = max(1, int((self.cumulative <= 1 - needed + WEIGHT_ROUNDING).sum(axis=1).max()))
        starts = min(starts, self.size)
        ends = search_rows(self.cumulative, self.cumulative[:, :starts] + needed) - 1
        highs = pick(self.sorted, ends.clip(np.arange(starts), self.size - 1))
        widths = np.where(ends < self.size, _widths(self.sorted[:, :starts], highs), np.inf)
        first = widths.argmin(axis=1)
        return pick(self.sorted, first), pick(highs, first)


def _widths(lows: Floats, highs: Floats) -> Floats:
    widths = highs - lows
    widths[np.isnan(widths)] = 0  # from one infinity to itself
    return widths

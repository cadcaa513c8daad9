"""Draws as a continuous distribution, and how noisy the mass of a stretch of it is.

Densities are estimated from this, so rounded, repeated and weighted draws need no methods of
their own.
"""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints, tie_edges
from postsum.statistics.sample import Sample, search_rows

_LONG_TIE = 4  # draws; shorter ties do not disturb a density
_MANY_REPEATS = 1.3  # times the stays that chance gives
_FARTHEST = 1e280  # stands for infinity, so that widths and slopes stay finite
_DISPERSION_WINDOWS = 16
_SHORTEST_BATCH = 32
_FEWEST_BATCHES = 4


class _Knots(NamedTuple):
    """One row's CDF is linear between these. `squares` accumulates the squared weights."""

    values: Floats
    shares: Floats
    squares: Floats


class Continuum(NamedTuple):
    """Each method takes a row of arguments for each row."""

    knots: list[_Knots]
    dispersion: Floats

    @classmethod
    def of(cls, sample: Sample) -> "Continuum":
        knots = _knots(sample)
        explained = sample.kish_size * np.array([own.squares[-1] for own in knots])
        return cls(knots, np.maximum(dispersion(sample) / explained, 0 if sample.exact else 1))

    def only(self, rows: Ints) -> "Continuum":
        knots = [self.knots[row] for row in rows.tolist()]
        return Continuum(knots, self.dispersion[rows])

    def quantile(self, shares: Floats) -> Floats:
        rows = zip(shares, self.knots, strict=True)
        return np.array([np.interp(own, knots.shares, knots.values) for own, knots in rows])

    def cdf(self, points: Floats) -> Floats:
        rows = zip(points, self.knots, strict=True)
        return np.array([np.interp(own, k.values, k.shares, 0, 1) for own, k in rows])

    def variance_below(self, shares: Floats) -> Floats:
        """Its difference between two shares is the variance of the mass between them."""
        rows = zip(shares, self.knots, strict=True)
        squares = np.array([np.interp(own, knots.shares, knots.squares) for own, knots in rows])
        return np.asarray(squares * self.dispersion[:, None])

    def effective_counts(self, edges: Floats) -> Floats:
        """How many independent draws would give the mass between these shares as precisely."""
        variances = np.diff(self.variance_below(edges))
        return np.asarray(np.diff(edges) ** 2 / np.maximum(variances, np.finfo(float).tiny))

    def effective_sizes(self) -> Floats:
        return self.effective_counts(np.tile([0.0, 1.0], (len(self.knots), 1)))[:, 0]


def log_density(masses: Floats, widths: Floats) -> Floats:
    """Stretches with no width are all equally dense."""
    return np.asarray(np.log(np.fmin(masses / abs(widths), np.finfo(float).max)))


def _knots(sample: Sample) -> list[_Knots]:
    ordered = sample.sorted
    if not sample.is_finite.all():
        ordered = np.nan_to_num(ordered, nan=_FARTHEST).clip(-_FARTHEST, _FARTHEST)
    reach = _LONG_TIE - 1
    is_tied = np.any(ordered[:, reach:] == ordered[:, :-reach], axis=1) | sample.exact
    shares, squares = sample.cumulative, sample.cumulative_squares
    at_draws = zip(ordered, _at_draws(shares), _at_draws(squares), strict=True)
    knots = [_Knots(*row) for row in at_draws]
    for row in np.flatnonzero(is_tied).tolist():
        bounds = tie_edges(ordered[row])
        cells = _cells(ordered[row, bounds[:-1]], sample.is_whole[row])
        positions = bounds.repeat(2)[1:-1]
        own = _with_repeats(sample, row, squares[row], bounds)
        knots[row] = _Knots(cells, shares[row].take(positions), own.take(positions))
    return knots


def _with_repeats(sample: Sample, row: int, squares: Floats, bounds: Ints) -> Floats:
    """The accumulated squared weights, where a draw and its rejected moves count as one draw."""
    stays = np.diff(tie_edges(sample.values[row]))
    shares = np.diff(bounds) / sample.size
    by_chance = np.sum(shares * (1 + shares) / (1 - shares))  # the stay of an average draw
    if stays @ stays / sample.size <= _MANY_REPEATS * by_chance:
        return squares
    stay_of_draw = stays.repeat(stays).take(sample.sorted_with_order[1][row] - row * sample.size)
    return np.concatenate([[0], np.cumsum(np.diff(squares) * stay_of_draw)])


def _at_draws(cumulative: Floats) -> list[Floats]:
    """Half of a draw's weight lies on each side of it, but all of the first's and the last's."""
    is_shared = cumulative.strides[0] == 0
    distinct = cumulative[:1] if is_shared else cumulative
    halfway = (distinct[:, :-1] + distinct[:, 1:]) / 2
    halfway[:, 0], halfway[:, -1] = 0, distinct[:, -1]
    return list(halfway) * (len(cumulative) if is_shared else 1)


def _cells(values: Floats, is_whole: bool) -> Floats:
    """The start and the end of the stretch that rounds to each value, in turn.

    It reaches halfway to the next value, unless the gap is wider than both gaps beside it, and so
    a hole. A count owns a whole cell at each end of the range; a rounded bound has only half.
    """
    gaps = np.diff(values)
    if len(gaps) > 1:
        beside = np.concatenate([gaps[1:2], gaps, gaps[-2:-1]])
        gaps = np.minimum(gaps, np.maximum(beside[:-2], beside[2:]))
    cells = values.repeat(2)
    cells[1:-1:2] += gaps / 2
    cells[2::2] -= gaps / 2
    if is_whole and len(gaps):
        cells[0], cells[-1] = cells[0] - gaps[0] / 2, cells[-1] + gaps[-1] / 2
    return np.maximum.accumulate(cells)  # rounding may have crossed two that meet


def dispersion(sample: Sample) -> Floats:
    """The variance of a narrow window's mass, as a multiple of that under independent draws.

    Repeated and autocorrelated draws raise it. It is measured between successive batches, so
    chains that sit under different peaks do not.
    """
    length = max(int(np.sqrt(sample.size)), min(_SHORTEST_BATCH, sample.size // _FEWEST_BATCHES))
    if sample.exact or sample.size < _DISPERSION_WINDOWS:
        return np.full(sample.rows, 0.0 if sample.exact else 1.0)
    batches, windows = sample.size // length, _DISPERSION_WINDOWS
    tops = sample.inverted_cdf(np.tile(np.arange(1, windows) / windows, (sample.rows, 1)))
    ends = search_rows(sample.sorted, tops, right=True)
    sizes = np.diff(ends, prepend=0, append=sample.size)
    batch_of_draw = (np.arange(sample.size) * batches // sample.size).astype(np.int32)
    cells = np.repeat(np.arange(sample.rows * windows) * batches, sizes.ravel())
    cells += np.tile(batch_of_draw, sample.rows).take(sample.sorted_with_order[1].ravel())
    weights = None if sample.has_equal_weights else np.diff(sample.cumulative).ravel()
    masses = np.bincount(cells, weights, sample.rows * windows * batches)
    changes = np.diff(masses.reshape(sample.rows, windows, batches)).astype(float)
    observed = np.einsum("vwb,vwb->v", changes, changes) / (2 * (batches - 1))
    total_square = sample.size if weights is None else 1 / sample.kish_size
    apart = 1 - np.sum((sizes / sample.size) ** 2, axis=1)  # two draws, in different windows
    return np.asarray(np.fmax(observed / (apart * total_square / batches), 1))

"""Categorical and ordinal distributions, whose last parameter is a vector.

Categories count from 1. The vectors of a block are `(row, entry, draw)`, where one row or one draw
may stand for all.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Array, Floats, Ints, batches
from postsum.draws.draws import Draws
from postsum.draws.labels import Numbered
from postsum.errors import PostsumError
from postsum.expressions.align import aligned
from postsum.expressions.combine import keeping_nan
from postsum.expressions.dimension import CATEGORY, Dimension
from postsum.expressions.functions.grouping import groups_by
from postsum.expressions.functions.special import inv_logit, special
from postsum.expressions.functions.streams import Streams
from postsum.expressions.quantity import Quantity, fits_of, fixed, inherited, refuse_uneven
from postsum.expressions.shape import Axes, Shape, listing
from postsum.text import listed

_SUM_TOLERANCE = 0.01  # probabilities may have been rounded for a file
_COST = 24


class Vectors(NamedTuple):
    """An array as a vector for each combination of its other dimensions.

    The value of `numbers` says which vector a row takes, so that it broadcasts like any array.
    """

    array: Quantity
    rows: Ints
    numbers: Quantity

    @classmethod
    def of(cls, array: Quantity) -> "Vectors":
        """Along the dimension `category`, or else the last."""
        refuse_uneven(array)
        own, grid = array.shape
        names, table = [dimension.name for dimension in own.dimensions], own.positions()
        axis = names.index(CATEGORY) if CATEGORY in names else len(own) - 1
        others = [(d, table[other]) for other, d in enumerate(own.dimensions) if other != axis]
        groups = groups_by(others, own.size)
        entries = (
            np.argsort(own.dimensions[axis].running_order)[table[axis]] if own else table.sum(0)
        )
        elements = np.full((groups.own.size, entries.max() + 1), -1)
        elements[groups.runs.of_members(), entries] = np.arange(own.size)
        if elements.min() < 0:
            raise PostsumError(
                f"The vectors in the array of {array.name(0)} differ in length.",
                "Pick one of them.",
            )
        rows = (own.size * np.arange(grid.size)[:, None, None] + elements).reshape(
            -1, elements.shape[1]
        )
        numbers = fixed(
            np.arange(len(rows), dtype=float),
            Shape(groups.own, grid),
            lambda wanted: array.spell(rows[wanted, 0]),
        )
        fits = None if array.fits is None else np.bitwise_or.reduce(array.fits[rows], axis=1)
        return cls(array.remembered(), rows, numbers._replace(fits=fits))

    @property
    def length(self) -> int:
        return int(self.rows.shape[1])

    def take(self, draws: Draws, numbers: Floats) -> Floats:
        rows = self.rows[numbers[:, 0].astype(np.intp)]
        values = self.array.compute(draws, rows.ravel())
        return np.broadcast_to(values, (rows.size, values.shape[1])).reshape(*rows.shape, -1)


Formula = Callable[[Draws, Ints, list[Floats], Floats], Floats]


def with_vectors(formula: Formula, parts: Sequence[Quantity], vectors: Vectors) -> Quantity:
    """`formula(draws, rows, values, vectors)` in each row of aligned parts.

    The last of the parts says which vector a row takes.
    """
    *others, numbers = parts
    traits = inherited([*others, vectors.array], _COST + vectors.length, depth=2)

    def in_block(draws: Draws, rows: Ints) -> Floats:
        block = vectors.take(draws, numbers.compute(draws, rows))
        values = formula(draws, rows, [part.compute(draws, rows) for part in others], block)
        return np.broadcast_to(values, (len(rows), values.shape[1]))

    def compute(draws: Draws, rows: Ints) -> Floats:
        if len(vectors.rows) == 1:
            return in_block(draws, rows)
        width = vectors.length * draws.count
        return np.concatenate([in_block(draws, rows[batch]) for batch in batches(len(rows), width)])

    return Quantity(numbers.shape, compute, numbers.spell, traits, fits=fits_of(parts))


def by_category(eta: Quantity, cutpoints: Vectors) -> list[Quantity]:
    """The category, eta and the vector's number, on a new last dimension."""
    parts = aligned([eta, cutpoints.numbers])
    own, grid = parts[0].shape
    count = cutpoints.length + 1
    shape = Shape(own.times(Axes((Dimension(Numbered(count), CATEGORY),))), grid)
    limits.ELEMENTS.enforce(shape.size, "The array")
    category = fixed(np.arange(1.0, count + 1), listing(count), parts[0].spell)
    spread = [part.remembered().mapped(lambda rows: rows // count, shape) for part in parts]
    return [category.mapped(lambda rows: rows % count, shape), *spread]


def _entry(vectors: Floats, places: Floats) -> Floats:
    """From each vector, the entry at its place. A place outside it gives any entry."""
    inside = np.nan_to_num(places).clip(0, vectors.shape[1] - 1).astype(np.intp)
    if inside.shape[1] == 1:
        return vectors[np.arange(len(vectors)), inside[:, 0]]
    return np.take_along_axis(vectors, inside[:, None], axis=1)[:, 0]


def _within_support(y: Floats, count: int, log_mass: Array, *parameters: Floats) -> Floats:
    is_category = (y >= 1) & (y <= count) & (y == np.floor(y))
    return keeping_nan(np.where(is_category, log_mass, -np.inf), y, *parameters)


def _category_of(value: Floats, bounds: Floats) -> Floats:
    """One more than the number of bounds below the value."""
    below = sum(value > bounds[:, entry] for entry in range(bounds.shape[1]))
    return keeping_nan(1.0 + below + np.zeros(value.shape), value, bounds.sum(axis=1))


class Ordinal(NamedTuple):
    """The category is where `eta` plus symmetric noise falls among the cutpoints."""

    cdf: Callable[[Floats], Floats]
    log_cdf: Callable[[Floats], Floats]
    noise: Callable[[Streams], Floats]

    def probability(self, y: Floats, eta: Floats, cutpoints: Floats) -> Floats:
        low, high = _interval(y, eta, cutpoints)
        return self.cdf(high) - self.cdf(low)

    def log_mass(self, y: Floats, eta: Floats, cutpoints: Floats) -> Floats:
        low, high = map(self.log_cdf, _interval(y, eta, cutpoints))
        log_mass = high + np.log(-np.expm1(low - high))
        return _within_support(y, cutpoints.shape[1] + 1, log_mass, eta)

    def simulate(self, streams: Streams, eta: Floats, cutpoints: Floats) -> Floats:
        _check_ordinal(eta, cutpoints)
        return _category_of(eta + self.noise(streams), cutpoints)


def _check_ordinal(eta: Floats, cutpoints: Floats) -> None:
    if (is_falling := cutpoints[:, 1:] < cutpoints[:, :-1]).any():
        row, _, draw = np.argwhere(is_falling)[0]
        shown = listed([f"{value:g}" for value in cutpoints[row, :, draw]], 8)
        where = f" in draw {draw + 1:,}" if is_falling.shape[2] > 1 else ""
        raise PostsumError(
            f"The cutpoints are out of order{where}: {shown}.",
            "Give eta first, and then cutpoints in rising order.",
        )
    if np.isinf(eta).any():
        raise PostsumError("eta must be finite, but is infinite.", "It is on the latent scale.")


def _interval(y: Floats, eta: Floats, cutpoints: Floats) -> tuple[Floats, Floats]:
    """The noise that gives a category, mirrored into the lower tail, where a CDF is precise."""
    _check_ordinal(eta, cutpoints)
    ends = np.pad(cutpoints, [(0, 0), (1, 1), (0, 0)], constant_values=(-np.inf, np.inf))
    low, high = _entry(ends, y - 1) - eta, _entry(ends, y) - eta
    return np.minimum(low, -high), np.minimum(high, -low)


def _logistic_noise(streams: Streams) -> Floats:
    uniform = streams.uniform()
    return np.asarray(np.log(uniform / (1 - uniform)))


ORDINAL = {
    "ordered_logistic": Ordinal(inv_logit, special("log_expit"), _logistic_noise),
    "ordered_probit": Ordinal(special("ndtr"), special("log_ndtr"), Streams.normal),
}


def _check_simplex(theta: Floats) -> None:
    totals = theta.sum(axis=1)
    if (is_off := np.abs(totals - 1) > _SUM_TOLERANCE).any() or (theta < 0).any():
        fault = f"sum to {totals[is_off][0]:g}" if is_off.any() else f"include {np.nanmin(theta):g}"
        raise PostsumError(
            f"The probabilities of the categories must be at least 0 and sum to 1, but {fault}.",
            "They run along the last dimension. For scores, use softmax().",
        )


def categorical_log_mass(y: Floats, theta: Floats) -> Floats:
    _check_simplex(theta)
    return _within_support(y, theta.shape[1], np.log(_entry(theta, y - 1)))


def categorical_simulate(streams: Streams, theta: Floats) -> Floats:
    _check_simplex(theta)
    running = theta.cumsum(axis=1)
    return _category_of(streams.uniform() * running[:, -1], running[:, :-1])

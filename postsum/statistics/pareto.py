"""The generalized Pareto distribution, fitted to a tail in each row (Zhang and Stephens 2009)."""

import math

import numpy as np

from postsum.arrays import Floats, Ints, batches

SHORTEST_TAIL = 5
_FEWEST_POINTS = 30
_QUARTILE_PRIOR = 3
_FACTORS = 8
_PRIOR_SHAPE, _PRIOR_DRAWS = 0.5, 10  # as in Vehtari et al. (2024)


def fit_pareto(excesses: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """The shape k and the scale. Each row is zeros, then its `counts` excesses in ascending order.

    They are NaN where a quarter of the excesses are zero.
    """
    shapes, scales = np.full((2, len(counts)), np.nan)
    points = _FEWEST_POINTS + np.sqrt(counts).astype(np.intp)
    for size in np.unique(points).tolist():
        rows = np.flatnonzero(points == size)
        own = excesses[rows, -counts[rows].max() :]
        theta = _mean_theta(own, counts[rows], size)
        shapes[rows] = _shapes(own, counts[rows], theta[:, None])[:, 0]
        scales[rows] = -shapes[rows] / theta
    return (counts * shapes + _PRIOR_DRAWS * _PRIOR_SHAPE) / (counts + _PRIOR_DRAWS), scales


def _mean_theta(excesses: Floats, counts: Ints, points: int) -> Floats:
    """The posterior mean of -k / scale, over a grid of its prior's quantiles."""
    quartile = excesses[np.arange(len(counts)), (counts + 2) // 4 - 1 - counts]
    quartile = np.where(quartile > 0, quartile, np.nan)
    offsets = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    theta = 1 / excesses[:, -1:] + offsets / (_QUARTILE_PRIOR * quartile[:, None])
    shapes = _shapes(excesses, counts, theta)
    log_likelihood = counts[:, None] * (np.log(-theta / shapes) - shapes - 1)
    weights = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    return np.asarray(np.sum(theta * weights, axis=1) / weights.sum(axis=1))


def _shapes(excesses: Floats, counts: Ints, theta: Floats) -> Floats:
    """The most likely k at each theta: the mean of log(1 - theta x).

    Logs are slow, so each is of a product. Its factors come from all along the tail, since
    several of the largest could overflow.
    """
    padded = np.pad(excesses, ((0, 0), (-excesses.shape[1] % _FACTORS, 0)))
    groups = padded.reshape(len(counts), _FACTORS, -1).swapaxes(0, 1)
    sums = np.empty(theta.shape)
    for points in batches(theta.shape[1], excesses.size // _FACTORS):
        products = math.prod(1 - theta[:, points, None] * group[:, None] for group in groups)
        sums[:, points] = np.log(products).sum(axis=2)
    return sums / counts[:, None]


def pareto_quantiles(shares: Floats, shapes: Floats, scales: Floats) -> Floats:
    """`shares` has a row for each distribution."""
    return np.asarray((scales / shapes)[:, None] * np.expm1(-shapes[:, None] * np.log1p(-shares)))

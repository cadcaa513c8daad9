"""Ranks and normal scores, where ties share their mean rank."""

from functools import lru_cache
from statistics import NormalDist
from threading import Lock

import numpy as np

from postsum.arrays import Floats, Ints, expand_runs
from postsum.statistics.sorting import unsorted

_NORMAL = NormalDist()
_TABLE_LOCK = Lock()
_KNOT_SPACING = 0.001  # as a share of each share


@lru_cache(maxsize=4)
def _score_table(size: int) -> Floats:
    """Blom's normal score for each rank 1, 1.5, 2, ..., size. The table is symmetric."""
    lower = _normal_quantiles((np.arange(2, size + 1) / 2 - 3 / 8) / (size + 1 / 4))
    return np.concatenate([lower, [0.0], -lower[::-1]])


def _normal_quantiles(shares: Floats) -> Floats:
    """For ascending shares: exact at knots, and a Taylor series (to 1e-12) between.

    Python's inverse CDF takes one number at a time, and SciPy's is slow to import.
    """
    knots = np.flatnonzero(np.diff(np.floor(np.log(shares) / _KNOT_SPACING), prepend=-np.inf))
    counts = np.diff(knots, append=len(shares))
    z = np.array([_NORMAL.inv_cdf(share) for share in shares[knots].tolist()])
    z, start, density = np.repeat([z, shares[knots], np.exp(-z * z / 2)], counts, axis=1)
    step = (shares - start) * np.sqrt(2 * np.pi) / density
    return np.asarray(z + step * (1 + step * (z / 2 + step * (1 + 2 * z * z) / 6)))


def sorted_scores(ordered: Floats) -> Floats:
    """The score of each draw of sorted rows."""
    with _TABLE_LOCK:
        table = _score_table(ordered.shape[1])
    return _by_rank(table, ordered)


def normal_scores(ordered: Floats, order: Ints) -> Floats:
    """The score of each draw, from the sorted rows and the flat `order` that sorts them."""
    return unsorted(sorted_scores(ordered), order)


def mean_ranks(ordered: Floats, order: Ints) -> Floats:
    return unsorted(_by_rank(np.arange(2, 2 * ordered.shape[1] + 1) / 2, ordered), order)


def tie_bounds(ordered: Floats) -> tuple[Ints, Ints]:
    """For each sorted draw, the first and the last position that hold its value."""
    tied, counts, *ends = _ties(ordered)
    bounds = np.tile(np.arange(ordered.shape[1]), (2, len(ordered)))
    bounds[:, tied] = np.repeat(ends, counts, axis=1)
    return bounds[0].reshape(ordered.shape), bounds[1].reshape(ordered.shape)


def _ties(ordered: Floats) -> tuple[Ints, Ints, Ints, Ints]:
    """The flat positions of tied draws; and each tie's size, first place and last place."""
    flat = ordered.ravel()
    equals_last = np.zeros(flat.size + 1, bool)
    np.equal(flat[1:], flat[:-1], out=equals_last[1:-1])
    equals_last[:: ordered.shape[1]] = False
    edges = np.flatnonzero(equals_last[1:] != equals_last[:-1])
    starts, counts = edges[::2], edges[1::2] - edges[::2] + 1
    firsts = starts % ordered.shape[1]
    return expand_runs(starts, counts), counts, firsts, firsts + counts - 1


def _by_rank(table: Floats, ordered: Floats) -> Floats:
    """Look each sorted draw up in a table of the ranks 1, 1.5, 2, ..."""
    tied, counts, firsts, lasts = _ties(ordered)
    looked_up = np.tile(table[::2], len(ordered))
    looked_up[tied] = np.repeat(table[firsts + lasts], counts)
    return looked_up.reshape(ordered.shape)

"""The top of a curve fitted to the log density of a window of the draws.

The curve is a function of the share u of the window that lies below each point (Parzen's
density-quantile function). On that scale, skew and heavy tails are mild, a bound loses no mass,
and the usual shapes are linear in a few terms. The models are averaged, each weighted by its BIC.
"""

from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.continuum import Continuum, log_density
from postsum.statistics.sample import pick

_normal_score = np.vectorize(NormalDist().inv_cdf)
_TERMS: dict[str, Callable[[Floats], Floats]] = {
    "1": np.ones_like,
    "left": np.log,  # a power law at that end
    "right": lambda u: np.log(1 - u),
    "both": lambda u: np.log(u * (1 - u)),
    "cusp": lambda u: np.log(np.minimum(u, 1 - u)),
    "weibull_left": lambda u: np.log(-np.log(1 - u)),
    "weibull_right": lambda u: np.log(-np.log(u)),
    "z": _normal_score,
    "z2": lambda u: _normal_score(u) ** 2,
    "u": lambda u: 2 * u - 1,
    "u2": lambda u: (2 * u - 1) ** 2,
    "u3": lambda u: (2 * u - 1) ** 3,
    "u4": lambda u: (2 * u - 1) ** 4,
}
# The terms whose coefficients are known, and those that are fitted beside a constant.
_MODELS: tuple[tuple[dict[str, float], str], ...] = (
    ({"z2": -0.5}, ""),  # normal
    ({"z2": -0.5}, "z"),  # lognormal
    ({"cusp": 1}, ""),  # Laplace
    ({"right": 1}, ""),  # exponential, and its mirror image
    ({"left": 1}, ""),
    ({"right": 1}, "weibull_left"),
    ({"left": 1}, "weibull_right"),
    ({}, "right"),  # generalized Pareto
    ({}, "left"),
    ({}, "right u"),  # about half-normal
    ({}, "left u"),
    ({}, "both"),  # logistic
    ({}, "both u2"),  # about Student's t
    ({}, "left right"),  # about beta or gamma
    ({}, "z z2"),
    ({}, "left right u"),
    ({}, "left right u u2"),
    ({}, "left right u u2 u3 u4"),
)
_KNOWN = np.array([[known.get(term, 0) for term in _TERMS] for known, _ in _MODELS], float)
_FITTED = [np.flatnonzero([t in ("1", *fitted.split()) for t in _TERMS]) for _, fitted in _MODELS]
_SIZES = np.array([len(fitted) for fitted in _FITTED])

_STEP_COUNTS = np.array([7, 10, 16, 24, 40, 64])
_STEPS_PER_ROOT = 1.2  # of the effective draws
_COUNT_RANGE = 0.1, 1e12  # of a step, which keeps the equations solvable
_CURVE_POINTS = 257
_EDGE_DRAWS = 16
_EDGE_POINTS = 3  # of the curve, however many the draws
_WIDEST_EDGE = 0.08
_EDGE_DOUBT = 1.5  # standard errors of the draws beyond a place
_SLIGHT_FALL, _STEEP_RISE = 0.11, 0.4  # in log density


class Tops(NamedTuple):
    """For each window: the share of all draws below its top, and the log density there.

    `misfit` is in standard errors, and `draws` is the effective number in the window.
    """

    share: Floats
    height: Floats
    misfit: Floats
    draws: Floats


class _Design(NamedTuple):
    """Steps across a window from 0 to 1, and the terms in each step and along the curve."""

    edges: Floats
    terms: Floats
    products: Floats
    curve_shares: Floats
    curve_terms: Floats


def fit_tops(continuum: Continuum, firsts: Floats, lasts: Floats) -> Tops:
    """Each row's window reaches from one share of its draws to another."""
    counts = continuum.effective_counts(np.column_stack([firsts, lasts]))[:, 0]
    fineness = np.searchsorted(_STEP_COUNTS[1:], _STEPS_PER_ROOT * np.sqrt(counts))
    found = np.empty((3, len(counts)))
    for choice in np.unique(fineness).tolist():
        rows, design = np.flatnonzero(fineness == choice), _design(int(_STEP_COUNTS[choice]))
        edges = firsts[rows, None] + (lasts - firsts)[rows, None] * design.edges
        curves, misfit = _fit_curves(continuum.only(rows), edges, design)
        found[:, rows] = *_top(curves, design.curve_shares, counts[rows]), misfit
    return Tops(firsts + (lasts - firsts) * found[0], found[1], found[2], counts)


@cache
def _design(steps: int) -> _Design:
    """The steps grow finer towards the ends, and stop short of the erratic extreme draws."""
    angles = np.linspace(0, np.pi / 2, steps + 1)
    angles[0], angles[-1] = angles[1] / 2, np.pi / 2 - angles[1] / 2
    middles = np.sin((angles[:-1] + angles[1:]) / 2) ** 2
    curve = np.sin(np.linspace(angles[0], angles[-1], _CURVE_POINTS)) ** 2
    terms, along = (
        np.column_stack([term(u) for term in _TERMS.values()]) for u in (middles, curve)
    )
    products = (terms[:, :, None] * terms[:, None, :]).reshape(steps, -1)
    return _Design(np.sin(angles) ** 2, terms, products, curve, along)


def _fit_curves(continuum: Continuum, edges: Floats, design: _Design) -> tuple[Floats, Floats]:
    """The models' average curve in each window, and its misfit."""
    counts = continuum.effective_counts(edges).clip(*_COUNT_RANGE)
    heights = log_density(np.diff(edges), np.diff(continuum.quantile(edges)))
    # The log of a sum of k exponential gaps has about this bias and this precision.
    heights -= 1 / (2 * counts + 1)
    precisions = counts**2 / (counts + 1 / 2)

    coefficients = _least_squares(heights, precisions, design)
    residuals = heights - coefficients @ design.terms.T
    chi_squares = np.einsum("mvs,mvs,vs->mv", residuals, residuals, precisions)
    bic = chi_squares + _SIZES[:, None] * np.log1p(counts.sum(axis=1))
    weights = np.exp((bic.min(axis=0) - bic) / 2)
    weights /= weights.sum(axis=0)

    freedom = counts.shape[1] - _SIZES @ weights
    misfit = np.sqrt(2 * np.sum(weights * chi_squares, axis=0)) - np.sqrt(2 * freedom)
    return np.einsum("mv,mvt->vt", weights, coefficients) @ design.curve_terms.T, misfit


def _least_squares(heights: Floats, precisions: Floats, design: _Design) -> Floats:
    """The coefficients, as `(model, window, term)`."""
    gram = (precisions @ design.products).reshape(-1, len(_TERMS), len(_TERMS))
    moments = (precisions * heights) @ design.terms
    unexplained = moments[:, :, None] - gram @ _KNOWN.T
    coefficients = np.repeat(_KNOWN[:, None], len(heights), axis=1)
    for model, fitted in enumerate(_FITTED):
        solved = np.linalg.solve(
            gram[:, fitted[:, None], fitted], unexplained[:, fitted, model, None]
        )
        coefficients[model][:, fitted] = solved[:, :, 0]
    return coefficients


def _top(curves: Floats, shares: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The place and the height of each curve's top.

    Near its ends a curve rests on few draws, so the hill is chosen by a lower bound. Nor can the
    last few show whether a density holds up to its bound or falls just before. So a top moves
    in past them while that costs little height, unless the curve rises as to an infinite peak.
    """
    floors = curves - _EDGE_DOUBT / np.sqrt(counts[:, None] * np.minimum(shares, 1 - shares))
    rises = np.diff(curves) > 0
    hills = np.pad(np.cumsum(rises[:, 1:] & ~rises[:, :-1], axis=1), ((0, 0), (1, 1)), "edge")
    on_hill = np.where(hills == pick(hills, floors.argmax(axis=1))[:, None], curves, -np.inf)
    top, highest = shares[on_hill.argmax(axis=1)], on_hill.max(axis=1)

    edge = np.fmin(_EDGE_DRAWS / counts, _WIDEST_EDGE).clip(min=shares[_EDGE_POINTS])
    inside = top.clip(edge, 1 - edge)
    height = pick(curves, shares[:-1].searchsorted(inside))
    is_about_as_high = on_hill > highest[:, None] - _SLIGHT_FALL
    place = shares[np.where(is_about_as_high, abs(shares - inside[:, None]), 1).argmin(axis=1)]
    return np.where(highest - height > _STEEP_RISE, np.rint(top), place), height

"""Curves fitted to the log density about a point, by Poisson regression on a histogram.

Unlike a kernel, that loses no mass at a bound and does not flatten a peak.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.continuum import Continuum

Terms = Sequence[Callable[[Floats], Floats]]

# Functions of the place t in the window, which is 0 at the point. The first is the constant.
SMOOTH: Terms = (np.ones_like, np.positive, np.square)
CUSP: Terms = (*SMOOTH, np.abs)
POWER_LAW: Terms = (*SMOOTH, lambda t: np.log(abs(t)))

_BINS_A_SIDE = 12
_EVEN = np.linspace(-1, 1, 2 * _BINS_A_SIDE + 1)
EDGES = _EVEN * abs(_EVEN)  # finer towards the point
_MIDDLES = (EDGES[:-1] + EDGES[1:]) / 2
_NEWTON_STEPS = 30
_CONVERGED = 1e-4
_RIDGE = 1e-7  # at a bound |t| is t, and the equations would be singular


class Curve(NamedTuple):
    """The log density at the point, its standard error and slope, and the last coefficient.

    `influence` is the effect of each bin's mass on that height. `misfit` is in standard errors.
    """

    height: Floats
    error: Floats
    slope: Floats
    last_term: Floats
    influence: Floats
    deviance: Floats
    misfit: Floats


class Histogram:
    """A window that reaches so far below and above each row's point."""

    def __init__(self, continuum: Continuum, points: Floats, below: Floats, above: Floats) -> None:
        sides = np.where(EDGES < 0, below[:, None], above[:, None])
        edges = points[:, None] + sides * EDGES
        shares = continuum.cdf(edges)
        masses, variances = np.diff(shares), np.diff(continuum.variance_below(shares))
        self.mass, self.width = masses.sum(axis=1), below + above
        self.count = self.mass**2 / variances.sum(axis=1)
        self._reach = np.maximum(below, above)
        self._places = _MIDDLES * sides[:, np.where(_MIDDLES < 0, 0, -1)] / self._reach[:, None]
        self._observed = np.nan_to_num(masses / self.mass[:, None])
        self._exposure = np.nan_to_num(np.diff(edges) / self.width[:, None])
        # A bin's variance is its expected mass times the weight of a typical draw in it.
        typical = (self.mass / self.count)[:, None]
        self._units = (variances + typical**2) / (masses + typical) / self.mass[:, None]

    def fit(self, terms: Terms) -> Curve:
        basis = np.stack([term(self._places) for term in terms], axis=1)
        basis = np.where(self._exposure[:, None] > 0, basis, 0)
        coefficients, rows = np.zeros(basis.shape[:2]), np.arange(len(basis))
        for _ in range(_NEWTON_STEPS):
            own = basis[rows]
            expected, curvature = _expectation(own, coefficients[rows], self._exposure[rows])
            gradient = own @ (self._observed[rows] - expected)[:, :, None]
            step = np.linalg.solve(curvature, gradient)[:, :, 0]
            size = abs(step).max(axis=1)
            coefficients[rows] += step / np.maximum(size, 1)[:, None]
            if not len(rows := rows[size >= _CONVERGED]):
                break
        expected, curvature = _expectation(basis, coefficients, self._exposure)
        influence = (np.linalg.inv(curvature)[:, :1] @ basis)[:, 0]
        variances = expected * self._units
        deviance = np.nansum(_deviance(self._observed, expected) / self._units, axis=1)
        return Curve(
            height=coefficients[:, 0] + np.log(self.mass / self.width),
            error=np.sqrt(np.sum(influence**2 * variances, axis=1)),
            slope=coefficients[:, 1] / self._reach,
            last_term=coefficients[:, -1],
            influence=influence,
            deviance=deviance,
            misfit=self._misfit(expected, deviance, len(terms)),
        )

    def _misfit(self, expected: Floats, deviance: Floats, terms: int) -> Floats:
        """Over all the bins, or in the mass within some distance of the point, if that is worse."""
        freedom = np.count_nonzero(self._exposure, axis=1) - terms
        overall = np.sqrt(2 * abs(deviance)) - np.sqrt(2 * freedom)
        near, due, variance = map(_outwards, (self._observed, expected, expected * self._units))
        nearby = np.sqrt(np.max(_deviance(near, due) * due / variance, axis=1))
        return np.asarray(np.fmax(overall, nearby))


def _expectation(basis: Floats, coefficients: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """Each bin's expected mass under a curve, and the curvature of the log likelihood there."""
    expected = exposure * np.exp(np.einsum("vtb,vt->vb", basis, coefficients))
    return expected, (basis * expected[:, None]) @ basis.mT + _RIDGE * np.eye(basis.shape[1])


def _outwards(bins: Floats) -> Floats:
    """The sums over ever more bins on both sides of the point."""
    below, above = np.split(bins, 2, axis=1)
    return np.cumsum(below[:, ::-1] + above, axis=1)


def _deviance(observed: Floats, expected: Floats) -> Floats:
    surprise = np.where(observed > 0, observed * np.log(observed / expected), 0)
    return np.asarray(2 * (surprise - observed + expected))

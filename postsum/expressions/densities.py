"""Log densities with Stan's names and parameters.

An observation outside the support has a log density of -inf. An invalid parameter is an error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Bools, Floats
from postsum.errors import PostsumError
from postsum.expressions.combine import keeping_nan
from postsum.expressions.special import special

_HALF_LOG_TAU = 0.5 * np.log(2 * np.pi)
_gammaln, _betaln = special("gammaln"), special("betaln")
_xlogy, _xlog1py = special("xlogy"), special("xlog1py")


class Domain(NamedTuple):
    wording: str
    holds: Callable[[Floats], Bools]


REAL = Domain("finite", np.isfinite)
POSITIVE = Domain("above 0", lambda x: (x > 0) & (x < np.inf))
NON_NEGATIVE = Domain("at least 0", lambda x: (x >= 0) & (x < np.inf))
UNIT = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
COUNT = Domain("a whole number from 0", lambda x: NON_NEGATIVE.holds(x) & (x == np.floor(x)))


class Density(NamedTuple):
    formula: Callable[..., Array]
    support: Domain
    parameters: dict[str, Domain]

    def log_density(self, name: str, outcome: Floats, *values: Floats) -> Floats:
        for (parameter, domain), value in zip(self.parameters.items(), values, strict=True):
            if (invalid := ~domain.holds(value) & ~np.isnan(value)).any():
                raise PostsumError(
                    f"In {name}, {parameter} must be {domain.wording}, but is "
                    f"{value[invalid][0]:g}.",
                    f"The order is {name}(y, {', '.join(self.parameters)}).",
                )
        result = self.formula(outcome, *values)
        if not (supported := self.support.holds(outcome)).all():
            result = np.where(supported, result, -np.inf)
        return keeping_nan(result, outcome, *values)


def _normal(y: Floats, mu: Floats, sigma: Floats) -> Array:
    return np.asarray(-0.5 * ((y - mu) / sigma) ** 2 - (np.log(sigma) + _HALF_LOG_TAU))


def _student_t(y: Floats, nu: Floats, mu: Floats, sigma: Floats) -> Array:
    constant = _betaln(nu / 2, 0.5) + 0.5 * np.log(nu) + np.log(sigma)
    return np.asarray(-(nu + 1) / 2 * np.log1p(((y - mu) / sigma) ** 2 / nu) - constant)


def _binomial(k: Floats, n: Floats, theta: Floats) -> Array:
    log_choose = _gammaln(n + 1) - _gammaln(k + 1) - _gammaln(n - k + 1)
    return np.where(k <= n, log_choose + _xlogy(k, theta) + _xlog1py(n - k, -theta), -np.inf)


def _gamma(y: Floats, alpha: Floats, beta: Floats) -> Array:
    return np.asarray(alpha * np.log(beta) - _gammaln(alpha) + _xlogy(alpha - 1, y) - beta * y)


def _beta(y: Floats, alpha: Floats, beta: Floats) -> Array:
    return _xlogy(alpha - 1, y) + _xlog1py(beta - 1, -y) - _betaln(alpha, beta)


_BINARY = Domain("0 or 1", lambda y: (y == 0) | (y == 1))
_LOCATION_SCALE = {"mu": REAL, "sigma": POSITIVE}
_TWO_SHAPES = {"alpha": POSITIVE, "beta": POSITIVE}

DENSITIES = {
    "normal_lpdf": Density(_normal, REAL, _LOCATION_SCALE),
    "lognormal_lpdf": Density(
        lambda y, mu, sigma: _normal(np.log(y), mu, sigma) - np.log(y), POSITIVE, _LOCATION_SCALE
    ),
    "student_t_lpdf": Density(_student_t, REAL, {"nu": POSITIVE, **_LOCATION_SCALE}),
    "cauchy_lpdf": Density(
        lambda y, *rest: _student_t(y, np.ones(1), *rest), REAL, _LOCATION_SCALE
    ),
    "exponential_lpdf": Density(
        lambda y, beta: np.log(beta) - beta * y, NON_NEGATIVE, {"beta": POSITIVE}
    ),
    "gamma_lpdf": Density(_gamma, NON_NEGATIVE, _TWO_SHAPES),
    "beta_lpdf": Density(_beta, UNIT, _TWO_SHAPES),
    "bernoulli_lpmf": Density(
        lambda y, theta: np.where(y == 1, np.log(theta), np.log1p(-theta)), _BINARY, {"theta": UNIT}
    ),
    "bernoulli_logit_lpmf": Density(
        lambda y, alpha: -np.logaddexp(0, (1 - 2 * y) * alpha), _BINARY, {"alpha": REAL}
    ),
    "binomial_lpmf": Density(_binomial, COUNT, {"N": COUNT, "theta": UNIT}),
    "poisson_lpmf": Density(
        lambda y, rate: _xlogy(y, rate) - rate - _gammaln(y + 1), COUNT, {"lambda": NON_NEGATIVE}
    ),
}

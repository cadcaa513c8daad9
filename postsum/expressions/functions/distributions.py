"""Distributions with Stan's names and parameters: a log density and a way to simulate, for each.

An observation outside the support has a log density of -inf. An invalid parameter is an error.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from postsum.arrays import Array, Bools, Floats
from postsum.errors import PostsumError
from postsum.expressions.combine import keeping_nan
from postsum.expressions.functions.special import inv_logit, special
from postsum.expressions.functions.streams import Streams

if TYPE_CHECKING:
    from numpy.random import Generator

_HALF_LOG_TAU = 0.5 * np.log(2 * np.pi)
_LARGEST_COUNT = 2.0**62  # NumPy simulates counts as 64-bit integers
_gammaln, _betaln = special("gammaln"), special("betaln")
_xlogy, _xlog1py = special("xlogy"), special("xlog1py")


class Domain(NamedTuple):
    """An interval, or the whole numbers in one."""

    wording: str
    is_within: Callable[[Floats], Bools]
    is_whole: bool = False

    def holds(self, values: Floats) -> Bools:
        within = self.is_within(values)
        return within & (values == np.floor(values)) if self.is_whole else within

    def holds_throughout(self, values: Floats) -> bool:
        telling = values if self.is_whole else np.array([values.min(), values.max()])
        return bool(self.holds(telling).all())


REAL = Domain("finite", np.isfinite)
POSITIVE = Domain("above 0", lambda x: (x > 0) & (x < np.inf))
NON_NEGATIVE = Domain("at least 0", lambda x: (x >= 0) & (x < np.inf))
UNIT = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
COUNT = Domain("a whole number from 0", NON_NEGATIVE.is_within, is_whole=True)
_BINARY = Domain("0 or 1", UNIT.is_within, is_whole=True)


class Distribution(NamedTuple):
    formula: Callable[..., Array]
    sample: Callable[..., Array]
    support: Domain
    parameters: dict[str, Domain]

    def _with_nan(self, name: str, values: tuple[Floats, ...]) -> list[Floats]:
        """The parameters that are NaN somewhere. One that is invalid is refused."""
        found = []
        for (parameter, domain), value in zip(self.parameters.items(), values, strict=True):
            if domain.holds_throughout(value):
                continue
            if (invalid := ~domain.holds(value) & ~np.isnan(value)).any():
                order = ", ".join(["y"] * (not name.endswith("_rng")) + list(self.parameters))
                raise PostsumError(
                    f"In {name}, {parameter} must be {domain.wording}, but is "
                    f"{value[invalid][0]:g}.",
                    f"The order is {name}({order}).",
                )
            found.append(value)
        return found

    def log_density(self, name: str, outcome: Floats, *values: Floats) -> Floats:
        with_nan = self._with_nan(name, values)
        result = self.formula(outcome, *values)
        if not self.support.holds_throughout(outcome):
            result = np.where(self.support.holds(outcome), result, -np.inf)
        return keeping_nan(result, outcome, *with_nan)

    def simulate(self, name: str, streams: Streams, *values: Floats) -> Floats:
        with_nan = self._with_nan(name, values)
        valid = [np.nan_to_num(value, nan=1.0) for value in values] if with_nan else values
        return keeping_nan(self.sample(streams, *valid), *with_nan)


def _normal(y: Floats, mu: Floats, sigma: Floats) -> Array:
    return np.asarray(-0.5 * ((y - mu) / sigma) ** 2 - (np.log(sigma) + _HALF_LOG_TAU))


def _student_t(y: Floats, nu: Floats, mu: Floats, sigma: Floats) -> Array:
    constant = _betaln(nu / 2, 0.5) + 0.5 * np.log(nu) + np.log(sigma)
    return np.asarray(-(nu + 1) / 2 * np.log1p(((y - mu) / sigma) ** 2 / nu) - constant)


def _binomial(k: Floats, n: Floats, theta: Floats) -> Array:
    log_choose = _gammaln(n + 1) - _gammaln(k + 1) - _gammaln(n - k + 1)
    return np.where(k <= n, log_choose + _xlogy(k, theta) + _xlog1py(n - k, -theta), -np.inf)


def _negative_binomial(k: Floats, mu: Floats, phi: Floats) -> Array:
    log_choose = -np.log(k + phi) - _betaln(k + 1, phi)
    return np.asarray(log_choose + _xlogy(k, mu / (mu + phi)) - phi * np.log1p(mu / phi))


def _gamma(y: Floats, alpha: Floats, beta: Floats) -> Array:
    return np.asarray(alpha * np.log(beta) - _gammaln(alpha) + _xlogy(alpha - 1, y) - beta * y)


def _beta(y: Floats, alpha: Floats, beta: Floats) -> Array:
    return _xlogy(alpha - 1, y) + _xlog1py(beta - 1, -y) - _betaln(alpha, beta)


def _countable(size: Floats) -> Floats:
    if size.max() > _LARGEST_COUNT:
        raise PostsumError(
            f"A count near {size.max():.3g} is too large to simulate.",
            "Check the scale of the parameter: it is not a logarithm.",
        )
    return size


def _poisson_sample(random: "Generator", rate: Floats) -> Array:
    return random.poisson(_countable(rate))


def _negative_binomial_sample(random: "Generator", mu: Floats, phi: Floats) -> Array:
    return _poisson_sample(random, random.standard_gamma(phi) * (mu / phi))


def _binomial_sample(streams: Streams, n: Floats, theta: Floats) -> Array:
    trials = _countable(n).astype(np.int64)
    return streams.each(lambda random, *own: random.binomial(*own), trials, theta)


_LOCATION_SCALE = {"mu": REAL, "sigma": POSITIVE}
_TWO_SHAPES = {"alpha": POSITIVE, "beta": POSITIVE}

DISTRIBUTIONS = {
    "normal": Distribution(
        _normal, lambda streams, mu, sigma: mu + sigma * streams.normal(), REAL, _LOCATION_SCALE
    ),
    "lognormal": Distribution(
        lambda y, mu, sigma: _normal(np.log(y), mu, sigma) - np.log(y),
        lambda streams, mu, sigma: np.exp(mu + sigma * streams.normal()),
        POSITIVE,
        _LOCATION_SCALE,
    ),
    "student_t": Distribution(
        _student_t,
        lambda streams, nu, mu, sigma: (
            mu + sigma * streams.each(np.random.Generator.standard_t, nu)
        ),
        REAL,
        {"nu": POSITIVE, **_LOCATION_SCALE},
    ),
    "cauchy": Distribution(
        lambda y, *rest: _student_t(y, np.ones(1), *rest),
        lambda streams, mu, sigma: mu + sigma * np.tan(np.pi * (streams.uniform() - 0.5)),
        REAL,
        _LOCATION_SCALE,
    ),
    "exponential": Distribution(
        lambda y, beta: np.log(beta) - beta * y,
        lambda streams, beta: -np.log1p(-streams.uniform()) / beta,
        NON_NEGATIVE,
        {"beta": POSITIVE},
    ),
    "gamma": Distribution(
        _gamma,
        lambda streams, alpha, beta: streams.each(np.random.Generator.standard_gamma, alpha) / beta,
        NON_NEGATIVE,
        _TWO_SHAPES,
    ),
    "beta": Distribution(
        _beta,
        lambda streams, alpha, beta: streams.each(np.random.Generator.beta, alpha, beta),
        UNIT,
        _TWO_SHAPES,
    ),
    "bernoulli": Distribution(
        lambda y, theta: np.where(y == 1, np.log(theta), np.log1p(-theta)),
        lambda streams, theta: streams.uniform() < theta,
        _BINARY,
        {"theta": UNIT},
    ),
    "bernoulli_logit": Distribution(
        lambda y, alpha: -np.logaddexp(0, (1 - 2 * y) * alpha),
        lambda streams, alpha: streams.uniform() < inv_logit(alpha),
        _BINARY,
        {"alpha": REAL},
    ),
    "binomial": Distribution(_binomial, _binomial_sample, COUNT, {"N": COUNT, "theta": UNIT}),
    "poisson": Distribution(
        lambda y, rate: _xlogy(y, rate) - rate - _gammaln(y + 1),
        lambda streams, rate: streams.each(_poisson_sample, rate),
        COUNT,
        {"lambda": NON_NEGATIVE},
    ),
    "neg_binomial_2": Distribution(
        _negative_binomial,
        lambda streams, mu, phi: streams.each(_negative_binomial_sample, mu, phi),
        COUNT,
        {"mu": NON_NEGATIVE, "phi": POSITIVE},
    ),
}

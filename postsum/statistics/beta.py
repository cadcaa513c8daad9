"""Central quantiles of a beta distribution. Importing SciPy for them would double a small job."""

import numpy as np
from numpy.polynomial.legendre import leggauss

from postsum.arrays import Floats

_NODES, _WEIGHTS = leggauss(48)


def beta_quantile(a: Floats, b: Floats, share: Floats) -> Floats:
    """For shapes of at least 1: Newton's method on the logit scale, where the density is smooth."""
    a, b = a[..., None], b[..., None]
    mode, scale = np.log(a / b), np.sqrt(1 / a + 1 / b)

    def density(logit: Floats) -> Floats:
        fall = np.log1p(a / (a + b) * np.expm1(logit - mode))
        return np.asarray(np.exp(a * (logit - mode) - (a + b) * fall))

    def mass_from_mode(logit: Floats) -> Floats:
        half = (logit - mode) / 2
        return np.asarray(
            half * np.sum(density(mode + half * (1 + _NODES)) * _WEIGHTS, -1, keepdims=True)
        )

    below, above = (
        mass_from_mode(mode - 8 * scale - 25 / a),
        mass_from_mode(mode + 8 * scale + 25 / b),
    )
    target = below + share[..., None] * (above - below)
    logit = mode + target
    for _ in range(5):
        logit -= (mass_from_mode(logit) - target) / density(logit)
    return np.asarray(1 / (1 + np.exp(-logit[..., 0])))

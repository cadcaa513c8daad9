"""Special functions. SciPy is imported on first use, because that is slow."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from postsum.arrays import Floats


def special(name: str) -> Callable[..., Floats]:
    def call(*arguments: Floats) -> Floats:
        result: Floats = getattr(import_module("scipy.special"), name)(*arguments)
        return result

    return call


def inv_logit(x: Floats) -> Floats:
    """In one array, since predictions spend most of their time here."""
    result = np.negative(x)
    np.exp(result, out=result)
    result += 1
    return np.divide(1, result, out=result)

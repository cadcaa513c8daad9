"""SciPy's special functions, imported on first use because that is slow."""

from collections.abc import Callable
from importlib import import_module

from postsum.arrays import Floats


def special(name: str) -> Callable[..., Floats]:
    def call(*arguments: Floats) -> Floats:
        result: Floats = getattr(import_module("scipy.special"), name)(*arguments)
        return result

    return call

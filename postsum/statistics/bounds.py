"""Positive estimates with 95% Monte Carlo bounds, and their ratios."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats


class Bounded(NamedTuple):
    value: Floats
    lower: Floats
    upper: Floats


def ratio(top: Bounded, bottom: Bounded) -> Bounded:
    """Of independent estimates. Their margins add in squares, in logs (Zou and Donner 2008)."""
    value = top.value / bottom.value
    down = np.hypot(np.log(top.value / top.lower), np.log(bottom.upper / bottom.value))
    up = np.hypot(np.log(top.upper / top.value), np.log(bottom.value / bottom.lower))
    return Bounded(value, value / np.exp(down), value * np.exp(up))

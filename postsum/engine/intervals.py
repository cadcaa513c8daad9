"""The fields of a credible interval, by each method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.engine.block import Block
from postsum.engine.fields import Field, mcse_quantile, quantile


class Interval(NamedTuple):
    """Each field gives two columns: the lower end and the upper."""

    ends: Field
    errors: Field
    assumes_one_peak: bool = False


def _both(field: Callable[[float], Field], lower: float) -> Field:
    ends = field(lower), field(round(1 - lower, 15))
    return lambda block: np.column_stack([end(block) for end in ends])


def equal_tailed(level: float) -> Interval:
    tail = round((1 - level) / 2, 15)
    return Interval(_both(quantile, tail), _both(mcse_quantile, tail))


def highest_density(level: float) -> Interval:
    def errors(block: Block) -> Floats:
        from postsum.statistics.regions import mcse_hdi

        return np.column_stack(mcse_hdi(block.sample, level))

    return Interval(lambda block: np.column_stack(block.sample.shortest(level)), errors, True)


def at_depth(depth: float) -> Interval:
    """From the first to the last draw that has at least `depth` of the draws at or beyond it."""

    def ends(block: Block) -> Floats:
        shares = np.tile([depth, 1 - depth + 1e-11], (block.rows, 1))
        return block.sample.inverted_cdf(shares)

    return Interval(ends, _both(mcse_quantile, depth))


METHODS = {"eti": equal_tailed, "hdi": highest_density}

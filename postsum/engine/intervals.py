"""The fields of a credible interval, by each method."""

from collections.abc import Callable

import numpy as np

from postsum.arrays import Floats
from postsum.engine.block import Block
from postsum.fields import FIELDS, Field, Measure
from postsum.text import percent

Pair = Callable[[Block], tuple[Floats, Floats]]
ONE_PEAK = ("multimodal",)  # what puts an interval in doubt that assumes a single peak
_ENDS = ("lower", "upper")
_NAMES = {
    "eti": "equal-tailed interval",
    "hdi": "highest-density interval",
    "hdr": "highest-density region",
    "simultaneous": "simultaneous interval",
}
_PAST_ROUNDING = 1e-11  # of a sum of weights, so that the draw at exactly that depth counts
_SHARE_DIGITS = 15  # so that a level of 0.95 leaves 0.025, as typed in R, and not a float beside it


def interval_name(level: float, method: str) -> str:
    return f"{percent(level)} {_NAMES[method]}"


def _complement(share: float) -> float:
    return round(1 - share, _SHARE_DIGITS)


def _each_end(pair: Pair) -> list[Measure]:
    return [lambda block: block.once(pair)[0], lambda block: block.once(pair)[1]]


def _fields(ends: Pair, errors: Pair, doubts: tuple[str, ...] = ()) -> dict[str, Field]:
    fields = {}
    for name, end, error in zip(_ENDS, _each_end(ends), _each_end(errors), strict=True):
        fields[name] = FIELDS[name]._replace(measure=end, error=error, doubts=doubts)
        fields[f"mcse_{name}"] = FIELDS[f"mcse_{name}"]._replace(measure=error)
    return fields


def _quantile_errors(tail: float) -> Pair:
    return lambda block: (
        block.diagnostic(lambda mixing: mixing.mcse_quantile(tail)),
        block.diagnostic(lambda mixing: mixing.mcse_quantile(_complement(tail))),
    )


def equal_tailed(level: float) -> dict[str, Field]:
    tail = round((1 - level) / 2, _SHARE_DIGITS)

    def ends(block: Block) -> tuple[Floats, Floats]:
        return block.sample.quantile(tail), block.sample.quantile(_complement(tail))

    return _fields(ends, _quantile_errors(tail))


def highest_density(level: float) -> dict[str, Field]:
    def errors(block: Block) -> tuple[Floats, Floats]:
        from postsum.statistics.regions import mcse_hdi

        return mcse_hdi(block.sample, level)

    return _fields(lambda block: block.sample.shortest(level), errors, ONE_PEAK)


def at_depth(depth: float) -> dict[str, Field]:
    """From the first to the last draw that has at least `depth` of the draws at or beyond it."""

    def ends(block: Block) -> tuple[Floats, Floats]:
        shares = np.tile([depth, 1 - depth + _PAST_ROUNDING], (block.rows, 1))
        lower, upper = block.sample.inverted_cdf(shares).T
        return lower, upper

    return _fields(ends, _quantile_errors(depth))


METHODS = {"eti": equal_tailed, "hdi": highest_density}

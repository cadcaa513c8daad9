"""The table of fields: each is a function from a block to one figure for each of its rows."""

import re
from collections.abc import Callable

import numpy as np

from postsum.arrays import Array, Floats
from postsum.engine.block import Block
from postsum.errors import chosen
from postsum.statistics import tails
from postsum.statistics.mixing import Mixing
from postsum.statistics.sample import Sample

Field = Callable[[Block], Array]

HISTOGRAM_BINS = 10


def diagnostic(figure: Callable[[Mixing], Floats]) -> Field:
    """Null for an exact table, and for chains too short to judge."""
    return lambda block: figure(block.mixing) if block.has_chains else block.full(np.nan)


def sampler_diagnostic(figure: Callable[[Mixing], Floats]) -> Field:
    """Also null for approximate draws, which come from no chain."""
    return lambda block: (
        block.full(np.nan) if block.layout.approximate else diagnostic(figure)(block)
    )


def quantile(share: float) -> Field:
    return lambda block: block.sample.quantile(share)


def mcse_quantile(share: float) -> Field:
    return diagnostic(lambda mixing: mixing.mcse_quantile(share))


def share_where(test: Callable[[Floats], Array]) -> Field:
    return lambda block: block.sample.expect(test(block.sample.values))


def mcse_share(test: Callable[[Floats], Array]) -> Field:
    return lambda block: mcse_mean(Block(test(block.raw.values).astype(float), block.layout))


def is_multimodal(block: Block) -> Floats:
    from postsum.statistics.peaks import find_valleys

    return np.isin(np.arange(block.rows), list(find_valleys(block.sample))).astype(float)


def pareto_k(block: Block, only_heavy: bool = False) -> Floats:
    """With weights, the tails that matter to a mean are those of `w * (x - mean)`."""
    sample = block.sample
    if not block.has_chains:
        return block.full(np.nan)
    efficiency = np.where(sample.is_whole, np.nan, block.mixing.ess_tail / sample.kish_size)
    if (weights := getattr(sample, "weights", None)) is not None:
        sample = Sample(sample.standardized * weights)
    return tails.pareto_k(sample, efficiency, only_heavy)


def spread(block: Block) -> Floats:
    """A scale to round by, which a few wild draws do not inflate."""
    sample = block.sample
    robust = (sample.quantile(0.9) - sample.quantile(0.1)) / 1.5
    return np.fmin(sample.sd, np.where(robust > 0, robust, np.nan))


def histogram(block: Block) -> Floats:
    from postsum.statistics import density

    return density.histogram(block.sample, *density.visible_range(block.sample), HISTOGRAM_BINS)


mcse_mean = diagnostic(lambda mixing: mixing.mcse_mean)
ess_mean = diagnostic(lambda mixing: mixing.ess_mean)

FIELDS: dict[str, Field] = {
    "mean": lambda block: block.sample.mean,
    "median": lambda block: block.sample.median,
    "sd": lambda block: block.sample.sd,
    "mad": lambda block: block.sample.mad,
    "map": lambda block: block.mode[0],
    "min": lambda block: block.sample.minimum,
    "max": lambda block: block.sample.maximum,
    "p_positive": share_where(lambda values: values > 0),
    "p_negative": share_where(lambda values: values < 0),
    "mcse_mean": mcse_mean,
    "mcse_sd": diagnostic(lambda mixing: mixing.mcse_sd),
    "mcse_median": mcse_quantile(0.5),
    "ess_bulk": diagnostic(lambda mixing: mixing.ess_bulk),
    "ess_tail": diagnostic(lambda mixing: mixing.ess_tail),
    "rhat": sampler_diagnostic(lambda mixing: mixing.rhat),
    "pareto_k": pareto_k,
}
_ERRORS: dict[str, Field] = {
    "mean": mcse_mean,
    "median": FIELDS["mcse_median"],
    "sd": FIELDS["mcse_sd"],
    "p_positive": mcse_share(lambda values: values > 0),
    "p_negative": mcse_share(lambda values: values < 0),
}


def percentile_of(name: str) -> float | None:
    """The share that a name such as `q2.5` asks for."""
    found = re.fullmatch(r"q([0-9]+\.?[0-9]*)", name)
    return round(float(found[1]) / 100, 14) if found and float(found[1]) <= 100 else None


def field_named(name: str, others: dict[str, Field]) -> Field:
    if (share := percentile_of(name)) is not None:
        return quantile(share)
    return chosen(FIELDS | others | {"q2.5": quantile(0.025)}, name, "A field of --stats")


def error_of(name: str) -> Field | None:
    """The Monte Carlo error of a field, if it has one."""
    share = percentile_of(name)
    return _ERRORS.get(name) if share is None else mcse_quantile(share)

"""A block of quantities, and what weights, conditions and missing draws mean for it."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Bools, Floats, lazy
from postsum.draws.draws import Draws
from postsum.statistics.chains import Chains
from postsum.statistics.mixing import Mixing
from postsum.statistics.sample import Sample, WeightedSample


class Layout(NamedTuple):
    """What is the same for every row. Only the draws in `mask` count towards estimates."""

    chains: Chains
    weights: Floats | None
    mask: Bools | None
    exact: bool
    approximate: bool

    @classmethod
    def of(cls, draws: Draws, given: Bools | None = None) -> "Layout":
        mask = given if draws.weights is None else draws.weights > 0
        if mask is not None and given is not None:
            mask = mask & given
        mask = None if mask is None or mask.all() else mask
        approximate = draws.run.approximation is not None
        return cls(Chains(draws.chain_lengths), draws.weights, mask, draws.exact, approximate)

    def where(self, kept: Bools) -> "Layout":
        """The layout once the other draws are taken out of the chains altogether."""
        return self._replace(
            chains=self.chains.where(kept),
            weights=None if self.weights is None else self.weights[kept],
            mask=None if self.mask is None else self.mask[kept],
        )


class Block:
    def __init__(self, values: Floats, layout: Layout, skipped: int = 0) -> None:
        self.raw = Sample(values)
        self.layout = layout
        self.skipped = skipped
        self.rows = len(values)
        self.has_chains = layout.chains.can_be_judged and not layout.exact

    @lazy
    def sample(self) -> Sample:
        """The draws that estimates come from."""
        _, weights, mask, exact, _ = self.layout
        values = self.raw.values if mask is None else self.raw.values.compress(mask, axis=1)
        if weights is None:
            return self.raw if mask is None else Sample(values)
        weights = weights if mask is None else weights[mask]
        sample = WeightedSample(values, weights / weights.sum(), exact)
        if mask is None:
            sample.share_order(self.raw)
        return sample

    @lazy
    def mixing(self) -> Mixing:
        chains, weights, mask, _, _ = self.layout
        if mask is not None:
            weights = np.where(mask, 1.0 if weights is None else weights, 0.0)
        return Mixing(self.raw, self.sample, chains, weights)

    @lazy
    def mode(self) -> tuple[Floats, Floats]:
        """The most probable value, and its probability if it has one."""
        from postsum.statistics import density

        return density.mode(self.sample)

    @lazy
    def has_nan(self) -> Bools:
        return np.isnan(self.sample.minimum)

    def full(self, value: float) -> Floats:
        return np.full(self.rows, float(value))

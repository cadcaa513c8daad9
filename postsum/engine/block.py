"""A block of quantities, and what weights, conditions and missing draws mean for it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from postsum.arrays import Array, Bools, Floats, Ints, lazy
from postsum.draws.draws import Draws
from postsum.errors import PostsumError
from postsum.options import CheckLimits
from postsum.statistics import tails
from postsum.statistics.chains import Chains
from postsum.statistics.mixing import Mixing
from postsum.statistics.sample import Sample, WeightedSample
from postsum.text import counted

if TYPE_CHECKING:
    from postsum.statistics.peaks import Peaks

T = TypeVar("T")


class Layout(NamedTuple):
    """What is the same for every row. Only the draws in `mask` count towards estimates.

    `taken` has the place of each draw among all that were read, if some were not taken. Among named
    fits, `fits` is the set that the rows use, and `conditions` has each part of the mask, with its.
    """

    chains: Chains
    weights: Floats | None
    mask: Bools | None
    exact: bool
    approximate: bool
    limits: CheckLimits
    taken: Ints | None = None
    fits: int = 0
    conditions: Sequence[tuple[int, Bools]] = ()

    @classmethod
    def of(cls, draws: Draws, limits: CheckLimits, given: Bools | None = None) -> "Layout":
        mask = given if draws.weights is None else draws.weights > 0
        if mask is not None and given is not None:
            mask = mask & given
        mask = None if mask is None or mask.all() else mask
        approximate = draws.run.approximation is not None or draws.run.independent
        chains = Chains(draws.chain_lengths, draws.run.independent)
        if chains.count % (limits.superchains or 1):
            raise PostsumError(
                f"--superchains {limits.superchains} does not divide the input's "
                f"{counted(chains.count, 'chain')} into equal groups.",
                "Give the number of groups. If the chains are stacked, pass --chains too.",
            )
        return cls(chains, draws.weights, mask, draws.exact, approximate, limits)

    def where(self, kept: Bools) -> "Layout":
        """The layout once the other draws are taken out of the chains altogether."""
        return self._replace(
            chains=self.chains.where(kept),
            weights=None if self.weights is None else self.weights[kept],
            mask=None if self.mask is None else self.mask[kept],
            taken=np.flatnonzero(kept) if self.taken is None else self.taken[kept],
        )


class Block:
    def __init__(self, values: Floats, layout: Layout, skipped: int = 0) -> None:
        self.raw = Sample(values)
        self.layout = layout
        self.skipped = skipped
        self.rows = len(values)
        self.has_chains = layout.chains.can_be_judged and not layout.exact
        self._results: dict[object, Any] = {}

    def like(self, values: Array) -> "Block":
        """Other values at the same draws."""
        return Block(values.astype(float, copy=False), self.layout)

    def once(self, compute: Callable[["Block"], T]) -> T:
        """A result that several fields share, such as both ends of an interval."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: T = self._results[compute]
        return result

    @lazy
    def sample(self) -> Sample:
        """The draws that estimates come from."""
        weights, mask = self.layout.weights, self.layout.mask
        values = self.raw.values if mask is None else self.raw.values.compress(mask, axis=1)
        if weights is None:
            return self.raw if mask is None else Sample(values)
        weights = weights if mask is None else weights[mask]
        sample = WeightedSample(values, weights / weights.sum(), self.layout.exact)
        if mask is None:
            sample.share_order(self.raw)
        return sample

    @lazy
    def mixing(self) -> Mixing:
        weights, mask = self.layout.weights, self.layout.mask
        if mask is not None:
            weights = np.where(mask, 1.0 if weights is None else weights, 0.0)
        return Mixing(self.raw, self.sample, self.layout.chains, weights)

    def diagnostic(self, figure: Callable[[Mixing], Floats]) -> Floats:
        """Null for an exact table, and for chains too short to judge."""
        return figure(self.mixing) if self.has_chains else self.full(np.nan)

    def sampler_diagnostic(self, figure: Callable[[Mixing], Floats]) -> Floats:
        """Null for approximate and independent draws too, which come from no chain."""
        return self.full(np.nan) if self.layout.approximate else self.diagnostic(figure)

    @lazy
    def mcse_mean(self) -> Floats:
        return self.diagnostic(lambda mixing: mixing.mcse_mean)

    @lazy
    def ess_bulk(self) -> Floats:
        return self.diagnostic(lambda mixing: mixing.ess_bulk)

    @lazy
    def ess_tail(self) -> Floats:
        return self.diagnostic(lambda mixing: mixing.ess_tail)

    @lazy
    def rhat(self) -> Floats:
        return self.rhat_by(lambda mixing: mixing.rhat)

    def rhat_by(self, usual: Callable[[Mixing], Floats]) -> Floats:
        """With superchains it is the nested R-hat instead, which needs only one draw of each."""
        layout = self.layout
        if layout.limits.superchains and not (layout.exact or layout.approximate):
            return self.mixing.nested_rhat(layout.limits.superchains)
        return self.sampler_diagnostic(usual)

    def pareto_k(self, only_heavy: bool = False) -> Floats:
        return tails.pareto_k(self.sample, self.ess_tail / self.sample.kish_size, only_heavy)

    @lazy
    def peaks(self) -> "Peaks":
        from postsum.statistics.peaks import Peaks

        return Peaks(self.sample)

    @lazy
    def is_multimodal(self) -> Floats:
        return np.isin(np.arange(self.rows), list(self.peaks.valleys)).astype(float)

    @lazy
    def mode(self) -> tuple[Floats, Floats]:
        """The most probable value, and its probability if it has one."""
        from postsum.statistics.mode import mode

        return mode(self.peaks)

    @lazy
    def has_nan(self) -> Bools:
        return np.isnan(self.sample.minimum)

    def full(self, value: float) -> Floats:
        return np.full(self.rows, float(value))

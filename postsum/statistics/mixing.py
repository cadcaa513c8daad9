"""How well the chains mix: R-hat, effective sample sizes and Monte Carlo errors.

The definitions are those of Vehtari et al. (2021), as R's posterior implements them.
"""

from statistics import NormalDist

import numpy as np

from postsum.arrays import Array, Bools, Floats, Ints, lazy
from postsum.statistics.chains import Chains
from postsum.statistics.coupling import ess_across_turns
from postsum.statistics.ess import disagreement, ess, nested_rhat, rhat, rhat_from_sums
from postsum.statistics.ranks import normal_scores, sorted_scores
from postsum.statistics.sample import Sample, pick
from postsum.statistics.sorting import sort_distances

_ONE_SIGMA = np.array([0.1586553, 0.8413447])
_TAILS = (0.05, 0.95)
_MOST_DISCRETE_VALUES = 10
_UNLIKELY = 0.001
_Z_95 = NormalDist().inv_cdf(0.975)


class Mixing:
    """`raw` holds every draw; `sample` holds those of positive weight, with their weights."""

    def __init__(self, raw: Sample, sample: Sample, chains: Chains, weights: Floats | None) -> None:
        self._raw, self._sample, self._chains = raw, sample, chains
        self._cut = raw if chains.are_equal else Sample(chains.cut(raw.values))
        self._weights = None if weights is None else chains.split(chains.cut(weights))

    @lazy
    def _split(self) -> Sample:
        if self._chains.shortest % 2 == 0:
            return self._cut
        return Sample(self._chains.split(self._cut.values).reshape(self._cut.rows, -1))

    def _scores(self, ordered: Floats, order: Ints) -> Floats:
        return normal_scores(ordered, order).reshape(len(ordered), self._chains.parts, -1)

    @lazy
    def _bulk_scores(self) -> Floats:
        return self._scores(*self._split.sorted_with_order)

    def _folded(self) -> tuple[Floats, Ints]:
        """The distances from the median, sorted, and the order of the draws that gives them."""
        return sort_distances(*self._split.sorted_with_order, self._cut.median)

    def _folded_rhat(self) -> Floats:
        """It needs only each half chain's sum of scores, and not their order."""
        distances, order = self._folded()
        scores, draws = sorted_scores(distances), self._split.size // self._chains.parts
        order //= draws
        sums = np.bincount(order.ravel(), scores.ravel()).astype(float, copy=False)
        return rhat_from_sums(sums.reshape(len(scores), -1), np.vecdot(scores, scores), draws)

    @lazy
    def rhat(self) -> Floats:
        """The folded one is undefined for some two-valued draws, and the bulk one then stands."""
        folded = self._folded_rhat()
        folded[~np.isfinite(self._cut.median)] = np.nan
        bulk = rhat(self._bulk_scores)  # second, since its scores stay in memory
        return np.where(np.isnan(self._raw.minimum), np.nan, np.fmax(bulk, folded))

    def nested_rhat(self, superchains: int) -> Floats:
        """NaN if missing draws took a whole chain away."""
        if self._chains.count % superchains:
            return np.full(self._cut.rows, np.nan)
        chains = self._cut.standardized.reshape(self._cut.rows, self._chains.count, -1)
        return nested_rhat(chains, superchains)

    @lazy
    def rhat_chance(self) -> Floats:
        """The probability that healthy chains would differ as much, in place or in spread."""
        from scipy.special import chdtrc

        folded = self._scores(*self._folded())
        worst = np.fmax(disagreement(self._bulk_scores), disagreement(folded))
        return np.asarray(chdtrc(2 * self._chains.count - 1, worst), float)

    @lazy
    def indicator_rhat(self) -> Floats:
        """Ranking and folding do nothing to draws of 0 and 1."""
        return rhat(self._chains.split(self._cut.values))

    @lazy
    def has_frozen_chain(self) -> Bools:
        """Whether half a chain stands still, in a variable that elsewhere moves continuously."""
        halves = self._chains.split(self._cut.values)
        is_frozen = np.any(halves[:, :, 0] == halves[:, :, -1], axis=1)  # a cheap first look
        if is_frozen.any():
            is_frozen &= ~self._raw.is_whole
        for row in np.flatnonzero(is_frozen).tolist():
            is_frozen[row] = _has_frozen_chain(halves[row])
        return np.asarray(is_frozen)

    def _unweighted_ess(self, series: Array) -> Floats:
        if self._chains.are_independent:
            return _independent_ess(series)
        turns = self._chains.turns
        return ess(series) if turns == 1 else ess_across_turns(series, turns)

    def _ess(self, series: Array) -> Floats:
        """With weights: the draws that would estimate the series' weighted mean as well.

        That mean's error is the error of the plain mean of `w * (x - mean)`, by the delta method.
        """
        unweighted = self._unweighted_ess
        if self._weights is None:
            return unweighted(series)
        weights = self._weights / self._weights.sum()
        if not weights.all():
            series = np.where(weights > 0, series, series[:, weights[0] > 0][:, :1, None])
        shifted = np.subtract(series, series[:, :1, :1], dtype=float)
        shifted -= np.einsum("vcd,cd->v", shifted, weights[0])[:, None, None]
        influence = shifted * weights
        variance = np.einsum("vcd,vcd->v", influence, shifted)
        error = np.einsum("vcd,vcd->v", influence, influence) * weights.size
        kish = 1 / np.sum(weights**2)
        return np.asarray(
            np.minimum(unweighted(influence) * variance / error, kish * max(1, np.log10(kish)))
        )

    @lazy
    def _standardized(self) -> Floats:
        is_same = self._cut is self._sample or self._cut.values is self._sample.values
        values = (
            self._sample.standardized if is_same else self._sample.standardize(self._cut.values)
        )
        return self._chains.split(values)

    @lazy
    def ess_mean(self) -> Floats:
        return self._ess(self._standardized)

    @lazy
    def ess_bulk(self) -> Floats:
        return self._ess(self._bulk_scores)

    def _ess_quantiles(self, *shares: float) -> Floats:
        """A row for each share."""
        source = self._cut if self._weights is None else self._sample
        quantiles = np.array([source.quantile(share) for share in shares])
        is_below = self._cut.values <= quantiles[:, :, None]
        return self._ess(self._chains.split(is_below)).reshape(quantiles.shape)

    def ess_quantile(self, share: float) -> Floats:
        return np.asarray(self._ess_quantiles(share)[0])

    @lazy
    def ess_tail(self) -> Floats:
        return np.asarray(self._ess_quantiles(*_TAILS).min(axis=0))

    @lazy
    def mcse_mean(self) -> Floats:
        return self._sample.sd / np.sqrt(self.ess_mean)

    @lazy
    def mcse_sd(self) -> Floats:
        """By the delta method, from the error of the variance (Kenney and Keeping 1951)."""
        sample = self._sample
        spread = sample.expect(np.square(sample.standardized**2)) - sample.mean_square**2
        variance_error = spread / self._ess(self._standardized**2)
        return sample.unit * np.sqrt(variance_error / sample.mean_square / 4)

    def mcse_quantile(self, share: float) -> Floats:
        """Half the width of the quantile's one-sigma interval, from a beta distribution."""
        from scipy.special import betaincinv

        sample = self._sample
        size = self.ess_quantile(share)[:, None]
        bounds = betaincinv(size * share + 1, size * (1 - share) + 1, _ONE_SIGMA)
        positions = sample.position_of(np.asarray(bounds, float))
        positions[:, 0] = np.maximum(positions[:, 0] - 1, 0)
        low, high = pick(sample.sorted, positions).T
        return np.where(np.isnan(size[:, 0]), np.nan, (high - low) / 2)


def _independent_ess(chains: Array) -> Floats:
    """The number of draws, and undefined where they are constant or not finite, as any ESS is."""
    spread = np.subtract(chains.max(axis=(1, 2)), chains.min(axis=(1, 2)), dtype=float)
    return np.where((spread > 0) & (spread < np.inf), float(chains[0].size), np.nan)


def _has_frozen_chain(chains: Floats) -> bool:
    stays = chains[:, 1:] == chains[:, :-1]
    is_still = stays.all(axis=1)
    moving = chains[~is_still]
    if not is_still.any() or len(np.unique(moving)) <= _MOST_DISCRETE_VALUES:
        return False
    is_spike = np.isin(moving, chains[is_still, 0]).mean() >= 0.5  # as in a spike and slab
    by_rejections = len(chains) * stays.mean() ** stays.shape[1]  # as in short Metropolis chains
    return bool(not is_spike and by_rejections < _UNLIKELY)


def wilson_bounds(probability: Floats, size: Floats) -> tuple[Floats, Floats]:
    """The 95% Wilson score interval for a share of `size` independent draws."""
    pull = _Z_95**2 / size
    centre = (probability + pull / 2) / (1 + pull)
    half = np.sqrt(pull * probability * (1 - probability) + pull**2 / 4) / (1 + pull)
    lower = np.where(probability == 0, 0 * size, centre - half)
    return lower, np.where(probability == 1, 1 + 0 * size, centre + half)


def unseen_bound(size: float) -> float:
    """The upper Wilson bound of an event that none of `size` independent draws shows."""
    return float(wilson_bounds(np.zeros(1), np.array([size]))[1][0])


def ebfmi(energy: Floats) -> float:
    """One chain's energy Bayesian fraction of missing information (Betancourt 2016)."""
    return float(np.sum(np.diff(energy) ** 2) / len(energy) / np.var(energy, ddof=1))

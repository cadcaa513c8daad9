"""The prior and the likelihood as factors of the posterior, which weights raise to a power."""

from collections.abc import Sequence

import numpy as np

from postsum.analyses.log_densities import (
    not_finite,
)
from postsum.arrays import Floats
from postsum.draws.draws import Draws
from postsum.engine.block import Block, Layout
from postsum.engine.gauges import FEWEST_DRAWS
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity, concatenated
from postsum.statistics import sensitivity as statistics
from postsum.statistics.importance import Importance, largest_reliable_k

_NEARLY_EQUAL = 0.9  # the effective share of the draws, at which the weights' tail does no harm


class Factor:
    """The prior or the likelihood: the sum of its terms in each draw, for each named fit."""

    def __init__(self, draws: Draws, terms: Sequence[Quantity], what: str) -> None:
        self._totals: dict[int, Floats] = {}
        self._scaled: dict[object, Importance] = {}
        if not terms:
            return
        whole = concatenated(terms)
        fits = np.zeros(whole.size, np.intp) if whole.fits is None else whole.fits
        for own in np.unique(fits).tolist():
            if own & (own - 1):
                hint = "Leave out `fit` from the expression, and each fit gets its own."
                raise PostsumError(f"The log {what} mixes the variables of several fits.", hint)
            part = whole.only(np.flatnonzero(fits == own))
            self._totals[own] = _total(draws, part, f"Or give another with --log-{what}.")

    def scaled(self, layout: Layout, powers: tuple[float, ...]) -> Importance | None:
        """None if it is not known for the fits that the rows use."""
        key = layout.fits, layout.taken is not None and layout.taken.tobytes(), powers
        if key not in self._scaled:
            known = [own for own in self._totals if own & layout.fits or own == layout.fits]
            if not known or sum(known) != layout.fits:
                return None
            total = np.sum([self._totals[own] for own in known], axis=0)
            total = total if layout.taken is None else total[layout.taken]
            self._scaled[key] = statistics.power_scaled(total, powers, layout.chains)
        return self._scaled[key]

    def sensitivity(self, block: Block) -> Floats:
        scaled = self.scaled(block.layout, statistics.SLIGHT_POWERS)
        return block.full(np.nan) if scaled is None else statistics.sensitivity(block.raw, scaled)

    def mean(self, block: Block, power: float) -> Floats:
        scaled = self.scaled(block.layout, (power,))
        return block.full(np.nan) if scaled is None else block.raw.values @ scaled.weights[0]

    def error(self, block: Block, power: float) -> Floats:
        scaled = self.scaled(block.layout, (power,))
        weights = None if scaled is None else scaled.weights[0]
        return Block(block.raw.values, block.layout._replace(weights=weights)).mcse_mean

    def is_unreliable(self, block: Block, powers: tuple[float, ...]) -> Floats:
        if (scaled := self.scaled(block.layout, powers)) is None:
            return block.full(0)
        size, effective = block.raw.size, 1 / np.sum(scaled.weights**2, axis=1)
        is_wild = (scaled.pareto_k > largest_reliable_k(size)) | (effective < FEWEST_DRAWS)
        return block.full(bool(np.any(is_wild & (effective < _NEARLY_EQUAL * size))))


def _total(draws: Draws, terms: Quantity, cure: str) -> Floats:
    total, row = np.zeros(draws.count), 0
    for values in terms.blocks(draws):
        total += values.sum(axis=0)
        if not np.isfinite(total).all():
            bad = int(np.isfinite(values).all(axis=1).argmin())
            raise not_finite(terms.name(row + bad), values[bad], cure)
        row += len(values)
    return total

"""How a highest-density region shares its level among several peaks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from postsum.arrays import Floats
from postsum.statistics.continuum import Continuum
from postsum.statistics.sample import pick

_STEP_RANGE = 20, 200  # of a peak's mass
_TOP_DRAWS = 2.5  # times the 2/3 power of a peak's draws, which is how many can show its height


class Allotment:
    """In each row, the mass that the narrowest region takes from peaks that hold these shares.

    Each peak's mass comes in equal steps. The steps that add the least width are taken first, and
    `cost` is the width for each unit of mass in the last of them.
    """

    def __init__(self, continuum: Continuum, shares: Floats, level: float, size: float) -> None:
        rows, peaks = shares.shape
        steps = int(np.clip(2 * np.sqrt(size), *_STEP_RANGE))
        self._ladders = _ladders(continuum, shares, steps, size)
        padded = np.concatenate([self._ladders, np.full((rows, peaks, steps), np.inf)], axis=2)
        # `(row, peak, steps taken, first step)`
        self._widths = sliding_window_view(padded, steps + 1, axis=2) - self._ladders[:, :, None]
        growth = _convex_growth(self._widths.min(axis=3), shares * size).reshape(rows, -1)
        step_masses = np.repeat(shares / steps, steps, axis=1)
        costs = np.where(step_masses > 0, growth / step_masses, np.inf)

        cheapest = np.argsort(costs, kind="stable")
        in_turn = pick(step_masses, cheapest)
        taken = np.clip(level - np.cumsum(in_turn, axis=1) + in_turn, 0, in_turn)
        self.cost = np.max(pick(costs, cheapest), axis=1, where=taken > 0, initial=0)
        np.put_along_axis(step_masses, cheapest, taken, axis=1)
        self.masses = step_masses.reshape(rows, peaks, steps).sum(axis=2)
        self._spans = np.fmax(np.rint(steps * self.masses / shares), 1).astype(np.intp)[..., None]

    def ends(self) -> Floats:
        """`(row, peak, end)`, to the nearest step."""
        firsts = np.take_along_axis(self._widths, self._spans[..., None], axis=2).argmin(axis=3)
        rungs = np.concatenate([firsts, firsts + self._spans], axis=2)
        return np.take_along_axis(self._ladders, rungs.clip(max=self._widths.shape[3] - 1), axis=2)


def _ladders(continuum: Continuum, shares: Floats, steps: int, size: float) -> Floats:
    """Each peak's quantiles, from half a draw inside it: the continuum bridges the gaps."""
    halves = shares / 2
    middles = np.cumsum(shares, axis=1) - halves
    reaches = halves - np.minimum(0.5 / size, halves / 2)
    rungs = middles[..., None] + reaches[..., None] * np.linspace(-1, 1, steps + 1)
    return continuum.quantile(rungs.reshape(len(shares), -1)).reshape(rungs.shape)


def _convex_growth(widths: Floats, counts: Floats) -> Floats:
    """The slopes of the greatest convex function below each peak's least widths.

    The narrowest stretch of a few draws is narrow by chance, so the first steps count as one.
    """
    steps = np.arange(widths.shape[-1])
    top_share = np.minimum(_TOP_DRAWS / np.cbrt(counts[..., None]), 0.5)
    widths = np.where((steps > 0) & (steps < top_share * steps[-1]), np.nan, widths)
    spans = np.where(steps > steps[:, None], steps - steps[:, None], np.nan)
    slopes = (widths[..., None, :] - widths[..., None]) / spans
    least_onward = np.fmin.accumulate(slopes[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(np.fmax.reduce(least_onward + 0 * spans, axis=-2)[..., 1:])

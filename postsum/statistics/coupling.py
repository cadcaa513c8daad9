"""The effective sample size of a series that pairs the draws of fits which share a seed.

Each fit starts a further turn of the way round. If their draws are alike, the series is therefore
correlated with itself a whole turn later, far past any lag that the usual estimate reaches.
"""

import numpy as np

from postsum.arrays import Array, Floats
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.ess import ess

_SURE = 3  # standard errors


def ess_across_turns(chains: Array, turns: int) -> Floats:
    """The usual ESS, unless the turns are surely correlated. Their average then has the error."""
    usual, series = ess(chains), chains.reshape(len(chains), -1)
    size = series.shape[1]
    length = size // turns // 2 * 2
    if length < 2 * FEWEST_PER_CHAIN:
        return usual
    starts = np.rint(np.arange(turns) * size / turns).astype(np.intp).tolist()
    average = np.mean([series[:, start : start + length] for start in starts], axis=0)
    shares = average.var(axis=1) / series.var(axis=1)
    error = np.sqrt(2 * (turns - 1) / np.minimum(usual, size))
    if len(rows := np.flatnonzero(abs(turns * shares - 1) > _SURE * error)):
        coupled = ess(average[rows].reshape(len(rows), 2, -1)) / shares[rows]
        usual[rows] = np.fmin(coupled, size * np.log10(size))
    return usual

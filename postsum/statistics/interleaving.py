"""Whether one chain is really several that take turns, as emcee flattens its walkers."""

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.autocovariance import at_every_lag

FEWEST_DRAWS, MOST_DRAWS = 100, 2**16
_FEWEST_TURNS = 4
_LEAST_SPIKE = 0.2
_STANDARD_ERRORS = 6
_RAREST_SIDE = 0.1


def interleaved_chains(chain: Floats) -> int:
    """The lag of a spike in the autocorrelation that has none before it, or 0.

    It is that of lying above the median, so that a few wild draws cannot make one. A Markov
    chain's fades with the lag, even where it alternates in sign.
    """
    above = (chain > np.sort(chain)[len(chain) // 2]).astype(float)
    if not _RAREST_SIDE < above.mean() < 1 - _RAREST_SIDE:
        return 0
    covariance = at_every_lag(above[None, None])[0, : len(chain) // _FEWEST_TURNS + 1]
    correlation = covariance[1:] / covariance[0]
    before = np.maximum.accumulate(np.abs(correlation))[:-1]
    error = np.sqrt((1 + 2 * np.cumsum(correlation**2)[:-1]) / len(chain))  # Bartlett's
    is_spike = correlation[1:] - before > np.maximum(_STANDARD_ERRORS * error, _LEAST_SPIKE)
    return int(np.argmax(is_spike)) + 2 if is_spike.any() else 0

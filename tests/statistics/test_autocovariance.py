import numpy as np
import pytest

from postsum.statistics.autocovariance import SHORT_LAGS, Flags, Numbers, at_every_lag
from tests.support import autoregressive


@pytest.mark.parametrize("draws", [3, 63, 64, 65, 128, 500])
@pytest.mark.parametrize("kind", [Flags, Numbers])
def test_each_way_gives_the_autocovariance_of_its_definition(kind, draws):
    chains = autoregressive(0.7, (3, 4, draws)) + np.arange(4)[:, None] / 2
    chains = chains > 1 if kind is Flags else chains
    centred = chains - chains.mean(axis=2, keepdims=True)
    expected = np.array(
        [np.mean([np.correlate(c, c, "full")[draws - 1 :] for c in row], axis=0) for row in centred]
    )
    expected /= draws
    lags = min(draws, SHORT_LAGS)
    series = kind.of(chains)
    assert series.at_lags(0, lags) == pytest.approx(expected[:, :lags], abs=1e-13)
    later = series.only(np.array([False, True, True])).at_lags(2, lags)
    assert later == pytest.approx(expected[1:, 2:lags], abs=1e-13)
    assert at_every_lag(chains) == pytest.approx(expected, abs=1e-13)

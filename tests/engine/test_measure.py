import numpy as np
import pytest

import postsum
from postsum.engine.block import Block, Layout
from postsum.options import CheckLimits
from tests.support import generator, normal


def test_rows_that_miss_different_draws_keep_their_order_and_their_own_draws():
    x = normal(size=(400, 6)) + np.arange(6)
    for column, gap in ((0, 5), (2, 9), (3, 5), (5, slice(0, 100))):
        x[gap, column] = np.nan
    report = postsum.summarize({"x": x}, skip_missing=True, chains=4, stats="mean,sd,median")
    assert report["mean"] == pytest.approx(np.nanmean(x, axis=0))
    assert report["sd"] == pytest.approx(np.nanstd(x, axis=0, ddof=1))
    assert report["median"] == pytest.approx(np.nanmedian(x, axis=0))
    assert report["missing"].tolist() == [1, 0, 1, 1, 0, 100]


def test_a_condition_and_weights_combine():
    x, weights = normal(size=200), generator(1).random(200) * (np.arange(200) % 5 > 0)
    with np.errstate(divide="ignore"):
        draws = postsum.load({"x": x, ".log_weight": np.log(weights)})
    block = Block(x[None], Layout.of(draws, CheckLimits(), given=x > 0))
    assert block.sample.size == np.sum((x > 0) & (weights > 0))
    assert block.sample.mean == pytest.approx(np.average(x, weights=weights * (x > 0)))


def test_a_nan_draw_of_no_weight_spoils_no_estimate():
    data = {"x": [1.0, 3.0, np.nan], ".log_weight": [0, 0, -np.inf]}
    assert postsum.summarize(data, stats="mean").rows == [{"name": "x", "mean": 2}]

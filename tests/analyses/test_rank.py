import numpy as np
import pytest
from scipy import stats

import postsum
from tests.support import codes, generator, normal

X = normal(size=(2000, 3)) + np.array([0, 0.3, 0.5])


def test_ranks_honour_weights():
    log_weights = X[:, 0]
    report = postsum.contrast({"x": X, ".log_weight": log_weights}, rank=True)
    best = X.max(axis=1, keepdims=True)
    series = {"p_best": best == X, "expected_rank": stats.rankdata(-X, axis=1)}
    for field, values in (series | {"expected_loss": best - X}).items():
        assert report[field] == pytest.approx(np.average(values, 0, np.exp(log_weights)))


def test_the_ranks_are_diagnosed_and_not_the_quantities():
    shared, gap = 100 * normal(1), normal(2) + np.repeat([-2, 2], 2000)
    mixed_apart = postsum.contrast({"a": shared, "b": shared + gap}, rank=True, chains=4)
    assert "high_rhat" in codes(mixed_apart)
    drift = np.arange(4000.0)
    drifting_together = {"a": drift + normal(1), "b": drift + normal(2)}
    assert codes(postsum.contrast(drifting_together, rank=True, chains=4)) == set()


def test_a_clear_winner_raises_no_notice():
    assert codes(postsum.contrast({"a": normal(), "b": normal(1) + 99}, rank=True)) == set()


def test_a_draw_is_skipped_for_all_if_any_is_missing():
    x = X.copy()
    x[generator().permutation(2000)[50:], 0] = np.nan
    report = postsum.contrast({"x": x}, rank=True, skip_missing=True)
    kept = x[~np.isnan(x[:, 0])]
    assert report["p_best"] == pytest.approx(np.bincount(kept.argmax(axis=1)) / 50)
    assert (report["missing"].tolist(), "too_few_draws" in codes(report)) == ([1950] * 3, True)
    assert np.isnan(postsum.contrast({"x": x}, rank=True)["p_best"]).all()

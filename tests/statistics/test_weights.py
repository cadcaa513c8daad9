import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import postsum
from postsum.fields import STATISTICS
from tests.support import codes, generator, normal, row

SEEDS = st.integers(0, 10_000)
STATS = [*STATISTICS, "q10", "lower", "upper"]
SAMPLING = ("mcse", "ess", "rhat", "pareto_k", "probability_", "count")


def every_field(x, y, log_weight=None):
    """The first row of each command, under a prefix."""
    data = {"x": x, "y": y} | ({} if log_weight is None else {".log_weight": log_weight})
    draws = postsum.load(data)
    reports = {
        "summary": postsum.summarize(draws, "x", stats=STATS, loss="linear:2,1"),
        "hdi": postsum.interval(draws, "x", method="hdi"),
        "hdr": postsum.interval(draws, "x", method="hdr"),
        "joint": postsum.interval(draws, method="simultaneous", level=0.8),
        "prob": postsum.prob(draws, "x > y", given="y < 1"),
        "contrast": postsum.contrast(draws, rope=(-1, 1)),
        "rank": postsum.contrast(draws, rank=True),
        "transform": postsum.transform(draws, "exp(x)"),
    }
    return {
        (command, field): value
        for command, report in reports.items()
        for field, value in report.rows[0].items()
        if not isinstance(value, str)
    }


@given(SEEDS)
def test_equal_weights_give_the_unweighted_figures(seed):
    x, y = normal(seed, (2, 400))
    plain, weighted = every_field(x, y), every_field(x, y, np.full(400, -3.0))
    for (command, field), value in plain.items():
        found = weighted[command, field]
        if field in ("median", "lower", "upper", "q10", "estimate"):
            of_x = {"prob": (x - y)[y < 1], "contrast": x - y, "transform": np.exp(x)}.get(
                command, x
            )
            assert abs(np.sum(of_x <= found) - np.sum(of_x <= value)) <= 1, (command, field)
        elif field in ("mad", "expected_loss", "map"):
            assert found == pytest.approx(value, abs=0.03), (command, field)
        elif field not in ("ess_tail", "mcse_lower", "mcse_upper", "mcse_median", "pareto_k"):
            assert found == pytest.approx(value), (command, field)


@given(SEEDS, st.sampled_from([-5000, -7.5, 800]))
def test_shifting_all_log_weights_changes_nothing(seed, shift):
    x, y, log_weight = normal(seed, (3, 200))
    assert every_field(x, y, log_weight + shift) == pytest.approx(
        every_field(x, y, log_weight), rel=1e-6
    )


@given(SEEDS, st.sampled_from([1e9, -np.inf, np.nan]))
def test_a_draw_of_zero_weight_changes_no_estimate(seed, wild):
    x, y, log_weight = normal(seed, (3, 200))
    before = every_field(x, y, log_weight)
    after = every_field(np.append(x, wild), np.append(y, 0), np.append(log_weight, -np.inf))
    for (command, field), value in before.items():
        if not field.startswith(SAMPLING):
            assert after[command, field] == pytest.approx(value), (command, field)


def test_weighted_figures_match_numpy():
    x, w = normal(), generator(1).random(4000)
    found = row(postsum.summarize({"x": x, ".log_weight": np.log(w)}))
    assert found["mean"] == pytest.approx(np.average(x, weights=w))
    assert found["sd"] == pytest.approx(np.sqrt(np.cov(x, aweights=w)))
    expected = np.quantile(x, [0.025, 0.5, 0.975], weights=w, method="inverted_cdf")
    assert [found["lower"], found["median"], found["upper"]] == expected.tolist()


def test_the_error_of_a_weighted_mean_has_its_closed_form():
    """Weights exp(x / 2) on a standard normal give a variance of 1.25 exp(1 / 4) / S."""
    x = normal(size=40_000)
    found = row(postsum.summarize({"x": x, ".log_weight": x / 2}))
    assert found["mcse_mean"] == pytest.approx(np.sqrt(1.25 * np.exp(0.25) / len(x)), rel=0.05)


def test_one_dominant_weight_is_flagged_and_gives_no_large_ess():
    report = postsum.summarize({"x": normal(), ".log_weight": 30.0 * (np.arange(4000) == 7)})
    assert "unreliable_weights" in codes(report)
    assert row(report)["ess_bulk"] < 2


def test_an_exact_table_has_no_monte_carlo_error():
    report = postsum.summarize({"x": [0, 10], ".probability": [3, 1]})
    found = row(report)
    assert (found["mean"], found["sd"]) == pytest.approx((2.5, np.sqrt(100 * 0.75 * 0.25)))
    assert (found["mcse_mean"], found["rhat"], report.notices) == (None, None, [])

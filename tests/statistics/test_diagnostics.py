import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

import postsum
from postsum.statistics.ranks import mean_ranks, normal_scores
from postsum.statistics.sorting import sort_distances, sort_with_order
from tests.support import FIXTURES, codes, generator, normal, row

REFERENCES = pl.read_csv(FIXTURES / "posterior_references.csv", infer_schema_length=None).to_dicts()
STATS = "mean,median,sd,mad,q2.5,rhat,ess_bulk,ess_tail,mcse_mean,mcse_sd,mcse_median,pareto_k"


@pytest.mark.parametrize("expected", REFERENCES, ids=lambda r: f"{r['layout']}-{r['name']}")
def test_figures_match_r_posterior(expected):
    draws, name = postsum.load(FIXTURES / f"chains_{expected['layout']}.csv"), expected["name"]
    found = row(postsum.summarize(draws, name, stats=STATS)) | row(postsum.interval(draws, name))
    found["mcse_positive"] = row(postsum.prob(draws, f"{name} > 0.5"))["mcse"]
    for field in expected.keys() - {"layout", "name"}:
        if field == "pareto_k" and draws.count % 2 and (expected["ess_tail"] or 0) < 36:
            continue  # R's tail is then half of an odd number of draws, and loses the largest
        wanted = expected[field] and pytest.approx(expected[field], rel=1e-7)
        assert found[field] == wanted, field


@given(arrays(float, st.tuples(st.integers(1, 3), st.integers(1, 40))))
def test_packed_sort_agrees_with_numpy_on_any_floats(values):
    ordered, order = sort_with_order(values)
    np.testing.assert_array_equal(ordered, np.sort(values, axis=1))
    np.testing.assert_array_equal(np.sort(order.ravel()), np.arange(values.size))
    np.testing.assert_array_equal(values.take(order), ordered)


@given(arrays(float, (3, 21), elements=st.floats(allow_nan=False)), st.floats(-2, 2))
def test_merged_distances_agree_with_a_fresh_sort(values, centre):
    distances, order = sort_distances(*sort_with_order(values), np.full(3, centre))
    np.testing.assert_array_equal(distances, np.sort(abs(values - centre), axis=1))
    np.testing.assert_array_equal(abs(values - centre).take(order), distances)
    np.testing.assert_array_equal(np.sort(order.ravel()), np.arange(values.size))


def test_draws_that_differ_only_in_their_last_bits_are_ranked():
    values = 1 + np.finfo(float).eps * generator().permutation(500)[None]
    np.testing.assert_array_equal(mean_ranks(*sort_with_order(values))[0], stats.rankdata(values))


@pytest.mark.parametrize("size", [2, 7, 50_000])
def test_normal_scores_match_scipy(size):
    values = normal(size=(2, size)).round(3)
    expected = special.ndtri((stats.rankdata(values, axis=1) - 3 / 8) / (size + 1 / 4))
    np.testing.assert_allclose(normal_scores(*sort_with_order(values)), expected, atol=1e-11)


@pytest.mark.parametrize(("scale", "shift"), [(1e-18, 0), (1e-200, 0), (1e200, 0), (1, 1e6)])
def test_no_figure_depends_on_the_unit_or_the_origin(scale, shift):
    x = normal()
    plain, moved = postsum.summarize({"x": x, "y": x * scale + shift}, chains=4).rows
    for field in ("ess_bulk", "ess_tail", "rhat"):
        assert moved[field] == pytest.approx(plain[field], rel=1e-5)
    assert moved["sd"] / scale == pytest.approx(x.std(ddof=1))
    assert moved["mcse_mean"] / scale == pytest.approx(plain["mcse_mean"])


def test_unequal_chains_are_pooled_whole_but_cut_for_diagnostics():
    x, chain = normal(size=700), np.repeat([1, 2], [300, 400])
    report = postsum.summarize({".chain": chain, "x": x})
    cut = row(postsum.summarize({".chain": chain[:600], "x": x[:600]}))
    assert row(report)["mean"] == pytest.approx(x.mean())
    assert [row(report)[field] for field in ("rhat", "ess_tail")] == [cut["rhat"], cut["ess_tail"]]
    assert "unequal_chains" in codes(report)


def test_a_frozen_chain_is_high_rhat_and_only_equal_draws_are_constant():
    frozen = np.concatenate([normal(size=3000), np.zeros(1000)])
    report = postsum.summarize({"frozen": frozen, "fixed": np.full(4000, 0.1)}, chains=4)
    assert report.rows[0]["rhat"] > 1.1
    assert [report.rows[1][field] for field in ("mean", "sd", "rhat")] == [0.1, 0, None]
    assert {n.code: n.names for n in report.notices}["constant"] == ["fixed"]


@pytest.mark.parametrize(("length", "has_diagnostics"), [(5, False), (6, True)])
def test_diagnostics_need_six_draws_a_chain(length, has_diagnostics):
    report = postsum.summarize({"x": normal(size=30 * length)}, chains=30)
    assert (row(report)["rhat"] is not None) == has_diagnostics
    assert ("too_few_draws" in codes(report)) != has_diagnostics

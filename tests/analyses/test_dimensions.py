"""Dimensions, data and simulation in the commands."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import postsum
from tests.expressions.support import fit_of
from tests.support import as_csv, codes, normal, row

RATES = normal(size=(4000, 3, 2)) + np.array([[0, 1], [1, 0], [0.5, 0.5]])
AXES = {"variant": ["control", "B", "C"], "level": ["EU", "US"]}
FIT = fit_of(rate=(RATES, AXES), a=normal(1), u=normal(2, (4000, 2)))


def test_a_reference_within_each_level():
    report = postsum.contrast(FIT, "rate", across="variant", reference="control", tidy=True)
    assert report["name"][:2].tolist() == [f"rate[{v},EU] - rate[control,EU]" for v in "BC"]
    assert report["mean"] == pytest.approx((RATES[:, 1:] - RATES[:, :1]).mean(axis=0).T.ravel())
    assert report.to_polars().select("variable", "variant", "level_").row(3) == (
        "rate",
        "C - control",
        "US",
    )
    with pytest.raises(postsum.PostsumError, match="Did you mean control"):
        postsum.contrast(FIT, "rate", across="variant", reference="contrl")


def test_ranks_within_each_level():
    report = postsum.contrast(FIT, "rate", across="variant", rank=True)
    best = RATES.max(axis=1, keepdims=True)
    ranks = 3 - RATES.argsort(axis=1).argsort(axis=1)
    expected = {"p_best": best == RATES, "expected_rank": ranks, "expected_loss": best - RATES}
    for field, series in expected.items():
        assert report[field] == pytest.approx(series.mean(axis=0).ravel())


def test_ranks_within_levels_of_unequal_size():
    report = postsum.contrast(FIT, "rate", across="variant", rank=True, exclude="rate[C,US]")
    assert report["p_best"][3] == pytest.approx(np.mean(RATES[:, 1, 1] > RATES[:, 0, 1]))


@pytest.mark.parametrize("command", ["summarize", "interval", "prob", "transform"])
def test_tidy_rows(command):
    quantities = "rate[B,US]", "u[2]", "a", "e = a * x"
    report = getattr(postsum, command)(FIT, *quantities, at="x=0.5", tidy=True, stats="median")
    found = (
        report.to_polars().select("variable", "variant", "dim_1", "x").unique(maintain_order=True)
    )
    assert found.rows() == [
        ("rate", "B", None, None),
        ("u", None, "2", None),
        ("a", None, None, None),
        ("e", None, None, "0.5"),
    ]


def test_an_event_over_groups_gets_the_notices_of_its_own_elements():
    stuck = RATES.copy()
    stuck[:, 2, 1] = np.sort(stuck[:, 2, 1])
    report = postsum.prob(fit_of(rate=(stuck, AXES)), "e = any(rate > 9, by=variant)")
    assert {notice.code: notice.names for notice in report.notices}["high_rhat"] == ["e[C]"]


@pytest.mark.parametrize("form", [dict, pl.DataFrame, pd.DataFrame])
def test_data_from_python(form):
    report = postsum.summarize(
        FIT, "sum(u[g] * x)", "mean(x)", data=form({"g": [2, 2], "x": [1, 2]})
    )
    assert report["mean"] == pytest.approx([3 * FIT.column("u[2]").mean(), 1.5])
    assert not codes(report)


def test_data_and_seed_on_the_command_line(run, write):
    fit, data = write(as_csv(a=normal())), write("weight;.chain\n70,5;1\n80,5;2\n", "data.csv")
    claim = "y = sum(normal_rng(a * weight, 1))"
    usual, again, other = (
        run("summarize", fit, claim, "--data", data, "--json", *seed).rows["y"]["sd"]
        for seed in ([], ["--threads", 3], ["--seed", 1])
    )
    assert usual == again != other == pytest.approx(151 * normal().std(), rel=0.001)
    assert run("summarize", fit, "--data", data, "-o", data).refused("data.csv")


def test_a_likelihood_from_data():
    prior = {"mu": np.linspace(-10, 10, 2001)}
    report = postsum.update(
        prior, prior="1", log_likelihood="normal_lpdf(y, mu, 1)", data={"y": [1, 2, 6]}
    )
    assert report["posterior"] @ prior["mu"] == pytest.approx(3)


def test_saved_dimensions_keep_their_names(tmp_path):
    saved = tmp_path / "saved.parquet"
    postsum.transform(FIT, "m = mean(rate * x, by=variant)", at="x=1,2", save=saved)
    report = postsum.summarize(saved, "sum(m[variant=B], over=x)")
    assert row(report)["mean"] == pytest.approx(3 * RATES[:, 1].mean())

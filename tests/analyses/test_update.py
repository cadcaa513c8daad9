from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import postsum
from tests.support import SCHOOL, as_csv, codes, generator, normal, row

BINOMIAL, NORMAL = "binomial_lpmf(7, 10, x)", "normal_lpdf([1.2, 0.7], x, 1)"
# The prior, its expression on a grid, the likelihood, the posterior and the evidence.
CONJUGATE = [
    (
        stats.beta(2, 2),
        "exp(beta_lpdf(x, 2, 2))",
        BINOMIAL,
        stats.beta(9, 5),
        stats.betabinom(10, 2, 2).pmf(7),
    ),
    (
        stats.norm(),
        "exp(normal_lpdf(x, 0, 1))",
        NORMAL,
        stats.norm(1.9 / 3, 3**-0.5),
        stats.multivariate_normal(cov=[[2, 1], [1, 2]]).pdf([1.2, 0.7]),
    ),
]


def test_the_wearer_of_trousers(run):
    outcome = run("update", SCHOOL, "--prior", "prior", "--likelihood", "trousers", "--json")
    assert outcome.report["details"]["evidence"] == pytest.approx(0.8)
    assert [outcome.rows["girl"][f] for f in ("prior", "likelihood", "posterior")] == pytest.approx(
        [0.4, 0.5, 0.25]
    )
    assert not outcome.codes


def test_a_tiny_likelihood_is_fine(run):
    outcome = run(
        "update", SCHOOL, "--prior", "prior", "--log-likelihood", "log(trousers) - 5000", "--json"
    )
    assert outcome.rows["girl"]["posterior"] == pytest.approx(0.25)
    assert outcome.report["details"]["log_evidence"] == pytest.approx(np.log(0.8) - 5000)


@pytest.mark.parametrize(("prior", "density", "likelihood", "posterior", "evidence"), CONJUGATE)
def test_conjugate_updates(tmp_path, prior, density, likelihood, posterior, evidence):
    grid = {"x": np.linspace(*prior.interval(1 - 1e-12), 4001)}
    report = postsum.update(
        grid, prior=density, log_likelihood=likelihood, save=tmp_path / "grid.csv"
    )
    exact = row(postsum.summarize(tmp_path / "grid.csv"))
    assert (exact["mean"], exact["sd"], report.details["evidence"]) == pytest.approx(
        (posterior.mean(), posterior.std(), evidence), rel=1e-5
    )
    assert exact["lower"] == pytest.approx(posterior.ppf(0.025), abs=0.004)

    report = postsum.update({"x": prior.rvs(40_000, generator())}, log_likelihood=likelihood)
    sampled = row(report)
    assert sampled["mean"] == pytest.approx(posterior.mean(), abs=3 * sampled["mcse_mean"])
    assert (sampled["sd"], sampled["prior_sd"], report.details["evidence"]) == pytest.approx(
        (posterior.std(), prior.std(), evidence), rel=0.02
    )
    assert not report.notices


@pytest.mark.parametrize("prior", [None, 1])
@pytest.mark.parametrize("saved", ["first.csv", "first.parquet"])
def test_two_updates_in_turn_equal_one_joint_update(tmp_path, prior, saved):
    """The second contradicts the first, so it needs masses that a plain probability rounds to 0."""
    data, terms = (
        {"x": np.linspace(-5, 15, 2001)},
        ["normal_lpdf(0, x, 0.1)", "normal_lpdf(10, x, 0.1)"],
    )
    first = postsum.update(data, prior=prior, log_likelihood=terms[0], save=tmp_path / saved)
    second = postsum.update(tmp_path / saved, log_likelihood=terms[1], save=tmp_path / "second.csv")
    joint = postsum.update(data, prior=prior, log_likelihood=terms)
    assert first.details["log_evidence"] + second.details["log_evidence"] == pytest.approx(
        joint.details["log_evidence"]
    )
    found = row(postsum.summarize(tmp_path / "second.csv"))
    assert found["mean"] == pytest.approx(5)


def test_data_far_from_the_draws_say_to_refit(run, write):
    outcome = run(
        "update", write(as_csv(x=normal())), "--log-likelihood", "normal_lpdf(9, x, 0.5)", "--json"
    )
    assert "unreliable_weights" in outcome.codes
    assert "Refit" in outcome.err


def test_an_uneven_grid_is_pointed_out():
    assert codes(postsum.update({"x": [0, 1, 3]}, prior=1, log_likelihood=NORMAL)) == {
        "uneven_grid"
    }
    assert not codes(
        postsum.update({"x": np.linspace(0, 1, 7).round(3)}, prior=1, log_likelihood=NORMAL)
    )


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        ("p,l\n-1,1\n2,1\n", ["--prior", "p", "--likelihood", "l"], "prior is negative in row 1"),
        (
            "p,l\n1,1\n2,-1\n",
            ["--prior", "p", "--likelihood", "l"],
            "likelihood is negative in row 2",
        ),
        ("p,l\n0,1\n2,0\n", ["--prior", "p", "--likelihood", "l"], "evidence is zero"),
        ("x\n1\n-1\n", ["--log-likelihood", "log(x)"], "NaN"),
        ("x,.log_weight\n1,0\n2,NaN\n", ["--likelihood", "x"], ".log_weight"),
        (".chain,x\n1,1\n1,2\n", ["--prior", "1", "--likelihood", "x"], "--prior"),
        ("x\n1\n2\n", [], "--likelihood"),
    ],
)
def test_a_bad_update_saves_nothing(run, write, text, arguments, words):
    assert run("update", write(text), arguments, "--save", "after.csv").refused(words)
    assert [path.name for path in Path().iterdir()] == ["draws.csv"]


@pytest.mark.parametrize(
    ("points", "likelihood", "expected"),
    [
        (np.linspace(0, 1, 101), "binomial_lpmf(70400, 100000, x)", {"coarse_grid"}),
        (np.linspace(0, 1, 101), "binomial_lpmf(700, 1000, x)", set()),
        (np.linspace(0, 1, 11), "binomial_lpmf(7, 10, x)", set()),
        (np.linspace(0.005, 0.995, 100), "binomial_lpmf(10, 10, x)", set()),
        (np.linspace(0, 2, 101), "normal_lpdf(2.3, x, 0.3)", {"truncated_grid"}),
        (np.linspace(-2, 2, 101), "normal_lpdf(-1.6, x, 0.3)", {"truncated_grid"}),
        (np.linspace(0, 2, 101), "normal_lpdf(0, x, 0.3)", set()),
        (np.arange(50, 151), "normal_lpdf(100.2, x, 0.3)", {"coarse_grid"}),
        (np.arange(2, 8), "normal_lpdf(7, x, 0.3)", set()),  # hypotheses, not a grid
    ],
)
def test_a_grid_says_when_it_cannot_hold_the_posterior(tmp_path, points, likelihood, expected):
    saved = tmp_path / "after.csv"
    report = postsum.update({"x": points}, prior=1, log_likelihood=likelihood, save=saved)
    assert codes(report) == codes(postsum.summarize(saved, "x")) == expected


def test_each_axis_of_a_grid_is_judged_alone():
    x, y = np.reshape(np.meshgrid(np.linspace(-3, 3, 31), np.linspace(2, 4, 21)), (2, -1))
    likelihood = ["normal_lpdf(0, x, 0.05)", "normal_lpdf(4, y, 0.5)"]
    report = postsum.update({"x": x, "y": y}, prior=1, log_likelihood=likelihood)
    assert {n.code: n.names for n in report.notices} == {
        "coarse_grid": ["x"],
        "truncated_grid": ["y"],
    }

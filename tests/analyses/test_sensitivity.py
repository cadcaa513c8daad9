import numpy as np
import polars as pl
import pytest

import postsum
from postsum import PostsumError
from tests.analyses.test_loo import REFERENCES
from tests.support import STAN, as_csv, codes, normal, row

FIELDS = ("prior_sensitivity", "likelihood_sensitivity", "mean", "mean_weaker", "mean_stronger")


def conjugate(prior_sd=1.0, y=2.0, size=40_000, seed=0):
    """A normal mean with a prior about 0, and one observation with an SD of 1."""
    precision = 1 + prior_sd**-2
    mu = y / precision + normal(seed, size) / np.sqrt(precision)
    return {"mu": mu, "lprior": -((mu / prior_sd) ** 2) / 2, "log_lik": -((y - mu) ** 2) / 2}


def test_it_matches_arviz():
    draws = pl.read_csv(REFERENCES / "draws.csv", infer_schema_length=None).cast(pl.Float64)
    expected = pl.read_csv(REFERENCES / "psense.csv")
    report = postsum.sensitivity(draws, *expected["name"], chains=4, log_likelihood="20 * outlier")
    for factor in ("prior", "likelihood"):
        assert report[f"{factor}_sensitivity"] == pytest.approx(expected[factor], rel=0.01)


def test_the_means_are_the_conjugate_ones():
    """The prior to the power a gives a mean of 2 / (1 + a), and a variance of 1 / (1 + a)."""
    report = postsum.sensitivity(conjugate(), "mu", "square = mu^2")
    for field, power in (("mean_weaker", 0.8), ("mean", 1), ("mean_stronger", 1.25)):
        mean = 2 / (1 + power)
        assert report[field] == pytest.approx([mean, mean**2 + 1 / (1 + power)], rel=0.015)


def test_the_notice_says_whether_the_likelihood_matters_too():
    def said(draws):
        report = postsum.sensitivity(draws, require="mean < 9")
        assert (report["name"].tolist(), report.passed) == (["mu"], True)
        return " ".join(notice.message for notice in report.notices)

    assert "and so is the likelihood" in said(conjugate())
    assert "the likelihood sensitivity is not," in said(conjugate(prior_sd=0.1, y=0))
    assert "not known" in said({name: conjugate()[name] for name in ("mu", "lprior")})
    assert not said(conjugate(prior_sd=30))
    assert not said(conjugate() | {"lprior": np.zeros(40_000)})


def test_terms_are_summed_whether_stored_in_groups_or_typed():
    xarray = pytest.importorskip("xarray")
    draws = conjugate(size=4000)

    def halves(name):
        half = ("chain", "draw"), draws[name][None] / 2
        return xarray.Dataset({"first": half, "1|second": half})

    groups = {"log_prior": halves("lprior"), "log_likelihood": halves("log_lik")}
    posterior = xarray.Dataset({"mu": (("chain", "draw"), draws["mu"][None])})
    tree = xarray.DataTree.from_dict(groups | {"posterior": posterior})
    typed = {"log_prior": "normal_lpdf(mu, 0, 1)", "log_likelihood": ["-mu^2 / 2", "[mu, mu]"]}
    expected = postsum.sensitivity(draws)
    for report in (
        postsum.sensitivity(tree),
        postsum.sensitivity({"mu": draws["mu"]}, **typed),
        postsum.sensitivity({"tree": tree, "plain": draws}),
    ):
        for field in FIELDS:
            assert report[field] == pytest.approx(expected[field][0], rel=1e-5)


def test_each_fit_has_its_own_prior_and_a_difference_both():
    fits = {"tight": conjugate(), "loose": conjugate(prior_sd=2, size=25_000, seed=1)}
    report = postsum.sensitivity(fits, "mu", "mu[fit=loose] - mu[fit=tight]")
    for number, draws in enumerate(fits.values()):
        alone = row(postsum.sensitivity(draws))
        assert [report[f][number] for f in FIELDS] == pytest.approx([alone[f] for f in FIELDS])
    assert report["mean_weaker"][2] == pytest.approx(2 / (1 + 0.8 / 4) - 2 / 1.8, abs=0.02)
    with pytest.raises(PostsumError, match="In fit bare: There is no log prior"):
        postsum.sensitivity(fits | {"bare": {"mu": normal()}})


def test_skipped_draws_take_their_weights_with_them():
    draws = conjugate(size=4000)
    is_kept = np.arange(4000) % 7 > 0
    gappy = draws | {"mu": np.where(is_kept, draws["mu"], np.nan)}
    assert np.isnan(postsum.sensitivity(gappy)["mean_weaker"][0])
    found = row(postsum.sensitivity(gappy, skip_missing=True))
    expected = row(postsum.sensitivity({name: values[is_kept] for name, values in draws.items()}))
    assert [found[f] for f in FIELDS] == pytest.approx([expected[f] for f in FIELDS])


def test_wild_weights_are_flagged_and_fail_the_rules_that_use_them():
    draws = conjugate(size=4000)
    draws["lprior"] = draws["lprior"] + 20 * normal(5)
    assert "unreliable_weights" in codes(postsum.sensitivity(draws))
    assert "unreliable_weights" not in codes(postsum.sensitivity(draws, stats="prior_sensitivity"))
    assert postsum.sensitivity(draws, require="prior_sensitivity < 9")
    assert not postsum.sensitivity(draws, require="mean_weaker < 9")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], ["no variable lprior", "--log-prior"]),
        (["--log-prior", "gap"], ["gap is NaN in 1 draw", "--log-prior"]),
        (["--log-prior", "mu", "--log-likelihood", "[mu, gap]"], ["gap is NaN"]),
        (["--log-prior", "normal_rng(mu, 1)"], ["simulated"]),
        (["--log-prior", "mu * x", "--at", "x=1,2"], ["--at"]),
        (["--log-prior", "mu", "--role", "w=log-weight"], ["weighted", "MCMC"]),
    ],
)
def test_bad_input_gets_the_cause_and_the_cure(run, write, arguments, words):
    file = write(as_csv(mu=normal(), gap=np.where(np.arange(4000) == 9, np.nan, 1), w=normal(1)))
    assert run("sensitivity", file, "mu", arguments).refused(*words)


def test_approximate_draws_are_refused(run):
    assert run("sensitivity", STAN / "laplace.csv", "--log-prior", "log_p__").refused("approxim")

import numpy as np
import polars as pl
import pytest
from scipy import stats

import postsum
from postsum import PostsumError
from tests.support import ROOT, STAN, as_csv, codes, normal, row

REFERENCES = ROOT / "tests/statistics/references"
Y = normal(1, 20) + 1
GROUPS = np.arange(20) // 5


def posterior(seed=2, size=4000, sd=1):
    """Of a normal mean with a standard normal prior, and its log likelihood by `(draw, y)`."""
    precision = 1 + len(Y) / sd**2
    mu = Y.sum() / sd**2 / precision + normal(seed, size) / np.sqrt(precision)
    return {"mu": mu, "log_lik": stats.norm.logpdf(Y, mu[:, None], sd)}


def exact(sd=1):
    precision = 1 + (len(Y) - 1) / sd**2
    return stats.norm((Y.sum() - Y) / sd**2 / precision, np.sqrt(sd**2 + 1 / precision)).logpdf(Y)


def labelled(draws, labels):
    columns = zip(labels, draws["log_lik"].T, strict=True)
    return {f"log_lik[{label}]": values for label, values in columns}


def tree(observed=Y, **densities):
    xarray = pytest.importorskip("xarray")

    def group(**arrays):
        return xarray.Dataset(
            {
                name: (("chain", "draw", "obs")[: a.ndim + 1], a.reshape(4, -1, *a.shape[1:]))
                for name, a in arrays.items()
            }
        )

    groups = {"posterior": group(mu=posterior()["mu"]), "log_likelihood": group(**densities)}
    return xarray.DataTree.from_dict(
        groups | {"observed_data": xarray.Dataset({"y": ("obs", observed)})}
    )


@pytest.mark.parametrize("length", [150, 25, 6, 4])
def test_it_matches_r_with_an_outlier_ties_and_short_chains(length):
    draws = pl.read_csv(REFERENCES / "draws.csv", infer_schema_length=None).cast(pl.Float64)
    draws = draws.filter(pl.int_range(pl.len()) % 150 < length)
    table = np.genfromtxt(REFERENCES / "loo.csv", delimiter=",", names=True)
    expected, terms = table[table["length"] == length], "[typical, outlier, tied, two_values]"
    report = postsum.loo(draws, terms, chains=4, pointwise=True)
    for field in ("elpd", "p_loo", "mcse", "pareto_k"):
        assert report[field] == pytest.approx(expected[field], rel=1e-8), field
    total = postsum.loo(draws, terms, chains=4)
    is_high = expected["pareto_k"] > min(1 - 1 / np.log10(4 * length), 0.7)
    assert [total[field][0] for field in ("elpd", "se", "p_loo", "unreliable")] == pytest.approx(
        [expected["elpd"].sum(), expected["se"][0], expected["p_loo"].sum(), is_high.sum()]
    )
    (notice,) = (notice for notice in total.notices if notice.code == "unreliable_loo")
    assert set(notice.names) == set(report["name"][is_high])
    assert row(total)["mcse"] is None


def test_it_matches_exact_leave_one_out_and_is_quiet():
    report = postsum.loo(posterior(size=20_000), chains=4, require="unreliable == 0")
    found = row(report)
    assert abs(found["elpd"] - exact().sum()) < 3 * found["mcse"] < 0.05
    assert found["se"] == pytest.approx(np.sqrt(20) * exact().std(ddof=1), rel=0.01)
    assert (found["observations"], report.notices, report.passed) == (20, [], True)


def test_an_expression_may_leave_out_a_group_at_a_time():
    options = {"data": {"y": Y, "g": GROUPS}, "pointwise": True}
    draws = {"mu": posterior(size=20_000)["mu"]}
    by_row = postsum.loo(draws, "normal_lpdf(y, mu, 1, by=row)", **options)
    assert by_row["elpd"] == pytest.approx(exact(), abs=0.015)
    expected = [
        stats.multivariate_normal(np.full(5, Y[g != GROUPS].sum() / 16), np.eye(5) + 1 / 16).logpdf(
            Y[g == GROUPS]
        )
        for g in range(4)
    ]
    by_group = postsum.loo(draws, "normal_lpdf(y, mu, 1, by=g)", **options)
    assert by_group["elpd"] == pytest.approx(expected, abs=0.04)


def test_fits_come_best_first_and_pair_by_label_or_position():
    differences = exact(3) - exact()
    wide, letters = posterior(3, 3000, sd=3), "abcdefghijklmnopqrst"
    pairings = [(letters, letters), (range(20), range(1, 21))]
    for mine, theirs in pairings:
        shuffled = dict(sorted(labelled(wide, mine).items(), reverse=True))
        report = postsum.loo({"wide": shuffled, "right": labelled(posterior(), theirs)})
        assert report["name"].tolist() == ["right", "wide"]
        assert report["elpd_diff"] == pytest.approx([0, differences.sum()], abs=0.1)
        assert report["se_diff"] == pytest.approx([0, np.sqrt(20) * differences.std(ddof=1)], 0.02)


def test_each_fit_may_have_its_own_expression():
    fits = {"right": {"mu": posterior()["mu"]}, "wide": {"m": posterior(sd=3)["mu"]}}
    terms = "wide = normal_lpdf(y, m, 3, by=row)", "normal_lpdf(y, mu, 1, by=row)"
    report = postsum.loo(fits, *terms, data={"y": Y})
    assert report["elpd"] == pytest.approx([exact().sum(), exact(3).sum()], abs=0.1)
    tidy = postsum.loo(fits, *terms, data={"y": Y}, pointwise=True, tidy=True)
    assert (tidy["fit"][20], tidy["row"][20]) == ("wide", "1")


def test_the_group_is_the_default_and_several_variables_need_a_choice():
    terms = posterior()["log_lik"]
    assert postsum.loo(tree(y=terms))["elpd"] == pytest.approx([exact().sum()], abs=0.1)
    both = tree(y=terms, z=terms / 2)
    with pytest.raises(PostsumError, match=r"several observed.*log_likelihood.y, log_likelihood.z"):
        postsum.loo(both)
    for choice in ("log_likelihood.y", "y"):
        assert postsum.loo(both, choice)["elpd"] == postsum.loo(tree(y=terms))["elpd"]


def test_fits_with_other_observations_are_refused():
    draws = posterior()
    others = [
        {"log_lik": draws["log_lik"][:, 1:]},
        labelled(draws, range(2, 42, 2)),
        {"log_lik": draws["log_lik"].reshape(-1, 4, 5)},
    ]
    for other in others:
        with pytest.raises(PostsumError, match="do not have the same observations"):
            postsum.loo({"one": draws, "two": other}, by_chain=False)
    fits = {"one": tree(y=draws["log_lik"]), "two": tree(Y[::-1], y=draws["log_lik"])}
    with pytest.raises(PostsumError, match=r"observed_data differ(?s:.*)'two = log_likelihood.y'"):
        postsum.loo(fits)
    assert len(postsum.loo(fits, "two = log_likelihood.y")) == 2


def test_an_observation_that_never_varies_is_exact():
    draws = posterior()
    draws["log_lik"][:, 0] = -2
    report = postsum.loo(draws, pointwise=True)
    assert (report["elpd"][0], codes(report)) == (pytest.approx(-2), set())


def test_an_unreliable_observation_fails_a_gate_until_it_is_allowed():
    draws = posterior()
    draws["log_lik"][:, 6] = stats.norm.logpdf(9, draws["mu"], 0.8)
    fits = {"fine": posterior(), "odd": draws}
    report = postsum.loo(fits, require="elpd < 0")
    assert report.requirements[0].blocked_by == ["unreliable_loo"]
    assert report.notices[0].names == ["log_lik[fit=odd,7]"]
    assert postsum.loo(fits, require="elpd < 0", allow="unreliable_loo")


def test_exclude_leaves_out_an_observation_or_one_fits_variable():
    fits = {"fine": posterior(), "odd": posterior(3) | {"drift": np.arange(4000.0)}}
    assert not postsum.loo(fits, require="elpd < 0")
    assert postsum.loo(fits, require="observations == 19", exclude=["drift", "log_lik[2]"])
    with pytest.raises(PostsumError, match="leaves no observation"):
        postsum.loo(fits, exclude="log_lik")


def test_chains_that_disagree_about_the_likelihood_raise_a_notice():
    draws = posterior()
    draws["log_lik"][:1000] -= 1
    assert "high_rhat" in codes(postsum.loo(draws, chains=4))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], ["no variable log_lik", "by=row"]),
        (["mu"], ["summed already", "by=row"]),
        (["normal_lpdf([1, 2], mu, 1)"], ["summed already", "by=row"]),
        (["[mu, gap]"], ["gap is NaN in 1 draw of 4,000", "--exclude 'gap'"]),
        (["[mu, gap]", "--skip-missing"], ["gap is NaN"]),
        (["[mu, log(0 * mu)]"], ["is infinite"]),
        (["[mu, mu] > 0"], ["an event"]),
        (["normal_rng([mu, mu], 1)"], ["simulated"]),
        (["[mu, mu]", "[mu, gap]"], ["one log likelihood, not 2"]),
        (["[mu, mu] * x", "--at", "x=1,2"], ["--at"]),
        (["[mu, mu]", "--role", "gap=ignore", "--role", "w=log-weight"], ["weighted", "MCMC"]),
    ],
)
def test_bad_input_gets_the_cause_and_the_cure(run, write, arguments, words):
    gap = np.where(np.arange(4000) == 9, np.nan, 1)
    assert run("loo", write(as_csv(mu=normal(), gap=gap, w=normal(1))), arguments).refused(*words)


def test_approximate_draws_are_refused(run):
    assert run("loo", STAN / "laplace.csv", "[log_p__, log_q__]").refused("approximation", "MCMC")

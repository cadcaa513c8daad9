"""Named fits: a row from one is that fit's own, and a row from several has them independent."""

import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import postsum
from postsum import PostsumError
from postsum.draws.several import name_in
from tests.support import JUDGMENTS, as_csv, autoregressive, codes, normal, row


def fit(seed, chains=4, length=300, rho=0.3, names=("b", "u[1]", "u[2]", "u[3]"), **more):
    values = autoregressive(rho, (len(names), chains, length), seed).reshape(len(names), -1)
    columns = dict(zip(names, values + seed, strict=True))
    return pl.DataFrame(columns | {".chain": np.repeat(np.arange(chains), length)} | more)


def figures(report):
    return report.to_polars().select(pl.selectors.numeric()).to_numpy().astype(float)


ONE, TWO = fit(1), fit(2, chains=3, length=451)
FITS = {"one": ONE, "two": TWO}
QUESTIONS = [
    ("summarize", ["b", "u", "m = mean(u) * b", "c = cumsum(u)"], {}),
    ("summarize", ["ordered_logistic_probs(b, [0, 1])"], {"stats": "map,q5,mcse_sd"}),
    ("summarize", ["p = b + u[g] * x"], {"data": {"g": [1, 3], "x": [0.5, 2]}}),
    ("summarize", ["p = b * x"], {"at": "x=1,2"}),
    ("interval", ["u"], {"method": "hdi"}),
    ("prob", ["u > b", "all(u > 1)"], {}),
    ("prob", ["u[1] > 1"], {"given": "b > 1"}),
    ("contrast", ["u", "b"], {}),
    ("contrast", ["u"], {"rank": True, "across": "2"}),
    ("transform", ["e = exp(b)"], {}),
]


@given(st.integers(1, 5), st.integers(40, 400), st.booleans(), st.sampled_from(QUESTIONS))
@settings(max_examples=40)
def test_a_row_from_one_fit_is_its_own(chains, length, is_weighted, question):
    command, quantities, options = question
    weights = {".log_weight": normal(9, chains * length) / 3} if is_weighted else {}
    fits = FITS | {"three": fit(3, chains, length, **weights)}
    together = getattr(postsum, command)(fits, *quantities, **options)
    for name, draws in fits.items():
        own = options | {"across": "1"} if "across" in options else options
        alone = getattr(postsum, command)(draws, *quantities, **own)
        rows = [f"fit={name}" in spelled for spelled in together["name"]]
        np.testing.assert_allclose(figures(together)[rows], figures(alone), rtol=1e-9)


def test_rows_are_named_by_their_fit():
    report = postsum.summarize(FITS, "b", "u[2]", "u[fit=two,3]", "sd(u)", tidy=True)
    assert report["name"].tolist() == [
        *("b[fit=one]", "b[fit=two]", "u[fit=one,2]", "u[fit=two,2]", "u[fit=two,3]"),
        *("sd(u)[fit=one]", "sd(u)[fit=two]"),
    ]
    assert report["fit"].tolist() == ["one", "two", "one", "two", "two", "one", "two"]
    assert report["dim_1"].tolist() == [None, None, "2", "2", "3", None, None]


@pytest.mark.parametrize(("chains", "length"), [(4, 1000), (1, 900), (6, 100)])
def test_a_difference_has_the_spread_and_the_error_of_both(chains, length):
    fits = {"one": fit(1, 4, 1000), "two": fit(2, chains, length)}
    own = postsum.summarize(fits, "b")
    found = row(postsum.contrast(fits, "b", across="fit"))
    assert found["mean"] == pytest.approx(-np.diff(own["mean"])[0], abs=0.02)
    assert found["sd"] == pytest.approx(np.hypot(*own["sd"]), rel=0.04)
    assert found["mcse_mean"] == pytest.approx(np.hypot(*own["mcse_mean"]), rel=0.2)
    assert found["p_greater"] == pytest.approx(stats.norm.cdf(-1 / np.sqrt(2)), abs=0.04)


@pytest.mark.parametrize("chains", [1, 3, 4])
def test_fits_that_share_a_seed_are_independent(chains):
    draws = fit(1, chains, 2400 // chains)
    report = postsum.contrast(dict.fromkeys("abcde", draws), "b", across="fit")
    assert report["sd"] == pytest.approx(np.full(10, np.sqrt(2)), rel=0.08)


@pytest.mark.parametrize(("count", "factor"), [(2, 1), (3, 1), (2, -0.2)])
def test_the_error_follows_a_shared_seed(count, factor):
    """The mean of b + factor * b has that multiple of the error of one."""
    draws = fit(1, length=3000, rho=0.6)
    fits = dict.fromkeys("abc"[:count], draws)
    found = row(postsum.summarize(fits, f"b[fit=a] + {factor} * b[fit=b]"))
    own = row(postsum.summarize(draws, "b"))
    assert found["mcse_mean"] == pytest.approx((1 + factor) * own["mcse_mean"], rel=0.12)


def test_superchains_divide_each_fit():
    fits = {"one": fit(1, chains=3), "two": fit(2, chains=6)}
    report = postsum.summarize(fits, "b", "b[fit=one] - b[fit=two]", superchains=3)
    assert report["rhat"][1] == postsum.summarize(fits["two"], "b", superchains=3)["rhat"][0]
    assert report["rhat"][2] < 1.01


def test_sorted_independent_draws_are_independent_of_each_other():
    fits = {name: {"b": np.sort(normal(seed))} for seed, name in enumerate("ab")}
    found = row(postsum.contrast(fits, "b", across="fit", independent=True))
    assert (found["sd"], found["ess_bulk"]) == pytest.approx((np.sqrt(2), 4000), rel=0.04)


def test_only_the_weights_of_its_fits_count_in_a_difference():
    """Weights of exp(b) move a normal's mean by its variance."""
    tilted = fit(0, length=2000).with_columns(pl.col("b").alias(".log_weight"))
    fits = {"one": ONE, "also": fit(5), "tilted": tilted}
    means = postsum.contrast(fits, "b", across="fit")["mean"]
    assert means[1:] == pytest.approx([0, 4], abs=0.15)
    plain = ONE["b"].mean() - fits["also"]["b"].mean()
    assert means[0] == pytest.approx(plain, abs=0.01)


def test_a_condition_across_the_fits_bears_on_each():
    fits = {"one": fit(0, length=2000), "two": fit(0, length=2000)}
    report = postsum.prob(fits, "b > 0", given="b[fit=one] > b[fit=two]")
    assert report["probability"] == pytest.approx([0.75, 0.25], abs=0.03)


def test_arrays_pair_by_their_labels():
    backwards = TWO.select(reversed(TWO.columns))
    report = postsum.summarize({"one": ONE, "two": backwards}, "u")
    assert report["mean"][3:] == pytest.approx([TWO[f"u[{n}]"].mean() for n in (1, 2, 3)])


def test_an_array_may_have_other_elements_in_each_fit():
    fits = {"one": ONE, "two": fit(2, names=("b", "u[0]", "u[1]", "u[2]"))}
    assert postsum.prob(fits, "exp(u) > 0")["name"][[0, 3]].tolist() == [
        "exp(u[fit=one,1]) > 0",
        "exp(u[fit=two,0]) > 0",
    ]
    for text in ("mean(u)", "sd(u) / b", "max(softmax(u))", "normal_lpdf(u, 0, 2)", "any(u > 2)"):
        report = postsum.summarize(fits, text)
        alone = [figures(postsum.summarize(draws, text))[0] for draws in fits.values()]
        np.testing.assert_allclose(figures(report), alone, rtol=1e-9)
    assert postsum.prob(fits, "any(u > 2)")["name"][1] == "any(u > 2)[fit=two]"
    applied = postsum.transform(FITS, "u", exclude="u[1]", apply="mean")
    expected = [draws.select("u[2]", "u[3]").to_numpy().mean() for draws in FITS.values()]
    assert applied["mean"] == pytest.approx(expected)
    for pooling in ("mean(u, over=2)", "u + b", "categorical_rng(u)"):
        with pytest.raises(PostsumError, match=r"different elements(?s:.*)u\[fit=one\]"):
            postsum.summarize(fits, pooling)
    with pytest.raises(PostsumError, match=r"another lacks u\[fit=one,3\]"):
        postsum.contrast(fits, "u", across="fit")


def test_a_variable_that_one_fit_lacks():
    fits = {"one": ONE, "two": TWO.rename({"b": "beta"})}
    for quantity in ("b", "2 * b", "mean(`be*`)"):
        with pytest.raises(PostsumError, match=r"Fit \w+ has no variable b(?s:.*)\[fit="):
            postsum.summarize(fits, quantity)
    difference = row(postsum.summarize(fits, "b[fit=one] - beta[fit=two]"))
    assert difference["mean"] == pytest.approx(-1, abs=0.15)
    assert len(postsum.summarize(fits)) == 8
    assert len(postsum.contrast(fits, across="fit", exclude=["b", "beta"])) == 3
    assert postsum.summarize(fits, match="^b")["name"].tolist() == ["b[fit=one]", "beta[fit=two]"]


def test_text_keeps_its_classes():
    fits = {"one": {"who": ["x", "y", "y", "y"] * 50}, "two": {"who": ["z", "x"] * 150}}
    report = postsum.prob(fits, 'who == "x"', 'who == "z"')
    assert report["probability"] == pytest.approx([0.25, 0.5, 0, 0.5])


def test_each_fit_has_its_prior_or_all_share_one():
    priors = {"one": fit(0, length=999), "two": fit(1, length=500)}
    for given_, of_two in ((priors, priors["two"]), (priors["one"], priors["one"])):
        fits = {"one": fit(2), "two": TWO}
        both = postsum.prob(fits, "b > 1", prior_draws=given_)
        alone = postsum.prob(TWO, "b > 1", prior_draws=of_two)
        assert both["bayes_factor"][1] == pytest.approx(alone["bayes_factor"][0])


STUCK = ONE.with_columns(pl.col("u[3]") + 3 * (pl.col(".chain") == 0))
DIVERGENT = ONE.with_columns(divergent__=(pl.int_range(pl.len()) == 7).cast(pl.Float64))


def test_notices_name_the_fit_and_only_those_that_are_reported():
    fits = {"good": TWO, "stuck": STUCK, "rough": DIVERGENT}
    notices = {notice.code: notice for notice in postsum.summarize(fits).notices}
    assert notices["high_rhat"].names == ["u[fit=stuck,3]"]
    assert notices["divergences"].message.startswith("In fit rough: 1 of 1,200")
    assert not postsum.summarize(fits, "b[fit=good]").notices
    assert codes(postsum.contrast(fits, "b[fit=good]", "b[fit=rough]")) == {"divergences"}
    assert "high_rhat" in codes(postsum.contrast(fits, "u[3]", across="fit"))


def test_check_has_the_rows_of_each_fit(run, write):
    files = [f"{n}={write(f.write_csv(), n + '.csv')}" for n, f in (("a", TWO), ("z", STUCK))]
    outcome = run("check", files, "--json", "--junit", "out.xml")
    assert outcome.status == 1
    for name in "az":
        own = [found for found in outcome.report["results"] if found["fit"] == name]
        alone = run("check", f"{name}.csv", "--json").report["results"]
        assert [(r["name"], r["status"], r["value"]) for r in own] == [
            (r["name"], r["status"], r["value"]) for r in alone
        ]
    failed = [case.get("name") for case in ElementTree.parse("out.xml").iterfind(".//*[failure]")]
    assert failed[0] == "rhat[fit=z]"
    assert outcome.report["input"]["fits"]["a"]["chains"] == 3


def test_arguments_are_paths_then_fits_then_quantities(run, write):
    for number in (1, 2):
        write(as_csv(chains=1, sigma=normal(number, 500) + 5), f"x_{number}.csv")
    chains = [f"stan={path}" for path in JUDGMENTS]
    outcome = run("summarize", "x=x_*.csv", chains, "d=2*sigma", "--json")
    assert list(outcome.rows) == ["d[fit=x]", "d[fit=stan]"]
    assert [fit["chains"] for fit in outcome.report["input"]["fits"].values()] == [2, 4]
    assert list(run("summarize", write("b\n1\n2\n", "k=1.csv"), "--json").rows) == ["b"]
    assert run("summarize", "x=x_1.csv", "x_2.csv").refused("x_2.csv has none", "Name each")
    assert run("summarize", "x_1.csv", "y=x_2.csv").refused("x_1.csv has none")
    assert run("summarize", "x=x_1.csv", "y=typo.csv").refused("In fit y", "typo.csv")
    assert run("summarize", "x=x_1.csv", "y=x_2.csv", "-o", "x_2.csv").refused("x_2.csv")


def test_what_takes_one_fit_says_so(run, write):
    files = [f"{name}={write(as_csv(b=normal()))}" for name in "xy"]
    assert run("transform", files, "e = exp(b)", "--save", "e.csv").refused("--save", "one fit")
    assert run("update", files, "--log-likelihood", "b").refused("one fit", "--save")
    assert run("inspect", files).refused("one fit")
    assert run("prob", files, "b > 0", "--prior-of", "b=b").refused("one fit")
    assert run("summarize", files, "b * fit", "--at", "fit=1,2").refused("named fits")
    table = write("b,.probability\n1,0.5\n2,0.5\n", "table.csv")
    assert run("summarize", files, f"t={table}").refused("In fit t", "exact")


def test_a_baseline_follows_each_fit(tmp_path):
    postsum.summarize(FITS, "b", output=tmp_path / "old.json")
    assert json.loads((tmp_path / "old.json").read_text())["input"]["draws"] == 1200 + 1353
    moved = FITS | {"two": TWO.with_columns(pl.col("b") + TWO["b"].std())}
    report = postsum.summarize(moved, "b", baseline=tmp_path / "old.json")
    assert report["shift"] == pytest.approx([0, 1])


def test_loaded_fits_serve_again_and_any_number_will_do():
    many = postsum.load({f"f{n}": fit(n, 1, 60, names=["b"]) for n in range(70)})
    report = postsum.summarize(many, "b", "mean(b, over=fit)")
    assert report["name"][69] == name_in("f69", "b")
    assert report["mean"][-2:] == pytest.approx(
        [fit(69, 1, 60, names=["b"])["b"].mean(), 34.5], 0.01
    )

import numpy as np
import pytest
from scipy import special, stats

import postsum
from tests.expressions.support import computed, firsts, fit_of, quantity_of
from tests.support import normal, row

DRAWS = 20_000
CUTS = np.array([-1.0, 0.2, 1.5])
FIT = fit_of(one=np.ones(DRAWS), cut=np.tile(CUTS, (DRAWS, 1)))
SMALL = fit_of(one=np.ones(1), cut=CUTS[None])


def ordinal(cdf, eta):
    return stats.rv_discrete(values=([1, 2, 3, 4], np.diff([0, *cdf(CUTS - eta), 1])))


CONTINUOUS = {
    "normal_rng(2 * one, 3)": stats.norm(2, 3),
    "lognormal_rng(one, 0.5)": stats.lognorm(0.5, scale=np.e),
    "student_t_rng(4 * one, 2, 3)": stats.t(4, 2, 3),
    "cauchy_rng(one, 3)": stats.cauchy(1, 3),
    "exponential_rng(2 * one)": stats.expon(scale=0.5),
    "gamma_rng(0.7, 2 * one)": stats.gamma(0.7, scale=0.5),
    "beta_rng(2, 5 * one)": stats.beta(2, 5),
}
DISCRETE = {
    "bernoulli_rng(0.3 * one)": stats.bernoulli(0.3),
    "bernoulli_logit_rng(one)": stats.bernoulli(special.expit(1)),
    "binomial_rng(10, 0.3 * one)": stats.binom(10, 0.3),
    "poisson_rng(3.5 * one)": stats.poisson(3.5),
    "neg_binomial_2_rng(6 * one, 2)": stats.nbinom(2, 2 / 8),
    "categorical_rng([0.2, 0.5 * one, 0.3])": stats.rv_discrete(
        values=([1, 2, 3], [0.2, 0.5, 0.3])
    ),
    "ordered_logistic_rng(0.4, cut)": ordinal(special.expit, 0.4),
    "ordered_probit_rng(0.4, cut)": ordinal(special.ndtr, 0.4),
}


def test_every_rng_is_tested_and_every_density_has_one():
    from postsum.expressions.functions import NAMES

    tested = {call.partition("_rng")[0] for call in (*CONTINUOUS, *DISCRETE)}
    assert tested == {name[:-4] for name in NAMES if name.endswith("_rng")}
    assert tested == {name[:-5] for name in NAMES if name.endswith(("_lpdf", "_lpmf"))}


@pytest.mark.parametrize("call", CONTINUOUS)
def test_continuous_draws_follow_their_distribution(call):
    assert stats.kstest(computed(FIT, call)[call], CONTINUOUS[call].cdf).pvalue > 1e-4


@pytest.mark.parametrize("call", DISCRETE)
def test_counts_follow_their_distribution(call):
    law, values = DISCRETE[call], computed(FIT, call)[call]
    classes = np.arange(law.support()[0], law.ppf(0.999) + 1)
    counts = np.bincount((np.minimum(values, classes[-1]) - classes[0]).astype(int))
    expected = DRAWS * np.diff([0, *law.cdf(classes[:-1]), 1])
    assert stats.chisquare(counts, expected).pvalue > 1e-4


@pytest.mark.parametrize("call", DISCRETE)
def test_log_masses_match_scipy(call):
    density = call.replace("_rng(", "_lpmf(y, ").removesuffix(")") + ", by=row)"
    outcomes = [-1, 0, 1, 1.5, 2, 3, 4, 5, 30]
    found = list(firsts(SMALL, density, data={"y": outcomes}).values())
    assert found == pytest.approx(DISCRETE[call].logpmf(outcomes))


def test_an_ordinal_log_mass_is_precise_in_both_tails():
    assert firsts(SMALL, "l = ordered_probit_lpmf(4, -30, cut)")["l"] == pytest.approx(
        special.log_ndtr(-31.5)
    )
    assert firsts(SMALL, "l = ordered_logistic_lpmf(1, 800, cut)")["l"] == pytest.approx(-801)
    assert firsts(SMALL, "p = ordered_logistic_probs(-50, cut)")["p[4]"] == pytest.approx(
        special.expit(-51.5), rel=1e-12, abs=0
    )


def test_each_row_takes_its_own_cutpoints():
    fit = fit_of(cut=[[[-1, 1], [0, 3]]])
    data = {"g": [2, 1, 2], "x": [0.5, 0.0, 1.0], "y": [3, 1, 2]}
    cuts = np.array([[0, 3], [-1, 1], [0, 3]]) - np.array(data["x"])[:, None]
    expected = np.diff(special.expit(cuts), prepend=0, append=1)
    p = "p = ordered_logistic_probs(x, cut[g,*])"
    assert list(firsts(fit, p, data=data).values()) == pytest.approx(expected.ravel())
    observed = expected[[0, 1, 2], [2, 0, 1]]
    for same in ("p[category=y]", "exp(categorical_lpmf(y, p, by=row))"):
        assert list(firsts(fit, p, same, data=data).values()) == pytest.approx(observed)


def test_a_simulated_outcome_has_a_log_mass():
    found = computed(
        FIT, "k = ordered_probit_rng(0.4, cut)", "[k, ordered_probit_lpmf(k, 0.4, cut)]"
    )
    outcomes, masses = found.values()
    assert masses == pytest.approx(ordinal(special.ndtr, 0.4).logpmf(outcomes))


def test_elements_points_and_calls_are_independent_and_a_name_is_not():
    z = "z = normal_rng(0 * cut * x, 1)"
    rows = [
        *computed(FIT, z, at=["x=1,2"]).values(),
        *computed(FIT, "[normal_rng(0, 1), normal_rng(0, 1)]").values(),
        *computed(FIT, z, at=["x=1,2"], seed=1).values(),
    ]
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 4.5 / np.sqrt(DRAWS)
    assert not np.any(list(computed(FIT, z, "z - z", at=["x=1,2"]).values()))


@pytest.mark.parametrize(
    "call", ["normal_rng(m, 1)", "poisson_rng(exp(m))", "ordered_probit_rng(m, [0, 1])"]
)
def test_values_depend_on_neither_threads_nor_blocks(call):
    arrays = {"m": normal(size=(2000, 400))}
    whole = np.array(list(computed(fit_of(threads=3, **arrays), f"y = {call}").values()))
    fit, rows = fit_of(**arrays), np.array([399, 7, 7, 200])
    assert np.array_equal(quantity_of(fit, f"y = {call}").values(fit, rows), whole[rows])
    assert np.array_equal(computed(fit, f"y = {call}", "max(y)")["max(y)"], whole.max(axis=0))


def test_saved_values_are_those_reported_and_their_noise_is_not_used_again(tmp_path):
    saved = tmp_path / "saved.parquet"
    noise = "e = normal_rng(0, 1)"
    before = postsum.transform({"a": normal()}, "y = a + e", let=noise, save=saved)
    after = postsum.summarize(saved, "y", "y - a - e", let=noise).rows
    assert (after[0]["mean"], row(before)["at_means"]) == (row(before)["mean"], None)
    assert after[1]["sd"] == pytest.approx(np.sqrt(2), rel=0.05)


@pytest.mark.parametrize(
    "call", ["poisson_rng(x)", "binomial_rng(x, 0.5)", "ordered_probit_rng(0, [0, x])"]
)
def test_a_nan_parameter_gives_nan(call):
    assert np.isnan(computed(fit_of(x=[1, np.nan, 2]), call)[call]).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("1 + normal_rng(0, -one)", ["sigma must be above 0", "normal_rng(mu, sigma)", "    ^^^^"]),
        ("binomial_rng(2.5, one)", ["N must be a whole number"]),
        ("poisson_rng(1e30 * one)", ["too large"]),
        ("ordered_logistic_probs(0, -cut)", ["out of order", "1, -0.2, -1.5", "^^^^"]),
        ("ordered_probit_rng(0, [1, 0])", ["out of order"]),
        ("categorical_rng(abs(cut))", ["sum to 2.7", "softmax"]),
        ("categorical_lpmf(1, [-1, 1 + one])", ["include -1"]),
        ("normal_rng(cut, 1, by=1)", ["no over= or by="]),
    ],
)
def test_invalid_parameters(call, words):
    with pytest.raises(postsum.PostsumError) as error:
        computed(SMALL, call)
    assert all(word in str(error.value) for word in words), error.value


def test_an_exact_table_is_not_simulated_from():
    table = {"theta": [0.2, 0.8], ".probability": [0.5, 0.5]}
    with pytest.raises(postsum.PostsumError, match="exact"):
        postsum.prob(table, "bernoulli_rng(theta) == 1")

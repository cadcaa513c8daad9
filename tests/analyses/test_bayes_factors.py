import h5py
import numpy as np
import pytest
from scipy import stats

import postsum
from tests.support import as_csv, codes, generator, normal, row


def odds(draws):
    return np.mean(draws) / np.mean(~draws)


def test_bayes_factors(run, write):
    after, before = 0.5 + 0.5 * normal(1, 20_000), normal(2, 20_000)
    files = (
        write(as_csv(d=after), "after.csv"),
        "--prior-draws",
        write(as_csv(d=before), "before.csv"),
    )
    outcome = run("prob", *files, "d > 0", "d == 0", "d == -4.5", "d > 9", "--json")
    direction, point, outside, never = outcome.rows.values()
    odds = [np.mean(x > 0) / np.mean(x <= 0) for x in (after, before)]
    assert (direction["bayes_factor"], direction["bayes_factor_method"]) == (
        pytest.approx(odds[0] / odds[1]),
        "odds",
    )
    assert point["bayes_factor"] == pytest.approx(
        stats.norm(0.5, 0.5).pdf(0) / stats.norm.pdf(0), rel=0.05
    )
    assert point["bayes_factor_method"] == "savage-dickey"
    assert (outside["bayes_factor"], never["bayes_factor"]) == (None, None)
    assert outcome.codes == {"undefined_bayes_factor"}


def test_a_point_of_a_discrete_prior_is_judged_by_its_odds():
    found = row(postsum.prob({"k": [0, 1, 1, 1]}, "k == 1", prior_draws={"k": [0, 0, 1, 2]}))
    assert (found["bayes_factor"], found["bayes_factor_method"]) == (pytest.approx(9), "odds")


def test_rounded_draws_that_equal_the_point_keep_the_density_ratio():
    after, before = (0.5 + 0.5 * normal(1)).round(3), normal(2).round(3)
    after[0] = before[0] = 0
    found = row(postsum.prob({"d": after}, "d == 0", prior_draws={"d": before}))
    assert (found["bayes_factor"], found["bayes_factor_method"]) == (
        pytest.approx(1.213, rel=0.1),
        "savage-dickey",
    )
    spiked = row(
        postsum.prob({"d": after * (after > 0)}, "d == 0", prior_draws={"d": before * (before > 0)})
    )
    assert spiked["bayes_factor_method"] == "odds"


def test_a_bayes_factor_from_a_few_draws_is_flagged():
    assert "low_ess" in codes(
        postsum.prob({"d": normal(1) + 3}, "d > 3.2", prior_draws={"d": normal(2)})
    )


def test_the_bounds_of_an_odds_ratio_are_those_of_a_two_by_two_table():
    after, before = normal(1) + 1, normal(2)
    found = row(postsum.prob({"d": after}, "d > 0", prior_draws={"d": before}))
    error = np.sqrt(sum(1 / np.sum(side) for x in (after, before) for side in (x > 0, x <= 0)))
    margins = np.log([found["bayes_factor_lower"], found["bayes_factor_upper"]])
    margins -= np.log(found["bayes_factor"])
    assert margins == pytest.approx([-1.96 * error, 1.96 * error], rel=0.1)


def test_a_rule_inside_the_bounds_is_a_close_call():
    def gated(rule):
        data, prior = {"d": normal(1) + 1}, {"d": 2 * normal(2)}
        return postsum.prob(data, "d == 0", prior_draws=prior, require=rule)

    found = row(gated("bayes_factor > 0"))
    assert found["bayes_factor_lower"] < 2 * np.exp(-0.5) < found["bayes_factor_upper"]
    assert "close_call" in codes(gated(f"bayes_factor > {1.01 * found['bayes_factor_lower']}"))
    assert "close_call" not in codes(gated(f"bayes_factor > {0.99 * found['bayes_factor_lower']}"))


def test_a_point_far_in_the_tail_has_no_factor_and_passes_no_gate():
    data, prior = {"d": normal(1) + 3.6}, {"d": 5 * normal(2)}
    report = postsum.prob(data, "d == 0", prior_draws=prior, require="bayes_factor < 0.001")
    assert (row(report)["bayes_factor"], report.passed) == (None, False)
    assert "undefined_bayes_factor" in codes(report)


@pytest.mark.parametrize("digits", [9, 2])
def test_a_point_at_a_bound(digits):
    after, before = abs(0.3 * normal(1)), abs(generator(2).standard_cauchy(4000))
    data, prior = ({"tau": x.round(digits)} for x in (after, before))
    found = row(postsum.prob(data, "tau == 0", prior_draws=prior))
    truth = stats.halfnorm(scale=0.3).pdf(0) / stats.halfcauchy.pdf(0)
    assert found["bayes_factor_lower"] < truth < found["bayes_factor_upper"]
    assert found["bayes_factor"] == pytest.approx(truth, rel=0.25)


def test_a_files_prior_group_is_the_prior(tmp_path):
    after, before = normal(1) + 1, normal(2)
    with h5py.File(tmp_path / "fit.nc", "w") as file:
        for group, values in (("posterior", after), ("prior", before)):
            draws = file.create_dataset(f"{group}/b", data=values.reshape(4, -1))
            for axis, name in enumerate(("chain", "draw")):
                scale = file.create_dataset(f"{group}/{name}", data=np.arange(draws.shape[axis]))
                scale.make_scale(name)
                draws.dims[axis].attach_scale(scale)
    found = row(postsum.prob(tmp_path / "fit.nc", "b > 0", prior_draws=tmp_path / "fit.nc"))
    assert found["bayes_factor"] == pytest.approx(odds(after > 0) / odds(before > 0))


BRMS = {"b_x": normal(1) + 1, "b_y": normal(2), "prior_b": 2 * normal(3), "sigma": normal(4)}


def test_the_prior_may_be_another_variable():
    found = postsum.prob(BRMS, "exp(b_x) > 1", "b_x == 0", prior_of="b_x=prior_b")["bayes_factor"]
    assert found[0] == pytest.approx(odds(BRMS["b_x"] > 0) / odds(BRMS["prior_b"] > 0))
    assert found[1] == pytest.approx(2 * np.exp(-0.5), rel=0.15)


@pytest.mark.parametrize("pairs", [["b_x=prior_b", "b_y = prior_b"], ["b_*=prior_b"]])
def test_variables_that_share_a_prior_are_independent_under_it(pairs):
    report = postsum.prob(BRMS, "b_x > b_y", "b_x == b_y", prior_of=pairs)
    assert report["prior_probability"][0] == pytest.approx(0.5, abs=0.03)
    assert report["bayes_factor"][1] == pytest.approx(2 * np.exp(-0.25), rel=0.15)


def test_the_posteriors_weights_are_not_the_priors():
    data = BRMS | {".log_weight": BRMS["prior_b"] / 4}
    found = row(postsum.prob(data, "b_x > 0", prior_of="b_x=prior_b"))
    assert found["prior_probability"] == np.mean(BRMS["prior_b"] > 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["b_x > sigma", "--prior-of", "b_x=prior_b"], "no prior for sigma"),
        (["b_x > 0", "--prior-of", "prior_b"], "NAME=PRIOR"),
        (["b_x > 0", "--prior-of", "b_x=prior_c"], "prior_c"),
        (["b_x > 0", "--prior-of", "b_x=b_*"], "2 elements"),
        (["b_x > 0", "--prior-of", "2*b_x=prior_b"], "not a variable"),
        (["b_x > 0", "--prior-of", "b_x=prior_b", "--prior-draws", "draws.csv"], "leave out"),
        (["b_x > 0", "--prior-of", "b_x=b_x"], "are the posterior draws"),
        (["b_x > 0 and b_y > 0", "--prior-draws", "draws.csv"], "--prior-of"),
    ],
)
def test_a_prior_that_cannot_serve_is_refused(run, write, arguments, words):
    assert run("prob", write(as_csv(**BRMS)), arguments).refused(words)


def test_the_posteriors_draws_are_known_in_another_order_or_in_part(run, write):
    shuffled = {"b_x": generator().permutation(BRMS["b_x"]).round(6)}
    with pytest.raises(postsum.PostsumError, match="are the posterior draws"):
        postsum.prob(BRMS, "b_x > 0", prior_draws=shuffled)
    chains = [write(as_csv(1, b=normal(seed)), f"fit_{seed}.csv") for seed in (1, 2)]
    assert run("prob", *chains, "b > 0", "--prior-draws", chains[0]).refused("posterior draws")


def test_draws_before_an_update_are_its_prior():
    x = normal()
    updated = {"x": x, ".log_weight": -((x - 1) ** 2) / 2}
    found = row(postsum.prob(updated, "x == 0", prior_draws={"x": x}))
    truth = stats.norm(0.5, np.sqrt(0.5)).pdf(0) / stats.norm.pdf(0)
    assert found["bayes_factor"] == pytest.approx(truth, rel=0.1)


def test_a_priors_spike_counts_where_few_posterior_draws_show_it():
    """A tenth of the prior is N(0, 0.05), the rest N(0, 3). One observation of 3 has SD 1."""
    size, sds = (1000, 40), np.array([0.05, 3])
    evidence = [0.1, 0.9] * stats.norm.pdf(3, scale=np.hypot(sds, 1))
    shrunk = sds**2 / (sds**2 + 1)
    part = generator(1).choice(2, size, p=evidence / evidence.sum())
    after = 3 * shrunk[part] + np.sqrt(shrunk[part]) * normal(2, size)
    before = sds[generator(3).choice(2, size, p=[0.1, 0.9])] * normal(4, size)
    report = postsum.prob({"b": after}, "b == 0", prior_draws={"b": before})
    truth = stats.norm.pdf(3) / evidence.sum()
    is_missed = (truth < report["bayes_factor_lower"]) | (report["bayes_factor_upper"] < truth)
    assert is_missed.sum() <= 1


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_no_factor_depends_on_the_unit(unit):
    def factor(unit):
        data, prior = {"d": unit * (normal(1) + 1)}, {"d": unit * 2 * normal(2)}
        return postsum.prob(data, "d == 0", prior_draws=prior)["bayes_factor"]

    assert factor(unit) == pytest.approx(factor(1))

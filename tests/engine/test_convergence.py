import numpy as np
import pytest
from scipy import stats

import postsum
from postsum.statistics.ess import disagreement
from tests.support import autoregressive, codes, normal


def checks(data, *quantities, **options):
    return {found["name"]: found for found in postsum.check(data, *quantities, **options).rows}


def many_variables(offset=0.0):
    """300 healthy variables with a true ESS of 880, of which the seventh may have a chain off."""
    x = autoregressive(0.64, (300, 4, 1000))
    x[6, 0] += offset
    return postsum.load({"x": x.reshape(300, -1).T}, chains=4)


def test_the_disagreement_of_healthy_chains_is_chi_squared():
    found = disagreement(autoregressive(0.5, (1500, 8, 500)))
    shares = [0.1, 0.5, 0.9, 0.99]
    assert np.quantile(found, shares) == pytest.approx(stats.chi2(7).ppf(shares), rel=0.1)


def test_a_high_rhat_that_chance_explains_only_warns():
    draws = many_variables()
    found = checks(draws)["rhat"]
    assert (found["status"], found["value"] > 1.01) == ("warn", True)
    assert checks(draws, max_rhat=1.01)["rhat"]["status"] == "fail"
    assert checks(draws, min_ess=2000, allow="low_ess")["rhat"]["status"] == "fail"
    for command, quantity in ((postsum.summarize, "{}"), (postsum.prob, "{} > 0")):
        report = command(draws, quantity.format(found["worst"]), require="median < 9")
        (notice,) = report.notices
        assert (report.passed, notice.code, "chance" in notice.message) == (True, "high_rhat", True)
    assert "within what chance explains" in postsum.render(report)


def test_one_chain_off_in_one_of_many_variables_fails():
    found = checks(many_variables(0.75), min_ess=0)["rhat"]
    assert (found["status"], found["worst"]) == ("fail", "x[7]")


@pytest.mark.parametrize(("variables", "status"), [(1, "fail"), (300, "warn")])
def test_chance_explains_more_among_more_variables(variables, status):
    """The means of the half chains are set so that chi-squared is 31: a chance of 0.00006."""
    x = autoregressive(0.0, (variables, 8, 60))
    x -= x.mean(axis=2, keepdims=True)
    x[0] /= x[0].std()
    x[0] += np.sqrt(31 / 8 / 60) * np.array([1, -1] * 4)[:, None]
    found = checks({"x": x.reshape(variables, -1).T}, chains=4, min_ess=0)["rhat"]
    assert (found["status"], 1.01 < found["value"] < 1.05) == (status, True)


def test_an_rhat_from_1_05_is_never_put_down_to_chance():
    """Chains this short and slow do differ so much by chance."""
    x = autoregressive(0.8, (20, 4, 100))
    found = checks({"x": x.reshape(20, -1).T}, chains=4, min_ess=0)["rhat"]
    assert (found["status"], 1.05 < found["value"] < 1.5) == ("fail", True)


def test_chains_that_differ_in_spread_alone_are_not_put_down_to_chance():
    x = normal(size=(4, 1000)) * np.array([[1], [1], [1], [1.6]])
    found = checks({"x": x.ravel()}, chains=4, min_ess=0)["rhat"]
    assert (found["status"], 1.01 < found["value"] < 1.05) == ("fail", True)


@pytest.mark.parametrize("chains", [2, 16, 200])
@pytest.mark.parametrize("frozen", [slice(0, 100), slice(50, 100)], ids=["whole", "half"])
def test_a_frozen_chain_fails_whatever_rhat_says(chains, frozen):
    x = normal(size=100 * chains)
    x[frozen] = 0.6745  # the median of |x|, which folding cannot see either
    lenient = {"chains": chains, "max_rhat": 99, "min_ess": 0}
    found = checks({"ok": normal(1, len(x)), "x": x}, **lenient)["rhat"]
    assert (found["status"], found["worst"], "frozen" in found["message"]) == ("fail", "x", True)
    assert not postsum.prob({"x": x}, "x > 9", exclude="x", require="count == 0", **lenient)


RARE = normal(1) > 3
RARE[:1000] = False
SPIKE_AND_SLAB = np.where(np.arange(4000) % 20 == 0, normal(2), 0) * (np.arange(4000) >= 500)


@pytest.mark.parametrize(
    "x",
    [RARE, RARE / 3, SPIKE_AND_SLAB, np.where(RARE, 7 * np.arange(4000), 3), 0 * RARE + 2.5],
    ids=["event", "share", "spike and slab", "count", "constant"],
)
def test_discrete_variables_may_be_constant_in_a_chain(x):
    assert postsum.check({"ok": normal(), "x": x}, chains=4, max_rhat=1.05)


def test_rejections_in_many_short_chains_are_no_frozen_chain():
    moves = np.cumsum(normal(1, 4000) > 0.5)  # accepted 3 times in 10
    report = postsum.check({"x": normal()[moves]}, chains=200, max_rhat=99, min_ess=0)
    assert "high_rhat" not in codes(report)


@pytest.mark.parametrize(("chains", "draws"), [(512, 1), (128, 20), (8, 200)])
@pytest.mark.parametrize(("apart", "status"), [(0, "pass"), (0.5, "fail")])
def test_superchains_give_the_nested_rhat(chains, draws, apart, status):
    x = normal(size=(8, chains // 8, draws)) + apart * normal(1, (8, 1, 1))
    x -= x.mean(axis=(1, 2), keepdims=True) * (0 if apart else 0.5)
    within = [
        (np.var(group.mean(axis=1), ddof=1) if chains > 8 else 0)
        + (np.mean([np.var(chain, ddof=1) for chain in group]) if draws > 1 else 0)
        for group in x
    ]
    expected = np.sqrt(1 + np.var(x.mean(axis=(1, 2)), ddof=1) / np.mean(within))
    options = {"chains": chains, "superchains": 8}
    found = checks({"x": x.ravel()}, **options)["rhat"]
    assert (found["value"], found["status"]) == (pytest.approx(expected), status)
    assert postsum.summarize({"x": x.ravel()}, **options)["rhat"] == pytest.approx([expected])
    gate = postsum.prob({"x": x.ravel()}, "x > 0", require="count > 0", **options)
    assert gate.passed == (status == "pass")


def test_superchains_need_equal_groups_and_enough_chains():
    with pytest.raises(postsum.PostsumError, match="4 chains"):
        postsum.check({"x": normal()}, chains=4, superchains=3)
    found = checks({"x": normal(size=384)}, chains=128, superchains=2)["ess_bulk"]
    assert (found["status"], found["value"]) == ("fail", 128)

"""Each limit, held from both sides, and the views of a finding."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import postsum
from tests.support import JUDGMENTS, autoregressive, codes, generator, normal, row

X = normal()


def status(name, data, **options):
    (found,) = (r for r in postsum.check(data, **options).rows if r["name"] == name)
    return found["status"]


@pytest.mark.parametrize(("shape", "is_heavy"), [(0.62, False), (0.78, True)])
def test_a_tail_is_heavy_from_a_pareto_k_of_0_7(shape, is_heavy):
    """The draws are the exact quantiles of a generalized Pareto distribution."""
    x = generator().permutation(stats.genpareto(shape).ppf((np.arange(40_000) + 0.5) / 40_000))
    report = postsum.summarize({"x": x}, stats="mean,pareto_k")
    assert row(report)["pareto_k"] == pytest.approx(shape, abs=0.02)
    assert ("heavy_tail" in codes(report)) == is_heavy
    assert "heavy_tail" not in codes(postsum.summarize({"x": x}, stats="median"))


@pytest.mark.parametrize(("shape", "expected"), [(0.6, "pass"), (0.8, "fail")])
def test_weights_are_unreliable_from_a_pareto_k_of_0_7(shape, expected):
    weights = stats.genpareto(shape).ppf((np.arange(40_000) + 0.5) / 40_000)
    data = {"x": normal(size=40_000), ".log_weight": generator().permutation(np.log(weights))}
    assert 1 / np.sum((weights / weights.sum()) ** 2) > 100
    assert status("weights", data) == expected


@pytest.mark.parametrize(("count", "expected"), [(99, "fail"), (100, "pass")])
def test_weights_need_an_effective_size_of_100(count, expected):
    data = {"x": X, ".log_weight": np.where(np.arange(4000) < count, 0, -np.inf)}
    assert status("weights", data) == expected


@pytest.mark.parametrize(("count", "is_few"), [(99, True), (100, False)])
def test_100_draws_are_enough_to_judge(count, is_few):
    assert ("too_few_draws" in codes(postsum.summarize({"x": X[:count]}))) == is_few


def test_the_bulk_and_the_tail_ess_each_have_their_own_check():
    """In one, only the sign changes slowly; in the other, only the size."""
    slow, quick = autoregressive(0.97, 4000), normal(1)
    data = {"bulk": np.sign(slow) * abs(quick), "tail": np.sign(quick) * np.exp(slow)}
    figures = {r["name"]: r for r in postsum.summarize(data).rows}
    for name, other in (("bulk", "tail"), ("tail", "bulk")):
        low, high = figures[name][f"ess_{name}"], figures[name][f"ess_{other}"]
        assert 2 * low < high
        limit = {"min_ess": (low + high) / 2, "exclude": other}
        assert [status(f"ess_{side}", data, **limit) for side in (name, other)] == ["fail", "pass"]
        table = postsum.render(postsum.summarize(data, stats="ess_bulk,ess_tail", **limit))
        assert (f"{low // 1:.0f}!" in table, f"{high // 1:.0f}!" in table) == (True, False)


@pytest.mark.parametrize("chains", [1, 4, 10])
def test_the_ess_floor_is_400_however_the_draws_are_divided(chains):
    found = postsum.check({"x": X}, chains=chains).rows[1]
    assert (found["name"], found["limit"]) == ("ess_bulk", 400)


@pytest.mark.parametrize(("rho", "expected"), [(0.82, "pass"), (0.88, "fail")])
def test_the_ebfmi_of_an_autoregressive_energy_is_held_to_0_3(rho, expected):
    """It is 2 (1 - rho), and the lowest chain counts."""
    energy = np.append(normal(1, 20_000), autoregressive(rho, 20_000))
    assert status("ebfmi", {"x": normal(2, 40_000), "energy__": energy}, chains=2) == expected


def test_findings_of_one_code_make_one_notice():
    gap, far = np.append(X, np.nan), np.append(X, np.inf)
    (notice,) = postsum.summarize({"gap": gap, "far": far}).notices
    assert (notice.code, notice.names) == ("not_finite", ["gap", "far"])


def test_skipped_draws_only_warn_unless_none_is_left():
    assert status("missing", {"x": np.append(X, np.nan)}, skip_missing=True) == "warn"
    assert status("missing", {"x": X, "y": np.nan * X}, skip_missing=True) == "fail"


def test_chains_of_unequal_length_only_warn():
    report = postsum.check({"x": X, ".chain": np.repeat([1, 2], [2100, 1900])})
    assert (report.passed, codes(report)) == (True, {"unequal_chains"})
    assert [r["worst"] for r in report.rows if r["status"] == "warn"] == ["chain 2"]


def test_divergences_count_over_all_the_chains():
    data = {"x": X, "divergent__": np.arange(4000) % 1000 < 2}
    assert [status("divergences", data, chains=4, max_divergences=n) for n in (7, 8)] == [
        "fail",
        "pass",
    ]


def test_a_tree_at_the_greatest_depth_counts(run, write):
    text = JUDGMENTS[0].read_text()
    depths = pl.read_csv(JUDGMENTS[0], comment_prefix="#", infer_schema_length=None)["treedepth__"]
    file = write(text.replace("max_depth = 10", f"max_depth = {depths.max()}"))
    assert run("check", file, "--json").rows["treedepth"]["value"] == (depths == depths.max()).sum()


def test_an_event_is_as_doubtful_as_the_worst_that_it_compares_or_is_given():
    slow_tails = np.sign(normal(1)) * np.exp(autoregressive(0.97, 4000))
    data = {"x": X, "slow": slow_tails}
    for event, given in (("x > slow", ()), ("x > 0", "slow < 1e9")):
        notices = postsum.prob(data, event, given=given).notices
        assert any("The tail effective" in notice.message for notice in notices)


def test_chance_excuses_an_event_only_if_it_excuses_all_that_it_compares():
    halves = autoregressive(0.0, (2, 8, 60))
    halves -= halves.mean(axis=2, keepdims=True)
    halves += np.sqrt(np.array([20, 36]) / 480)[:, None, None] * np.array([1, -1] * 4)[:, None]
    data = {"mild": halves[0].ravel(), "grave": halves[1].ravel()}
    options = {"chains": 4, "min_ess": 0, "exclude": "grave", "require": "count == 0"}
    assert postsum.prob(data, "mild > 99", **options).passed
    assert not postsum.prob(data, "mild > 99 and grave > 99", **options).passed

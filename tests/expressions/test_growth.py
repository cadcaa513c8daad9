"""Work grows no faster than the job. It is counted in values read, and not in seconds."""

from dataclasses import replace

import numpy as np
import pytest

import postsum
from postsum import workspace
from postsum.expressions.functions.streams import Streams
from tests.expressions.support import computed, fit_of
from tests.support import normal

X = normal(size=(1000, 2000))


class Counting:
    def __init__(self, values):
        self.values, self.columns = values, 0

    def take(self, columns):
        self.columns += len(columns)
        return self.values.take(columns)


def passes_and_result(*statements, **options):
    fit = fit_of(x0=X)
    counting = Counting(fit.values)
    found = computed(replace(fit, values=counting), *statements, **options)
    return counting.columns / X.shape[1], np.array(list(found.values())).T


@pytest.mark.parametrize("memory", [2**30, 0], ids=["in memory", "on disk"])
def test_a_chain_of_reductions_does_not_go_back_to_its_start(memory, monkeypatch):
    monkeypatch.setattr(workspace, "MEMORY_BYTES", memory)
    steps, expected = [], X
    for n in range(16):
        steps += [f"p{n} = tanh(x{n})", f"x{n + 1} = (p{n} - mean(p{n})) / sd(p{n})"]
        p = np.tanh(expected)
        expected = (p - p.mean(axis=1, keepdims=True)) / p.std(axis=1, ddof=1, keepdims=True)
    passes, found = passes_and_result(*steps)
    assert passes < 12
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_recurrence_reads_its_input_once():
    steps = ["x1 = x0", *(f"x{n} = x{n - 1} + x{n - 2}" for n in range(2, 25))]
    passes, found = passes_and_result(*steps)
    assert passes < 2.1
    np.testing.assert_allclose(found, 75025 * X)


def test_a_recurrence_of_events_keeps_few_operands():
    steps = [f"e{n} = (e{n - 1} and x > 0) or (not e{n - 1} and x > 0)" for n in range(1, 25)]
    report = postsum.prob({"x": X[:, :3]}, "e24", let=["e0 = x > 1", *steps])
    assert report["probability"] == pytest.approx((X[:, :3] > 0).mean(axis=0))


def test_a_joint_event_that_is_broadcast_is_judged_once():
    steps = [f"e{n} = e{n - 1} and any(e{n - 1})" for n in range(1, 5)]
    report = postsum.prob({"x": X[:100]}, "e4[1]", let=["e0 = x > 1", *steps])
    assert report["probability"] == pytest.approx(np.mean(X[:100, 0] > 1))


def test_a_reduction_that_many_claims_spell_is_computed_once():
    claims = ", ".join(f"x0[{n}] - mean(x0)" for n in range(1, 200))
    passes, found = passes_and_result(f"[{claims}]")
    assert passes < 1.2
    np.testing.assert_allclose(found, X[:, :199] - X.mean(axis=1, keepdims=True), atol=1e-12)


def test_group_means_that_are_looked_up_are_computed_once():
    passes, _ = passes_and_result(
        "m = mean(x0, by=g)", "x0 - m[g]", data={"g": np.arange(2000) % 40}
    )
    assert passes < 3


def test_what_does_not_depend_on_the_grid_is_computed_once():
    passes, found = passes_and_result("mean(exp(1 + x0 * 0.1 - t + x0))", at=["t=0,1,2"])
    assert passes < 2.1
    np.testing.assert_allclose(found, np.exp(1 + 1.1 * X).mean(axis=1)[:, None] / np.exp([0, 1, 2]))


def test_many_patterns_match_as_a_few_do():
    draws = {f"b_{n}_{k}": [n + k / 10] for n in range(60) for k in (1, 2)}
    report = postsum.summarize(draws, [f"b_{n}_*" for n in range(59)], "*9_2", stats="mean")
    assert report["name"].tolist() == [*list(draws)[:118], "b_59_2"]


@pytest.mark.parametrize("replicates", ["poisson_rng(exp(x))", "r"])
def test_a_predictive_check_simulates_its_replicates_once(replicates, monkeypatch):
    simulated = []
    original = Streams.__init__

    def counted(self, key, rows, count):
        simulated.append(len(rows))
        original(self, key, rows, count)

    monkeypatch.setattr(Streams, "__init__", counted)
    options = {"let": "r = poisson_rng(exp(x))", "data": {"y": np.arange(2000) % 3}, "kind": "ppc"}
    postsum.plot({"x": X}, replicates, "y", **options)
    assert 2000 <= sum(simulated) < 2100

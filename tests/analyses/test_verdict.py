"""If `check` fails, so does every rule, on every command, through both front ends."""

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import postsum
from postsum.commands import COMMANDS
from postsum.engine.diagnostics import DIAGNOSTICS
from tests.support import JUDGMENTS, STAN, autoregressive, normal

CHAINS, DRAWS = 4, 400
STEPS = np.arange(DRAWS)


def healthy(seed):
    names = ("a", "b", "other", "energy__")
    columns = dict(zip(names, normal(seed, (len(names), CHAINS, DRAWS)), strict=True))
    chain = np.arange(1, CHAINS + 1)[:, None] + 0 * STEPS
    return columns | {"divergent__": 0.0 * chain, ".chain": chain}


def in_last_chain(name, change):
    return lambda fit: fit | {name: np.vstack([fit[name][:-1], change(fit[name][-1])])}


def copy_a_chain(fit):
    return {name: v if name == ".chain" else v[[0, 1, 2, 0]] for name, v in fit.items()}


def slow_in_the_tails(fit):
    """A healthy bulk, whose largest draws come in one spell in each half chain."""
    halves = np.sort(fit["other"].reshape(2 * CHAINS, -1))
    halves[:, :-14] = np.random.default_rng(0).permuted(halves[:, :-14], axis=1)
    return fit | {"other": halves.reshape(CHAINS, DRAWS)}


# Each way of breaking a fit, with the notice that says so. The quantities reported are a and b.
FAULTS = {
    "a chain elsewhere": (in_last_chain("other", lambda x: x + 3), "high_rhat"),
    "a drifting chain": (in_last_chain("other", lambda x: x + STEPS / 100), "high_rhat"),
    "a wider chain": (in_last_chain("other", lambda x: 4 * x), "high_rhat"),
    "a frozen chain": (in_last_chain("other", lambda x: 0 * x + 0.3), "high_rhat"),
    "a NaN": (in_last_chain("other", lambda x: np.where(STEPS == 7, np.nan, x)), "not_finite"),
    "a lost chain": (in_last_chain("other", lambda x: np.nan * x), "not_finite"),
    "a divergence": (in_last_chain("divergent__", lambda x: x + (STEPS == 7)), "divergences"),
    "a wandering energy": (in_last_chain("energy__", np.cumsum), "low_ebfmi"),
    "slow mixing": (lambda fit: fit | {"other": autoregressive(0.9, (CHAINS, DRAWS))}, "low_ess"),
    "slow tails": (slow_in_the_tails, "low_ess"),
    "a copy": (copy_a_chain, "duplicate_chains"),
    "few draws": (lambda fit: {name: v[:, :20] for name, v in fit.items()}, "too_few_draws"),
    "no move": (
        lambda fit: fit | dict.fromkeys(("a", "b", "other"), 0 * fit["a"] + 0.5),
        "constant",
    ),
    "wild weights": (lambda fit: fit | {".log_weight": 4 * fit["other"]}, "unreliable_weights"),
}
# For each command, its arguments and a rule that every row meets.
GATES = {
    "summarize": (["a"], {}),
    "interval": (["a"], {}),
    "prob": (["a > b"], {}),
    "contrast": (["a", "b"], {}),
    "contrast --rank": (["a", "b"], {"rank": True}),
    "transform": (["c = a + b"], {}),
    "update": (["a"], {"log_likelihood": "a / 10"}),
    "loo": (["[a, b] / 10"], {}),
    "sensitivity": (["a"], {"log_prior": "b"}),
    "check": (["a"], {}),
}
REFUSE_WEIGHTS = ("loo", "sensitivity")
ALWAYS = 'name != "fail"'  # a status, and so a label that every rule knows


def frame_of(fit):
    return pl.DataFrame({name: values.ravel() for name, values in fit.items()})


def gates_for(fit):
    refusing = REFUSE_WEIGHTS if ".log_weight" in fit else ()
    return {gate: given for gate, given in GATES.items() if gate not in refusing}


def as_flags(options):
    pairs = ((f"--{name.replace('_', '-')}", value) for name, value in options.items())
    return [text for flag, value in pairs for text in ([flag] if value is True else [flag, value])]


def test_every_command_that_reports_is_tried():
    reporting = {name for name, request in COMMANDS.items() if "require" in request.declared}
    assert reporting == {gate.split()[0] for gate in GATES}


def test_every_code_that_can_fail_is_tried():
    failing = {row.code for row in DIAGNOSTICS.values() if row.breach == "fail" and row.measure}
    assert failing == {code for _, code in FAULTS.values()} | set(FILES)


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_fails_check_and_every_gate_until_it_is_allowed(fault):
    change, code = FAULTS[fault]
    draws = postsum.load(frame_of(change(healthy(0))))
    assert code in {notice.code for notice in postsum.check(draws).notices}
    assert not postsum.check(draws)
    for gate, (quantities, options) in gates_for(change(healthy(0))).items():
        command = getattr(postsum, gate.split()[0])
        report = command(draws, *quantities, require=ALWAYS, **options)
        (rule,) = report.requirements
        assert (report.passed, code in rule.blocked_by, rule.failed) == (False, True, []), gate
        others = [blocking for blocking in rule.blocked_by if blocking != code]
        assert not command(draws, *quantities, require=ALWAYS, allow=others, **options), gate
        assert command(draws, *quantities, require=ALWAYS, allow=[*others, code], **options), gate


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_one_named_fit_fails_every_gate_and_names_it(fault):
    change, code = FAULTS[fault]
    broken = change(healthy(0))
    fits = postsum.load({"sound": frame_of(healthy(1)), "broken": frame_of(broken)})
    assert not postsum.check(fits)
    gates = gates_for(broken) | {"prob": (["a[fit=sound] > 0"], {})}
    for gate in gates.keys() - {"update"}:
        quantities, options = gates[gate]
        report = getattr(postsum, gate.split()[0])(fits, *quantities, require=ALWAYS, **options)
        assert code in report.requirements[0].blocked_by, gate
        said = {notice.code: notice.message for notice in report.notices}[code]
        assert ("In fit broken" in said, "In fit sound" in said) == (True, False), gate


FILES = {
    "incomplete_run": "".join(JUDGMENTS[0].read_text().splitlines(keepends=True)[:-60]),
    "approximate_draws": (STAN / "laplace.csv").read_text(),
    "interleaved_chains": "\n".join(map(str, autoregressive(0.9, (8, DRAWS)).T.ravel())),
}


@pytest.mark.parametrize("code", FILES)
def test_what_a_file_says_of_its_run_blocks_a_rule(run, write, code):
    outcome = run("summarize", write(FILES[code]), "--require", ALWAYS, "--json")
    assert code in outcome.report["requirements"][0]["blocked_by"]


limits = st.fixed_dictionaries(
    {},
    optional={
        "min_ess": st.sampled_from([10, 1500]),
        "max_rhat": st.sampled_from([1.001, 1.5]),
        "max_divergences": st.just("1%"),
        "min_ebfmi": st.sampled_from([0, 1.95]),
        "skip_missing": st.just(True),
        "exclude": st.just("other"),
        "need": st.sampled_from(["ebfmi", "complete"]),
        "allow": st.sampled_from(["low_ess", "high_rhat,low_ess", "all"]),
        "superchains": st.just(2),
    },
)


@given(st.integers(0, 999), st.sets(st.sampled_from(list(FAULTS)), max_size=2), limits)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
def test_no_gate_passes_a_fit_that_check_fails(run, write, seed, faults, limits):
    fit = healthy(seed)
    for fault in (name for name in FAULTS if name in faults):
        fit = FAULTS[fault][0](fit)
    file = write(frame_of(fit).write_csv())
    is_trusted = postsum.check(file, **limits).passed
    assert run("check", file, as_flags(limits)).status == 1 - is_trusted
    assert is_trusted or faults or limits
    for gate, (quantities, options) in gates_for(fit).items():
        name, options = gate.split()[0], options | limits | {"require": ALWAYS}
        report = getattr(postsum, name)(file, *quantities, **options)
        outcome = run(name, file, quantities, as_flags(options), "--json")
        assert (outcome.status, outcome.report["passed"]) == (1 - report.passed, bool(report))
        assert is_trusted or not report, gate
        assert report or faults or limits, gate


def test_an_excluded_variable_is_out_of_the_verdict_and_a_derived_one_is_in():
    fit = frame_of(FAULTS["a chain elsewhere"][0](healthy(0)))
    assert postsum.summarize(fit, "a")
    assert not postsum.summarize(fit, "a").notices
    assert postsum.summarize(fit, "a", require=ALWAYS, exclude="other")
    assert not postsum.summarize(fit, "2 * other", require=ALWAYS, exclude="other")


def test_the_log_density_is_judged_where_it_is_not_compared():
    fit = FAULTS["a chain elsewhere"][0](healthy(0))
    fit["lp__"] = fit.pop("other")
    assert not postsum.contrast(frame_of(fit), require=ALWAYS)


def test_a_gate_on_hypotheses_asks_for_no_convergence(run, write):
    arguments = ["update", write("h,prior,fit\nA,1,0.2\nB,1,0.8\n"), "--prior", "prior"]
    assert run(arguments, "--likelihood", "fit", "--require", "max(posterior) > 0.7").status == 0


def test_too_few_draws_for_joint_intervals_block_a_rule():
    draws = {"x": normal(size=(1000, 100))}
    report = postsum.interval(draws, method="simultaneous", require=ALWAYS)
    assert report.requirements[0].blocked_by == ["too_few_draws"]


def test_rows_that_only_share_a_name_with_a_variable_do_not_speak_for_it():
    drift, b = np.arange(4000.0), normal(2)
    together = {"a": drift + normal(1), "b": drift + b}
    assert not postsum.contrast(together, rank=True, require=ALWAYS, chains=4)
    weighted_away = {"a": np.where(b > 3, np.nan, normal(1)), "b": b}
    report = postsum.update(weighted_away, likelihood="b <= 3", require=ALWAYS)
    assert report.requirements[0].blocked_by == ["not_finite"]


def test_only_what_is_reported_of_the_prior_draws_is_judged():
    prior = {"a": normal(1), "unused": np.full(4000, np.nan)}
    assert postsum.prob({"a": normal()}, "a > 0", prior_draws=prior, require=ALWAYS)


def test_a_gate_on_hypotheses_sees_their_missing_values(run, write):
    file = write("h,prior,cost\nA,1,2.5\nB,1,NA\n")
    assert (
        run("update", file, "--prior", "1", "--likelihood", "prior", "--require", ALWAYS).status
        == 1
    )


def test_a_rule_that_one_row_fails_by_far_is_no_close_call():
    data = {"near": normal() - normal().mean(), "far": normal(1) - 9}
    for quantities, is_close in ((["near"], True), (["near", "far"], False)):
        report = postsum.summarize(data, quantities, require="mean > 0.001")
        assert ("close_call" in [notice.code for notice in report.notices]) == is_close

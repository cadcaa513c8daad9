from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import JUDGMENTS, STAN, as_csv, generator, normal

X = normal(size=(4, 1000))
STEP = np.linspace(0, 1, 1000)


def with_last(chain):
    return np.append(X[:3], chain)


def cut_off():
    return "".join(JUDGMENTS[0].read_text().splitlines(keepends=True)[:-60])


@pytest.mark.parametrize(
    ("text", "check", "worst"),
    [
        pytest.param(as_csv(ok=normal(1), x=with_last(0 * STEP)), "rhat", "x", id="stuck"),
        pytest.param(as_csv(x=with_last(X[3] + 4 * STEP - 2)), "rhat", "x", id="drifting"),
        pytest.param(as_csv(x=with_last(X[3] + 8)), "rhat", "x", id="modes"),
        pytest.param(as_csv(x=with_last(3 * X[3])), "rhat", "x", id="spread"),
        pytest.param(as_csv(x=np.repeat([1.5, 2, 3, 4], 1000)), "rhat", "x", id="all stuck"),
        pytest.param(as_csv(x=np.ones(4000)), "rhat", None, id="never moved"),
        pytest.param(as_csv(x=with_last(X[1])), "distinct_chains", "chain 4", id="duplicate"),
        pytest.param(
            as_csv(x=X.ravel(), divergent__=np.arange(4000) == 1500),
            "divergences",
            "chain 2",
            id="divergence",
        ),
        pytest.param(
            as_csv(x=X.ravel(), energy__=with_last(X[3].cumsum())), "ebfmi", "chain 4", id="energy"
        ),
        pytest.param(
            as_csv(x=with_last(np.where(STEP == 1, np.nan, X[3]))), "missing", "x", id="nan"
        ),
        pytest.param(cut_off(), "complete", "chain 1", id="cut off"),
        pytest.param(as_csv(x=X.ravel()[:12]), "ess_bulk", "x", id="too few"),
        pytest.param(as_csv(x=np.repeat(X.ravel()[:200], 20)), "ess_bulk", "x", id="low ess"),
        pytest.param(
            as_csv(x=X.ravel(), DOT_log_weight=5 * normal(2)),
            "weights",
            ".log_weight",
            id="weights",
        ),
        pytest.param((STAN / "laplace.csv").read_text(), "exact", "laplace", id="approximate"),
    ],
)
def test_each_kind_of_bad_fit_fails_and_names_its_cause(run, write, text, check, worst):
    outcome = run("check", write(text), "--json")
    found = outcome.rows[check]
    assert (outcome.status, found["status"], found["worst"]) == (1, "fail", worst)
    assert found["message"].split(".")[0] in " ".join(run("check", "draws.csv").out.split())


def test_a_healthy_fit_passes_and_what_is_unknown_is_skipped(run, write):
    flag = generator().random(4000) < 0.002
    outcome = run("check", write(as_csv(x=X.ravel(), fixed=np.ones(4000), flag=flag)), "--json")
    skipped = {name for name, found in outcome.rows.items() if found["status"] == "skipped"}
    assert (outcome.status, skipped) == (
        0,
        {"divergences", "ebfmi", "complete", "exact", "weights", "treedepth"},
    )
    assert run("check", "draws.csv", "fixed", "flag").status == 0
    assert {found["status"] for found in run("check", JUDGMENTS, "--json").rows.values()} == {
        "pass",
        "skipped",
    }


def test_warnings_do_not_fail(run, write):
    text = JUDGMENTS[0].read_text().replace("max_depth = 10", "max_depth = 2")
    found = run(
        "check",
        write(text),
        "ifelse(sigma > 1, inf, sigma)",
        "1 / u[3]",
        "--min-ess",
        "10",
        "--max-rhat",
        "1.1",
        "--json",
    )
    assert [found.rows[name]["status"] for name in ("treedepth", "heavy_tail", "infinite")] == [
        "warn"
    ] * 3
    assert found.status == 0


def test_ebfmi_follows_its_formula(run, write):
    value = run("check", write(as_csv(1, x=X[0], energy__=X[1])), "--json").rows["ebfmi"]["value"]
    assert value == pytest.approx(np.sum(np.diff(X[1]) ** 2) / 1000 / np.var(X[1], ddof=1))


def test_rules(run, write):
    file = write(as_csv(d=X.ravel() - 1.645, far=X.ravel() - 9))
    share = np.mean(X < 1.645)

    def gate(*rules):
        outcome = run(
            "prob", file, "d < 0", "far < 0", "--json", [a for r in rules for a in ("--require", r)]
        )
        return outcome.status, outcome.report["requirements"], "close_call" in outcome.codes

    assert gate("probability > 0.9") == (
        0,
        [{"rule": "probability > 0.9", "passed": True, "failed": []}],
        False,
    )
    status, (_, second), is_close = gate("median < 0", f"probability > {share + 0.001}")
    assert (status, second["failed"], is_close) == (1, ["d < 0"], True)
    assert gate('name == "d < 0" or probability == 1')[0] == 0
    assert gate("not (mcse > 1)")[1][0]["failed"] == ["far < 0"]
    assert gate("probability > 0.99")[::2] == (1, False)


def test_a_gate_does_not_pass_on_draws_that_cannot_be_trusted(run, write):
    file = write(as_csv(x=with_last(X[3] + 0.5), divergent__=np.arange(4000) < 3))
    arguments = ["summarize", file, "--require", "mean < 9", "--json"]
    blocked_by = run(arguments).report["requirements"][0]["blocked_by"]
    assert blocked_by == ["high_rhat", "low_ess", "divergences"]
    arguments += ["--min-ess", "10"]
    assert run(arguments, "--allow", "high_rhat", "--max-divergences", "2").status == 1
    assert run(arguments, "--allow", "high_rhat,divergences").status == 0
    assert run(arguments, "--max-rhat", "1.1", "--max-divergences", "3").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--require", "rhatt < 1.01"], "rhat?"),
        (["--require", "mean"], "not a comparison"),
        (["--require", "mean = 0"], "=="),
        (["--allow", "divergence"], "divergences"),
        (["--baseline", JUDGMENTS[0]], "not a postsum JSON report"),
        (["--baseline", "absent.json"], "absent.json"),
    ],
)
def test_bad_gates(run, arguments, words):
    assert run("summarize", JUDGMENTS, arguments).refused(words)


def test_a_baseline_catches_drift(run, write):
    x = X.ravel()
    run("summarize", write(as_csv(x=x, fixed=0 * x)), "-o", "old.json")
    moved = write(as_csv(x=3 * (x - x.mean()) + x.mean() + 0.5, fixed=0 * x, new=x), "moved.csv")
    outcome = run(
        "summarize", moved, "--baseline", "old.json", "--require", "abs(shift) < 0.6", "--json"
    )
    assert (outcome.rows["x"]["baseline_mean"], outcome.rows["x"]["shift"]) == pytest.approx(
        (x.mean(), 0.5 / x.std(ddof=1))
    )
    assert (outcome.status, outcome.report["requirements"][0]["failed"]) == (1, ["new"])


def test_a_baseline_is_joined_by_level(run):
    run("interval", JUDGMENTS, "sigma", "--level", "50", "--level", "90", "-o", "old.json")
    outcome = run(
        "interval",
        JUDGMENTS,
        "sigma",
        "--level",
        "90",
        "--level",
        "80",
        "--baseline",
        "old.json",
        "--json",
    )
    same, other = outcome.report["results"]
    assert (same["baseline_upper"], other["baseline_upper"]) == (same["upper"], None)


def test_junit_is_valid_whatever_the_names(run, write):
    name = "<a & 'b'>\x1b]]>\ufffe"
    outcome = run("check", write(as_csv(**{name: with_last(X[3] + 8)})), "--junit", "checks.xml")
    suite = ElementTree.fromstring(Path("checks.xml").read_bytes()).find("testsuite")
    assert (outcome.status, suite.get("tests")) == (1, "13")
    assert len(suite.findall(".//failure")) == int(suite.get("failures"))
    assert "<a & 'b'>" in suite.find("testcase[@name='rhat']/failure").get("message")


def test_an_internal_fault_never_exits_0_or_1(run, monkeypatch):
    monkeypatch.delenv("POSTSUM_DEBUG", raising=False)
    monkeypatch.setattr("postsum.statistics.mixing.rhat", lambda chains: 1 / 0)
    outcome = run("check", JUDGMENTS)
    assert (outcome.status, "Internal fault" in outcome.err, "Traceback" in outcome.err) == (
        2,
        True,
        False,
    )


def test_a_fit_that_never_moved_fails_whatever_is_selected(run, write):
    assert run("check", write(as_csv(a=np.ones(4000), b=np.zeros(4000))), "a").status == 1


def test_a_unanimous_contrast_can_be_a_close_call(run, write):
    file = write(as_csv(a=X.ravel(), b=normal(1) + 20))
    assert "close_call" in run("contrast", file, "--require", "p_less > 0.9999", "--json").codes
    assert "close_call" not in run("contrast", file, "--require", "p_less > 0.99", "--json").codes


def test_another_kind_of_interval_is_no_baseline(run):
    run("summarize", JUDGMENTS, "sigma", "-o", "old.json")
    found = run(
        "summarize", JUDGMENTS, "sigma", "--method", "hdi", "--baseline", "old.json", "--json"
    ).rows["sigma"]
    assert (found["baseline_lower"], found["shift"]) == (None, 0)


@pytest.mark.parametrize(("limit", "most"), [("1%", 40), ("0.29%", 11), ("0.3%", 12), ("11", 11)])
def test_divergences_may_be_a_share_of_the_transitions(run, write, limit, most):
    file = write(as_csv(x=X.ravel(), divergent__=np.arange(4000) < 12))
    outcome = run("check", file, "--max-divergences", limit, "--json")
    assert (outcome.rows["divergences"]["limit"], outcome.status) == (most, int(most < 12))
    assert outcome.codes == {"divergences"}


@pytest.mark.parametrize("command", [["check"], ["summarize", "--require", "mean < 9"]])
def test_a_needed_check_fails_where_it_would_be_skipped(run, write, command):
    arguments = [*command, write(as_csv(x=X.ravel())), "--json", "--need"]
    outcome = run(arguments, "divergences", "--allow", "divergences")
    assert (outcome.status, outcome.codes) == (1, {"skipped_check"})
    assert run(arguments, "rhat,heavy_tail", "--stats", "name").status == 0
    assert run(arguments, "divergence").refused("divergences")
    assert run("summarize", "draws.csv", "--need", "rhat").refused("--require")


def test_an_event_may_compare_with_a_constant_variable(run, write):
    file = write(as_csv(x=X.ravel(), seen=np.full(4000, 0.1)))
    assert run("prob", file, "x > seen", "--json").codes == set()
    assert run("prob", file, "seen > 0", "--json").codes == {"constant"}


@pytest.mark.parametrize(
    ("rule", "is_met"),
    [
        ("max(median) == 5", True),
        ("min(median) > 1", False),
        ("mean(median) == 3 and sum(median) == 9", True),
        ("any(median > 4) and not all(median > 4)", True),
        ("any(median > 5)", False),
        ("median >= max(median) - 4", True),
        ("median >= max(median) - 3", False),
        ("max(abs(median - mean(median))) == 2", True),
        ('sum(name != "a" and median > 0) == 2', True),
        ("max(median, 5) == 5", True),
        ("max(rhat) < 2", False),
    ],
)
def test_a_reduction_of_one_field_runs_down_the_rows(run, write, rule, is_met):
    file = write("a,b,c\n1,3,5\n")
    assert run("summarize", file, "--allow", "all", "--require", rule).status == 1 - is_met


def test_a_rule_down_the_rows_can_be_a_close_call(run, write):
    arguments = "contrast", write(as_csv(a=X.ravel(), b=normal(1))), "--rank", "--json", "--require"
    assert "close_call" in run(*arguments, "max(p_best) > 0.51").codes
    assert "close_call" not in run(*arguments, "max(p_best) > 0.6").codes


def test_a_baseline_matches_names_whatever_their_spacing_and_is_never_overwritten(run):
    run("summarize", JUDGMENTS, "p[1]-p[2]", "-o", "old.json")
    arguments, kept = (
        ["summarize", JUDGMENTS, "--baseline", "old.json"],
        Path("old.json").read_text(),
    )
    assert run(*arguments, "p[1] - p[2]", "--json").rows["p[1] - p[2]"]["shift"] == 0
    for output in ("-o", "--junit"):
        assert run(*arguments, output, "old.json").refused("is an input")
    assert Path("old.json").read_text() == kept


@pytest.mark.parametrize(
    ("command", "before", "now", "gone"),
    [
        ("summarize", ["p"], ["p"], ["p[C]"]),
        ("summarize", [], [], ["p[C]"]),
        ("summarize", ["b_*"], ["b_*"], ["b_y"]),
        ("summarize", ["exp(p)"], ["exp( p )"], ["exp(p[C])"]),
        ("summarize", ["e = exp(p)"], ["e = exp(p)"], ["e[C]"]),
        ("contrast", ["p"], ["p"], ["p[A] - p[C]", "p[B] - p[C]"]),
        ("prob", ["p > 0"], ["p > 0"], ["p[C] > 0"]),
        ("summarize", [], ["p[A]"], []),
        ("summarize", [], ["b_x"], []),
        ("summarize", ["q"], ["q", "--exclude", "q[2]"], []),
        ("summarize", ["e = exp(q)"], ["e = exp(q)", "--exclude", "e[2]"], []),
        ("summarize", ["p", "exp(p)"], ["q"], []),
    ],
)
def test_a_row_that_vanished_from_a_selected_array_fails_every_rule(
    run, write, command, before, now, gone
):
    names = ["p[A]", "p[B]", "q[1]", "q[2]", "b_x", "p[C]", "b_y"]
    columns = {name: normal(seed) for seed, name in enumerate(names)}
    run(command, write(as_csv(**columns)), before, "-o", "old.json")
    file = write(as_csv(**{name: columns[name] for name in names[:-2]}))
    arguments = [command, file, *now, "--baseline", "old.json", "--json", "--require", "median < 9"]
    outcome = run(arguments)
    notices = {notice["code"]: notice["names"] for notice in outcome.report["notices"]}
    assert (outcome.status, notices.get("baseline_unmatched", [])) == (int(bool(gone)), gone)
    assert run(arguments, "--allow", "baseline_unmatched").status == 0


@pytest.mark.parametrize("command", [["check"], ["summarize"], ["prob", "--require", "count < 0"]])
def test_junit_holds_a_test_case_and_only_what_jenkins_allows(run, write, command):
    allowed = {
        "testsuites": {"tests", "failures", "errors"},
        "testsuite": {"name", "tests", "failures", "errors", "skipped"},
        "testcase": {"name", "classname"},
        "failure": {"message"},
        "skipped": {"message"},
        "system-out": set(),
    }
    run(command, write(as_csv(x=X.ravel(), fixed=np.ones(4000))), "--junit", "out.xml")
    root = ElementTree.parse("out.xml").getroot()
    assert all(set(element.attrib) == allowed[element.tag] for element in root.iter())
    assert len(root.findall(".//testcase")) == int(root.get("tests")) > 0

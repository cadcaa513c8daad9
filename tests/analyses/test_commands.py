import numpy as np
import pytest
from scipy import stats

import postsum
from tests.support import JUDGMENTS, as_csv, codes, generator, normal, row

A = normal(1) + 0.5
B = 0.95 * A + 0.1 * normal(2)


def test_five_draws(run, write):
    outcome = run("summarize", write("delta\n-.09\n-.07\n-.06\n-.05\n.02\n"), "--json")
    assert [outcome.rows["delta"][field] for field in ("mean", "median")] == pytest.approx(
        [-0.05, -0.06]
    )
    assert outcome.codes == {"too_few_draws"}


def test_a_healthy_fit_raises_no_notice(run):
    outcome = run("summarize", JUDGMENTS, "--json")
    assert (outcome.status, outcome.err, outcome.codes) == (0, "", set())
    assert next(iter(outcome.rows)) == "lp__"
    assert "stepsize__" not in outcome.rows


def test_3800_negative_draws_of_4000(run, write):
    delta = generator().permutation(np.repeat([-1, 1], [3800, 200]) * abs(normal()))
    found = run("prob", write(as_csv(delta=delta)), "delta < 0", "--json").rows["delta < 0"]
    assert (found["probability"], found["count"], found["draws"]) == (0.95, 3800, 4000)
    assert (found["quantity"], found["median"]) == ("delta", pytest.approx(np.median(delta)))
    wilson = stats.binomtest(3800, 4000).proportion_ci(method="wilson")
    assert (found["probability_lower"], found["probability_upper"]) == pytest.approx(
        wilson, abs=0.001
    )


def test_the_mean_of_the_odds_is_not_the_odds_of_the_mean(run, write):
    found = run("transform", write("p\n0.5\n0.9\n"), "o = p / (1 - p)", "--json").rows["o"]
    assert (found["mean"], found["at_means"]) == pytest.approx((5, 0.7 / 0.3))


def test_a_contrast_of_correlated_columns_is_narrow(run, write):
    file = write(as_csv(a=A, b=B))
    a, b = run("interval", file, "--json").rows.values()
    found = run("contrast", file, "a", "b", "--json").rows["a - b"]
    assert [found["lower"], found["upper"]] == pytest.approx(np.quantile(A - B, [0.025, 0.975]))
    assert found["upper"] - found["lower"] < (a["upper"] - b["lower"]) / 5
    assert (found["p_greater"], found["p_less"]) == (np.mean(A > B), np.mean(A < B))


def test_events_carry_their_magnitude():
    found = postsum.prob({"a": A, "b": B}, "a < b", "0.1 > a", "0 < a < 1", "2 * a").rows
    assert [event["quantity"] for event in found] == ["a - b", "a", None, "2 * a", "2 * a"]
    assert [event["name"] for event in found[3:]] == ["2 * a < 0", "2 * a > 0"]
    expected = [np.median(A - B), np.median(A), None]
    assert [event["median"] for event in found[:3]] == pytest.approx(expected)


def test_zero_and_classes_get_rows_when_they_occur(run, write):
    file = write("k,who\n0,girl\n0,boy\n2,boy\n-1,boy\n")

    def shares(*arguments):
        return {
            name: r["probability"]
            for name, r in run("prob", file, *arguments, "--json").rows.items()
        }

    assert shares("k") == {"k < 0": 0.25, "k > 0": 0.25, "k == 0": 0.5}
    assert shares("k", "--classes") == {"k == -1": 0.25, "k == 0": 0.5, "k == 2": 0.25}
    assert shares("who", "--given", "k == 0") == {'who == "girl"': 0.5, 'who == "boy"': 0.5}
    assert run("summarize", file, "who").refused("holds text")
    assert run("summarize", file, "--json").report["details"] == {"text_variables": ["who"]}


def test_a_condition_narrows_the_draws():
    found = row(postsum.prob({"a": A, "b": B}, "a > 1", given="b > 0.8", chains=4))
    meets = A[B > 0.8]
    share = np.mean(meets > 1)
    assert (found["probability"], found["draws"], found["median"]) == pytest.approx(
        (share, len(meets), np.median(meets))
    )
    assert found["mcse"] == pytest.approx(np.sqrt(share * (1 - share) / len(meets)), rel=0.1)


def test_a_nan_condition_is_not_false():
    data = {"a": [1, 1, -1, 1], "b": [1, np.nan, 1, -1]}
    assert row(postsum.prob(data, "a > 0", given="b > 0"))["probability"] is None
    assert row(postsum.prob(data, "a > 0", given="b > 0", skip_missing=True))["probability"] == 0.5


def test_an_event_that_never_occurs_takes_bound_and_notices_from_its_operands():
    stuck = np.append(normal(size=3000), np.zeros(1000))
    report = postsum.prob({"a": A, "stuck": stuck}, "a > 99", "all(stuck < [99, 98])", chains=4)
    summary = row(postsum.summarize({"a": A}, chains=4))
    ess = min(summary["ess_bulk"], summary["ess_tail"])
    assert report.rows[0]["probability_upper"] == pytest.approx(3.8415 / (ess + 3.8415), rel=1e-4)
    assert {n.code: n.names for n in report.notices}["high_rhat"] == ["all(stuck < [99, 98])"]
    assert "constant" not in codes(report)


def test_nan_and_infinite_draws():
    data = {"gap": np.append(A, np.nan), "far": np.append(A, np.inf)}
    gap, far = postsum.summarize(data).rows
    assert (gap["median"], far["mean"], far["sd"]) == (None, None, None)
    assert far["median"] == np.median(data["far"])
    report = postsum.summarize(data, "gap", skip_missing=True)
    assert (row(report)["mean"], row(report)["missing"]) == (pytest.approx(A.mean()), 1)
    assert codes(report) == {"not_finite"}


GRID = {"m[1,1]": [1.0], "m[1,2]": [2.0], "m[2,1]": [4.0], "m[2,2]": [8.0], "s": [0.5], "t": [0.2]}


@pytest.mark.parametrize(
    ("quantities", "options", "expected"),
    [
        (["m[1,*]", "s"], {}, {"m[1,1] - s": 0.5, "m[1,2] - s": 1.5}),
        (["m[2,*]", "m[1,*]"], {}, {"m[2,1] - m[1,1]": 3, "m[2,2] - m[1,2]": 6}),
        (["s", "t", "s + t"], {}, {"s - t": 0.3, "s - (s + t)": -0.2, "t - (s + t)": -0.5}),
        (["m[*,1]", "t"], {"reference": "m[1,1]"}, {"m[2,1] - m[1,1]": 3, "t - m[1,1]": -0.8}),
        (["m"], {"across": 1}, {"m[1,1] - m[2,1]": -3, "m[1,2] - m[2,2]": -6}),
        (
            ["y = s * x + k"],
            {"at": ["x=2,0", "k=1"], "across": "x"},
            {"y[x=2,k=1] - y[x=0,k=1]": 1},
        ),
        (["s", "t"], {"measure": "ratio"}, {"s / t": 2.5}),
        (["s", "t"], {"measure": "lift"}, {"s / t - 1": 1.5}),
        (["s", "t"], {"measure": "odds-ratio"}, {"odds(s) / odds(t)": 4}),
    ],
)
def test_pairs_and_measures(quantities, options, expected):
    report = postsum.contrast(GRID, *quantities, **options)
    assert {r["name"]: r["mean"] for r in report.rows} == pytest.approx(expected)
    assert list(report["name"]) == list(expected)


def test_a_rope_is_inclusive():
    found = row(postsum.contrast({"a": [-2, -1, 0, 1, 2, 3], "b": [0] * 6}, "a", "b", rope=(-1, 1)))
    assert [found[f"p_{side}"] for side in ("below", "inside", "above")] == pytest.approx(
        [1 / 6, 3 / 6, 2 / 6]
    )


def test_ranks_share_ties(run, write):
    file = write("a,b,c\n3,3,1\n0,2,1\n")
    found = run("contrast", file, "--rank", "--json").rows
    assert [list(r.values())[1:] for r in found.values()] == [
        [0.25, 2.25, 1],
        [0.75, 1.25, 0],
        [0, 2.5, 1.5],
    ]
    assert run("contrast", file, "--rank", "--lower-is-better", "--json").rows["c"]["p_best"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["contrast", "beta[1]", "beta[3]", "--measure", "odds-ratio"], "probabilities"),
        (["contrast", "p[1]", "beta[3]", "--measure", "ratio"], "above 0"),
        (["contrast", "sigma"], "nothing to compare"),
        (["contrast", "p", "--across", "verb"], "no dimension"),
        (["contrast", "p", "--rope", "1,0"], "wrong way"),
        (["contrast", "p", "--rank", "--rope", "0,1"], "--rank"),
        (["contrast", "y = sigma * x", "--at", "x=1:3000"], "2,000,000 pairs"),
        (["prob", "p[1] > 0", "--given", "p[1] > 2"], "No draw meets"),
        (["prob", "p[1] > 0", "--given", "sigma"], "single event"),
        (["prob", "sigma", "--classes"], "distinct values"),
        (["summarize", "--stats", "meen"], "mean"),
        (["summarize", "--loss", "linear:0,1"], "above 0"),
        (["summarize", "--level", "1"], "--level"),
        (["summarize", "--level", "50", "--level", "90"], "postsum interval"),
        (["summarize", "--method", "hdr"], "eti, hdi"),
        (["transform", "p", "--apply", "epx"], "exp"),
    ],
)
def test_impossible_requests(run, arguments, words):
    assert run(arguments[0], JUDGMENTS, arguments[1:]).refused(words)


def test_apply_wraps_every_quantity(run, write):
    found = run("transform", write("b_1,b_2\n0,1\n2,1\n"), "b_*", "--apply", "exp", "--json").rows
    assert list(found) == ["exp(b_1)", "exp(b_2)"]
    assert (found["exp(b_1)"]["mean"], found["exp(b_1)"]["at_means"]) == pytest.approx(
        ((1 + np.e**2) / 2, np.e)
    )


def test_overlapping_selections_count_once():
    found = postsum.contrast({"a_x": [2], "b_x": [1]}, "a_*", "*_x", rank=True)
    assert found["p_best"].tolist() == [1, 0]
    assert len(postsum.transform({"a": [2]}, "exp(a)", "a", "exp(a)").rows) == 2


@pytest.mark.parametrize(
    ("quantities", "options", "expected"),
    [
        (["m[1,*]", "y = m[2,*]"], {"apply": "sum"}, {"sum(m[1,*])": 3, "sum(y)": 12}),
        (
            ["d * x", "s"],
            {"let": "d = 2 * s", "at": "x=1,2"},
            {"(d * x)[x=1]": 1, "(d * x)[x=2]": 2, "s": 0.5},
        ),
        (["s * [2, 2]"], {}, {"s * [2, 2][1]": 1, "s * [2, 2][2]": 1}),
    ],
)
def test_rows_with_different_values_have_different_names(quantities, options, expected):
    rows = postsum.transform(GRID, *quantities, **options).rows
    assert [(r["name"], r["mean"], r["at_means"]) for r in rows] == [
        (n, v, v) for n, v in expected.items()
    ]


def test_an_option_may_use_a_name_that_a_quantity_defines():
    found = row(postsum.contrast(GRID, "y = s * x", at="x=0,4", reference="y[x=0]"))
    assert (found["name"], found["mean"]) == ("y[x=4] - y[x=0]", 2)


def test_generated_labels_state_the_event_that_was_computed():
    report = postsum.prob(
        {"k": [1, 3, 4]}, "k < 2", classes=True, given=["k < 2 or k > 3", "k > 0"]
    )
    assert report["name"].tolist() == ["(k < 2) == 0", "(k < 2) == 1"]
    assert report.details["given"] == "(k < 2 or k > 3) and (k > 0)"


def test_a_tie_is_neither_greater_nor_less():
    found = row(postsum.contrast({"a": [1, 1, 2, 0], "b": [1, 1, 1, 1]}, "a", "b"))
    assert (found["p_greater"], found["p_less"]) == (0.25, 0.25)


def test_apply_never_pools_the_points_of_a_grid():
    report = postsum.transform(GRID, "y = k * m[1,*]", at="k=1,10", exclude="y[k=1,1]", apply="sum")
    assert dict(zip(report["name"], report["mean"], strict=True)) == {
        "sum(y)[k=1]": 2,
        "sum(y)[k=10]": 30,
    }

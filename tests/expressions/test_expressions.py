import math

import numpy as np
import pytest
from scipy import special, stats

import postsum
from tests.support import codes, normal, row

ONE_DRAW = {
    "a": [2.0],
    "b_x:y": [3.0],
    ".epred": [0.25],
    "theta.1": [5.0],
    "(Intercept)": [7.0],
    "r[a b,Intercept]": [9.0],
    "v[0]": [1.0],
    "v[1]": [2.0],
    "v[2]": [6.0],
    "m[1,1]": [11.0],
    "m[2,1]": [21.0],
    "m[1,2]": [12.0],
    "m[2,2]": [22.0],
    "w[2]": [30.0],
    "w[0]": [10.0],
    "w[1]": [20.0],
    "t[2:4]": [8.0],
    "gap": [math.nan],
    "who": ["girl"],
}
DRAWS = postsum.load(ONE_DRAW)


def values(*quantities, **options):
    report = postsum.summarize(DRAWS, *quantities, stats="median", **options)
    return {found["name"]: found["median"] for found in report.rows}


def value_of(expression):
    """Beside a variable, since typed numbers alone are not reported."""
    return values("it + 0 * a", let=f"it = {expression}").popitem()[1]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1 * 4", 2),
        ("1 - 2 - 3", -4),
        ("12 / 2 / 3 + .5 + 1e-1", 2.6),
        ("-0.1 < a < 0.1", 0),
        ("1 < a <= 2", 1),
        ("a<-1", 0),
        ("not a > 3 and a > 1", 1),
        ("a > 3 | a > 1 & a < 0", 0),
        ("!(a == 2) || a != 2 && 1", 0),
        ("b_x:y + .epred + theta.1", 8.25),
        ("`(Intercept)` - r[a b,Intercept]", -2),
        ("r['a b', Intercept] + m[ 2 , 1 ]", 30),
        ("t[2:4] + v[0]", 9),
        ("\u22121 * a", -2),
        ('who == "girl"', 1),
        ("'girl' != who", 0),
        ("odds(.epred)", 1 / 3),
        ("plogis(qlogis(.epred))", 0.25),
        ("Phi(a) + probit(.epred)", special.ndtr(2) + special.ndtri(0.25)),
        ("ifelse(a > 1, 5, gap)", 5),
        ("pmax(a, 0, 1) + pmin(a, 0)", 2),
        ("sum(v) + mean(v) + median(v) + max(v, 7) + min(v)", 9 + 3 + 2 + 7 + 1),
        ("a > 0 or gap > 0", 1),
        ("gap > 0 and a < 0", 0),
        ("3 < a < gap", 0),
        ("any([gap, a]) + 2 * all([gap, 0])", 1),
        ("sum(w * [1, 10, 100])", 3210),
        ("sd(v)", math.sqrt(7)),
        ("any(v > 5) + 2 * all(v > 5)", 1),
        ("log_sum_exp(1000 + v)", 1000 + special.logsumexp([1, 2, 6])),
        ("sum(v * [1, 10, 100])", 621),
        ("sum(v[1:2]) + sum(m[*,2])", 42),
        (" + ".join(["a"] * 3000), 6000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_values(expression, expected):
    assert value_of(expression) == pytest.approx(expected)


@pytest.mark.parametrize(
    "expression",
    [
        "gap > 0",
        "not gap > 0",
        "gap > 0 and 1",
        "0 or gap",
        "gap ^ 0",
        "ifelse(gap, 1, 1)",
        "pmax(gap, 1)",
        "any([gap, 0])",
        "all([gap, 1])",
        "1 < a < gap",
        "odds(a)",
    ],
)
def test_nan_never_counts_as_false(expression):
    assert values(expression) == {expression: None}


@pytest.mark.parametrize(
    ("quantities", "expected"),
    [
        (["v"], {"v[0]": 1, "v[1]": 2, "v[2]": 6}),
        (["v[0:1] > 1"], {"v[0] > 1": 0, "v[1] > 1": 1}),
        (["2 * (v[1:2] - mean(v))"], {"2 * (v[1] - mean(v))": -2, "2 * (v[2] - mean(v))": 6}),
        (["s = v + w"], {"s[0]": 11, "s[1]": 22, "s[2]": 36}),
        (["m[*,2] - m[*,1]"], {"m[1,2] - m[1,1]": 1, "m[2,2] - m[2,1]": 1}),
        (["d = m[1,*]", "d[2] + 1"], {"d[1]": 11, "d[2]": 12, "d[2] + 1": 13}),
        (["softmax(0 * v[0:1])"], {"softmax(0 * v[0:1])[0]": 0.5, "softmax(0 * v[0:1])[1]": 0.5}),
        (["(Intercept)", "b_*", "*.1"], {"(Intercept)": 7, "b_x:y": 3, "theta.1": 5}),
    ],
)
def test_arrays_and_their_names(quantities, expected):
    assert values(*quantities) == expected


def test_grids():
    assert values("p = a * x + k", at=["x=0:1:0.5", "k=-0.5"]) == {
        "p[x=0,k=-0.5]": -0.5,
        "p[x=0.5,k=-0.5]": 0.5,
        "p[x=1,k=-0.5]": 1.5,
    }
    assert values("sum(v * x)", at="x=1,2") == {"sum(v * x)[x=1]": 9, "sum(v * x)[x=2]": 18}
    assert values("q[x=2,1] - q[x=1,1]", let="q = v * x", at="x=1,2").popitem()[1] == 2
    assert list(values("x + 0", at="x=0:0.3:0.1"))[-1] == "(x + 0)[x=0.3]"


def test_selection_options():
    assert list(values(match="^[vw]", exclude=["w", "v[1]"])) == ["v[0]", "v[2]"]
    assert "who" not in values()


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("1 + thetta.1", ["no variable thetta.1", "    ^^^^^^^^", "theta.1?"]),
        ("exq(a)", ["no function exq", "exp"]),
        ("a = 0", ["exists already", "=="]),
        ("2 * a = 0", ["=="]),
        ("mean(a < 0)", ["prob", "summarize"]),
        ("v + m", ["same labels"]),
        ("v + [1, 2]", ["same labels"]),
        ("v[3]", ["no label '3'", "0, 1, 2"]),
        ("v[1:5]", ["no label"]),
        ("m[1]", ["takes 2 labels"]),
        ("mean(m, 1)", ["not an axis"]),
        ("sd(m, -1)", ["not an axis"]),
        ("3 > 300", ["typed numbers alone", "`3`"]),
        ("a[1]", ["single value"]),
        ("(a + 1", ["Expected ')'"]),
        ("a b", ["Expected an operator"]),
        ("a $ 1", ["'$'"]),
        ("log(a, 2)", ["1 argument"]),
        ("who + 1", ["holds text"]),
        ('who == "gril"', ["girl?"]),
        ('a == "2"', ["holds numbers"]),
        ("__import__('os')", ["no function __import__"]),
        ("exp('a')", ["class label"]),
        ("nothing*", ["No variable matches"]),
        ("normal_lpdf(0, 0, -a)", ["sigma must be above 0"]),
        ("(" * 500 + "a" + ")" * 500, ["limit of 150 levels"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_point_and_suggest(expression, words):
    with pytest.raises(postsum.PostsumError) as error:
        values(expression)
    assert all(word in str(error.value) for word in words)


@pytest.mark.parametrize(
    ("at", "words"),
    [
        ("a=1", "has a variable"),
        ("x=1:0:1", "cannot be"),
        ("x=0:1:0", "cannot be"),
        ("x=1,1", "twice"),
        ("x=0:1:1e-12", "limit"),
    ],
)
def test_bad_grids(at, words):
    with pytest.raises(postsum.PostsumError, match=words):
        values("a", at=at)


def test_definitions_that_double_are_computed_once():
    lets = ["d0 = a", *(f"d{n} = d{n - 1} + d{n - 1}" for n in range(1, 61))]
    assert values("d60", let=lets) == {"d60": 2.0**61}


def test_the_deepest_allowed_expressions_run():
    assert values("abs(" * 140 + "a" + ")" * 140).popitem()[1] == 2
    with pytest.raises(postsum.PostsumError, match="levels of nesting"):
        values("a", let=["d0 = a", *(f"d{n} = d{n - 1} + 1" for n in range(1, 900))])


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("normal_lpdf([1.2, 0.7] | a, 3)", stats.norm(2, 3).logpdf([1.2, 0.7]).sum()),
        ("lognormal_lpdf(v, 1, a)", stats.lognorm(2, scale=math.e).logpdf([1, 2, 6]).sum()),
        ("student_t_lpdf(1, 4, a, 3)", stats.t(4, 2, 3).logpdf(1)),
        ("cauchy_lpdf(1, a, 3)", stats.cauchy(2, 3).logpdf(1)),
        ("gamma_lpdf(1.5, 3, a)", stats.gamma(3, scale=0.5).logpdf(1.5)),
        ("exponential_lpdf(1.5, a)", stats.expon(scale=0.5).logpdf(1.5)),
        ("beta_lpdf(.epred, a, 5)", stats.beta(2, 5).logpdf(0.25)),
        ("binomial_lpmf(7, 10, .epred)", stats.binom(10, 0.25).logpmf(7)),
        ("binomial_lpmf(0, 10, 0)", 0),
        ("bernoulli_lpmf([1, 0, 0], .epred)", math.log(0.25 * 0.75**2)),
        ("bernoulli_logit_lpmf(1, a)", math.log(special.expit(2))),
        ("poisson_lpmf(3, a)", stats.poisson(2).logpmf(3)),
    ],
)
def test_log_densities_match_scipy(call, expected):
    assert value_of(call) == pytest.approx(expected)


@pytest.mark.parametrize(
    "call",
    [
        "binomial_lpmf(11, 10, .5)",
        "poisson_lpmf(1.5, a)",
        "gamma_lpdf(-1, a, a)",
        "beta_lpdf(a, 1, 1)",
        "lognormal_lpdf(0, 0, 1)",
    ],
)
def test_outside_the_support_the_likelihood_is_zero(call):
    assert value_of(f"exp({call})") == 0


def test_reductions_span_blocks():
    x = normal(size=(3000, 3000))
    report = postsum.summarize({"x": x}, "median(x)", "sd(x)", "max(softmax(x))", stats="mean")
    expected = np.median(x, axis=1), x.std(axis=1, ddof=1), special.softmax(x, axis=1).max(axis=1)
    assert report["mean"] == pytest.approx([within.mean() for within in expected])


def test_a_nan_that_does_not_reach_the_event_is_neither_skipped_nor_noticed():
    x = normal()
    report = postsum.prob({"x": x}, "x < 0 or log(x) > 0", skip_missing=True)
    assert (row(report)["probability"], codes(report)) == (np.mean((x < 0) | (x > 1)), set())


def test_a_derived_quantity_gets_notices():
    report = postsum.summarize({"x": normal()}, "log(x)")
    assert (row(report)["mean"], codes(report)) == (None, {"not_finite"})


def test_two_names_for_one_quantity_each_name_their_magnitude():
    report = postsum.prob({"x": normal()}, "d > 0", "e > 1", let=["d = 2 * x", "e = d"])
    assert report["quantity"].tolist() == ["d", "e"]

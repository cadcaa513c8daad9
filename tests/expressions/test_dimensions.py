"""What xarray cannot vouch for: unnamed and ragged dimensions, data, names and errors."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

import postsum
from tests.expressions.support import computed, firsts, fit_of
from tests.support import generator, normal

SQUARE = np.array([[1.0, 2, 4], [10, 20, 40], [100, 200, 400]])
WEEKS = ["2025-01-06", "2025-01-13", "2025-01-20"]
FIT = fit_of(
    a=[2],
    m=[SQUARE],
    wide=[SQUARE[:2]],
    v=[[1, 2, 3]],
    zero=([[5, 6, 7, 8]], {"obs": range(4)}),
    jumbled=([[3, 1, 4, 2]], {"_": [3, 1, 4, 2]}),
    sales=([SQUARE[:, :2]], {"date": WEEKS, "region": ["EU", "US"]}),
    base=([[7, 3]], {"region": ["US", "EU"]}),
    other=([[1, 2]], {"market": ["EU", "US"]}),
    r=([[[1, 10], [2, 20]]], {"_0": ["ann", "bo, jr"], "_1": ["Intercept", "Days"]}),
    hourly=([[1, 2, 4]], {"time": ["2025-01-06T10:00", "2025-01-06T11:00", "2025-01-07T10:00"]}),
)
DATA = {
    "subj": ["bo, jr", "ann", "ann", "bo, jr"],
    "env": ["neg", "plain", "neg", "neg"],
    "Days": [0, 1, 2, 3],
    "k": [3, 1, 1, 2],
    "flag": [True, False, True, True],
    "gap": [1, None, 2, 3],
    "jump": [2, 3, 1],
    "N": 4,
    "none": [],
}


def values(*statements, **options):
    return list(firsts(FIT, *statements, data=DATA, **options).values())


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("m - m[1,*]", SQUARE - SQUARE[0]),
        ("m - m[*,1]", SQUARE - SQUARE[:, :1]),
        ("m / sum(m, over=2)", SQUARE / SQUARE.sum(axis=1, keepdims=True)),
        ("m[1,*] + m[*,1]", SQUARE[0] + SQUARE[:, 0]),
        ("m - sum(m, by=[2, 1])", 0 * SQUARE),
        ("wide * v", SQUARE[:2] * [1, 2, 3]),
        ("wide * [1, 0]", SQUARE[:2] * [[1], [0]]),
        ("sales - base", SQUARE[:, :2] - [3, 7]),
        ("base - other", [5, 2]),
        ("softmax(wide, over=2)", special.softmax(SQUARE[:2], axis=1)),
        ("cor(m, m^2, over=1)", [np.corrcoef(c, c**2)[0, 1] for c in SQUARE.T]),
        ("any(m > 30, by=1) + all(m > 3, by=1)", [0, 2, 2]),
        ("cumsum(jumbled)", [6, 1, 10, 3]),
        ("diff(jumbled^2)", [5, 7, 3]),
        ("labels(zero, obs) * zero", [0, 6, 14, 24]),
        ('sum(sales * (labels(sales, region) == "US"))', [222]),
        ("sales[date=2025-01-01:2025-01-14, region=US]", [2, 20]),
        ("sales[region=EU, 2025-01-13]", [10]),
        ("sum(sales[region=EU:US], by=date)[2025-01-20]", [300]),
        ("hourly[time=2025-01-06:2025-01-06]", [1, 2]),
        ("hourly[2025-01-06T11:00:2025-01-07T10:00]", [2, 4]),
        ("atan2(a, v) + sin(a) * cos(a)", np.arctan2(2, [1, 2, 3]) + np.sin(2) * np.cos(2)),
        ("normal_lpdf(wide | 0, 50, over=2)", stats.norm(0, 50).logpdf(SQUARE[:2]).sum(axis=1)),
        ("r[subj,Intercept] + r[subj,Days] * Days", [2, 11, 21, 62]),
        ('r["bo, jr",*]', [2, 20]),
        ("v[jump[k]] + m[1,jump[k]]", [2, 4, 4, 7]),
        ("sum((a * Days)[3:4], by=subj)", [4, 6]),
        ("m[k,k]", [400, 1, 1, 20]),
        ("sum(wide[*,k], over=2)", [8, 80]),
        ("zero[flag]", [6, 5, 6, 6]),
        ("zero * Days + jumbled * k", [3, 8, 17, 32]),
        ("sum(zero, by=env)", [20, 6]),
        ("sum(zero - Days, over=row) / N", [5]),
        ("sum(a * Days, by=[subj, env])", [6, 2, 4]),
        ('sum(flag * (env != "plain"))', [3]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values(expression, expected):
    assert values(expression) == pytest.approx(np.ravel(expected))


@pytest.mark.parametrize(
    ("statements", "at", "expected"),
    [
        (
            ["d = sum(a * k, by=[flag, k])"],
            [],
            {"d[TRUE,3]": 6, "d[FALSE,1]": 2, "d[TRUE,1]": 2, "d[TRUE,2]": 4},
        ),
        (
            ["late = Days > 1", "sum(k, by=late)"],
            [],
            {"sum(k, by=late)[0]": 4, "sum(k, by=late)[1]": 3},
        ),
        (['n = sum(a * (env == "neg"))'], ["env=plain,neg"], {"n[env=plain]": 0, "n[env=neg]": 8}),
        (['n = sum(env == "new")'], ["env=new"], {"n[env=new]": 4}),
        (["n = sum(k * flag)"], ["flag=FALSE,TRUE"], {"n[flag=FALSE]": 0, "n[flag=TRUE]": 7}),
        (["e = r[s,Days]"], ['s="bo, jr",ann'], {"e[s=bo, jr]": 20, "e[s=ann]": 10}),
        (["e = sales[d,EU]"], ["d=2025-01-13"], {"e[d=2025-01-13]": 10}),
        (["e = a * x + w", "d = e[x=2] - e[x=1.0]"], ["x=1,2", "w=5"], {"d[w=5]": 2}),
        (["e = v * x", "mean(e, over=x)[2]"], ["x=1,2"], {"mean(e, over=x)[2]": 3}),
        (["e = a * x", "sum(e[*])"], ["x=1,2"], {"sum(e[*])": 6}),
        (["diff(a * x)"[:-1] + ", over=x)"], ["x=1,4"], {"diff(a * x, over=x)[x=4]": 6}),
    ],
)
def test_names_of_rows(statements, at, expected):
    assert firsts(FIT, *statements, at=at, data=DATA) == expected


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("m + v", ["dimension 1 or 2"]),
        ("v + zero", ["same labels"]),
        ("sales + other", ["same labels", "(by market)"]),
        ("m - m[1,1:2]", ["same labels"]),
        ("sum((zero * k)[1:2], by=env)", ["same labels"]),
        ("sum(none)", ["no elements"]),
        ('env > "neg"', ["== or !="]),
        ("v * k", ["same labels", "u[subj]"]),
        ("mean(sales, over=regoin)", ["no dimension 'regoin'", "Did you mean region?", "^^^"]),
        ("sales[regoin=EU]", ["no dimension 'regoin'", "Did you mean region?"]),
        ("sales[region=EUR]", ["no label 'EUR' in dimension region", "Did you mean EU?"]),
        ("sales[region=EU,region=US]", ["twice"]),
        ("mean(m, over=0)", ["Its dimensions are: 1, 2."]),
        ("mean(m, axis=1)", ["over="]),
        ("mean(m, over=1, by=2)", ["cannot be combined"]),
        ("mean(m, over=[1, 1])", ["twice"]),
        ("var(m, 1)", ["not an axis", "over=1"]),
        ("quantile(m, 90)", ["from 0 to 1"]),
        ("cumsum(m)", ["one dimension", "over=2"]),
        ("cor(v, a)", ["single value"]),
        ("mean(zero, by=envv)", ["Did you mean env?"]),
        ("mean(zero, over=env)", ["by=env"]),
        ("mean(zero, by=zero)", ["same in every draw"]),
        ("mean(zero, by=Days > 1)", ["--let"]),
        ("a * env", ["env holds text", 'env == "neg"']),
        ('env == "negg"', ["nowhere in env", "Did you mean neg?"]),
        ('k == "3"', ["holds numbers"]),
        ("a * gap", ["1 missing value", "gap[2]"]),
        ("a * Dayz", ["no variable or column Dayz", "Did you mean Days?"]),
        ("v[Days]", ["no label '0'", "Days[1] asks for"]),
        ("r[sub,Days]", ["no label 'sub'", "Did you mean subj?"]),
        ("v[a]", ["from draw to draw"]),
        ("sum(`nothing*`)", ["No variable matches"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_point_and_give_the_cure(expression, words):
    with pytest.raises(postsum.PostsumError) as error:
        values(expression)
    assert all(word in str(error.value) for word in words), error.value


@pytest.mark.parametrize(
    ("at", "words"),
    [
        ("env=neg,plian", "Did you mean plain"),
        ("k=one,two", "holds numbers"),
        ("x=a,,b", "cannot be"),
    ],
)
def test_bad_levels(at, words):
    with pytest.raises(postsum.PostsumError, match=words):
        values('sum(env == "neg")', at=[at])


def test_a_name_in_both_the_data_and_the_fit_needs_the_same_values():
    assert firsts(FIT, "s = sum(v * a)", data={"v": [1, 2, 3], "m": [0, 0, 0]}) == {"s": 12}
    for different in ([1, 2, 4], [1, 2], ["x", "y", "z"]):
        with pytest.raises(postsum.PostsumError, match="Both the data and the fit have v"):
            firsts(FIT, "v", data={"v": different})


def test_a_pattern_in_backticks_is_an_array():
    draws = {"V2": [2.0], "V1": [1.0], "b[Days Subject:8]": [3.0], "b[Days Subject:9]": [5.0]}
    quantities = "sum(`V*` * [1, 10])", "`b[Days Subject:*]`[s] + 0", "mean(`b[Days Subject:*]`)"
    report = postsum.summarize(draws, *quantities, data={"s": [9]}, stats="mean")
    assert report["mean"].tolist() == [21, 5, 4]


def test_a_long_file_pairs_in_the_order_of_its_rows():
    long = {"x": [3, 2, 1] * 30, ".row": [1, 2, 3] * 30, ".draw": np.repeat(np.arange(1, 31), 3)}
    draws = pl.DataFrame(long | {".epred": np.tile([30, 20, 10], 30) + normal(size=90) / 100})
    same = ".epred - y", ".epred - [30, 20, 10]", ".epred - 10 * x", ".epred[k] - 10 * k"
    report = postsum.summarize(draws, *same, data={"y": [30, 20, 10], "k": [1, 3, 2]})
    assert report["mean"] == pytest.approx(np.zeros(12), abs=0.1)


def test_ragged_arrays():
    draws = postsum.load({"p[a,1]": [1.0], "p[b,1]": [2.0], "p[b,2]": [5.0], "q[2,1]": [1.0]})
    found = postsum.summarize(draws, "m = mean(p, by=1)", "d = p - p[b,*]", stats="mean").rows
    expected = {"m[a]": 1, "m[b]": 3.5, "d[a,1]": -1, "d[b,1]": 0, "d[b,2]": 0}
    assert {row["name"]: row["mean"] for row in found} == expected
    with pytest.raises(postsum.PostsumError, match="no element"):
        postsum.summarize(draws, "p[g,k]", data={"g": ["a"], "k": [2]})


@pytest.mark.parametrize("threads", [1, 3])
def test_groups_that_span_blocks(threads):
    x, sizes = 1e6 + normal(size=(1500, 3600)), [3000, 1, 200, 200, 199]
    groups = generator().permutation(np.repeat(np.arange(5), sizes))
    fit, order = fit_of(threads, x=x), list(dict.fromkeys(groups))
    references = {
        "var({}, by=g)": lambda v: stats.tvar(v, axis=1) if v.shape[1] > 1 else v[:, 0] * np.nan,
        "quantile({}, 0.9, by=g)": lambda v: np.quantile(v, 0.9, axis=1),
        "log_sum_exp({}, by=g)": lambda v: special.logsumexp(v, axis=1),
    }
    for form, reference in references.items():
        found = list(computed(fit, form.format("x"), data={"g": groups}).values())
        np.testing.assert_allclose(found, [reference(x[:, groups == g]) for g in order], 1e-9)
    running = list(computed(fit, "cumsum(x)").values())
    np.testing.assert_allclose(running, x.cumsum(axis=1).T, 1e-12)

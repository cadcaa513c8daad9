"""Labels, an interval as one column, fixed decimals, and a report in a notebook."""

import base64
import csv
import io
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import postsum
from postsum.quantities.glossary import Glossary
from postsum.read.given_labels import typed_labels
from postsum.write.markup import latex_text
from tests.support import JUDGMENTS, normal

HOSTILE = r"a|b_c $1$ 5% & <i>[x](y)\ "[:-1]
LABELS = {"a": "A", "p[1]": "One", "q": "Q", "a - b": "Gap", "sd": "Spread", "1": "Never"}
LABELS |= {"log(b)": "Log B", "s": "x + y", "env[plain]": "Plain", "dose": "Dose", "m n": "MN"}


def cells(html):
    root = ElementTree.fromstring(f"<p>{html.replace('&dagger;', '!')}</p>")
    return [["".join(cell.itertext()) for cell in row] for row in root.iter("tr")]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("p[ 1 ]", "One"),
        ("p[1] - p[2]", "One - p[2]"),
        ("odds(p[1]) / odds(a)", "odds(One) / odds(A)"),
        ("a-b", "Gap"),
        ("c - a - b", "c - A - b"),
        ("(a - b) / c", "Gap / c"),
        ("exp(a - b)", "exp(A - b)"),
        ("log(b) - log(c)", "Log B - log(c)"),
        ("sd(a) > sd", "sd(A) > Spread"),
        ("1 - aa + a:c + a.d", "1 - aa + a:c + a.d"),
        ('k == "a"', 'k == "a"'),
        ("2 * s", "2 * (x + y)"),
        ("q[env=plain,dose=2,1]", "Q (Plain, Dose = 2, Never)"),
        ("p[fit=one,1] - a[fit=two]", "One (one) - A (two)"),
        ("t[env=other,x=2]", "t[env=other,x=2]"),
        ("r[plain,z]", "r[Plain, z]"),
        ("t[plain,z]", "t[plain,z]"),
        ("(m n) - `a`", "MN - A"),
    ],
)
def test_labels_go_where_their_names_are(name, label):
    assert Glossary(LABELS, {}).of(name, {"r": ["env", ""]}) == label


@pytest.mark.parametrize(
    ("name", "label"),
    [("y[x=1]", "n = 10"), ("a == b", "Same"), ("a >= 0", "<b>"), ("r[(3,6],a]", "R"), ("a", "=1")],
)
def test_a_name_and_a_label_may_both_hold_an_equals_sign(name, label):
    assert typed_labels([f"{name}={label}"]) == {name: label}


def test_a_label_stays_text_in_every_format(run):
    def shown(format):
        return run("summarize", JUDGMENTS, "p", "--label", f"p[1]={HOSTILE}", "--format", format)

    assert HOSTILE in shown("table").out and HOSTILE in shown("text").out
    assert f"\n{latex_text(HOSTILE)} & " in shown("latex").out
    assert cells(MarkdownIt().enable("table").render(shown("markdown").out))[1][0] == HOSTILE
    assert cells(shown("html").out)[1][0] == HOSTILE
    assert list(csv.reader(io.StringIO(shown("csv").out)))[1][:2] == ["p[1]", HOSTILE]
    assert [row["label"] for row in shown("json").rows.values()] == [HOSTILE, "p[2]", "p[3]"]


def test_sentences_use_labels_throughout(run, write):
    file = write("\ufeffLabel;Name\nNone;p[1]\n007;p[2]\nUnused;w\n;p[3]\n".encode(), "labels.csv")
    out = run("contrast", JUDGMENTS, "p", "--labels", file, "--format", "text").out
    assert "None - 007 has" in out and "that 007 exceeds p[3] is" in out
    arguments = "p[2] < p[1]", "--given", "p[1] > 0.7", "--labels", file, "--format", "text"
    assert "p[" not in run("prob", JUDGMENTS, *arguments).out.splitlines()[0]


def test_labels_change_neither_marks_nor_gates_nor_baselines(run):
    arguments = "summarize", JUDGMENTS, "p", "--min-ess", "1e6", "--stats", "mean"
    run(*arguments, "--label", "p[1]=Old", "-o", "old.json")
    gated = (*arguments, "--label", "p[1]=New", "--baseline", "old.json", "--allow", "all")
    assert re.search(r"^New !", run(*gated).out, re.M)
    assert run(*gated, "--require", "shift == 0").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--label", "sigmaa=S"], "Did you mean sigma"),
        (["--label", "sigma"], "a name, = and a label"),
        (["--labels", "comma.csv"], "Line 2"),
        (["--labels", "twice.csv"], "second label"),
        (["--labels", "bare.csv"], "name and label"),
        (["--labels", "absent.csv"], "Cannot read --labels"),
        (["--labels", "twice.csv", "-o", "twice.csv"], "twice.csv"),
        (["--decimals", "2", "--digits", "2"], "--digits has no use"),
    ],
)
def test_mistakes_are_refused(run, write, arguments, words):
    write("name,label\np[1,2],A\n", "comma.csv")
    write("name,label\np,A\np,B\n", "twice.csv")
    write("p,A\n", "bare.csv")
    assert run("summarize", JUDGMENTS, "sigma", arguments).refused(words)


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_an_interval_is_one_column_for_people_and_two_for_programs(format):
    x = normal() + 0.5
    report = postsum.summarize({"x": x}, stats="interval,median", level=0.9, decimals=3)
    lower, upper = np.quantile(x, [0.05, 0.95])
    assert f"[{lower:.3f}, {upper:.3f}]" in postsum.render(report, format)
    assert list(report.rows[0]) == ["name", "lower", "upper", "median"]


def test_a_joined_interval_keeps_its_ends_on_their_side_of_zero():
    x = normal() - np.quantile(normal(), 0.025) - 0.00004
    report = postsum.summarize({"x": x, "y": np.where(x > 3, np.inf, x)}, stats="interval")
    (_, x_cell), (_, y_cell) = cells(postsum.render(report, "html"))[1:]
    assert x_cell.startswith("[-0.00004")
    assert y_cell.endswith(", inf]")


@given(st.integers(1, 6), st.floats(-8, 8))
def test_decimals_are_the_same_down_a_column(decimals, power):
    draws = {"x": normal(size=400) * 10**power, "y": normal(1, 400) + 3}
    report = postsum.summarize(draws, stats="mean,sd,ess_bulk")
    rows = cells(postsum.render(report, "html", decimals=decimals))[1:]
    for (_, mean, sd, ess), x in zip(rows, draws.values(), strict=True):
        assert (mean, sd) == (f"{x.mean():z.{decimals}f}", f"{x.std(ddof=1):.{decimals}f}")
        assert ess.strip("!").isdigit()


def test_decimals_round_no_probability_to_a_certainty():
    events = "x > 3.2", "x < 3.2", "x < 9", "x > 0"
    report = postsum.prob({"x": normal()}, events, stats="probability", decimals=2)
    shown = [row[1] for row in cells(report._repr_html_())[1:]]
    assert shown == ["<0.01", ">0.99", ">0.99", f"{np.mean(normal() > 0):.2f}"]
    assert "4000 of 4000" in postsum.render(report, decimals=5)
    assert not {"0", "1"} & {
        row[1] for row in cells(postsum.render(report, "html", decimals=0))[1:4]
    }


@given(st.sampled_from([postsum.summarize, postsum.contrast]), st.integers(1, 45), st.floats(-4, 4))
def test_a_default_table_has_two_panels_at_most_and_keeps_an_interval_whole(command, size, power):
    draws = {name * size: normal(seed, 400) * 10**power for seed, name in enumerate("ab")}
    table = postsum.render(command(draws), width=80)
    assert table.count("\n\n") <= 2  # one after each panel
    assert re.search(r"median +sd +lower +upper", table)


def test_a_report_prints_and_shows_with_its_notices():
    report = postsum.summarize({"$x$<b>": np.sort(normal())}, chains=4, require="mean > 9")
    assert str(report).startswith(postsum.render(report).rstrip())
    for text in (str(report), repr(report), report._repr_html_()):
        assert "R-hat is above" in text and "Requirement not met" in text
    assert cells(report._repr_html_())[1][0].startswith("$x$<b>")
    assert "mathjax_ignore" in report._repr_html_()
    assert report._repr_png_() is None


def test_a_notebook_shows_the_start_of_a_long_report():
    report = postsum.summarize({"x": normal(size=(400, 250))}, stats="mean")
    assert len(cells(report._repr_html_())) == 201
    assert "50 more rows" in report._repr_html_()
    assert "x[250]" in str(report) and "x[250]" not in repr(report)


def test_a_plot_shows_in_a_notebook_with_or_without_matplotlib(monkeypatch):
    draws = {"<x>": np.sort(normal())}
    report = postsum.plot(draws, chains=4, no_caption=True)
    assert report._repr_png_().startswith(b"\x89PNG")
    assert base64.b64encode(report._repr_png_()).decode() in report._repr_html_()
    assert "R-hat is above" in report._repr_html_()
    monkeypatch.setattr("postsum.write.plots.files.find_spec", lambda name: None)
    assert "<pre>&lt;x&gt;" in postsum.plot(draws)._repr_html_()


def test_to_pandas_needs_pandas_alone(monkeypatch):
    pytest.importorskip("pandas")
    report = postsum.summarize({"x": normal(), "c": np.ones(4000)}, label={"x": "X"})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    frame = report.to_pandas()
    assert frame["label"].tolist() == ["X", "c"]
    assert frame["mean"].tolist() == pytest.approx([normal().mean(), 1])
    assert frame["rhat"].isna().tolist() == [False, True]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(postsum.PostsumError, match="pip install pandas"):
        report.to_pandas()


def test_tidy_columns_follow_the_name_and_take_the_labels_of_their_levels():
    draws, labels = {"p[a]": normal(), "p[b]": normal(1)}, {"a": "Ay", "dim_1": "Arm"}
    report = postsum.contrast(draws, "p", across=1, tidy=True, stats="median", labels=labels)
    assert list(report.rows[0]) == ["name", "label", "variable", "dim_1", "median"]
    headings, row = cells(postsum.render(report, "html"))
    assert (headings[2], row[2], report["dim_1"][0]) == ("Arm", "Ay - b", "a - b")

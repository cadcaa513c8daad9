import csv
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

import postsum
from postsum import numbers
from postsum.write.markup import latex_text
from tests.support import JUDGMENTS, ODD_NAMES, SCHOOL, SHOWN_NAMES, as_csv, normal

COMMANDS = {
    "summarize": ["summarize", *JUDGMENTS, "p", "lp__", "1 / u[3]"],
    "interval": ["interval", *JUDGMENTS, "sigma", "--level", "50", "--level", "89"],
    "prob": ["prob", *JUDGMENTS, "p[2] < p[1]", "p[1] > 0.99"],
    "contrast": ["contrast", *JUDGMENTS, "p", "--reference", "p[1]", "--rope", "-0.05,0.05"],
    "rank": ["contrast", *JUDGMENTS, "p", "--rank"],
    "transform": ["transform", *JUDGMENTS, "odds = odds(p[1])"],
    "update": ["update", SCHOOL, "--prior", "prior", "--likelihood", "trousers"],
    "check": ["check", *JUDGMENTS, "--min-ess", "1000"],
}


@pytest.fixture
def odd(write):
    return write(as_csv(**{name: normal(seed) for seed, name in enumerate(ODD_NAMES)}))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("format", ["table", "markdown", "latex", "text"])
def test_layout_for_people(run, snapshot, command, format):
    out = run(COMMANDS[command], "--format", format).out
    assert out == snapshot
    assert format != "table" or max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_layout_for_programs(run, write, snapshot, format):
    assert run("summarize", write("a,b\n1,2\n3,NA\n"), "--format", format).out == snapshot


@pytest.mark.parametrize("command", COMMANDS)
def test_json_lines_and_csv_are_the_rows_of_the_json(run, command):
    rows = run(COMMANDS[command], "--json").report["results"]
    assert [
        json.loads(line) for line in run(COMMANDS[command], "--format", "jsonl").out.splitlines()
    ] == rows
    table = csv.DictReader(io.StringIO(run(COMMANDS[command], "--format", "csv").out))
    for cells, row in zip(table, rows, strict=True):
        assert {
            k: None if row[k] is None else type(row[k])(cell) for k, cell in cells.items()
        } == row


def test_names_stay_text(run, odd):
    assert list(run("summarize", odd, "--json").rows) == ODD_NAMES
    for format in ("table", "text"):
        out = run("summarize", odd, "--format", format).out
        assert all(name in out for name in SHOWN_NAMES)
    cells = [
        row[0] for row in csv.reader(io.StringIO(run("summarize", odd, "--format", "csv").out))
    ]
    assert cells[1:] == [f"'{name}" if name[0] == "=" else name for name in SHOWN_NAMES]
    html = MarkdownIt().enable("table").render(run("summarize", odd, "--format", "markdown").out)
    assert [row[0].text for row in ElementTree.fromstring(f"<p>{html}</p>").iter("tr")][
        1:
    ] == SHOWN_NAMES
    assert "\x1b" not in run("summarize", odd, "\x1b[31mrod").err


def test_latex_escapes():
    assert (
        latex_text("[a]_b $%&<\\ θ--")
        == r"{[}a{]}\_b \$\%\&\textless{}\textbackslash{} $\theta$-{}-"
    )


@pytest.mark.parametrize("width", [40, 80])
def test_nothing_is_cut_and_decimals_line_up(width):
    name = "a_very_long_name_" * 2
    report = postsum.summarize({name: 12345.678 + normal() / 50, "b": normal(1)}, chains=4)
    table = postsum.render(report, width=width)
    assert name in table
    assert max(map(len, table.splitlines())) <= width
    first, second = [line for line in table.splitlines() if re.search(r"\d\.\d", line)][:2]
    assert "12345.678" in first
    assert first.index(".") == second.index(".")


@pytest.mark.parametrize(("rhat", "shown"), [(1.014, "1.014!"), (1.0102, "1.0102!")])
def test_a_high_rhat_is_not_rounded_away(rhat, shown):
    report = postsum.summarize({"x": np.append(normal(size=3000), normal(1, 1000) + 1)}, chains=4)
    report["rhat"][0] = rhat
    table = postsum.render(report)
    assert shown in table
    assert "! high R-hat" in table


def test_documents_show_the_digits_that_the_error_supports():
    def shown(size, **options):
        report = postsum.summarize({"x": 5 + normal(size=size)}, stats="mean")
        return postsum.render(report, "markdown", **options).splitlines()[2].split("|")[2].strip()

    assert [len(shown(400)), len(shown(40_000)), len(shown(400, digits=5))] == [3, 4, 6]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.share(0.99975, 3), "0.9998"),
        (numbers.share(0.00004, 2), "0.00004"),
        (numbers.share(0.0005, 3), "0.0005"),
        (numbers.share(0.9999, 3), "0.9999"),
        (numbers.on_its_side("0.00", -0.0004, [0]), "-0.0004"),
        (numbers.to_place(-0.0004, -2), "0.00"),
        (numbers.to_place(1.234e-18, -20), "1.23e-18"),
        (numbers.significant(0.09996, 2), "0.10"),
        (numbers.from_log(-5000, 3), "3.37e-2172"),
    ],
)
def test_rounding(text, expected):
    assert text == expected

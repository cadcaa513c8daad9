"""Both front ends are made from one declaration, and honour or refuse every option."""

import inspect
import re

import pytest

import postsum
from postsum.commands import COMMANDS
from tests.support import JUDGMENTS, SCHOOL

SHELL_ONLY = {"help", "json", "quiet"}


@pytest.mark.parametrize("command", COMMANDS)
def test_python_has_the_options_of_the_command_line(run, command):
    flags = re.findall(r"^  (?:-\w, )?--([a-z-]+)", run(command, "--help").out, re.M)
    keywords = list(inspect.signature(getattr(postsum, command)).parameters)[2:]
    assert {flag.replace("-", "_") for flag in flags} - SHELL_ONLY == {
        keyword.rstrip("_").replace("roles", "role") for keyword in keywords
    } - {"by_chain"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", JUDGMENTS, "--method", "hdi"], "--method"),
        (["plot", JUDGMENTS, "--require", "median > 0"], "--require"),
        (["contrast", JUDGMENTS, "p", "--rank", "--level", "90"], "--level"),
        (["contrast", JUDGMENTS, "p", "--lower-is-better"], "--rank"),
        (
            ["update", SCHOOL, "--prior", "1", "--likelihood", "trousers", "--level", "90"],
            "--level",
        ),
        (["check", JUDGMENTS, "--stats", "mean"], "status"),
        (["summarize", JUDGMENTS, "--min-ess", "-1"], "from 0"),
        (["summarize", JUDGMENTS, "--max-rhat", "nan"], "from 1"),
        (["summarize", JUDGMENTS, "--max-divergences", "1.5"], "1%"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(run, arguments, words):
    assert run(*arguments).refused(words)


def test_python_refuses_them_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for function, option in (
        (postsum.plot, "require"),
        (postsum.load, "match"),
        (postsum.prob, "json"),
    ):
        with pytest.raises(TypeError, match=option):
            function(JUDGMENTS, **{option: "p"})
    with pytest.raises(postsum.PostsumError, match="nothing is printed"):
        postsum.transform(JUDGMENTS, "p", save="-")
    with pytest.raises(postsum.PostsumError, match="--warmup"):
        postsum.summarize(postsum.load(JUDGMENTS), warmup=10)
    assert not list(tmp_path.iterdir())


def test_python_writes_the_files_that_the_command_line_does(run, tmp_path):
    run("check", JUDGMENTS, "-o", "shell.md", "--junit", "shell.xml")
    postsum.check(JUDGMENTS, output="python.md", junit=tmp_path / "python.xml")
    for kind in ("md", "xml"):
        assert (tmp_path / f"python.{kind}").read_text() == (tmp_path / f"shell.{kind}").read_text()


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        (["interval", "sigma", "--stats", "upper,mean"], "upper,mean"),
        (["interval", "sigma", "--stats", "upper", "--level", "50,90"], "upper,level"),
        (["prob", "sigma > 0.3", "--stats", "mean,probability"], "mean,probability"),
        (["contrast", "p", "--stats", "median,p_greater,q10"], "median,p_greater,q10"),
        (["contrast", "p", "--rank", "--stats", "p_best,rhat"], "p_best,rhat"),
        (["transform", "exp(sigma)", "--stats", "at_means,mad"], "at_means,mad"),
        (["update", "sigma", "--likelihood", "p[1]", "--stats", "prior_mean"], "prior_mean"),
        (["check", "--stats", "status"], "status"),
        (["summarize", "p", "--stats", "sd", "--require", "mean > 0"], "sd"),
        (["summarize", "p", "--stats", "sd", "--skip-missing"], "sd,missing"),
    ],
)
def test_stats_picks_the_fields_of_every_command(run, arguments, fields):
    command, *rest = arguments
    assert run(command, JUDGMENTS, rest, "--format", "csv").out.startswith(f"name,{fields}\n")
    for format in ("table", "text", "markdown"):
        assert run(command, JUDGMENTS, rest, "--format", format).status == 0


@pytest.mark.parametrize("name", ["count", "lower", "level", "status", "mean", "p_best", "a_"])
def test_a_quantity_may_have_any_name(run, write, name):
    file = write(f"h,w,{name}\nA,1,2.75\nB,3,-3.5\n")
    arguments = ["update", file, name, "--prior", "w", "--likelihood", "w"]
    assert run(arguments, "-o", "old.json").status == 0
    found = run(arguments, "--baseline", "old.json", "--json").rows["A"]
    assert (found[name], found[f"baseline_{name}"], "shift" in found) == (2.75, 2.75, False)
    for format in ("table", "markdown", "latex"):
        assert "2.75" in run(arguments, "--format", format).out


def test_a_quantity_named_like_a_field_of_its_report_is_kept_beside_it(run, write):
    file = write("h,prior\nA,1\nB,3\n")
    found = run("update", file, "prior", "--prior", "prior", "--likelihood", "prior", "--json")
    assert (found.rows["B"]["prior"], found.rows["B"]["prior_"]) == (pytest.approx(0.75), 3)

import errno
import os
import queue
import subprocess
import sys

import polars as pl
import pytest

import postsum
from postsum.cli import console
from postsum.commands import COMMANDS
from tests.support import JUDGMENTS, ROOT, normal, row

POSTSUM = [sys.executable, "-m", "postsum"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and terminals")


def process(*arguments, **options):
    return subprocess.run([*POSTSUM, *map(str, arguments)], capture_output=True, **options)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples(run, command):
    outcome = run(command, "--help")
    assert (
        outcome.status,
        f"  postsum {command} " in outcome.out,
        "--encoding" in outcome.out,
    ) == (0, True, True)


def test_version_and_usage(run):
    assert run("--version")[:2] == (0, f"postsum {postsum.__version__}\n")
    assert run().refused("summarize")
    assert run("summarise", "x.csv").refused("summarize")
    assert run("summarize").refused("No file")
    assert run("summarize", JUDGMENTS, "--levle", "9").refused("--level")
    assert run("summarize", JUDGMENTS, "--warmup", "many").refused("--warmup", "whole number")
    assert run("summarize", JUDGMENTS, "--level").refused("needs a value")


@pytest.mark.parametrize(
    "code", ["import postsum", "from postsum.cli.main import main; main(['prob', '--help'])"]
)
def test_help_and_import_load_nothing_heavy(code):
    check = "import sys; sys.exit(bool({'numpy', 'polars', 'scipy'} & set(sys.modules)))"
    assert (
        subprocess.run([sys.executable, "-c", f"{code}; {check}"], capture_output=True).returncode
        == 0
    )


def test_arguments(run, write):
    write("a,odds\n0.5,1\n2,1\n", "out_1.csv")
    write("a,odds\n0.7,1\n3,1\n", "out_2.csv")
    claims = write("\ufeff# declared\r\nbig = a > 1  # why\r\n\r\n", "claims")
    found = run(
        "prob", "out_*.csv", "-1 < a < 1 or odds > 1", "--json", "-odds < -2", "--from", claims
    )
    assert {name: r["count"] for name, r in found.rows.items()} == {
        "-1 < a < 1 or odds > 1": 2,
        "-odds < -2": 0,
        "big": 2,
    }
    assert found.report["input"]["files"] == ["out_1.csv", "out_2.csv"]
    assert run("summarize", "out_1.csv", "out_3.csv").refused("no file out_3.csv")
    assert run("summarize", "out_1.csv", "--quiet").err == ""


def test_standard_input_in_any_format():
    for file in (ROOT / "sample_data/judgments.parquet", JUDGMENTS[0]):
        piped = process("summarize", "-", "sigma", "--format", "csv", input=file.read_bytes())
        assert piped.stdout.decode() == postsum.render(postsum.summarize(file, "sigma"), "csv")


@posix_only
@pytest.mark.parametrize(("rule", "status"), [("mean > -9", 0), ("mean > 9", 1)])
def test_a_closed_pipe_ends_quietly_and_keeps_the_verdict(rule, status):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = "transform", *JUDGMENTS, "o = odds(p)", "--save", "-", "--require", rule, "-q"
    done = subprocess.run([*POSTSUM, *arguments], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, status)


def test_shell_completion():
    words = {
        "_POSTSUM_COMPLETE": "complete_bash",
        "COMP_WORDS": "postsum contrast --ra",
        "COMP_CWORD": "2",
    }
    assert process(env=os.environ | words, text=True).stdout.split() == ["--rank"]


def test_colour_and_progress_are_for_terminals_only(run, monkeypatch):
    monkeypatch.setattr(console, "_PROGRESS_AFTER", 0)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b" not in "".join(run("summarize", JUDGMENTS)[1:])
    monkeypatch.setattr(console, "_is_terminal", lambda stream: True)
    outcome = run("summarize", JUDGMENTS)
    assert (
        "\x1b[1m" in outcome.out,
        "Reading" in outcome.err,
        outcome.err.endswith("\r\x1b[0K"),
    ) == (True, True, True)
    assert "\x1b[?25l" not in outcome.err  # a job that is killed could not show the cursor again
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in "".join(run("summarize", JUDGMENTS, "--quiet")[1:])


def test_a_step_that_counts_nothing_still_shows_progress(monkeypatch):
    written = queue.Queue()
    monkeypatch.setattr(console, "_PROGRESS_AFTER", 0)
    monkeypatch.setattr(console, "_is_terminal", lambda stream: True)
    monkeypatch.setattr(console, "_write_error", written.put)
    terminal = console.Terminal(shows_progress=True)
    assert "Working" in written.get(timeout=60)
    terminal.end_progress()
    terminal.progress("Late", 0.5)
    assert written.queue[-1] == "\r\x1b[0K"


def test_python_takes_files_frames_and_arrays(run):
    assert (
        postsum.summarize(JUDGMENTS, "p").rows
        == run("summarize", JUDGMENTS, "p", "--json").report["results"]
    )
    x = normal(size=(100, 2))
    for data in ({"x": x}, pl.DataFrame({"x[1]": x[:, 0], "x[2]": x[:, 1]}).lazy()):
        assert postsum.summarize(data).to_polars()["mean"].to_list() == pytest.approx(
            x.mean(axis=0)
        )
    assert row(postsum.interval({"x": x}, "x[1]", level="89%"))["level"] == 0.89
    assert not postsum.check({"x": x[:8]}, by_chain=False).passed
    with pytest.raises(TypeError, match="level"):
        postsum.summarize({"x": x}, levle=0.9)
    with pytest.raises(postsum.PostsumError, match="same number of draws"):
        postsum.summarize({"x": [1, 2], "y": [1, 2, 3]})


@posix_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("output", [["--json"], ["--save", "-"]])
def test_output_that_is_cut_short_exits_2(tmp_path, unbuffered, output):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    with open(tmp_path / "out", "wb") as file:
        done = subprocess.run(
            [*POSTSUM, "transform", *JUDGMENTS, *output],
            stdout=file,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=limit,
        )
    assert (done.returncode, b"Cannot write the output" in done.stderr) == (2, True)


@posix_only
def test_a_closed_pipe_named_as_a_file_keeps_the_verdict_too():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = (
        "summarize",
        *JUDGMENTS,
        "-o",
        "/dev/stdout",
        "--format",
        "csv",
        "--require",
        "sd < 0",
    )
    done = subprocess.run([*POSTSUM, *arguments], stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    assert done.returncode == 1


def test_a_closed_pipe_on_windows_is_no_full_disk(run, monkeypatch):
    def closed(*arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("postsum.write.save.save_csv", closed)
    assert run("transform", JUDGMENTS, "p", "--save", "-") == (0, "", "")


def test_a_piped_job_imports_neither_rich_nor_matplotlib():
    watched = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    for command in ("summarize", "plot"):
        imports = process(command, *JUDGMENTS, "p", env=watched, text=True).stderr
        assert " polars" in imports
        assert " rich" not in imports and " matplotlib" not in imports

import errno
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import postsum
from postsum.write import parquet
from tests.support import JUDGMENTS, STAN, contents

FILES = ["saved.csv", "saved.parquet"]


@pytest.mark.parametrize("name", FILES)
@given(
    rows=st.lists(
        st.tuples(st.floats(), st.sampled_from(['a,"b"x', "=1+1", "# x", "größe"])), min_size=1
    )
)
def test_saved_draws_come_back_unchanged(tmp_path_factory, name, rows):
    numbers, words = map(list, zip(*rows, strict=True))
    data = pl.DataFrame({"=x,[1]": [*numbers, 1.0], "2019": [*words, None]})
    path = tmp_path_factory.mktemp("save") / name
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "_PAGE_ROWS", 3)
        postsum.transform(data, "y = -`=x,[1]`", save=path)
    expected = contents(data)
    assert contents(path) == expected | {"y": [x and -x for x in expected["=x,[1]"]]}


@pytest.mark.parametrize("name", FILES)
def test_a_save_keeps_chains_and_sampler_columns_for_other_tools(run, name):
    assert run("transform", JUDGMENTS, "o = odds(p)", "--let", "d = 1", "--save", name).status == 0
    saved = pl.read_csv(name) if name.endswith("csv") else pl.read_parquet(name)
    original = pl.concat(
        pl.read_csv(f, comment_prefix="#", infer_schema_length=None) for f in JUDGMENTS
    )
    assert saved[".chain"].to_list() == np.repeat([1, 2, 3, 4], 1000).tolist()
    assert saved["energy__"].to_list() == original["energy__"].to_list()
    assert saved["o[2]"].to_numpy() == pytest.approx(
        (original["p.2"] / (1 - original["p.2"])).to_numpy()
    )
    assert saved.width == 3 + original.width + 3 + name.endswith("csv")


@pytest.mark.parametrize("name", FILES)
def test_approximate_and_incomplete_survive_a_save(run, write, name):
    cut = write((STAN / "variational.csv").read_text()[:-200])
    run("transform", cut, "y = 2 * a", "--save", name)
    assert run("summarize", name, "y", "--json").codes >= {"approximate_draws", "incomplete_run"}


def test_weights_survive_a_save(run, write):
    saved = run(
        "transform", write("x,.log_weight\n1,0\n3,-inf\n2,0\n"), "y = 2 * x", "--save", "-"
    ).out
    assert run("summarize", write(saved, "saved.csv"), "y", "--json").rows["y"]["mean"] == 3


def test_an_input_is_never_written_over(run, write, tmp_path):
    (tmp_path / "link.csv").symlink_to(write("x\n1\n2\n"))
    assert run("transform", "draws.csv", "y = x", "--save", "link.csv").refused("is an input")
    assert run("summarize", "draws.csv", "-o", "./draws.csv").refused("is an input")
    assert Path("draws.csv").read_text() == "x\n1\n2\n"


@pytest.mark.parametrize(
    ("fault", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_failed_save_leaves_the_old_file_and_nothing_else(run, write, monkeypatch, fault, status):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr("postsum.write.save_csv._lines", fail)
    assert (
        run("transform", JUDGMENTS, "y = 2 * sigma", "--save", write("old", "saved.csv")).status
        == status
    )
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"saved.csv": "old"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["summarize", "-o", "nowhere/out.json"], "Cannot write nowhere/out.json"),
        (["summarize", "-o", "out.docx"], "names no report format"),
        (["transform", "--save", "out.rds"], ".parquet"),
        (["transform", "--save", "out.csv", "-o", "out.csv"], "same file"),
        (["check", "--junit", "."], "folder"),
        (["plot", "-o", "out.gif"], ".png"),
    ],
)
def test_a_bad_output_path_is_refused_before_anything_is_read(run, arguments, words):
    assert run(arguments, "absent.csv").refused(words)

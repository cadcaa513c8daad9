"""Damaged binary files, scarce resources and forked workers."""

import errno
import lzma
import os
import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import postsum
from postsum import resources
from postsum.read.rehearsal import rehearse
from tests.support import normal


def with_garbled_page(path):
    """The length of its first page makes polars ask for exabytes, and abort."""
    pl.DataFrame({"a": normal(size=50), "k": ["x", "y"] * 25}).write_parquet(
        path, compression="uncompressed"
    )
    data = path.read_bytes()
    path.write_bytes(data[:14] + b"\x5f" + data[15:])
    return path


def test_a_damaged_file_does_not_abort_python(tmp_path):
    path = with_garbled_page(tmp_path / "fit.parquet")
    for call in (lambda: postsum.load(path), lambda: postsum.summarize({"x": [1]}, data=path)):
        with pytest.raises(postsum.PostsumError, match=r"fit\.parquet is .*damaged"):
            call()
    pl.DataFrame({"a": [1.0, 2.0]}).write_parquet(path)
    assert postsum.summarize(path)["mean"] == [1.5]


def test_a_damaged_file_exits_2(tmp_path):
    arguments = [sys.executable, "-m", "postsum", "summarize", with_garbled_page(tmp_path / "fit")]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, "damaged" in done.stderr.splitlines()[0]) == (2, True)


def test_any_crash_in_a_rehearsal_is_an_error():
    with pytest.raises(postsum.PostsumError, match="fit is damaged"):
        rehearse(os.abort, "fit")


def test_a_fit_of_rare_events_may_expand_a_thousand_times(tmp_path, monkeypatch):
    monkeypatch.setattr("postsum.read.text.source._TRUSTED_BYTES", 2**16)
    events = (normal(size=(1000, 1000)) > 3.7).astype(int)
    text = pl.DataFrame(events).write_csv().encode()
    (tmp_path / "events.csv.xz").write_bytes(packed := lzma.compress(text))
    assert len(text) > 1000 * len(packed)
    assert postsum.summarize(tmp_path / "events.csv.xz", stats="mean")["mean"] == pytest.approx(
        events.mean(axis=0)
    )


def test_too_many_draws_for_the_container_are_refused_unread(tmp_path, monkeypatch):
    (tmp_path / "pod").mkdir()
    for folder, limit in ((tmp_path, "max"), (tmp_path / "pod", "100000")):
        (folder / "memory.max").write_text(limit + "\n")
    (tmp_path / "cgroup").write_text("0::/pod/job\n")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(resources, "memory_limit", resources.memory_limit.__wrapped__)
    monkeypatch.setattr("postsum.read.formats.frames._FrameReader.read", pytest.fail)
    with pytest.raises(postsum.PostsumError, match="Sorting 1,000 draws"):
        postsum.load(pl.DataFrame({".draw": np.arange(1000), "x": normal(size=1000)}))


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on descriptors")
def test_more_parquet_files_than_descriptors(tmp_path):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    for chain in range(100):
        pl.DataFrame({"x": [chain + 0.5]}).write_parquet(tmp_path / f"{chain}.parquet")
    arguments = [sys.executable, "-m", "postsum", "summarize", "*.parquet", "--format", "csv"]
    done = subprocess.run(arguments, capture_output=True, cwd=tmp_path, preexec_fn=limit)
    assert done.stdout.splitlines()[1].startswith(b"x,50.0,")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (MemoryError(), "Out of memory"),
        (OSError(errno.EMFILE, "Too many open files"), "Out of file descriptors"),
        (RuntimeError("can't start new thread"), "Out of threads"),
    ],
)
def test_a_shortage_is_not_blamed_on_the_file(run, write, monkeypatch, fault, words):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr("postsum.read.text.source._Stream.read", fail)
    assert run("summarize", write("x\n1\n")).refused(words)
    for function in (postsum.summarize, postsum.load):
        with pytest.raises(postsum.PostsumError, match=words):
            function("draws.csv")


FORKED = """
import multiprocessing, numpy as np, postsum, postsum.workspace
postsum.workspace.MEMORY_BYTES = 0
x = np.random.default_rng(0).normal(size=(4000, 300)) + np.arange(300)
draws = postsum.load({"x": x}, threads=2)
postsum.summarize(draws)

def means(_):
    ranks = postsum.contrast(draws, "x[1:3]", rank=True).rows
    return [row["mean"] for row in postsum.summarize(draws).rows], ranks[2]["p_best"]

def refusal(work):
    try:
        postsum.load({"x": x}) if work == "read" else postsum.render(postsum.check(draws), work)
    except postsum.PostsumError as error:
        return error.hint

with multiprocessing.get_context("fork").Pool(3) as pool:
    for found, best in pool.map_async(means, range(6)).get(100):
        assert np.allclose(found, x.mean(axis=0)) and best == np.mean(x[:, :3].argmax(axis=1) == 2)
    hints = pool.map_async(refusal, ["read", "json", "csv"]).get(100)
    assert all("spawn" in hint for hint in hints)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_forked_workers_are_right_or_say_to_use_spawn():
    done = subprocess.run([sys.executable, "-c", FORKED], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_loaded_draws_say_that_they_cannot_be_pickled():
    with pytest.raises(postsum.PostsumError, match="cannot be pickled"):
        pickle.dumps(postsum.load({"x": [1.0]}).workspace)

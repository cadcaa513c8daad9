"""Damaged binary files, scarce resources and forked workers."""

import lzma
import os
import subprocess
import sys

import polars as pl
import pytest

import postsum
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

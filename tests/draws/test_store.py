import errno

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import postsum
from postsum import workspace
from postsum.draws import store
from postsum.workspace import Workspace
from tests.support import JUDGMENTS, normal


@given(st.lists(st.integers(0, 11), min_size=1), st.sampled_from([0, 2000, 10**6]))
def test_any_columns_come_back_from_memory_or_disk(columns, memory):
    table = normal(size=(90, 12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workspace, "MEMORY_BYTES", memory)
        patch.setattr(store, "SLAB_VALUES", 150)
        kept = store.ColumnStore(12, Workspace(threads=2))
        kept.add_rows(np.array_split(table[:70], 9))
        kept.add_columns(20, np.array_split(table[70:].T, 3))
    np.testing.assert_array_equal(kept.take(np.array(columns)), table.T[columns])


def test_no_figure_depends_on_threads_or_on_spilling(monkeypatch, tmp_path):
    data = {"x": normal(size=(4000, 200))}
    expected = postsum.summarize(data, threads=1).rows
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(workspace, "MEMORY_BYTES", 0)
    assert postsum.summarize(data, threads=3).rows == expected
    assert not list(tmp_path.iterdir())


def test_trouble_with_temporary_files_is_a_clear_error(run, monkeypatch):
    monkeypatch.setattr(workspace, "MEMORY_BYTES", 0)
    monkeypatch.setenv("TMPDIR", "absent")
    assert run("summarize", JUDGMENTS).refused("absent", "TMPDIR")

    def full(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", full)
    assert run("summarize", JUDGMENTS).refused("No space left")


def test_work_may_hand_out_work_of_its_own():
    space = Workspace(threads=2)
    assert list(space.map(lambda n: sum(space.map(abs, range(n))), [3, 4, 5])) == [3, 6, 10]


def test_the_callers_numpy_settings_are_left_alone():
    before = np.getbufsize(), np.geterr()
    postsum.summarize({"x": normal(size=400)}, threads=1)
    assert (np.getbufsize(), np.geterr()) == before

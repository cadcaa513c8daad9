import gzip
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import postsum
from postsum.options import ReadOptions
from postsum.read.data import read_data
from postsum.workspace import Workspace

TABLE = {"chain": [1, 2, 1], "weight": [0.5, None, 0.5], "env": ["b", "a", None]}


def read(data):
    return read_data(data, ReadOptions(), Workspace())


def cells(array):
    values = [None if value != value else value for value in array.values.tolist()]
    if array.classes is None:
        return values
    return [None if code is None else array.classes[int(code)] for code in values]


def test_every_column_is_data_in_every_form(tmp_path):
    frame = pl.DataFrame(TABLE)
    frame.write_parquet(tmp_path / "d.parquet")
    (tmp_path / "d.gz").write_bytes(gzip.compress(frame.write_csv(separator=";").encode()))
    pd.DataFrame(TABLE).to_csv(tmp_path / "d.csv")
    for data in (TABLE, frame, pd.DataFrame(TABLE), *tmp_path.iterdir()):
        arrays = read(data)
        assert {name: cells(array) for name, array in arrays.items()} == TABLE
        assert arrays["env"].dimensions == ("row",)
        assert list(arrays["env"].labels) == [("1",), ("2",), ("3",)]


def test_numbers_among_text_are_labels(tmp_path):
    (tmp_path / "d.csv").write_text("id,share,y\n01,5%,1\n2b,7%,2\n")
    arrays = read(tmp_path / "d.csv")
    assert [cells(array) for array in arrays.values()] == [["01", "2b"], ["5%", "7%"], [1, 2]]
    assert "line 3: '2b'" in arrays["id"].fault


def test_stan_data(tmp_path):
    (tmp_path / "d.json").write_text(
        '{"N": 3, "X": [[1, 2], [3, 4], [5, 6]], "u": [1, "-Inf"], "t": {"1": 2.5}}'
    )
    arrays = read(tmp_path / "d.json")
    assert (cells(arrays["N"]), list(arrays["N"].labels), cells(arrays["t.1"])) == (
        [3],
        [()],
        [2.5],
    )
    assert (arrays["X"].dimensions, arrays["X"].labels[3]) == (("row", ""), ("2", "2"))
    assert (arrays["u"].dimensions, cells(arrays["u"])) == ((), [1, -math.inf])


def test_dates_in_a_dict_are_labels():
    assert cells(read({"day": np.array(["2025-01-06"], "M8[ns]")})["day"]) == ["2025-01-06"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"x": [[1], [2, 3]]}', "differ in length"),
        ('{"x": ', "not valid JSON"),
        ("x\n", "no rows"),
    ],
)
def test_bad_data_is_named(tmp_path, text, words):
    (tmp_path / "d").write_text(text)
    with pytest.raises(postsum.PostsumError, match=words):
        read(tmp_path / "d")

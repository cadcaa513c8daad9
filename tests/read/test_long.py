import numpy as np
import pytest

import postsum
from postsum import workspace
from postsum.draws import store
from postsum.read.meaning import long_layout
from tests.support import contents, generator, normal


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "long.csv").write_text(text.replace(" ", "\n") + "\n", "utf-8")
        return contents(tmp_path / "long.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("env,p,.draw b,.1,1 b,.2,2 a,.3,1 a,.4,2", {"p[b]": [0.1, 0.2], "p[a]": [0.3, 0.4]}),
        (
            "chain,draw,env,sigma,p 0,0,a,5,.1 0,0,b,5,.2 0,1,a,6,.3 0,1,b,6,.4",
            {"sigma": [5, 6], "p[a]": [0.1, 0.3], "p[b]": [0.2, 0.4]},
        ),
        (
            "i,.draw,.variable,.value 1,1,p,.1 1,2,p,.2 2,1,p,.3 2,2,p,.4 NA,1,s,5 NA,2,s,6",
            {"p[1]": [0.1, 0.2], "p[2]": [0.3, 0.4], "s": [5, 6]},
        ),
        (
            "e,v,.row,.chain,.draw,y a,k,1,NA,1,1 a,t,2,NA,1,2 b,k,3,NA,1,3 a,k,1,NA,2,4 "
            "a,t,2,NA,2,5 b,k,3,NA,2,6",
            {"y[a,k]": [1, 4], "y[a,t]": [2, 5], "y[b,k]": [3, 6]},
        ),
        ("e,.row,.draw,y a,1,1,1 a,2,1,2 a,1,2,3 a,2,2,4", {"y[1]": [1, 3], "y[2]": [2, 4]}),
        (
            "on,.draw,y TRUE,1,1 FALSE,1,2 TRUE,2,3 FALSE,2,4",
            {"y[FALSE]": [2, 4], "y[TRUE]": [1, 3]},
        ),
        ('age,.draw,y "10",1,1 "20+",1,2 "10",2,3 "20+",2,4', {"y[10]": [1, 3], "y[20+]": [2, 4]}),
        (
            "rank,i,.draw 1,1,1 2,2,1 2,1,2 1,2,2",
            {"rank[1]": [1, 2], "rank[2]": [2, 1]},
        ),
        (
            "draw,i,j,a,b 0,1,1,1,5 0,1,2,1,6 0,2,1,2,5 0,2,2,2,6 1,1,1,3,7 1,1,2,3,8 "
            "1,2,1,4,7 1,2,2,4,8",
            {"a[1]": [1, 3], "a[2]": [2, 4], "b[1]": [5, 7], "b[2]": [6, 8]},
        ),
        ("draw,e,p 0,a,1 1,a,2 0,b,3 1,b,4", {"p[a]": [1, 2], "p[b]": [3, 4]}),
        (
            "draw,g,x 7,a,1 7,b,11 2,a,2 2,b,12 4,a,3 4,b,13",
            {"x[a]": [2, 3, 1], "x[b]": [12, 13, 11]},
        ),
        (
            "iterations,chains,g,x 1,c:1,a,1 2,c:1,a,2 1,c:1,b,3 2,c:1,b,4",
            {"x[a]": [1, 2], "x[b]": [3, 4]},
        ),
        (
            "g,.draw,c,x a,1,.5,1 b,1,.7,2 a,2,.5,3 b,2,.7,4",
            {"x[a]": [1, 3], "x[b]": [2, 4]},
        ),
        (".DRAW,G,X 1,é,1 1,b,2 2,e\u0301,3 2,b,4", {"X[é]": [1, 3], "X[b]": [2, 4]}),
        (".variable,.value a,1 b,2 a,3 b,4", {"a": [1, 3], "b": [2, 4]}),
    ],
)
def test_long_files_become_arrays(read, text, expected):
    found = read(text)
    assert (list(found), found) == (list(expected), expected)


def test_chains_and_labels_are_told_apart(read):
    assert read(".draw,g,x 1,a,1 2,a,2 1,b,3 2,b,4", chains=2) == {"x[a]": [1, 2], "x[b]": [3, 4]}
    stacked = "draw,g,x 0,a,1 0,b,2 1,a,3 1,b,4 0,a,5 0,b,6 1,a,7 1,b,8"
    assert read(stacked, chains=2) == {"x[a]": [1, 3, 5, 7], "x[b]": [2, 4, 6, 8]}


def test_an_index_keeps_its_labels_as_typed(read):
    assert read("v,.draw,x 1.1,1,1 1.10,1,2", index="v") == {"x[1.1]": [1], "x[1.10]": [2]}


def test_index_settles_a_file_with_no_draw_numbers(read):
    assert read("e,p a,1 b,2 a,3 b,4", index="e") == {"p[a]": [1, 3], "p[b]": [2, 4]}


@pytest.mark.parametrize(
    "text",
    [
        ".draw,p 1,.1 1,.2 2,.3 2,.4",
        "e,.draw,p a,1,.1 b,1,.2 a,2,.3 b,2,.4 a,3,.5",
        "e,.draw,p a,1,.1 b,1,.2 a,2,.3 c,2,.4",
        "iteration,p 1,.1 2,.2 3,.3 1,.4 2,.5 3,.6",
        "draw,e,p 0,a,1 0,b,2 0,c,3 1,a,4 1,b,5 2,a,6 2,c,7 3,b,8 4,a,9 4,b,1",
    ],
)
def test_repeated_draws_are_never_pooled(read, text):
    with pytest.raises(postsum.PostsumError, match="--index"):
        read(text)


def predictions(**predictors):
    rows = len(next(iter(predictors.values())))
    columns = {name: list(values) * 2 for name, values in predictors.items()}
    return columns | {
        ".row": [*range(1, rows + 1)] * 2,
        ".draw": [1] * rows + [2] * rows,
        "y": range(2 * rows),
    }


@pytest.mark.parametrize(
    ("predictors", "dimensions", "first"),
    [
        ({"rt": [500, 300, 600]}, (".row",), "y[1]"),
        ({"dose": [0, 0.5, 10]}, ("dose",), "y[0]"),
        ({"age": [20, 30, 40], "id": [1, 2, 3]}, (".row",), "y[1]"),
        ({"age": [40, 20, 30], "id": "cab"}, ("id",), "y[c]"),
        ({"day": [2, 1, 2, 1], "who": "aabb", "site": "zzzz"}, ("day", "who"), "y[2,a]"),
        ({"rt": [5, 3, 6, 4], "day": [1, 2, 1, 2], "who": "aabb"}, (".row",), "y[1]"),
        ({"rt": [5, 3, 6, 4], "env": "xyxy", "who": "aabb"}, ("env", "who"), "y[x,a]"),
    ],
)
def test_which_columns_are_the_dimensions(predictors, dimensions, first):
    draws = postsum.load(predictions(**predictors))
    assert (draws.names.dimensions["y"], draws.names.all[0]) == (dimensions, first)
    assert draws.values.take(np.arange(3))[:, 0].tolist() == [0, 1, 2]
    for name, values in predictors.items():
        array = draws.names.extra(name)
        found = [array.classes[int(v)] for v in array.values] if array.classes else array.values
        assert list(found) == list(values)


def test_without_row_numbers_an_unclear_dimension_is_asked_for(read):
    with pytest.raises(postsum.PostsumError, match="--index"):
        read("age,id,.draw,y 20,1,1,1 30,2,1,2 20,1,2,3 30,2,2,4")


def test_rows_of_predictions_with_categories(read):
    text = "x,.row,.draw,.category,p 7,1,1,lo,.1 7,1,1,hi,.9 7,2,1,lo,.2 7,2,1,hi,.8"
    text += " 7,1,2,lo,.3 7,1,2,hi,.7 7,2,2,lo,.4 7,2,2,hi,.6"
    assert list(read(text)) == ["p[1,lo]", "p[1,hi]", "p[2,lo]", "p[2,hi]"]


def test_a_rare_event_is_not_taken_to_describe_the_rows(read):
    text = "i,.draw,hit 1,1,0 2,1,0 1,2,1 2,2,0 1,3,0 2,3,0"
    assert read(text) == {"hit[1]": [0, 1, 0], "hit[2]": [0, 0, 0]}


@pytest.mark.parametrize("options", [{}, {"index": "i", "roles": ".draw=ignore"}])
def test_a_long_file_larger_than_memory(monkeypatch, options):
    monkeypatch.setattr(workspace, "MEMORY_BYTES", 0)
    monkeypatch.setattr(store, "SPAN_ROWS", 17)
    monkeypatch.setattr(long_layout, "SLAB_VALUES", 50)
    values = normal(size=(20, 7))
    draw, element = (index.ravel() for index in np.indices(values.shape))
    rows = np.argsort(element, kind="stable") if options else generator().permutation(140)
    found = contents(
        {"i": element[rows], ".draw": draw[rows], "v": values.ravel()[rows]}, **options
    )
    assert found == {f"v[{n}]": values[:, n].tolist() for n in range(7)}

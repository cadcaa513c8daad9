import pytest

import postsum
from tests.support import contents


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
            {"c[a]": [0.5, 0.5], "c[b]": [0.7, 0.7], "x[a]": [1, 3], "x[b]": [2, 4]},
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

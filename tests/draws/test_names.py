import pytest

from postsum.draws.labels import Crossed, Numbered
from postsum.draws.names import Names


@pytest.mark.parametrize(
    ("name", "array", "label"),
    [
        ("m[1, 2]", "m", ("1", "2")),
        ("r[[1,30],Intercept]", "r", ("[1,30]", "Intercept")),
        ("r[(30,60],Intercept]", "r", ("(30,60]", "Intercept")),
        ("r[[30,60),a]", "r", ("[30,60)", "a")),
        ("beta[post[T.True]]", "beta", ("post[T.True]",)),
        ("t[3].2[1]", "t[3].2", ("1",)),
    ],
)
def test_a_name_gives_its_array_whatever_its_label_holds(name, array, label):
    assert Names([name]).array(array).labels == [label]


def test_crossed_labels_are_in_row_major_order():
    labels = Crossed((["a", "b"], Numbered(2, first=0)))
    expected = [("a", "0"), ("a", "1"), ("b", "0"), ("b", "1")]
    assert list(labels) == [labels[place] for place in range(4)] == labels[:] == expected


def test_a_comma_in_one_label_adds_no_dimension():
    assert Names(["p[Paris, Texas]", "p[Rome]"]).array("p").labels == [("Paris, Texas",), ("Rome",)]

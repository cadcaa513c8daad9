"""Rounding must not change a conclusion."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import postsum
from postsum import numbers
from tests.support import normal

FORMATS = ("table", "markdown", "latex", "text")
NOISE = normal(size=500)
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
# Near a landmark, and nearer than any rounding would show.
gaps = st.builds(lambda sign, power: sign * 10.0**power, st.sampled_from([1, -1]), st.floats(-9, 0))


def printed(report, format, name):
    """The figures of the only row, as the format shows them."""
    text = postsum.render(report, format, width=200).replace(" \\times 10^{", "e").replace("\\", "")
    (line, *_) = [line for line in text.splitlines() if name in line and NUMBER.search(line)]
    return [float(found) for found in NUMBER.findall(line.replace("95%", ""))]


def sides(values, landmarks):
    return np.sign(np.subtract.outer(values, landmarks)).tolist()


@given(st.floats(allow_nan=False, allow_infinity=False), gaps, st.integers(1, 4))
@settings(max_examples=300)
def test_any_figure_can_show_its_side(value, gap, digits):
    landmarks = [0, value * (1 + gap), value]
    text = numbers.on_its_side(numbers.significant(value, digits), value, landmarks)
    assert text == numbers.NULL or sides([float(text)], landmarks) == sides([value], landmarks)


@given(
    st.sampled_from(FORMATS),
    st.sampled_from(["median", "lower", "upper"]),
    st.sampled_from([0, 1, 0.8, 1.25, 3.3]),
    gaps,
    st.floats(-2, 2),
)
@settings(max_examples=150)
def test_a_ratio_is_printed_on_its_side_of_every_landmark(format, field, landmark, gap, scale):
    ratio = NOISE * 10**scale
    ratio += (
        landmark + gap - np.quantile(ratio, {"median": 0.5, "lower": 0.025, "upper": 0.975}[field])
    )
    report = postsum.contrast(
        {"top": ratio, "one": 0 * ratio + 1},
        measure="ratio",
        rope=(0.8, 1.25),
        require="max(median, lower, upper) > 33 / 10",
        stats="median,lower,upper",
    )
    exact = [report[name][0] for name in ("median", "lower", "upper")]
    landmarks = [0, 1, 0.8, 1.25, 3.3]
    shown = printed(report, format, "top / one")
    assert sides(shown, landmarks) == sides(exact, landmarks)
    assert shown[1:] == pytest.approx(exact[1:], rel=0.05)  # two significant digits


@given(st.sampled_from(FORMATS), st.integers(1, 3999), st.sampled_from([-0.4, 0, 0.4]))
def test_a_probability_is_printed_on_its_side_of_a_threshold(format, count, offset):
    threshold = (count + offset) / 4000
    data = {"flag": np.arange(4000) * 1777 % 4000 < count}
    report = postsum.prob(
        data, "yes = flag > 0", require=f"probability >= {threshold}", stats="probability"
    )
    (shown,) = printed(report, format, "yes")
    assert sides([shown], [0, threshold, 1]) == sides([count / 4000], [0, threshold, 1])


def test_two_fields_that_a_rule_compares_are_printed_in_their_order():
    x = np.append(NOISE, -NOISE) + 5
    x[x.argmax()] += 0.01
    report = postsum.summarize({"x": x}, stats="mean,median", require="mean > median")
    mean, median = printed(report, "table", "x")
    assert mean > median


def test_the_user_may_set_the_digits():
    report = postsum.summarize(
        {"x": NOISE - NOISE.mean() + 0.951}, require="mean > 0.95", stats="mean"
    )
    assert "| 0.95 |" in postsum.render(report, "markdown", digits=2)

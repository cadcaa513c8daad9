import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import postsum
from tests.support import codes, generator, normal, row


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=60), st.integers(1, 99))
def test_intervals_follow_their_definitions(values, percent):
    x, data = np.sort(values), {"x": np.array(values)}
    eti = row(postsum.interval(data, level=f"{percent}%"))
    assert [eti["lower"], eti["upper"]] == pytest.approx(
        np.percentile(x, [50 - percent / 2, 50 + percent / 2])
    )
    span = percent * len(x) // 100
    first = min(range(len(x) - span), key=lambda i: x[i + span] - x[i])
    hdi = row(postsum.interval(data, level=f"{percent}%", method="hdi"))
    assert (hdi["lower"], hdi["upper"]) == (x[first], x[first + span])


def test_the_hdi_counts_its_draws_exactly():
    hdi = row(postsum.interval({"x": np.arange(1, 101)}, level=0.57, method="hdi"))
    assert (hdi["lower"], hdi["upper"]) == (1, 58)


def test_hdi_endpoints_are_noisier_than_quantiles():
    errors = postsum.interval({"x": normal(size=(4000, 100))}, method="hdi")["mcse_lower"]
    assert errors.mean() == pytest.approx(0.071, rel=0.15)


def test_simultaneous_intervals_hold_jointly():
    x = normal(size=(4000, 5))
    found = postsum.interval({"x": x}, method="simultaneous")
    inside = np.all((x >= found["lower"]) & (x <= found["upper"]), axis=1).mean()
    assert 0.95 <= inside < 0.955
    assert found["upper"].mean() == pytest.approx(stats.norm.ppf((1 + 0.95**0.2) / 2), abs=0.08)


def test_too_many_simultaneous_intervals_are_flagged():
    assert "too_few_draws" in codes(
        postsum.interval({"x": normal(size=(400, 200))}, method="simultaneous")
    )


def test_notices_name_only_the_variables_that_earn_them():
    random = generator(3)
    data = {
        "normal": normal(),
        "gamma": random.gamma(2, size=4000),
        "flat": random.random(4000),
        "count": random.poisson(3, 4000),
        "cauchy": random.standard_cauchy(4000),
        "two": normal(2) + 4 * random.integers(2, size=4000),
    }
    report = postsum.summarize(data, method="hdi", chains=4)
    assert {n.code: n.names for n in report.notices} == {
        "heavy_tail": ["cauchy"],
        "multimodal": ["two"],
    }
    assert not codes(postsum.summarize(data, stats="median,q5", chains=4))


def test_each_loss_has_its_minimizer():
    x = generator().gamma(2, size=4001)

    def best(loss):
        found = row(postsum.summarize({"x": x}, loss=loss))
        return found["estimate"], found["expected_loss"]

    assert best("squared") == pytest.approx((x.mean(), x.var()))
    assert best("absolute") == pytest.approx((np.median(x), np.mean(abs(x - np.median(x)))))
    costs = [np.mean(np.where(x > guess, 3 * (x - guess), guess - x)) for guess in x]
    assert best("linear:3,1") == pytest.approx((x[np.argmin(costs)], min(costs)))
    assert best("zero-one")[1] is None
    x = np.array([1, 2, 2, 2, 5])
    assert best("zero-one") == pytest.approx((2, 0.4))

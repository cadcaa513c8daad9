import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import postsum
from tests.statistics.shapes import mixture, repeated
from tests.support import generator, normal


def modes(values, **columns):
    return postsum.summarize({"x": values, **columns}, "x", stats="map")["map"]


@pytest.mark.parametrize(
    ("distribution", "mode", "tolerance"),
    [
        (stats.norm(3, 2), 3, 0.15),
        (stats.gamma(3), 2, 0.3),
        (stats.expon(), 0, 0.01),
        (stats.beta(5, 1), 1, 0.005),
        (stats.lognorm(1.5), np.exp(-2.25), 0.03),
        (stats.lognorm(2), np.exp(-4), 0.01),
        (stats.laplace_asymmetric(2), 0, 0.2),
        (stats.poisson(2.5), 2, 0),
        (stats.nbinom(5, 1 / 25.75), 99, 8),
        (stats.binom(10**8, 0.5), 5 * 10**7, 400),
    ],
)
def test_the_mode_of_known_distributions(distribution, mode, tolerance):
    values = distribution.rvs(8000, generator())
    assert modes(values) == pytest.approx([mode], abs=tolerance)
    assert values.min() <= modes(values) <= values.max()


@pytest.mark.parametrize("digits", [12, 1])
def test_a_few_hundred_draws_give_the_peak_and_not_an_edge(digits):
    assert abs(modes(normal(size=(400, 100)).round(digits))).max() < 0.5


def test_the_mode_after_an_update():
    """A standard normal prior and one observation of 3 with SD 1 peak at 1.5."""
    for x in normal(size=(10, 4000)):
        found = modes(x, **{".log_weight": -((x - 3) ** 2) / 2})
        assert found == pytest.approx([1.5], abs=0.25)


def test_a_samplers_long_stay_is_no_peak():
    assert abs(modes(repeated(normal(size=(1000, 30))))).max() < 0.6
    stuck = normal(size=400)
    stuck[100:125] = 2
    assert abs(modes(stuck)) < 0.5


def test_an_infinite_peak_is_at_its_bound():
    values = generator().gamma(0.5, size=(1000, 20))
    assert modes(values).tolist() == values.min(axis=0).tolist()
    assert modes(-values).tolist() == (-values).max(axis=0).tolist()


def test_a_shoulder_at_a_bound_is_not_the_peak():
    """Its density is about 0.6 at zero, and 0.9 near 1."""
    values = abs(mixture(3, 0.3, 1 + 0.3 * normal(1, (4000, 30)), 0.4 * normal(2, (4000, 30))))
    assert modes(values) == pytest.approx(np.ones(30), abs=0.2)


def test_the_mode_is_the_higher_peak_and_not_the_heavier():
    assert modes(mixture(3, 0.3, normal(1), 8 + 0.2 * normal(2))) == pytest.approx([8], abs=0.1)
    spike = mixture(3, 0.1, normal(1), 0.7 + 0.02 * normal(2))
    assert modes(spike) == pytest.approx([0.7], abs=0.02)


def test_a_point_mass_is_the_mode():
    assert modes(np.maximum(normal() + 1, 0)) == 0


def test_classes_have_their_commonest_value():
    shares = np.array([1, 3, 1, 2, 5, 1, 2, 1, 4, 7, 1, 2]) / 30
    assert modes(generator().choice(12, 4000, p=shares)) == 9


@given(st.integers(0, 1000), st.sampled_from([1e-200, 1e-3, 1e200]))
def test_the_mode_moves_with_the_unit(seed, unit):
    values = generator(seed).gamma(3, size=500)
    assert modes(values * unit) / unit == pytest.approx(modes(values), abs=0.03)


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0, 0.5, 1]), min_size=1, max_size=40))
def test_any_draws_have_a_mode_among_them(values):
    assert min(values) <= modes(np.array(values, float)) <= max(values)


def test_an_infinite_peak_is_at_its_bound_among_many_draws():
    values = generator().gamma(0.5, size=200_000)
    assert modes(values) == values.min()


def test_the_mode_of_rounded_draws_is_one_of_their_values():
    values = (4 * generator().beta(0.5, 0.5, (4000, 20))).round(2)
    assert set(modes(values)) <= {0, 4}

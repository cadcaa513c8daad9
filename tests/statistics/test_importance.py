from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from postsum.statistics.chains import Chains
from postsum.statistics.importance import relative_efficiency, smoothed_weights
from postsum.statistics.loo import error_of_sum, pointwise_loo
from postsum.statistics.sample import Sample
from postsum.statistics.sensitivity import SLIGHT_POWERS, cjs_distances, power_scaled, sensitivity
from tests.support import generator, normal

REFERENCES = Path(__file__).parent / "references"
DRAWS = pl.read_csv(REFERENCES / "draws.csv", infer_schema_length=None).cast(pl.Float64)


@pytest.fixture(autouse=True)
def quiet_arithmetic():
    with np.errstate(all="ignore"):
        yield


def block(*names):
    return np.array([DRAWS[name] for name in names])


@pytest.mark.parametrize("length", [150, 25, 6, 4])
def test_loo_matches_r(length):
    table = np.genfromtxt(REFERENCES / "loo.csv", delimiter=",", names=True)
    expected, chains = table[table["length"] == length], Chains([length] * 4)
    whole = block("typical", "outlier", "tied", "two_values")
    log_likelihood = whole.reshape(4, 4, -1)[:, :, :length].reshape(4, -1)
    found = pointwise_loo(log_likelihood, chains)
    for field, values in found._asdict().items():
        assert values == pytest.approx(expected[field], rel=1e-8), field
    assert error_of_sum(found.elpd) == pytest.approx(expected["se"][0])
    efficiency = relative_efficiency(np.exp(log_likelihood), chains)
    assert smoothed_weights(np.sort(-log_likelihood), efficiency).ess == pytest.approx(
        expected["ess"]
    )


def test_loo_matches_exact_leave_one_out():
    """A normal mean, with a standard normal prior and an SD of 1."""
    y = normal(1, 20) + 1
    mu = y.sum() / 21 + normal(2, 20_000) / np.sqrt(21)
    found = pointwise_loo(stats.norm.logpdf(y[:, None], mu), Chains([5000] * 4))
    exact = stats.norm((y.sum() - y) / 20, np.sqrt(1 + 1 / 20)).logpdf(y)
    fitted = stats.norm(y.sum() / 21, np.sqrt(1 + 1 / 21)).logpdf(y)
    assert np.all(abs(found.elpd - exact) < 3 * found.mcse)
    assert found.mcse.max() < 0.01
    assert found.p_loo.sum() == pytest.approx(np.sum(fitted - exact), rel=0.05)


@given(st.sampled_from([-1e5, -800, 900]))
def test_loo_holds_where_the_likelihood_is_past_a_float(shift):
    log_likelihood, chains = block("typical", "outlier"), Chains([150] * 4)
    plain, moved = (pointwise_loo(log_likelihood + own, chains) for own in (0, shift))
    np.testing.assert_allclose(moved._replace(elpd=moved.elpd - shift), plain, rtol=1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_an_observation_that_is_not_finite_spoils_only_itself(bad):
    log_likelihood, chains = block("typical", "outlier"), Chains([200, 400])
    alone = pointwise_loo(log_likelihood[:1], chains)
    log_likelihood[1, 7] = bad
    found = np.array(pointwise_loo(log_likelihood, chains))
    np.testing.assert_allclose(found[:, :1], alone)
    assert np.isnan(found[:, 1]).all()


def test_sensitivity_matches_arviz():
    expected = pl.read_csv(REFERENCES / "psense.csv")
    sample, (log_prior, outlier) = Sample(block(*expected["name"])), block("lprior", "outlier")
    for part, log_density in (("prior", log_prior), ("likelihood", 20 * outlier)):
        found = sensitivity(sample, power_scaled(log_density, SLIGHT_POWERS, Chains([150] * 4)))
        assert found == pytest.approx(expected[part].to_numpy(), rel=0.01)  # its tail is longer


@given(
    st.integers(0, 1000), st.sampled_from([1e-5, 0.01, 1, 20]), st.sampled_from([1e-200, 1, 1e200])
)
def test_the_distance_follows_its_definition(seed, strength, unit):
    x = generator(seed).standard_t(2, 500).round(1)
    weights = special.softmax(strength * (np.tanh(x) + normal(seed, 500)))

    def divergence(x):
        points = np.unique(x)
        is_below = x <= points[:-1, None]
        p, q = is_below.mean(axis=1), is_below @ weights
        nats = special.rel_entr(p, (p + q) / 2) + special.rel_entr(q, (p + q) / 2)
        return nats @ np.diff(points) / np.log(2) / ((p + q) @ np.diff(points))

    found = cjs_distances(Sample(unit * x[None]), weights[None]).item()
    assert found == pytest.approx(np.sqrt(max(divergence(x), divergence(-x))), rel=1e-3)


def test_power_scaling_gives_the_conjugate_mean():
    """A prior of N(0, 1) to the power a, and one observation of 2, give a mean of 2 / (1 + a)."""
    mu = 1 + normal(size=40_000) / np.sqrt(2)
    scaled = power_scaled(-(mu**2) / 2, [0.8, 1.25], Chains([10_000] * 4))
    assert scaled.weights @ mu == pytest.approx([2 / 1.8, 2 / 2.25], abs=0.015)


def test_a_flat_prior_has_no_effect():
    flat = power_scaled(np.full(600, -3.0), SLIGHT_POWERS, Chains([600]))
    assert sensitivity(Sample(block("mu")), flat) == pytest.approx([0], abs=1e-9)

import numpy as np
import pytest
from scipy import integrate, signal, stats

from postsum.statistics.point_density import density_at
from postsum.statistics.sample import Sample, WeightedSample
from tests.statistics.shapes import mixture, repeated
from tests.support import generator, normal

MANY = 4000, 40
SPIKE = mixture(1, 0.1, normal(2, MANY), 0.01 * normal(3, MANY))


def at_zero(values, weights=None):
    rows = np.ascontiguousarray(values.T)
    sample = Sample(rows) if weights is None else WeightedSample(rows, weights / weights.sum())
    with np.errstate(all="ignore"):
        return density_at(sample, np.zeros(len(rows)))


def drawn(distribution):
    return distribution.rvs(MANY, generator()), distribution.pdf(0)


@pytest.mark.parametrize(
    ("values", "truth"),
    [
        drawn(stats.norm(2)),
        drawn(stats.cauchy()),
        drawn(stats.laplace()),
        drawn(stats.halfcauchy()),
        drawn(stats.uniform(-1, 1)),
        drawn(stats.uniform(-0.001, 1)),
        (SPIKE, stats.norm.pdf(0) * (0.9 + 0.1 / 0.01)),
        (abs(normal(size=MANY)).round(1), 2 * stats.norm.pdf(0)),
        (repeated(1 + normal(size=MANY)), stats.norm.pdf(1)),
    ],
    ids=["tail", "Cauchy", "cusp", "bound", "upper", "near", "spike", "rounded", "repeats"],
)
def test_the_bounds_cover_the_density(values, truth):
    value, lower, upper, _ = at_zero(values)
    assert np.mean((lower < truth) & (truth < upper)) >= 0.9
    assert np.nanmedian(value) == pytest.approx(truth, rel=0.12)
    assert np.nanmedian(upper / lower) < 3.5


def test_weights_move_the_density():
    x = normal(size=(20_000, 1))
    value, lower, upper, _ = at_zero(x, np.exp(x[:, 0]))
    assert lower < stats.norm.pdf(1) < upper
    assert value == pytest.approx([stats.norm.pdf(1)], rel=0.06)


def test_autocorrelation_widens_the_bounds():
    slow = signal.lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], normal(size=MANY), axis=0)
    _, lower, upper, _ = at_zero(1.5 + slow)
    assert np.mean((lower < stats.norm.pdf(1.5)) & (stats.norm.pdf(1.5) < upper)) >= 0.9


@pytest.mark.parametrize(
    "distribution", [stats.norm(3.6), stats.expon(0.05), stats.gamma(0.5), stats.gamma(2)]
)
def test_no_density_is_given_in_a_far_tail_or_where_it_is_zero_or_infinite(distribution):
    assert np.isnan(at_zero(distribution.rvs(MANY, generator())).value).mean() >= 0.95


def test_the_bounds_hold_at_a_bound_where_a_quadratic_fits_only_roughly():
    """A half-Cauchy prior, and one observation of 3 with an SD of 1."""
    points = np.linspace(0, 9, 9001)
    heights = stats.norm.pdf(points, 3) / (1 + points**2)
    below = integrate.cumulative_trapezoid(heights, points, initial=0)
    values = np.interp(generator().random((40_000, 20)), below / below[-1], points)
    _, lower, upper, _ = at_zero(values)
    assert np.mean((lower < heights[0] / below[-1]) & (heights[0] / below[-1] < upper)) >= 0.85

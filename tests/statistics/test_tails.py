import numpy as np
import pytest
from scipy import stats

import postsum
from postsum.statistics.pareto import fit_pareto
from tests.statistics.shapes import flagged, mixture, repeated
from tests.support import generator, normal

MANY = 4000, 40


def heavy(values, **columns):
    return flagged(postsum.summarize({"x": values, **columns}, "x"), "heavy_tail")


def test_tails_of_unequal_lengths_are_fitted_together():
    shapes, counts = [-0.3, 0.2, 1.0], np.array([3000, 20_000, 8000])
    excesses = np.zeros((3, counts.max()))
    for row, (shape, count) in enumerate(zip(shapes, counts, strict=True)):
        excesses[row, -count:] = stats.genpareto(shape, scale=2).ppf(
            (np.arange(count) + 0.5) / count
        )
    found, scales = fit_pareto(excesses, counts)
    assert found == pytest.approx(shapes, abs=0.01)
    assert scales == pytest.approx([2, 2, 2], rel=0.01)


@pytest.mark.parametrize("change", [np.round, repeated, lambda x: x.round(1)])
def test_ties_do_not_hide_a_heavy_tail(change):
    assert heavy(change(generator().standard_cauchy(MANY))) > 0.9


@pytest.mark.parametrize(
    "values",
    [
        generator().poisson(3, MANY),
        generator().negative_binomial(0.5, 0.05, MANY),
        generator().exponential(size=MANY) * (generator(1).random(MANY) < 0.03),
        mixture(1, 0.02, normal(2, MANY), 20 + normal(3, MANY)),
        generator().standard_t(4, (200, 100)),
    ],
    ids=["counts", "skewed counts", "mostly zeros", "a far peak", "few draws"],
)
def test_light_tails_raise_nothing(values):
    assert heavy(values) == 0


def test_the_tail_is_that_of_the_weighted_posterior():
    for x in normal(size=(10, 4000)):
        assert heavy(x, **{".log_weight": -((x - 4) ** 2) / 2}) == 0
    x = generator().standard_cauchy(4000)
    assert heavy(x, **{".log_weight": -(x**2) / 2}) == 0
    assert heavy(x, **{".log_weight": 0.5 * normal()}) == 1

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import postsum
from tests.statistics.shapes import flagged, mixture, repeated
from tests.support import codes, generator, normal

MANY = 4000, 40


def region(values, **options):
    rows = postsum.interval({"x": values}, method="hdr", **options).rows
    return [end for part in rows for end in (part["lower"], part["upper"])]


def multimodal(values, **columns):
    return flagged(postsum.interval({"x": values, **columns}, "x", method="hdi"), "multimodal")


def test_regions():
    two = normal() + 10 * generator(1).integers(2, size=4000)
    assert region(two) == pytest.approx([-1.96, 1.96, 8.04, 11.96], abs=0.3)
    assert region(generator().exponential(size=4000)) == pytest.approx([0, 2.996], abs=0.2)
    assert region(np.repeat([0, 1, 2, 7, 8], [40, 30, 2, 27, 1])) == [0, 1, 7, 7]


def test_counts_under_two_peaks_have_the_most_probable_values():
    counts = np.arange(200)
    shares = (stats.poisson(20).pmf(counts) + stats.poisson(100).pmf(counts)) / 2
    by_share = np.argsort(-shares)
    kept = np.sort(by_share[: np.searchsorted(np.cumsum(shares[by_share]), 0.95) + 1])
    ends = [kept[0], kept[kept < 60][-1], kept[kept > 60][0], kept[-1]]
    assert region(generator().choice(counts, 4000, p=shares)) == pytest.approx(ends, abs=2)


def test_a_peak_that_is_too_low_has_no_part():
    """Half the mass needs a density of 0.158, and the lighter peak reaches 0.12."""
    values = mixture(1, 0.3, normal(2, MANY), 8 + normal(3, MANY))
    assert len(region(values, level=0.5)) == 2 * MANY[1]


def test_the_errors_of_a_region_in_parts_cover_its_ends():
    values = mixture(1, 0.5, normal(2, MANY), 8 + normal(3, MANY))
    found = postsum.interval({"x": values}, method="hdr", level=0.8)
    centres, half = np.tile([0, 8], MANY[1]), stats.norm.ppf(0.9)
    for end, truth in (("lower", centres - half), ("upper", centres + half)):
        errors = (found[end] - truth) / found[f"mcse_{end}"]
        assert np.mean(abs(errors) < 2) > 0.92
        assert errors.std() > 0.5


@pytest.mark.parametrize(
    "values",
    [
        generator().poisson(np.exp(3 + normal(1, MANY))),
        generator().poisson(20, (200, 100)),
        generator().lognormal(size=MANY).round(1),
        np.vectorize(lambda x: float(f"{x:.2g}"))(1 + 0.3 * normal(size=(4000, 5))),
        repeated(generator().gamma(2, size=MANY)),
        generator().exponential(size=MANY) * (generator(1).random(MANY) < 0.7),
    ],
    ids=["skewed counts", "few counts", "decimals", "two digits", "repeats", "zeros"],
)
def test_ties_make_no_peaks(values):
    assert multimodal(values) == 0
    assert len(region(values)) == 2 * values.shape[1]


def test_uneven_weights_make_no_peaks():
    assert multimodal(normal(size=MANY), **{".log_weight": 1.5 * normal(1)}) == 0


@pytest.mark.parametrize("digits", [12, 1, 0])
def test_peaks_four_sds_apart_are_found(digits):
    size = 1000, 40
    assert multimodal(mixture(1, 0.5, normal(2, size), 4 + normal(3, size)).round(digits)) > 0.9


def test_chains_under_different_peaks_give_two_parts():
    stuck = normal() + np.repeat([0, 0, 0, 9], 1000)
    assert len(region(stuck, chains=4)) == 4


def test_a_grid_has_peaks_too():
    x = np.linspace(-4, 10, 141)
    for distance, expected in ((6, {"multimodal"}), (1, set())):
        table = {"x": x, ".probability": stats.norm.pdf(x) + stats.norm.pdf(x - distance)}
        assert codes(postsum.interval(table, "x", method="hdi")) == expected


@given(st.integers(0, 1000), st.sampled_from([0.5, 0.8, 0.99]), st.sampled_from([0, 1, 9]))
def test_a_region_holds_its_level_in_separate_parts(seed, level, digits):
    random = generator(seed)
    values = (random.normal(size=600) + random.choice([0, 7, 30], 600)).round(digits)
    ends = np.array(region(values, level=level)).reshape(-1, 2)
    assert np.all(ends[1:, 0] > ends[:-1, 1])
    assert np.mean((values >= ends[:, :1]) & (values <= ends[:, 1:])) * len(ends) >= level - 1e-9


@pytest.mark.parametrize("columns", [{}, {".probability": np.ones(4000)}])
def test_a_constant_has_one_peak(columns):
    assert multimodal(np.full(4000, 2.5), **columns) == 0


@pytest.mark.parametrize("far", [np.inf, 1e307])
def test_a_region_has_room_for_overflowing_draws(far):
    values = np.where(generator(1).random(400) < 0.2, far, normal(size=400))
    lower, upper, *far_part = region(values, level=0.5)
    assert upper - lower == pytest.approx(2 * stats.norm.ppf(0.5 + 0.3 / 0.8 / 2), abs=0.25)
    assert far_part == [far if far < np.inf else None] * 2

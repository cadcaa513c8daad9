"""The worst cell for the mode, the alarms, regions and Bayes factors, on simulated draws.

Every cell gets a quick run. Among so many, the worst are partly unlucky, so those run again at
length with fresh seeds, and the worst of these is reported.
"""

import sys
import zlib
from collections import defaultdict
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from calibrate_shapes import (
    CHAINS,
    COUNTS_PER_UNIT,
    ROUNDINGS,
    SAMPLERS,
    SHAPES,
    SIZES,
    Mixture,
    Shape,
    is_near_peak,
    simulate,
)
from calibration import record, results
from scipy import stats

import postsum

SEED = 20270103
QUICK_RUNS = {200: 100, 1_000: 100, 4_000: 50, 40_000: 8, 1_000_000: 1}
LONG_RUNS = {200: 1_000, 1_000: 1_000, 4_000: 1_000, 40_000: 200, 1_000_000: 20}
RERUN = 4  # cells of each figure
FEWEST_OUTCOMES = 10
RUNS_A_WEIGHTING = 25
VALUES_AT_ONCE = 4_000_000
ENOUGH = "ESS 500 or more"


class Cell(NamedTuple):
    case: object
    size: int
    rounding: str
    sampler: str

    def __str__(self):
        return f"{self.case}, {self.size:,} {self.sampler} draws, rounding: {self.rounding}"

    @property
    def stratum(self):
        if self.size == 200:
            return "200 independent draws" if self.sampler == "independent" else "ESS 35 to 105"
        is_slow = self.size == 1_000 and self.sampler in ("autocorrelated", "Metropolis")
        return "ESS 175 of 1,000 draws" if is_slow else ENOUGH


def fit(random, shape, cell, runs):
    values, log_weights = simulate(random, shape, cell.size, cell.rounding, cell.sampler, runs)
    weights = {} if log_weights is None else {".log_weight": log_weights}
    return values, postsum.load({"x": values.T} | weights, chains=CHAINS, threads=1)


def is_flagged(report, code):
    return np.isin(
        report["name"], [n for own in report.notices if own.code == code for n in own.names]
    )


def modes_and_alarms(random, cell, runs):
    shape = SHAPES[cell.case]
    values, draws = fit(random, shape, cell, runs)
    report = postsum.summarize(draws, "x", stats="mean,map", threads=1)
    yield "`map` is near the peak", is_near_peak(shape, cell.rounding, values, report["map"])
    if shape.peaks == 1:
        yield "No false `multimodal`", ~is_flagged(report, "multimodal")
    if cell.case == "peaks 4 SDs apart":
        yield "Peaks 4 SDs apart are found", is_flagged(report, "multimodal")
    if shape.heavy is False:
        yield "No false `heavy_tail`", ~is_flagged(report, "heavy_tail")
    if cell.case == "Cauchy":
        yield "A Cauchy raises `heavy_tail`", is_flagged(report, "heavy_tail")


@cache
def true_region(name, level, are_counts):
    step = 1 / COUNTS_PER_UNIT if are_counts else 1e-4
    edges = np.arange(-15 / step, 25 / step) * step
    masses = np.diff(SHAPES[name].distribution.cdf(edges))
    order = np.argsort(-masses)
    is_kept = np.zeros(len(masses), bool)
    is_kept[order[: np.searchsorted(np.cumsum(masses[order]), level) + 1]] = True
    ends = edges[1:-1][np.diff(is_kept)].reshape(-1, 2)
    return np.rint(ends / step) - [0, 1] if are_counts else ends


def regions(random, cell, runs):
    """An end that lies at a hard bound has no error to speak of, and is left out."""
    name, level = cell.case
    truth = true_region(name, level, cell.rounding == "counts")
    draws = fit(random, SHAPES[name], cell, runs)[1]
    report = postsum.interval(draws, "x", method="hdr", level=level, threads=1)
    _, row, parts = np.unique(report["name"], return_inverse=True, return_counts=True)
    ends, errors = (
        np.column_stack([report[f"{prefix}lower"], report[f"{prefix}upper"]])[
            parts[row] == len(truth)
        ].reshape(-1, truth.size)
        for prefix in ("", "mcse_")
    )
    inner = slice(1, -1) if SHAPES[name].infinite_at else slice(None)
    is_covered = abs(ends - truth.ravel()) <= 2 * errors
    yield "Two errors cover the ends of a region in parts", is_covered[:, inner].ravel()


PRIORS = {
    "normal": stats.norm(0, 3),
    "Cauchy": stats.cauchy(0, 1),
    "Laplace": stats.laplace(0, 2),
    "spike": Mixture(0.1, stats.norm(0, 0.05), 0.9, stats.norm(0, 3)),
    "half-Cauchy": stats.halfcauchy(0, 1),
}


class Posterior:
    """A prior times a normal likelihood with an SD of 1, by quadrature."""

    def __init__(self, prior, observed):
        is_bounded = prior.cdf(0) == 0
        self.points = np.linspace(0 if is_bounded else -10, 14, 240_001)
        heights = prior.pdf(self.points) * stats.norm.pdf(self.points - observed)
        self.shares = np.cumulative_sum(heights[1:] + heights[:-1], include_initial=True)
        self.heights = heights / (self.shares[-1] * (self.points[1] - self.points[0]) / 2)
        self.shares /= self.shares[-1]

    def pdf(self, x):
        return np.interp(x, self.points, self.heights)

    def ppf(self, u):
        return np.interp(u, self.shares, self.points)


@cache
def posterior_of(name, observed):
    return Posterior(PRIORS[name], observed)


def bayes_factors(random, cell, runs):
    name, observed = cell.case
    prior, posterior = PRIORS[name], posterior_of(name, observed)
    after = fit(random, Shape(posterior), cell, runs)[1]
    before = fit(random, Shape(prior), cell._replace(sampler="independent"), runs)[1]
    report = postsum.prob(after, "x == 0", prior_draws=before, threads=1)
    truth, is_given = posterior.pdf(0) / prior.pdf(0), ~np.isnan(report["bayes_factor"])
    is_covered = (report["bayes_factor_lower"] <= truth) & (truth <= report["bayes_factor_upper"])
    yield "The bounds of a Savage-Dickey factor cover it", is_covered[is_given]
    if name in ("normal", "Cauchy") and observed <= 2:
        yield "It is given within 2 SDs, under a smooth prior", is_given


LEAST = {
    "`map` is near the peak": 0.95,
    "No false `multimodal`": 0.98,
    "Peaks 4 SDs apart are found": 0.9,
    "No false `heavy_tail`": 0.98,
    "A Cauchy raises `heavy_tail`": 0.9,
    "Two errors cover the ends of a region in parts": 0.92,
    "The bounds of a Savage-Dickey factor cover it": 0.9,
    "It is given within 2 SDs, under a smooth prior": 0.995,
}


def outcomes(study, cell, runs, stage):
    random = np.random.default_rng([SEED, stage, zlib.crc32(str(cell).encode())])
    at_once = RUNS_A_WEIGHTING if cell.sampler == "weighted" else runs
    at_once = min(at_once, VALUES_AT_ONCE // cell.size)
    found = defaultdict(list)
    for done in range(0, runs, at_once):
        for figure, successes in study(random, cell, min(at_once, runs - done)):
            found[figure] += successes.tolist()
    return found


def worst_cells(study, cells, effort=1):
    """`effort` scales the number of runs."""
    quick = defaultdict(list)
    for cell in cells:
        runs = max(1, round(effort * QUICK_RUNS[cell.size]))
        for figure, successes in outcomes(study, cell, runs, 0).items():
            # A cell with few runs must not look the best by having had no chance to fail.
            quick[figure, cell.stratum] += [((sum(successes) + 9) / (len(successes) + 9), cell)]
    at_length = cache(partial(outcomes, study, stage=1))
    for (figure, stratum), rates in sorted(
        quick.items(), key=lambda own: list(LEAST).index(own[0][0])
    ):
        again = {
            cell: at_length(cell, round(effort * LONG_RUNS[cell.size]))[figure]
            for _, cell in sorted(rates, key=lambda own: own[0])[:RERUN]
        }
        rate, cell = min(
            (np.mean(s), str(c)) for c, s in again.items() if len(s) >= FEWEST_OUTCOMES
        )
        least = LEAST[figure] if stratum == ENOUGH else -np.inf
        record(f"{figure}; {stratum}; worst: {cell}", rate, least)


def crossed(cases, sizes=SIZES, roundings=ROUNDINGS):
    """At a million draws, each sampler meets one rounding."""
    cells = [Cell(*cell) for cell in product(cases, sizes, roundings, SAMPLERS)]
    return [
        cell
        for cell in cells
        if cell.size < 1_000_000
        or SAMPLERS.index(cell.sampler) % len(roundings) == roundings.index(cell.rounding)
    ]


def smooth_modes():
    known = {
        stats.norm(): 0,
        stats.gamma(2): 1,
        stats.expon(): 0,
        stats.lognorm(1): np.exp(-1),
        stats.beta(2, 8): 1 / 8,
        stats.t(3): 0,
    }
    random, errors = np.random.default_rng(SEED), []
    for distribution, mode in known.items():
        draws = {"x": distribution.rvs((4000, 1000), random)}
        found = postsum.summarize(draws, stats="map", threads=1)["map"]
        errors.append(np.mean(abs(found - mode)) / distribution.std())
    figure = "Mean error of `map` in SDs: six smooth shapes, 4,000 draws"
    record(figure, np.mean(errors), high=0.045, style=".3f")


def shapes():
    smooth_modes()
    worst_cells(modes_and_alarms, crossed(SHAPES))


def parts():
    cases = [("peaks 4 SDs apart", 0.8), ("a higher, lighter peak", 0.95), ("three peaks", 0.9)]
    worst_cells(regions, crossed([*cases, ("U-shaped", 0.8)], SIZES[:4]), effort=0.3)


def factors():
    cases = list(product(PRIORS, (0, 1, 2, 3, 4)))
    worst_cells(bayes_factors, crossed(cases, SIZES[:4], ROUNDINGS[:2]), effort=0.4)


if __name__ == "__main__":
    for section in sys.argv[1:]:
        {"shapes": shapes, "parts": parts, "factors": factors}[section]()
    sys.exit(not all(results))

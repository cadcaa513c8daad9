"""The density at a point, with 95% Monte Carlo bounds, for the Savage-Dickey ratio."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Bools, Floats
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.continuum import Continuum
from postsum.statistics.ess import ess
from postsum.statistics.log_curves import CUSP, EDGES, POWER_LAW, SMOOTH, Curve, Histogram
from postsum.statistics.peaks import FEW_VALUES, value_shares
from postsum.statistics.sample import Sample, pick, search_rows

_WIDEST_REACH = 0.4  # the share of the draws that the first window holds on its fuller side
_INWARD = 15  # or so many times the draws beyond the point
_CLOSER = 1 / 3
_MOST_HALVINGS = 30
_FEWEST_IN_WINDOW = 15  # effective draws
_FEWEST_VALUES = 5  # in a window: within a rounding cell there is no shape
_MISFIT = 2.7  # standard errors
# Standard errors, for four curves whose bounds are pooled. The first gets more than 1.96, since the
# same draws chose its window.
_MARGINS = np.array([[2.2], [1.5], [1.8], [1.8]])
_CLEAR_CUSP = 5.0  # the fall in deviance
_PERHAPS_SHARPER, _CLEARLY_SHARPER = 2.5, 7.0  # the fall from a cusp to a power law
_LEAST_POWER = 0.3  # of a density that falls to zero
_SINGULAR_WINDOWS = 3  # a power law in so many means a density of zero or infinity

_FEWEST_BEYOND = 10  # effective draws
_SHARE_BEYOND = 0.004  # is enough of a small sample, whose bounds are then very wide
_CUT_OFF = 3  # a tail that had so many times the draws beyond the point has met a bound
_LONGEST_GAP = 6  # the draws expected between a bound and the nearest one
_ATOM_MULTIPLE = 2  # of the share of any other value


def has_mass_at(sample: Sample, point: float) -> Bools:
    """Whether the point has a probability, and so no density.

    Rounded draws can equal it by chance, but not far more often than any other value.
    """
    is_listed = (sample.distinct <= FEW_VALUES) & (sample.distinct < sample.size)
    found = sample.is_whole | sample.exact | is_listed
    return np.asarray(found | is_atom(sample, point))


def is_atom(sample: Sample, point: float) -> Bools:
    found = np.any(sample.values == point, axis=1)
    for row in np.flatnonzero(found).tolist():
        values, shares = value_shares(sample, row)
        others = shares[values != point].max(initial=0)
        found[row] = shares[values == point][0] > _ATOM_MULTIPLE * others
    return np.asarray(found)


class PointDensity(NamedTuple):
    """`detail` is the width of a feature that the window had to be narrowed to, or infinite."""

    value: Floats
    lower: Floats
    upper: Floats
    detail: Floats


def density_at(sample: Sample, points: Floats, detail: float = np.inf) -> PointDensity:
    """NaN far in a tail, where the density is zero or infinite, and where no curve fits.

    `detail` is the width of a feature that is known to be there.
    """
    continuum = Continuum.of(sample)
    room = np.maximum([points - sample.minimum, sample.maximum - points], 0)
    size = continuum.effective_sizes()
    widest = np.fmin(room, _reach(continuum, points, np.full(sample.rows, _WIDEST_REACH)))
    beyond = _draws_beyond(sample, continuum, points, widest)
    # In a tail, the many draws far from the point would outvote the few that are near it.
    share = np.fmin(_WIDEST_REACH, _INWARD * np.maximum(beyond, _FEWEST_BEYOND) / size)
    first_reach = np.minimum(_reach(continuum, points, share), detail)
    reach, cautious_reach = _sound_reaches(sample, continuum, points, room, first_reach.copy())
    window = np.fmin(room, reach)
    histogram = Histogram(continuum, points, *window)
    smooth, cusp = histogram.fit(SMOOTH), histogram.fit(CUSP)
    cautious = Histogram(continuum, points, *np.fmin(room, cautious_reach)).fit(CUSP)
    closer = Histogram(continuum, points, *np.fmin(room, reach * _CLOSER)).fit(SMOOTH)

    # The smooth curve is the most precise, but misses a sharp peak. A cusp overshoots such a peak
    # if its tip is round, and a smooth curve closer in falls short if it is not.
    is_sharp = smooth.deviance - cusp.deviance > _CLEAR_CUSP
    height = np.where(is_sharp, (cusp.height + closer.height) / 2, smooth.height)
    curves = smooth, closer, cusp, cautious
    heights, errors = np.array([curve[:2] for curve in curves]).swapaxes(0, 1)
    margins = _MARGINS * errors * _slowness(sample, continuum, points, window, smooth)
    upper = np.fmax.reduce(heights + margins)
    # Priors have sharp peaks that the draws may not show, but hardly ever sharp dips.
    margins[2:] = np.where(is_sharp, margins[2:], margins[0])
    lower = np.fmin.reduce(heights - margins)

    beyond = np.minimum(beyond, _draws_beyond(sample, continuum, points, window))
    has_enough = beyond >= np.minimum(_FEWEST_BEYOND, _SHARE_BEYOND * size)
    # A tail that only just has enough often has them by luck, and is really thinner.
    lower -= np.log1p((_FEWEST_BEYOND / beyond) ** 2)
    is_known = has_enough & np.isfinite(reach + lower + upper)
    height = height.clip(lower, upper)
    found = np.exp(np.where(is_known, [height, lower, upper], np.nan))
    return PointDensity(
        found[0], found[1], found[2], np.where(reach < first_reach, 2 * reach, np.inf)
    )


def _reach(continuum: Continuum, points: Floats, share: Floats) -> Floats:
    """How far a window reaches that holds this share of the draws on its fuller side."""
    shares = continuum.cdf(points[:, None]) + np.outer(share, [-1, 1])
    distances = abs(continuum.quantile(shares) - points[:, None])
    return np.asarray(np.min(distances, axis=1, where=(shares > 0) & (shares < 1), initial=np.inf))


def _sound_reaches(
    sample: Sample, continuum: Continuum, points: Floats, room: Floats, reach: Floats
) -> Floats:
    """The reach, halved until a cusp fits; and halved on while the draws hint at a sharper peak.

    `room` is how far the draws go below and above each point. A window ends where they do.
    """
    found, singular = np.full((2, sample.rows), np.nan), np.zeros(sample.rows)
    due = np.ones(sample.rows)  # sound windows: after a misfit, the first only just fits
    rows = np.flatnonzero(np.isfinite(reach))
    for _ in range(_MOST_HALVINGS):
        if not len(rows):
            break
        below, above = np.minimum(room, reach)[:, rows]
        histogram = Histogram(continuum.only(rows), points[rows], below, above)
        cusp, power_law = histogram.fit(CUSP), histogram.fit(POWER_LAW)
        sharpness = cusp.deviance - power_law.deviance
        is_power_law = (sharpness > _CLEARLY_SHARPER) & (power_law.misfit < _MISFIT)
        # A narrower window may mend a spike, but not a density that falls to zero at its bound.
        vanishes = (power_law.last_term > _LEAST_POWER) & (np.minimum(below, above) == 0)
        singular[rows] += is_power_law * np.where(vanishes, _SINGULAR_WINDOWS, 1)
        has_shape = _has_values(sample.sorted[rows], points[rows] - below, points[rows] + above)
        is_usable = (histogram.count >= _FEWEST_IN_WINDOW) & has_shape
        is_sound = is_usable & (cusp.misfit < _MISFIT) & ~(sharpness > _CLEARLY_SHARPER)
        sound = rows[is_sound]
        found[0, sound] = np.where(due[sound] > 0, reach[sound], found[0, sound])
        found[1, sound] = reach[sound]
        due[rows] = np.where(is_sound, due[rows] - 1, np.where(np.isnan(found[0, rows]), 2, 0))
        may_be_spike = (sharpness > _PERHAPS_SHARPER) & (power_law.last_term < 0)
        rows = rows[is_usable & (~is_sound | (due[rows] > 0) | may_be_spike)]
        reach[rows] /= 2
    found[:, singular >= _SINGULAR_WINDOWS] = np.nan
    return found


def _has_values(ordered: Floats, lows: Floats, highs: Floats) -> Bools:
    positions, last = search_rows(ordered, lows[:, None]), ordered.shape[1] - 1
    for _ in range(_FEWEST_VALUES - 1):
        positions = search_rows(ordered, pick(ordered, positions.clip(0, last)), right=True)
    return np.asarray(positions[:, 0] < search_rows(ordered, highs[:, None], right=True)[:, 0])


def _draws_beyond(sample: Sample, continuum: Continuum, points: Floats, window: Floats) -> Floats:
    """The effective draws on the point's emptier side.

    Where a bound cuts the density off, those that an exponential tail would have had there.
    """
    histogram = Histogram(continuum, points, *window)
    curve, share = histogram.fit(SMOOTH), continuum.cdf(points[:, None])
    drawn = continuum.effective_counts(np.hstack([0 * share, share, 1 + 0 * share])).min(axis=1)
    per_width = np.exp(curve.height) * histogram.count / histogram.mass
    outward_fall = np.where(share[:, 0] < 0.5, curve.slope, -curve.slope)
    uncut = per_width / np.maximum(outward_fall, 1 / histogram.width)
    gap = np.maximum(sample.minimum - points, points - sample.maximum)
    is_cut_off = uncut > np.maximum(_CUT_OFF * drawn, _FEWEST_BEYOND)
    return np.asarray(np.where(is_cut_off & (per_width * gap < _LONGEST_GAP), uncut, drawn))


def _slowness(
    sample: Sample, continuum: Continuum, points: Floats, window: Floats, curve: Curve
) -> Floats:
    """How far autocorrelation widens the error, beyond what it does to any narrow window's."""
    half = sample.size // 2
    if half < FEWEST_PER_CHAIN:
        return np.ones(sample.rows)
    places = sample.values - points[:, None]
    places /= np.where(places < 0, window[0, :, None], window[1, :, None])
    influence = pick(np.pad(curve.influence, ((0, 0), (1, 1))), EDGES.searchsorted(places, "right"))
    influence = (influence - sample.expect(influence)[:, None]) * sample.weights
    time = 2 * half / ess(influence[:, : 2 * half].reshape(sample.rows, 2, half))
    counted = sample.kish_size / continuum.effective_sizes()
    return np.asarray(np.sqrt(np.fmax(time / counted, 1)))

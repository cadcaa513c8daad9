"""The most probable value: the commonest if the draws can show it, or the top of a curve."""

import numpy as np

from postsum.arrays import Floats
from postsum.statistics.peak_curve import fit_tops
from postsum.statistics.peaks import FEW_VALUES, Peaks, count_difference, is_discrete, value_shares

_LITTLE_CAUTION = 0.0
_POOR_FIT, _MISFIT = 2.0, 4.0  # standard errors
_NEAR_VALLEY = 0.15  # as a share of the draws
_MOST_HALVINGS = 6
_FEWEST_IN_WINDOW = 25  # effective draws

_FEWEST_ON_CURVE = 7  # values
_PRECISE_COUNT = 400  # effective draws
_STANDS_OUT = 3.0  # standard errors
_ATOM_SHARE = 0.05
_FEWEST_IN_ATOM = 6  # effective draws, so that a sampler's long stay is none
_ATOM_LADDER = np.linspace(0, 1, 41)  # fine enough to hold an atom twice
_EQUAL_SHARES = 1 - 1e-9


def mode(peaks: Peaks) -> tuple[Floats, Floats]:
    """The most probable value, and its probability: NaN where the draws are continuous there."""
    sample = peaks.sample
    places = sample.inverted_cdf(_highest_peak(peaks)[:, None])[:, 0]
    probabilities = np.full(sample.rows, np.nan)
    ladder = sample.inverted_cdf(np.tile(_ATOM_LADDER, (sample.rows, 1)))
    discrete = is_discrete(sample)
    for row in np.flatnonzero(discrete | np.any(ladder[:, 1:] == ladder[:, :-1], axis=1)).tolist():
        values, shares = value_shares(sample, row)
        best = min(int(values.searchsorted(places[row])), len(values) - 1)
        commonest = int(np.argmax(shares >= _EQUAL_SHARES * shares.max()))
        edges = shares[:commonest].sum() + np.array([[0, shares[commonest]]])
        count = peaks.continuum.only(np.array([row])).effective_counts(edges).item()
        stands_out = count_difference(count, count * shares[best] / shares[commonest]) > _STANDS_OUT
        if discrete[row]:
            is_precise = len(values) <= FEW_VALUES and count >= _PRECISE_COUNT
            if sample.exact or stands_out or is_precise or len(values) < _FEWEST_ON_CURVE:
                best = commonest
        elif shares[commonest] >= _ATOM_SHARE and count >= _FEWEST_IN_ATOM:
            best = commonest if stands_out else best
        else:
            continue
        places[row], probabilities[row] = values[best], shares[best]
    return places, probabilities


def _likely_valleys(peaks: Peaks) -> dict[int, list[float]]:
    """Less proof of a valley will do if a single curve peaks near it, or fits poorly."""
    valleys = peaks.find_valleys(_LITTLE_CAUTION)
    unsure = np.array([row for row in valleys if row not in peaks.valleys], np.intp)
    if not len(unsure):
        return valleys
    whole = fit_tops(peaks.continuum.only(unsure), np.zeros(len(unsure)), np.ones(len(unsure)))
    for row, top, misfit in zip(unsure.tolist(), whole.share, whole.misfit, strict=True):
        if misfit < _POOR_FIT and min(abs(top - valley) for valley in valleys[row]) > _NEAR_VALLEY:
            del valleys[row]
    return valleys


def _highest_peak(peaks: Peaks) -> Floats:
    """The share of the draws below it.

    Each peak is fitted alone. A window that fits badly is halved about its densest part.
    """
    valleys = _likely_valleys(peaks)
    edges = [[0.0, *valleys.get(row, ()), 1.0] for row in range(peaks.sample.rows)]
    rows = np.repeat(np.arange(len(edges)), [len(own) - 1 for own in edges])
    firsts = np.array([edge for own in edges for edge in own[:-1]])
    lasts = np.array([edge for own in edges for edge in own[1:]])
    anchors, floors = peaks.densest(rows, firsts, lasts)
    shares, heights = np.empty((2, len(rows)))
    pending = np.arange(len(rows))
    for _ in range(_MOST_HALVINGS):
        top = fit_tops(peaks.continuum.only(rows[pending]), firsts[pending], lasts[pending])
        shares[pending], heights[pending] = top.share, top.height
        is_wrong = (top.misfit > _MISFIT) | (top.height < floors[pending])
        pending = pending[is_wrong & (top.draws > 2 * _FEWEST_IN_WINDOW)]
        if not len(pending):
            break
        half = (lasts - firsts) / 2
        starts = np.clip(anchors - half / 2, firsts, firsts + half)
        firsts[pending], lasts[pending] = starts[pending], (starts + half)[pending]
    by_height = np.lexsort((-heights, rows))
    highest = by_height[np.searchsorted(rows, np.arange(len(edges)))]
    return np.asarray(shares[highest])

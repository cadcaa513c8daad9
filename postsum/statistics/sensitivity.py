"""Sensitivity to power-scaling the prior or the likelihood (Kallioinen et al. 2024)."""

from collections.abc import Sequence

import numpy as np

from postsum.arrays import Array, Floats
from postsum.statistics.chains import Chains
from postsum.statistics.importance import Importance, relative_efficiency, smoothed_weights
from postsum.statistics.sample import Sample

SLIGHT_POWERS = 0.99, 1.01  # as in ArviZ's psense
_SMALL_GAP = 0.1  # a relative gap between two CDFs, below which two terms of a series give 5 digits


def power_scaled(log_density: Floats, powers: Sequence[float], chains: Chains) -> Importance:
    """For each power, the weights that raise one factor of the posterior to it.

    `log_density` is that factor in each draw.
    """
    log_ratios = np.outer(np.subtract(powers, 1), log_density)
    ratios = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
    order = log_ratios.argsort(axis=1)
    ordered = np.take_along_axis(log_ratios, order, axis=1)
    found = smoothed_weights(ordered, relative_efficiency(ratios, chains))
    return found._replace(weights=np.take_along_axis(found.weights, order.argsort(axis=1), axis=1))


def sensitivity(sample: Sample, slightly_scaled: Importance) -> Floats:
    """How far each row's distribution moves for each doubling of the power.

    `slightly_scaled` is `power_scaled` at SLIGHT_POWERS. Constant and infinite rows give NaN.
    """
    slopes = cjs_distances(sample, slightly_scaled.weights) / abs(np.log2(SLIGHT_POWERS))[:, None]
    return np.asarray(slopes.mean(axis=0))


def cjs_distances(sample: Sample, weights: Floats) -> Floats:
    """`(weighting, row)`: the cumulative Jensen-Shannon distance (Nguyen and Vreeken 2015).

    It is between a row's unweighted draws and its weighted ones, from the end that gives the more.
    Single precision is ample, since it is given the difference of the two CDFs.
    """
    ordered, order = sample.sorted_with_order
    widths = (np.diff(ordered) / sample.unit[:, None]).astype(np.float32)
    draws = order[:, :-1] - sample.size * np.arange(sample.rows)[:, None]
    below = (np.arange(1, sample.size) / sample.size).astype(np.float32)
    distances = []
    for own in weights:
        gaps = (own - 1 / sample.size).take(draws)
        gaps = np.cumsum(gaps, axis=1, out=gaps).astype(np.float32)
        upward, downward = _divergence(below, gaps, widths), _divergence(below[::-1], -gaps, widths)
        distances.append(np.sqrt(np.maximum(upward, downward)))
    return np.array(distances, float)


def _divergence(cdf: Array, gaps: Array, widths: Array) -> Array:
    """The integral of p log2(p / m) + q log2(q / m) over that of p + q, where m is their mean.

    p is `cdf`, and q is `gaps` above it. With r = (q - p) / (p + q), twice the integrand in nats is
    (p + q) ((1 + r) log(1 + r) + (1 - r) log(1 - r)), or (p + q) (r^2 + r^4 / 6 + ...).
    """
    sums = gaps + 2 * cdf
    terms = gaps / sums
    np.square(terms, out=terms)
    large = np.flatnonzero(terms > _SMALL_GAP**2)
    r = np.sqrt(terms.take(large).astype(float)).clip(max=np.nextafter(1, 0))
    terms *= terms * (1 / 6) + 1
    terms.put(large, (1 + r) * np.log1p(r) + (1 - r) * np.log1p(-r))
    sums *= widths
    return np.asarray(np.vecdot(terms, sums) / sums.sum(axis=1) / (2 * np.log(2)))

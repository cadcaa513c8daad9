"""Simulated draws of the kinds that estimators find hard."""

import numpy as np

from tests.support import generator


def mixture(seed, share, first, second):
    """`share` of the draws come from `second`."""
    return np.where(generator(seed).random(first.shape) < share, second, first)


def repeated(values, seed=9, acceptance=0.25):
    """As a Metropolis sampler leaves them: a rejected move repeats the draw before."""
    steps = np.arange(len(values))
    moves = np.where(generator(seed).random(len(values)) < acceptance, steps, 0)
    return values[np.maximum.accumulate(moves)]


def flagged(report, code):
    """The share of the report's rows that a notice names."""
    return sum(len(n.names) for n in report.notices if n.code == code) / len(set(report["name"]))

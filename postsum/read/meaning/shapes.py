"""What bookkeeping does and a random variable does not, over twenty rows or more.

A constant column does none of it.
"""

from collections.abc import Sequence
from math import lgamma, log

import numpy as np

from postsum.arrays import Array, Floats, Ints, tie_edges

FEWEST_ROWS = 20
_BEYOND_CHANCE = log(1e-7)
_ROUNDING = 0.01  # of a sum of weights that were written with few digits


def are_whole(values: Floats) -> bool:
    return bool(np.all((values == np.floor(values)) & np.isfinite(values)))


def is_constant(values: Floats) -> bool:
    return bool(np.all(values == values[0]))


def is_sorted(values: Array) -> bool:
    """In either direction."""
    return bool(np.all(values[1:] >= values[:-1]) or np.all(values[1:] <= values[:-1]))


def is_evenly_spaced(distinct: Array) -> bool:
    steps = np.diff(distinct)
    return bool(np.allclose(steps, steps[:1], rtol=1e-9, atol=0))


def sums_to_one(weights: Floats, chains: Sequence[Ints]) -> bool:
    """In all, or in each chain."""
    totals = [[weights.sum()], [weights[rows].sum() for rows in chains] or [0]]
    return bool(weights.min() >= 0) and any(np.allclose(t, 1, atol=_ROUNDING) for t in totals)


def blocks(values: Array) -> tuple[Array, Ints]:
    """The value and the length of each stretch of equal values."""
    edges = tie_edges(values)
    return values[edges[:-1]], np.diff(edges)


def _are_equal_blocks(lengths: Ints) -> bool:
    """After two whole blocks, a run that was interrupted may end inside one."""
    whole = lengths[:-1] if len(lengths) > 2 and lengths[-1] < lengths[0] else lengths
    return len(lengths) > 1 and bool(np.all(whole == lengths[0]))


def counts_up(values: Floats) -> bool:
    """Whole numbers that rise by one step, each perhaps repeated, and perhaps starting again."""
    numbers, lengths = blocks(values)
    if not (_are_equal_blocks(lengths) and are_whole(numbers)):
        return False
    steps = np.diff(numbers)
    rises, restarts = steps[steps > 0], numbers[1:][steps < 0]
    return bool(len(rises) and np.all(rises == rises[0]) and np.all(restarts == numbers[0]))


def cycles(codes: Ints) -> bool:
    """Labels that come in equal blocks, or that take turns, or both."""
    labels, lengths = blocks(codes)
    if not _are_equal_blocks(lengths):
        return _repeats_itself(codes)
    period = len(np.unique(labels))
    takes_turns = np.array_equal(labels[period:], labels[: len(labels) - period])
    recurs = lengths[0] > 1 or len(labels) >= 2 * period
    return bool(takes_turns and recurs) or _repeats_itself(codes)


def _repeats_itself(codes: Ints) -> bool:
    """A cycle in which a label may come more often than the others, as in `a a b a a b`."""
    data, half = codes.tobytes(), len(codes) // 2 * codes.itemsize
    period, misaligned = divmod(data.find(data[:half], codes.itemsize), codes.itemsize)
    if period < 2 or misaligned or not np.array_equal(codes[period:], codes[:-period]):
        return False
    # A variable that rarely changes repeats itself by chance, so only the changes count.
    changes = np.count_nonzero(np.diff(codes[period:]))
    return bool(changes >= FEWEST_ROWS)


def is_shuffled(chains: Sequence[Floats], is_text: bool) -> bool:
    """Keys in no order: in each chain, every value comes equally often, beyond chance."""
    log_chance = 0.0
    for values in chains:
        distinct, counts = np.unique(values, return_counts=True)
        if counts.min() < counts.max():
            return False
        if counts[0] == 1 and (is_text or not is_evenly_spaced(distinct) or counts_up(values)):
            return False
        size, kinds = len(values), len(distinct)
        log_chance += lgamma(size + 1) - kinds * lgamma(counts[0] + 1) - size * log(kinds)
    return log_chance < _BEYOND_CHANCE

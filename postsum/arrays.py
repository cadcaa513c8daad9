"""Array types and helpers that every layer shares."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

BLOCK_VALUES = 2**18  # 2 MB of doubles, so that a block and its temporaries stay in cache


def batches(count: int, width: int, values: int = BLOCK_VALUES) -> Iterator[Ints]:
    """Consecutive positions below `count`, as many at a time as fit when each is `width` long."""
    step = max(1, values // max(width, 1))
    return (np.arange(start, min(start + step, count)) for start in range(0, count, step))


def gather(values: Array, positions: Ints) -> Array:
    """At flat positions that are known to be valid. Checking them would double the time."""
    return values.take(positions, mode="clip")


def runs(positions: Ints) -> tuple[Ints, Ints]:
    """The first position and the length of each run of consecutive positions."""
    edges = tie_edges(positions - np.arange(len(positions)))
    return positions[edges[:-1]], edges[1:] - edges[:-1]


def expand_runs(firsts: Ints, lengths: Ints) -> Ints:
    """The inverse of `runs`."""
    shifts = firsts - (np.cumsum(lengths) - lengths)
    positions: Ints = np.repeat(shifts, lengths) + np.arange(lengths.sum())
    return positions


def groups_of(keys: Ints) -> list[Ints]:
    """The positions of each distinct key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return [order[start:stop] for start, stop in pairwise(tie_edges(keys[order]).tolist())]


def first_appearances(keys: Array) -> tuple[Ints, Ints]:
    """Where each distinct key first is, in that order, and which of them each key is."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[groups]


def tie_edges(values: Array) -> Ints:
    """Where each run of equal values starts, and where the last ends."""
    is_edge = np.ones(len(values) + 1, bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_edge)


if TYPE_CHECKING:  # mypy knows this one as a property, even across an import cycle
    from functools import cached_property

    lazy = cached_property
else:

    class lazy:
        """`functools.cached_property` without the class-wide lock that it has in Python 3.11."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            value = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return value

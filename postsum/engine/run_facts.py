"""What the sampler's own columns, the weights and the chains say about a run."""

from collections.abc import Callable, Sequence
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from postsum.arrays import Floats
from postsum.draws import names
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.statistics import interleaving
from postsum.statistics.mixing import ebfmi

T = TypeVar("T")

_WITNESSES, _WITNESSES_OF_TURNS = 64, 8
_TELLING_CHANGES = 30


def _once_for_each_fit(find: Callable[[Draws], T]) -> Callable[[Draws], T]:
    """Loaded draws serve many reports, and what is true of their run does not change."""
    found: WeakKeyDictionary[Draws, T] = WeakKeyDictionary()

    def remembered(draws: Draws) -> T:
        if draws not in found:
            found[draws] = find(draws)
        return found[draws]

    return remembered


def effective_size(weights: Floats) -> float:
    """Kish's, rounded so that equal weights count as their number."""
    return round(float(1 / np.sum(weights**2)), 6)


def ebfmis(draws: Draws) -> Floats | None:
    energy = draws.column(names.ENERGY) if min(draws.chain_lengths) > 1 else None
    return None if energy is None else np.array([ebfmi(chain) for chain in draws.by_chain(energy)])


def count_by_chain(draws: Draws, flags: Floats | None) -> Floats | None:
    return (
        None if flags is None else np.array([np.sum(c > 0) for c in draws.by_chain(flags)], float)
    )


def divergences(draws: Draws) -> Floats | None:
    """The number in each chain, if the input says."""
    return count_by_chain(draws, draws.column(names.DIVERGENT))


def max_depth_hits(draws: Draws) -> Floats | None:
    depth = draws.column(names.DEPTH)
    if depth is not None and draws.run.max_depth:
        return count_by_chain(draws, depth - (draws.run.max_depth - 1))
    return count_by_chain(draws, draws.column(names.AT_MAX_DEPTH))


def witnesses(known: Names, columns: Sequence[int]) -> list[int]:
    """A few of the model's variables, spread over these columns, that speak for the whole run."""
    reported = [column for column in columns if names.is_reported(known.all[column])]
    return reported[:: 1 + len(reported) // _WITNESSES]


def has_moved(draws: Draws) -> bool:
    reported = (column for column in draws.loaded if names.is_reported(draws.names.all[column]))
    taken = (draws.column_at(column) for column in reported)
    return any(np.fmax.reduce(values) > np.fmin.reduce(values) for values in taken)


@_once_for_each_fit
def interleaved_chains(draws: Draws) -> int:
    """How many chains take turns in what each file gives as one, or 0."""
    run, length = draws.run, min(draws.chain_lengths[0], interleaving.MOST_DRAWS)
    is_one_chain = len(draws.chain_lengths) <= max(1, len(draws.files)) and not run.has_settings
    if (
        not is_one_chain
        or run.independent
        or run.approximation
        or length < interleaving.FEWEST_DRAWS
    ):
        return 0
    columns = witnesses(draws.names, draws.loaded)
    for column in columns[:: 1 + len(columns) // _WITNESSES_OF_TURNS]:
        if chains := interleaving.interleaved_chains(draws.column_at(column)[:length]):
            return chains
    return 0


@_once_for_each_fit
def duplicate_chains(draws: Draws) -> list[list[int]]:
    """Groups of chains, by position, whose draws agree too well for chance."""
    shortest = min(draws.chain_lengths)
    groups = [list(range(len(draws.chain_lengths)))]
    is_telling = np.zeros(len(draws.chain_lengths), bool)
    for column in witnesses(draws.names, draws.loaded):
        if not (groups := [group for group in groups if len(group) > 1]):
            return []
        chains = draws.by_chain(draws.column_at(column))
        alike: dict[tuple[int, int], list[int]] = {}
        for number, group in enumerate(groups):
            for chain in group:
                values = chains[chain][:shortest]
                alike.setdefault((number, hash(values.tobytes())), []).append(chain)
                is_telling[chain] |= _is_telling(values)
        groups = list(alike.values())
    return [group for group in groups if len(group) > 1 and is_telling[group[0]]]


def _is_telling(values: Floats) -> bool:
    """Constant and rarely changing variables agree between healthy chains too."""
    values = values[np.isfinite(values)]
    changes = np.count_nonzero(values[1:] != values[:-1])
    return bool(changes >= _TELLING_CHANGES or (changes >= 3 and np.any(values != np.rint(values))))

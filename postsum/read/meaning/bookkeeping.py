"""The columns that say which chain and which draw a row belongs to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Floats, Ints
from postsum.errors import PostsumError
from postsum.read.parts import ROW_NUMBERS as ROW_NUMBERS

CHAIN, ROW = ".chain", ".row"
DRAW_NUMBERS = (".draw", ".iteration")
ALWAYS = (CHAIN, *DRAW_NUMBERS, ROW, *ROW_NUMBERS)
_PLAIN_CHAINS = ("chain", "chains")
_PLAIN_DRAWS = ("draw", "iteration", "drawid", "iter", "iterations")


def may_be_bookkeeping(name: str) -> bool:
    """Whether only its values can tell: `draw` may count the draws, or be a drawn game."""
    return name.lower() in (*_PLAIN_CHAINS, *_PLAIN_DRAWS)


class Keys(NamedTuple):
    """Each row's chain, counted from 0, and its draw's number. `used` names their columns."""

    chain: Ints
    draw: Ints | None
    used: list[str]
    has_chains: bool

    def combined(self) -> Ints:
        """One number for each draw, in the order of the chains."""
        draw = np.arange(len(self.chain)) if self.draw is None else self.draw
        return _paired(self.chain, draw)


def _paired(outer: Ints, inner: Ints) -> Ints:
    """One number for each pair, ordered by `outer` and then by `inner`."""
    pairs = outer.astype(np.intp)
    pairs *= int(inner.max()) + 1
    pairs += inner
    return pairs


def find_keys(
    names: Sequence[str], column: Callable[[str], Floats], stacks: Ints, has_text: bool, label: str
) -> Keys:
    """`column` reads one of the candidate `names`. `stacks` numbers each row's table, since one
    file may hold several."""
    used = []
    chain = draw = None
    numbered = any(name in DRAW_NUMBERS or name.lower() in _PLAIN_DRAWS for name in names)
    for name in _in_order(names, [CHAIN], _PLAIN_CHAINS):
        values = _whole_numbers(column(name), name, label)
        if values is not None and (name == CHAIN or numbered or _looks_like_chains(values)):
            used.append(name)
            chain = values if chain is None else chain
    has_chains = chain is not None
    chain = dense_ranks(stacks if chain is None else _paired(stacks, chain))
    for name in _in_order(names, DRAW_NUMBERS, _PLAIN_DRAWS):
        values = _whole_numbers(column(name), name, label)
        is_dotted = name in DRAW_NUMBERS
        if values is not None and (
            is_dotted or _looks_like_draws(chain, values, has_chains, has_text)
        ):
            used.append(name)
            draw = values if draw is None else draw
    return Keys(chain, draw, used, has_chains)


def dense_ranks(values: Ints) -> Ints:
    """0, 1, 2, ... for the distinct non-negative values, in their order, in the smallest type."""
    if values.max() > 4 * len(values):
        values = np.unique(values, return_inverse=True)[1]
    is_present = np.zeros(int(values.max()) + 1, bool)
    is_present[values] = True
    return _compact(np.cumsum(is_present) - is_present)[values]


def _compact(counts: Array) -> Ints:
    """A long file has tens of millions of rows, and small integers also sort faster."""
    return counts.astype(np.min_scalar_type(-int(counts.max()) - 1))


def _in_order(names: Sequence[str], exact: Sequence[str], plain: Sequence[str]) -> list[str]:
    named = [name for kind in plain for name in names if name.lower() == kind]
    return [name for name in exact if name in names] + named


def _whole_numbers(values: Floats, name: str, label: str) -> Ints | None:
    is_valid = (values >= 0) & (values < 2**32) & (values == np.floor(values))
    if is_valid.all():
        return _compact(values)
    is_missing = np.isnan(values)
    has_gaps = np.all(is_valid | is_missing) and is_valid.mean() > 0.5
    if (name.startswith(".") and not is_missing.all()) or (has_gaps and len(np.unique(values)) > 3):
        raise PostsumError(
            f"In {label}, the column {name} is missing or not a count in row "
            f"{np.argmin(is_valid) + 1} of the data.",
            "Give every row its number. If the column is a variable, give it another name.",
        )
    return None


def _looks_like_chains(values: Ints) -> bool:
    counts = np.bincount(dense_ranks(values))
    is_stacked = np.count_nonzero(np.diff(values)) == len(counts) - 1
    return bool(is_stacked or counts.min() == counts.max())


def _looks_like_draws(chain: Ints, values: Ints, has_chains: bool, has_text: bool) -> bool:
    """Numbers of draws count up, are evenly spaced, or recur equally often; a variable's do not."""
    counts = np.bincount(dense_ranks(_paired(chain, values)))
    steps, distinct = np.diff(values), np.unique(values)
    is_sorted = len(steps) == 0 or bool(np.mean(steps >= 0) > 0.99)
    if len(distinct) <= 2 and counts.max() > 1:  # likelier a variable of 0 and 1
        is_even = len(distinct) == 2 and counts.min() == counts.max()
        return bool(is_even and (is_sorted or has_text or has_chains))
    is_spaced = len(distinct) <= 2 or np.ptp(np.diff(distinct)) == 0
    if counts.max() == 1:
        return bool(has_chains or is_sorted or is_spaced or np.mean(steps > 0) > 0.8)
    usual = np.bincount(counts).argmax()
    is_even = np.mean(counts == usual) > 0.7 and (usual > 1 or is_spaced)
    return bool(is_even or np.gcd.reduce(counts) > 1 or is_sorted or np.mean(steps > 0) > 0.8)

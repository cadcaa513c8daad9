"""Where the chains lie in a block."""

from collections.abc import Sequence

import numpy as np

from postsum.arrays import Array, Bools, expand_runs

FEWEST_PER_CHAIN = 6


class Chains:
    """Draws that `are_independent` have no order, so they are one chain that is never split.

    Draws that pair several fits have a turn for each of them.
    """

    def __init__(
        self, lengths: Sequence[int], are_independent: bool = False, turns: int = 1
    ) -> None:
        self.are_independent, self.turns = are_independent, turns
        self.lengths = np.asarray([sum(lengths)] if are_independent else lengths)
        self.count = len(self.lengths)
        self.parts = 1 if are_independent else 2 * self.count
        self.shortest = int(self.lengths.min())
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.are_equal = self.shortest == self.lengths.max()
        self.can_be_judged = self.shortest >= FEWEST_PER_CHAIN

    def cut(self, values: Array) -> Array:
        """Each chain's first draws, as many as the shortest has."""
        if self.are_equal:
            return values
        return values.take(expand_runs(self.starts, np.full(self.count, self.shortest)), axis=-1)

    def split(self, cut: Array) -> Array:
        """`(variable, half chain, draw)`, without the middle draw of an odd chain."""
        half = self.shortest // 2
        chains = cut.reshape(-1, self.count, self.shortest)
        if self.are_independent:
            return chains
        if self.shortest % 2:
            chains = np.concatenate([chains[:, :, :half], chains[:, :, -half:]], axis=2)
        return chains.reshape(-1, 2 * self.count, half)

    def where(self, kept: Bools) -> "Chains":
        lengths = np.add.reduceat(kept.astype(np.intp), self.starts)
        return Chains(lengths[lengths > 0].tolist(), self.are_independent)

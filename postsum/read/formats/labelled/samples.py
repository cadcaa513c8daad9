"""Which dimensions of a group hold its chains and draws."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Ints, first_appearances
from postsum.draws.store import InMemory
from postsum.read.formats.labelled.variables import Group, Variable

_STACKED = ("sample", "__sample__", "samples")


class Samples(NamedTuple):
    """`axes` are the dimensions of the draws, which are stored in their row-major order.

    `chains` and `draws` hold each one's coordinates, and `order` sorts them if they are stacked.
    """

    axes: tuple[str, ...]
    shape: tuple[int, ...]
    chains: Array
    draws: Array | None
    order: Ints | None = None

    @property
    def total(self) -> int:
        return int(np.prod(self.shape))

    def has(self, variable: Variable) -> bool:
        return set(self.axes) <= set(variable.axes)

    def by_chain(self) -> tuple[list[str], list[int]]:
        """The labels of the chains, if the input has any, and their lengths."""
        if len(self.axes) == 2:
            return self.chains.tolist(), [self.shape[1]] * self.shape[0]
        if len(self.chains) <= 1:
            return self.chains.tolist(), [self.total]
        firsts, chains = first_appearances(labels := self._sorted(self.chains))
        return labels[firsts].tolist(), np.bincount(chains).tolist()

    def _sorted(self, values: Array) -> Array:
        return values if self.order is None else values[self.order]

    def _for_each_draw(self, draws: Array) -> Array:
        return np.tile(draws, self.shape[0]) if len(self.axes) == 2 else self._sorted(draws)

    def numbers(self) -> InMemory | None:
        """As `Draws.numbers`."""
        if self.draws is None or self.draws.dtype.kind not in "iu":
            return None
        return InMemory(np.array([self._for_each_draw(self.draws), np.full(self.total, np.nan)]))

    def keys(self) -> list[tuple[str, object]] | None:
        """The coordinates of each draw, in the order of the chains."""
        if self.draws is None:
            return None
        labels, lengths = self.by_chain()
        draws = self._for_each_draw(self.draws)
        return list(zip(np.repeat(labels or [""], lengths).tolist(), draws.tolist(), strict=True))


def find_samples(group: Group) -> Samples | None:
    """`chain` and `draw`, or `draw` alone, or one dimension on which they are stacked."""
    sizes = {axis: v.length(axis) for v in group.values() for axis in v.axes}
    chain, draw = group.get("chain"), group.get("draw")
    chains = np.array(chain.words() if chain else [], str)
    draws = draw.whole() if draw and len(draw.axes) == 1 else None
    stacked = [*(draw.axes if draw else ()), "draw", *_STACKED]
    if (axis := next((axis for axis in stacked if axis in sizes), None)) is None:
        return None
    if "chain" in sizes:
        labels = chains if len(chains) else np.arange(sizes["chain"]).astype(str)
        return Samples(("chain", axis), (sizes["chain"], sizes[axis]), labels, draws)
    if chain is None or chain.axes != (axis,):
        return Samples((axis,), (sizes[axis],), chains[:1], draws)
    order = np.lexsort([np.arange(sizes[axis]) if draws is None else draws, chain.whole()])
    return Samples((axis,), (sizes[axis],), chains, draws, order)

"""The draws of one fit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from postsum.arrays import Floats, Ints, lazy
from postsum.draws.decisions import Decisions
from postsum.draws.names import Names
from postsum.draws.store import Columns, View
from postsum.workspace import Workspace


class Run(NamedTuple):
    """What the input says about how its draws were made.

    `approximation` names the method of draws that are not from MCMC, `incomplete` describes each
    chain that was cut short, and `from_sampler` is false for a bare table, which could be a grid.
    Only a file that `has_settings` can show that its run is complete and exact. The order of
    `independent` draws means nothing.
    """

    warmup_dropped: int = 0
    approximation: str | None = None
    incomplete: tuple[str, ...] = ()
    max_depth: int | None = None
    from_sampler: bool = True
    has_settings: bool = False
    independent: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Draws:
    """Chains end to end. A text variable's values are positions in `classes`.

    An `exact` table lists hypotheses, with their probabilities as the weights. `chain_labels` are
    the input's own, if it gives any.
    """

    names: Names
    values: Columns
    chain_lengths: tuple[int, ...]
    workspace: Workspace
    loaded: Sequence[int] = ()
    files: tuple[str, ...] = ()
    run: Run = Run()  # noqa: RUF009
    text_columns: frozenset[int] = frozenset()
    classes: Sequence[str] = ()
    log_weights: Floats | None = None
    exact: bool = False
    chain_labels: Sequence[str] = ()
    decisions: Decisions = Decisions()  # noqa: RUF009

    @lazy
    def count(self) -> int:
        return sum(self.chain_lengths)

    @lazy
    def weights(self) -> Floats | None:
        """Weights that sum to 1."""
        if self.log_weights is None:
            return None
        relative = np.exp(self.log_weights - self.log_weights.max())
        weights: Floats = relative / relative.sum()
        return weights

    def column(self, name: str) -> Floats | None:
        position = self.names.column_of.get(name)
        return None if position is None else self.values.take(np.array([position]))[0]

    def by_chain(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum(self.chain_lengths)[:-1], axis=-1)

    def chain_numbers(self) -> Ints:
        return np.repeat(np.arange(1, len(self.chain_lengths) + 1), self.chain_lengths)

    def chain_label(self, chain: int) -> str:
        """What a message calls the chain at this position."""
        return self.chain_labels[chain] if self.chain_labels else str(chain + 1)

    def with_rows(self, rows: Ints, chain_lengths: Sequence[int]) -> "Draws":
        return replace(
            self,
            values=View(self.values, rows=rows),
            chain_lengths=tuple(chain_lengths),
            log_weights=None if self.log_weights is None else self.log_weights[rows],
        )

    def load(self, columns: Collection[int]) -> "Draws":
        """Draws that are loaded already serve as a `Fit`."""
        return self


class Fit(Protocol):
    """The first step of a read: the names are known, and the values not yet."""

    @property
    def names(self) -> Names: ...

    def load(self, columns: Collection[int]) -> Draws:
        """Read these columns, with the weights and the sampler's own, in one pass."""

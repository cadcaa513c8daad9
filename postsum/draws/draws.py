"""The draws of one fit."""

import re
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


class _Places(NamedTuple):
    """As `Draws.numbers`, for an input that has none: each draw's place in its chain."""

    chain_lengths: Sequence[int]

    def take(self, columns: Ints) -> Floats:
        places = np.concatenate([np.arange(1.0, length + 1) for length in self.chain_lengths])
        return np.where(columns[:, None] == 0, places, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class Draws:
    """Chains end to end. A text variable's values are positions in `classes`.

    An `exact` table lists hypotheses, with their probabilities as the weights. `chain_labels` are
    the input's own, if it gives any, and so are the two columns of `numbers`: each draw's within
    its chain, and among all. Either is NaN where the input has none.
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
    numbers: Columns | None = None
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
        return None if position is None else self.column_at(position)

    def column_at(self, position: int) -> Floats:
        return np.asarray(self.values.take(np.array([position]))[0])

    def by_chain(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum(self.chain_lengths)[:-1], axis=-1)

    @property
    def chain_numbers_are_own(self) -> bool:
        labels = self.chain_labels
        return all(re.fullmatch(r"0|[1-9][0-9]{0,11}", label) for label in labels) and bool(labels)

    def own_numbers(self) -> Columns:
        return _Places(self.chain_lengths) if self.numbers is None else self.numbers

    def keys(self) -> tuple[Ints, Ints, Ints]:
        """Each draw's chain, iteration and number: the input's own, if they tell draws apart."""
        lengths = self.chain_lengths
        chains = self.chain_labels if self.chain_numbers_are_own else range(1, len(lengths) + 1)
        places, count = _Places(lengths).take(np.arange(1))[0], np.arange(1.0, self.count + 1)
        iterations, numbers = self.own_numbers().take(np.arange(2))

        def rises(values: Floats) -> bool:
            return bool(np.all(np.diff(values, prepend=-1)[places > 1] > 0) and values.min() >= 0)

        is_numbered = rises(numbers) and len(np.unique(numbers)) == self.count
        return (
            np.repeat(list(map(int, chains)), lengths),
            (iterations if rises(iterations) else places).astype(np.intp),
            (numbers if is_numbered else count).astype(np.intp),
        )

    def chain_label(self, chain: int) -> str:
        """What a message calls the chain at this position."""
        return self.chain_labels[chain] if self.chain_labels else str(chain + 1)

    def with_rows(self, rows: Ints, chain_lengths: Sequence[int]) -> "Draws":
        return replace(
            self,
            values=View(self.values, rows=rows),
            chain_lengths=tuple(chain_lengths),
            numbers=View(self.own_numbers(), rows=rows),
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

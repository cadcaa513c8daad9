"""Where the prior of a Bayes factor comes from: other draws, or other variables of the input."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints, groups_of
from postsum.draws.draws import Draws, Run
from postsum.draws.names import is_reported
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity
from postsum.quantities.selection import Resolver

_EXAMPLE = "--prior-of 'b_x=prior_b'"


class StoredPrior(NamedTuple):
    """The columns of some variables, and one prior for them all or one for each."""

    columns: Ints
    prior: Quantity


def stored_priors(resolver: Resolver, pairs: Sequence[str]) -> list[StoredPrior]:
    found = []
    for pair in pairs:
        left, right = _sides(pair)
        variables, prior = resolver.needed(left), resolver.needed(right)
        if variables.columns is None:
            raise PostsumError(
                f"--prior-of '{pair}': {left} is not a variable of the input.",
                "Give the prior of each variable that it is computed from.",
            )
        if prior.size not in (1, variables.size):
            raise PostsumError(
                f"--prior-of '{pair}': {right} has {prior.size:,} elements, and {left} has "
                f"{variables.size:,}.",
                "Give one prior for them all, or one for each.",
            )
        found.append(StoredPrior(variables.columns, prior))
    return found


def _sides(pair: str) -> tuple[str, str]:
    """Split at the first `=` that is outside an index."""
    for place, character in enumerate(pair):
        left, right = pair[:place].strip(), pair[place + 1 :].strip()
        if character == "=" and left and right and left.count("[") == left.count("]"):
            return left, right
    raise PostsumError(f"--prior-of '{pair}' is not NAME=PRIOR.", f"Write it as {_EXAMPLE}.")


def prior_within(draws: Draws, priors: Sequence[StoredPrior]) -> Draws:
    """The draws with their priors in the variables' places. Weights belong to the posterior."""
    if draws.exact:
        raise PostsumError(
            "--prior-of needs draws, and this is an exact table.",
            "Pass the table as it was before the update to --prior-draws.",
        )
    values = _PriorColumns(draws, priors)
    return replace(draws, values=values, loaded=(), log_weights=None, run=Run())


class _PriorColumns:
    """Variables that share a prior are independent under it, so each starts at another draw."""

    def __init__(self, draws: Draws, priors: Sequence[StoredPrior]) -> None:
        self._draws, self._priors = draws, [prior for _, prior in priors]
        self._sources = {
            column: (number, row % prior.size)
            for number, (columns, prior) in enumerate(priors)
            for row, column in enumerate(columns.tolist())
        }
        names = [prior.names() for prior in self._priors]
        sharing: dict[str, list[int]] = {}
        for column, (number, row) in self._sources.items():
            sharing.setdefault(names[number][row], []).append(column)
        self._shifts = {
            column: number * max(1, draws.count // len(columns))
            for columns in sharing.values()
            for number, column in enumerate(columns)
        }

    def take(self, columns: Ints) -> Floats:
        taken = np.full((len(columns), self._draws.count), np.nan)
        numbers, rows = np.array([self._source(column) for column in columns.tolist()]).T
        for places in groups_of(numbers):
            if (number := numbers[places[0]]) >= 0:
                distinct, copies = np.unique(rows[places], return_inverse=True)
                values = self._priors[number].values(self._draws, distinct)
                for place, copy in zip(places.tolist(), copies.tolist(), strict=True):
                    taken[place] = np.roll(values[copy], self._shifts[columns[place]])
        return taken

    def _source(self, column: int) -> tuple[int, int]:
        """Which prior, and which of its rows. The sampler's own columns have none, and get -1."""
        if column in self._sources:
            return self._sources[column]
        names = self._draws.names.all
        name = names[column] if column < len(names) else "a variable of another group"
        if is_reported(name):
            raise PostsumError(
                f"--prior-of gives no prior for {name}.",
                f"Give one for each variable that the events use, as in {_EXAMPLE}.",
            )
        return -1, -1

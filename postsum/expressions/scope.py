"""What names mean: the user's definitions, the grid's predictors, the data and the fit."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from postsum.arrays import batches
from postsum.draws.draws import Draws
from postsum.draws.names import SAME_VALUE, FixedArray, Names, array_of
from postsum.draws.several import FIT, SeveralNames
from postsum.errors import PostsumError
from postsum.expressions.align import aligned, broadcast
from postsum.expressions.grid import predictors
from postsum.expressions.indexing import indexed
from postsum.expressions.levels import unknown_level
from postsum.expressions.quantity import Quantity, constant, spelled_as
from postsum.expressions.shape import Shape
from postsum.expressions.sources import DataSource, FitSource
from postsum.text import listed

_CONSTANTS = {"pi": math.pi, "inf": math.inf, "Inf": math.inf}
_CONSTANTS |= {"TRUE": 1.0, "true": 1.0, "FALSE": 0.0, "false": 0.0}
_MOST_BRACKETS = 8  # that are tried as the start of an index, from the right
_NAMES_SHOWN, _NAMES_SEARCHED = 12, 5000  # for a hint


class Scope:
    """`used` collects the columns that the resolved names need, for the second step of a read.

    `calls` holds the calls that were evaluated, by their text, so that each is computed once.
    """

    def __init__(
        self,
        names: Names,
        at: Sequence[str] = (),
        data: Mapping[str, FixedArray] = {},
        seed: int = 0,
        noun: str = "variable",
    ) -> None:
        self.fit = _source_of(names)
        self.used: set[int] = set()
        self.calls: dict[str, Quantity] = {}
        self._data = DataSource(data)
        self._seed, self._noun = seed, noun
        self._simulations: Counter[str] = Counter()
        self._twins: dict[str, list[Quantity]] = {}
        self._predictors = predictors(at, data)
        self._defined = {name: self._for_column(name, q) for name, q in self._predictors.items()}

    def _for_column(self, name: str, predictor: Quantity) -> Quantity:
        """A predictor with a column's name takes its place in every row."""
        if name == FIT and isinstance(self.fit.names, SeveralNames):
            hint = "Give the predictor another name."
            raise PostsumError(f"--at {name}: that is the dimension of the named fits.", hint)
        if name in self.fit.names:
            hint = "Give the predictor another name."
            raise PostsumError(f"--at {name}: the fit has a variable of that name.", hint)
        if name not in self._data.arrays:
            return predictor
        own = self._data.axes(name)
        spell = spelled_as(name, Shape(own))
        column = broadcast(predictor, Shape(own, predictor.shape.grid))
        return column._replace(spell=lambda rows: spell(rows % own.size))

    def __contains__(self, name: str) -> bool:
        """Whether the name is taken. A definition may hide a constant or a describing column."""
        return name in self._defined or name in self.fit.names or name in self._data.arrays

    def knows(self, name: str) -> bool:
        return name in self or self.fit.names.find_extra(name) is not None

    def is_fixed(self, name: str) -> bool:
        return self.knows(name) and (self._find(name) or constant(0, "")).is_fixed

    def column_names(self) -> list[str]:
        return [*self._defined, *self._data.arrays, *self.fit.names.extras.beside]

    def define(self, name: str, quantity: Quantity) -> Quantity:
        if name in _CONSTANTS or self.knows(name):
            self.calls.clear()
        # Quantities are told apart by their `compute`, so a second name needs its own.
        own = quantity._replace(compute=partial(quantity.compute), columns=None)
        self._defined[name] = own.named(name).remembered()
        return self._defined[name]

    def stream_key(self, statement: str) -> str:
        """What keys the random numbers of the next call in a statement.

        The fit's width is part of it, or draws that were saved with simulated values would get the
        very same noise again.
        """
        statement = "".join(statement.split())
        self._simulations[statement] += 1
        return f"{self._seed} {len(self.fit.names.all)} {self._simulations[statement]} {statement}"

    def lookup(self, reference: str, may_be_pattern: bool = False) -> Quantity:
        """A name, perhaps with an index. An exact name comes first, and a pattern last."""
        try:
            quantity = self._find(reference) or self._find_indexed(reference, may_be_pattern)
        except PostsumError:
            if not (matched := may_be_pattern and self._pattern(reference)):
                raise
            quantity = matched
        return self.use(quantity)

    def use(self, quantity: Quantity) -> Quantity:
        if quantity.columns is not None:
            self.used.update(quantity.columns.tolist())
        return quantity

    def index(self, array: Quantity, name: str, index: str) -> Quantity:
        return indexed(array, name, index, self)

    def _find(self, name: str, index: str = "") -> Quantity | None:
        if name in self._defined:
            return self._defined[name]
        in_fit = self.fit.variable(name) or self.fit.extra(name)
        if name in self._data.arrays:
            column = self._data.column(name)
            if in_fit and name not in self._twins:
                self._twins[name] = _twins(name, column, self.use(in_fit))
            return column
        if in_fit:
            self.fit.check_complete(name, in_fit, index)
        return in_fit or (constant(_CONSTANTS[name], name) if name in _CONSTANTS else None)

    def _pattern(self, text: str, index: str = "") -> Quantity | None:
        labels = self.fit.matching(text) if "*" in text else {}
        if found := self.fit.labelled(labels, text) if labels else None:
            self.fit.check_complete(text, found, index)
        return found

    def _find_indexed(self, reference: str, may_be_pattern: bool) -> Quantity:
        for name, index in _splits(reference):
            if array := self._find(name, index) or (may_be_pattern and self._pattern(name, index)):
                return self.index(array, name, index)
        names = self.fit.names
        if may_be_pattern and "*" in reference:
            raise PostsumError(
                f"No variable matches {reference}.", names.nearest(reference.strip("*"))
            )
        nearest = names.nearest(array_of(reference), [*self._defined, *self._data.arrays])
        arrays = dict.fromkeys(map(array_of, names.all[:_NAMES_SEARCHED]))
        examples = ", ".join(list(arrays)[:_NAMES_SHOWN])
        hint = f"The first {self._noun}s are {examples}."
        if self._data.arrays:
            hint += f" The data has {listed(list(self._data.arrays), _NAMES_SHOWN)}."
        what = f"{self._noun} or column" if self._data.arrays else self._noun
        raise PostsumError(f"There is no {what} {reference}.", nearest or hint)

    def confirm(self, draws: Draws) -> None:
        """Check what could not be known before every expression was read and the draws loaded."""
        for name, (column, in_fit) in self._twins.items():
            if not _hold_the_same(column, in_fit, draws):
                raise _two_meanings(name)
        for name, predictor in self._predictors.items():
            replaced, levels = self._data.arrays.get(name), predictor.levels
            if replaced and (known := replaced.classes) and levels:
                for label in levels.labels[len(known) :]:
                    if label not in levels.met:  # a new level is no typo if it is asked about
                        raise unknown_level(label, known, f" in {name}, but --at gives it")


def _source_of(names: Names) -> FitSource:
    if not isinstance(names, SeveralNames):
        return FitSource(names)
    from postsum.expressions.several import SeveralSource

    return SeveralSource(names)


def _splits(reference: str) -> Iterator[tuple[str, str]]:
    """The ways to read it as a name and an index, since either may hold a bracket."""
    start = len(reference) if reference.endswith("]") else 0
    for _ in range(_MOST_BRACKETS):
        if (start := reference.rfind("[", 0, start)) < 1:
            return
        yield reference[:start], reference[start + 1 : -1]


def _two_meanings(name: str) -> PostsumError:
    return PostsumError(
        f"Both the data and the fit have {name}, with different values.",
        "Rename that column in the data, or leave it out.",
    )


def _twins(name: str, column: Quantity, in_fit: Quantity) -> list[Quantity]:
    with suppress(PostsumError):
        if column.size == in_fit.shape.own.size:
            return aligned([column, in_fit])
    raise _two_meanings(name)


def _hold_the_same(column: Quantity, in_fit: Quantity, draws: Draws) -> bool:
    if column.levels or in_fit.levels:
        words = [
            [side.levels.labels[int(code)] for code in side.fixed_values().tolist()]
            for side in (column, in_fit)
            if side.levels
        ]
        return len(words) == 2 and words[0] == words[1]
    return all(
        np.allclose(in_fit.compute(draws, rows), column.compute(draws, rows), SAME_VALUE, 0)
        for rows in batches(column.size, draws.count)
    )

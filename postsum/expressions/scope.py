"""What names mean: a fit's variables, the user's definitions and the grid's predictors."""

import math
import re

import numpy as np

from postsum.draws.names import Names, array_of
from postsum.errors import PostsumError
from postsum.expressions.grid import Grid
from postsum.expressions.indexing import indexed
from postsum.expressions.quantity import Quantity, Shape, constant, fixed, stored

_CONSTANTS = {"pi": math.pi, "inf": math.inf, "Inf": math.inf}
_CONSTANTS |= {"TRUE": 1.0, "true": 1.0, "FALSE": 0.0, "false": 0.0}
_INDEXED = re.compile(r"(.+)\[(.*)\]", re.DOTALL)


class Scope:
    """`used` collects the columns that the resolved names need, for the second step of a read."""

    def __init__(self, names: Names, grid: Grid, noun: str = "variable") -> None:
        self.names = names
        self.used: set[int] = set()
        self._noun = noun
        self._arrays: dict[str, Quantity] = {}
        self._defined: dict[str, Quantity] = {}
        for name in grid.values:
            if name in names:
                hint = "Give the predictor another name."
                raise PostsumError(f"--at {name}: the fit has a variable of that name.", hint)
            self._defined[name] = _predictor(name, grid)

    def __contains__(self, name: str) -> bool:
        return name in self._defined or name in self.names

    def define(self, name: str, quantity: Quantity) -> Quantity:
        self._defined[name] = quantity._replace(columns=None).named(name).remembered()
        return self._defined[name]

    def lookup(self, reference: str) -> Quantity:
        """A name, perhaps with an index. An exact name comes first."""
        quantity = self._find(reference) or self._find_indexed(reference)
        if quantity.columns is not None:
            self.used.update(quantity.columns.tolist())
        return quantity

    def _find(self, name: str) -> Quantity | None:
        if name in self._defined:
            return self._defined[name]
        if name in self.names.column_of:
            return stored(np.array([self.names.column_of[name]]), self.names.all, Shape())
        if name not in self.names.array_columns:
            return constant(_CONSTANTS[name], name) if name in _CONSTANTS else None
        if name not in self._arrays:
            columns, labels, dimensions = self.names.array(name)
            self._arrays[name] = stored(
                np.array(columns), self.names.all, Shape(labels, dimensions)
            )
        return self._arrays[name]

    def _find_indexed(self, reference: str) -> Quantity:
        if (parts := _INDEXED.fullmatch(reference)) and (array := self._find(parts[1])):
            return indexed(array, parts[1], parts[2])
        nearest = self.names.nearest(array_of(reference), list(self._defined))
        examples = ", ".join(list(dict.fromkeys(map(array_of, self.names.all[:5000])))[:12])
        raise PostsumError(
            f"There is no {self._noun} {reference}.",
            nearest or f"The first {self._noun}s are {examples}.",
        )


def _predictor(name: str, grid: Grid) -> Quantity:
    return fixed(grid.column(name), Shape(grid=grid), lambda _: name)

"""Variable names, the arrays that they form, and what else a fit puts in scope."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints, lazy
from postsum.draws.labels import Label as Label
from postsum.draws.labels import array_of as array_of
from postsum.draws.labels import element_name as element_name
from postsum.draws.labels import label_of
from postsum.draws.store import Columns
from postsum.errors import suggestion

LOG_WEIGHT, PROBABILITY, LOG_PROBABILITY = ".log_weight", ".probability", ".log_probability"
WEIGHT_COLUMNS = (LOG_WEIGHT, LOG_PROBABILITY, PROBABILITY)
DIVERGENT, ENERGY, DEPTH, AT_MAX_DEPTH = "divergent__", "energy__", "treedepth__", "max_depth_hit__"
SAMPLER_COLUMNS = ("lp__", DIVERGENT, ENERGY, DEPTH, AT_MAX_DEPTH)

ROW = "row"  # the dimension of a table's rows, and the role of a column that numbers them
TRUTH_WORDS = {0.0: "FALSE", 1.0: "TRUE"}  # where the input has none of its own
SAME_VALUE = 1e-5  # the relative difference that rounding leaves: Stan writes six digits
# The columns of another group's arrays start at multiples of this, far beyond the fit's own.
GROUP_COLUMNS = 2**40


def is_reported(name: str) -> bool:
    """Whether a variable belongs in a report when nothing is selected."""
    return name == "lp__" or not (name.endswith("__") or name in WEIGHT_COLUMNS)


class StoredArray(NamedTuple):
    """`dimensions` is empty, or has a name for each dimension, where "" is no name."""

    columns: Sequence[int]
    labels: Sequence[Label]
    dimensions: Label


class FixedArray(NamedTuple):
    """A value for each element, the same in every draw. NaN is missing.

    Text is held as positions in `classes`, and `truths` has a Boolean's words for 0 and 1. If
    numbers and text were mixed, `fault` says where.
    """

    values: Floats
    labels: Sequence[Label]
    dimensions: Label
    classes: Sequence[str] | None = None
    truths: Mapping[float, str] = {}
    fault: str = ""


class DrawnArray(NamedTuple):
    """An array of another group, which has draws of its own and is read when it is used."""

    labels: Sequence[Label]
    dimensions: Label
    chain_lengths: Sequence[int]
    load: Callable[[], Columns]


Extra = Callable[[], FixedArray | DrawnArray]


class Extras(NamedTuple):
    """What is in scope without being a variable of the fit. Nothing is read until it is called.

    `consumed` gives the role of each column that became a key or a weight.
    """

    beside: Mapping[str, Extra] = {}
    groups: Mapping[str, Callable[[], Mapping[str, Extra]]] = {}
    consumed: Mapping[str, str] = {}


class Names:
    """A fit's variables in file order.

    `arrays` are those whose elements the input itself gives. Any others are found from the names,
    with the names of their axes, if any, in `dimensions`.
    """

    def __init__(
        self,
        names: Sequence[str],
        dimensions: Mapping[str, Label] | None = None,
        arrays: Mapping[str, StoredArray] | None = None,
        extras: Extras = Extras(),  # noqa: B008
    ) -> None:
        self.all = list(names)
        self.given_arrays = dict(arrays or {})
        self.dimensions = dict(dimensions or {}) | {
            name: array.dimensions for name, array in self.given_arrays.items() if array.dimensions
        }
        self.extras = extras
        self.groups = tuple(extras.groups)
        self.drawn: list[str] = []
        self._group = cache(lambda group: extras.groups[group]())
        self._extras: dict[str, FixedArray | StoredArray] = {}

    @lazy
    def column_of(self) -> dict[str, int]:
        return dict(zip(self.all, range(len(self.all)), strict=True))

    @lazy
    def array_columns(self) -> dict[str, Sequence[int]]:
        given = {name: array.columns for name, array in self.given_arrays.items()}
        placed = set(chain.from_iterable(given.values()))
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.all):
            if column not in placed and (array := array_of(name)) != name:
                found.setdefault(array, []).append(column)
        return found | given

    def array(self, name: str) -> StoredArray:
        if name in self.given_arrays:
            return self.given_arrays[name]
        columns, dimensions = self.array_columns[name], self.dimensions.get(name, ())
        indices = [self.all[column][len(name) + 1 : -1] for column in columns]
        labels = [label_of(index, len(dimensions)) for index in indices]
        if len(lengths := set(map(len, labels))) > 1:  # some labels hold commas of their own
            labels = [label_of(index, min(lengths)) for index in indices]
        return StoredArray(columns, labels, dimensions)

    def __contains__(self, name: str) -> bool:
        return name in self.column_of or name in self.array_columns

    def appended(self, more: Sequence[str]) -> "Names":
        """With further scalars. The columns of other groups keep their numbers."""
        names = Names([*self.all, *more], self.dimensions, self.given_arrays, self.extras)
        names.drawn, names._extras = self.drawn, self._extras
        return names

    def only(self, columns: Ints, consumed: Mapping[str, str]) -> "Names":
        """Without some scalars, which had the roles in `consumed`."""
        arrays = {
            name: array._replace(columns=np.searchsorted(columns, array.columns).tolist())
            for name, array in self.given_arrays.items()
            if self.all[array.columns[0]] not in consumed
        }
        extras = self.extras._replace(consumed={**self.extras.consumed, **consumed})
        return Names([self.all[c] for c in columns.tolist()], self.dimensions, arrays, extras)

    def members(self, group: str) -> list[str]:
        """The variables of another group, as `group.variable`."""
        return [f"{group}.{name}" for name in self._group(group)] if group in self.groups else []

    def extra_names(self) -> list[str]:
        return [*self.extras.beside, *chain.from_iterable(map(self.members, self.groups))]

    def find_extra(self, name: str) -> Extra | None:
        group, _, member = name.partition(".")
        if name in self.extras.beside or group not in self.groups:
            return self.extras.beside.get(name)
        return self._group(group).get(member)

    def extra(self, name: str) -> FixedArray | StoredArray | None:
        """A describing column, or a variable of another group. The columns of one that has draws
        are not in `all`, but the values of the `Draws` serve them."""
        if name not in self._extras and (extra := self.find_extra(name)):
            array = extra()
            self._extras[name] = (
                self._placed(name, array) if isinstance(array, DrawnArray) else array
            )
        return self._extras.get(name)

    def _placed(self, name: str, array: DrawnArray) -> StoredArray:
        self.drawn.append(name)
        first = len(self.drawn) * GROUP_COLUMNS
        return StoredArray(range(first, first + len(array.labels)), array.labels, array.dimensions)

    def nearest(self, name: str, others: Sequence[str] = ()) -> str:
        if role := self.extras.consumed.get(name):
            return f"Its role is {role}. If it is a variable, pass --role '{name}=variable'."
        wholes = dict.fromkeys(map(array_of, self.all))
        known = chain(others, self.extra_names(), wholes)
        return suggestion(name, known) or suggestion(name, self.all)

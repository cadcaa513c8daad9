"""Variable names, and the arrays that they form."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from postsum.arrays import lazy
from postsum.errors import suggestion

Label = tuple[str, ...]

LOG_WEIGHT, PROBABILITY, LOG_PROBABILITY = ".log_weight", ".probability", ".log_probability"
WEIGHT_COLUMNS = (LOG_WEIGHT, LOG_PROBABILITY, PROBABILITY)
DIVERGENT, ENERGY, DEPTH, AT_MAX_DEPTH = "divergent__", "energy__", "treedepth__", "max_depth_hit__"
SAMPLER_COLUMNS = ("lp__", DIVERGENT, ENERGY, DEPTH, AT_MAX_DEPTH)


def is_reported(name: str) -> bool:
    """Whether a variable belongs in a report when nothing is selected."""
    return name == "lp__" or not (name.endswith("__") or name in WEIGHT_COLUMNS)


def element_name(array: str, label: Label) -> str:
    return f"{array}[{','.join(label)}]" if label else array


def array_of(name: str) -> str:
    """`theta` for `theta[1,2]`; a scalar's own name."""
    return (name.endswith("]") and name.rpartition("[")[0]) or name


class StoredArray(NamedTuple):
    columns: list[int]
    labels: list[Label]
    dimensions: Label


class Names:
    """A fit's variables in file order. `dimensions` names the axes of the arrays that have any."""

    def __init__(self, names: Sequence[str], dimensions: Mapping[str, Label] | None = None) -> None:
        self.all = list(names)
        self.dimensions = dict(dimensions or {})

    @lazy
    def column_of(self) -> dict[str, int]:
        return dict(zip(self.all, range(len(self.all)), strict=True))

    @lazy
    def array_columns(self) -> dict[str, list[int]]:
        arrays: dict[str, list[int]] = {}
        for column, name in enumerate(self.all):
            if (array := array_of(name)) != name:
                arrays.setdefault(array, []).append(column)
        return arrays

    def array(self, name: str) -> StoredArray:
        columns = self.array_columns[name]
        dimensions = self.dimensions.get(name, ())
        most_commas = len(dimensions) - 1  # a label may hold commas of its own
        indices = (self.all[column][len(name) + 1 : -1] for column in columns)
        labels = [tuple(map(str.strip, index.split(",", most_commas))) for index in indices]
        return StoredArray(columns, labels, dimensions)

    def __contains__(self, name: str) -> bool:
        return name in self.column_of or name in self.array_columns

    def nearest(self, name: str, others: Sequence[str] = ()) -> str:
        wholes = dict.fromkeys(map(array_of, self.all))
        return suggestion(name, chain(others, wholes)) or suggestion(name, self.all)

"""The draws of a file's other groups, served beside the fit's own columns."""

import threading

import numpy as np

from postsum.arrays import Floats, Ints, groups_of
from postsum.draws.draws import Draws
from postsum.draws.names import GROUP_COLUMNS, DrawnArray, Names
from postsum.draws.store import Columns
from postsum.errors import PostsumError


class WithGroups:
    """`values` are those of one file's `draws`, under the columns of the whole `fit`."""

    def __init__(self, values: Columns, fit: Names, draws: Draws, label: str) -> None:
        self._values, self._fit, self._draws, self._label = values, fit, draws, label
        self._arrays: dict[str, Columns] = {}
        self._lock = threading.Lock()

    def take(self, columns: Ints) -> Floats:
        arrays, elements = np.divmod(columns, GROUP_COLUMNS)
        if not arrays.any():
            return self._values.take(columns)
        taken = np.empty((len(columns), self._draws.count))
        for places in groups_of(arrays):
            number = arrays[places[0]]
            source = self._array(self._fit.drawn[number - 1]) if number else self._values
            taken[places] = source.take(elements[places])
        return taken

    def _array(self, name: str) -> Columns:
        with self._lock:
            if name not in self._arrays:
                self._arrays[name] = self._matching(name).load()
            return self._arrays[name]

    def _matching(self, name: str) -> DrawnArray:
        extra, expected = self._draws.names.find_extra(name), self._fit.extra(name)
        array = extra and extra()
        if not isinstance(array, DrawnArray) or not expected or array.labels != expected.labels:
            raise PostsumError(
                f"{self._label} does not have the same {name} as the first file.",
                "Save the same groups in every file.",
            )
        if (count := sum(array.chain_lengths)) != self._draws.count:
            raise PostsumError(
                f"In {self._label}, {name} has {count:,} draws and the fit has "
                f"{self._draws.count:,}, so they do not pair.",
                f"Read it as the fit, with --group {name.partition('.')[0]}.",
            )
        return array

"""What every reader gives: first the names, then the values of the columns that are wanted."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints
from postsum.draws.draws import Run
from postsum.draws.names import FixedArray, Label
from postsum.draws.store import Columns, ColumnStore
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.text import shortened
from postsum.workspace import Workspace

ROW_NAMES = ".row_name"
ROW_NUMBERS = (ROW_NAMES, "Unnamed: 0", "...1", "__index_level_0__")


class Reading:
    """What the files of one fit share while they are read."""

    def __init__(
        self, options: ReadOptions, workspace: Workspace, preferred_group: str = ""
    ) -> None:
        self.options = options
        self.preferred_group = preferred_group
        self.workspace = workspace
        self.as_text = list(options.index_columns)
        self._codes: dict[str, int] = {}

    def encode(self, words: Sequence[str]) -> list[int]:
        """A number for each class label, the same in every file and Unicode form."""
        codes = [self._codes.setdefault(normalize("NFC", word), len(self._codes)) for word in words]
        limits.CLASSES.enforce(len(self._codes), "The input")
        return codes

    def classes(self) -> list[str]:
        return list(self._codes)

    def fixed(
        self, cells: "Cells", column: int, values: Floats, labels: Sequence[Label], axes: Label
    ) -> FixedArray:
        """Some values of a column, with only their own classes if they are text."""
        if column not in cells.text:
            return FixedArray(values, labels, axes, truths=cells.truths.get(column, {}))
        is_known = ~np.isnan(values)
        codes, firsts, own = np.unique(values[is_known], return_index=True, return_inverse=True)
        order, classes = np.argsort(firsts), self.classes()
        values = values.copy()
        values[is_known] = np.argsort(order)[own]
        return FixedArray(values, labels, axes, [classes[int(code)] for code in codes[order]])


class Part(NamedTuple):
    """Some chains. The columns of `values`, and `text`, count within those that were asked for."""

    values: Columns
    chain_lengths: Sequence[int]
    run: Run
    text: frozenset[int] = frozenset()


class Opened(NamedTuple):
    """A file, or one of several that were concatenated. `load` takes ascending columns, once.

    `identity` holds the settings on which the chains of one fit agree.
    """

    label: str
    names: list[str]
    load: Callable[[Ints], Part]
    dimensions: Mapping[str, Label] = {}
    identity: Mapping[str, str] = {}


class Cells(NamedTuple):
    """Columns of a table as they stand in the file.

    `truths` holds the file's words for 0 and 1 in each Boolean column, and `restarts` the rows at
    which its header came again.
    """

    store: ColumnStore
    text: frozenset[int] = frozenset()
    truths: Mapping[int, Mapping[float, str]] = {}
    restarts: Sequence[int] = ()

    def column(self, column: int) -> Floats:
        values: Floats = self.store.take(np.array([column]))[0]
        return values


class Table(NamedTuple):
    """Named columns, whose bookkeeping is still to be understood."""

    label: str
    names: list[str]
    read: Callable[[Ints], Cells]
    run: Run = Run()
    dimensions: Mapping[str, Label] = {}


def check_names(names: Sequence[str], label: str) -> None:
    limits.COLUMNS.enforce(len(names), label)
    if len(set(names)) == len(names):
        return
    seen: dict[str, int] = {}
    for column, name in enumerate(names, 1):
        if seen.setdefault(name, column) != column:
            raise PostsumError(
                f"{label} has two columns named '{shortened(name)}' ({seen[name]} and {column}).",
                "Rename one of them, or pass --no-header if the first row is not a header.",
            )

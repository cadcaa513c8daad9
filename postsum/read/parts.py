"""What the readers share, and what they give.

A format that is a table gives a `Table`, whose `Cells` are still to be understood. Any other
gives an `Opened` fit at once: first its names, then the `Draws` of the columns that are wanted.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from postsum import forks, limits
from postsum.arrays import Floats, Ints, first_appearances
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws, Run
from postsum.draws.names import FixedArray, Label, Names
from postsum.draws.saved import Saved
from postsum.draws.store import ALL_ROWS, ColumnStore
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.text import number_label, shortened
from postsum.workspace import Workspace

# Keys stand near an edge, so a wide table is examined only so far in from each.
EDGE_COLUMNS = 100
IN_MEMORY = "the data"  # what messages call an input that is no file
ROW_NAMES = ".row_name"
ROW_NUMBERS = (ROW_NAMES, "Unnamed: 0", "...1", "__index_level_0__")


class Cells(NamedTuple):
    """Some columns of a table, with its rows as they stand in the file.

    `truths` holds the file's words for 0 and 1 in each Boolean column, `restarts` the rows at
    which its header came again, and `incomplete` says if it was cut off.
    """

    store: ColumnStore
    text: frozenset[int] = frozenset()
    truths: Mapping[int, Mapping[float, str]] = {}
    restarts: Sequence[int] = ()
    decisions: Decisions = Decisions()
    incomplete: tuple[str, ...] = ()

    def column(self, column: int, rows: slice = ALL_ROWS) -> Floats:
        values: Floats = self.store.take(np.array([column]), rows)[0]
        return values

    def between(self, first: int, stop: int, workspace: Workspace) -> "Cells":
        """Only these rows."""
        store, columns = ColumnStore(self.store.width, workspace), np.arange(self.store.width)
        for span in self.store.spans():
            rows = slice(max(span.start, first), min(span.stop, stop))
            if rows.start < rows.stop:
                store.add_columns(rows.stop - rows.start, [self.store.take(columns, rows)])
        restarts = [row - first for row in self.restarts if first < row < stop]
        return self._replace(store=store, restarts=restarts)


class Table(NamedTuple):
    """Named columns, whose roles are still to be found. `read` takes ascending columns, once.

    `sample` gives a column's first values, with None for text. `producer` is set where the file
    itself, and not the names of its columns, tells what wrote it.
    """

    label: str
    names: list[str]
    read: Callable[[Ints], Cells]
    sample: Callable[[int], Iterable[float | None]]
    run: Run = Run()
    dimensions: Mapping[str, Label] = {}
    has_header: bool = True
    producer: str = ""
    saved: Saved | None = None
    length: int | None = None  # where the file tells it ahead of the rows

    def with_note(self, saved: Saved | None) -> "Table":
        if saved is None:
            return self
        return self._replace(
            run=saved.run, dimensions=saved.dimensions, producer="postsum", saved=saved
        )


class Opened(NamedTuple):
    """A file, or one of several that were concatenated. `load` takes ascending columns, once.

    `identity` holds the settings on which the chains of one fit agree.
    """

    label: str
    names: Names
    load: Callable[[Ints], Draws]
    identity: Mapping[str, str] = {}


class Reading:
    """What the files of one fit share while they are read."""

    def __init__(
        self, options: ReadOptions, workspace: Workspace, preferred_group: str = ""
    ) -> None:
        forks.refuse_in_fork("read draws or data")
        self.options = options
        self.workspace = workspace
        self.preferred_group = preferred_group
        self.roles = dict(options.roles)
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
        self, cells: Cells, column: int, values: Floats, labels: Sequence[Label], axes: Label
    ) -> FixedArray:
        """Some values of a column, with only their own classes if they are text."""
        if column not in cells.text:
            return FixedArray(values, labels, axes, truths=cells.truths.get(column, {}))
        is_known, classes = ~np.isnan(values), self.classes()
        firsts, positions = first_appearances(codes := values[is_known])
        values = values.copy()
        values[is_known] = positions
        return FixedArray(values, labels, axes, [classes[int(code)] for code in codes[firsts]])

    def labels(self, cells: Cells, column: int, values: Floats) -> list[str]:
        """Some values of a column, as the file spells them."""
        if column in cells.text:
            classes = self.classes()
            return [classes[int(code)] if code == code else "NA" for code in values.tolist()]
        truths = cells.truths.get(column, {})
        return [truths.get(value) or number_label(value) for value in values.tolist()]


def edge_columns(width: int) -> list[int]:
    return sorted({*range(width)[:EDGE_COLUMNS], *range(width)[-EDGE_COLUMNS:]})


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

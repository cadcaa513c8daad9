"""Long tables, which repeat each draw for every combination of index columns, made into arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints, batches
from postsum.draws.names import element_name
from postsum.draws.store import SLAB_VALUES, ColumnStore
from postsum.errors import PostsumError
from postsum.read.bookkeeping import Keys
from postsum.read.long_layout import HINT, VALUE, VARIABLE, Index, LongLayout, are_equal
from postsum.read.parts import Cells, Opened, Part, Reading, Table, check_names
from postsum.text import number_label


class _Array(NamedTuple):
    """A variable: the column that holds it, and which slot of a draw holds each element."""

    name: str
    column: int
    slots: Ints
    indices: list[Index]


def widen(table: Table, cells: Cells, keys: Keys, variables: list[int], reading: Reading) -> Opened:
    layout = LongLayout(table, cells, keys, variables, reading.options.index_columns)
    labels = {index.column: _labels(index, cells, reading) for index in layout.indices}
    arrays: list[_Array] = []
    for column in (column for column in variables if column not in layout.index_columns):
        if table.names[column] == VALUE and any(i.name == VARIABLE for i in layout.indices):
            arrays += _gathered(layout, column, labels[layout.indices[0].column])
        else:
            arrays.append(_without_repeats(layout, column, table.names[column], cells))
    if not arrays:
        raise PostsumError(f"Every column of {table.label} looks like an index.", HINT)
    limits.COLUMNS.enforce(sum(len(array.slots) for array in arrays), table.label)
    names = [
        element_name(array.name, tuple(labels[i.column][i.levels[slot]] for i in array.indices))
        for array in arrays
        for slot in array.slots.tolist()
    ]
    check_names(names, table.label)
    sources = np.concatenate([np.full(len(array.slots), array.column) for array in arrays])
    slots = np.concatenate([array.slots for array in arrays])

    def load(columns: Ints) -> Part:
        store = ColumnStore(len(columns), reading.workspace)
        store.add_columns(len(layout.rows), _blocks(layout, sources[columns], slots[columns]))
        text = np.flatnonzero(np.isin(sources[columns], list(cells.text)))
        return Part(store, layout.chain_lengths, table.run, frozenset(text.tolist()))

    dimensions = {a.name: tuple(index.name for index in a.indices) for a in arrays if a.indices}
    return Opened(table.label, names, load, dimensions)


def _blocks(layout: LongLayout, sources: Ints, slots: Ints) -> Iterator[Floats]:
    for source in np.unique(sources).tolist():
        values, own = layout.column(source), slots[sources == source]
        for batch in batches(len(own), len(layout.rows), SLAB_VALUES):
            yield values.take(layout.rows.take(own[batch], axis=1).T)


def _labels(index: Index, cells: Cells, reading: Reading) -> list[str]:
    words = dict(cells.truths.get(index.column, {}))
    if index.column in cells.text:
        words = {float(code): word for code, word in enumerate(reading.classes())}
    return [words.get(value) or number_label(value) for value in index.distinct.tolist()]


def _gathered(layout: LongLayout, column: int, names: list[str]) -> Iterator[_Array]:
    """tidybayes's `gather_draws`: a variable's indices are those that are not NA for it."""
    variable, *others = layout.indices
    starts = np.flatnonzero(np.diff(variable.levels)) + 1
    for name, slots in zip(names, np.split(np.arange(len(variable.levels)), starts), strict=True):
        used = [i for i in others if not np.isnan(i.distinct[i.levels[slots]]).all()]
        yield _Array(name, column, slots, used)


def _without_repeats(layout: LongLayout, column: int, name: str, cells: Cells) -> _Array:
    """The column as an array over only those indices that it varies along. Of two indices that
    say the same, the text or else the earlier one stays."""
    values, indices = layout.column(column), layout.indices
    slots = np.arange(layout.rows.shape[1])
    for index in sorted(indices, key=lambda i: (i.column in cells.text, -i.column)):
        others = [other for other in indices if other is not index]
        levels = np.array([other.levels for other in others] or [0 * index.levels])
        _, firsts, groups = np.unique(levels, axis=1, return_index=True, return_inverse=True)
        draws = (values[layout.rows[batch]] for batch in batches(*layout.rows.shape))
        if all(are_equal(found[:, firsts[groups.ravel()]], found) for found in draws):
            indices, slots = others, firsts
    return _Array(name, column, slots, indices)

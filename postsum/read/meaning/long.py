"""Long tables, which repeat each draw for every combination of index columns, made into arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints, batches
from postsum.draws.names import element_name
from postsum.draws.store import SLAB_VALUES, ColumnStore
from postsum.errors import PostsumError
from postsum.read.meaning.bookkeeping import ROW, Keys
from postsum.read.meaning.long_layout import HINT, VALUE, VARIABLE, Index, LongLayout, are_equal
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
            arrays.append(
                _without_repeats(layout, column, table.names[column], layout.indices, cells)
            )
    if not arrays:
        raise PostsumError(f"Every column of {table.label} looks like an index.", HINT)
    if ROW not in table.names:  # there the spare columns are tidybayes's predictors
        arrays += list(_constant_arrays(layout, arrays, cells))
        arrays.sort(key=lambda array: array.column)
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


def _constant_arrays(layout: LongLayout, arrays: list[_Array], cells: Cells) -> Iterator[_Array]:
    """An array of constants passes for an index, but one that nothing needs and others imply."""
    needed = {index.column for array in arrays for index in array.indices} | cells.text
    for place, index in enumerate(layout.indices):
        earlier = layout.indices[:place]
        if index.column not in needed and len(_distinct(layout, earlier)[0]) == len(
            _distinct(layout, [*earlier, index])[0]
        ):
            yield _without_repeats(layout, index.column, index.name, earlier, cells)


def _distinct(layout: LongLayout, indices: list[Index]) -> tuple[Ints, Ints]:
    """The first slot with each combination of these labels, and each slot's combination."""
    levels = np.array([np.zeros(layout.rows.shape[1], np.intp), *(i.levels for i in indices)])
    _, firsts, groups = np.unique(levels, axis=1, return_index=True, return_inverse=True)
    return firsts, groups.ravel()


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


def _without_repeats(
    layout: LongLayout, column: int, name: str, indices: list[Index], cells: Cells
) -> _Array:
    """The column as an array over only those indices that it varies along. Of two indices that
    say the same, the text or else the earlier one stays."""
    values = layout.column(column)
    for index in sorted(indices, key=lambda i: (i.column in cells.text, -i.column)):
        others = [other for other in indices if other is not index]
        firsts, groups = _distinct(layout, others)
        draws = (values[layout.rows[batch]] for batch in batches(*layout.rows.shape))
        if all(are_equal(found[:, firsts[groups]], found) for found in draws):
            indices = others
    return _Array(name, column, _distinct(layout, indices)[0], indices)

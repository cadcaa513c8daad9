"""A table of any format, understood: bookkeeping set aside, rows in order, long files widened."""

from collections.abc import Sequence

import numpy as np

from postsum.arrays import Ints
from postsum.draws.draws import Run
from postsum.draws.store import View
from postsum.errors import PostsumError, suggestion
from postsum.read.meaning import bookkeeping
from postsum.read.meaning.bookkeeping import Keys, find_keys
from postsum.read.meaning.foreign_names import usual_names
from postsum.read.parts import Cells, Opened, Part, Reading, Table, check_names

_WIDEST_LONG_FILE = 200


def open_table(table: Table, reading: Reading) -> Opened:
    table = table._replace(names=usual_names(table.names))
    check_names(table.names, table.label)
    for name in reading.options.index_columns:
        if name not in table.names or name in bookkeeping.ROW_NUMBERS:
            hint = suggestion(name, table.names)
            raise PostsumError(f"{table.label} has no column {name} for --index.", hint)
    if _names_depend_on_values(table.names) or reading.options.index_columns:
        return _open_whole(table, reading)
    is_key = np.array([name in bookkeeping.ALWAYS for name in table.names], bool)
    variables = np.flatnonzero(~is_key)
    numbered = [name in (bookkeeping.CHAIN, *bookkeeping.DRAW_NUMBERS) for name in table.names]

    def load(columns: Ints) -> Part:
        read = np.union1d(variables[columns], np.flatnonzero(numbered))
        cells = table.read(read)
        keys = _keys_of(table, cells, [table.names[column] for column in read], reading)
        return _in_draw_order(table, cells, keys, np.searchsorted(read, variables[columns]))

    return Opened(table.label, [table.names[c] for c in variables], load, table.dimensions)


def _names_depend_on_values(names: list[str]) -> bool:
    may_be_long = len(names) <= _WIDEST_LONG_FILE and any(
        name in (*bookkeeping.DRAW_NUMBERS, ".variable") for name in names
    )
    return may_be_long or any(map(bookkeeping.may_be_bookkeeping, names))


def _open_whole(table: Table, reading: Reading) -> Opened:
    read = np.flatnonzero([name not in bookkeeping.ROW_NUMBERS for name in table.names])
    names = [table.names[column] for column in read]
    cells = table.read(read)
    keys = _keys_of(table, cells, names, reading)
    aside = {*keys.used, *bookkeeping.ALWAYS}
    variables = np.flatnonzero([name not in aside for name in names])
    is_gathered = {".variable", ".value"} <= set(names)
    if is_gathered or reading.options.index_columns or _has_repeats(keys):
        from postsum.read.meaning.long import widen

        return widen(table._replace(names=names), cells, keys, variables.tolist(), reading)
    return Opened(
        table.label,
        [names[column] for column in variables],
        lambda columns: _in_draw_order(table, cells, keys, variables[columns]),
        table.dimensions,
    )


def _keys_of(table: Table, cells: Cells, names: Sequence[str], reading: Reading) -> Keys:
    rows = cells.store.length
    if not rows:
        raise PostsumError(f"{table.label} has a header but no draws.", "Export the draws again.")
    candidates = {
        name: np.array([position])
        for position, name in enumerate(names)
        if name in bookkeeping.ALWAYS or bookkeeping.may_be_bookkeeping(name)
        if position not in cells.text or "chain" in name.lower()
    }
    lengths = np.diff([0, *cells.restarts, rows])
    stacks = np.repeat(bookkeeping.dense_ranks(np.arange(len(lengths))), lengths)
    keys = find_keys(
        list(candidates),
        lambda name: cells.store.take(candidates[name])[0],
        stacks,
        bool(cells.text),
        table.label,
    )
    if (
        np.count_nonzero(lengths) > 1
        and keys.chain.max() > stacks.max()
        and not reading.options.pool
    ):
        raise PostsumError(
            f"{table.label} joins several tables that each hold several chains, so they look "
            "like different fits.",
            "Pass --pool to join them as chains of one fit.",
        )
    return _with_given_chains(keys, reading.options.chains, bool(cells.text), table.label)


def _with_given_chains(keys: Keys, chains: int | None, has_text: bool, label: str) -> Keys:
    if chains is None or keys.has_chains or keys.chain.any():
        return keys
    draw = np.arange(len(keys.chain))
    if keys.draw is not None:
        draw = bookkeeping.dense_ranks(keys.draw).astype(np.intp)
    steps = np.diff(draw, prepend=-1)
    # The numbers also start again for each label of a long file, and .draw never does for a chain.
    may_be_labels = ".draw" in keys.used or (has_text and steps.all())
    if np.count_nonzero(steps < 0) == chains - 1 > 0 and not may_be_labels:
        return keys._replace(chain=np.cumsum(steps < 0), has_chains=True)
    count = int(draw.max()) + 1
    if count % chains:
        raise PostsumError(
            f"The {count:,} draws of {label} do not divide into {chains} equal chains.",
            "Check --chains, or add a .chain column.",
        )
    return keys._replace(chain=draw // (count // chains), has_chains=True)


def _has_repeats(keys: Keys) -> bool:
    combined = keys.combined()
    return bool(bookkeeping.dense_ranks(combined).max() < len(combined) - 1)


def _in_draw_order(table: Table, cells: Cells, keys: Keys, positions: Ints) -> Part:
    if _has_repeats(keys):
        raise PostsumError(
            f"{table.label} has several rows for one draw.",
            "Name the columns that tell them apart with --index, or pass --chains if chains "
            "are stacked.",
        )
    combined = keys.combined()
    rows = None if np.all(np.diff(combined) > 0) else np.argsort(combined)
    text = frozenset(np.flatnonzero(np.isin(positions, list(cells.text))).tolist())
    lengths = np.bincount(keys.chain).tolist()
    return Part(View(cells.store, positions, rows), lengths, run_of(table, keys), text)


def run_of(table: Table, keys: Keys) -> Run:
    has_sampler_columns = any(name.endswith("__") for name in table.names if name[:2] != "__")
    return table.run._replace(
        from_sampler=bool(keys.used) or keys.has_chains or has_sampler_columns
    )

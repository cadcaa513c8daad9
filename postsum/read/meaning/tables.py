"""A table of any format, understood: roles found, rows put in order, long files made arrays."""

from dataclasses import replace

import numpy as np

from postsum.arrays import Ints
from postsum.draws.draws import Draws
from postsum.draws.names import ROW, Extras, Names
from postsum.draws.store import placed
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.find_keys import find_keys
from postsum.read.meaning.find_weights import find_weights
from postsum.read.meaning.grouping import check_stated_keys, draws_of
from postsum.read.meaning.producers import GATHERED_NAME
from postsum.read.meaning.roles import CHAIN, DRAW, IGNORE, KEY_ROLES, WEIGHT_OR_COUNT, Roles
from postsum.read.meaning.sheet import Sheet, Stated
from postsum.read.meaning.side_by_side import chains_side_by_side, end_to_end
from postsum.read.meaning.spellings import (
    is_log_density,
    may_be_consumed,
)
from postsum.read.meaning.stated import (
    HYPOTHESES,
    looks_discrete,
    state,
)
from postsum.read.meaning.table_draws import open_long, open_wide
from postsum.read.parts import EDGE_COLUMNS, Opened, Reading, Table, edge_columns
from postsum.resources import require_room_for_draws


def open_table(table: Table, reading: Reading) -> tuple[Opened, Roles]:
    """The fit, and the roles of its columns. Any weights are still among its variables."""
    stated = _with_examined(state(table, reading))
    names = stated.table.names
    if table.length is not None and _has_a_draw_in_each_row(stated):
        require_room_for_draws(table.length)
    if _names_depend_on_values(stated):
        wanted = [c for c, name in enumerate(names) if stated.roles.get(name) != IGNORE]
        opened, roles = _understood(stated, np.array(wanted, np.intp), reading)
    else:
        opened, roles = _opened_unread(stated, reading), stated.roles
    may_be_side_by_side = not (reading.roles.keys() & set(opened.names.all) or stated.producer.name)
    if may_be_side_by_side and CHAIN not in roles.values() and stated.producer is not HYPOTHESES:
        chains = chains_side_by_side(opened.names.all)
        opened = end_to_end(opened, chains) if chains else opened
    return opened, {name: role for name, role in roles.items() if role not in KEY_ROLES}


def _has_a_draw_in_each_row(stated: Stated) -> bool:
    """Whether it cannot be a long file, for want of any column that could hold labels."""
    table, roles = stated.table, stated.roles
    if stated.indices or stated.producer is HYPOTHESES or ROW in roles.values():
        return False
    others = [c for c in edge_columns(len(table.names)) if roles.get(table.names[c]) is None]
    variables = (column for column in others if not table.names[column].endswith("__"))
    return not any(looks_discrete(table.sample(column)) for column in variables)


def _with_examined(stated: Stated) -> Stated:
    """The columns that the rules on shapes could apply to, going by their first values."""
    table, producer, roles = stated.table, stated.producer, stated.roles
    may_hide_an_index = CHAIN in roles.values() and DRAW not in roles.values()
    if producer is HYPOTHESES or (producer.settles_keys and not may_hide_an_index):
        return stated
    examined = {
        table.names[column]
        for column in edge_columns(len(table.names))
        if table.names[column] not in roles and not table.names[column].endswith("__")
        if looks_discrete(table.sample(column)) or (column == 0 and not table.has_header)
    }
    return stated._replace(examined=examined | set(filter(is_log_density, table.names)))


def _names_depend_on_values(stated: Stated) -> bool:
    table, roles = stated.table, stated.roles
    may_be_long = DRAW in roles.values() or GATHERED_NAME in table.names
    if stated.indices or stated.producer is HYPOTHESES or WEIGHT_OR_COUNT in roles.values():
        return True
    if may_be_long and len(table.names) <= 2 * EDGE_COLUMNS:
        return True
    if stated.producer.settles_keys:
        return False
    first = next(
        (c for c, name in enumerate(table.names) if roles.get(name) not in (CHAIN, IGNORE)), None
    )
    if first is not None and table.names[first] in stated.examined:
        sample = np.array(list(table.sample(first)), float)
        if shapes.are_whole(sample) and (shapes.is_sorted(sample) or shapes.counts_up(sample)):
            return True
    return any(may_be_consumed(name) for name in table.names if name not in roles)


def _opened_unread(stated: Stated, reading: Reading) -> Opened:
    """Only the columns that are wanted will be read, with those that could refuse the table."""
    table = stated.table
    is_key = [stated.roles.get(name) in KEY_ROLES for name in table.names]
    variables = np.flatnonzero(np.logical_not(is_key))
    needed = [stated.roles.get(n) in (CHAIN, DRAW) or n in stated.examined for n in table.names]
    consumed = {name: role for name, role in stated.roles.items() if role in KEY_ROLES}
    names = Names(
        [table.names[c] for c in variables.tolist()],
        table.dimensions,
        extras=Extras(consumed=consumed),
    )

    def load(columns: Ints) -> Draws:
        read = np.union1d(variables[columns], np.flatnonzero(needed))
        opened, _ = _understood(stated, read, reading, may_be_long=False)
        draws = opened.load(np.arange(len(opened.names.all)))
        own = np.array([names.column_of[name] for name in opened.names.all], np.intp)
        values = placed(draws.values, own, len(names.all))
        text = frozenset(own[list(draws.text_columns)].tolist())
        return replace(draws, names=names, values=values, text_columns=text)

    return Opened(table.label, names, load)


def _understood(
    stated: Stated, read: Ints, reading: Reading, may_be_long: bool = True
) -> tuple[Opened, Roles]:
    table = stated.table
    if not table.names:
        raise PostsumError(f"{table.label} has no variables.", "Export the draws again.")
    cells = table.read(read)
    if not cells.store.length:
        raise PostsumError(f"{table.label} has a header but no draws.", "Export the draws again.")
    if stated.producer is HYPOTHESES:
        from postsum.read.meaning.totals import without_totals

        cells = without_totals(cells, table.label, reading)
    sheet = Sheet(stated, [table.names[column] for column in read.tolist()], cells, reading)
    check_stated_keys(sheet)
    if may_be_long and not sheet.producer.settles_keys:
        find_keys(sheet)
    keys, is_long = draws_of(sheet)
    find_weights(sheet)
    if is_long and not may_be_long:
        raise PostsumError(
            f"{table.label} has several rows for one draw.",
            "Name the columns that tell them apart with --index, or pass --chains if chains "
            "are stacked.",
        )
    return (open_long if is_long else open_wide)(sheet, keys), sheet.roles

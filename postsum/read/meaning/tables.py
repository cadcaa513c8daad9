"""A table of any format, understood: roles found, rows put in order, long files made arrays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws
from postsum.draws.names import Extras, Names
from postsum.draws.store import Columns, View, placed
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.find_keys import find_keys, refuse_unexplained_keys
from postsum.read.meaning.find_weights import find_weights, sorted_log_density
from postsum.read.meaning.keys import Keys
from postsum.read.meaning.producers import GATHERED_NAME, GATHERED_VALUE
from postsum.read.meaning.roles import (
    CHAIN,
    DESCRIBES,
    DRAW,
    IGNORE,
    INDEX,
    ROW,
    WEIGHT_OR_COUNT,
    Roles,
)
from postsum.read.meaning.sheet import Sheet, Stated
from postsum.read.meaning.side_by_side import chains_side_by_side, stacked
from postsum.read.meaning.spellings import (
    CHAIN_NAMES,
    DRAW_NAMES,
    is_log_density,
    may_be_consumed,
)
from postsum.read.meaning.stated import (
    HYPOTHESES,
    looks_discrete,
    state,
)
from postsum.read.parts import EDGE_COLUMNS, Opened, Reading, Table, edge_columns
from postsum.resources import require_room_for_draws

_KEY_ROLES = (CHAIN, DRAW, ROW, IGNORE)
_NUMBERS_AMONG_ALL = (".draw", "draw__", "drawid")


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
        opened = stacked(opened, chains) if chains else opened
    return opened, {name: role for name, role in roles.items() if role not in _KEY_ROLES}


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
    is_key = [stated.roles.get(name) in _KEY_ROLES for name in table.names]
    variables = np.flatnonzero(np.logical_not(is_key))
    needed = [stated.roles.get(n) in (CHAIN, DRAW) or n in stated.examined for n in table.names]
    consumed = {name: role for name, role in stated.roles.items() if role in _KEY_ROLES}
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
    _check_stated_keys(sheet)
    if may_be_long and not sheet.producer.settles_keys:
        find_keys(sheet)
    keys, is_long = _draws_of(sheet)
    find_weights(sheet)
    if is_long and not may_be_long:
        raise PostsumError(
            f"{table.label} has several rows for one draw.",
            "Name the columns that tell them apart with --index, or pass --chains if chains "
            "are stacked.",
        )
    return (_open_long if is_long else _open_wide)(sheet, keys), sheet.roles


def _check_stated_keys(sheet: Sheet) -> None:
    """tidybayes leaves `.chain` and `.iteration` empty in its predictions."""
    for name in sheet.with_role(CHAIN, DRAW):
        is_any_label = sheet.roles[name] == CHAIN and name in sheet.reading.roles
        if not is_any_label and not sheet.holds_counts(name, is_key=True):
            sheet.roles[name] = IGNORE


def _draws_of(sheet: Sheet) -> tuple[Keys, bool]:
    """The draws, and whether each is a set of rows with labels."""
    number = next(iter(sheet.with_role(DRAW)), None)
    if number is not None:
        _split_at_given_chains(sheet, number)
    keys = sheet.keys(number)
    _refuse_several_fits(sheet, keys)
    for name, levels in zip(sheet.with_role(CHAIN), keys.chains.levels, strict=True):
        if np.isnan(levels).any():
            raise PostsumError(
                f"In {sheet.label}, the column {sheet.typed(name)} is missing in some rows.",
                "Give every row its chain.",
            )
    is_gathered = GATHERED_NAME in sheet.place and GATHERED_VALUE in sheet.place
    indices = list(dict.fromkeys([GATHERED_NAME] * is_gathered + sheet.indices))
    is_dotted = number is not None and number.startswith(".")
    if keys.have_repeats or (is_dotted and indices) or (number and _has_one_slot(sheet)):
        return keys, True
    refuse_unexplained_keys(sheet, indices)
    if not indices:
        return keys, False
    from postsum.read.meaning.long_layout import numbered_by_occurrence

    return numbered_by_occurrence(sheet, indices), True


def _has_one_slot(sheet: Sheet) -> bool:
    """Predictions for a single row of data, which its other columns describe all the same."""
    describing = sheet.with_role(ROW, DESCRIBES)
    return sheet.length > 1 and any(shapes.is_constant(sheet.values(name)) for name in describing)


def _split_at_given_chains(sheet: Sheet, number: str) -> None:
    """With `--chains`, the draws' numbers may start again for each chain, or repeat for each."""
    chains = sheet.reading.options.chains
    if chains is None or sheet.with_role(CHAIN) or sheet.cells.restarts:
        return
    steps = np.diff(sheet.numbers(number))
    # They also start again for each label of a long file, and .draw never does for a chain.
    if number == ".draw" or (sheet.cells.text and steps.all()):
        return
    if sheet.reading.options.interleaved:
        is_each_repeated = np.all(sheet.keys(number).rows_per_draw == chains)
        sheet.turns = chains if is_each_repeated and not sheet.cells.text else 1
    elif np.count_nonzero(steps < 0) == chains - 1:
        sheet.cells = sheet.cells._replace(restarts=(np.flatnonzero(steps < 0) + 1).tolist())


def _refuse_several_fits(sheet: Sheet, keys: Keys) -> None:
    tables = len({0, *sheet.cells.restarts} - {sheet.length})
    if 1 < tables < len(keys.chain_lengths) and not sheet.reading.options.pool:
        raise PostsumError(
            f"{sheet.label} joins several tables that each hold several chains, so they look "
            "like different fits.",
            "Pass --pool to join them as chains of one fit.",
        )


def _open_wide(sheet: Sheet, keys: Keys) -> Opened:
    for name in sheet.with_role(
        DESCRIBES, INDEX
    ):  # so its producer has it, but no draw has two rows
        del sheet.roles[name]
    variables = [name for name in sheet.place if sheet.roles.get(name) not in _KEY_ROLES]
    names = Names(variables, sheet.table.dimensions, extras=Extras(consumed=sheet.consumed()))
    places = np.array([sheet.place[name] for name in variables], np.intp)
    values = View(sheet.cells.store, places, keys.order())
    draws = _draws(sheet, keys, names, values, variables, sorted_log_density(sheet))
    return Opened(sheet.label, names, lambda columns: draws)


def _open_long(sheet: Sheet, keys: Keys) -> Opened:
    from postsum.read.meaning.long import LongTable

    long = LongTable(sheet, keys)

    def load(columns: Ints) -> Draws:
        return _draws(sheet, keys, long.names, long.values(columns), long.sources, None)

    return Opened(sheet.label, long.names, load)


def _draws(
    sheet: Sheet,
    keys: Keys,
    names: Names,
    values: Columns,
    sources: list[str],
    in_order: str | None,
) -> Draws:
    """`sources` has the table's column for each name, and `in_order` a sorted log likelihood."""
    remarks = (f"not a Markov chain, since {in_order} is sorted",) if in_order else ()
    decisions = Decisions(sheet.producer.name, sheet.consumed(), remarks=remarks)
    run = sheet.table.run
    return Draws(
        names,
        values,
        tuple(keys.chain_lengths),
        sheet.reading.workspace,
        run=run._replace(
            from_sampler=_is_from_sampler(sheet),
            incomplete=(*run.incomplete, *sheet.cells.incomplete),
            independent=run.independent or bool(in_order),
        ),
        text_columns=frozenset(np.flatnonzero(list(map(sheet.is_text, sources))).tolist()),
        chain_labels=_chain_labels(sheet, keys),
        numbers=_OwnNumbers(sheet, keys) if sheet.with_role(DRAW) else None,
        decisions=decisions | sheet.cells.decisions,
    )


class _OwnNumbers(NamedTuple):
    """As `Draws.numbers`. They are gathered only when a save asks."""

    sheet: Sheet
    keys: Keys

    def take(self, columns: Ints) -> Floats:
        numbers = np.full((2, len(self.keys.distinct)), np.nan)
        for name in reversed(self.sheet.with_role(DRAW)):
            own = numbers[int(name in _NUMBERS_AMONG_ALL)]
            for span in self.sheet.cells.store.spans():
                own[self.keys.draw_at(span)] = self.sheet.numbers(name, span)
        return numbers[columns]


def _is_from_sampler(sheet: Sheet) -> bool:
    """Draws that are passed off as hypotheses still show by their columns."""
    plain = {name.lower() for name in sheet.names}
    has_plain_keys = not (plain.isdisjoint(CHAIN_NAMES) or plain.isdisjoint(DRAW_NAMES))
    has_own_columns = any(name.endswith("__") and name[:2] != "__" for name in sheet.names)
    return bool(sheet.with_role(CHAIN, DRAW)) or has_plain_keys or has_own_columns


def _chain_labels(sheet: Sheet, keys: Keys) -> list[str]:
    if len(keys.chains.columns) != 1:
        return []
    (column,), (levels,) = keys.chains.columns, keys.chains.levels
    return sheet.reading.labels(sheet.cells, column, levels[keys.chain_codes % len(levels)])

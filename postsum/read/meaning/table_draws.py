"""A table whose roles are settled, as a fit: a draw in each row, or arrays from a long file."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws
from postsum.draws.names import Extras, Names
from postsum.draws.store import Columns, View
from postsum.read.meaning.find_weights import sorted_log_density
from postsum.read.meaning.keys import Keys
from postsum.read.meaning.roles import (
    CHAIN,
    DESCRIBES,
    DRAW,
    INDEX,
    KEY_ROLES,
)
from postsum.read.meaning.sheet import Sheet
from postsum.read.meaning.spellings import (
    CHAIN_NAMES,
    DRAW_NAMES,
)
from postsum.read.parts import Opened

_NUMBERS_AMONG_ALL = (".draw", "draw__", "drawid")


def open_wide(sheet: Sheet, keys: Keys) -> Opened:
    for name in sheet.with_role(
        DESCRIBES, INDEX
    ):  # so its producer has it, but no draw has two rows
        del sheet.roles[name]
    variables = [name for name in sheet.place if sheet.roles.get(name) not in KEY_ROLES]
    names = Names(variables, sheet.table.dimensions, extras=Extras(consumed=sheet.consumed()))
    places = np.array([sheet.place[name] for name in variables], np.intp)
    values = View(sheet.cells.store, places, keys.order())
    draws = _draws(sheet, keys, names, values, variables, sorted_log_density(sheet))
    return Opened(sheet.label, names, lambda columns: draws)


def open_long(sheet: Sheet, keys: Keys) -> Opened:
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

"""The rows of a table, grouped into draws and chains by the roles of its columns."""

import numpy as np

from postsum.draws.names import ROW
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.find_keys import refuse_unexplained_keys
from postsum.read.meaning.keys import Keys
from postsum.read.meaning.producers import GATHERED_NAME, GATHERED_VALUE
from postsum.read.meaning.roles import CHAIN, DESCRIBES, DRAW, IGNORE
from postsum.read.meaning.sheet import Sheet


def check_stated_keys(sheet: Sheet) -> None:
    """tidybayes leaves `.chain` and `.iteration` empty in its predictions."""
    for name in sheet.with_role(CHAIN, DRAW):
        is_any_label = sheet.roles[name] == CHAIN and name in sheet.reading.roles
        if not is_any_label and not sheet.holds_counts(name, is_key=True):
            sheet.roles[name] = IGNORE


def draws_of(sheet: Sheet) -> tuple[Keys, bool]:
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

"""The chains and the draws' numbers that neither the user nor a producer has settled."""

from collections.abc import Sequence

import numpy as np

from postsum.arrays import Floats, Ints, groups_of
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.keys import Keys, hashed
from postsum.read.meaning.roles import (
    CHAIN,
    DRAW,
    IGNORE,
)
from postsum.read.meaning.sheet import Sheet
from postsum.read.meaning.spellings import CHAIN_NAMES, DRAW_NAMES, LIKE_CHAIN, LIKE_DRAW

_NEARLY_ALL = 0.9


def find_keys(sheet: Sheet) -> None:
    """Give the roles `chain` and `draw`."""
    _chain_by_name(sheet)
    if sheet.show_shapes and not sheet.with_role(CHAIN):
        _chain_by_shape(sheet)
    for name in _named(sheet, DRAW_NAMES):
        if sheet.holds_counts(name) and _is_valid_index(sheet, name):
            sheet.roles[name] = DRAW
    if sheet.show_shapes and not sheet.with_role(DRAW):
        _draw_by_shape(sheet)


def _named(sheet: Sheet, kinds: Sequence[str]) -> list[str]:
    return [name for kind in kinds for name in sheet.unsettled() if name.lower() == kind]


def _chain_by_name(sheet: Sheet) -> None:
    is_numbered = bool(sheet.with_role(DRAW) or _named(sheet, DRAW_NAMES))
    for name in _named(sheet, CHAIN_NAMES):
        if not (sheet.is_text(name) or sheet.holds_counts(name)):
            continue
        if is_numbered or _is_stacked(sheet.values(name)) or _is_balanced(sheet.values(name)):
            sheet.roles[name] = IGNORE if sheet.with_role(CHAIN) else CHAIN


def _is_stacked(values: Floats, shortest: int = 1) -> bool:
    labels, lengths = shapes.blocks(values)
    return len(labels) == len(np.unique(labels)) and bool(lengths.min() >= shortest)


def _is_balanced(values: Floats) -> bool:
    return not np.ptp(np.unique(values, return_counts=True)[1])


def _chain_by_shape(sheet: Sheet) -> None:
    for name in filter(LIKE_CHAIN.fullmatch, sheet.unsettled()):
        if (codes := sheet.codes(name)) is None or not codes.any():
            continue
        takes_turns = all(shapes.cycles(codes[rows]) for rows in sheet.chains().rows)
        if takes_turns or _is_stacked(sheet.values(name), shapes.FEWEST_ROWS // 2):
            sheet.roles[name] = CHAIN
            return


def _is_valid_index(sheet: Sheet, name: str) -> bool:
    """Whether a column such as `draw` numbers the draws, and is not a drawn game or a count."""
    keys = sheet.keys(name)
    counts, numbers = keys.rows_per_draw, keys.distinct_numbers
    has_company = bool(sheet.with_role(CHAIN))
    is_spaced = shapes.is_evenly_spaced(numbers)
    if not keys.have_repeats:
        return has_company or is_spaced or shapes.is_sorted(sheet.numbers(name))
    if len(numbers) <= 2:
        is_regular = has_company or bool(sheet.cells.text) or _counts_up(sheet, name)
        return len(numbers) == 2 and not np.ptp(counts) and is_regular
    # Rows that are missing or repeated must be refused, and not pooled.
    usual = np.bincount(counts, counts).argmax()
    is_even = counts[counts == usual].sum() >= _NEARLY_ALL * counts.sum()
    if is_even and (usual > 1 or is_spaced):
        return True
    return shapes.is_sorted(sheet.numbers(name)) or _counts_up(sheet, name)


def _counts_up(sheet: Sheet, name: str) -> bool:
    values = sheet.numbers(name)
    in_chains = (shapes.counts_up(values[rows]) for rows in sheet.chains().rows)
    return shapes.counts_up(values) or all(in_chains)


def _draw_by_shape(sheet: Sheet) -> None:
    """A column that is named so, or else the first. Where the first repeats, it could as well be
    a chain or an index, unless labels account for its repeats."""
    unsettled = [name for name in sheet.unsettled() if not sheet.is_text(name)]
    named = [name for name in filter(LIKE_DRAW.fullmatch, unsettled) if _counts_up(sheet, name)]
    # Of several, such as `sim` and `step`, either could be an index of the other's draws.
    named = [name for name in named if len(named) == 1 or not sheet.keys(name).have_repeats]
    if named:
        sheet.roles[named[0]] = DRAW
        return
    if (first := sheet.first) in unsettled and _counts_up(sheet, first):
        keys = sheet.keys(first)
        others = [name for name in sheet.unsettled() if name != first and keys.have_repeats]
        labels = [name for name in others if _could_only_be_labels(sheet, name, keys)]
        repeats = keys.rows_per_draw.max()
        if repeats in (1, sheet.reading.options.chains) or _tell_apart(
            sheet, keys, sheet.indices or labels
        ):
            sheet.roles[first] = DRAW


def _could_only_be_labels(sheet: Sheet, name: str, keys: Keys) -> bool:
    """Text, or a cycle too short to number draws, beside a column that is long enough to."""
    if sheet.is_text(name) or (codes := sheet.codes(name)) is None:
        return sheet.is_text(name)
    is_shorter = codes.max() + 1 < shapes.FEWEST_ROWS <= len(keys.distinct_numbers)
    return bool(is_shorter) and all(shapes.cycles(codes[rows]) for rows in sheet.chains().rows)


def _tell_apart(sheet: Sheet, keys: Keys, labels: list[str]) -> bool:
    """Whether these columns tell apart the rows of each draw."""
    everything = slice(0, sheet.length)
    rows = hashed(np.array([keys.draw_at(everything), *map(sheet.values, labels)], float))
    return len(np.unique(rows)) == sheet.length


def refuse_unexplained_keys(sheet: Sheet, indices: list[str]) -> None:
    """Where each row is a draw, or one element's, no other column may look like a key."""
    suspects = [name for name in sheet.unsettled() if name in sheet.examined]
    groups = _groups_of_draws(sheet, indices) if suspects and sheet.show_shapes else []
    for name in suspects if groups else ():
        if shape := _shape_of_key(sheet, name, groups):
            typed = sheet.typed(name)
            raise PostsumError(
                f"In {sheet.label}, the column {typed} {shape}, as no random variable does.",
                f"Pass --role '{typed}=chain' if it tells chains apart, --role '{typed}=draw' if "
                f"it numbers the draws, --index '{typed}' if it labels the elements of a long "
                f"file, or --role '{typed}=variable'.",
            )


def _groups_of_draws(sheet: Sheet, indices: list[str]) -> list[Ints]:
    """The rows of each chain, or of each element in each chain."""
    given, rows = sheet.reading.options.chains, np.arange(sheet.length)
    chains = sheet.chains().at(slice(0, sheet.length))
    if given and not chains.any() and not indices:
        chains = rows % given if sheet.reading.options.interleaved else rows * given // sheet.length
    if not indices:
        return groups_of(chains)
    labels = hashed(np.array([chains, *map(sheet.values, indices)], float))
    return groups_of(np.unique(labels, return_inverse=True)[1])


def _shape_of_key(sheet: Sheet, name: str, groups: list[Ints]) -> str:
    if (codes := sheet.codes(name)) is None:
        return ""
    if all(shapes.cycles(codes[rows]) for rows in groups):
        return "repeats in a fixed pattern"
    values = sheet.values(name)
    starts_again = all(
        shapes.counts_up(values[rows]) and not shapes.is_sorted(values[rows]) for rows in groups
    )
    if name == sheet.first and starts_again:
        return "counts up and starts again"
    if shapes.is_shuffled([values[rows] for rows in groups], sheet.is_text(name)):
        return "has each of its values equally often"
    return ""

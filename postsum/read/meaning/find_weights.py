"""The weights that neither the user nor a producer has settled, and draws that are no chain."""

import numpy as np

from postsum.draws.names import WEIGHT_COLUMNS
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.roles import (
    COUNT,
    DRAW,
    LOG_WEIGHT,
    WEIGHT,
    WEIGHT_OR_COUNT,
    WEIGHT_ROLES,
)
from postsum.read.meaning.sheet import Sheet
from postsum.read.meaning.spellings import LIKE_LOG_WEIGHT, LIKE_WEIGHT, is_log_density


def find_weights(sheet: Sheet) -> None:
    """Give the roles `weight`, `log-weight` and `count`."""
    for name in sheet.with_role(WEIGHT_OR_COUNT):
        sheet.roles[name] = COUNT if shapes.are_whole(sheet.values(name)) else WEIGHT
    is_weighted = sheet.with_role(*WEIGHT_ROLES) or set(WEIGHT_COLUMNS) & set(sheet.names)
    if is_weighted or sheet.producer.settles_weights or not sheet.show_shapes:
        return
    found = {name: role for name in sheet.unsettled() if (role := _weight_role(sheet, name))}
    if len(found) > 1:
        first, second, *_ = found
        raise PostsumError(
            f"In {sheet.label}, both {first} and {second} look like weights.",
            f"Say which to use, as in --role '{first}={found[first]}' --role '{second}=ignore'.",
        )
    sheet.roles |= found
    if not sheet.has_header:
        _refuse_leading_weights(sheet)


def _weight_role(sheet: Sheet, name: str) -> str | None:
    is_log = bool(LIKE_LOG_WEIGHT.fullmatch(name))
    if not (is_log or LIKE_WEIGHT.fullmatch(name)) or sheet.is_text(name):
        return None
    values = sheet.values(name)
    if shapes.is_constant(values) or (not is_log and np.any(values < 0)):
        return None
    role = LOG_WEIGHT if is_log else COUNT if shapes.are_whole(values) else WEIGHT
    with np.errstate(all="ignore"):
        if role != COUNT and shapes.sums_to_one(
            np.exp(values) if is_log else values, sheet.chains().rows
        ):
            return role
    if sheet.producer.name:
        return None
    if any(map(is_log_density, sheet.names)):
        return role
    raise PostsumError(
        f"In {sheet.label}, the column {name} could be a variable, or the weights of the draws.",
        f"Pass --role '{name}=variable' or --role '{name}={role}'.",
    )


def _refuse_leading_weights(sheet: Sheet) -> None:
    """Cosmology's samplers write no header, and put the weight first."""
    first = sheet.names[0]
    if first not in sheet.unsettled() or sheet.is_text(first):
        return
    values = sheet.values(first)
    is_counts = shapes.are_whole(values) and values.min() > 0 and sheet.has_fractions
    is_weights = shapes.sums_to_one(values, []) and not shapes.are_whole(values)
    if (is_counts or is_weights) and not shapes.is_constant(values):
        raise PostsumError(
            f"{sheet.label} has no header, and its first column could be a variable, or the "
            "weights of the draws.",
            f"Pass --role 1=variable or --role 1={COUNT if is_counts else WEIGHT}.",
        )


def sorted_log_density(sheet: Sheet) -> str | None:
    """A Markov chain goes down as well as up; nested sampling writes its draws in this order."""
    is_settled = sheet.producer.settles_keys and bool(sheet.with_role(DRAW))
    if is_settled or not sheet.show_shapes:
        return None
    for name in filter(is_log_density, sheet.unsettled()):
        values = sheet.values(name)
        changes = np.count_nonzero(values[1:] != values[:-1])
        in_chains = all(shapes.is_sorted(values[rows]) for rows in sheet.chains().rows)
        if in_chains and changes >= shapes.FEWEST_ROWS - 1 and not sheet.is_text(name):
            return name
    return None

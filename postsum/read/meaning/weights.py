"""Columns of weights, log weights and counts, applied to the draws of any format."""

from dataclasses import replace

import numpy as np

from postsum import limits
from postsum.arrays import Bools, Floats, Ints
from postsum.draws import names as reserved
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws
from postsum.draws.store import View
from postsum.errors import PostsumError
from postsum.read.meaning.roles import COUNT, IGNORE, LOG_WEIGHT, WEIGHT, WEIGHT_ROLES, Roles
from postsum.read.parts import Opened, Reading

_NO_WEIGHT = "Give every row a weight. A weight of zero (-inf as a log) leaves a row out."


def with_weight_roles(opened: Opened, roles: Roles) -> Opened:
    """The fit without the columns that weigh its draws, or that are to be ignored."""
    consumed = {name: role for name, role in roles.items() if role in (*WEIGHT_ROLES, IGNORE)}
    if not consumed:
        return opened
    weights = {name: role for name, role in consumed.items() if role != IGNORE}
    for name in weights.keys() - opened.names.column_of.keys():
        raise PostsumError(
            f"In {opened.label}, {name} differs between the rows of one draw, so it cannot weigh "
            "the draws.",
            f"If it is a variable, pass --role '{name}=variable'. If an index tells chains apart, "
            "pass --role COLUMN=chain.",
        )
    if sum(role != COUNT for role in weights.values()) > 1 or len(weights) > 2:
        raise PostsumError("--role gives several columns of weights.", "Give only one.")
    kept = np.flatnonzero([name not in consumed for name in opened.names.all])
    names = opened.names.only(kept, consumed)
    needed = np.array([opened.names.column_of[name] for name in weights], np.intp)

    def load(columns: Ints) -> Draws:
        draws = opened.load(np.union1d(kept[columns], needed))
        for name, role in weights.items():
            draws = _repeated(draws, name) if role == COUNT else _weighted(draws, name, role)
        text = np.flatnonzero(np.isin(kept, list(draws.text_columns)))
        return replace(
            draws,
            names=names,
            values=View(draws.values, kept),
            text_columns=frozenset(text.tolist()),
            decisions=draws.decisions | Decisions(roles=consumed),
        )

    return opened._replace(names=names, load=load)


def with_reserved_weights(draws: Draws, reading: Reading) -> Draws:
    """`.log_weight` weighs draws, and `.probability` makes the rows hypotheses."""
    present = [
        name
        for name in reserved.WEIGHT_COLUMNS
        if name in draws.names.column_of and name not in reading.roles
    ]
    if not present:
        return draws
    name = present[0]
    is_exact = name != reserved.LOG_WEIGHT
    if present[1:] and not is_exact:
        raise PostsumError(
            f"The input has both {name} and {present[1]}.",
            f"Keep {name} for weighted draws, or {present[1]} for a table of hypotheses.",
        )
    if draws.log_weights is not None:
        raise PostsumError(
            f"The input has {name} beside the weights of --role.", f"Add --role {name}=ignore."
        )
    if is_exact and draws.run.warmup_dropped:
        raise PostsumError("An exact table has no warm-up.", "Leave out --warmup.")
    role = WEIGHT if name == reserved.PROBABILITY else LOG_WEIGHT
    decisions = draws.decisions | Decisions(roles={name: role})
    return replace(_weighted(draws, name, role), exact=is_exact, decisions=decisions)


def _values(draws: Draws, name: str) -> Floats:
    column = draws.names.column_of[name]
    values = draws.column_at(column)
    return values * np.nan if column in draws.text_columns else values


def _refuse(is_bad: Bools, name: str, fault: str, hint: str) -> None:
    if is_bad.any():
        raise PostsumError(
            f"{name} is {fault} in row {np.argmax(is_bad) + 1:,} of the draws.", hint
        )


def _no_weight_at_all(name: str) -> PostsumError:
    return PostsumError(f"{name} gives every row zero weight.", "Check how it was computed.")


def _weighted(draws: Draws, name: str, role: str) -> Draws:
    with np.errstate(all="ignore"):
        log_weights = np.log(_values(draws, name)) if role == WEIGHT else _values(draws, name)
    _refuse(~(log_weights < np.inf), name, "missing, negative or infinite as a weight", _NO_WEIGHT)
    if log_weights.max() == -np.inf:
        raise _no_weight_at_all(name)
    return replace(draws, log_weights=log_weights)


def _repeated(draws: Draws, name: str) -> Draws:
    """Each row stands for so many consecutive draws."""
    counts = _values(draws, name)
    is_count = (counts >= 0) & (counts == np.floor(counts))
    _refuse(~is_count, name, "not a count", f"If it holds weights, pass --role '{name}=weight'.")
    limits.REPEATED_DRAWS.enforce(counts.sum(), f"The sum of {name}")
    lengths = [int(chain.sum()) for chain in draws.by_chain(counts)]
    if not min(lengths):
        raise _no_weight_at_all(name)
    return draws.with_rows(np.repeat(np.arange(draws.count), counts.astype(np.intp)), lengths)

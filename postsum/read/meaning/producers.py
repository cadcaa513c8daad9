"""The table of producers: how each one's tables are recognized, and what their columns are for."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from postsum.draws.names import (
    AT_MAX_DEPTH,
    DEPTH,
    DIVERGENT,
    ENERGY,
    ROW,
    WEIGHT_COLUMNS,
    element_name,
)
from postsum.read.meaning.roles import CHAIN, DESCRIBES, DRAW, INDEX, WEIGHT_OR_COUNT
from postsum.read.meaning.shapes import are_whole, is_sorted
from postsum.read.parts import ROW_NUMBERS, Table

GATHERED_NAME, GATHERED_VALUE = ".variable", ".value"
DOTTED_KEYS = {".chain": CHAIN, ".draw": DRAW, ".iteration": DRAW, ".row": ROW}
RESERVED = (*DOTTED_KEYS, *ROW_NUMBERS)

# ArviZ's names for what the sampler says of each draw. The flags count in any table.
SAMPLER_FLAGS = {
    "diverging": DIVERGENT,
    "reached_max_treedepth": AT_MAX_DEPTH,
    "reached_max_tree_depth": AT_MAX_DEPTH,
    "maxdepth_reached": AT_MAX_DEPTH,
}
SAMPLE_STATS = SAMPLER_FLAGS | {"energy": ENERGY, "tree_depth": DEPTH, "depth": DEPTH}

_DOTTED = frozenset([*DOTTED_KEYS, GATHERED_NAME, GATHERED_VALUE, *WEIGHT_COLUMNS])
_TURING_OWN = (
    "n_steps is_accept acceptance_rate log_density hamiltonian_energy_error step_size "
    "max_hamiltonian_energy_error nom_step_size logprior loglikelihood logjoint"
)
_TURING = {name: f"{name}__" for name in _TURING_OWN.split()} | {
    "numerical_error": DIVERGENT,
    "hamiltonian_energy": ENERGY,
    "tree_depth": DEPTH,
}
_SUMMARIES = "estimate conf.low conf.high predicted predicted_lo predicted_hi tmp_idx"
_STEP_NAMES = ("state", "Sample", "Gen", "Iteration")
_LOG_DENSITIES = {"posterior", "joint", "Posterior", "LnL", "lnLike"}
_LONGEST_TUPLE = 1000


class Producer(NamedTuple):
    """`roles` and `sampler` go by the names of the columns, where a table has them.

    One that `settles_keys` has no other chains or draws' numbers. With any producer, a column
    is not taken for weights because of its name; with one that `settles_weights`, never.
    """

    name: str
    recognizes: Callable[[Table, Collection[str]], bool]
    roles: Mapping[str, str] = {}
    sampler: Mapping[str, str] = {}
    settles_keys: bool = True
    settles_weights: bool = True
    first_role: str = ""


def _has(*choices: str) -> Callable[[Table, Collection[str]], bool]:
    """A table with all the columns of one of the choices."""
    return lambda _, names: any(all(name in names for name in c.split()) for c in choices)


def _says(producer: str) -> Callable[[Table, Collection[str]], bool]:
    return lambda table, _: table.producer == producer


def _is_trace_log(table: Table, names: Collection[str]) -> bool:
    if table.names[0] not in _STEP_NAMES or _LOG_DENSITIES.isdisjoint(names):
        return False
    steps = np.array(list(table.sample(0)), float)
    rising = np.unique(steps) if "Replicate_ID" in names else steps
    return len(rising) > 2 and are_whole(steps) and is_sorted(steps) and all(np.diff(rising) > 0)


PRODUCERS = (
    Producer("posterior or tidybayes", _has(".chain", ".draw"), DOTTED_KEYS),
    Producer("postsum", _says("postsum")),
    Producer(
        "CmdStanPy", _has("chain__", "draw__"), {"chain__": CHAIN, "draw__": DRAW, "iter__": DRAW}
    ),
    Producer(
        "Turing",
        _has(
            "numerical_error hamiltonian_energy",
            "logprior loglikelihood logjoint",
            "iteration chain logprior loglikelihood",
            "iteration chain lp",
        ),
        sampler=_TURING,
        settles_keys=False,
        settles_weights=False,  # its particle samplers add a column `weight`
    ),
    Producer(
        "marginaleffects",
        _has("drawid draw"),
        {"drawid": DRAW, "rowid": ROW, "term": INDEX}
        | dict.fromkeys(_SUMMARIES.split(), DESCRIBES),
    ),
    Producer("GetDist or MultiNest", _says("GetDist"), {".weight": WEIGHT_OR_COUNT}),
    Producer(
        "BEAST, MrBayes or RevBayes",
        _is_trace_log,
        {"Replicate_ID": CHAIN},
        first_role=DRAW,
        settles_keys=False,
        settles_weights=False,
    ),
    Producer("Stan", _has("lp__"), settles_keys=False),
)
UNKNOWN = Producer("", _has(), settles_keys=False, settles_weights=False)


def recognized(table: Table) -> Producer:
    names = set(table.names)
    producer = next((p for p in PRODUCERS if names and p.recognizes(table, names)), UNKNOWN)
    first = {table.names[0]: producer.first_role} if producer.first_role else {}
    return producer._replace(roles={**first, **producer.roles})


def usual_name(name: str) -> str:
    """Reserved names in any letter case, and ArviZ's tuples."""
    if name.startswith(".") and name.lower() in _DOTTED:
        return name.lower()
    is_tuple = name.startswith("('") and name.endswith(")") and len(name) <= _LONGEST_TUPLE
    return _from_tuple(name) if is_tuple else name


def _from_tuple(name: str) -> str:
    """`('posterior', 'theta[0]', 'Choate')` is `theta[Choate]`."""
    from ast import literal_eval

    try:
        parts = [str(part) for part in literal_eval(re.sub(r"np\.\w+(?=\()", "", name))]
    except (ValueError, SyntaxError, TypeError):
        return name
    group = "posterior" if len(parts) < 2 or "[" in parts[0] else parts.pop(0)
    variable = element_name(parts[0].partition("[")[0], tuple(parts[1:])) if parts[1:] else parts[0]
    if group == "sample_stats":
        return SAMPLE_STATS.get(variable, f"sample_stats.{variable}__")
    return variable if group == "posterior" else f"{group}.{variable}"

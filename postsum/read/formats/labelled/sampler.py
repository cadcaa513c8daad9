"""What `sample_stats` says of each draw of a group."""

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.draws.names import ENERGY
from postsum.errors import PostsumError
from postsum.read.formats.labelled.boxes import read_elements
from postsum.read.formats.labelled.groups import size_of
from postsum.read.formats.labelled.samples import Samples, find_samples
from postsum.read.formats.labelled.variables import Tree
from postsum.read.meaning.producers import SAMPLE_STATS
from postsum.read.parts import Reading

_STATS_GROUPS = {"prior": "sample_stats_prior", "warmup_posterior": "warmup_sample_stats"}


def sampler_columns(
    tree: Tree, group: str, samples: Samples, reading: Reading
) -> tuple[dict[str, Floats], dict[str, str]]:
    """The sampler's columns, and what was left out and why.

    With several steps to a draw, as PyMC can take, a draw diverged if any of them did.
    """
    stats = _STATS_GROUPS.get(group, None if "prior" in group else "sample_stats")
    if stats is None or stats == group or stats not in tree.groups:
        return {}, {}
    columns, left_out = {}, {}
    with tree.open(stats) as variables:
        if not (known := [name for name in variables if name in SAMPLE_STATS]):
            return {}, {}
        own = find_samples(variables)
        rows = None if own is None else _matching_rows(samples, own)
        if own is None or rows is None:
            return {}, _unmatched(tree, group, stats)
        for name in known:
            variable, steps = variables[name], size_of(variables[name], own)
            if variable.fault or variable.is_text or not (own.has(variable) and steps):
                raise PostsumError(
                    f"In {tree.label}, {stats}.{name} does not hold a number for each draw.",
                    "Save the fit again, as its sampler returned it.",
                )
            if steps > 1 and SAMPLE_STATS[name] == ENERGY:
                left_out[f"{stats}.{name}"] = "it is of several steps"
                continue
            values = read_elements(variable, own, np.arange(steps), reading).take(np.arange(steps))
            columns[SAMPLE_STATS[name]] = np.fmax.reduce(values)[rows]
    return columns, left_out


def _matching_rows(samples: Samples, stats: Samples) -> Ints | None:
    """A group may hold only some of the draws, which its coordinates then pick."""
    if samples.by_chain()[1] == stats.by_chain()[1]:
        return np.arange(stats.total)
    keys, known = samples.keys(), stats.keys() or []
    rows = list(map({key: row for row, key in enumerate(known)}.get, keys or []))
    return np.array(rows, np.intp) if rows and None not in rows else None


def _unmatched(tree: Tree, group: str, stats: str) -> dict[str, str]:
    if group == "posterior":
        raise PostsumError(
            f"In {tree.label}, {stats} and {group} have different draws.",
            "Select the same chains and draws in both, and save the file again.",
        )
    return {stats: f"its draws are not those of {group}"}

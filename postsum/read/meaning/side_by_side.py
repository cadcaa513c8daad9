"""Chains that stand side by side, as NIMBLE and R's arrays give them: `chain1.mu`, `X2.mu`."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from postsum.arrays import Ints
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.draws.store import Stacked, View
from postsum.read.parts import Opened

_CHAIN_AND_NAME = re.compile(r"(?:(?:samples\.)?[Cc]hain[ .:_]?|X)?([0-9]{1,6})\.(\D.*)", re.S)


def chains_side_by_side(names: Collection[str]) -> dict[str, dict[str, int]]:
    """The column of each variable in each chain, if every column is one, and none is lacking."""
    chains: dict[str, dict[str, int]] = {}
    for column, name in enumerate(names):
        if not (parts := _CHAIN_AND_NAME.fullmatch(name)):
            return {}
        chains.setdefault(parts[1], {})[parts[2]] = column
    first = next(iter(chains.values()), {})
    is_complete = len(chains) * len(first) == len(names) > len(first)
    return chains if is_complete and all(c.keys() == first.keys() for c in chains.values()) else {}


def end_to_end(opened: Opened, chains: dict[str, dict[str, int]]) -> Opened:
    names = Names(list(next(iter(chains.values()))), extras=opened.names.extras)
    positions = np.array([[chain[name] for name in names.all] for chain in chains.values()])

    def load(columns: Ints) -> Draws:
        draws = opened.load(np.sort(positions[:, columns], axis=None))
        text = np.flatnonzero(np.isin(positions, list(draws.text_columns)).any(axis=0))
        return replace(
            draws,
            names=names,
            values=Stacked([View(draws.values, chain) for chain in positions]),
            chain_lengths=(draws.count,) * len(chains),
            chain_labels=list(chains),
            run=draws.run._replace(from_sampler=True),
            text_columns=frozenset(text.tolist()),
            decisions=draws.decisions | Decisions(remarks=("chains read from side by side",)),
        )

    return opened._replace(names=names, load=load)

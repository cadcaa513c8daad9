"""emcee's HDF5 backend. Each walker is a chain, and the parameters are `x[1]`, `x[2]`, ..."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from postsum.draws.draws import Run
from postsum.errors import PostsumError
from postsum.read.formats.hdf5 import Readable, opened_root
from postsum.read.formats.labelled.fits import open_tree
from postsum.read.formats.labelled.variables import Group, Tree, Variable
from postsum.read.parts import Opened, Reading
from postsum.read.text.source import Kept

_DRAWS = ("draw", "chain")


def open_emcee(kept: Kept, runs: list[str], reading: Reading) -> Opened:
    asked = reading.options.group
    if asked not in runs and (len(runs) > 1 or asked != "posterior"):
        raise PostsumError(
            f"{kept.label} holds emcee's runs, and none is called '{asked}'.",
            f"Choose with --group from: {', '.join(runs)}.",
        )
    name = asked if asked in runs else runs[0]
    with opened_root(kept) as root:
        steps, room = int(root[name].attrs["iteration"]), len(root[name]["chain"])

    @contextmanager
    def open_group(_: str) -> Iterator[Group]:
        with opened_root(kept) as root:
            yield _variables(root[name], steps, kept.label)

    # emcee makes room for the whole run, and leaves zeros in what it did not reach.
    run = Run(incomplete=(f"{kept.label} has {steps:,} of its {room:,} steps",) * (steps < room))
    return open_tree(Tree(kept.label, [asked], open_group, "emcee"), reading, run)


def _variables(run: Any, steps: int, label: str) -> Group:
    def taken(name: str, *axes: str) -> Variable:
        data = Readable(run[name], label)
        data.shape = (min(steps, data.shape[0]), *data.shape[1:])
        return Variable(data, (*_DRAWS, *axes), chunks=run[name].chunks)

    variables = {
        "x": taken("chain", "parameter"),
        "parameter": Variable(np.arange(1, run["chain"].shape[2] + 1), ("parameter",)),
        "lp__": taken("log_prob"),
    }
    if "blobs" in run:
        variables["blobs"] = taken("blobs", *(f"blob_{n}" for n in range(run["blobs"].ndim - 2)))
    return variables

"""The arrays of a group, and those of the groups beside a fit, which are read only when used."""

from collections.abc import Mapping
from functools import partial
from math import prod

import numpy as np

from postsum import limits
from postsum.draws.labels import Crossed
from postsum.draws.names import DrawnArray, Extra, FixedArray, Label
from postsum.draws.store import Columns
from postsum.errors import PostsumError
from postsum.read.formats.labelled.boxes import read_elements
from postsum.read.formats.labelled.samples import Samples, find_samples
from postsum.read.formats.labelled.variables import Group, Tree, Variable, labels_along
from postsum.read.parts import Reading


def own_axes(variable: Variable, samples: Samples | None) -> Label:
    return tuple(axis for axis in variable.axes if not (samples and axis in samples.axes))


def size_of(variable: Variable, samples: Samples | None) -> int:
    return prod(map(variable.length, own_axes(variable, samples)))


def labels_of(group: Group, variable: Variable, axes: Label) -> Crossed:
    return Crossed(tuple(labels_along(group, axis, variable.length(axis)) for axis in axes))


def is_drawn(name: str, variable: Variable, samples: Samples) -> bool:
    return samples.has(variable) and name not in ("chain", "draw", *samples.axes)


def is_fixed(name: str, variable: Variable, samples: Samples | None) -> bool:
    """The same in every draw, and not the labels of a dimension."""
    is_labels = name in variable.axes or (samples is not None and name in ("chain", "draw"))
    return own_axes(variable, samples) == variable.axes and not is_labels


def members(tree: Tree, reading: Reading, group: str) -> Mapping[str, Extra]:
    with tree.open(group) as variables:
        samples = _samples_of(group, variables)
        return {
            name: partial(member, tree, reading, group, name)
            for name, variable in variables.items()
            if is_fixed(name, variable, samples) or (samples and is_drawn(name, variable, samples))
        }


def _samples_of(group: str, variables: Group) -> Samples | None:
    """Data has no draws, even where a dimension of it is called `sample`."""
    return None if group.endswith("_data") else find_samples(variables)


def member(tree: Tree, reading: Reading, group: str, name: str) -> FixedArray | DrawnArray:
    with tree.open(group) as variables:
        variable, samples = variables[name], _samples_of(group, variables)
        limits.ELEMENTS.enforce(size_of(variable, samples), f"{group}.{name}")
        axes = own_axes(variable, samples)
        labels = labels_of(variables, variable, axes)
        is_constant = samples is None or not samples.has(variable)
        if is_constant and (variable.is_text or variable.is_times):
            classes: dict[str, int] = {}
            codes = [classes.setdefault(label, len(classes)) for label in variable.words()]
            return FixedArray(np.array(codes, float), labels, axes, list(classes))
        if fault := variable.fault or "it holds text" * variable.is_text:
            raise PostsumError(
                f"In {tree.label}, {group}.{name} cannot be used: {fault}.", "Save it as numbers."
            )
        if samples is None or is_constant:
            return FixedArray(variable.unpacked(variable.whole()).ravel(), labels, axes)

    def load() -> Columns:
        with tree.open(group) as variables:
            return read_elements(variables[name], samples, np.arange(len(labels)), reading)

    return DrawnArray(labels, axes, samples.by_chain()[1], load)

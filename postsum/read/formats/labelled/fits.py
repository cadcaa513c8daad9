"""One group of labelled arrays as a fit, with the sampler's columns and the other groups."""

from functools import partial

import numpy as np

from postsum import limits
from postsum.arrays import Ints, groups_of
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws, Run
from postsum.draws.names import Extras, Names, StoredArray, element_name
from postsum.draws.store import Columns, Gathered, InMemory
from postsum.errors import PostsumError
from postsum.read.formats.labelled import groups
from postsum.read.formats.labelled.boxes import read_elements
from postsum.read.formats.labelled.sampler import sampler_columns
from postsum.read.formats.labelled.samples import Samples, find_samples
from postsum.read.formats.labelled.variables import Group, Tree
from postsum.read.meaning.producers import SAMPLER_FLAGS
from postsum.read.parts import Opened, Reading, check_names


def open_tree(tree: Tree, reading: Reading, run: Run = Run()) -> Opened:  # noqa: B008
    fit = _LabelledFit(tree, _chosen_group(tree, reading), reading, run)
    return Opened(tree.label, fit.names, fit.load)


def _chosen_group(tree: Tree, reading: Reading) -> str:
    for group in (reading.preferred_group, reading.options.group):
        if group in tree.groups:
            return group
    raise PostsumError(
        f"{tree.label} has no group '{reading.options.group}'.",
        f"Choose with --group from: {', '.join(tree.groups)}.",
    )


class _LabelledFit:
    def __init__(self, tree: Tree, group: str, reading: Reading, run: Run) -> None:
        self._tree, self._group, self._reading, self._run = tree, group, reading, run
        with tree.open(group) as variables:
            self._samples = samples = self._find_samples(variables)
            drawn = {n: v for n, v in variables.items() if groups.is_drawn(n, v, samples)}
            fixed = [n for n, v in variables.items() if groups.is_fixed(n, v, samples)]
            self._sizes = {n: groups.size_of(v, samples) for n, v in drawn.items() if not v.fault}
            self._text = [drawn[name].is_text for name in self._sizes]
            limits.COLUMNS.enforce(sum(self._sizes.values()), tree.label)
            names, arrays = self._elements(variables)
            self._left_out = {
                name: variable.fault or "it lacks the dimension of the chains or of the draws"
                for name, variable in variables.items()
                if name not in (*self._sizes, *fixed, *variable.axes, "chain", "draw")
            }
        sampler, left_out = sampler_columns(tree, group, samples, reading)
        self._sampler = {name: values for name, values in sampler.items() if name not in names}
        self._left_out |= left_out
        check_names(names, tree.label)
        extras = Extras(
            {name: partial(groups.member, tree, reading, group, name) for name in fixed},
            {g: partial(groups.members, tree, reading, g) for g in tree.groups if g != group},
        )
        self.names = Names([*names, *self._sampler], arrays=arrays, extras=extras)

    def _find_samples(self, variables: Group) -> Samples:
        samples = find_samples(variables)
        if samples is None or not samples.total:
            raise PostsumError(
                f"The group '{self._group}' of {self._tree.label} has no draws.",
                "Draws need a dimension named draw or sample. Choose another group with --group.",
            )
        limits.DRAWS.enforce(samples.total, self._tree.label)
        return samples

    def _elements(self, variables: Group) -> tuple[list[str], dict[str, StoredArray]]:
        names: list[str] = []
        arrays = {}
        for name, size in self._sizes.items():
            axes = groups.own_axes(variables[name], self._samples)
            labels = groups.labels_of(variables, variables[name], axes)
            if axes and size:
                arrays[name] = StoredArray(range(len(names), len(names) + size), labels, axes)
            is_flag = not axes and name in SAMPLER_FLAGS and self._group == "posterior"
            names += (
                element_name(SAMPLER_FLAGS[name] if is_flag else name, label) for label in labels
            )
        return names, arrays

    def load(self, columns: Ints) -> Draws:
        sizes = np.array([*self._sizes.values(), len(self._sampler)])
        sources = np.repeat(np.arange(len(sizes)), sizes)
        positions = np.arange(len(sources)) - (np.cumsum(sizes) - sizes)[sources]
        parts: list[Columns] = [InMemory(np.array(list(self._sampler.values())))] * len(sizes)
        order = list(self._sizes)
        with self._tree.open(self._group) as variables:
            for places in groups_of(sources[columns]):
                wanted = columns[places]
                if (source := sources[wanted[0]]) < len(order):
                    variable = variables[order[source]]
                    parts[source] = read_elements(
                        variable, self._samples, positions[wanted], self._reading
                    )
                    positions[wanted] = np.arange(len(wanted))
        labels, lengths = self._samples.by_chain()
        remarks = (f"group {self._group}",) * (self._group != "posterior")
        return Draws(
            self.names,
            Gathered(parts, sources, positions, self._samples.total),
            tuple(lengths),
            self._reading.workspace,
            run=self._run,
            text_columns=frozenset(
                columns[np.array([*self._text, False])[sources[columns]]].tolist()
            ),
            chain_labels=labels,
            numbers=self._samples.numbers(),
            decisions=Decisions(self._tree.producer, left_out=self._left_out, remarks=remarks),
        )

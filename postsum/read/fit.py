"""Files joined as the chains of one fit, read in two steps: the names, then the values."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from operator import or_

import numpy as np

from postsum import limits
from postsum.arrays import Ints
from postsum.draws.draws import Draws, Run
from postsum.draws.groups import WithGroups
from postsum.draws.names import SAMPLER_COLUMNS, WEIGHT_COLUMNS, Names
from postsum.draws.saved import Saved
from postsum.draws.store import Stacked, View
from postsum.errors import PostsumError
from postsum.read.meaning.chains import in_given_chains, without_warmup
from postsum.read.meaning.roles import given_roles
from postsum.read.meaning.weights import with_reserved_weights, with_weight_roles
from postsum.read.parts import Opened, Reading, Table
from postsum.text import listed

_ALWAYS_LOADED = (*SAMPLER_COLUMNS, *WEIGHT_COLUMNS)
_POOL = (
    "If they are chains of one fit, pass --pool: wrappers such as CmdStanPy give the same data "
    "a new temporary name on each run."
)


class OpenFit:
    def __init__(
        self, inputs: Iterator[Table | Opened], files: Sequence[str], reading: Reading
    ) -> None:
        opened = (_understood(one, reading) for one in inputs)
        self._first, self._rest = next(opened), opened
        self._files, self._reading = tuple(files), reading
        self.names = self._first.names
        if not self.names.all:
            raise PostsumError(f"{self._first.label} has no variables.", "Export the draws again.")

    def load(self, columns: Collection[int]) -> Draws:
        wanted = {self.names.all[column] for column in columns or [0]}.union(_ALWAYS_LOADED)
        labels: list[str] = []
        parts: list[Draws] = []
        for opened in chain([self._first], self._rest):
            self._check_same_fit(opened)
            if not parts or opened.names.all != parts[-1].names.all:
                own = np.flatnonzero([name in wanted for name in opened.names.all])
            labels.append(opened.label)
            parts.append(opened.load(own))
        names = self._with_later_columns(parts)
        parts = [self._prepared(*pair, names) for pair in zip(parts, labels, strict=True)]
        self._check_chains(parts, labels)
        loaded = [column for column, name in enumerate(names.all) if name in wanted]
        joined = replace(
            _joined(parts), loaded=loaded, files=self._files, classes=self._reading.classes()
        )
        if self._reading.options.independent:
            joined = replace(joined, run=joined.run._replace(independent=True))
        return with_reserved_weights(joined, self._reading)

    def _check_same_fit(self, other: Opened) -> None:
        first, own, others = self._first, self.names.all, other.names.all
        differing = set() if own == others else set(own) ^ set(others)
        if unshared := sorted(name for name in differing if not name.endswith("__")):
            raise PostsumError(
                f"{first.label} and {other.label} have different variables: only one has "
                f"{listed(unshared)}.",
                "Summarize different fits separately; --pool joins only those with the same "
                "variables. If that column has another role in one of them, state it with --role.",
            )
        for key, value in other.identity.items():
            if first.identity.get(key, value) != value and not self._reading.options.pool:
                raise PostsumError(
                    f"{first.label} and {other.label} look like different fits: their {key} is "
                    f"'{first.identity[key]}' and '{value}'.",
                    _POOL,
                )

    def _with_later_columns(self, parts: list[Draws]) -> Names:
        """The sampler's columns count even where the first file lacks them."""
        others = [part.names for part in parts if part.names.all != self.names.all]
        later = [
            name
            for name in _ALWAYS_LOADED
            if any(name in names.column_of for names in others) and name not in self.names
        ]
        return self.names.appended(later) if later else self.names

    def _prepared(self, part: Draws, label: str, names: Names) -> Draws:
        """One file's draws under the columns of the whole fit, and in their final rows."""
        values, text = part.values, part.text_columns
        if part.names.all != names.all:
            values = View(values, np.array([part.names.column_of.get(n, -1) for n in names.all]))
            text = frozenset(names.column_of.get(part.names.all[c], -1) for c in text) - {-1}
        if names.groups:
            values = WithGroups(values, names, part, label)
        part = replace(part, names=names, values=values, text_columns=text)
        return without_warmup(
            in_given_chains(part, self._reading, label), self._reading.options.warmup, label
        )

    def _check_chains(self, parts: list[Draws], labels: list[str]) -> None:
        options, counts = self._reading.options, [len(part.chain_lengths) for part in parts]
        several = [label for label, count in zip(labels, counts, strict=True) if count > 1]
        if len(several) > 1 and not options.pool:
            raise PostsumError(
                f"{listed(several)} each hold several chains, so they look like different fits.",
                "Pass --pool to join them as chains of one fit.",
            )
        if options.chains not in (None, sum(counts), min(counts)):
            raise PostsumError(
                f"--chains is {options.chains}, but the input itself says {sum(counts)}.",
                "Leave out --chains: it is for chains that are stacked with no chain column.",
            )


def _understood(given: Table | Opened, reading: Reading) -> Opened:
    if isinstance(given, Table):
        from postsum.read.meaning.tables import open_table

        opened, roles = open_table(given, reading)
        opened = with_weight_roles(opened, roles)
        return opened if given.saved is None else _as_saved(opened, given.saved)
    return with_weight_roles(given, given_roles(given.names.all, given.label, reading))


def _as_saved(opened: Opened, saved: Saved) -> Opened:
    names = saved.restored(opened.names)

    def load(columns: Ints) -> Draws:
        draws = opened.load(columns)
        has_labels = len(saved.chains) == len(draws.chain_lengths)
        return replace(draws, chain_labels=saved.chains) if has_labels else draws

    return opened._replace(names=names, load=load)


def _joined(parts: list[Draws]) -> Draws:
    texts = [part.text_columns for part in parts]
    if mixed := sorted(frozenset.union(*texts) - frozenset.intersection(*texts)):
        raise PostsumError(
            f"{listed([parts[0].names.all[column] for column in mixed])} is text in one file and "
            "not in another.",
            "Mend that column.",
        )
    weights = [part.log_weights for part in parts if part.log_weights is not None]
    if 0 < len(weights) < len(parts):
        raise PostsumError(
            "Some of the files have weights, and others have none.",
            "State the role of the column of weights with --role.",
        )
    lengths = tuple(length for part in parts for length in part.chain_lengths)
    limits.DRAWS.enforce(sum(lengths), "The input")
    labels = [label for part in parts for label in part.chain_labels]
    return replace(
        parts[0],
        values=Stacked([part.values for part in parts]),
        chain_lengths=lengths,
        numbers=Stacked([part.own_numbers() for part in parts]),
        run=_joined_run([part.run for part in parts]),
        log_weights=np.concatenate(weights) if weights else None,
        chain_labels=labels if len(set(labels)) == len(lengths) else (),
        decisions=reduce(or_, (part.decisions for part in parts)),
    )


def _joined_run(runs: list[Run]) -> Run:
    return Run(
        warmup_dropped=sum(run.warmup_dropped for run in runs),
        approximation=next((run.approximation for run in runs if run.approximation), None),
        incomplete=tuple(note for run in runs for note in run.incomplete),
        max_depth=min((run.max_depth for run in runs if run.max_depth), default=None),
        from_sampler=any(run.from_sampler for run in runs),
        has_settings=all(run.has_settings for run in runs),
        independent=all(run.independent for run in runs),
    )

"""Files joined as the chains of one fit, read in two steps: the names, then the values."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from postsum import limits
from postsum.arrays import Floats
from postsum.draws import names as special
from postsum.draws.draws import Draws, Run
from postsum.draws.names import Names
from postsum.draws.store import Stacked, View
from postsum.errors import PostsumError
from postsum.read.parts import Opened, Part, Reading, Table
from postsum.text import listed

_ALWAYS_LOADED = (*special.SAMPLER_COLUMNS, *special.WEIGHT_COLUMNS)
_POOL = (
    "If they are chains of one fit, pass --pool: wrappers such as CmdStanPy give the same data "
    "a new temporary name on each run."
)


class OpenFit:
    def __init__(
        self, inputs: Iterator[Table | Opened], files: Sequence[str], reading: Reading
    ) -> None:
        options = reading.options
        if options.warmup < 0 or (options.chains is not None and options.chains < 1):
            raise PostsumError("--warmup cannot be negative, and --chains must be at least 1.")
        opened = (_understood(one, reading) for one in inputs)
        self._first, self._rest = next(opened), opened
        self._files, self._reading = tuple(files), reading
        self.names = Names(self._first.names, self._first.dimensions)
        if not self.names.all:
            raise PostsumError(f"{self._first.label} has no variables.", "Export the draws again.")

    def load(self, columns: Collection[int]) -> Draws:
        wanted = {self.names.all[column] for column in columns or [0]}.union(_ALWAYS_LOADED)
        loaded: list[tuple[Opened, list[str], Part]] = []
        for opened in chain([self._first], self._rest):
            self._check_same_fit(opened)
            if not loaded or opened.names != loaded[-1][0].names:
                own = np.flatnonzero([name in wanted for name in opened.names])
                own_names = [opened.names[column] for column in own.tolist()]
            loaded.append((opened, own_names, self._without_warmup(opened.load(own), opened.label)))
        self._check_chains(loaded)
        return _with_weights(self._joined(loaded, wanted))

    def _check_same_fit(self, other: Opened) -> None:
        first = self._first
        differing = set() if first.names == other.names else set(first.names) ^ set(other.names)
        if unshared := sorted(name for name in differing if not name.endswith("__")):
            raise PostsumError(
                f"{first.label} and {other.label} have different variables: only one has "
                f"{listed(unshared)}.",
                "Summarize different fits separately; --pool joins only those with the same "
                "variables.",
            )
        for key, value in other.identity.items():
            if first.identity.get(key, value) != value and not self._reading.options.pool:
                raise PostsumError(
                    f"{first.label} and {other.label} look like different fits: their {key} is "
                    f"'{first.identity[key]}' and '{value}'.",
                    _POOL,
                )

    def _check_chains(self, loaded: list[tuple[Opened, list[str], Part]]) -> None:
        options = self._reading.options
        several = [opened.label for opened, _, part in loaded if len(part.chain_lengths) > 1]
        if len(several) > 1 and not options.pool:
            raise PostsumError(
                f"{listed(several)} each hold several chains, so they look like different fits.",
                "Pass --pool to join them as chains of one fit.",
            )
        counts = [len(part.chain_lengths) for _, _, part in loaded]
        if options.chains not in (None, sum(counts), min(counts)):
            raise PostsumError(
                f"--chains is {options.chains}, but the input itself says {sum(counts)}.",
                "Leave out --chains: it is for chains that are stacked with no chain column.",
            )

    def _without_warmup(self, part: Part, label: str) -> Part:
        if not (warmup := self._reading.options.warmup):
            return part
        if warmup >= min(part.chain_lengths):
            raise PostsumError(
                f"--warmup {warmup} leaves no draws in a chain of {label}, which has "
                f"{min(part.chain_lengths):,}.",
                "Give a smaller number. The warm-up that Stan saves is dropped without it.",
            )
        rows = np.flatnonzero(np.concatenate([np.arange(n) >= warmup for n in part.chain_lengths]))
        dropped = part.run.warmup_dropped + warmup * len(part.chain_lengths)
        lengths = [length - warmup for length in part.chain_lengths]
        run = part.run._replace(warmup_dropped=dropped)
        return Part(View(part.values, rows=rows), lengths, run, part.text)

    def _joined(self, loaded: list[tuple[Opened, list[str], Part]], wanted: set[str]) -> Draws:
        names = self.names
        later = [n for n in _ALWAYS_LOADED if n not in names.column_of]
        if later := [n for n in later if any(n in own for _, own, _ in loaded[1:])]:
            names = Names([*names.all, *later], names.dimensions)
        views, texts = [], []
        previous = None
        for _, own, part in loaded:
            if own is not previous:
                positions = np.full(len(names.all), -1)
                positions[[names.column_of[name] for name in own]] = np.arange(len(own))
            previous = own
            views.append(View(part.values, positions))
            texts.append({own[position] for position in part.text})
        if mixed := sorted(set.union(*texts) - set.intersection(*texts)):
            raise PostsumError(
                f"{listed(mixed)} is text in one file and not in another.", "Mend that column."
            )
        lengths = tuple(length for _, _, part in loaded for length in part.chain_lengths)
        limits.DRAWS.enforce(sum(lengths), "The input")
        return Draws(
            names,
            Stacked(views),
            lengths,
            self._reading.workspace,
            loaded=[column for column, name in enumerate(names.all) if name in wanted],
            files=self._files,
            run=_joined_run([part.run for _, _, part in loaded]),
            text_columns=frozenset(names.column_of[name] for name in texts[0]),
            classes=self._reading.classes(),
        )


def _understood(given: Table | Opened, reading: Reading) -> Opened:
    if isinstance(given, Opened):
        return given
    from postsum.read.meaning.tables import open_table

    return open_table(given, reading)


def _joined_run(runs: list[Run]) -> Run:
    return Run(
        warmup_dropped=sum(run.warmup_dropped for run in runs),
        approximation=next((run.approximation for run in runs if run.approximation), None),
        incomplete=tuple(note for run in runs for note in run.incomplete),
        max_depth=min((run.max_depth for run in runs if run.max_depth), default=None),
        from_sampler=any(run.from_sampler for run in runs),
        has_settings=all(run.has_settings for run in runs),
    )


def _with_weights(draws: Draws) -> Draws:
    present = [name for name in special.WEIGHT_COLUMNS if name in draws.names.column_of]
    if not present:
        return draws
    name = present[0]
    if name == special.LOG_WEIGHT and present[1:]:
        raise PostsumError(
            f"The input has both {name} and {present[1]}.",
            f"Keep {name} for weighted draws, or {present[1]} for a table of hypotheses.",
        )
    if name != special.LOG_WEIGHT and draws.run.warmup_dropped:
        raise PostsumError("An exact table has no warm-up.", "Leave out --warmup.")
    column = draws.names.column_of[name]
    values: Floats = draws.values.take(np.array([column]))[0]
    with np.errstate(all="ignore"):
        log_weights = np.log(values) if name == special.PROBABILITY else values
    is_bad = ~(log_weights < np.inf) | (column in draws.text_columns)
    if is_bad.any():
        raise PostsumError(
            f"{name} is missing, negative or infinite as a weight in row "
            f"{np.argmax(is_bad) + 1:,} of the draws.",
            "Give every row a weight. A weight of zero (-inf as a log) leaves a row out.",
        )
    if log_weights.max() == -np.inf:
        raise PostsumError(f"{name} gives every row zero weight.", "Check how it was computed.")
    return replace(draws, log_weights=log_weights, exact=name != special.LOG_WEIGHT)

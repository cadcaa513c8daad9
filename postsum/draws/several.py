"""Named fits as one `Fit`, whose variables are those of each, and whose draws are paired."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Floats, Ints, groups_of, lazy
from postsum.draws.draws import Draws, Fit, Run
from postsum.draws.labels import array_of
from postsum.draws.names import GROUP_COLUMNS, Extra, Extras, Names
from postsum.errors import PostsumError, suggestion
from postsum.workspace import Workspace

FIT = "fit"
_USUAL_CHAINS = 4
_BITS = 62  # of a set of fits that is a machine integer


def name_in(fit: str, name: str) -> str:
    """`b[fit=one]` for `b`, and `u[fit=one,3]` for `u[3]`."""
    array = array_of(name)
    rest = "]" if array == name else "," + name[len(array) + 1 :]
    return f"{array}[{FIT}={fit}{rest}"


@contextmanager
def blaming(fit: str) -> Iterator[None]:
    """An error names the fit, if it has a name."""
    try:
        yield
    except PostsumError as error:
        message = f"In fit {fit}: {error.message}" if fit else error.message
        raise PostsumError(message, error.hint, error.excerpt) from None


class SeveralNames(Names):
    """The columns of each fit in turn. A set of fits is a number, with a bit for each."""

    def __init__(self, fits: Mapping[str, Names]) -> None:
        beside = {name: extra for own in fits.values() for name, extra in own.extras.beside.items()}
        spelled = [name_in(fit, name) for fit, own in fits.items() for name in own.all]
        super().__init__(spelled, extras=Extras(beside))
        self.fits = dict(fits)
        self.starts = np.cumsum([0, *(len(own.all) for own in fits.values())])
        self._bits = np.array(
            [1 << fit for fit in range(len(fits))], np.intp if len(fits) <= _BITS else object
        )

    def __contains__(self, name: str) -> bool:
        return name in self.column_of or any(name in own for own in self.fits.values())

    def find_extra(self, name: str) -> Extra | None:
        return next(filter(None, (own.find_extra(name) for own in self.fits.values())), None)

    def nearest(self, name: str, others: Sequence[str] = ()) -> str:
        hints = (own.nearest(name, others) for own in self.fits.values())
        return next(filter(None, hints), "") or suggestion(name, self.all)

    def joint_columns(self, fit: int, own: Ints) -> Ints:
        """The arrays of other groups take turns among the fits."""
        array, element = np.divmod(own, GROUP_COLUMNS)
        in_group = (array * len(self.fits) + fit) * GROUP_COLUMNS + element
        return np.asarray(np.where(array > 0, in_group, self.starts[fit] + own))

    def own_columns(self, columns: Ints) -> tuple[Ints, Ints]:
        """Each column's fit, and its number there."""
        turn, element = np.divmod(columns, GROUP_COLUMNS)
        array, fit = np.divmod(turn, len(self.fits))
        fit = np.where(array > 0, fit, np.searchsorted(self.starts, element, "right") - 1)
        own = np.where(array > 0, array * GROUP_COLUMNS + element, element - self.starts[fit])
        return fit, own

    def fits_of(self, columns: Ints) -> Array:
        """For each column, the set that holds just its fit."""
        return self._bits[self.own_columns(columns)[0]]


class Member(NamedTuple):
    """One fit. `rows` has its draw for each paired draw, and `places` a paired draw for each."""

    name: str
    draws: Draws
    rows: Ints
    places: Ints


@dataclass(frozen=True, eq=False, repr=False)
class PairedDraws(Draws):
    """As many draws as the longest fit has, each with one draw of every fit."""

    members: Sequence[Member] = ()

    def among(self, fits: int) -> list[Member]:
        return [member for bit, member in enumerate(self.members) if fits >> bit & 1]


class SeveralFits:
    def __init__(self, fits: Mapping[str, Fit], workspace: Workspace) -> None:
        self.fits, self._workspace = dict(fits), workspace

    @lazy
    def names(self) -> SeveralNames:
        return SeveralNames({name: fit.names for name, fit in self.fits.items()})

    def load(self, columns: Collection[int]) -> Draws:
        owners, own = self.names.own_columns(np.fromiter(columns, np.intp))
        loaded = {}
        for number, (name, fit) in enumerate(self.fits.items()):
            with blaming(name):
                loaded[name] = _not_exact(fit.load(own[owners == number].tolist()))
        return _paired(loaded, self.names, self._workspace)


def named_fits(fit: Fit) -> Mapping[str, Fit]:
    """Each fit by its name, which is empty if it was given none."""
    if isinstance(fit, PairedDraws):
        return {member.name: member.draws for member in fit.members}
    return fit.fits if isinstance(fit, SeveralFits) else {"": fit}


def _not_exact(draws: Draws) -> Draws:
    if draws.exact:
        raise PostsumError(
            "This is a table of exact probabilities, and only draws pair with another fit.",
            "Summarize it on its own.",
        )
    return draws


def _member(name: str, draws: Draws, count: int, turn: float) -> Member:
    """A shorter fit repeats each draw where it stands, so the autocorrelation shows its error.

    Each fit starts a further `turn` of the way round, which parts draws that share a seed.
    """
    rows = np.roll(np.arange(count) * draws.count // count, -round(turn * count))
    if draws.run.independent:  # their order means nothing, so they may be sorted
        rows = np.random.default_rng(round(turn * count)).permutation(draws.count)[rows]
    places = np.empty(draws.count, np.intp)
    places[rows] = np.arange(count)
    return Member(name, draws, rows, places)


def log_weights_of(members: Sequence[Member]) -> Floats | None:
    """At the paired draws. The fits are independent, so their weights multiply."""
    logs = [m.draws.log_weights[m.rows] for m in members if m.draws.log_weights is not None]
    return np.sum(logs, axis=0) if logs else None


def _paired(fits: Mapping[str, Draws], names: SeveralNames, workspace: Workspace) -> PairedDraws:
    parts = list(fits.values())
    count = max(part.count for part in parts)
    members = [
        _member(name, draws, count, number / len(fits))
        for number, (name, draws) in enumerate(fits.items())
    ]
    # Long chains hold short ones end to end and lose nothing, but the reverse hides slow mixing.
    fewest, most = (extreme(len(part.chain_lengths) for part in parts) for extreme in (min, max))
    chains = min(most, fewest * math.ceil(_USUAL_CHAINS / fewest))
    classes = list(dict.fromkeys(chain.from_iterable(part.classes for part in parts)))

    def joint(columns: Iterator[Collection[int]]) -> list[int]:
        return [
            int(start) + column
            for start, stop, own in zip(names.starts, names.starts[1:], columns, strict=False)
            for column in own
            if start + column < stop
        ]

    return PairedDraws(
        names,
        _PairedColumns(names, members, classes),
        tuple(map(len, np.array_split(members[0].rows, chains))),
        workspace,
        loaded=joint(part.loaded for part in parts),
        files=tuple(file for part in parts for file in part.files),
        run=Run(
            warmup_dropped=sum(part.run.warmup_dropped for part in parts),
            independent=all(part.run.independent and part.count == count for part in parts),
        ),
        text_columns=frozenset(joint(part.text_columns for part in parts)),
        classes=classes,
        log_weights=log_weights_of(members),
        members=members,
    )


class _PairedColumns:
    def __init__(self, names: SeveralNames, members: list[Member], classes: list[str]) -> None:
        self._names, self._members = names, members
        code_of = {label: code for code, label in enumerate(classes)}
        self._codes = [
            np.array([*map(code_of.get, member.draws.classes), np.nan], float) for member in members
        ]

    def take(self, columns: Ints) -> Floats:
        owners, own = self._names.own_columns(columns)
        taken = np.empty((len(columns), len(self._members[0].rows)))
        for places in groups_of(owners):
            fit = int(owners[places[0]])
            name, draws, rows, _ = self._members[fit]
            with blaming(name):
                values = draws.values.take(own[places])
            if draws.text_columns:
                is_text = np.isin(own[places], list(draws.text_columns))
                codes = np.nan_to_num(values[is_text], nan=-1).astype(np.intp)
                values[is_text] = self._codes[fit][codes]
            taken[places] = values.take(rows, axis=1)
        return taken

"""One dimension of an array: its labels, their order, and what tells it from other dimensions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from postsum.arrays import Array, Floats, Ints, lazy
from postsum.draws.labels import Numbered
from postsum.errors import suggestion
from postsum.text import listed

CATEGORY = "category"  # the dimension of an ordinal or categorical outcome
UNEVEN = "\0uneven"  # the origin of the `fit` of an array whose elements differ between the fits
WHOLE_NUMBER = re.compile(r"-?\d{1,18}")
DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:.]+(Z|[-+][\d:]+)?)?)?")
_AFTER_ANY = "~"  # sorts after whatever may follow in a date
_MADE_UP_NAME = re.compile(r"(.+_)?dim_\d+")  # what ArviZ calls a dimension that has no name


@dataclass(frozen=True, eq=False)
class Dimension:
    """`origins` are the dimensions that this one was taken from or has been paired with.

    A typed list and the rows of a table are `positional`. A dimension that `shows_name` is spelled
    `x=0` in a row's name, as a grid's are, and `place` orders the dimensions of a grid. The labels
    of one that `keeps_order` are in the order of a table's rows.
    """

    labels: Sequence[str]
    name: str = ""
    origins: frozenset[str] = frozenset()
    positional: bool = False
    shows_name: bool = False
    place: int = 0
    keeps_order: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_named(self) -> bool:
        return bool(self.name) and not _MADE_UP_NAME.fullmatch(self.name)

    @lazy
    def identity(self) -> frozenset[str]:
        return self.origins | {self.name} if self.name else self.origins

    @lazy
    def _position_of(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    def position(self, label: str) -> int | None:
        if not isinstance(self.labels, Numbered):
            return self._position_of.get(label)
        position = int(label) - int(self.labels[0]) if WHOLE_NUMBER.fullmatch(label) else -1
        return position if 0 <= position < len(self) and self.labels[position] == label else None

    def find(self, label: str) -> int | None:
        """The position of a label, or else of the only one that is the same number: 2.0 for 2."""
        if (position := self.position(label)) is not None or np.isnan(number := as_number(label)):
            return position
        found = self.between_numbers(number, number)
        return int(found[0]) if len(found) == 1 else None

    def between_numbers(self, low: float, high: float) -> Ints:
        ordered, order = self.by_number
        return order[np.searchsorted(ordered, low) : np.searchsorted(ordered, high, "right")]

    def between_dates(self, low: str, high: str) -> Ints:
        """A day covers its times, and a month its days."""
        ordered, order = self._by_date
        low, high = (end.replace(" ", "T") for end in (low, high))
        return order[np.searchsorted(ordered, low) : np.searchsorted(ordered, high + _AFTER_ANY)]

    @lazy
    def _by_date(self) -> tuple[Array, Ints]:
        dates = np.array([label.replace(" ", "T") for label in self.labels])
        order = np.argsort(dates, kind="stable")
        return dates[order], order

    def spelled(self, positions: Ints) -> list[str]:
        prefix = f"{self.name}=" if self.shows_name else ""
        return [prefix + self.labels[position] for position in positions.tolist()]

    @lazy
    def numbers(self) -> Floats:
        """Each label as a number, or NaN."""
        if isinstance(self.labels, Numbered):
            return float(self.labels[0]) + np.arange(len(self), dtype=float)
        return np.array([as_number(label) for label in self.labels])

    @lazy
    def by_number(self) -> tuple[Floats, Ints]:
        """The numbers in order, and the position of each."""
        order = np.argsort(self.numbers, kind="stable")
        return self.numbers[order], order

    @lazy
    def is_consecutive(self) -> bool:
        ordered, _ = self.by_number
        return bool(ordered[0] % 1 == 0 and np.all(np.diff(ordered) == 1))

    @lazy
    def has_dates(self) -> bool:
        return all(map(DATE.fullmatch, self.labels))

    @lazy
    def pairing_order(self) -> Ints:
        """The positions as a list pairs with them: theta[2] comes before theta[10]."""
        return (
            self.by_number[1]
            if self.is_consecutive and not self.keeps_order
            else np.arange(len(self))
        )

    @lazy
    def running_order(self) -> Ints:
        """The positions as `cumsum` takes them: numbers and dates rise, and words stay."""
        if np.isfinite(self.numbers).all():
            return self.by_number[1]
        return self._by_date[1] if self.has_dates else np.arange(len(self))

    def positions_of(self, other: "Dimension") -> Ints | None:
        """Where each of another's labels is, if the two have the same labels in any order."""
        if len(self) != len(other):
            return None
        if self.labels is other.labels:
            return np.arange(len(self))
        positions = [self.position(label) for label in other.labels]
        return None if None in positions else np.array(positions)

    def only(self, positions: Ints) -> "Dimension":
        """With these labels, which are distinct and in order."""
        if len(positions) == len(self):
            return self
        labels = [self.labels[position] for position in positions.tolist()]
        return replace(self, labels=labels, positional=False)

    def label_hint(self, wanted: str, others: Sequence[str] = ()) -> str:
        is_number = WHOLE_NUMBER.fullmatch(wanted)
        nearest = "" if is_number else suggestion(wanted, chain(others, self.labels))
        return f"{nearest} Its labels there are {listed(self.labels, 8)}.".strip()


def as_number(label: str) -> float:
    try:
        return np.nan if "_" in label else float(label)
    except ValueError:
        return np.nan


def stored_dimension(labels: Sequence[str], name: str, origin: str) -> Dimension:
    """A dimension as a file has it. Labels such as `x=0` are those of a grid that was saved."""
    predictor, equals, _ = labels[0].partition("=")
    prefix = predictor + equals
    is_predictor = equals and re.fullmatch(r"[\w.]+", predictor) and name in ("", predictor)
    if is_predictor and all(label.startswith(prefix) for label in labels):
        return Dimension([label[len(prefix) :] for label in labels], predictor, shows_name=True)
    return Dimension(labels, name, frozenset([origin]))

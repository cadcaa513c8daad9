"""The columns of a table that have been read, by name, with the roles that they have so far."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.draws.store import ALL_ROWS
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.keys import Keys, RowChains, tally
from postsum.read.meaning.producers import Producer
from postsum.read.meaning.roles import CHAIN, IGNORE, VARIABLE, Roles
from postsum.read.parts import ROW_NUMBERS, Cells, Reading, Table

_LARGEST_COUNT = 2**44


class Stated(NamedTuple):
    """What is known of a table before its values: the roles from the user and the producer, the
    user's `indices`, and the columns whose first values make them worth examining."""

    table: Table
    producer: Producer
    roles: Roles
    indices: list[str]
    examined: Collection[str]


class Sheet:
    def __init__(self, stated: Stated, read: Sequence[str], cells: Cells, reading: Reading) -> None:
        self.table, self.producer, roles, self.indices, self.examined = stated
        self.label, self.names, self.has_header = (
            self.table.label,
            self.table.names,
            self.table.has_header,
        )
        self.cells, self.reading, self.length = cells, reading, cells.store.length
        self.place = {name: place for place, name in enumerate(read)}
        self.roles = dict(roles)
        self.turns = 1
        self.show_shapes = self.length >= shapes.FEWEST_ROWS and len(self.names) > 1
        self._chains: dict[object, RowChains] = {}
        self._keys: dict[object, Keys] = {}
        self._spelled: dict[str, Floats | None] = {}

    @property
    def first(self) -> str:
        """The first column that is neither a chain nor ignored."""
        return next((n for n in self.names if self.roles.get(n) not in (CHAIN, IGNORE)), "")

    @property
    def has_fractions(self) -> bool:
        samples = map(self.table.sample, range(len(self.names)))
        return any(value and value % 1 > 0 for sample in samples for value in sample)

    def with_role(self, *roles: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles and name in self.place]

    def consumed(self) -> Roles:
        return {
            n: self.roles[n]
            for n in self.names
            if self.roles.get(n, VARIABLE) != VARIABLE and n not in ROW_NUMBERS
        }

    def unsettled(self) -> list[str]:
        return [name for name in self.place if name not in self.roles and name not in self.indices]

    def typed(self, name: str) -> str:
        """The column as an option gives it."""
        return name if self.has_header else str(self.names.index(name) + 1)

    def is_text(self, name: str) -> bool:
        return self.place[name] in self.cells.text

    def values(self, name: str, rows: slice = ALL_ROWS) -> Floats:
        return self.cells.column(self.place[name], rows)

    def codes(self, name: str) -> Ints | None:
        """Whole numbers or text as 0, 1, 2, ..., where missing is a label too."""
        values = self.values(name)
        if not shapes.are_whole(values[~np.isnan(values)]):
            return None
        return np.unique(values, return_inverse=True)[1]

    def numbers(self, name: str, rows: slice = ALL_ROWS) -> Floats:
        """The values, where a factor's levels count as the numbers that they spell, if they do."""
        values = self.values(name, rows)
        spelled = self._spelled_numbers(name) if self.is_text(name) else None
        return values if spelled is None else spelled[np.nan_to_num(values, nan=-1).astype(np.intp)]

    def _spelled_numbers(self, name: str) -> Floats | None:
        if name not in self._spelled:
            words = [*self.reading.classes(), "NA"]
            spelled = np.array([float(word) if word.isdecimal() else np.nan for word in words])
            codes, _ = tally(self.values(name, span) for span in self.cells.store.spans())
            is_numbers = not np.isnan(spelled[codes[~np.isnan(codes)].astype(np.intp)]).any()
            self._spelled[name] = spelled if is_numbers else None
        return self._spelled[name]

    def holds_counts(self, name: str, is_key: bool = False) -> bool:
        """Whether every row has a whole number. A key with gaps is an error, unless it is empty."""
        if self.is_text(name) and self._spelled_numbers(name) is None and not is_key:
            return False
        valid = missing = largest = 0
        faults = []
        for span in self.cells.store.spans():
            values = self.numbers(name, span)
            is_valid = (values >= 0) & (values < _LARGEST_COUNT) & (values == np.floor(values))
            valid += int(np.count_nonzero(is_valid))
            missing += int(np.count_nonzero(np.isnan(values)))
            largest = max(largest, int(values.max(initial=0, where=is_valid)))
            faults += [] if is_valid.all() else [span.start + int(np.argmin(is_valid))]
        has_gaps = valid + missing == self.length and valid > missing and largest > 2
        if faults and missing < self.length and (is_key or has_gaps):
            raise PostsumError(
                f"In {self.label}, the column {name} is missing or not a count in row "
                f"{faults[0] + 1} of the data.",
                f"Give every row its number. If it is a variable, pass --role '{name}=variable'.",
            )
        return not faults

    def chains(self) -> RowChains:
        places = tuple(self.place[name] for name in self.with_role(CHAIN))
        known = places, self.turns, tuple(self.cells.restarts)
        if known not in self._chains:
            self._chains[known] = RowChains(self.cells, places, self.turns)
        return self._chains[known]

    def keys(self, draw: str | None) -> Keys:
        """The draws, if this column numbers them."""
        chains = self.chains()
        if (chains, draw) not in self._keys:
            numbers = None if draw is None else lambda span: self.numbers(draw, span)
            self._keys[chains, draw] = Keys(chains, numbers)
        return self._keys[chains, draw]

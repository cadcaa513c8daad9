"""Long tables, which repeat each draw for every combination of index columns, made into arrays."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints, batches, groups_of
from postsum.draws.names import ROW, Extras, FixedArray, Label, Names, StoredArray, element_name
from postsum.draws.store import Columns, Gathered
from postsum.errors import PostsumError
from postsum.read.meaning.dimensions import choose_dimensions
from postsum.read.meaning.keys import Keys
from postsum.read.meaning.long_layout import LongLayout
from postsum.read.meaning.producers import GATHERED_NAME, GATHERED_VALUE
from postsum.read.meaning.roles import DESCRIBES, DRAW, INDEX, VARIABLE, WEIGHT_ROLES
from postsum.read.meaning.sheet import Sheet
from postsum.read.parts import check_names

_DRAWN = (GATHERED_VALUE, ".epred", ".prediction", ".linpred")


def ways_to_settle(sheet: Sheet) -> str:
    hint = (
        "Name the columns that tell the rows of one draw apart with --index, or one that tells "
        "chains apart with --role COLUMN=chain. Chains with no column need --chains N, and also "
        "--interleaved if their rows take turns."
    )
    guessed = [name for name in sheet.with_role(DRAW) if not name.startswith(".")]
    return f"{hint} {sheet.typed(guessed[0])} was read as the draw's number." if guessed else hint


class _Variable(NamedTuple):
    """The column that holds it, and which slot of a draw holds each of its elements."""

    name: str
    column: str
    slots: Ints
    dimensions: list[str]


class LongTable:
    """`sources` names the table's column for each of `names`."""

    def __init__(self, sheet: Sheet, keys: Keys) -> None:
        hint = ways_to_settle(sheet)
        self._sheet, self._layout = sheet, LongLayout(sheet, keys, hint)
        describing = self._describing()
        self._dimensions = choose_dimensions(sheet, self._layout, describing, hint)
        self._row_numbers = [name for name in sheet.with_role(ROW) if name in describing]
        self._order_slots()
        self._arranged = cache(self._layout.arranged)
        sheet.roles |= {name: DESCRIBES for name in describing if name not in self._row_numbers}
        sheet.roles |= dict.fromkeys(self._dimensions, INDEX)
        variables = list(self._variables(describing))
        if not variables:
            raise PostsumError(f"Every column of {sheet.label} is the same in every draw.", hint)
        self.sources = [variable.column for variable in variables for _ in variable.slots]
        self._slots = np.concatenate([variable.slots for variable in variables])
        self.names = self._names(variables, describing)

    def values(self, columns: Ints) -> Columns:
        used = sorted({self.sources[column] for column in columns.tolist()})
        sources = np.array([used.index(name) if name in used else 0 for name in self.sources])
        return Gathered(list(map(self._arranged, used)), sources, self._slots, self._layout.draws)

    def _describing(self) -> list[str]:
        """In a single draw nothing varies, so only text can be taken to describe it."""
        sheet = self._sheet
        gathered = [GATHERED_NAME] if GATHERED_NAME in sheet.place else []
        sure = list(dict.fromkeys([*gathered, *sheet.indices, *sheet.with_role(ROW)]))
        others = [
            name
            for name in [*sheet.unsettled(), *sheet.with_role(DESCRIBES, INDEX)]
            if name not in (*sure, *_DRAWN) and not name.endswith("__")
            if self._layout.draws > 1 or sheet.is_text(name)
        ]
        return self._layout.same_in_every_draw(sure, others)

    def _order_slots(self) -> None:
        """By `.variable`, then by `.row`, then by the labels."""
        gathered = [name for name in self._dimensions if name == GATHERED_NAME]
        columns = [
            self._layout.first[n] for n in (*gathered, *self._row_numbers, *self._dimensions)
        ]
        self._layout.order_slots(
            self._dimensions, np.lexsort([np.arange(self._layout.slots), *columns[::-1]])
        )

    def _variables(self, describing: list[str]) -> Iterator[_Variable]:
        sheet = self._sheet
        for name in sheet.place:
            role = sheet.roles.get(name, VARIABLE)
            if name in describing or role not in (VARIABLE, DESCRIBES, INDEX, *WEIGHT_ROLES):
                continue
            if role in (DESCRIBES, INDEX):  # so its producer has it, but this column has draws
                del sheet.roles[name]
            if name == GATHERED_VALUE and GATHERED_NAME in self._dimensions:
                yield from self._gathered()
            else:
                yield self._without_repeats(name, is_fixed=False)

    def _gathered(self) -> Iterator[_Variable]:
        """tidybayes's `gather_draws`: a variable's dimensions are those that are not NA for it."""
        first = self._layout.first
        for slots in groups_of(np.unique(first[GATHERED_NAME], return_inverse=True)[1]):
            (name,) = self._words(GATHERED_NAME, slots[:1])
            used = [d for d in self._dimensions[1:] if not np.isnan(first[d][slots]).all()]
            yield _Variable(name, GATHERED_VALUE, slots, used)

    def _distinct(self, dimensions: list[str]) -> tuple[Ints, Ints]:
        """The first slot with each combination of these labels, and each slot's own such slot."""
        labels = self._layout.hashed_slots(dimensions)
        _, firsts, groups = np.unique(labels, return_index=True, return_inverse=True)
        return np.sort(firsts), firsts[groups]

    def _without_repeats(self, name: str, is_fixed: bool) -> _Variable:
        """The column as an array over only those dimensions that it varies along."""
        dimensions, first = self._dimensions, self._layout.first[name]
        for dimension in self._dimensions[::-1]:
            others = [other for other in dimensions if other != dimension]
            if self._sheet.producer.roles.get(dimension) == INDEX and not is_fixed:
                continue
            _, alike = self._distinct(others)
            if _are_equal(first[alike], first) and (is_fixed or self._repeats(name, alike)):
                dimensions = others
        return _Variable(name, name, self._distinct(dimensions)[0], dimensions)

    def _repeats(self, name: str, alike: Ints) -> bool:
        store = self._arranged(name)
        slots = batches(self._layout.slots, self._layout.draws)
        return all(_are_equal(store.take(alike[batch]), store.take(batch)) for batch in slots)

    def _words(self, name: str, slots: Ints) -> list[str]:
        sheet = self._sheet
        return sheet.reading.labels(sheet.cells, sheet.place[name], self._layout.first[name][slots])

    def _labels(self, variable: _Variable) -> list[Label]:
        words = [self._words(name, variable.slots) for name in variable.dimensions]
        return list(zip(*words, strict=True)) or [()]

    def _names(self, variables: list[_Variable], describing: list[str]) -> Names:
        limits.COLUMNS.enforce(len(self.sources), self._sheet.label)
        names: list[str] = []
        arrays = {}
        for variable in variables:
            labels, columns = (
                self._labels(variable),
                range(len(names), len(names) + len(variable.slots)),
            )
            names += (element_name(variable.name, label) for label in labels)
            if variable.dimensions:
                arrays[variable.name] = StoredArray(columns, labels, tuple(variable.dimensions))
        check_names(names, self._sheet.label)
        beside = {name: partial(self._fixed, name) for name in describing}
        return Names(names, arrays=arrays, extras=Extras(beside, consumed=self._sheet.consumed()))

    def _fixed(self, name: str) -> FixedArray:
        """Beside `.row`, a column keeps a value for each row, as the data that it came from did."""
        array = _Variable(name, name, np.arange(self._layout.slots), self._dimensions)
        if not self._row_numbers:
            array = self._without_repeats(name, is_fixed=True)
        sheet, values = self._sheet, self._layout.first[name][array.slots]
        labels, dimensions = self._labels(array), tuple(array.dimensions)
        return sheet.reading.fixed(sheet.cells, sheet.place[name], values, labels, dimensions)


def _are_equal(first: Floats, second: Floats) -> bool:
    """NaN equals NaN."""
    differs = first != second
    return not (differs.any() and np.any(differs & ~(np.isnan(first) & np.isnan(second))))

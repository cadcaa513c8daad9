"""Which rows of a long table make up each draw, and which columns are the same in all of them.

The rows are gone through a span at a time, so that memory grows with the draws and with the rows
of one draw, and not with their product.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from postsum.arrays import Array, Floats, Ints, groups_of
from postsum.draws.store import SLAB_VALUES, ColumnStore
from postsum.errors import PostsumError
from postsum.read.meaning.keys import Keys, hashed, places_among, tally
from postsum.read.meaning.sheet import Sheet
from postsum.text import counted


def numbered_by_occurrence(sheet: Sheet, indices: Sequence[str]) -> Keys:
    """With no column for it, a row's draw is the number of rows like it above."""
    chains, spans = sheet.chains(), sheet.cells.store.spans()

    def kind_at(span: slice) -> Array:
        return hashed(np.array([chains.at(span), *(sheet.values(n, span) for n in indices)], float))

    kinds, _ = tally(map(kind_at, spans))
    seen, numbers = np.zeros(len(kinds), np.intp), ColumnStore(1, sheet.reading.workspace)
    for span in spans:
        kind = np.searchsorted(kinds, kind_at(span))
        counts = np.bincount(kind, minlength=len(kinds))
        above = np.empty(len(kind))
        starts = np.repeat(seen - (np.cumsum(counts) - counts), counts)
        above[np.argsort(kind, kind="stable")] = starts + np.arange(len(kind))
        numbers.add_columns(len(above), [above[None]])
        seen += counts
    return Keys(chains, lambda span: numbers.take(np.arange(1), span)[0])


class LongLayout:
    """A *slot* is a row's place within its draw. `first` has each column's values in the slots of
    the draw that comes first in the file."""

    def __init__(self, sheet: Sheet, keys: Keys, hint: str) -> None:
        self._sheet, self._keys, self._spans = sheet, keys, sheet.cells.store.spans()
        self._workspace = sheet.reading.workspace
        self.draws, self.slots = len(keys.distinct), int(keys.rows_per_draw[0])
        self._refuse_uneven_draws(hint)
        first = keys.at(slice(0, 1))[0]
        other = keys.distinct[-1] if first != keys.distinct[-1] else keys.distinct[0]
        self.first, self._other = self._draws_with([first, other])

    def _refuse_uneven_draws(self, hint: str) -> None:
        counts = self._keys.rows_per_draw
        if counts.min() == counts.max():
            return
        usual = int(np.bincount(counts).argmax())
        odd = np.argmax(counts != usual)
        rows = (s.start + np.flatnonzero(self._keys.draw_at(s) == odd) for s in self._spans)
        row = next(found[0] for found in rows if len(found))
        raise PostsumError(
            f"{self._sheet.label} has {counted(usual, 'row')} for most draws, but "
            f"{counts[odd]:,} for the draw in row {row + 1:,} of the data.",
            f"Restore the missing rows or remove the repeated ones. {hint}",
        )

    def _draws_with(self, wanted: list[int]) -> list[dict[str, Floats]]:
        parts: list[dict[str, list[Floats]]] = [{n: [] for n in self._sheet.place} for _ in wanted]
        for span in self._spans:
            keys = self._keys.at(span)
            rows = [np.flatnonzero(keys == key) for key in wanted]
            for name in self._sheet.place if any(map(len, rows)) else ():
                values = self._sheet.values(name, span)
                for part, own in zip(parts, rows, strict=True):
                    part[name].append(values[own])
        return [{name: np.concatenate(found) for name, found in part.items()} for part in parts]

    def _hashed_at(self, names: Sequence[str], span: slice) -> Array:
        places = np.array([self._sheet.place[name] for name in names], np.intp)
        return hashed(self._sheet.cells.store.take(places, span))

    def hashed_slots(self, names: Sequence[str]) -> Array:
        return hashed(np.array([self.first[name] for name in names]).reshape(-1, self.slots))

    def tell_slots_apart(self, names: Sequence[str]) -> bool:
        return len(np.unique(self.hashed_slots(names))) == self.slots

    def same_in_every_draw(self, sure: Sequence[str], others: Sequence[str]) -> list[str]:
        """As many of the columns as have the same rows in every draw, in whatever order.

        Ranks have the same values in every draw too, but beside changing labels. So the columns
        that need no reordering go first, and then text.
        """

        def doubt(name: str) -> tuple[bool, bool]:
            is_in_place = np.array_equal(self.first[name], self._other[name], equal_nan=True)
            return not is_in_place, not self._sheet.is_text(name)

        candidates = [*sure, *sorted(others, key=doubt)]
        likely = _greedily(candidates, self._agree_in_two_draws)
        if self._agree_in_all_draws(likely):
            return likely
        return _greedily(
            candidates,
            lambda names: self._agree_in_two_draws(names) and self._agree_in_all_draws(names),
        )

    def _agree_in_two_draws(self, names: Sequence[str]) -> bool:
        other = hashed(np.array([self._other[name] for name in names]))
        return bool(self.hashed_slots(names).sum() == other.sum())

    def _agree_in_all_draws(self, names: Sequence[str]) -> bool:
        def work(span: slice) -> tuple[Ints, Array]:
            return self._keys.draw_at(span), self._hashed_at(names, span)

        sums = np.zeros(self.draws, np.uint64)
        for draws, rows in self._workspace.map(work, self._spans, at_once=2):
            np.add.at(sums, draws, rows)
        return bool(np.all(sums == sums[0]))

    def order_slots(self, dimensions: Sequence[str], order: Ints) -> None:
        """From here on, the slots are in this order, and these columns tell them apart."""
        self.first = {name: values[order] for name, values in self.first.items()}
        self._dimensions = dimensions

    def arranged(self, name: str) -> ColumnStore:
        """The column as `(slot, draw)`. Its values are dealt into piles of slots that each fit in
        memory, and then each pile is put in order."""
        labels = self.hashed_slots(self._dimensions)
        slot_of, size = np.argsort(labels), max(1, SLAB_VALUES // self.draws)
        labels = labels[slot_of]
        piles = [ColumnStore(2, self._workspace) for _ in range(0, self.slots, size)]
        pile_of = (slot_of // size).astype(np.min_scalar_type(len(piles)))  # small ones sort faster
        start_of = slot_of % size * self.draws

        def deal(span: slice) -> list[tuple[int, Floats]]:
            slots = places_among(labels, self._hashed_at(self._dimensions, span))
            pile, places = pile_of[slots], start_of[slots] + self._keys.draw_at(span)
            cells = np.array([places, self._sheet.values(name, span)])
            groups = groups_of(pile)
            return [(pile[rows[0]], cells.take(rows, axis=1)) for rows in groups]

        for dealt in self._workspace.map(deal, self._spans, at_once=2):
            for pile, cells in dealt:
                piles[pile].add_columns(cells.shape[1], [cells])
        store = ColumnStore(self.slots, self._workspace)
        store.add_columns(self.draws, self._in_order(piles))
        return store

    def _in_order(self, piles: list[ColumnStore]) -> Iterator[Floats]:
        while piles:
            pile = piles.pop(0)
            block = np.empty(pile.length)
            for span in pile.spans():
                places, values = pile.take(np.arange(2), span)
                block[places.astype(np.intp)] = values
            yield block.reshape(-1, self.draws)


def _greedily(names: Sequence[str], agree: Callable[[list[str]], bool]) -> list[str]:
    kept: list[str] = []
    for name in names:
        kept += [name] if agree([*kept, name]) else []
    return kept

"""Rows that are asked for again and again, kept instead of computed again.

A quantity's rows are the same however often they are computed, so no figure depends on this.
"""

import threading
from collections.abc import Callable, Hashable
from weakref import WeakKeyDictionary

import numpy as np

from postsum.arrays import Floats, Ints
from postsum.draws.draws import Draws
from postsum.workspace import Workspace

Compute = Callable[[Draws, Ints], Floats]

# A cost counts additions for each value. Writing one to disk costs about as much as 32 of them.
READ_COST, WRITE_COST = 2, 32
_PASSES = 1.1  # one pass may ask for a few rows twice
_RECENT_BYTES = 16 * 2**20  # for each thread
_FEWEST_RECENT = 4
_MOST_SPILLED_AT_ONCE, _MOST_SPILLED = 2 * 2**30, 6 * 2**30


class _Recent(threading.local):
    """The last few blocks that a thread computed, for a name that an expression uses twice."""

    def __init__(self) -> None:
        self._blocks: dict[Hashable, Floats] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> Floats | None:
        if (values := self._blocks.pop(key, None)) is not None:
            self._blocks[key] = values
        return values

    def add(self, key: Hashable, values: Floats) -> None:
        self._blocks[key] = values
        self._bytes += values.nbytes
        while self._bytes > _RECENT_BYTES and len(self._blocks) > _FEWEST_RECENT:
            self._bytes -= self._blocks.pop(next(iter(self._blocks))).nbytes


class _InMemory:
    def __init__(self, size: int, width: int) -> None:
        self.has = np.zeros(size, bool)
        self._values = np.empty((size, width))

    def put(self, rows: Ints, values: Floats) -> None:
        self._values[rows] = values
        self.has[rows] = True

    def take(self, rows: Ints) -> Floats:
        return self._values[rows]


class _OnDisk:
    def __init__(self, size: int, width: int, space: Workspace) -> None:
        self.has = np.zeros(size, bool)
        self._offsets = np.zeros(size, np.intp)
        self._width, self._space = width, space

    def put(self, rows: Ints, values: Floats) -> None:
        start = self._space.spill(np.broadcast_to(values, (len(rows), self._width)))
        self._offsets[rows] = start + 8 * self._width * np.arange(len(rows))
        self.has[rows] = True

    def take(self, rows: Ints) -> Floats:
        values, offsets = np.empty((len(rows), self._width)), self._offsets[rows]
        starts = np.flatnonzero(np.diff(offsets) != 8 * self._width) + 1
        for offset, run in zip(offsets[np.r_[0, starts]], np.split(values, starts), strict=True):
            self._space.recall(int(offset), run)
        return values


_Shelf = _InMemory | _OnDisk


class _Memory:
    """What is kept for one set of draws. Its temporary file goes when the draws do."""

    def __init__(self) -> None:
        self.recent = _Recent()
        self.shelves: dict[Remembered, _Shelf | None] = {}
        self._spent: dict[Remembered, int] = {}
        self._space = Workspace(threads=1)
        self._spilled = 0
        self._lock = threading.Lock()

    def shelf_after(self, count: int, owner: "Remembered", width: int) -> _Shelf | None:
        """Rows are kept once a second pass is under way, or sooner if they are dear."""
        with self._lock:
            spent = self._spent[owner] = self._spent.get(owner, 0) + count * owner.cost
            enough = owner.size * min(_PASSES * owner.cost, 2 * WRITE_COST)
            if owner not in self.shelves and (spent > enough or owner.is_eager):
                self.shelves[owner] = self._new_shelf(owner, width)
            return self.shelves.get(owner)

    def _new_shelf(self, owner: "Remembered", width: int) -> _Shelf | None:
        needed = 8 * owner.size * width
        if self._space.reserve(needed):
            return _InMemory(owner.size, width)
        free = min(_MOST_SPILLED_AT_ONCE, _MOST_SPILLED - self._spilled)
        if owner.cost < WRITE_COST or needed > free:
            return None
        self._spilled += needed
        return _OnDisk(owner.size, width, self._space)


_MEMORIES: WeakKeyDictionary[Draws, _Memory] = WeakKeyDictionary()


class Remembered:
    """A quantity's `compute`. Threads that want one new row each compute it, and never wait."""

    def __init__(self, compute: Compute, size: int, cost: int, is_fixed: bool) -> None:
        self._compute, self._is_fixed = compute, is_fixed
        self.size, self.cost = size, cost
        self.is_eager = False  # whether further passes are certain, so that the first is kept

    def __call__(self, draws: Draws, rows: Ints) -> Floats:
        memory = _MEMORIES.get(draws) or _MEMORIES.setdefault(draws, _Memory())
        shelf = memory.shelves.get(self)
        if shelf and shelf.has[rows].all():
            return shelf.take(rows)
        key = self, rows.tobytes()
        if (values := memory.recent.get(key)) is not None:
            return values
        new = rows[~shelf.has[rows]] if shelf else rows
        new = new if np.all(new[1:] > new[:-1]) else np.unique(new)
        if len(new):  # or another thread has just kept them
            values = self._compute(draws, new)
            shelf = memory.shelf_after(len(new), self, 1 if self._is_fixed else draws.count)
            if shelf:
                shelf.put(new, values)
        if shelf and not np.array_equal(new, rows):
            return shelf.take(rows)
        assert values is not None
        if len(values) > 1 and not np.array_equal(new, rows):
            values = values[np.searchsorted(new, rows)]
        memory.recent.add(key, values)
        return values

"""A small cache of arrays, so that a value that many blocks share is computed once."""

import threading
from collections.abc import Callable, Hashable

from postsum.arrays import Floats

_MOST_BYTES = 64 * 2**20
_FEWEST_KEPT = 4


class Memo:
    def __init__(self) -> None:
        self._recent: dict[Hashable, Floats] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], Floats]) -> Floats:
        with self._lock:
            if key in self._recent:
                self._recent[key] = self._recent.pop(key)
                return self._recent[key]
        values = compute()
        with self._lock:
            if key not in self._recent:
                self._recent[key] = values
                self._bytes += values.nbytes
            while self._bytes > _MOST_BYTES and len(self._recent) > _FEWEST_KEPT:
                self._bytes -= self._recent.pop(next(iter(self._recent))).nbytes
        return values

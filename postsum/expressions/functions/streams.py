"""Random numbers, in a stream for each row of each call.

A row is computed again on each pass, in any block and on any thread, and must come out the same.
"""

from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np

from postsum.arrays import Array, Floats, Ints

if TYPE_CHECKING:
    from numpy.random import Generator


class Streams:
    """Those of some rows. Use one method, once: each starts the streams afresh."""

    def __init__(self, key: str, rows: Ints, count: int) -> None:
        self._hash = blake2b(key.encode(errors="backslashreplace"), digest_size=32)
        self._rows, self._values = rows, np.empty((len(rows), count))

    def _generators(self) -> Iterator[tuple["Generator", Floats]]:
        """A generator at the start of each row's stream. Its whole state is a hash."""
        bits = np.random.SFC64(0)
        generator, state = np.random.Generator(bits), bits.state
        for row, values in zip(self._rows.tolist(), self._values, strict=True):
            own = self._hash.copy()
            own.update(row.to_bytes(8))
            state["state"]["state"] = np.frombuffer(own.digest(), "<u8")
            bits.state = state
            yield generator, values

    def uniform(self) -> Floats:
        for generator, values in self._generators():
            generator.random(out=values)
        return self._values

    def normal(self) -> Floats:
        for generator, values in self._generators():
            generator.standard_normal(out=values)
        return self._values

    def each(self, sample: Callable[..., Array], *parameters: Array) -> Floats:
        """`sample(generator, *parameters)` for each row, with a parameter for every draw."""
        full = [np.broadcast_to(values, self._values.shape) for values in parameters]
        for (generator, values), *own in zip(self._generators(), *full, strict=True):
            values[:] = sample(generator, *own)
        return self._values

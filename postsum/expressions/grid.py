"""The grid of predictor values that `--at` gives."""

import re
from collections.abc import Sequence
from decimal import Decimal, DecimalException
from math import isfinite, prod

import numpy as np

from postsum import limits
from postsum.arrays import Floats, Ints
from postsum.draws.names import Label
from postsum.errors import PostsumError
from postsum.text import number_label, shortened

_HINT = "Write it as `--at x=0,1` or, from a start to an end by a step, `--at x=0:1:0.25`."


class Grid:
    """Every combination of the predictors' values, with the last predictor changing fastest."""

    def __init__(self, specifications: Sequence[str] = ()) -> None:
        self.values: dict[str, list[float]] = {}
        for specification in specifications:
            name, values = _parse(specification)
            if name in self.values:
                raise PostsumError(f"--at gives {name} twice.", _HINT)
            self.values[name] = values
        self.shape = tuple(map(len, self.values.values()))
        self.size = prod(self.shape)
        limits.GRID.enforce(self.size, "The grid")

    def column(self, name: str) -> Floats:
        """A predictor's value at each point."""
        positions: Ints = np.unravel_index(np.arange(self.size), self.shape)[
            list(self.values).index(name)
        ]
        return np.array(self.values[name])[positions]

    def label(self, point: int) -> Label:
        label: list[str] = []
        for name, values in reversed(self.values.items()):
            point, position = divmod(point, len(values))
            label.insert(0, f"{name}={number_label(values[position])}")
        return tuple(label)


def _parse(specification: str) -> tuple[str, list[float]]:
    name, _, items = (part.strip() for part in specification.partition("="))
    try:
        values = [float(value) for item in items.split(",") for value in _expand(item, name)]
    except (DecimalException, ValueError):
        values = []
    if not (re.fullmatch(r"[^\W\d][\w.]*", name) and values and all(map(isfinite, values))):
        raise PostsumError(f"--at cannot be '{shortened(specification)}'.", _HINT)
    if len(set(values)) < len(values):
        raise PostsumError(f"--at gives {name} the same value twice.", _HINT)
    return name, values


def _expand(item: str, name: str) -> list[Decimal]:
    """In decimals, so that 0:1:0.1 has 0.3 and ends at 1."""
    numbers = [Decimal(part) for part in item.split(":")]
    if len(numbers) == 1:
        return numbers
    start, end, step = numbers if len(numbers) > 2 else (*numbers, Decimal(1))
    steps = (end - start) / step
    if steps < 0:
        raise ValueError("the step leads away from the end")
    limits.GRID.enforce(float(steps), f"--at {name}")
    return [start + step * count for count in range(int(steps) + 1)]

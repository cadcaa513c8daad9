"""The grid of predictor values that `--at` gives."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal, DecimalException
from math import isfinite
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from postsum import limits
from postsum.arrays import Floats
from postsum.draws.names import FixedArray
from postsum.errors import PostsumError
from postsum.expressions.dimension import Dimension, as_number
from postsum.expressions.levels import Levels
from postsum.expressions.quantity import Quantity, fixed
from postsum.expressions.shape import Axes, Shape
from postsum.expressions.sources import levels_of
from postsum.text import number_label, shortened

_HINT = (
    "Write it as `--at x=0,1`, as `--at env=plain,negation` or, from a start to an end by a step, "
    "as `--at x=0:1:0.25`."
)
_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]*?))\s*,""")


class _Values(NamedTuple):
    labels: list[str]
    numbers: Floats
    levels: Levels | None = None


def predictors(at: Sequence[str], data: Mapping[str, FixedArray]) -> dict[str, Quantity]:
    """Each predictor over every combination of them all, with the last changing fastest."""
    given: dict[str, _Values] = {}
    for specification in at:
        name, _, items = (part.strip() for part in specification.partition("="))
        name = name.strip("`")
        if name in given:
            raise PostsumError(f"--at gives {name} twice.", _HINT)
        values = _values(name, items, data.get(name))
        if values is None or not (name in data or re.fullmatch(r"([^\W\d]|\.)[\w.]*", name)):
            raise PostsumError(f"--at cannot be '{shortened(specification)}'.", _HINT)
        if len(set(values.labels)) < len(values.labels):
            raise PostsumError(f"--at gives {name} the same value twice.", _HINT)
        given[name] = values
    grid = Axes(
        tuple(
            Dimension(values.labels, name, shows_name=True, place=place)
            for place, (name, values) in enumerate(given.items(), 1)
        )
    )
    limits.GRID.enforce(grid.size, "The grid")
    return {
        name: _predictor(name, values.numbers[positions], grid)._replace(levels=values.levels)
        for (name, values), positions in zip(given.items(), grid.positions(), strict=True)
    }


def _predictor(name: str, values: Floats, grid: Axes) -> Quantity:
    return fixed(values, Shape(grid=grid), lambda rows: [name] * len(rows))


def _values(name: str, items: str, column: FixedArray | None) -> _Values | None:
    """They are text if the column that they replace is, or if any of them is no number."""
    found = _ITEM.findall(items + ",")
    words = [normalize("NFC", "".join(groups)) for groups in found]
    if not all(words):
        return None
    levels = column and levels_of(name, column)
    are_numbers = all(_is_number(piece) for _, _, bare in found for piece in bare.split(":"))
    if are_numbers and (levels is None or levels.is_boolean):
        return _numbers(name, words)
    if levels is None and column is not None:
        raise PostsumError(f"--at {name}={shortened(items)}: that column holds numbers.", _HINT)
    levels = levels or Levels(name, [])
    if not levels.is_boolean:
        levels.labels = list(dict.fromkeys([*levels.labels, *words]))
    code_of = {label: code for code, label in enumerate(levels.labels)}
    codes = [code_of[word] if word in code_of else levels.code(word) for word in words]
    return _Values(words, np.array(codes, float), levels)


def _is_number(text: str) -> bool:
    return text.lower() == "nan" or not np.isnan(as_number(text))


def _numbers(name: str, items: list[str]) -> _Values | None:
    try:
        numbers = [float(value) for item in items for value in _expand(item, name)]
    except (DecimalException, ValueError):
        return None
    is_finite = all(map(isfinite, numbers))
    return _Values(list(map(number_label, numbers)), np.array(numbers)) if is_finite else None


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

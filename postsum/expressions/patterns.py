"""The variables that match a pattern with stars."""

import re
from collections import defaultdict
from collections.abc import Sequence

from postsum.arrays import lazy
from postsum.draws.labels import array_of

_GRAM = 3
_FEW_PATTERNS = 16  # for these, reading every name is quicker than building an index


class Patterns:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._asked = 0

    def matching(self, pattern: str) -> dict[int, str]:
        """The columns, labelled by what the stars stand for, so that `a_*` pairs with `b_*`."""
        first, *middle, last = map(re.escape, pattern.split("*"))
        # Atomic groups keep a pattern with many stars from backtracking.
        source = first + "".join(f"(?>(.*?){part})" for part in middle) + f"(.*){last}"
        regex = re.compile(source, re.DOTALL)
        labels: dict[int, str] = {}
        for column in self._candidates(pattern):
            name = self._names[column]
            if found := regex.fullmatch(name):
                labels[column] = "*".join(found.groups())
            elif found := regex.fullmatch(array := array_of(name)):
                labels[column] = "*".join(found.groups()) + name[len(array) :]
        return labels

    def _candidates(self, pattern: str) -> Sequence[int]:
        """The columns whose names have the rarest few letters of the pattern."""
        self._asked += 1
        grams = [gram for piece in pattern.split("*") for gram in _grams(piece)]
        if self._asked <= _FEW_PATTERNS or not grams:
            return range(len(self._names))
        return min((self._columns_with.get(gram, []) for gram in grams), key=len)

    @lazy
    def _columns_with(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for column, name in enumerate(self._names):
            for gram in _grams(name):
                columns[gram].append(column)
        return columns


def _grams(text: str) -> set[str]:
    """Its stretches of a few letters, in two lengths, since short ones are common in numbers."""
    return {
        text[start : start + length]
        for length in (_GRAM, 2 * _GRAM)
        for start in range(len(text) - length + 1)
    }

"""`--label` and `--labels`: names for people, and where in a name or an expression they go."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress

from postsum.draws.labels import array_of, element_name, label_of
from postsum.errors import PostsumError, suggestion
from postsum.expressions.dimension import as_number
from postsum.expressions.quantity import as_operand
from postsum.text import shortened

Dimensions = Mapping[str, Sequence[str]]  # of each array, by name
Key = tuple[str, ...]

_TOKEN = re.compile(r'"[^"]*"|\[[^\[\]]*\]|[\w.:]+|[^\s`]')
_READS_AS_A_SUM = re.compile(r" [-+*/] ")


def _key(name: str) -> Key:
    """Spacing and backticks make no difference."""
    return tuple("".join(token.split()) for token in _TOKEN.findall(name))


def _is_number(text: str) -> bool:
    return not math.isnan(as_number(text))


def without_grid(name: str) -> str:
    """`p[1]` for `p[fit=one,1]`: only the indices of a grid name their dimension."""
    if (array := array_of(name)) == name:
        return name
    levels = label_of(name[len(array) + 1 : -1], 0)
    return element_name(array, tuple(level for level in levels if "=" not in level))


class Glossary:
    """A name may be a row, an array, a dimension, a level, or a level of one dimension, as in
    `category[1]`. Those that were `typed` must be of some use, while a file may hold more.
    """

    def __init__(self, listed: Mapping[str, str], typed: Mapping[str, str]) -> None:
        entries = {**listed, **typed}
        self._labels = {_key(name): label for name, label in entries.items()}
        # `a - b` is no part of `c - a - b`, so within an expression it needs its parentheses.
        self._operands = {_key(as_operand(name)): _key(name) for name in entries}
        self._operands |= {key: key for key in self._labels if len(key) == 1}
        self._lengths = sorted({len(key) for key in self._operands} - {0}, reverse=True)
        self._unused = {_key(name): name for name in typed}

    def __bool__(self) -> bool:
        return bool(self._labels)

    def exact(self, name: str) -> str | None:
        return self._find(_key(name)) if self else None

    def _find(self, key: Key) -> str | None:
        self._unused.pop(key, None)
        return self._labels.get(key)

    def level(self, dimension: str, level: str) -> str:
        return self.exact(f"{dimension}[{level}]") or self.exact(level) or level

    def of(self, text: str, dimensions: Dimensions) -> str:
        """The label of a name, or an expression with the labels of its parts."""
        if not self:
            return text
        if label := self.exact(text):
            return label
        tokens, pieces, done = list(_TOKEN.finditer(text)), [], 0
        for first, last, label in self._parts([token[0] for token in tokens], dimensions):
            is_whole = last - first == len(tokens)
            pieces.append(text[done : tokens[first].start()].removesuffix("`"))
            pieces.append(f"({label})" if _READS_AS_A_SUM.search(label) and not is_whole else label)
            done = tokens[last - 1].end()
            done += text.startswith("`", done)
        return "".join([*pieces, text[done:]])

    def _parts(self, tokens: list[str], dimensions: Dimensions) -> Iterator[tuple[int, int, str]]:
        """The first token of each part that has a label, the one after its last, and the label."""
        bare, first = ["".join(token.split()) for token in tokens], 0
        while first < len(tokens):
            last, label = self._operand_at(bare, first)
            array = "".join(bare[first:last])
            if last < len(tokens) and tokens[last].startswith("["):
                levels = label_of(tokens[last][1:-1], 0)
                label = self._element(array, label, levels, dimensions.get(array, ()))
                last += 1
            if label:
                yield first, last, label
            first = last

    def _operand_at(self, tokens: list[str], first: int) -> tuple[int, str | None]:
        is_argument = tokens[first] == "(" and first > 0 and tokens[first - 1][-1].isalnum()
        for length in () if is_argument or _is_number(tokens[first]) else self._lengths:
            last = first + length
            key = self._operands.get(tuple(tokens[first:last]))
            if key and last <= len(tokens) and tokens[last : last + 1] != ["("]:
                return last, self._find(key)
        return first + 1, None

    def _element(
        self, array: str, label: str | None, levels: Sequence[str], dimensions: Sequence[str]
    ) -> str | None:
        dimensions = dimensions if len(dimensions) == len(levels) else [""] * len(levels)
        shown = list(map(self._index, dimensions, levels))
        on_grid = ["=" in level for level in levels]
        if any(on_grid) and (
            element := self.exact(without_grid(element_name(array, tuple(levels))))
        ):
            label, shown = element, list(compress(shown, on_grid))
        if label:
            return f"{label} ({', '.join(shown)})"
        is_labelled = any(
            s not in (i, i.partition("=")[2]) for s, i in zip(shown, levels, strict=True)
        )
        return f"{array}[{', '.join(shown)}]" if is_labelled else None

    def _index(self, dimension: str, index: str) -> str:
        """A grid's index names its dimension, as in `env=plain`. Only a bare number needs that."""
        predictor, equals, level = index.partition("=")
        if not equals:
            return self.level(dimension, index)
        if (label := self.level(predictor, level)) != level or not _is_number(level):
            return label
        return f"{label} = {level}" if (label := self.exact(predictor) or "") else index

    def refuse_unused(self, known: Collection[str]) -> None:
        """A typed name that labels nothing, and is not even `known`, is likely a typo."""
        keys = set(map(_key, known)) if self._unused else set()
        for name in (name for key, name in self._unused.items() if key not in keys):
            raise PostsumError(
                f"--label names {shortened(name)}, which is nowhere in the result.",
                suggestion(name, known) or "Write the name as the table shows it without --label.",
            )

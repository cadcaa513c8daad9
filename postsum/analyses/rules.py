"""A rule: an expression over the fields of a report, evaluated as if its rows were draws."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from postsum.arrays import Array, Floats
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.draws.store import InMemory
from postsum.errors import PostsumError
from postsum.expressions.evaluate import evaluate
from postsum.expressions.scope import Scope
from postsum.expressions.syntax import COMPARISONS, Node, parse
from postsum.findings import STATUSES
from postsum.workspace import Workspace

_DOWN_THE_ROWS: dict[str, Callable[[Floats], Array]] = {
    "max": np.max,
    "min": np.min,
    "mean": np.mean,
    "sum": np.sum,
    "any": lambda values: np.max(np.sign(abs(values))),
    "all": lambda values: np.min(np.sign(abs(values))),
}


class Rule:
    """`used` names the columns that it reads."""

    def __init__(self, text: str, columns: Mapping[str, Array], workspace: Workspace) -> None:
        self._workspace = workspace
        self._reductions: dict[str, tuple[Callable[[Floats], Array], Rule]] = {}
        source, tree, _ = parse(text.strip())
        self._sides = [
            [source[side.start : side.end] for side in node.children]
            for node in _comparisons_in(tree)
        ]
        # A reduction down the rows becomes one more field, which is the same in every row.
        for call in reversed(list(_reductions_in(tree))):
            name = source[call.start : call.end].replace("`", "'")
            inner = Rule(source[call.start + len(call.value) : call.end], columns, workspace)
            self._reductions[name] = _DOWN_THE_ROWS[call.value], inner
            field = f"(`{name}` == 1)" if call.value in ("any", "all") else f"`{name}`"
            source = source[: call.start] + field + source[call.end :]
        self._names = Names([*columns, *self._reductions])
        scope = Scope(self._names, noun="field")
        self._quantity = evaluate(source, scope)
        if self._quantity.size != 1:
            raise PostsumError(f"In --require, '{text}' is not one value for each row.")
        self.is_event = self._quantity.is_event
        self._own = [self._names.all[column] for column in sorted(scope.used)]
        inner_used = (name for _, rule in self._reductions.values() for name in rule.used)
        self.used: list[str] = [
            name for name in dict.fromkeys([*self._own, *inner_used]) if name in columns
        ]

    def thresholds(self, columns: Mapping[str, Array]) -> list[float | Floats]:
        """The values at which its comparisons turn, with either sign, as `abs` may hide one.

        Where two fields are compared, it is the point halfway between them.
        """
        found: list[float | Floats] = []
        for texts in self._sides:
            sides = [Rule(text, columns, self._workspace) for text in texts]
            values = [side.values(columns) for side in sides]
            fixed = [v for side, v in zip(sides, values, strict=True) if not side.used]
            found += [sign * value for value in fixed for sign in (1, -1)]
            found += [] if fixed else [np.mean(values, axis=0)]
        return found

    def values(self, columns: Mapping[str, Array]) -> Floats:
        """For each row; NaN where a null leaves it open."""
        count = len(columns["name"])
        codes: dict[str, int] = {word: code for code, word in enumerate(STATUSES)}
        table, text = np.zeros((len(self._names.all), count)), set()
        for name in self._own:
            place = self._names.column_of[name]
            if name in self._reductions:
                reduce, inner = self._reductions[name]
                table[place] = reduce(inner.values(columns))
            elif columns[name].dtype == object:
                words = columns[name].tolist()
                table[place] = [
                    np.nan if w is None else codes.setdefault(w, len(codes)) for w in words
                ]
                text.add(place)
            else:
                table[place] = np.where(np.isfinite(columns[name]), columns[name], np.nan)
        rows = Draws(
            self._names,
            InMemory(table),
            (count,),
            self._workspace,
            text_columns=frozenset(text),
            classes=list(codes),
        )
        return self._quantity.row(rows)


def _reductions_in(node: Node) -> Iterator[Node]:
    """From left to right. With several arguments, these functions work within a row as ever."""
    is_of_one = len(node.children) == 1 and node.children[0].kind != "list"
    if node.kind == "call" and node.value in _DOWN_THE_ROWS and is_of_one:
        yield node
    else:
        for child in node.children:
            yield from _reductions_in(child)


def _comparisons_in(node: Node) -> Iterator[Node]:
    """Those of numbers."""
    is_comparison = node.kind == "infix" and node.operators[0] in COMPARISONS
    if is_comparison and all(side.kind != "text" for side in node.children):
        yield node
    for child in node.children:
        yield from _comparisons_in(child)

"""The grammar: tokens that keep their positions, and a precedence-climbing parser."""

import re
from typing import NamedTuple

from postsum import limits
from postsum.errors import PostsumError

_INDEX = r"""\[(?:"[^"]*"|'[^']*'(?=\s*[,\]])|[^\[\]]|\[[^\[\]]*+\])*+\]"""
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<index>(?<=\)){_INDEX})
    | (?P<operator>\*\*|&&|\|\||[<>=!]=|[-+*/^<>=!&|(),\[\]]|(?:and|or|not)(?![\w.:]))
    | (?P<name>(?:`[^`]+`|(?:[^\W\d]|\.)[\w.:]*)(?:{_INDEX}(?:\.\w[\w.]*)?)*)
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<end>\Z)
    | (?P<unknown>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_TYPOGRAPHY = str.maketrans("\u2212\u201c\u201d\u2018\u2019", "-\"\"''")
_SPELLINGS = {"**": "^", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
OR, AND, NOT, COMPARE, SUM, PRODUCT, SIGN, POWER = range(1, 9)
_BINARY = {"or": OR, "and": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "^": POWER}
_BINARY |= dict.fromkeys(COMPARISONS, COMPARE)
_PREFIX = {"not": NOT, "-": SIGN, "+": SIGN}
_EXCERPT_WIDTH, _EXCERPT_LEAD = 76, 40  # letters in all, and before the fault


class Node(NamedTuple):
    """A token, or a tree over `source[start:end]`.

    Kinds: number, text, name, list, call, keyword (`over=` and its value), index (of a call or of
    parentheses), prefix, and infix, which holds a whole run of operators of one precedence, so
    that a long sum is not a deep tree.
    """

    kind: str
    value: str
    start: int
    end: int
    children: tuple["Node", ...] = ()
    operators: tuple[str, ...] = ()


class Parsed(NamedTuple):
    """`target` is the name before `=`, if there is one."""

    source: str
    body: Node
    target: Node | None


def error_at(source: str, node: Node, message: str, hint: str = "") -> PostsumError:
    first = max(0, node.start - _EXCERPT_LEAD)
    shown = re.sub(r"\s", " ", source[first : first + _EXCERPT_WIDTH])
    pointer = " " * (node.start - first) + "^" * max(1, node.end - node.start)
    return PostsumError(message, hint, (shown, pointer[: _EXCERPT_WIDTH + 1]))


def parse(source: str) -> Parsed:
    return _Parser(source).statement()


def _tokens(source: str) -> list[Node]:
    tokens = []
    for found in _TOKEN.finditer(source.translate(_TYPOGRAPHY)):
        kind = str(found.lastgroup)
        text = source[found.start(kind) : found.end()] if kind in ("name", "index") else found[kind]
        tokens.append(Node(kind, _SPELLINGS.get(text, text), found.start(kind), found.end()))
        if kind == "unknown":
            cause = (
                f"This {text} is not closed."
                if text in "`'\""
                else f"'{text}' has no meaning here."
            )
            raise error_at(source, tokens[-1], cause, "Put an unusual name in backticks: `a name`.")
    return tokens


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._tokens = _tokens(source)
        self._at = 0
        self._depth = 0

    @property
    def _next(self) -> Node:
        return self._tokens[self._at]

    def _accept(self, operator: str) -> bool:
        is_next = self._next.kind == "operator" and self._next.value == operator
        self._at += is_next
        return is_next

    def _tree(self, kind: str, value: str, start: int, children: list[Node]) -> Node:
        return Node(kind, value, start, self._tokens[self._at - 1].end, tuple(children))

    def _unexpected(self, wanted: str) -> PostsumError:
        token = self._next
        if token.value == "=":
            hint = "Use == to compare. A single = gives a name, as in `d = a - b`."
            return error_at(self._source, token, "'=' cannot stand here.", hint)
        found = "the end" if token.kind == "end" else f"'{self._source[token.start : token.end]}'"
        hint = "Quote the whole expression for the shell, and put an unusual name in backticks."
        return error_at(self._source, token, f"Expected {wanted}, but found {found}.", hint)

    def statement(self) -> Parsed:
        target = None
        if self._next.kind == "name" and self._tokens[1].value == "=":
            target, self._at = self._next, 2
        body = self._expression(OR)
        if self._next.kind != "end":
            raise self._unexpected("an operator")
        return Parsed(self._source, body, target)

    def _expression(self, loosest: int) -> Node:
        self._depth += 1
        limits.DEPTH.enforce(self._depth, "The expression")
        start = self._next.start
        left = self._operand()
        if (index := self._next).kind == "index":
            self._at += 1
            left = self._tree("index", index.value[1:-1], start, [left])
        while (level := self._binary_level()) >= loosest:
            operands, operators = [left], []
            while self._binary_level() == level:
                operators.append(self._next.value)
                self._at += 1
                operands.append(self._expression(SIGN if level == POWER else level + 1))
            left = self._tree("infix", "", start, operands)._replace(operators=tuple(operators))
        self._depth -= 1
        return left

    def _binary_level(self) -> int:
        return _BINARY.get(self._next.value, 0) if self._next.kind == "operator" else 0

    def _operand(self) -> Node:
        token = self._next
        if token.kind in ("number", "text", "name"):
            self._at += 1
            if token.kind == "name" and self._accept("("):
                return self._tree("call", token.value, token.start, self._arguments(token.value))
            return token
        if token.value in _PREFIX and self._accept(token.value):
            operand = self._expression(_PREFIX[token.value])
            return self._tree("prefix", token.value, token.start, [operand])
        if self._accept("["):
            return self._tree("list", "", token.start, self._items())
        if not self._accept("("):
            raise self._unexpected("a number, a name or '('")
        inner = self._expression(OR)
        if not self._accept(")"):
            raise self._unexpected("')'")
        return inner

    def _arguments(self, function: str) -> list[Node]:
        is_density = function.endswith(("_lpdf", "_lpmf"))  # Stan writes normal_lpdf(y | mu, sigma)
        arguments = [self._argument(AND if is_density else OR)]
        while self._accept(",") or (is_density and len(arguments) == 1 and self._accept("or")):
            arguments.append(self._argument(OR))
        return self._closed(arguments, ")")

    def _argument(self, loosest: int) -> Node:
        keyword = self._next
        if keyword.kind != "name" or self._tokens[self._at + 1].value != "=":
            return self._expression(loosest)
        self._at += 2
        return self._tree("keyword", keyword.value, keyword.start, [self._expression(OR)])

    def _items(self) -> list[Node]:
        items = [self._expression(OR)]
        while self._accept(","):
            items.append(self._expression(OR))
        return self._closed(items, "]")

    def _closed(self, items: list[Node], closer: str) -> list[Node]:
        if not self._accept(closer):
            raise self._unexpected(f"',' or '{closer}'")
        return items

"""A parsed expression turned into a lazy quantity."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unicodedata import normalize

from postsum.arrays import Floats, Ints
from postsum.draws.draws import Draws
from postsum.draws.names import array_of
from postsum.errors import PostsumError
from postsum.expressions import functions
from postsum.expressions.combine import (
    Speller,
    aligned,
    as_event,
    as_operands,
    class_comparison,
    combined,
    comparison,
    elementwise,
)
from postsum.expressions.quantity import Quantity, constant
from postsum.expressions.reductions import gathered
from postsum.expressions.scope import Scope
from postsum.expressions.syntax import COMPARISONS, Node, error_at, parse


def evaluate(text: str, scope: Scope) -> Quantity:
    """The quantity that an expression gives. `NAME = ...` also defines the name."""
    source, body, target = parse(text.strip())
    if target is not None and (_unquoted(target) in scope or array_of(_unquoted(target)) in scope):
        raise error_at(
            source,
            target,
            f"{target.value} exists already, so = cannot define it.",
            "Use == to compare, or choose another name.",
        )
    quantity = _Evaluator(source, scope).visit(body)
    if target is not None:
        return scope.define(_unquoted(target), quantity)
    if body.kind == "name" or (body.start, body.end) == (0, len(source)):
        return quantity
    before, after = source[: body.start], source[body.end :]
    return quantity._replace(spell=lambda row: before + quantity.spell(row) + after)


def _unquoted(name: Node) -> str:
    return name.value.replace("`", "", 2) if name.value.startswith("`") else name.value


class _Evaluator:
    def __init__(self, source: str, scope: Scope) -> None:
        self._source = source
        self._scope = scope

    def visit(self, node: Node) -> Quantity:
        if node.kind == "infix" and any(child.kind == "text" for child in node.children):
            return self._class_comparison(node)
        parts = [self.visit(child) for child in node.children]
        with self._pointing_at(node):
            quantity: Quantity = getattr(self, f"_{node.kind}")(node, parts)
        return quantity._replace(is_typed=all(p.is_typed for p in parts)) if parts else quantity

    @contextmanager
    def _pointing_at(self, node: Node) -> Iterator[None]:
        try:
            yield
        except PostsumError as error:
            raise error_at(self._source, node, error.message, error.hint) from None

    def _typed(self, node: Node) -> str:
        return self._source[node.start : node.end]

    def _speller(self, node: Node, parts: Sequence[Quantity]) -> Speller:
        """The node as typed, with each array in it replaced by one of its elements."""
        is_array = [not part.shape.is_scalar for part in parts]

        def spell(names: list[str]) -> str:
            pieces, position = [], node.start
            for child, name, is_replaced in zip(node.children, names, is_array, strict=True):
                if is_replaced:
                    pieces += [self._source[position : child.start], name]
                    position = child.end
            return "".join([*pieces, self._source[position : node.end]])

        return spell

    def _number(self, node: Node, parts: list[Quantity]) -> Quantity:
        return constant(float(node.value), node.value)

    def _text(self, node: Node, parts: list[Quantity]) -> Quantity:
        raise PostsumError(
            "Quoted text is a class label, and can only be compared with a text variable.",
            'Write student == "girl". For a variable with an unusual name, use backticks.',
        )

    def _name(self, node: Node, parts: list[Quantity]) -> Quantity:
        return self._scope.lookup(_unquoted(node))

    def _list(self, node: Node, parts: list[Quantity]) -> Quantity:
        if any(part.shape.labels is not None for part in parts):
            raise PostsumError("A list can hold only single values, not arrays.")
        array = gathered(parts)
        if len({self._typed(child) for child in node.children}) < len(parts):
            array = array.named(self._typed(node))  # equal items would give equal names
        return array.remembered() if array.is_fixed else array

    def _call(self, node: Node, parts: list[Quantity]) -> Quantity:
        return functions.call(node.value, parts, self._typed(node), self._speller(node, parts))

    def _prefix(self, node: Node, parts: list[Quantity]) -> Quantity:
        result = elementwise(functions.PREFIX[node.value], parts, self._speller(node, parts))
        return as_event(result, as_operands(parts)) if node.value == "not" else result

    def _infix(self, node: Node, parts: list[Quantity]) -> Quantity:
        spell = self._speller(node, parts)
        if node.operators[0] in COMPARISONS:
            return comparison(parts, node.operators, spell)
        is_logic = node.operators[0] in ("and", "or")
        parts = as_operands(parts) if is_logic else aligned(parts)

        def compute(draws: Draws, rows: Ints) -> Floats:
            values = parts[0].compute(draws, rows)
            for operator, part in zip(node.operators, parts[1:], strict=True):
                values = functions.BINARY[operator](values, part.compute(draws, rows))
            return values

        result = combined(parts, spell, compute)
        return as_event(result, parts) if is_logic else result

    def _class_comparison(self, node: Node) -> Quantity:
        text, other = sorted(node.children, key=lambda child: child.kind != "text")[:2]
        variable = self.visit(other)
        if node.operators not in (("==",), ("!=",)) or variable.columns is None:
            self.visit(text)  # raises
        before = self._source[node.start : other.start]
        after = self._source[other.end : node.end]
        return class_comparison(
            variable,
            normalize("NFC", text.value[1:-1]),
            is_equal=node.operators == ("==",),
            spell=lambda name: (
                before + (self._typed(other) if variable.shape.is_scalar else name) + after
            ),
        )

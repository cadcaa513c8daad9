"""A parsed expression turned into a lazy quantity."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from unicodedata import normalize

from postsum.arrays import Floats, Ints
from postsum.draws.draws import Draws
from postsum.draws.names import array_of
from postsum.errors import PostsumError, suggestion
from postsum.expressions import functions
from postsum.expressions.align import aligned, broadcast
from postsum.expressions.combine import Speller, combined, elementwise
from postsum.expressions.functions.calls import Call
from postsum.expressions.functions.grouping import Along
from postsum.expressions.functions.reductions import gathered
from postsum.expressions.logic import as_event, as_operands, class_comparison, comparison
from postsum.expressions.quantity import Quantity, constant
from postsum.expressions.scope import Scope
from postsum.expressions.shape import Shape
from postsum.expressions.syntax import COMPARISONS, Node, error_at, parse

_KEYWORDS = ("over", "by")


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
    return quantity._replace(spell=lambda rows: [before + s + after for s in quantity.spell(rows)])


def _unquoted(name: Node) -> str:
    return name.value.replace("`", "", 2) if name.value.startswith("`") else name.value


def _run_of(operators: Sequence[str], parts: Sequence[Quantity], spell: Speller) -> Quantity:
    def compute(draws: Draws, rows: Ints) -> Floats:
        return functions.folded(operators, (part.compute(draws, rows) for part in parts))

    return combined(parts, spell, compute, cost=len(operators))


class _Evaluator:
    def __init__(self, source: str, scope: Scope) -> None:
        self._source = source
        self._scope = scope

    def visit(self, node: Node) -> Quantity:
        if node.kind == "infix" and any(child.kind == "text" for child in node.children):
            return self._class_comparison(node)
        if node.kind == "call":
            return self._call(node)
        visit = self.visit if node.kind == "index" else self._numeric
        parts = [visit(child) for child in node.children]
        with self._pointing_at(node):
            quantity: Quantity = getattr(self, f"_{node.kind}")(node, parts)
        return quantity

    def _numeric(self, node: Node) -> Quantity:
        quantity = self.visit(node)
        with self._pointing_at(node):
            return quantity.as_numbers()

    def _locate(self, node: Node, error: PostsumError) -> PostsumError:
        return error_at(self._source, node, error.message, error.hint)

    @contextmanager
    def _pointing_at(self, node: Node) -> Iterator[None]:
        try:
            yield
        except PostsumError as error:
            raise self._locate(node, error) from None

    def _typed(self, node: Node) -> str:
        return self._source[node.start : node.end]

    def _speller(self, node: Node, parts: Sequence[Quantity]) -> Speller:
        """The node as typed, with each array in it replaced by one of its elements."""
        is_array = [not part.shape.is_scalar for part in parts]

        def spell(names: Sequence[str]) -> str:
            pieces, position = [], node.start
            for child, name, is_replaced in zip(node.children, names, is_array, strict=False):
                if is_replaced:
                    pieces += [self._source[position : child.start], name]
                    position = child.end
            return "".join([*pieces, self._source[position : node.end]])

        return spell

    def _number(self, node: Node, parts: list[Quantity]) -> Quantity:
        return constant(float(node.value), node.value)

    def _text(self, node: Node, parts: list[Quantity]) -> Quantity:
        raise PostsumError(
            "Quoted text is a class label, and can only be compared with text, by == or !=.",
            'Write student == "girl". For a variable with an unusual name, use backticks.',
        )

    def _name(self, node: Node, parts: list[Quantity]) -> Quantity:
        return self._scope.lookup(_unquoted(node), may_be_pattern=node.value.startswith("`"))

    def _index(self, node: Node, parts: list[Quantity]) -> Quantity:
        name = self._typed(node)[: -len(node.value) - 2]
        return self._scope.index(parts[0].named(name), name, node.value)

    def _list(self, node: Node, parts: list[Quantity]) -> Quantity:
        if any(part.shape.own for part in parts):
            raise PostsumError("A list can hold only single values, not arrays.")
        array = gathered(parts)
        if len({self._typed(child) for child in node.children}) < len(parts):
            array = array.named(self._typed(node))  # equal items would give equal names
        return array.remembered() if array.is_fixed else array

    def _call(self, node: Node) -> Quantity:
        text = self._typed(node)
        if text in self._scope.calls:
            return self._scope.calls[text]
        with self._pointing_at(node):
            functions.function_named(node.value)
        arguments, along = self._arguments(node)
        visit = self.visit if node.value == "labels" else self._numeric
        parts = [visit(argument) for argument in arguments]
        spell, locate = self._speller(node, parts), partial(self._locate, node)
        with self._pointing_at(node):
            result = functions.called(
                Call(node.value, parts, text, spell, along, self._source, locate)
            )
        if "_rng" not in text:  # two of those are independent
            self._scope.calls[text] = result
        return result

    def _arguments(self, call: Node) -> tuple[list[Node], Along]:
        arguments: list[Node] = []
        given: dict[str, list[str]] = {}
        for child in call.children:
            if child.kind != "keyword" and call.value == "labels" and len(arguments) == 1:
                given["over"] = [self._dimension(child)]
            elif child.kind != "keyword" and not given:
                arguments.append(child)
            elif child.kind == "keyword" and child.value in _KEYWORDS and child.value not in given:
                (value,) = child.children
                items = value.children if value.kind == "list" else child.children
                given[child.value] = [self._dimension(item) for item in items]
            else:
                raise error_at(
                    self._source,
                    child,
                    "Only over= or by= can be named, once, after the other arguments.",
                    f"{suggestion(child.value, _KEYWORDS)} Write it as mean(x, over=region) or "
                    "mean(x, by=[cond, verb]), and use == to compare.".strip(),
                )
        return arguments, Along(self._scope, **given)

    def _dimension(self, node: Node) -> str:
        if node.kind not in ("name", "number", "text"):
            raise error_at(
                self._source,
                node,
                "A dimension is given by its name, or by its position from 1.",
                "To group by an expression, name it first: --let 'old = age > 60', then by=old.",
            )
        return node.value[1:-1] if node.kind == "text" else _unquoted(node)

    def _prefix(self, node: Node, parts: list[Quantity]) -> Quantity:
        result = elementwise(functions.PREFIX[node.value], parts, self._speller(node, parts))
        return as_event(result, as_operands(parts)) if node.value == "not" else result

    def _infix(self, node: Node, parts: list[Quantity]) -> Quantity:
        spell = self._speller(node, parts)
        if node.operators[0] in COMPARISONS:
            return comparison(parts, node.operators, spell)
        is_logic = node.operators[0] in ("and", "or")
        shapes = [part.shape for part in parts]
        parts = as_operands(parts) if is_logic else aligned(parts)
        result = _run_of(node.operators, parts, spell)
        # The terms before the first that depends on the grid are combined once for all its points.
        first = next((place for place, shape in enumerate(shapes) if shape.grid), 0)
        if first > 1 and any(shape.own for shape in shapes[:first]):
            head = _run_of(node.operators[: first - 1], parts[:first], spell)
            shared = broadcast(head._replace(shape=Shape(result.shape.own)), result.shape)
            rest = _run_of(node.operators[first - 1 :], [shared, *parts[first:]], spell)
            result = result._replace(compute=rest.compute, traits=rest.traits)
        return as_event(result, parts) if is_logic else result

    def _class_comparison(self, node: Node) -> Quantity:
        text, other = sorted(node.children, key=lambda child: child.kind != "text")[:2]
        variable = self.visit(other)
        if node.operators not in (("==",), ("!=",)):
            self.visit(text)  # raises
        before = self._source[node.start : other.start]
        after = self._source[other.end : node.end]
        with self._pointing_at(text):
            return class_comparison(
                variable,
                normalize("NFC", text.value[1:-1]),
                is_equal=node.operators == ("==",),
                spell=lambda name: (
                    before + (self._typed(other) if variable.shape.is_scalar else name) + after
                ),
            )

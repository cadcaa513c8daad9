"""Quantities combined element by element: broadcasting, comparisons and logic."""

import re
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from postsum import limits
from postsum.arrays import Array, Floats, Ints
from postsum.draws.draws import Draws
from postsum.errors import PostsumError, suggestion
from postsum.expressions.quantity import Operand, Quantity, Shape, as_operand, deeper
from postsum.text import listed

Speller = Callable[[list[str]], str]

COMPARE: dict[str, Callable[[Floats, Floats], Array]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def keeping_nan(result: Array, *operands: Floats) -> Floats:
    """A result that is NaN wherever an operand is, so that NaN never counts as false."""
    result = np.asarray(result, float)
    for operand in operands:
        if np.isnan(operand.min()):
            result = np.where(np.isnan(operand), np.nan, result)
    return result


def both(first: Floats, second: Floats) -> Floats:
    """False and NaN is false, whatever the NaN stands for."""
    return np.where((first == 0) | (second == 0), 0.0, keeping_nan(np.ones(1), first, second))


def either(first: Floats, second: Floats) -> Floats:
    """True or NaN is true."""
    is_true = (np.abs(first) > 0) | (np.abs(second) > 0)
    return np.where(is_true, 1.0, keeping_nan(np.zeros(1), first, second))


def aligned(parts: Sequence[Quantity]) -> list[Quantity]:
    """The parts in one common shape. Scalars broadcast, and arrays are matched by label."""
    arrays = sorted(
        (p for p in parts if p.shape.labels is not None), key=lambda p: p.shape.positional
    )
    grid = next((part.shape.grid for part in parts if part.shape.grid), None)
    shape = (arrays[0].shape if arrays else Shape())._replace(grid=grid)
    limits.ELEMENTS.enforce(shape.size, "The array")
    return [_broadcast(part, shape, arrays[0] if arrays else part) for part in parts]


def _broadcast(part: Quantity, shape: Shape, leader: Quantity) -> Quantity:
    if part.shape.labels is None:
        elements = np.zeros(shape.elements, np.intp)
    else:
        elements = _matching_elements(part, leader)
    points = np.arange(shape.points) * (part.shape.elements if part.shape.grid else 0)
    rows = (points[:, None] + elements).ravel()
    if len(rows) == part.size and np.all(rows[1:] > rows[:-1]) and shape.grid is part.shape.grid:
        return part._replace(shape=shape)
    return part.at(rows, shape)


def _matching_elements(part: Quantity, leader: Quantity) -> Ints:
    own, wanted = part.shape.labels or [], leader.shape.labels or []
    by_position = part.shape.positional and len(own) == len(wanted) and len(wanted[0]) == 1
    if by_position and not leader.shape.positional:
        return _places(wanted)
    if by_position or own == wanted:
        return np.arange(len(own))
    position_of = {label: position for position, label in enumerate(own)}
    if len(own) == len(wanted) and all(label in position_of for label in wanted):
        return np.array([position_of[label] for label in wanted])
    first, second = (
        listed([q.spell(row) for row in range(q.shape.elements)], 3) for q in (leader, part)
    )
    raise PostsumError(
        f"These arrays do not have the same labels: one has {first}; the other has {second}.",
        "Pick matching elements, as in a[1:3], or reduce one to a scalar, as in mean(a).",
    )


def _places(labels: Sequence[tuple[str, ...]]) -> Ints:
    """Each element's place: in numeric order if the labels are consecutive whole numbers."""
    if all(re.fullmatch(r"-?\d{1,18}", label) for (label,) in labels):
        places: Ints = np.array([int(label) for (label,) in labels])
        places -= places.min()
        if np.array_equal(np.sort(places), np.arange(len(places))):
            return places
    return np.arange(len(labels))


def elementwise(
    function: Callable[..., Floats], parts: Sequence[Quantity], spell: Speller
) -> Quantity:
    parts = aligned(parts)
    return combined(
        parts, spell, lambda draws, rows: function(*[p.compute(draws, rows) for p in parts])
    )


def combined(
    parts: Sequence[Quantity], spell: Speller, compute: Callable[[Draws, Ints], Floats]
) -> Quantity:
    """A quantity that `compute` makes from aligned parts."""
    return Quantity(
        parts[0].shape,
        compute,
        lambda row: spell([part.spell(row) for part in parts]),
        spells_grid=any(part.spells_grid for part in parts),
        is_fixed=all(part.is_fixed for part in parts),
        depth=deeper(*parts),
    )


def as_operands(parts: Sequence[Quantity]) -> list[Quantity]:
    """The parts of an event, aligned, each knowing the quantities that its notices come from."""
    return aligned(
        [
            part
            if part.is_event or part.is_fixed
            else part._replace(operands=(Operand(part, np.arange(part.size)[:, None]),))
            for part in parts
        ]
    )


def as_event(result: Quantity, parts: Sequence[Quantity]) -> Quantity:
    """Mark a result as true or false. Its `parts` come from `as_operands`."""
    operands = {(o.quantity.compute, o.rows.tobytes()): o for part in parts for o in part.operands}
    return result._replace(is_event=True, operands=tuple(operands.values()))


def comparison(parts: Sequence[Quantity], operators: Sequence[str], spell: Speller) -> Quantity:
    """`a < b < c` is `a < b and b < c`."""

    def compare(*values: Floats) -> Floats:
        links = zip(operators, values, values[1:], strict=False)
        return reduce(both, [keeping_nan(COMPARE[op](a, b), a, b) for op, a, b in links])

    is_off_grid = all(part.is_fixed or part.shape.grid is None for part in parts)
    parts = as_operands(parts)
    event = as_event(elementwise(compare, parts, spell), parts)
    if len(parts) > 2 or operators[0] == "!=":
        return event
    if operators[0] == "==":
        return event._replace(distance=difference(*parts))
    varying = [part for part in parts if not part.is_fixed]
    if not varying:
        return event
    magnitude = difference(*varying) if len(varying) == 2 else varying[0]
    # In `a > x`, a is the same at every point of the grid, and is named without them.
    return event._replace(
        magnitude=magnitude._replace(spells_grid=magnitude.spells_grid or is_off_grid)
    )


def difference(first: Quantity, second: Quantity) -> Quantity:
    return elementwise(
        np.subtract, [first, second], lambda names: " - ".join(map(as_operand, names))
    )


def class_comparison(
    variable: Quantity, label: str, is_equal: bool, spell: Callable[[str], str]
) -> Quantity:
    """`student == "girl"`. A label that never occurs is likelier a typo than a true 0."""
    columns = variable.columns
    assert columns is not None

    def compute(draws: Draws, rows: Ints) -> Floats:
        if not draws.text_columns.issuperset(columns[rows].tolist()):
            raise PostsumError(
                f'{variable.name(int(rows[0]))} holds numbers, so it cannot equal "{label}".',
                "Leave out the quotation marks.",
            )
        if label not in draws.classes:
            hint = suggestion(label, draws.classes) or f"The labels are {listed(draws.classes, 8)}."
            raise PostsumError(f'The label "{label}" occurs nowhere.', hint)
        codes = draws.values.take(columns[rows])
        return keeping_nan((codes == draws.classes.index(label)) == is_equal, codes)

    return combined([variable], lambda names: spell(names[0]), compute)._replace(is_event=True)

"""Events: comparisons and logic, where NaN stands for a value that is not known."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from postsum.arrays import Array, Floats, Ints
from postsum.draws.draws import Draws
from postsum.errors import PostsumError
from postsum.expressions.align import aligned
from postsum.expressions.combine import Speller, combined, difference, elementwise, keeping_nan
from postsum.expressions.levels import unknown_level
from postsum.expressions.quantity import Event, Operand, Quantity

COMPARE: dict[str, Callable[[Floats, Floats], Array]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def both(first: Floats, second: Floats) -> Floats:
    """False and NaN is false, whatever the NaN stands for."""
    return np.where((first == 0) | (second == 0), 0.0, keeping_nan(np.ones(1), first, second))


def either(first: Floats, second: Floats) -> Floats:
    """True or NaN is true."""
    is_true = (np.abs(first) > 0) | (np.abs(second) > 0)
    return np.where(is_true, 1.0, keeping_nan(np.zeros(1), first, second))


def as_operand_of_event(part: Quantity) -> Quantity:
    """A part of an event, knowing the quantities that the event's notices come from."""
    if part.event:
        return part._replace(event=Event(part.event.operands))
    if part.is_fixed:
        return part
    return part._replace(event=Event((Operand(part, _own_figures),)))


def _own_figures(figures: Array, operation: np.ufunc, rows: Ints) -> Array:
    return figures[rows]


def as_operands(parts: Sequence[Quantity]) -> list[Quantity]:
    return aligned([as_operand_of_event(part) for part in parts])


def operands_of(parts: Sequence[Quantity]) -> tuple[Operand, ...]:
    """Each only once, or a recurrence would double them at every step."""
    found = (operand for part in parts if part.event for operand in part.event.operands)
    return tuple({(o.quantity.compute, o.worst): o for o in found}.values())


def as_event(result: Quantity, parts: Sequence[Quantity]) -> Quantity:
    """Mark a result as true or false. Its `parts` come from `as_operands`."""
    return result._replace(event=Event(operands_of(parts)))


def comparison(parts: Sequence[Quantity], operators: Sequence[str], spell: Speller) -> Quantity:
    """`a < b < c` is `a < b and b < c`."""

    def compare(*values: Floats) -> Floats:
        links = zip(operators, values, values[1:], strict=False)
        return reduce(both, [keeping_nan(COMPARE[op](a, b), a, b) for op, a, b in links])

    is_off_grid = all(part.is_fixed or not part.shape.grid for part in parts)
    parts = as_operands(parts)
    event = Event(operands_of(parts))
    sides = [part._replace(event=None) for part in parts]
    varying = [side for side in sides if not side.is_fixed]
    if operators[0] == "==" and len(parts) == 2:
        event = event._replace(distance=difference(*sides))
    elif operators[0] != "!=" and len(parts) == 2 and varying:
        magnitude = difference(*varying) if len(varying) == 2 else varying[0]
        # In `a > x`, a is the same at every point of the grid, and is named without them.
        spells_grid = magnitude.spells_grid or is_off_grid
        event = event._replace(magnitude=magnitude._replace(spells_grid=spells_grid))
    return elementwise(compare, parts, spell, cost=2 * len(operators))._replace(event=event)


def class_comparison(
    variable: Quantity, label: str, is_equal: bool, spell: Callable[[str], str]
) -> Quantity:
    """`student == "girl"`, for a variable of the fit or for text in the data."""
    code = None if variable.levels is None else variable.levels.code(label)
    if code is None and variable.columns is None:
        raise _holds_numbers(variable, label)

    def compute(draws: Draws, rows: Ints) -> Floats:
        if variable.columns is None:
            return np.asarray((variable.compute(draws, rows) == code) == is_equal, float)
        if not draws.text_columns.issuperset(variable.columns[rows].tolist()):
            raise _holds_numbers(variable.only(rows), label)
        if label not in draws.classes:
            raise unknown_level(label, draws.classes)
        codes = draws.values.take(variable.columns[rows])
        return keeping_nan((codes == draws.classes.index(label)) == is_equal, codes)

    return combined([variable], lambda names: spell(names[0]), compute)._replace(event=Event())


def _holds_numbers(variable: Quantity, label: str) -> PostsumError:
    return PostsumError(
        f'{variable.name(0)} holds numbers, so it cannot equal "{label}".',
        "Leave out the quotation marks. For a variable with an unusual name, use backticks.",
    )

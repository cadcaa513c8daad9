"""The events that `prob` reports for each of its arguments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Ints
from postsum.draws.draws import Draws
from postsum.errors import PostsumError
from postsum.expressions.logic import class_comparison, comparison
from postsum.expressions.quantity import Quantity, as_operand, constant
from postsum.expressions.shape import Shape
from postsum.text import number_label

_MOST_CLASSES = 1000
_FEW_CLASSES = 20  # so many need not recur


class Events(NamedTuple):
    """`order` lists the rows of the concatenated `parts` as they are shown.

    `optional` rows are shown only if they occur.
    """

    parts: list[Quantity]
    order: Ints
    optional: Ints


def events_of(quantities: Sequence[Quantity], draws: Draws, classes: bool) -> Events:
    parts: list[Quantity] = []
    order, optional = [], [np.empty(0, np.intp)]
    start = 0
    for quantity in (q for whole in quantities for q in _split_text(whole, draws)):
        if classes or _is_text(quantity, draws):
            found = [
                event for row in range(quantity.size) for event in _classes(quantity, row, draws)
            ]
            order.append(start + np.arange(len(found)))
        elif quantity.is_event:
            found = [quantity]
            order.append(start + np.arange(quantity.size))
        else:
            found = [_compared(quantity, operator, 0) for operator in ("<", ">", "==")]
            rows = start + np.arange(3 * quantity.size).reshape(3, -1)
            order.append(rows.T.ravel())
            optional.append(rows[2])
        parts += found
        start += sum(event.size for event in found)
    return Events(parts, np.concatenate(order), np.concatenate(optional))


def _is_text(quantity: Quantity, draws: Draws) -> bool:
    return quantity.columns is not None and not draws.text_columns.isdisjoint(
        quantity.columns.tolist()
    )


def _split_text(quantity: Quantity, draws: Draws) -> list[Quantity]:
    """A pattern may catch both text and numbers."""
    if not _is_text(quantity, draws):
        return [quantity]
    return [quantity.at(np.array([row]), Shape()) for row in range(quantity.size)]


def _compared(quantity: Quantity, operator: str, value: float) -> Quantity:
    parts = [quantity, constant(value, number_label(value))]
    side = as_operand if quantity.is_event else str
    event = comparison(parts, [operator], lambda names: f"{side(names[0])} {operator} {names[1]}")
    return event._replace(places=quantity.places)


def _classes(array: Quantity, row: int, draws: Draws) -> list[Quantity]:
    quantity = array.at(np.array([row]), Shape())
    is_text = _is_text(quantity, draws)
    if quantity.columns is not None:
        values = np.unique(draws.values.take(quantity.columns))
    else:
        values = np.unique(quantity.row(draws))
    values = values[~np.isnan(values)]
    is_continuous = not (is_text or draws.exact) and len(values) > max(
        _FEW_CLASSES, draws.count / 2
    )
    if is_continuous or not 0 < len(values) <= _MOST_CLASSES:
        raise PostsumError(
            f"{quantity.name(0)} takes {len(values):,} distinct values, so it has no "
            "classes to list.",
            f"Classes are for variables with at most {_MOST_CLASSES:,} values, which recur. "
            "Ask about an event instead, such as 'x > 0'.",
        )
    if not is_text:
        return [_compared(quantity, "==", value) for value in values.tolist()]
    return [_is_class(quantity, draws.classes[int(code)]) for code in values]


def _is_class(variable: Quantity, label: str) -> Quantity:
    event = class_comparison(variable, label, True, lambda name: f'{name} == "{label}"')
    return event._replace(places=variable.places)

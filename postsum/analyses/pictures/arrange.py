"""Where each row goes in a plot: its level on `--x`, `--color` and `--facet`, and on the rest."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Ints
from postsum.draws.labels import array_of, label_of
from postsum.errors import PostsumError
from postsum.expressions.dimension import DATE, Dimension, as_number
from postsum.expressions.functions.grouping import Along, grouped
from postsum.expressions.quantity import Quantity, as_operand
from postsum.expressions.scope import Scope
from postsum.quantities.glossary import Glossary, without_grid

VARIABLE = "variable"  # stands for the quantities themselves, as in --tidy
_UNNAMED = "index"


class Level(NamedTuple):
    """`rank` is its place in its dimension's order, and `heading` the dimension's label.

    Where the dimension has no name, `element` names the row instead, as `p[2]`.
    """

    label: str
    text: str
    heading: str
    rank: int = 0
    is_predictor: bool = False
    element: str = ""

    @property
    def is_number(self) -> bool:
        return bool(np.isfinite(as_number(self.text)))

    @property
    def described(self) -> str:
        """A bare number says nothing without its dimension."""
        return self.element or (f"{self.heading} = {self.text}" if self.is_number else self.text)


class Seat(NamedTuple):
    """`roles` has its level for each option, and `rest` those that tell it from other rows."""

    variable: str
    scale: str
    roles: dict[str, Level]
    rest: tuple[Level, ...]


class _Axis(NamedTuple):
    dimension: Dimension
    name: str
    positions: Ints


def scale_of(quantity: Quantity, name: str) -> str:
    """The array that a row belongs to."""
    if quantity.columns is None and quantity.size > 1:
        return quantity.text
    return array_of(name) if quantity.columns is not None or as_operand(name) == name else name


def seats_of(
    quantities: Sequence[Quantity],
    roles: Mapping[str, str],
    scope: Scope,
    glossary: Glossary,
    most: int,
) -> dict[str, Seat]:
    """By name, for the first rows of each quantity. `roles` gives each option's dimension."""
    seats: dict[str, Seat] = {}
    for quantity in quantities:
        rows = np.arange(min(most, quantity.size))
        seats = _seats(quantity, rows, roles, scope, glossary) | seats
    return seats


def _seats(
    quantity: Quantity, rows: Ints, roles: Mapping[str, str], scope: Scope, glossary: Glossary
) -> dict[str, Seat]:
    names = quantity.names(rows)
    own = _own_axes(quantity, rows)
    taken = {role: _axis(quantity, own, name, scope, rows) for role, name in roles.items()}
    used = [axis for axis in taken.values() if axis]
    if len({axis.name for axis in used}) < len(used):
        raise PostsumError("--x, --color and --facet each need a dimension of their own.")
    free = [axis for axis in own if axis.name not in {axis.name for axis in used}]
    rest = _telling_apart(used, free, len(rows))
    if rest and (columns := [a.name for a in used if a.name not in {a.name for a in own}]):
        raise PostsumError(
            f"Several rows of {quantity.text} have the same {' and '.join(columns)}.",
            f"Average them first: 'mean({quantity.text}, by=[{', '.join(a.name for a in used)}])'.",
        )
    # The rows of a pattern are variables of their own, unless an option sets them side by side.
    scales = [scale_of(quantity, name) for name in names]
    is_mixed = len(set(scales)) > 1 and any(axis is own[-1] for axis in free)
    variables = scales if is_mixed else [quantity.text] * len(names)
    varying = [axis for axis in (*used, *rest) if not axis.dimension.shows_name]
    is_lone = len(varying) == 1 and quantity.shape.own
    lone = {varying[0].name: [without_grid(name) for name in names]} if is_lone else {}
    role_levels = {
        role: _levels(axis, glossary, lone)
        if axis
        else [Level(name, glossary.of(name, {}), "") for name in variables]
        for role, axis in taken.items()
    }
    rest_levels = [_levels(axis, glossary, lone, is_mixed) for axis in rest]
    is_compared = None in taken.values()
    return {
        name: Seat(
            "" if is_compared else variables[row],
            "" if is_compared else variables[row] if used else scales[row],
            {role: levels[row] for role, levels in role_levels.items()},
            tuple(levels[row] for levels in rest_levels),
        )
        for row, name in enumerate(names)
    }


def levels_on(quantity: Quantity, name: str, scope: Scope, glossary: Glossary) -> list[Level]:
    """Each row's, on one dimension."""
    rows = np.arange(quantity.size)
    if (axis := _axis(quantity, _own_axes(quantity, rows), name, scope, rows)) is None:
        raise quantity.shape.unknown_dimension(name, quantity.text)
    return _levels(axis, glossary, {})


def _own_axes(quantity: Quantity, rows: Ints) -> list[_Axis]:
    shape = quantity.shape
    pairs = enumerate(
        zip(shape.dimensions, shape.positions(rows), strict=True), 1 - len(shape.grid)
    )
    return [_Axis(d, d.name or f"dim_{number}", positions) for number, (d, positions) in pairs]


def _axis(
    quantity: Quantity, own: list[_Axis], name: str, scope: Scope, rows: Ints
) -> _Axis | None:
    """A dimension, or a column of data that describes one. None stands for the variable."""
    shape = quantity.shape
    if shape.axis_named(name) is None and not name.isdigit():
        if name == VARIABLE:
            return None
        if shape.own and scope.is_fixed(name):
            _, groups = grouped([quantity], Along(scope, by=[name]))
            positions = groups.own.positions()[0][groups.runs.of_members()]
            return _Axis(groups.own.dimensions[0], name, positions[rows % shape.own.size])
    for axis in (axis for axis in own if axis.name == name and not axis.dimension.name):
        return axis
    return own[shape.axis(name, quantity.text)]


def _telling_apart(used: list[_Axis], free: list[_Axis], count: int) -> list[_Axis]:
    """The other dimensions that vary, unless those in use tell the rows apart already."""
    keys = set(zip(*(axis.positions.tolist() for axis in used), strict=True))
    return [] if len(keys) == count else [a for a in free if len(set(a.positions.tolist())) > 1]


def _levels(
    axis: _Axis, glossary: Glossary, lone: Mapping[str, Sequence[str]], is_mixed: bool = False
) -> list[Level]:
    """`lone` has the rows' names under the dimension, if any, that alone tells them apart.

    A row's own label is then its level's too.
    """
    dimension = axis.dimension
    heading = glossary.exact(axis.name) or (axis.name if dimension.is_named else _UNNAMED)
    ranks, levels = np.argsort(dimension.running_order), {}
    for position in set(axis.positions.tolist()):
        label = dimension.labels[position]
        text = glossary.level(axis.name, label)
        levels[position] = Level(label, text, heading, int(ranks[position]), dimension.shows_name)
    found = [levels[position] for position in axis.positions.tolist()]
    for row, name in enumerate(lone.get(axis.name, ())):
        _, bracket, index = name.partition("[")
        is_index = bracket and found[row].label in label_of(index[:-1], 0)
        is_fragment = heading == _UNNAMED and not is_index and found[row].label in name
        if is_fragment and not (found[row].is_number or DATE.fullmatch(found[row].label)):
            found[row] = found[row]._replace(text=glossary.of(name, {}))  # what a * stands for
        if label := glossary.exact(name):
            found[row] = found[row]._replace(text=label)
        if is_mixed or (heading == _UNNAMED and found[row].is_number):
            found[row] = found[row]._replace(element=glossary.of(name, {}))
    return found


def in_order(levels: Sequence[Level]) -> list[Level]:
    """Each once. Quantities may differ in their levels, so numbers go by their value."""
    distinct = list({level.text: level for level in levels}.values())
    if all(level.is_number for level in distinct):
        return sorted(distinct, key=lambda level: float(level.text))
    return sorted(distinct, key=lambda level: level.rank)

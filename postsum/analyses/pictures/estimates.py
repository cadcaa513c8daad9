"""Densities, forests, and estimates along a dimension."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from postsum.analyses.pictures.arrange import Level, Seat, in_order, seats_of
from postsum.analyses.pictures.picture import (
    MOST_COLOURS,
    MOST_PANELS,
    Content,
    Curves,
    Legend,
    Mark,
    Panel,
    Picture,
    Points,
    Ribbons,
    Rows,
)
from postsum.analyses.pictures.survey import density_of, first_rows, left_out, surveyed
from postsum.arrays import Floats
from postsum.commands import Plot
from postsum.errors import PostsumError
from postsum.expressions.dimension import DATE, as_number
from postsum.expressions.syntax import parse
from postsum.quantities.selection import Resolver, joined

K = TypeVar("K", bound=Hashable)
_MOST_DENSITIES, _MOST_ROWS, _MOST_ALONG = 120, 120, 20_000
_MOST_CATEGORIES = 12  # 1, 2, 3 and so on up to here are levels, and beyond it a series
_TIME_ZONE = re.compile(r"(?<=[T ])([\d:.]+).*")
_ANY_VALUE = "Estimate"


class _Item(NamedTuple):
    """A row, with all that a panel needs of it."""

    label: str
    seat: Seat
    mark: Mark


def estimates(resolver: Resolver, request: Plot) -> Picture:
    selected, glossary = resolver.load(), request.glossary
    has_densities = request.kind == "density"
    most = _MOST_ALONG if request.x else _MOST_DENSITIES if has_densities else _MOST_ROWS
    seats = seats_of(selected.quantities, request.arrangement, resolver.scope, glossary, most)
    everything = joined(selected.quantities)
    quantity = first_rows(everything, most)
    report, found, drawn = surveyed(
        request, selected, quantity, density_of if has_densities else None
    )

    def label_of(name: str) -> str:
        return glossary.of(name, report.dimensions)

    items = [
        _Item(label_of(name), seats[name], Mark(found[row], row=row, density=drawn[row]))
        for row, name in enumerate(report["name"].tolist())
    ]
    items, legend = _coloured(_with_spare_as_colour(items) if request.x else items)
    builder = _Panels(request, label_of, len({item.seat.variable for item in items}) > 1)
    groups = builder.groups(items)[:MOST_PANELS]
    panels = [builder.panel(group, items) for group in groups]
    return Picture(report, panels, legend, left_out(everything.size - sum(map(len, groups))))


def _with_spare_as_colour(items: list[_Item]) -> list[_Item]:
    """Along a dimension, the first that is left over takes the colours, and any more the panels."""
    if not all(item.seat.rest and "color" not in item.seat.roles for item in items):
        return items
    seats = (item.seat for item in items)
    moved = (s._replace(roles=s.roles | {"color": s.rest[0]}, rest=s.rest[1:]) for s in seats)
    return [item._replace(seat=seat) for item, seat in zip(items, moved, strict=True)]


def _coloured(items: list[_Item]) -> tuple[list[_Item], Legend]:
    if "color" not in items[0].seat.roles:
        return items, Legend()
    levels = in_order([item.seat.roles["color"] for item in items])[:MOST_COLOURS]
    colours = {level.text: colour for colour, level in enumerate(levels)}
    kept = [
        item._replace(mark=item.mark._replace(colour=colours[text]))
        for item in items
        if (text := item.seat.roles["color"].text) in colours
    ]
    are_ordered = len(levels) > 2 and all(np.isfinite(as_number(level.label)) for level in levels)
    return kept, Legend(list(colours), levels[0].heading, are_ordered)


def _grouped(items: Iterable[_Item], key: Callable[[_Item], K]) -> dict[K, list[_Item]]:
    groups: dict[K, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


class _Panels:
    def __init__(
        self, request: Plot, label_of: Callable[[str], str], names_variables: bool
    ) -> None:
        self._request, self._label_of, self._names_variables = request, label_of, names_variables
        self._differences = _differences([*request.let, *request.quantities])

    def groups(self, items: list[_Item]) -> list[list[_Item]]:
        """The items of each panel. Bars need an axis of their own, so they take a panel each."""
        if "facet" in items[0].seat.roles:
            facets = in_order([item.seat.roles["facet"] for item in items])
            order = {level.text: place for place, level in enumerate(facets)}
            items = sorted(items, key=lambda item: order[item.seat.roles["facet"].text])
        groups: list[list[_Item]] = []
        for same_scale in _grouped(items, self._scale).values():
            for group in _grouped(same_scale, self._title).values():
                is_bars = all(item.mark.density and item.mark.density.is_bars for item in group)
                groups += _grouped(group, self._place).values() if is_bars else [group]
        return groups

    def _scale(self, item: _Item) -> str:
        if self._request.x:
            return item.seat.variable
        return item.seat.scale if self._request.kind == "density" else ""

    def _title(self, item: _Item) -> str:
        roles = item.seat.roles
        levels = [roles["facet"]] if "facet" in roles else []
        return _described([*levels, *(item.seat.rest if self._request.x else ())])

    def _place(self, item: _Item) -> str:
        """A row goes by its name, less whatever the axis, the legend or the title says of it."""
        seat, glossary = item.seat, self._request.glossary
        if not seat.roles:
            is_on_axis = seat.rest and glossary.exact(seat.variable) and not self._names_variables
            return _described(seat.rest) if is_on_axis else item.label
        variable, rest = self._label_of(seat.variable), _described(seat.rest)
        is_said = any(level.element for level in seat.rest)
        is_named = self._names_variables and self._request.kind != "density" and not is_said
        return ", ".join(
            dict.fromkeys(filter(None, [variable if is_named or not rest else "", rest]))
        )

    def panel(self, group: list[_Item], items: list[_Item]) -> Panel:
        first, scales = group[0], {item.seat.scale for item in group}
        value = self._label_of(first.seat.scale) if len(scales) == 1 else ""
        is_difference = any({i.seat.variable, i.seat.scale} & self._differences for i in group)
        panel = Panel(None, self._title(first), scale=self._scale(first), lines=[0] * is_difference)
        alike = [item for item in items if self._scale(item) == panel.scale]
        if self._request.x:
            value = self._label_of(first.seat.variable) or _ANY_VALUE
            content = self._along(group, alike)
            return panel._replace(
                content=content, xlabel=first.seat.roles["x"].heading, ylabel=value
            )
        if self._request.kind != "density" or len(set(map(self._place, group))) > 1:
            # Facets of a dimension have the same rows, so that they can be read across.
            places = list(_grouped(alike if first.seat.variable else group, self._place))
            marks = [item.mark._replace(place=places.index(self._place(item))) for item in group]
            return panel._replace(content=Rows(marks, places), xlabel=value or _ANY_VALUE)
        if not first.seat.roles:
            value = first.label
        elif first.seat.rest:
            rest = [level for level in first.seat.rest if level.described != value]
            panel = panel._replace(title=", ".join(filter(None, [panel.title, _described(rest)])))
        return curves_panel([item.mark for item in group], value or _ANY_VALUE, panel)

    def _along(self, group: list[_Item], alike: list[_Item]) -> Content:
        """Panels on one scale have the same places, even where some are empty."""
        levels = in_order([item.seat.roles["x"] for item in alike])
        positions, is_dates = (None, False) if self._request.kind else _positions(levels)
        if positions is not None:
            order = np.argsort(positions, kind="stable")
            levels, positions = [levels[n] for n in order], positions[order]
        places = {level.text: place for place, level in enumerate(levels)}
        marks = [item.mark._replace(place=places[item.seat.roles["x"].text]) for item in group]
        marks.sort(key=lambda mark: mark.place)
        if positions is None:
            return Points(marks, list(places))
        return Ribbons(marks, list(places), positions, is_dates)


def curves_panel(marks: Sequence[Mark], value: str, panel: Panel) -> Panel:
    kinds = {"Probability" if m.density.is_bars else "Density" for m in marks if m.density}
    height = " or ".join(sorted(kinds)).capitalize()
    return panel._replace(content=Curves(marks) if kinds else None, xlabel=value, ylabel=height)


def _described(levels: Sequence[Level]) -> str:
    return ", ".join(level.described for level in levels)


def _positions(levels: Sequence[Level]) -> tuple[Floats | None, bool]:
    """Where numbers or dates stand on an axis, and whether they are dates."""
    texts = [level.text for level in levels]
    if len(texts) < 3:
        return None, False
    if all(map(DATE.fullmatch, texts)):
        with suppress(ValueError):  # such as the season 2019-20
            dates = np.array([_TIME_ZONE.sub(r"\1", text) for text in texts], "datetime64[ms]")
            return dates.astype(float) / 1000, True
    counts = [str(n + 1) for n in range(min(len(texts), _MOST_CATEGORIES))]
    are_categories = texts == counts and not levels[0].is_predictor
    if are_categories or not all(level.is_number for level in levels):
        return None, False
    return np.array(texts, float), False


def _differences(typed: Iterable[str]) -> set[str]:
    """The expressions, and the names for them, that take one quantity from another."""
    found = set()
    for text in typed:
        with suppress(PostsumError):  # a pattern, or a column's odd name
            _, body, target = parse(text)
            if body.operators == ("-",) and all(side.kind != "number" for side in body.children):
                found.add(target.value if target else text.strip())
    return found

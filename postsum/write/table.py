"""The table for a terminal. Nothing is ever cut: columns that do not fit go in a further panel."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from postsum.fields import Field, Kind
from postsum.options import Style
from postsum.report import Report
from postsum.text import printable
from postsum.write.display import Display, Shown, bracketed
from postsum.write.notes import breached_checks, notes_for
from postsum.write.terminal import bars, padded, painted, width_of, wrapped

MARK = "!"
_LEADERS = {Kind.END: Kind.ESTIMATE, Kind.BOUND: Kind.PROBABILITY}
_STATUS_ROLES = {"fail": "fail", "warn": "doubt", "pass": "pass", "skipped": "dim"}
_ROOM_FOR_FIGURES = 30


class _Column(NamedTuple):
    """`lines` are two of heading and one for each row, all padded to `width`."""

    field: Field
    lines: list[str]
    width: int


def render_table(report: Report, style: Style) -> str:
    display = Display(report, style)
    names, *columns = (_column(shown, style) for shown in display.table())
    if (shapes := report.histograms) is not None:
        sketches = [bars(shape, max(shape), style) for shape in shapes.tolist()]
        sketch = _Column(Field(Kind.TEXT, ""), ["", "", *sketches], shapes.shape[1])
        columns += [sketch] * _fits([*columns, sketch], style.width - names.width, 2)
    is_beside, panels = _layout(names, columns, style.width)
    room, lines = style.width - names.width * is_beside, []
    for panel in panels:
        lines += [*_panel_lines(names, panel, 2 if _fits(panel, room, 2) else 1, is_beside), ""]
    for finding in breached_checks(report):
        lines += wrapped(printable(finding), style.width, "- ")
    if display.legend():
        legend = wrapped(display.legend() + ".", style.width, f"{MARK} ")
        lines += [painted(line, "doubt", style) for line in legend]
    for note in notes_for(display):
        lines += [painted(line, "dim", style) for line in wrapped(printable(note), style.width)]
    return "\n".join(lines) + "\n"


def _column(column: Shown, style: Style) -> _Column:
    cells, marked = column.parts[0], column.marked
    above, _, below = printable(column.field.heading or column.name).rpartition("_")
    heading = (above, below) if below else ("", above + "_")
    if column.is_text:
        cells = [
            printable(cell) + (f" {MARK}" if row in marked else "")
            for row, cell in enumerate(cells)
        ]
        width = max(map(width_of, [*heading, *cells]))
        lines = [padded(text, width) for text in (*heading, *cells)]
    else:
        cells = _intervals(column) if column.parts[1:] else _decimals_aligned(cells, marked)
        width = max(len(cells[0]), *map(len, heading))
        lines = [text.rjust(width) for text in (*heading, *cells)]
    if style.colour:
        roles = dict.fromkeys(marked, "doubt")
        if column.field.kind is Kind.STATUS:
            roles = {row: _STATUS_ROLES[status] for row, status in enumerate(column.parts[0])}
        for row, role in {-2: "bold", -1: "bold", **roles}.items():
            lines[row + 2] = painted(lines[row + 2], role, style)
    return _Column(column.field, lines, width)


def _intervals(column: Shown) -> list[str]:
    ends = (_decimals_aligned(part, set()) for part in column.parts)
    cells = list(map(bracketed, zip(*ends, strict=True)))
    tail = " " * bool(column.marked)
    cells = [cell + (MARK if row in column.marked else tail) for row, cell in enumerate(cells)]
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def _decimals_aligned(cells: list[str], marked: set[int]) -> list[str]:
    """A count such as `0 of 4000` has no decimal point, and stands flush right."""
    parts = [cell.partition("e" if "e" in cell and "." not in cell else ".") for cell in cells]
    tails = [mark + rest + MARK * (row in marked) for row, (_, mark, rest) in enumerate(parts)]
    right = max(map(len, tails))
    aligned = [
        whole + (tail if " " in whole else tail.ljust(right))
        for (whole, _, _), tail in zip(parts, tails, strict=True)
    ]
    width = max(map(len, aligned))
    return [cell.rjust(width) for cell in aligned]


def _fits(columns: Sequence[_Column], room: int, gap: int = 1) -> bool:
    return sum(column.width + gap for column in columns) <= room


def _layout(names: _Column, columns: list[_Column], width: int) -> tuple[bool, list[list[_Column]]]:
    """Whether the names stand beside their figures, and the panels.

    Names go above their figures to keep an estimate with its interval, or to spare a third panel.
    """
    units, room = _units(columns), width - names.width
    beside, above = _panels(units, room), _panels(units, width)
    is_whole = all(_fits(unit, room) or not _fits(unit, width) for unit in units)
    is_compact = len(beside) <= max(2, len(above))
    has_room = len(beside) == 1 or names.width <= max(width - _ROOM_FOR_FIGURES, width // 2)
    is_beside = is_whole and is_compact and has_room and all(_fits(p, room) for p in beside)
    return is_beside, beside if is_beside else above


def _units(columns: list[_Column]) -> list[list[_Column]]:
    """The runs that stay together: an estimate up to its interval, a share up to its bounds."""
    kinds = [column.field.kind for column in columns]
    starts = set(range(len(kinds) + 1))
    for place, kind in enumerate(kinds):
        leaders = [n for n in range(place) if kinds[n] is _LEADERS.get(kind)]
        first = leaders[-1] if leaders else kinds.index(kind)
        if kind in _LEADERS:
            starts -= set(range(first + 1, place + 1))
    return [columns[start:end] for start, end in pairwise(sorted(starts))]


def _panels(units: list[list[_Column]], room: int) -> list[list[_Column]]:
    """As few as fit. Two are parted where a field suggests it."""
    units = [part for u in units for part in ([u] if _fits(u, room) else [[c] for c in u])]
    panels: list[list[_Column]] = [[]]
    for unit in units:
        if panels[-1] and not _fits([*panels[-1], *unit], room):
            panels.append([])
        panels[-1] += unit
    for start in range(len(units) - 1, 0, -1) if len(panels) == 2 else ():
        halves = [[c for unit in half for c in unit] for half in (units[:start], units[start:])]
        if halves[1][0].field.starts_panel and all(_fits(half, room) for half in halves):
            return halves
    return panels


def _panel_lines(names: _Column, panel: list[_Column], gap: int, is_beside: bool) -> list[str]:
    """A name too long to share a line stands above its figures."""
    space = " " * gap
    rows = (
        [space.join(cells) for cells in zip(*(c.lines for c in panel), strict=True)]
        if panel
        else [""] * len(names.lines)
    )
    if is_beside:
        lines = [name + space + row for name, row in zip(names.lines, rows, strict=True)]
    else:
        above = [[], [], *([name] for name in names.lines[2:])]
        lines = [
            line for name, row in zip(above, rows, strict=True) for line in (*name, space + row)
        ]
    return [line.rstrip() for line in lines[not lines[0].strip() :]]

"""The table for a terminal. Nothing is ever cut: columns that do not fit go in a further panel."""

from typing import NamedTuple

from postsum.fields import Kind
from postsum.options import Style
from postsum.report import Report
from postsum.text import printable
from postsum.write.display import Display
from postsum.write.notes import breached_checks, notes_for
from postsum.write.terminal import bars, padded, painted, width_of, wrapped

MARK = "!"
_STATUS_ROLES = {"fail": "fail", "warn": "doubt", "pass": "pass", "skipped": "dim"}


class _Column(NamedTuple):
    """`lines` are two of heading and one for each row, all padded to `width`."""

    starts_panel: bool
    lines: list[str]
    width: int


def render_table(report: Report, style: Style) -> str:
    display = Display(report, style)
    marks = display.marks()
    names, *columns = (_column(display, field, marks[field], style) for field in display.shown)
    lines = []
    for panel, gap in _panels(names, columns, report, style):
        lines += [*_panel_lines(names, panel, gap, style), ""]
    for finding in breached_checks(report):
        lines += wrapped(printable(finding), style.width, "- ")
    if display.legend():
        legend = wrapped(display.legend() + ".", style.width, f"{MARK} ")
        lines += [painted(line, "doubt", style) for line in legend]
    for note in notes_for(display):
        lines += [painted(line, "dim", style) for line in wrapped(printable(note), style.width)]
    return "\n".join(lines) + "\n"


def _column(display: Display, field: str, marked: set[int], style: Style) -> _Column:
    cells, column = display.cells[field], display.report.columns[field]
    above, _, below = printable(column.field.heading or field).rpartition("_")
    heading = (above, below) if below else ("", above + "_")
    if column.is_text:
        cells = [
            printable(cell) + (f" {MARK}" if row in marked else "")
            for row, cell in enumerate(cells)
        ]
        width = max(map(width_of, [*heading, *cells]))
        lines = [padded(text, width) for text in (*heading, *cells)]
    else:
        cells = _decimals_aligned(cells, marked)
        width = max(len(cells[0]), *map(len, heading))
        lines = [text.rjust(width) for text in (*heading, *cells)]
    if style.colour:
        roles = dict.fromkeys(marked, "doubt")
        if column.field.kind is Kind.STATUS:
            roles = {row: _STATUS_ROLES[status] for row, status in enumerate(display.cells[field])}
        for row, role in {-2: "bold", -1: "bold", **roles}.items():
            lines[row + 2] = painted(lines[row + 2], role, style)
    return _Column(column.field.starts_panel, lines, width)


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


def _panels(
    names: _Column, columns: list[_Column], report: Report, style: Style
) -> list[tuple[list[_Column], int]]:
    """Groups of columns that fit beside the names, each with the gap between its columns."""
    room = style.width - (names.width if _has_room_for(names, style) else 0)

    def fits(group: list[_Column], gap: int) -> bool:
        return sum(column.width + gap for column in group) <= room

    if (shapes := report.histograms) is not None:
        sketches = [bars(shape, max(shape), style) for shape in shapes.tolist()]
        sketch = _Column(False, ["", "", *sketches], shapes.shape[1])
        columns = [*columns, sketch] if fits([*columns, sketch], 2) else columns
    if fits(columns, 1):
        return [(columns, 2 if fits(columns, 2) else 1)]
    for start in reversed([n for n, column in enumerate(columns) if column.starts_panel]):
        if start and fits(columns[:start], 2) and fits(columns[start:], 2):
            return [(columns[:start], 2), (columns[start:], 2)]
    groups: list[list[_Column]] = [[]]
    for column in columns:
        if groups[-1] and not fits([*groups[-1], column], 2):
            groups.append([])
        groups[-1].append(column)
    return [(group, 2) for group in groups]


def _has_room_for(names: _Column, style: Style) -> bool:
    return names.width <= max(style.width - 30, style.width // 2)


def _panel_lines(names: _Column, panel: list[_Column], gap: int, style: Style) -> list[str]:
    """A name too long to share a line stands above its figures."""
    space = " " * gap
    rows = (
        [space.join(cells) for cells in zip(*(c.lines for c in panel), strict=True)]
        if panel
        else [""] * len(names.lines)
    )
    if _has_room_for(names, style):
        lines = [name + space + row for name, row in zip(names.lines, rows, strict=True)]
    else:
        above = [[], [], *([name] for name in names.lines[2:])]
        lines = [
            line for name, row in zip(above, rows, strict=True) for line in (*name, space + row)
        ]
    return [line.rstrip() for line in lines[not lines[0].strip() :]]

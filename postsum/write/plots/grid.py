"""Where each panel of a figure goes, and how much room it needs."""

from collections import Counter
from typing import NamedTuple

from postsum.analyses.pictures.picture import (
    Content,
    Picture,
    Points,
    Ribbons,
    Rows,
    Traces,
)
from postsum.write.plots.look import LETTER, LINE, RowHeights

PAGE = 6.5  # the width of a page's text, in inches
_NARROWEST, _WIDEST = 1.8, 14  # of a panel


class Grid(NamedTuple):
    """Each panel's row and column, and in inches each row's height and the width of them all."""

    cells: list[tuple[int, int]]
    heights: list[float]
    width: float
    across: int
    wide: frozenset[int] = frozenset()  # the rows that a single panel fills


def grid_for(picture: Picture) -> Grid:
    """An array's rows fill the width, unless they are one of several facets."""
    if cells := [panel.cell for panel in picture.panels if panel.cell]:
        side = cells[-1][0] + 1
        width = max(min(PAGE, 2.3 * side), 1.35 * side)
        return Grid(cells, [width / side] * side, width, side)
    contents, scales = [p.content for p in picture.panels], Counter(p.scale for p in picture.panels)
    fills = [isinstance(p.content, Rows) and scales[p.scale] == 1 for p in picture.panels]
    needed = max(map(_width_needed, contents))
    across = _across(max(fills.count(False), 1), needed)
    width = max(PAGE if across > 1 else 4.5, min(needed, _WIDEST) * across, PAGE * any(fills))
    row, column, wide, heights = -1, across, set(), []
    for content, is_filling in zip(contents, fills, strict=True):
        if is_filling or column >= across:
            row, column = row + 1, 0
            heights.append(3.0 if len(contents) == 1 else 2.4 if len(contents) == across else 1.9)
        cells.append((row, column))
        column += across if is_filling else 1
        if isinstance(content, Rows):
            own = RowHeights.of(content).pitch * len(content.places) + 0.65 + 0.2 * (not is_filling)
            heights[row] = own if is_filling or column == 1 else max(heights[row], own)
        wide |= {row} if is_filling else set()
    labels = max(_height_of_labels(content, width / across) for content in contents)
    return Grid(cells, [height + labels for height in heights], width, across, frozenset(wide))


def _width_needed(content: Content | None) -> float:
    if isinstance(content, Points):
        return max(_NARROWEST, 0.7 + 0.15 * len(content.places) + 0.06 * len(content.marks))
    if isinstance(content, Traces):
        return PAGE * 0.6
    return PAGE / 3 if isinstance(content, Rows | Ribbons) else _NARROWEST


def _across(count: int, needed: float) -> int:
    """As many as fit on a page, or more where the figure would grow too tall."""
    most = max(int(PAGE // needed), round((count / 1.2 * _NARROWEST / needed) ** 0.5), 1)
    down = -(-count // most)
    return -(-count // down)


def _height_of_labels(content: Content | None, width: float) -> float:
    """Levels that do not fit side by side are wrapped or slanted."""
    if not isinstance(content, Points) or sum(map(len, content.places)) * LETTER < width - 1:
        return 0
    longest = max(map(len, content.places))
    return min(
        0.7 * LETTER * min(longest, 60), LINE * longest * LETTER * len(content.places) / width
    )

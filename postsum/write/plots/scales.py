"""The range of values that each panel shows, which is the same for all panels on one scale."""

from typing import Any, NamedTuple

import numpy as np

from postsum.analyses.pictures.picture import (
    Content,
    Curves,
    Panel,
    Picture,
    Points,
    Replicates,
    Ribbons,
    Rows,
    Scatter,
    Traces,
)
from postsum.arrays import Floats

# Between ticks, in each of NumPy's units of time.
_DATE_STEPS: dict[Any, tuple[int, ...]] = {
    "Y": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000),
    "M": (1, 2, 3, 6, 12, 24),
    "D": (1, 2, 7, 14, 28, 56),
    "m": (1, 5, 15, 30, 60, 180, 360, 720, 1440, 2880),
    "s": (1, 5, 15, 30, 60, 120),
}


class Scale(NamedTuple):
    """`lines` are the panel's own, and zero wherever estimates lie on both sides of it."""

    low: float
    high: float
    lines: tuple[float, ...] = ()
    rope: tuple[float, float] | None = None
    is_whole: bool = False


def _values(content: Content | None) -> Floats:
    match content:
        case Curves() | Rows() | Points() | Ribbons():
            parts = [np.ravel([mark.estimate for mark in content.marks])]
            parts += [mark.density.x for mark in content.marks if mark.density]
            if isinstance(content, Points) and content.observed is not None:
                parts += [content.observed, np.zeros(1)]
            return np.concatenate(parts)
        case Traces():
            return np.concatenate([ends for chain in content.chains for ends in chain[1:]])
        case Replicates() | Scatter():
            return content.x
    return np.empty(0)


def _is_whole(content: Content | None) -> bool:
    if not isinstance(content, Curves):
        return isinstance(content, Points) and content.observed is not None
    densities = [mark.density for mark in content.marks if mark.density]
    return all(found.is_bars and not np.any(found.x % 1) for found in densities)


def scales_of(picture: Picture) -> list[Scale]:
    ends: dict[str, list[float]] = {}
    for panel in picture.panels:
        values = np.append(_values(panel.content), [*panel.lines, *(picture.rope or ())])
        if len(values := values[np.isfinite(values)]):
            ends.setdefault(panel.scale, []).extend([float(values.min()), float(values.max())])

    def scale(panel: Panel) -> Scale:
        low, high = min(own := ends.get(panel.scale, [0.0])), max(own)
        has_estimates = isinstance(panel.content, Curves | Rows | Points | Ribbons)
        zero = [0.0] * (has_estimates and low < 0 < high and panel.cell is None)
        lines = tuple(dict.fromkeys([*panel.lines, *zero]))
        return Scale(low, high, lines, picture.rope, _is_whole(panel.content))

    return list(map(scale, picture.panels))


def date_ticks(seconds: Floats, letters: float) -> list[tuple[float, str]]:
    """On round dates, with as many labels as fit in a line of so many letters."""
    first, last = (np.datetime64(round(1000 * end), "ms") for end in seconds[[0, -1]].tolist())
    for unit in _DATE_STEPS:
        start, end = (int(date.astype(f"datetime64[{unit}]").astype(int)) for date in (first, last))
        start += bool(np.datetime64(start, unit) < first)
        if end - start >= 2:
            break
    most = max(letters // (len(str(np.datetime64(start, unit))) + 4), 3)
    steps = _DATE_STEPS[unit]
    step = next((step for step in steps if (end - start) / step < most), steps[-1])
    if unit != "D" and start + -start % step + step <= end:  # weeks run from the first day
        start += -start % step
    dates = [np.datetime64(count, unit) for count in range(start, end + 1, step)]
    return [
        (float(date.astype("datetime64[s]").astype(float)), str(date).replace("T", " "))
        for date in dates
    ]

"""The columns of an exact table that are the axes of a grid."""

import numpy as np

from postsum.draws.draws import Draws
from postsum.draws.names import is_reported
from postsum.statistics.grids import GridAxis


def grid_axes(draws: Draws) -> dict[str, GridAxis]:
    """Of the columns that were read: the first, and any other whose values recur equally often."""
    if not draws.exact or draws.weights is None:
        return {}
    names = draws.names.all
    reported = [column for column, name in enumerate(names) if is_reported(name)]
    read = {c: names[c] for c in sorted(draws.loaded) if is_reported(names[c])}
    axes = {}
    for column, name in read.items():
        values = draws.column_at(column)
        is_first = column == reported[0]
        if is_first and column in draws.text_columns:
            return {}  # its rows are named hypotheses
        if is_first and reported[1:] and np.array_equal(values, np.arange(1, draws.count + 1)):
            del reported[0]  # row numbers
            continue
        counts = np.unique(values, return_counts=True)[1]
        if (is_first or counts.min() == counts.max() > 1) and column not in draws.text_columns:
            axes[name] = GridAxis.of(values, draws.weights)
    return axes

"""The row of totals that a spreadsheet has beneath a table of hypotheses."""

import re

import numpy as np

from postsum.draws.decisions import Decisions, Dropped
from postsum.errors import PostsumError
from postsum.read.parts import Cells, Reading

_TOTAL = re.compile(
    r"\W*((grand |column )?totals?e?s?|sums?|summe|summa|somme|suma|som|gesamt|totaal|Σ|∑)\W*", re.I
)
_ROUNDING = 0.02


def without_totals(cells: Cells, label: str, reading: Reading) -> Cells:
    """A last row that sums a column is totals if it is called so, or has no name or a gap."""
    if (length := cells.store.length) < 3:
        return cells
    words, sums, gaps, numbers = [], 0, 0, 0
    for column in range(cells.store.width):
        values = cells.column(column)
        above, last = values[:-1], values[-1]
        gaps += bool(np.isnan(last) and not np.isnan(above).any())
        if column in cells.text:
            words += reading.labels(cells, column, values[-1:])
            continue
        numbers += 1
        is_sum = np.isclose(above.sum(), last, rtol=_ROUNDING, atol=0)
        sums += bool(is_sum and np.count_nonzero(above) > 1)
    if sums and (gaps or any(map(_TOTAL.fullmatch, words))):
        dropped = Decisions(dropped=(Dropped(label, "totals row", 1),))
        kept = cells.between(0, length - 1, reading.workspace)
        return kept._replace(decisions=cells.decisions | dropped)
    if words and sums == numbers > 1:
        raise PostsumError(
            f"The last row of {label} is the sum of the others, so it could be their totals.",
            "Remove it, or call it Total. If it is a hypothesis, move it up.",
        )
    return cells

"""A picture: panels of typed content, with every text already as people will read it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Bools, Floats
from postsum.report import Report

MOST_PANELS = MOST_COLOURS = 36
MOST_CHAINS = 8


class Density(NamedTuple):
    """The density at each point of a curve, or the probability of each value if `is_bars`."""

    x: Floats
    y: Floats
    is_bars: bool

    def relative(self, points: Floats | float) -> Floats:
        """Its height as a share of its peak's, which cannot overflow."""
        return np.asarray(np.interp(points, self.x, self.y / (self.y.max() or 1), 0, 0))


class Estimate(NamedTuple):
    """The inner interval is the middle 50%. What is not finite is NaN."""

    lower: float
    inner_lower: float
    median: float
    inner_upper: float
    upper: float


class Mark(NamedTuple):
    """An estimate, at one of its panel's places and in one of the legend's colours.

    `row` is its row of the report, if it has one.
    """

    estimate: Estimate
    place: int = 0
    colour: int = 0
    row: int | None = None
    density: Density | None = None


class Curves(NamedTuple):
    """Densities on one baseline."""

    marks: Sequence[Mark]


class Rows(NamedTuple):
    """Estimates one beneath another, each with its density if it has one."""

    marks: Sequence[Mark]
    places: Sequence[str]


class Points(NamedTuple):
    """Estimates side by side, over a bar for what was `observed` at each place."""

    marks: Sequence[Mark]
    places: Sequence[str]
    observed: Floats | None = None


class Ribbons(NamedTuple):
    """Estimates along rising `positions`, which for dates are seconds from 1970."""

    marks: Sequence[Mark]
    places: Sequence[str]
    positions: Floats
    is_dates: bool


class Trace(NamedTuple):
    """One chain, as the least and the greatest draw in each stretch of iterations."""

    iterations: Floats
    lows: Floats
    highs: Floats


class Traces(NamedTuple):
    chains: Sequence[Trace]
    names: Sequence[str]
    divergences: Floats  # iterations


class Ranks(NamedTuple):
    counts: Floats  # `(chain, bin)`, as multiples of the even count
    names: Sequence[str]


class Replicates(NamedTuple):
    """Densities at the same points."""

    x: Floats
    observed: Floats
    replicated: Floats


class Scatter(NamedTuple):
    x: Floats
    y: Floats
    is_divergent: Bools


Content = Curves | Rows | Points | Ribbons | Traces | Ranks | Replicates | Scatter


class Panel(NamedTuple):
    """Without `content` there is nothing to draw.

    Panels with the same `scale` share the axis of their values, which always shows the `lines`.
    """

    content: Content | None
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    scale: str = ""
    lines: Sequence[float] = ()
    cell: tuple[int, int] | None = None  # its row and column, where they have a meaning


class Legend(NamedTuple):
    """A name for each colour. Colours that `are_ordered` run from dark to light."""

    names: Sequence[str] = ()
    title: str = ""
    are_ordered: bool = False


class Picture(NamedTuple):
    """`size` is in inches."""

    report: Report
    panels: Sequence[Panel]
    legend: Legend = Legend()
    notes: Sequence[str] = ()
    title: str = ""
    rope: tuple[float, float] | None = None
    size: tuple[float, float] | None = None
    has_caption: bool = True

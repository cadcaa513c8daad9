"""What every kind of plot starts from: a report on its rows, and their estimates and densities."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from postsum.analyses.pictures.picture import Density, Estimate
from postsum.analyses.tabulate import (
    INTERVAL,
    basis_of,
    columns_of,
    diagnosed_report,
    interval_fields,
    interval_figures,
    measures_of,
    survey,
)
from postsum.arrays import Array
from postsum.commands import Plot
from postsum.engine.block import Block
from postsum.engine.intervals import interval_name
from postsum.expressions.quantity import Quantity
from postsum.fields import FIELDS, Field, quantile
from postsum.quantities.selection import Selected
from postsum.report import Report
from postsum.statistics import density, peaks

CURVE_POINTS = 256
_MOST_BARS = 60
_NARROWEST = 1e-300  # the density of anything narrower is past the range of a float


class Surveyed(NamedTuple):
    """`drawn` has a thing to draw for each row, or None."""

    report: Report
    estimates: list[Estimate]
    drawn: Array


def estimate_fields(request: Plot) -> dict[str, Field]:
    """In the order of an `Estimate`."""
    ends = interval_fields(request.level, request.method)
    inner = {"q25": quantile(0.25), "median": FIELDS["median"], "q75": quantile(0.75)}
    return {"lower": ends["lower"], **inner, "upper": ends["upper"]}


def estimates_in(figures: Mapping[str, Array], request: Plot) -> list[Estimate]:
    table = np.column_stack([figures[name] for name in estimate_fields(request)])
    return [Estimate(*row) for row in np.where(np.isfinite(table), table, np.nan).tolist()]


def surveyed(
    request: Plot,
    selected: Selected,
    quantity: Quantity,
    draw: Callable[[Block, int], object] | None = None,
) -> Surveyed:
    def each_row(block: Block) -> Array:
        rows = range(block.rows)
        drawn = (draw(block, row) if draw and not block.has_nan[row] else None for row in rows)
        return np.fromiter(drawn, object, block.rows)

    draws, ends = selected.draws, interval_fields(request.level, request.method)
    fields = {"median": FIELDS["median"]} | {name: ends[name] for name in INTERVAL}
    measures = measures_of(fields | estimate_fields(request)) | {"drawn": each_row}
    figures = survey(draws, quantity, measures, request)
    figures |= interval_figures(quantity.size, request.level, request.method)
    columns = columns_of(fields, figures, basis_of(figures, draws.exact))
    report = diagnosed_report(request, selected, quantity.names(), columns, figures)
    report.intervals = [interval_name(request.level, request.method)] * quantity.size
    report.landmarks = [*request.line, *(request.rope or ())]
    return Surveyed(report, estimates_in(figures, request), figures["drawn"])


def first_rows(quantity: Quantity, most: int) -> Quantity:
    return quantity.only(np.arange(min(most, quantity.size)))


def left_out(count: int) -> list[str]:
    noun = "quantity" if count == 1 else "quantities"
    return [f"Left out {count:,} more {noun}; select fewer to see the rest."] * bool(count)


def density_of(block: Block, row: int) -> Density | None:
    is_finite = np.isfinite(block.sample.values[row])
    if not is_finite.any():
        return None
    is_whole_block = block.rows == 1 and is_finite.all()  # then its sort is at hand
    sample = block.sample if is_whole_block else block.sample.where(row, is_finite)
    if peaks.is_discrete(sample)[0] and sample.distinct[0] <= _MOST_BARS:
        return Density(*peaks.value_shares(sample, 0), is_bars=True)
    (low,), (high,) = density.visible_range(sample)
    if not _NARROWEST < high - low < np.inf:
        return Density(np.array([low]), np.ones(1), is_bars=True)
    shares = density.smooth_curve(sample, low, high, CURVE_POINTS)
    heights = shares * CURVE_POINTS / (high - low)
    return Density(np.linspace(low, high, CURVE_POINTS), heights, is_bars=False)


def evenly_drawn(weights: Array | None, total: int, count: int) -> Array:
    """Draws from all along the chains, each as often as its weight deserves."""
    count = min(count, total)
    shares = (np.arange(count) + 0.5) / count
    if weights is None:
        return (shares * total).astype(np.intp)
    return np.minimum(np.searchsorted(np.cumsum(weights), shares), total - 1)

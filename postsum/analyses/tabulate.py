"""A report with a row for each row of a quantity: the part that most commands share."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from postsum.arrays import Array, Floats
from postsum.commands import Estimating, Reporting, Request
from postsum.draws.draws import Draws
from postsum.draws.names import array_of, element_name
from postsum.draws.several import PairedDraws
from postsum.engine import intervals
from postsum.engine.block import Block, Layout
from postsum.engine.diagnostics import measures_for
from postsum.engine.judge import Evidence
from postsum.engine.measure import Figures, measure
from postsum.engine.verdict import findings_for
from postsum.errors import chosen
from postsum.expressions.quantity import FIRST, Quantity, concatenated
from postsum.fields import FIELDS, Field, Kind, Measure, statistic_named
from postsum.options import source_of
from postsum.quantities.selection import Selected
from postsum.report import Basis, Clause, Column, Input, Note, Report, text_column
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.mixing import wilson_bounds
from postsum.text import listed

if TYPE_CHECKING:
    from postsum.analyses.pictures.picture import Picture

INTERVAL = ("lower", "upper", "level", "method")
CONVERGENCE = ("mcse_mean", "ess_bulk", "ess_tail", "rhat")
SUMMARY = ("mean", "median", "sd", *INTERVAL, *CONVERGENCE)
ESTIMATE = Clause("{name} has posterior median {median}{interval}")
_HISTOGRAM_BINS = 10
_LEAST_DECILE_RANGE = 1.5  # in SDs; a normal has 2.6, and only wild draws give less


class Outcome(NamedTuple):
    report: Report
    to_save: Draws | None = None
    picture: "Picture | None" = None


def interval_fields(level: float, method: str) -> dict[str, Field]:
    ends = chosen(intervals.METHODS, method, "--method")(level)
    return ends | {"level": FIELDS["level"], "method": FIELDS["method"]}


def fields_for(
    request: Reporting, usual: Sequence[str], own: Mapping[str, Field]
) -> dict[str, Field]:
    """The statistics to compute: those of --stats or else the usual, and those that rules name."""
    names = [*map(source_of, request.stats or usual), *request.gated_fields]
    return {name: field for name in names if (field := own.get(name) or statistic_named(name))}


def measures_of(fields: Mapping[str, Field], gated: Collection[str] = ()) -> dict[str, Measure]:
    """The fields, the Monte Carlo errors of those that are `gated`, and what diagnostics need.

    The diagnostics come first, so that the quantiles use the sort that the ranks need.
    """
    measures = measures_for([doubt for field in fields.values() for doubt in field.doubts])
    for name, field in fields.items():
        measures |= {name: field.measure} if field.measure else {}
        measures |= {f"error {name}": field.error} if field.error and name in gated else {}
    return measures | {"spread": _spread}


def _spread(block: Block) -> Floats:
    """A scale to round by, which a few wild draws do not inflate."""
    sample = block.sample
    robust = (sample.quantile(0.9) - sample.quantile(0.1)) / _LEAST_DECILE_RANGE
    return np.fmin(sample.sd, np.where(robust > 0, robust, np.nan))


def _histogram(block: Block) -> Floats:
    from postsum.statistics import density

    return density.histogram(block.sample, *density.visible_range(block.sample), _HISTOGRAM_BINS)


def survey(
    draws: Draws, quantity: Quantity, measures: Mapping[str, Measure], request: Request
) -> Figures:
    sketch = {"histogram": _histogram} if request.histograms else {}
    return measure(draws, quantity, {**measures, **sketch}, Layout.of(draws, request))


def basis_of(figures: Figures, exact: bool) -> Basis:
    """A constant is known as well as that many independent draws would show."""
    is_settled = figures["is_constant"] & (figures["shortest_chain"] >= FEWEST_PER_CHAIN)
    least = np.fmin(figures["ess_bulk"], figures["ess_tail"])
    least = np.where(is_settled & (not exact), figures["size"], least)
    return Basis(figures["spread"], figures["size"], figures["ess_bulk"], least)


def column_of(field: Field, values: Array, basis: Basis, error: Floats | None = None) -> Column:
    """Where no draw or every draw agrees, a share has no error, and Wilson's bounds stand in."""
    if error is None:
        return Column(field, values, basis)
    low, high = values - 2 * np.nan_to_num(error), values + 2 * np.nan_to_num(error)
    if field.kind is Kind.PROBABILITY:
        is_unanimous = np.isin(values, (0, 1)) & ~np.isnan(basis.least_ess)
        low, high = np.where(is_unanimous, wilson_bounds(values, basis.least_ess), (low, high))
    return Column(field, values, basis, (low, high))


def columns_of(fields: Mapping[str, Field], figures: Figures, basis: Basis) -> dict[str, Column]:
    return {
        name: column_of(field, figures[name], basis, figures.get(f"error {name}"))
        for name, field in fields.items()
    }


def plain_columns(**values: Array) -> dict[str, Column]:
    return {name: Column(FIELDS[name], column) for name, column in values.items()}


def interval_figures(count: int, level: float, method: str) -> Figures:
    return {"level": np.full(count, level), "method": text_column([method] * count)}


def input_of(draws: Draws, used: Sequence[int]) -> Input:
    """With the dimensions of the arrays that have any of the `used` columns."""
    if isinstance(draws, PairedDraws):
        return Input.of_fits({m.name: input_of(m.draws, m.draws.loaded) for m in draws.members})
    names, decisions = draws.names, draws.decisions
    columns = set(used if names.dimensions else ())
    return Input(
        files=draws.files,
        chains=len(draws.chain_lengths),
        draws=draws.count,
        warmup_dropped=draws.run.warmup_dropped,
        weighted=draws.log_weights is not None,
        independent=draws.run.independent,
        producer=decisions.producer or None,
        roles=dict(decisions.roles),
        dimensions={
            name: list(axes)
            for name, axes in names.dimensions.items()
            if not columns.isdisjoint(names.array_columns.get(name, ()))
        },
        dropped=[dropped._asdict() for dropped in decisions.dropped],
        left_out=dict(decisions.left_out),
        remarks=decisions.remarks,
    )


def new_report(
    request: Request, selected: Selected, names: Sequence[str], columns: dict[str, Column]
) -> Report:
    draws = selected.draws
    stored = [q.columns for q in selected.quantities if q.columns is not None]
    are_stored = 0 < len(stored) == len(selected.quantities)
    facts = input_of(draws, np.concatenate(stored).tolist() if are_stored else draws.loaded)
    columns = plain_columns(name=text_column(names)) | columns
    report = Report(request.command, facts, columns, exact=draws.exact)
    if request.label or request.labels is not None:
        report.dimensions = {**draws.names.dimensions, **_dimensions_of(selected.quantities)}
    if selected.left_out:
        report.details["text_variables"] = selected.left_out
        note = f"Left out as text: {listed(selected.left_out)} (see postsum prob)."
        report.notes.append(Note(note))
    return report


def _dimensions_of(quantities: Sequence[Quantity]) -> dict[str, list[str]]:
    """Of those whose rows are named as an array's elements, with a label for each dimension."""
    return {
        array: [dimension.name for dimension in quantity.shape.dimensions]
        for quantity in quantities
        if element_name(array := array_of(quantity.name(0)), quantity.shape.labels(FIRST)[0])
        == quantity.name(0)
    }


def diagnosed_report(
    request: Request,
    selected: Selected,
    names: Sequence[str],
    columns: dict[str, Column],
    figures: Figures,
    are_stored: bool = False,
    described: Quantity | None = None,
) -> Report:
    """With the findings on the rows' figures. Rows that `are_stored` need no second look.

    `described` has the rows, if they are not those that were selected.
    """
    if isinstance(request, Reporting) and request.tidy:
        from postsum.analyses.tidy import tidy_columns

        columns = tidy_columns(names, described or concatenated(selected.quantities)) | columns
    if of_data := {name for q in selected.quantities if q.is_fixed for name in q.names()}:
        varies = np.array([name not in of_data for name in names])
        figures = figures | {"is_constant": figures["is_constant"] & varies}
    report = new_report(request, selected, names, columns)
    evidence = Evidence(selected.draws, names, figures, request)
    report.findings = findings_for(evidence, selected.whole_fit, are_stored)
    report.histograms = figures.get("histogram")
    if request.skip_missing:
        report.add("missing", Column(FIELDS["missing"], figures["missing"], follows="name"))
    return report


def tabulate(
    request: Estimating,
    selected: Selected,
    quantity: Quantity,
    fields: Mapping[str, Field],
    are_stored: bool = True,
) -> Report:
    draws = selected.draws
    figures = survey(draws, quantity, measures_of(fields, request.gated_fields), request)
    figures |= interval_figures(quantity.size, request.level, request.method)
    basis = basis_of(figures, draws.exact)
    columns = columns_of(fields, figures, basis)
    report = diagnosed_report(
        request, selected, quantity.names(), columns, figures, are_stored, quantity
    )
    report.intervals = [intervals.interval_name(request.level, request.method)] * len(report)
    report.wording, report.basis = [ESTIMATE], basis
    return report


def summary_fields(request: Estimating) -> dict[str, Field]:
    return fields_for(request, SUMMARY, interval_fields(request.level, request.method))

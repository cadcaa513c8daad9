"""`prob`: the probability of events, with the magnitude beside the direction."""

from collections.abc import Mapping

import numpy as np

from postsum.analyses.probabilities import Probabilities
from postsum.analyses.tabulate import (
    INTERVAL,
    Outcome,
    column_of,
    columns_of,
    diagnosed_report,
    fields_for,
    interval_fields,
    interval_figures,
    measures_of,
    plain_columns,
)
from postsum.arrays import Ints
from postsum.commands import Prob
from postsum.draws.draws import Fit
from postsum.engine.diagnostics import measures_for
from postsum.engine.intervals import interval_name
from postsum.expressions.quantity import as_operand
from postsum.fields import FIELDS, Field
from postsum.report import Basis, Clause, Note, Report
from postsum.statistics.mixing import wilson_bounds


def prob(fit: Fit, request: Prob, prior_draws: Fit | None = None) -> Outcome:
    ends = interval_fields(request.level, request.method)
    magnitude_fields = fields_for(request, ("median", *INTERVAL), ends)
    posterior = Probabilities(fit, request)
    is_dropped = np.zeros(len(posterior.names), bool)
    is_dropped[posterior.events.optional] = ~(
        posterior.figures["count"][posterior.events.optional] > 0
    )
    rows = posterior.events.order[~is_dropped[posterior.events.order]]
    report = _report(posterior, rows, magnitude_fields, request)
    if request.given:
        _state_condition(report, request)
    if prior_draws is not None or request.prior_of:
        from postsum.analyses.bayes_factor import add_bayes_factors

        add_bayes_factors(report, rows, posterior, prior_draws, request)
    return Outcome(report)


def _report(
    found: Probabilities, rows: Ints, magnitude_fields: Mapping[str, Field], request: Prob
) -> Report:
    """The convergence of an event is that of its operands, and not of its magnitude."""
    measures, judged = measures_of(magnitude_fields, request.gated_fields), measures_for()
    beside = found.measure_beside(
        lambda event: event.magnitude, {n: m for n, m in measures.items() if n not in judged}
    )
    figures = {name: values[rows] for name, values in (found.figures | beside).items()}
    figures |= interval_figures(len(rows), request.level, request.method)
    ess, probability = found.effective_size()[rows], figures["probability"]
    basis = Basis(figures["spread"], figures["size"], ess, ess)
    lower, upper = wilson_bounds(probability, ess)

    columns = {"probability": column_of(FIELDS["probability"], probability, basis, figures["mcse"])}
    columns |= plain_columns(
        count=figures["count"],
        draws=figures["size"],
        mcse=figures["mcse"],
        probability_lower=lower,
        probability_upper=upper,
    )
    magnitudes = plain_columns(quantity=figures["name"])
    magnitudes |= columns_of(magnitude_fields, figures, basis)
    is_shown = any(figures["name"])
    columns |= {name: c if is_shown else c.shown_if(False) for name, c in magnitudes.items()}
    names = [found.names[row] for row in rows.tolist()]
    report = diagnosed_report(
        request, found.selected, names, columns, figures, described=found.indicators
    )
    report.intervals = [interval_name(request.level, request.method)] * len(rows)
    report.wording = [
        Clause("The posterior probability that {name} is {probability}"),
        Clause("{quantity} has median {median}{interval}", "median"),
    ]
    return report


def _state_condition(report: Report, request: Prob) -> None:
    given = request.given
    report.condition = " and ".join(map(as_operand, given) if given[1:] else given)
    report.details["given"] = report.condition
    share = f", which holds in {report['draws'].max():,.0f} of {report.input.draws:,}"
    is_known = not (np.isnan(report["probability"]).all() or report.input.fits)
    report.notes.append(Note(f"Given {report.condition}{share * is_known}."))

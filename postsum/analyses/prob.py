"""`prob`: the probability of events, with the magnitude beside the direction."""

from collections.abc import Sequence

import numpy as np

from postsum.analyses.probabilities import Probabilities
from postsum.analyses.tabulate import (
    interval_columns,
    new_report,
    plausible_share,
    within_two_errors,
)
from postsum.arrays import Array, Ints
from postsum.draws.draws import Fit
from postsum.engine import fields, intervals
from postsum.engine.fields import FIELDS
from postsum.engine.notices import notices_for
from postsum.errors import PostsumError, chosen
from postsum.expressions.quantity import as_operand
from postsum.options import Selection, Settings
from postsum.report import Report, text_column
from postsum.statistics.mixing import wilson_bounds


def prob(
    fit: Fit,
    selection: Selection,
    settings: Settings,
    given: Sequence[str] = (),
    classes: bool = False,
    prior: Fit | None = None,
) -> Report:
    chosen(intervals.METHODS, settings.method, "--method")
    posterior = Probabilities(fit, selection, settings, given, classes)
    is_dropped = np.zeros(len(posterior.names), bool)
    is_dropped[posterior.events.optional] = ~(
        posterior.figures["count"][posterior.events.optional] > 0
    )
    rows = posterior.events.order[~is_dropped[posterior.events.order]]
    report = _report(posterior, rows, settings)
    report.details |= (
        {"given": " and ".join(map(as_operand, given) if given[1:] else given)} if given else {}
    )
    if prior is not None:
        from postsum.analyses.bayes_factor import add_bayes_factors

        try:
            before = Probabilities(prior, selection, settings, given, classes)
        except PostsumError as error:
            message = f"In the prior draws: {error.message}"
            raise PostsumError(message, error.hint, error.excerpt) from None
        add_bayes_factors(report, rows, posterior, before, settings)
    return report


def _report(found: Probabilities, rows: Ints, settings: Settings) -> Report:
    interval = intervals.METHODS[settings.method](settings.level)
    wanted = {"median": FIELDS["median"], "ends": interval.ends, "spread": fields.spread}
    wanted |= {"is_multimodal": fields.is_multimodal} if interval.assumes_one_peak else {}
    if settings.errors_of & {"median", "lower", "upper"}:
        wanted |= {"mcse_median": FIELDS["mcse_median"], "errors": interval.errors}
    magnitudes = found.measure_beside(lambda event: event.magnitude, wanted)
    figures = {name: values[rows] for name, values in (found.figures | magnitudes).items()}
    size, probability = found.effective_size()[rows], figures["probability"]
    bounds = wilson_bounds(probability, size)
    names = [found.names[row] for row in rows.tolist()]
    columns: dict[str, Array] = {
        "name": text_column(names),
        "probability": probability,
        "count": figures["count"],
        "draws": figures["size"],
        "mcse": figures["mcse"],
        "probability_lower": bounds[0],
        "probability_upper": bounds[1],
        "quantity": figures["name"],
        "median": figures["median"],
    } | interval_columns(figures["ends"], settings.level, settings.method)
    columns |= {"missing": figures["missing"]} if settings.skip_missing else {}
    report = new_report(
        "prob", found.selected, columns, notices_for(found.draws, names, figures, settings)
    )
    report.aids = {
        "spread": figures["spread"],
        "ess": size,
        "least_ess": size,
        "size": figures["size"],
    }
    report.plausible["probability"] = plausible_share(probability, figures["mcse"], size)
    if "errors" in figures:
        errors = figures["mcse_median"], *figures["errors"].T
        for name, error in zip(("median", "lower", "upper"), errors, strict=True):
            report.plausible[name] = within_two_errors(columns[name], error)
    return report

"""A report with a row for each row of a quantity: the part that most commands share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from postsum.arrays import Array, Floats
from postsum.draws.draws import Draws
from postsum.engine import fields, intervals
from postsum.engine.fields import Field
from postsum.engine.measure import Figures, measure
from postsum.engine.notices import CONVERGENCE, TAIL_CHECK, notices_for
from postsum.errors import chosen
from postsum.expressions.quantity import Quantity
from postsum.options import Settings
from postsum.quantities.selection import Selected
from postsum.report import Input, Notice, Report, text_column
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.mixing import wilson_bounds

INTERVAL = ("lower", "upper", "level", "method")
DIAGNOSTICS = ("mcse_mean", "ess_bulk", "ess_tail", "rhat")
SUMMARY = ("mean", "median", "sd", *INTERVAL, *DIAGNOSTICS)


def new_report(
    command: str, selected: Selected, columns: dict[str, Array], notices: list[Notice]
) -> Report:
    draws = selected.draws
    facts = Input(
        files=draws.files,
        chains=len(draws.chain_lengths),
        draws=draws.count,
        warmup_dropped=draws.run.warmup_dropped,
        weighted=draws.log_weights is not None,
    )
    details: dict[str, Any] = {"text_variables": selected.left_out} if selected.left_out else {}
    return Report(command, facts, columns, notices, details, exact=draws.exact)


def survey(
    draws: Draws, quantity: Quantity, wanted: Mapping[str, Field], settings: Settings
) -> Figures:
    """The wanted fields, with those that notices and displays need."""
    aids: dict[str, Field] = {"spread": fields.spread}
    if settings.histograms:
        aids["histogram"] = fields.histogram
    return measure(draws, quantity, {**CONVERGENCE, **wanted, **aids}, settings.skip_missing)


def aids_of(figures: Figures, exact: bool) -> dict[str, Array]:
    aids = {name: figures[name] for name in ("spread", "histogram", "size") if name in figures}
    least = np.fmin(figures["ess_bulk"], figures["ess_tail"])
    is_settled = (
        figures["is_constant"] & (figures["shortest_chain"] >= FEWEST_PER_CHAIN) & (not exact)
    )
    return aids | {
        "ess": figures["ess_bulk"],
        "least_ess": np.where(is_settled, figures["size"], least),
    }


def within_two_errors(value: Floats, error: Floats) -> tuple[Floats, Floats]:
    return value - 2 * np.nan_to_num(error), value + 2 * np.nan_to_num(error)


def plausible_share(share: Floats, error: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Where no draw or every draw agrees there is no error, and the Wilson bounds stand in."""
    low, high = within_two_errors(share, error)
    least, most = wilson_bounds(share, size)
    is_unanimous = np.isin(share, (0, 1)) & ~np.isnan(size)
    return np.where(is_unanimous, least, low), np.where(is_unanimous, most, high)


def interval_columns(ends: Floats, level: float, method: str) -> dict[str, Array]:
    return {
        "lower": ends[:, 0],
        "upper": ends[:, 1],
        "level": np.full(len(ends), level),
        "method": text_column([method] * len(ends)),
    }


def tabulate(
    command: str,
    selected: Selected,
    quantity: Quantity,
    shown: Sequence[str],
    settings: Settings,
    extra: Mapping[str, Field] = {},
    extra_errors: Mapping[str, Field] = {},
) -> Report:
    """`shown` names fields of the engine's table, of the interval, or of `extra`.

    Any other field of `extra` is computed for the notices' sake.
    """
    interval = chosen(intervals.METHODS, settings.method, "--method")(settings.level)
    own = [name for name in shown if name not in INTERVAL]
    wanted = {name: fields.field_named(name, dict(extra)) for name in own} | dict(extra)
    wanted["ends"] = interval.ends
    if {"mean", "sd"} & set(shown):
        wanted |= TAIL_CHECK
    if "map" in shown or (interval.assumes_one_peak and {"lower", "upper"} & set(shown)):
        wanted["is_multimodal"] = fields.is_multimodal
    errors = {name: extra_errors.get(name) or fields.error_of(name) for name in settings.errors_of}
    wanted |= {f"error {name}": error for name, error in errors.items() if error and name in own}
    if {"lower", "upper"} & settings.errors_of:
        wanted["errors"] = interval.errors

    figures = survey(selected.draws, quantity, wanted, settings)
    figures |= interval_columns(figures["ends"], settings.level, settings.method)
    if "errors" in figures:
        figures["error lower"], figures["error upper"] = figures["errors"].T
    names = quantity.names()
    columns = {"name": text_column(names)} | {name: figures[name] for name in shown}
    if settings.skip_missing:
        columns["missing"] = figures["missing"]
    report = new_report(
        command, selected, columns, notices_for(selected.draws, names, figures, settings)
    )
    report.aids = aids_of(figures, report.exact) | {
        "level": figures["level"],
        "method": figures["method"],
    }
    report.plausible = {
        name: plausible_share(figures[name], figures[f"error {name}"], report.aids["least_ess"])
        if name.startswith("p_")
        else within_two_errors(figures[name], figures[f"error {name}"])
        for name in shown
        if f"error {name}" in figures
    }
    return report

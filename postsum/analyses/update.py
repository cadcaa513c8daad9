"""`update`: Bayes' rule, exactly on a table of hypotheses or by importance weights on draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import SUMMARY, new_report, tabulate
from postsum.analyses.transform import with_columns
from postsum.arrays import Array, Bools, Floats
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import WEIGHT_COLUMNS, is_reported
from postsum.engine.fields import FIELDS
from postsum.engine.measure import measure
from postsum.engine.run_facts import WeightHealth
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity, concatenated
from postsum.options import Selection, Settings
from postsum.quantities.selection import Resolver, Selected, joined
from postsum.report import Notice, Report, text_column
from postsum.text import listed, number_label


class Evidence(NamedTuple):
    """Expressions, as typed. Several likelihoods multiply."""

    likelihood: Sequence[str] = ()
    log_likelihood: Sequence[str] = ()
    prior: str | None = None


def update(
    fit: Fit, selection: Selection, settings: Settings, evidence: Evidence, save: bool = False
) -> tuple[Report, Draws | None]:
    """With `save`, also the input with its new weights."""
    if bool(evidence.likelihood) == bool(evidence.log_likelihood):
        raise PostsumError(
            "update needs either --likelihood or --log-likelihood.",
            "For example: --log-likelihood 'binomial_lpmf(7, 10, theta)'.",
        )
    resolver = Resolver(fit, selection)
    terms = [resolver.needed(text) for text in (*evidence.likelihood, *evidence.log_likelihood)]
    prior = None if evidence.prior is None else resolver.needed(evidence.prior)
    if any(term.shape.grid for term in terms):
        raise PostsumError(
            "A likelihood cannot use a predictor of --at.", "Write the observed values in it."
        )
    is_exact = prior is not None or any(name in fit.names for name in WEIGHT_COLUMNS[1:])
    selected = resolver.load(keep_text=is_exact, everything=save or is_exact)
    draws = selected.draws

    log_prior = _log_prior(draws, prior)
    log_likelihood = _log_likelihood(
        draws, concatenated(terms), bool(evidence.likelihood), log_prior > -np.inf
    )
    log_joint = np.where(log_prior > -np.inf, log_prior + log_likelihood, -np.inf)
    if log_joint.max() == -np.inf:
        raise PostsumError(
            "The evidence is zero: the data are impossible in every row that the prior allows.",
            "Check the likelihood. If it is only very small, use --log-likelihood.",
        )
    log_evidence = _log_sum(log_joint) - _log_sum(log_prior)
    updated = selected._replace(draws=replace(draws, log_weights=log_joint, exact=is_exact))
    if is_exact:
        report = _exact_report(updated, log_prior, log_likelihood, selection)
        report.notices += [] if prior is None else _uneven_grid(draws, prior)
    else:
        report = _draws_report(updated, draws, settings)
    report.details = {
        "evidence": float(np.exp(log_evidence)),
        "log_evidence": log_evidence,
    } | report.details
    if np.isinf(report.details["evidence"]) or np.isinf(report.columns.get("likelihood", 0)).any():
        message = "The likelihood is too large for a float. Use log_likelihood and log_evidence."
        report.notices.append(Notice("not_finite", [], message))
    return report, with_columns(updated.draws, selected.quantities) if save else None


def _log_sum(logs: Floats) -> float:
    return float(logs.max() + np.log(np.sum(np.exp(logs - logs.max()))))


def _refuse(is_bad: Bools, what: str, hint: str) -> None:
    if is_bad.any():
        raise PostsumError(f"{what} in row {np.nonzero(is_bad)[-1].min() + 1:,}.", hint)


def _log_prior(draws: Draws, prior: Quantity | None) -> Floats:
    if prior is None:
        return np.zeros(draws.count) if draws.log_weights is None else draws.log_weights
    if not draws.exact and (draws.run.from_sampler or draws.log_weights is not None):
        raise PostsumError(
            "These are draws, which carry their prior already, so --prior would count it twice.",
            "Leave out --prior. It is for a table of hypotheses or grid points.",
        )
    if prior.size != 1:
        raise PostsumError("--prior must give one value for each row, not an array.")
    masses = prior.values(draws, np.arange(1))[0]
    _refuse(
        masses < 0,
        "The prior is negative",
        "A prior is a mass of 0 or more; for a log density, use exp().",
    )
    _refuse(
        ~np.isfinite(masses), "The prior is NaN or infinite", "Give every row a mass of 0 or more."
    )
    if not masses.any():
        raise PostsumError("The prior is zero in every row.", "Give some row a positive mass.")
    return np.asarray(np.log(masses))


def _log_likelihood(draws: Draws, terms: Quantity, is_plain: bool, is_possible: Bools) -> Floats:
    total = np.zeros(draws.count)
    for values in terms.blocks(draws):
        if is_plain:
            _refuse(
                (values < 0) & is_possible,
                "The likelihood is negative",
                "For a log density, use --log-likelihood.",
            )
        total += (np.log(values) if is_plain else values).sum(axis=0)
    _refuse(
        ~(total < np.inf) & is_possible,
        "The likelihood is NaN or infinite",
        "Mend that row or the expression: such a row can have no weight.",
    )
    return total


def _draws_report(updated: Selected, before: Draws, settings: Settings) -> Report:
    quantity = joined(updated.quantities)
    report = tabulate("update", updated, quantity, SUMMARY, settings)
    prior = measure(
        before, quantity, {name: FIELDS[name] for name in ("mean", "sd")}, settings.skip_missing
    )
    report.columns |= {"prior_mean": prior["mean"], "prior_sd": prior["sd"]}
    assert updated.draws.weights is not None
    report.details |= WeightHealth.of(updated.draws.weights)._asdict()
    return report


def _cells(draws: Draws, column: int) -> Array:
    values = draws.values.take(np.array([column]))[0].tolist()
    if column in draws.text_columns:
        return text_column([draws.classes[int(code)] if code == code else "NA" for code in values])
    return text_column([number_label(value) for value in values])


def _exact_report(
    updated: Selected, log_prior: Floats, log_likelihood: Floats, selection: Selection
) -> Report:
    """Quantities that were asked for become further columns."""
    draws = updated.draws
    first = next(c for c, name in enumerate(draws.names.all) if is_reported(name))
    assert draws.weights is not None
    columns: dict[str, Array] = {
        "name": _cells(draws, first),
        "prior": np.exp(log_prior - _log_sum(log_prior)),
        "likelihood": np.exp(log_likelihood),
        "posterior": draws.weights,
        "log_likelihood": log_likelihood,
    }
    for quantity in [] if selection.is_default else updated.quantities:
        for row, name in enumerate(quantity.names()):
            column = None if quantity.columns is None else int(quantity.columns[row])
            is_text = column is not None and column in draws.text_columns
            values = (
                _cells(draws, column or 0)
                if is_text
                else quantity.values(draws, np.array([row]))[0]
            )
            columns.setdefault(name, values)
    return new_report("update", updated, columns, [])


def _uneven_grid(draws: Draws, prior: Quantity) -> list[Notice]:
    """The grid's axes are the first column, and any other whose values recur equally often."""
    masses = set([] if prior.columns is None else prior.columns.tolist())
    columns = [c for c, name in enumerate(draws.names.all) if is_reported(name)]
    if columns[1:] and np.array_equal(
        draws.values.take(np.array(columns[:1]))[0], np.arange(1, draws.count + 1)
    ):
        del columns[0]  # row numbers
    uneven = []
    for column in [] if columns[0] in draws.text_columns else columns:
        points, counts = np.unique(draws.values.take(np.array([column]))[0], return_counts=True)
        is_axis = column == columns[0] or counts.min() == counts.max() > 1
        steps = np.diff(points)
        if (
            is_axis
            and column not in masses | draws.text_columns
            and len(steps) > 1
            and np.ptp(steps) > 0.02 * steps.max()
        ):
            uneven.append(draws.names.all[column])
    message = (
        f"The values of {listed(uneven)} are unevenly spaced, and --prior is a mass for each row, "
        "not a density. For a density, multiply it by the spacing, or use an even grid."
    )
    return [Notice("uneven_grid", uneven, message)] if uneven else []

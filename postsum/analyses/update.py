"""`update`: Bayes' rule, exactly on a table of hypotheses or by importance weights on draws."""

from dataclasses import replace

import numpy as np

from postsum.analyses.tabulate import (
    Outcome,
    new_report,
    plain_columns,
    summary_fields,
    tabulate,
)
from postsum.analyses.transform import with_columns
from postsum.arrays import Array, Bools, Floats
from postsum.commands import Update
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import WEIGHT_COLUMNS, is_reported
from postsum.engine.block import Layout
from postsum.engine.diagnostics import DIAGNOSTICS
from postsum.engine.grid_axes import grid_axes
from postsum.engine.judge import Evidence
from postsum.engine.measure import measure
from postsum.engine.run_facts import effective_size
from postsum.engine.verdict import failures_of
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity, concatenated
from postsum.fields import FIELDS, Field, Kind, Measure
from postsum.findings import Finding
from postsum.numbers import significant
from postsum.quantities.selection import Resolver, Selected, joined
from postsum.report import Clause, Column, Note, Report, text_column
from postsum.statistics.tails import weights_pareto_k
from postsum.text import number_label

_BEFORE: dict[str, Measure] = {
    "prior_mean": lambda block: block.sample.mean,
    "prior_sd": lambda block: block.sample.sd,
}


def update(fit: Fit, request: Update) -> Outcome:
    """Several likelihoods multiply. What is saved is the input with its new weights."""
    save, fields = request.save is not None, summary_fields(request)
    resolver = Resolver(fit, request)
    terms = [resolver.needed(text) for text in (*request.likelihood, *request.log_likelihood)]
    prior = None if request.prior is None else resolver.needed(request.prior)
    if any(term.shape.grid for term in terms):
        raise PostsumError(
            "A likelihood cannot use a predictor of --at.", "Write the observed values in it."
        )
    is_exact = prior is not None or any(name in fit.names for name in WEIGHT_COLUMNS[1:])
    if is_exact:
        request.refuse(["levels", "method"], "a table of hypotheses has no intervals")
    selected = resolver.load(keep_text=is_exact, everything=save or is_exact)
    draws = selected.draws

    log_prior = _log_prior(draws, prior)
    log_likelihood = _log_likelihood(
        draws, concatenated(terms), bool(request.likelihood), log_prior > -np.inf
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
        report = _exact_report(updated, log_prior, log_likelihood, request)
        report.findings += _grid_findings(updated.draws, prior, request)
    else:
        report = _draws_report(updated, draws, fields, request)
    _state_evidence(report, log_evidence)
    if np.isinf(np.exp(max(log_evidence, np.nanmax(log_likelihood) if is_exact else 0))):
        report.findings.append(DIAGNOSTICS["huge_likelihood"].about())
    return Outcome(report, with_columns(updated.draws, selected.quantities) if save else None)


def _state_evidence(report: Report, log_evidence: float) -> None:
    logs = np.array([log_evidence])
    evidence = Column(FIELDS["likelihood"], np.exp(logs), logs=logs)
    report.details = {"evidence": evidence.values[0], "log_evidence": log_evidence} | report.details
    report.notes.insert(0, Note(f"Evidence {{}} (log {log_evidence:.2f}).", [evidence]))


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
    masses = prior.row(draws)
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


def _draws_report(
    updated: Selected, before: Draws, fields: dict[str, Field], request: Update
) -> Report:
    quantity, weights = joined(updated.quantities), updated.draws.weights
    report = tabulate(request, updated, quantity, fields)
    earlier = measure(before, quantity, _BEFORE, Layout.of(before, request))
    report.columns |= {name: Column(FIELDS[name], earlier[name], report.basis) for name in _BEFORE}
    report.wording.append(Clause("the update moved its mean from {prior_mean} to {mean}", "mean"))
    assert weights is not None
    ess, shape = effective_size(weights), weights_pareto_k(weights)
    report.details |= {"ess": ess, "pareto_k": shape}
    tail = "" if np.isnan(shape) else f" and a Pareto k of {significant(shape, 2)}"
    report.notes.append(Note(f"The weights have an effective size of {ess:,.0f}{tail}."))
    return report


def _cells(draws: Draws, column: int) -> Array:
    values = draws.column_at(column).tolist()
    if column in draws.text_columns:
        return text_column([draws.classes[int(code)] if code == code else "NA" for code in values])
    return text_column([number_label(value) for value in values])


def _names_of_rows(draws: Draws) -> list[str]:
    """From the first column of text that tells the rows apart, or else from the first column."""
    columns = [c for c, name in enumerate(draws.names.all) if is_reported(name)]
    texts = (_cells(draws, column).tolist() for column in columns if column in draws.text_columns)
    names: list[str] | None = next((n for n in texts if len(set(n)) == len(n)), None)
    return names or _cells(draws, columns[0]).tolist()


def _exact_report(
    updated: Selected, log_prior: Floats, log_likelihood: Floats, request: Update
) -> Report:
    """Quantities that were asked for become further columns."""
    draws = updated.draws
    assert draws.weights is not None
    columns = plain_columns(
        prior=np.exp(log_prior - _log_sum(log_prior)),
        likelihood=np.exp(log_likelihood),
        posterior=draws.weights,
        log_likelihood=log_likelihood,
    )
    columns["likelihood"] = columns["likelihood"]._replace(logs=log_likelihood)
    report = new_report(request, updated, _names_of_rows(draws), columns)
    named: dict[str, Column] = {}
    for quantity in [] if request.is_default else updated.quantities:
        for row, name in enumerate(quantity.names()):
            stored = None if quantity.columns is None else int(quantity.columns[row])
            if stored is not None and stored in draws.text_columns:
                named[name] = Column(Field(Kind.TEXT, name), _cells(draws, stored))
            else:
                values = quantity.row(draws, row)
                named[name] = Column(Field(Kind.PLAIN, name), values)
    for name, column in named.items():
        report.add(name, column)
    if updated.whole_fit:  # its rows are hypotheses, whatever they were before
        report.findings += failures_of(updated.whole_fit._replace(draws=draws), request)
    report.wording = [
        Clause(
            "{name} has prior probability {prior}, likelihood {likelihood} and posterior "
            "probability {posterior}"
        )
    ]
    return report


def _grid_findings(draws: Draws, prior: Quantity | None, request: Update) -> list[Finding]:
    evidence = Evidence(draws, (), {}, request)
    rows = DIAGNOSTICS["coarse_grid"], DIAGNOSTICS["truncated_grid"]
    findings = [finding for row in rows for finding in row.judge(evidence)]
    if prior is not None:
        masses = [] if prior.columns is None else prior.names()
        uneven = [n for n, axis in grid_axes(draws).items() if axis.is_uneven and n not in masses]
        findings += [DIAGNOSTICS["uneven_grid"].about(uneven)] if uneven else []
    return findings

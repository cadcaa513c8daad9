"""`sensitivity`: how far each quantity moves as the prior or likelihood is raised to a power."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from postsum.analyses.factors import Factor
from postsum.analyses.log_densities import (
    LOG_LIKELIHOOD,
    LOG_PRIOR,
    check_density,
    check_draws,
    stored_as,
)
from postsum.analyses.tabulate import (
    Outcome,
    basis_of,
    columns_of,
    diagnosed_report,
    fields_for,
    measures_of,
    survey,
)
from postsum.arrays import Floats
from postsum.commands import Sensitivity
from postsum.draws.draws import Fit
from postsum.draws.several import FIT, blaming, named_fits
from postsum.engine.diagnostics import DIAGNOSTICS
from postsum.engine.measure import Figures
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity
from postsum.fields import FIELDS, SENSITIVE, Field, Measure
from postsum.findings import Finding, Status
from postsum.numbers import on_its_side, significant
from postsum.quantities.selection import Resolver, joined
from postsum.report import Clause, Note, text_column
from postsum.statistics import sensitivity as statistics

_POWERS = {"mean_weaker": 0.8, "mean_stronger": 1.25}
_USUAL = ("prior_sensitivity", "likelihood_sensitivity", "mean", *_POWERS)


def sensitivity(fit: Fit, request: Sensitivity) -> Outcome:
    resolver = Resolver(fit, request)
    priors = _given(resolver, request.log_prior) or _stored(resolver, fit, LOG_PRIOR, True)
    likelihoods = _given(resolver, request.log_likelihood) or _stored(resolver, fit, LOG_LIKELIHOOD)
    selected = resolver.load()
    draws, quantity = selected.draws, joined(selected.quantities)
    for name, own in named_fits(draws).items():
        with blaming(name):
            check_draws(own.load(()), request.command)
    prior, likelihood = Factor(draws, priors, "prior"), Factor(draws, likelihoods, "likelihood")

    own_fields, doubts = _fields(prior, likelihood)
    fields = fields_for(request, _USUAL, own_fields)
    judged = {name: own_fields[name] for name in _USUAL[:2]}
    measures = measures_of(fields | judged, request.gated_fields)
    measures |= {f"doubt {name}": doubts[name] for name in fields | judged if name in doubts}
    figures = survey(draws, quantity, measures, request)
    columns = columns_of(fields, figures, basis_of(figures, exact=False))
    names = quantity.names()
    report = diagnosed_report(request, selected, names, columns, figures, True, quantity)
    report.findings += _sensitive(names, figures) + _unreliable(names, figures, request)
    report.notes.append(Note("Weaker and stronger: the prior to the powers 0.8 and 1.25."))
    if not likelihoods:
        report.notes.append(Note("The input has no log likelihood; --log-likelihood gives one."))
    report.wording = [
        Clause("{name} has a prior sensitivity of {prior_sensitivity}"),
        Clause("its likelihood sensitivity is {likelihood_sensitivity}", "likelihood_sensitivity"),
        Clause(
            "its mean of {mean} is {mean_weaker} under a weaker prior and {mean_stronger} under a "
            "stronger one",
            "mean",
        ),
    ]
    return Outcome(report)


def _given(resolver: Resolver, texts: Sequence[str]) -> list[Quantity]:
    terms = [resolver.needed(text) for text in texts]
    for term, text in zip(terms, texts, strict=True):
        check_density(term, text)
        if len(term.shape.grid) > (term.fits is not None):
            hint = "Write the values of the data in it."
            raise PostsumError(f"'{text}' cannot use a predictor of --at.", hint)
    return terms


def _stored(
    resolver: Resolver, fit: Fit, places: tuple[str, str], is_needed: bool = False
) -> list[Quantity]:
    """The terms that each fit stores under the usual names."""
    terms = []
    for name, own in named_fits(fit).items():
        found = stored_as(own.names, *places)
        if is_needed and not found:
            with blaming(name):
                raise PostsumError(
                    "There is no log prior: no variable lprior, and no group log_prior.",
                    "Store it, as brms and pm.stats.compute_log_prior() do, or give it: "
                    "--log-prior 'normal_lpdf(b, 0, 1)'.",
                )
        terms += [resolver.scope.lookup(f"{t}[{FIT}={name}]" if name else t) for t in found]
    return terms


def _fields(prior: Factor, likelihood: Factor) -> tuple[dict[str, Field], dict[str, Measure]]:
    """The fields, and for each whether the weights that it rests on are unreliable."""
    fields: dict[str, Field] = {}
    doubts: dict[str, Measure] = {}
    for name, factor in zip(_USUAL, (prior, likelihood), strict=False):
        fields[name] = FIELDS[name]._replace(measure=factor.sensitivity)
        doubts[name] = partial(factor.is_unreliable, powers=statistics.SLIGHT_POWERS)
    for name, power in _POWERS.items():
        mean, error = (partial(figure, power=power) for figure in (prior.mean, prior.error))
        fields[name] = FIELDS[name]._replace(measure=mean, error=error)
        doubts[name] = partial(prior.is_unreliable, powers=(power,))
    return fields, doubts


def _sensitive(names: Sequence[str], figures: Figures) -> list[Finding]:
    prior, likelihood = (figures[name] for name in _USUAL[:2])
    kinds = {
        "prior_and_likelihood": likelihood >= SENSITIVE,
        "prior_alone": likelihood < SENSITIVE,
        "prior_sensitive": np.isnan(likelihood),
    }
    findings = []
    for kind, is_of_kind in kinds.items():
        if len(rows := np.flatnonzero(is_of_kind & (prior >= SENSITIVE))):
            worst = float(prior[rows].max())
            value = on_its_side(significant(worst, 2), worst, [SENSITIVE])
            findings.append(DIAGNOSTICS[kind].about(text_column(names)[rows].tolist(), value=value))
    return findings


def _unreliable(
    names: Sequence[str], figures: Mapping[str, Floats], request: Sensitivity
) -> list[Finding]:
    """It fails a rule only if the rule uses that field."""
    findings = []
    for field in _USUAL:
        if len(rows := np.flatnonzero(figures.get(f"doubt {field}", np.zeros(0)) > 0)):
            found = DIAGNOSTICS["unreliable_scaling"].about(
                text_column(names)[rows].tolist(), field=field
            )
            status: Status = "fail" if field in request.gated_fields else "warn"
            findings.append(found._replace(status=status, spoils=[field]))
    return findings

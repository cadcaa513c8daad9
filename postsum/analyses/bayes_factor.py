"""Bayes factors for `prob`: how far the data moved the odds of each event."""

from operator import attrgetter

import numpy as np

from postsum.analyses.priors import prior_within
from postsum.analyses.probabilities import Probabilities
from postsum.analyses.tabulate import plain_columns
from postsum.arrays import Bools, Floats, Ints
from postsum.commands import Prob
from postsum.draws.draws import Fit
from postsum.engine.block import Block
from postsum.engine.diagnostics import DIAGNOSTICS, diagnose
from postsum.engine.judge import Evidence
from postsum.errors import PostsumError
from postsum.fields import FIELDS, Measure
from postsum.report import Basis, Clause, Column, Note, Report, text_column
from postsum.statistics.bounds import Bounded, ratio
from postsum.statistics.mixing import wilson_bounds
from postsum.statistics.point_density import density_at, has_mass_at, is_atom

_NOISY = 2  # a factor between a Bayes factor and one of its bounds
_SAME_DRAWS = 1e-6  # of an SD: a file may have rounded them


def add_bayes_factors(
    report: Report, rows: Ints, posterior: Probabilities, prior_draws: Fit | None, request: Prob
) -> None:
    """`rows` are the posterior's rows that the report shows."""
    prior = _prior(posterior, prior_draws, request)
    row_of = {name: row for row, name in enumerate(prior.names)}
    twins = np.array([row_of.get(name, -1) for name in report["name"]])  # -1: a class it lacks
    _refuse_same_draws(posterior, rows[twins >= 0], prior, twins[twins >= 0])
    before = np.where(twins < 0, 0.0, prior.figures["probability"][twins])
    ess = prior.effective_size()[twins]
    by_odds = ratio(
        _odds(report["probability"], posterior.effective_size()[rows], posterior.draws.exact),
        _odds(before, ess, prior.draws.exact),
    )
    is_point, by_density = _savage_dickey(posterior, rows, prior, twins)
    found = np.where(is_point, by_density, by_odds)
    is_known = (found[0] > 0) & (found[0] < np.inf)
    factor, lower, upper = np.where(is_known, found, np.nan)

    basis = Basis(np.nan * ess, prior.figures["size"][twins], ess, ess)
    plausible = np.fmin(lower, factor), np.fmax(upper, factor)
    report.columns["prior_probability"] = Column(FIELDS["prior_probability"], before, basis)
    report.columns["bayes_factor"] = Column(FIELDS["bayes_factor"], factor, plausible=plausible)
    report.columns |= plain_columns(
        bayes_factor_lower=lower,
        bayes_factor_upper=upper,
        bayes_factor_method=text_column(["savage-dickey" if p else "odds" for p in is_point]),
    )
    _describe(report, prior, is_point, has_bounds=lower < upper)

    if names := report["name"][twins >= 0].tolist():
        figures = {name: values[twins[twins >= 0]] for name, values in prior.figures.items()}
        for finding in diagnose(Evidence(prior.draws, names, figures, request)):
            report.findings.append(finding._replace(fact=f"In the prior draws: {finding.fact}"))
    doubts = {
        "noisy_bayes_factor": np.maximum(factor / lower, upper / factor) > _NOISY,
        "undefined_odds": ~is_known & ~is_point,
        "undefined_density": ~is_known & is_point,
    }
    for doubt, flags in doubts.items():
        if flags.any():
            report.findings.append(DIAGNOSTICS[doubt].about(report["name"][flags].tolist()))


def _prior(posterior: Probabilities, prior_draws: Fit | None, request: Prob) -> Probabilities:
    request = request.replace(judges_fit=False, prior_of=())
    if prior_draws is None:
        return Probabilities(prior_within(posterior.draws, posterior.stored_priors), request)
    try:
        return Probabilities(prior_draws, request)
    except PostsumError as error:
        message = f"In the prior draws: {error.message}"
        raise PostsumError(message, error.hint, error.excerpt) from None


def _odds(probability: Floats, ess: Floats, is_exact: bool) -> Bounded:
    bounds = (probability, probability) if is_exact else wilson_bounds(probability, ess)
    return Bounded(*(share / (1 - share) for share in (probability, *bounds)))


_PRIOR_AT_ZERO: dict[str, Measure] = {
    "density": lambda block: np.column_stack(density_at(block.sample, block.full(0))),
    "has_mass": lambda block: has_mass_at(block.sample, 0).astype(float),
}
_POSTERIOR_AT_ZERO: dict[str, Measure] = {
    "is_atom": lambda block: (is_atom(block.sample, 0) | block.sample.is_whole).astype(float),
    "farthest": lambda block: np.fmax(-block.sample.quantile(0.01), block.sample.quantile(0.99)),
}
_IN_DETAIL: dict[str, Measure] = {
    "density": lambda block: np.column_stack(density_at(block.sample, block.full(0), detail=1))
}


def _savage_dickey(
    posterior: Probabilities, rows: Ints, prior: Probabilities, twins: Ints
) -> tuple[Bools, Bounded]:
    """Which events are a point of a continuous prior, and the ratio of the densities there."""
    if not any(event.distance for event in posterior.events.parts):
        return np.zeros(len(rows), bool), Bounded(*np.full((3, len(rows)), np.nan))
    distance = attrgetter("distance")
    old = prior.measure_beside(distance, _PRIOR_AT_ZERO)
    new = posterior.measure_beside(distance, _POSTERIOR_AT_ZERO)
    is_point = (twins >= 0) & (old["has_mass"][twins] == 0)
    is_point &= (new["is_atom"][rows] == 0) | (posterior.figures["probability"][rows] == 0)

    # A spike of the prior is in the posterior too, even if too few draws fall there to show it.
    *before, detail = old["density"][twins].T
    units = new["farthest"]
    units[rows] = np.fmin(units[rows], detail)
    after = posterior.measure_beside(distance, _IN_DETAIL, units)["density"] / units[:, None]
    return is_point, ratio(Bounded(*after[rows, :3].T), Bounded(*before))


def _ordered_mean(block: Block) -> Floats:
    """Other counts can have the same mean and SD by chance, so their order must agree too."""
    sample = block.sample
    signs = np.cos(np.arange(sample.size))
    return np.where(sample.is_whole, sample.expect(sample.values * signs), 0)


_FINGERPRINT: dict[str, Measure] = {
    "sd": lambda block: block.sample.sd,
    "mean": lambda block: block.sample.mean,
    "order": _ordered_mean,
}


def _refuse_same_draws(
    posterior: Probabilities, rows: Ints, prior: Probabilities, twins: Ints
) -> None:
    """They would give a factor of 1, whatever the data said."""
    files, prior_files = set(posterior.draws.files), set(prior.draws.files)
    is_same = files != prior_files and not files.isdisjoint(prior_files)
    if not (is_same or posterior.draws.exact):
        new, old = (fit.largest_of_operands(_FINGERPRINT) for fit in (posterior, prior))
        differences = np.max([abs(new[name][rows] - old[name][twins]) for name in new], axis=0)
        is_same = bool(np.any(differences < _SAME_DRAWS * new["sd"][rows]))
    if is_same:
        raise PostsumError(
            "The prior draws are the posterior draws, so they give no Bayes factor.",
            "Sample the model without its data. If the input holds its prior draws as other "
            "variables, as brms stores them, name those: --prior-of 'b_x=prior_b'.",
        )


def _describe(report: Report, prior: Probabilities, is_point: Bools, has_bounds: Bools) -> None:
    count, dropped = prior.draws.count, prior.draws.run.warmup_dropped
    report.details |= {"prior_draws": count, "prior_warmup_dropped": dropped}
    warmup = f", after {dropped:,} of warm-up" if dropped else ""
    report.notes.append(Note(f"The prior has {count:,} draws{warmup}."))
    by_odds = [
        *report.wording,
        Clause("the prior probability was {prior_probability}", "prior_probability"),
    ]
    report.wording = [clause._replace(rows=~is_point) for clause in by_odds]
    bounds = " (95% Monte Carlo bounds {bayes_factor_lower} to {bayes_factor_upper})"
    for ending, rows in ((bounds, has_bounds), ("", ~has_bounds)):
        factor = "is {bayes_factor}" + ending
        report.wording += [
            Clause(
                f"the Bayes factor in its favour {factor}", "prior_probability", rows & ~is_point
            ),
            Clause(
                f"The Savage-Dickey Bayes factor in favour of {{name}} {factor}",
                rows=rows & is_point,
            ),
        ]

"""Bayes factors for `prob --prior-draws`: how far the data moved the odds of each event."""

import numpy as np

from postsum.analyses.probabilities import Probabilities
from postsum.analyses.tabulate import plain_columns
from postsum.arrays import Bools, Floats, Ints
from postsum.commands import Prob
from postsum.engine.block import Block
from postsum.engine.diagnostics import DIAGNOSTICS, diagnose
from postsum.engine.judge import Evidence
from postsum.expressions.functions import odds
from postsum.fields import FIELDS
from postsum.report import Basis, Clause, Column, Note, Report, text_column
from postsum.statistics.peaks import is_discrete, value_shares
from postsum.statistics.point_density import density_at


def add_bayes_factors(
    report: Report, rows: Ints, posterior: Probabilities, prior: Probabilities, request: Prob
) -> None:
    """`rows` are the posterior's rows that the report shows."""
    names = report["name"].tolist()
    row_of = {name: row for row, name in enumerate(prior.names)}
    twins = np.array([row_of.get(name, -1) for name in names])  # -1: a class that the prior lacks
    before = np.where(twins < 0, 0.0, prior.figures["probability"][twins])
    after = report["probability"]
    factor = odds(after) / odds(before)
    is_point = np.zeros(len(names), bool)
    if any(event.distance for event in posterior.events.parts):
        wanted = {"density": _density_at_zero, "is_continuous": _is_continuous_at_zero}
        new, old = (
            fit.measure_beside(lambda event: event.distance, wanted) for fit in (posterior, prior)
        )
        is_point = (twins >= 0) & (old["is_continuous"][twins] == 1)
        is_point &= (new["is_continuous"][rows] == 1) | (after == 0)
        ratio = (
            np.where(new["is_continuous"][rows] == 1, new["density"][rows], np.nan)
            / old["density"][twins]
        )
        factor = np.where(is_point, ratio, factor)
    is_known = (factor > 0) & (factor < np.inf)
    log_error = np.hypot(
        report["mcse"] / (after * (1 - after)),
        np.nan_to_num(prior.figures["mcse"][twins] / (before * (1 - before))),
    )
    margin = np.exp(2 * np.where(is_point, 0, np.nan_to_num(log_error)))
    ess = prior.effective_size()[twins]
    basis = Basis(np.nan * ess, prior.figures["size"][twins], ess, ess)
    report.columns["prior_probability"] = Column(FIELDS["prior_probability"], before, basis)
    report.columns["bayes_factor"] = Column(
        FIELDS["bayes_factor"],
        np.where(is_known, factor, np.nan),
        plausible=(factor / margin, factor * margin),
    )
    methods = text_column(["savage-dickey" if point else "odds" for point in is_point])
    report.columns |= plain_columns(bayes_factor_method=methods)
    _describe(report, prior, is_point)

    shared = {name: values[twins[twins >= 0]] for name, values in prior.figures.items()}
    if shared_names := [name for name in names if name in row_of]:
        for found in diagnose(Evidence(prior.draws, shared_names, shared, request)):
            report.findings.append(found._replace(fact=f"In the prior draws: {found.fact}"))
    doubts = {"noisy_bayes_factor": is_known & (margin > 2), "undefined_bayes_factor": ~is_known}
    for doubt, flags in doubts.items():
        if flags.any():
            report.findings.append(DIAGNOSTICS[doubt].about(report["name"][flags].tolist()))


def _describe(report: Report, prior: Probabilities, is_point: Bools) -> None:
    count, dropped = prior.draws.count, prior.draws.run.warmup_dropped
    report.details |= {"prior_draws": count, "prior_warmup_dropped": dropped}
    warmup = f", after {dropped:,} of warm-up" if dropped else ""
    report.notes.append(Note(f"The prior has {count:,} draws{warmup}."))
    by_odds = [
        *report.wording,
        Clause("the prior probability was {prior_probability}", "prior_probability"),
        Clause("the Bayes factor in its favour is {bayes_factor}", "prior_probability"),
    ]
    report.wording = [
        *(clause._replace(rows=~is_point) for clause in by_odds),
        Clause(
            "The Savage-Dickey Bayes factor in favour of {name} is {bayes_factor}", rows=is_point
        ),
    ]


def _is_continuous_at_zero(block: Block) -> Floats:
    """Rounded draws can equal the point by chance, but not far more often than any other value."""
    sample = block.sample
    is_continuous = ~is_discrete(sample) & ~sample.is_whole
    for row in np.flatnonzero(is_continuous & np.any(sample.values == 0, axis=1)).tolist():
        values, shares = value_shares(sample, row)
        is_continuous[row] = shares[values == 0][0] <= 2 * shares[values != 0].max()
    return is_continuous.astype(float)


def _density_at_zero(block: Block) -> Floats:
    return density_at(block.sample, block.full(0)).value

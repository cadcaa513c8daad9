"""Bayes factors for `prob --prior-draws`: how far the data moved the odds of each event."""

import numpy as np

from postsum.analyses.probabilities import Probabilities
from postsum.arrays import Floats, Ints
from postsum.engine.block import Block
from postsum.engine.notices import notices_for
from postsum.expressions.functions import odds
from postsum.options import Settings
from postsum.report import Notice, Report, text_column
from postsum.statistics.density import density_at
from postsum.statistics.peaks import is_discrete, value_shares
from postsum.text import listed


def add_bayes_factors(
    report: Report, rows: Ints, posterior: Probabilities, prior: Probabilities, settings: Settings
) -> None:
    """`rows` are the posterior's rows that the report shows."""
    names = report.columns["name"].tolist()
    row_of = {name: row for row, name in enumerate(prior.names)}
    twins = np.array([row_of.get(name, -1) for name in names])  # -1: a class that the prior lacks
    before = np.where(twins < 0, 0.0, prior.figures["probability"][twins])
    after = report.columns["probability"]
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
    report.columns["prior_probability"] = before
    report.columns["bayes_factor"] = np.where(is_known, factor, np.nan)
    report.columns["bayes_factor_method"] = text_column(
        ["savage-dickey" if p else "odds" for p in is_point]
    )
    report.aids["prior_size"] = prior.figures["size"][twins]
    report.aids["prior_ess"] = prior.effective_size()[twins]
    log_error = np.hypot(
        report.columns["mcse"] / (after * (1 - after)),
        np.nan_to_num(prior.figures["mcse"][twins] / (before * (1 - before))),
    )
    margin = np.exp(2 * np.where(is_point, 0, np.nan_to_num(log_error)))
    report.plausible["bayes_factor"] = factor / margin, factor * margin
    report.details |= {
        "prior_draws": prior.draws.count,
        "prior_warmup_dropped": prior.draws.run.warmup_dropped,
    }

    shared = {name: values[twins[twins >= 0]] for name, values in prior.figures.items()}
    shared_names = [name for name in names if name in row_of]
    for notice in notices_for(prior.draws, shared_names, shared, settings) if shared_names else []:
        report.notices.append(notice._replace(message=f"In the prior draws: {notice.message}"))
    if noisy := report.columns["name"][is_known & (margin > 2)].tolist():
        message = (
            f"The Bayes factor of {listed(noisy)} rests on so few draws that it could be off by a "
            "factor of 2. Draw more."
        )
        report.notices.append(Notice("low_ess", noisy, message))
    if unknown := [name for name, known in zip(names, is_known, strict=True) if not known]:
        message = (
            f"The draws cannot give a Bayes factor for {listed(unknown)}: the odds are zero or "
            "infinite, or the point lies outside the draws. Draw more, or use bridge sampling."
        )
        report.notices.append(Notice("undefined_bayes_factor", unknown, message))


def _is_continuous_at_zero(block: Block) -> Floats:
    """Rounded draws can equal the point by chance, but not far more often than any other value."""
    sample = block.sample
    is_continuous = ~is_discrete(sample) & ~sample.is_whole
    for row in np.flatnonzero(is_continuous & np.any(sample.values == 0, axis=1)).tolist():
        values, shares = value_shares(sample, row)
        is_continuous[row] = shares[values == 0][0] <= 2 * shares[values != 0].max()
    return is_continuous.astype(float)


def _density_at_zero(block: Block) -> Floats:
    return density_at(block.sample, block.full(0))

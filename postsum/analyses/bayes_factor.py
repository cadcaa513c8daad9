"""Bayes factors for `prob --prior-draws`: how far the data moved the odds of each event."""

import numpy as np

from postsum.analyses.probabilities import Probabilities
from postsum.arrays import Floats, Ints
from postsum.engine.block import Block
from postsum.engine.notices import notices_for
from postsum.options import Settings
from postsum.report import Notice, Report, text_column
from postsum.statistics.density import density_at
from postsum.statistics.peaks import is_discrete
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
    factor = _odds(after) / _odds(before)
    is_point = np.zeros(len(names), bool)
    if np.any((before == 0) & (after == 0)):
        wanted = {"density": _density_at_zero, "is_continuous": _is_continuous}
        new, old = (
            fit.measure_beside(lambda event: event.distance, wanted) for fit in (posterior, prior)
        )
        is_point = (before == 0) & (after == 0) & (twins >= 0) & (old["is_continuous"][twins] == 1)
        factor = np.where(is_point, new["density"][rows] / old["density"][twins], factor)
    is_known = (factor > 0) & (factor < np.inf)
    report.columns["prior_probability"] = before
    report.columns["bayes_factor"] = np.where(is_known, factor, np.nan)
    report.columns["bayes_factor_method"] = text_column(
        ["savage-dickey" if p else "odds" for p in is_point]
    )
    report.aids["prior_size"] = prior.figures["size"][twins]
    report.aids["prior_ess"] = prior.effective_size()[twins]
    log_error = np.sqrt(
        (report.columns["mcse"] / (after * (1 - after))) ** 2
        + np.nan_to_num(prior.figures["mcse"][twins] / (before * (1 - before))) ** 2
    )
    margin = np.exp(2 * np.nan_to_num(log_error))
    report.plausible["bayes_factor"] = factor / margin, factor * margin

    shared = {name: values[twins[twins >= 0]] for name, values in prior.figures.items()}
    shared_names = [name for name in names if name in row_of]
    for notice in notices_for(prior.draws, shared_names, shared, settings) if shared_names else []:
        report.notices.append(notice._replace(message=f"In the prior draws: {notice.message}"))
    if unknown := [name for name, known in zip(names, is_known, strict=True) if not known]:
        message = (
            f"The draws cannot give a Bayes factor for {listed(unknown)}: the odds are zero or "
            "infinite, or the point lies outside the draws. Draw more, or use bridge sampling."
        )
        report.notices.append(Notice("undefined_bayes_factor", unknown, message))


def _odds(probability: Floats) -> Floats:
    return probability / (1 - probability)


def _is_continuous(block: Block) -> Floats:
    return (~is_discrete(block.sample) & ~block.sample.is_whole).astype(float)


def _density_at_zero(block: Block) -> Floats:
    return np.where(_is_continuous(block), density_at(block.sample, block.full(0)), np.nan)

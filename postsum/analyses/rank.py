"""`contrast --rank`: which quantity is best, within each draw."""

import numpy as np

from postsum.analyses.tabulate import (
    aids_of,
    new_report,
    plausible_share,
    survey,
    within_two_errors,
)
from postsum.arrays import Floats, Ints, batches
from postsum.draws.store import transposed
from postsum.engine.notices import TAIL_CHECK, notices_for
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity
from postsum.options import Settings
from postsum.quantities.selection import Selected
from postsum.report import Report, text_column
from postsum.statistics.ranks import mean_ranks
from postsum.statistics.sorting import sort_with_order


def rank(
    selected: Selected, quantity: Quantity, settings: Settings, lower_is_better: bool
) -> Report:
    if quantity.size < 2:
        raise PostsumError(
            f"There is nothing to rank {quantity.name(0)} against.",
            "Give an array, or several quantities.",
        )
    draws = selected.draws
    weights = np.ones(draws.count) if draws.weights is None else draws.weights
    store = transposed(quantity.blocks(draws), draws.count, draws.workspace)

    def totals(batch: Ints) -> Floats:
        costs = store.take(batch) * (1 if lower_is_better else -1)
        is_counted = weights[batch] > 0
        if settings.skip_missing:
            is_counted &= ~np.isnan(costs).any(axis=1)
        standings, counted = _standings(costs[is_counted]), weights[batch][is_counted]
        squares = np.einsum("d,fdq,fdq->fq", counted, standings[1:], standings[1:])
        return np.vstack([np.einsum("d,fdq->fq", counted, standings), squares])

    sums = np.sum(list(draws.workspace.map(totals, batches(draws.count, quantity.size))), axis=0)
    means, squares = np.split(sums[1:] / sums[0], 2)
    p_best, expected_rank, expected_loss = means
    figures = survey(draws, quantity, TAIL_CHECK, settings)
    names = quantity.names()
    columns = {"name": text_column(names), "p_best": p_best.clip(0, 1)}
    columns |= {"expected_rank": expected_rank, "expected_loss": expected_loss}
    report = new_report("contrast", selected, columns, notices_for(draws, names, figures, settings))
    report.aids = aids_of(figures, report.exact)
    report.details["lower_is_better"] = lower_is_better
    ess = np.full(len(names), np.nan if draws.exact else np.fmin.reduce(report.aids["least_ess"]))
    errors = np.sqrt(np.maximum(squares - means**2, 0) / ess)
    report.plausible = {
        "p_best": plausible_share(columns["p_best"], errors[0], ess),
        "expected_rank": within_two_errors(expected_rank, errors[1]),
        "expected_loss": within_two_errors(expected_loss, errors[2]),
    }
    return report


def _standings(costs: Floats) -> Floats:
    """For `(draw, quantity)` costs: 1, the share of first place, the rank and the shortfall."""
    if not len(costs):
        return np.zeros((4, *costs.shape))
    best = costs.min(axis=1, keepdims=True)
    is_best = costs == best
    standings = np.array(
        [
            np.ones_like(costs),
            is_best / is_best.sum(axis=1, keepdims=True),
            mean_ranks(*sort_with_order(costs)),
            np.where(is_best, 0, costs - best),
        ]
    )
    standings[1:, np.isnan(best[:, 0])] = np.nan
    return standings

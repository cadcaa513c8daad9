"""`contrast --rank`: which quantity is best, within each draw."""

from collections.abc import Mapping

import numpy as np

from postsum.analyses.tabulate import basis_of, column_of, diagnosed_report, measures_of
from postsum.arrays import Floats, Ints, batches
from postsum.commands import Contrast
from postsum.draws.draws import Draws
from postsum.draws.store import transposed
from postsum.engine.block import Layout
from postsum.engine.diagnostics import DIAGNOSTICS
from postsum.engine.measure import Figures, measure
from postsum.errors import PostsumError
from postsum.expressions.memory import Compute
from postsum.expressions.quantity import Quantity
from postsum.fields import FIELDS, Measure
from postsum.quantities.pairs import Rivals, across, together
from postsum.quantities.selection import Selected
from postsum.report import Clause, Column, Report
from postsum.statistics.ranks import mean_ranks
from postsum.statistics.sorting import sort_with_order

_DIAGNOSED = ("ess_bulk", "ess_tail", "rhat")
_MEAN: dict[str, Measure] = {
    "mean": lambda block: block.sample.mean,
    "error": lambda block: block.mcse_mean,
    "ess": lambda block: block.diagnostic(lambda mixing: mixing.ess_mean),
}


def rank(selected: Selected, request: Contrast) -> Report:
    """Each field is the mean of a series over the draws. The ranks are what is diagnosed."""
    draws = selected.draws
    rivals = (
        together(selected.quantities)
        if request.across is None
        else across(selected.quantities, request.across)
    )
    quantity = rivals.members
    if rivals.groups.sizes.max() < 2:
        raise PostsumError(
            f"There is nothing to rank {quantity.name(0)} against.",
            "Give an array, or several quantities.",
        )
    standings = _Standings(draws, rivals, request.lower_is_better)
    layout = Layout.of(draws, request)

    def mean_of(series: Compute, measures: Mapping[str, Measure]) -> Figures:
        standing = Quantity(quantity.shape, series, quantity.spell, fits=rivals.fits())
        return measure(draws, standing, measures, layout)

    ranks = mean_of(standings.ranks, measures_of({}) | _MEAN)
    firsts = mean_of(standings.shares_of_first, _MEAN)
    losses = mean_of(standings.shortfalls, {**_MEAN, **DIAGNOSTICS["heavy_tail"].figures})

    # A rank that never changes is known no better than the gaps between the quantities.
    basis = basis_of(ranks, draws.exact)
    least = np.fmin.reduce(np.fmin(basis.least_ess, losses["ess"]))
    basis = basis._replace(least_ess=np.full(quantity.size, least))
    means = {"p_best": firsts, "expected_rank": ranks, "expected_loss": losses}
    fields = FIELDS | {"expected_loss": FIELDS["expected_loss"]._replace(doubts=("heavy_tail",))}
    columns = {
        name: column_of(fields[name], found["mean"], basis, found["error"])
        for name, found in means.items()
    }
    asked = [*request.stats, *request.gated_fields]
    columns |= {name: Column(FIELDS[name], ranks[name]) for name in _DIAGNOSED if name in asked}

    figures = ranks | {name: losses[name] for name in ("heavy_k", "is_infinite")}
    figures["is_constant"] = np.zeros(quantity.size, bool)  # a clear winner is no fault
    del figures["is_frozen"]  # ties make ranks fractions, but they are discrete
    report = diagnosed_report(request, selected, quantity.names(), columns, figures)
    report.details["lower_is_better"] = request.lower_is_better
    report.wording = [
        Clause(
            "{name} is best with probability {p_best}, with expected rank {expected_rank} and "
            "expected loss {expected_loss}"
        )
    ]
    return report


class _Standings:
    """How each quantity stands in its group, in each draw. Where any is NaN, all of them are.

    Each quantity's ranks are stored, and after them each group's least cost and count of winners.
    """

    def __init__(self, draws: Draws, rivals: Rivals, lower_is_better: bool) -> None:
        self._quantity, self._sign = rivals.members, 1 if lower_is_better else -1
        size, count = self._quantity.size, len(rivals.groups.sizes)
        self._best = size + rivals.groups.of_members()
        self._winners = self._best + count
        by_draw = transposed(self._quantity.blocks(draws), draws.count, draws.workspace)
        by_size = rivals.groups.by_size()

        def standings_in(batch: Ints) -> Floats:
            all_costs = self._sign * by_draw.take(batch)
            standings = np.empty((len(batch), size + 2 * count))
            for rows in by_size:
                costs = all_costs.take(rows, axis=1)
                best = costs.min(axis=2, keepdims=True)
                ranks = mean_ranks(*sort_with_order(costs.reshape(-1, rows.shape[1])))
                standings[:, rows] = np.where(np.isnan(best), np.nan, ranks.reshape(costs.shape))
                standings[:, self._best[rows[:, :1]]] = best
                standings[:, self._winners[rows[:, 0]]] = np.sum(costs == best, axis=2)
            return standings

        blocks = draws.workspace.map(standings_in, batches(draws.count, size))
        self._stored = transposed(blocks, size + 2 * count, draws.workspace)

    def _of_groups(self, columns: Ints) -> Floats:
        distinct, copies = np.unique(columns, return_inverse=True)
        return self._stored.take(distinct)[copies]

    def ranks(self, draws: Draws, rows: Ints) -> Floats:
        return self._stored.take(rows)

    def shortfalls(self, draws: Draws, rows: Ints) -> Floats:
        costs, best = (
            self._sign * self._quantity.values(draws, rows),
            self._of_groups(self._best[rows]),
        )
        return np.where(costs == best, 0, costs - best)

    def shares_of_first(self, draws: Draws, rows: Ints) -> Floats:
        """Ties share. A NaN draw has no winners, and 0 / 0 keeps it NaN."""
        return np.asarray(
            (self.shortfalls(draws, rows) == 0) / self._of_groups(self._winners[rows])
        )

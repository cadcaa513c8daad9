"""`transform`: quantities derived draw by draw, summarized, and joined to the draws for a save."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import SUMMARY, tabulate
from postsum.arrays import Floats, Ints, batches
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import WEIGHT_COLUMNS, Names, array_of
from postsum.engine.fields import FIELDS
from postsum.engine.measure import measure
from postsum.errors import PostsumError, suggestion
from postsum.expressions import functions
from postsum.expressions.quantity import Quantity, Shape, stored
from postsum.options import Selection, Settings
from postsum.quantities.selection import Resolver, joined
from postsum.read.meaning.bookkeeping import ALWAYS
from postsum.report import Report


def transform(
    fit: Fit, selection: Selection, settings: Settings, apply: str | None = None, save: bool = False
) -> tuple[Report, Draws | None]:
    """With `save`, also the input's draws with the new columns."""
    if apply is not None and apply not in functions.NAMES:
        raise PostsumError(
            f"There is no function {apply} for --apply.", suggestion(apply, functions.NAMES)
        )
    selected = Resolver(fit, selection).load(everything=save)
    quantities = [_applied(apply, q) for q in selected.quantities] if apply else selected.quantities
    whole = joined(quantities)
    saved = with_columns(selected.draws, quantities) if save else None
    report = tabulate("transform", selected, whole, SUMMARY, settings)
    at_means = Draws(
        selected.draws.names,
        _Means(selected.draws, settings.skip_missing),
        (1,),
        selected.draws.workspace,
        text_columns=selected.draws.text_columns,
        classes=selected.draws.classes,
    )
    events = {name for quantity in quantities if quantity.is_event for name in quantity.names()}
    values = np.concatenate([whole.values(at_means, rows)[:, 0] for rows in batches(whole.size, 1)])
    is_event = [name in events for name in report.columns["name"].tolist()]
    report.columns["at_means"] = np.where(is_event, np.nan, values)
    return report, saved


def _applied(function: str, quantity: Quantity) -> Quantity:
    whole = f"{function}({quantity.text})"
    return functions.call(function, [quantity], whole, lambda names: f"{function}({names[0]})")


class _Means(NamedTuple):
    """The draws as a single one, at their means. Text has no mean."""

    draws: Draws
    skip_missing: bool

    def take(self, columns: Ints) -> Floats:
        as_numbers = replace(self.draws, text_columns=frozenset())
        variables = stored(columns, self.draws.names.all, Shape([()] * len(columns)))
        means = measure(as_numbers, variables, {"mean": FIELDS["mean"]}, self.skip_missing)["mean"]
        return np.where(np.isin(columns, list(self.draws.text_columns)), np.nan, means)[:, None]


class _Extended(NamedTuple):
    """The `kept` columns of some draws, then the rows of a quantity."""

    draws: Draws
    kept: Ints
    added: Quantity

    def take(self, columns: Ints) -> Floats:
        is_kept = columns < len(self.kept)
        values = np.empty((len(columns), self.draws.count))
        if is_kept.any():
            values[is_kept] = self.draws.values.take(self.kept[columns[is_kept]])
        if not is_kept.all():
            values[~is_kept] = self.added.compute(self.draws, columns[~is_kept] - len(self.kept))
        return values


def with_columns(draws: Draws, quantities: list[Quantity]) -> Draws:
    """The draws, with a column for each row of each quantity that is not stored already.

    The columns of weights are left out: a save writes them from the draws' own weights.
    """
    derived = [quantity for quantity in quantities if quantity.columns is None]
    added = joined(derived)
    new_names = added.names()
    for name in new_names:
        if name in draws.names.column_of or name in (*ALWAYS, *WEIGHT_COLUMNS):
            raise PostsumError(
                f"The saved draws would have two uses for the name {name}.",
                "Give the new quantity another name.",
            )
    kept = np.flatnonzero([name not in WEIGHT_COLUMNS for name in draws.names.all])
    dimensions = draws.names.dimensions | {
        array_of(quantity.name(0)): axes
        for quantity in derived
        if (axes := quantity.shape.flattened().dimensions) and quantity.name(0).endswith("]")
        if len(axes) == len(quantity.shape.label(0))
    }
    return replace(
        draws,
        names=Names([*(draws.names.all[column] for column in kept), *new_names], dimensions),
        values=_Extended(draws, kept, added),
        text_columns=frozenset(np.flatnonzero(np.isin(kept, list(draws.text_columns))).tolist()),
    )

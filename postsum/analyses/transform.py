"""`transform`: quantities derived draw by draw, summarized, and joined to the draws for a save."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import Outcome, summary_fields, tabulate
from postsum.arrays import Floats, Ints, batches
from postsum.commands import Transform
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import WEIGHT_COLUMNS, Names, StoredArray, element_name
from postsum.draws.saved import SAVED_COLUMN
from postsum.draws.several import SeveralNames
from postsum.engine.block import Layout
from postsum.engine.measure import measure
from postsum.errors import PostsumError, suggestion
from postsum.expressions import functions
from postsum.expressions.quantity import Quantity, stored
from postsum.expressions.shape import listing
from postsum.fields import FIELDS
from postsum.options import CheckLimits
from postsum.quantities.selection import Resolver, joined
from postsum.read.meaning.producers import RESERVED
from postsum.report import Column


def transform(fit: Fit, request: Transform) -> Outcome:
    """What is saved is the input's draws with the new columns."""
    apply, save, fields = request.apply, request.save is not None, summary_fields(request)
    if apply is not None and apply not in functions.NAMES:
        raise PostsumError(
            f"There is no function {apply} for --apply.", suggestion(apply, functions.NAMES)
        )
    resolver = Resolver(fit, request)
    selected = resolver.load(everything=save)
    quantities = [resolver.applied(apply, q) if apply else q for q in selected.quantities]
    whole = joined(quantities)
    saved = with_columns(selected.draws, quantities) if save else None
    report = tabulate(request, selected, whole, fields)
    at_means = Draws(
        selected.draws.names,
        _Means(selected.draws, request),
        (1,),
        selected.draws.workspace,
        text_columns=selected.draws.text_columns,
        classes=selected.draws.classes,
    )
    # An event or a simulation has no value at the means.
    lacking = {n for q in quantities if q.is_event or q.traits.is_random for n in q.names()}
    values = np.full(whole.size, np.nan)
    valued = np.flatnonzero([name not in lacking for name in report["name"].tolist()])
    for batch in batches(len(valued), 1):
        values[valued[batch]] = whole.values(at_means, valued[batch])[:, 0]
    report.add("at_means", Column(FIELDS["at_means"], values, report.basis))
    return Outcome(report, saved)


class _Means(NamedTuple):
    """The draws as a single one, at their means. Text has no mean."""

    draws: Draws
    limits: CheckLimits

    def take(self, columns: Ints) -> Floats:
        as_numbers = replace(self.draws, text_columns=frozenset())
        variables = stored(columns, self.draws.names.all, listing(len(columns)))
        if isinstance(names := self.draws.names, SeveralNames):
            variables = variables._replace(fits=names.fits_of(columns))
        layout = Layout.of(as_numbers, self.limits)
        means = measure(as_numbers, variables, {"mean": lambda b: b.sample.mean}, layout)["mean"]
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
        if name in draws.names.column_of or name in (*RESERVED, SAVED_COLUMN, *WEIGHT_COLUMNS):
            raise PostsumError(
                f"The saved draws would have two uses for the name {name}.",
                "Give the new quantity another name.",
            )
    kept = np.flatnonzero([name not in WEIGHT_COLUMNS for name in draws.names.all])
    own = draws.names.only(kept, {})
    names = [*own.all, *new_names]
    arrays = own.given_arrays | _arrays_among(derived, names)
    return replace(
        draws,
        names=Names(names, own.dimensions, arrays, own.extras),
        values=_Extended(draws, kept, added),
        text_columns=frozenset(np.flatnonzero(np.isin(kept, list(draws.text_columns))).tolist()),
    )


def _arrays_among(derived: list[Quantity], names: list[str]) -> dict[str, StoredArray]:
    """The quantities that were given a name, with their labels and dimensions."""
    column_of, arrays = {name: column for column, name in enumerate(names)}, {}
    for quantity in derived:
        labels = quantity.shape.labels(np.arange(quantity.size))
        array = quantity.name(0).removesuffix(element_name("", labels[0]))
        columns = [column_of.get(element_name(array, label), -1) for label in labels]
        if labels[0] and -1 not in columns:
            axes = tuple(dimension.name for dimension in quantity.shape.dimensions)
            arrays[array] = StoredArray(columns, labels, axes if any(axes) else ())
    return arrays

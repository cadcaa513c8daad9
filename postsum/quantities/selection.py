"""Names, arrays, patterns and expressions resolved against a fit, which is then read."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.arrays import lazy
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import array_of, is_reported
from postsum.draws.several import FIT
from postsum.errors import PostsumError
from postsum.expressions.dimension import UNEVEN
from postsum.expressions.quantity import Quantity, concatenated, placed_in
from postsum.expressions.scope import Scope
from postsum.expressions.shape import Axes, Shape
from postsum.options import Selection
from postsum.text import listed

_DEFINITION = re.compile(r"(\s*`[^`]+`\s*|[^<>!=\[(]+)=(?!=)")


class WholeFit(NamedTuple):
    """Every variable that a verdict covers, whether or not it is reported."""

    draws: Draws
    variables: Quantity


class Selected(NamedTuple):
    """One quantity for each argument. `left_out` names text variables that a wide net caught."""

    draws: Draws
    quantities: list[Quantity]
    left_out: list[str]
    whole_fit: WholeFit | None


def joined(quantities: Sequence[Quantity]) -> Quantity:
    """The rows of all the quantities, each only once, however the selections overlap."""
    whole = concatenated(quantities)
    if len(quantities) < 2:
        return whole
    keys = [(name, q.columns is None) for q in quantities for name in q.names()]
    firsts = {key: row for row, key in reversed(list(enumerate(keys)))}
    return whole if len(firsts) == whole.size else whole.only(np.array(sorted(firsts.values())))


class Resolver:
    """Resolve everything that a command needs, then `load` reads just that."""

    def __init__(self, fit: Fit, selection: Selection) -> None:
        self._fit = fit
        self._selection = selection
        self.scope = Scope(fit.names, selection.at, selection.data_arrays, selection.seed)
        for definition in selection.let:
            if not _DEFINITION.match(definition):
                hint = "Write it as --let 'd = a - b'."
                raise PostsumError(f"--let '{definition}' does not give a name.", hint)
            self.expression(definition)

    def expression(self, text: str) -> Quantity:
        if self.scope.knows(text):
            return self.scope.lookup(text)
        from postsum.expressions.evaluate import evaluate

        return evaluate(text, self.scope)

    def quantity(self, text: str) -> Quantity:
        if text not in self.scope and _is_pattern(text := text.strip()):
            return self._matching(text, self.scope.fit.matching(text))
        return self.expression(text).as_numbers()

    def needed(self, text: str) -> Quantity:
        """A quantity that an option names, to be read along with the selection."""
        self._selected  # noqa: B018 (it may define names that the option uses)
        quantity = self.scope.use(self.quantity(text))
        if quantity.is_event:
            _refuse_typed(quantity, text)
        return quantity

    def applied(self, function: str, quantity: Quantity) -> Quantity:
        """A function of one argument, called on a quantity that was selected."""
        from postsum.expressions.functions import called, function_named
        from postsum.expressions.functions.calls import Call
        from postsum.expressions.functions.grouping import Along

        text = f"{function}({quantity.text})"
        # --exclude makes ordinary dimensions of the predictors, which must still not be reduced.
        predictors = [one.name for one in quantity.shape.own.dimensions if one.place > 0]
        *_, reduces = function_named(function)
        call = Call(
            function,
            [quantity],
            text,
            lambda names: f"{function}({names[0]})",
            Along(self.scope, by=predictors if reduces else ()),
            text,
        )
        return _selected_as(called(call), text)

    def _matching(self, text: str, labels: dict[int, str]) -> Quantity:
        if not labels:
            hint = self._fit.names.nearest(text.strip("*^$"))
            raise PostsumError(f"No variable matches {text}.", hint)
        quantity = self.scope.fit.labelled(labels, text)
        return quantity if len(labels) > 1 else quantity._replace(shape=Shape())

    def _regex(self, pattern: str) -> Quantity:
        try:
            search = re.compile(pattern).search
        except (re.error, OverflowError, RecursionError) as error:
            raise PostsumError(
                f"--match '{pattern}' is not a regular expression: {error}."
            ) from None
        labels = {c: name for c, name in enumerate(self.scope.fit.plain_names) if search(name)}
        return self._matching(pattern, self.scope.fit.without_sampler(labels, pattern))

    def _everything(self, unlisted: Sequence[str] = ()) -> Quantity:
        names = enumerate(self.scope.fit.plain_names)
        labels = {
            c: name for c, name in names if is_reported(name) and array_of(name) not in unlisted
        }
        return self.scope.fit.labelled(labels, "*")

    @lazy
    def _excluded(self) -> set[str]:
        """A variable may be left out though only some of the fits have it."""
        found = (self.scope.fit.variable(t) or self.quantity(t) for t in self._selection.exclude)
        return {name for quantity in found for name in quantity.names()}

    @lazy
    def _selected(self) -> list[tuple[Quantity, bool]]:
        """Each quantity, and whether it casts a wide net instead of naming what it wants."""
        selection = self._selection
        found = [
            (_with_text(self.quantity(text), text), _is_pattern(text) and text not in self.scope)
            for text in selection.quantities
        ]
        found += [(_with_text(self._regex(pattern), pattern), True) for pattern in selection.match]
        if not found:
            found = [(_with_text(self._everything(selection.unlisted), "*"), True)]
        return [(_without(quantity, self._excluded), is_wide) for quantity, is_wide in found]

    @property
    def quantities(self) -> list[Quantity]:
        """One for each argument, before anything is read."""
        return [quantity for quantity, _ in self._selected]

    def load(self, keep_text: bool = False, everything: bool = False) -> Selected:
        """With `everything`, all the columns are read, as a save needs."""
        found = self._selected
        names = self._fit.names.all
        needed = [quantity for quantity, _ in found]
        if self._selection.judges_fit:
            needed.append(_without(self._everything(), self._excluded))
        selected = (q.columns.tolist() for q in needed if q.columns is not None)
        draws = self._fit.load(
            range(len(names)) if everything else self.scope.used.union(*selected)
        )
        draws = copy(draws)  # what expressions keep for these draws goes when this job's copy does
        self.scope.confirm(draws)
        text = {names[column] for column in draws.text_columns}
        judged = WholeFit(draws, _without(needed[-1], text)) if self._selection.judges_fit else None
        text = set() if keep_text else text
        left_out = [n for q, is_wide in found if is_wide and text for n in q.names() if n in text]
        kept = [_without(quantity, text) if is_wide else quantity for quantity, is_wide in found]
        if not any(quantity.size for quantity in kept):
            raise _nothing_left(left_out)
        quantities = [quantity for quantity in kept if quantity.size]
        return Selected(draws, quantities, left_out, judged)


def _nothing_left(text_variables: list[str]) -> PostsumError:
    if text_variables:
        return PostsumError(
            f"There are no numbers to summarize: {listed(text_variables)} holds text.",
            "Use `postsum prob` for the probability of each class. If the cells were split at "
            "the wrong character, pass --delimiter.",
        )
    return PostsumError("No quantity is left to report.", "Select a variable, or exclude fewer.")


def _with_text(quantity: Quantity, typed: str) -> Quantity:
    """A definition goes by its name, and anything else as it was typed."""
    _refuse_typed(quantity, typed)
    definition = _DEFINITION.match(typed)
    return _selected_as(quantity, (definition[1] if definition else typed).strip())


def _selected_as(quantity: Quantity, text: str) -> Quantity:
    return quantity._replace(text=text, places=quantity.places or placed_in(text, quantity.shape))


def _refuse_typed(quantity: Quantity, text: str) -> None:
    if quantity.traits.is_typed:
        raise PostsumError(
            f"'{text}' is made of typed numbers alone, so the draws have no say in it.",
            "If a number is a column's name, put it in backticks, as in '`3` > 300'. "
            "To name a constant, use --let.",
        )


def _is_pattern(text: str) -> bool:
    return text.strip().startswith("*") or text.strip().endswith("*")


def _without(quantity: Quantity, names: set[str]) -> Quantity:
    if not names:
        return quantity
    rows = np.flatnonzero([name not in names for name in quantity.names()])
    if len(rows) == quantity.size:
        return quantity
    if not len(rows):
        return quantity.only(rows)
    own = quantity.shape.flattened().own
    if quantity.shape.grid and quantity.fits is not None and own.dimensions[0].name == FIT:
        fit, *others = own.dimensions  # so that --apply still reduces within each fit
        own = Axes((replace(fit, origins=frozenset([UNEVEN])), *others), own.table)
    return quantity.at(rows, Shape(own.only(rows, range(len(own)))))

"""The figures of the events in one fit, under a condition."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from postsum.analyses.priors import stored_priors
from postsum.arrays import Floats, Ints
from postsum.commands import Prob
from postsum.draws.draws import Draws, Fit
from postsum.draws.several import FIT
from postsum.engine.block import Block, Layout
from postsum.engine.diagnostics import measures_for
from postsum.engine.gauges import rhat_chance
from postsum.engine.measure import Figures, measure
from postsum.errors import PostsumError
from postsum.expressions.combine import elementwise
from postsum.expressions.logic import operands_of
from postsum.expressions.quantity import FIRST, Event, Operand, Quantity, concatenated, constant
from postsum.expressions.shape import Shape
from postsum.fields import Measure
from postsum.quantities.events import events_of
from postsum.quantities.selection import Resolver, Selected
from postsum.report import text_column


def _indicator_rhat(block: Block) -> Floats:
    return block.rhat_by(lambda mixing: mixing.indicator_rhat)


_INDICATOR: dict[str, Measure] = {
    "probability": lambda block: block.sample.expect(block.sample.values != 0),
    "count": lambda block: np.count_nonzero(block.sample.values, axis=1).astype(float),
    "mcse": lambda block: block.mcse_mean,
    "indicator_ess": lambda block: block.diagnostic(lambda mixing: mixing.ess_mean),
    "rhat": lambda block: block.once(_indicator_rhat),
    "rhat_chance": lambda block: rhat_chance(block, block.once(_indicator_rhat)),
}
_WORST: dict[str, np.ufunc] = {
    "rhat": np.fmax,
    "rhat_chance": np.fmin,
    "is_frozen": np.fmax,
    "ess_bulk": np.fmin,
    "ess_tail": np.fmin,
    "is_infinite": np.logical_or,
}


class _Condition(NamedTuple):
    """`unknown` is NaN at the draws where the condition is, and these never count as false."""

    layout: Layout
    unknown: Floats | None
    operands: Sequence[Operand]


class Probabilities:
    """The events of one fit. Each figure has a row for each row of their concatenation."""

    def __init__(self, fit: Fit, request: Prob) -> None:
        resolver = Resolver(fit, request)
        conditions = {text: resolver.needed(text) for text in request.given}
        self.stored_priors = stored_priors(resolver, request.prior_of)
        self.selected: Selected = resolver.load(keep_text=True)
        self.draws = self.selected.draws
        self._layout = Layout.of(self.draws, request)
        self._condition = _condition(self.draws, conditions, self._layout)
        self.events = events_of(self.selected.quantities, self.draws, request.classes)
        self._starts = np.cumsum([0, *(part.size for part in self.events.parts)]).tolist()
        self.indicators = concatenated(self.events.parts)
        self.names = self.indicators.names()
        self.figures = self._measure(self.indicators, _INDICATOR)
        self._add_operands()

    def _measure(self, quantity: Quantity, wanted: Mapping[str, Measure]) -> Figures:
        if (unknown := self._condition.unknown) is not None:
            quantity = elementwise(partial(np.add, unknown), [quantity], "".join)
        return measure(self.draws, quantity, wanted, self._condition.layout)

    def measure_beside(
        self,
        pick: Callable[[Event], Quantity | None],
        wanted: Mapping[str, Measure],
        units: Floats | None = None,
    ) -> Figures:
        """Fields of a quantity that some events have, such as their magnitude; else null.

        With `units`, each event's quantity is divided by its own.
        """
        picked = [part.event and pick(part.event) for part in self.events.parts]
        nothing = constant(0, "")
        joined, offsets = _distinct([quantity or nothing for quantity in picked])
        rows = np.concatenate(
            [
                offset + np.arange(part.size) if quantity else np.full(part.size, -1)
                for part, quantity, offset in zip(self.events.parts, picked, offsets, strict=True)
            ]
        )
        if units is not None:
            joined = _in_units(joined, rows[rows >= 0], units[rows >= 0])
        figures = self._measure(joined, wanted)
        beside = {name: figures[name][rows] for name in wanted}
        beside["name"] = text_column(joined.names())[rows]
        for values in beside.values():
            values[rows < 0] = None if values.dtype == object else np.nan
        return beside

    def _uses(self, shared: Sequence[Operand]) -> list[tuple[slice, Operand, Ints]]:
        """Each operand, between the events that use it and the rows of theirs to ask it for."""
        spans = [slice(*ends) for ends in zip(self._starts, self._starts[1:], strict=False)]
        return [
            (span, operand, rows)
            for span, part in zip(spans, self.events.parts, strict=True)
            for operands, rows in (
                (operands_of([part]), np.arange(part.size)),
                (shared, FIRST),
            )
            for operand in operands
        ]

    def largest_of_operands(self, wanted: Mapping[str, Measure]) -> Figures:
        """For each event, the largest of each figure among the quantities that it compares."""
        uses = self._uses(())
        figures = {name: np.full(len(self.names), np.nan) for name in wanted}
        if uses:
            joined, offsets = _distinct([operand.quantity for _, operand, _ in uses])
            found = measure(self.draws, joined, wanted, self._layout)
            for (span, operand, rows), offset in zip(uses, offsets, strict=True):
                for name, values in figures.items():
                    own = operand.worst(found[name][offset:], np.fmax, rows)
                    values[span] = np.fmax(values[span], own)
        return figures

    def _add_operands(self) -> None:
        """An event's diagnostics are the worst of its indicator's and its operands'."""
        figures, size = self.figures, len(self.names)
        figures |= {name: np.full(size, np.nan) for name in _WORST if name not in figures}
        uses = self._uses(self._condition.operands)
        is_constant, has_operands = np.ones(size, bool), np.zeros(size, bool)
        if uses:
            joined, offsets = _distinct([operand.quantity for _, operand, _ in uses])
            found = measure(self.draws, joined, measures_for(), self._layout)
            for (span, operand, rows), offset in zip(uses, offsets, strict=True):
                for name, worst in _WORST.items():
                    own = operand.worst(found[name][offset:], worst, rows)
                    figures[name][span] = worst(figures[name][span], own)
                is_constant[span] &= operand.worst(found["is_constant"][offset:], np.minimum, rows)
                has_operands[span] = True
        figures["is_constant"] = is_constant & has_operands  # one fixed side is only a threshold
        figures["operand_ess"] = np.fmin(figures["ess_bulk"], figures["ess_tail"])
        figures["ess_bulk"] = np.fmin(figures["ess_bulk"], figures["indicator_ess"])

    def effective_size(self) -> Floats:
        """The indicator's; where that is constant, the operands' smallest, cut to the condition."""
        layout, ones = self._condition.layout, np.ones((1, self.draws.count))
        if self.draws.exact or not layout.chains.can_be_judged:
            return np.full(len(self.names), np.nan)
        everything, meeting = (Block(ones, own).sample.kish_size for own in (self._layout, layout))
        own, operands = self.figures["indicator_ess"], self.figures["operand_ess"]
        fallback = np.nan_to_num(operands, nan=everything) * min(1, meeting / everything)
        return np.where(np.isnan(own), fallback, own)


def _in_units(quantity: Quantity, rows: Ints, units: Floats) -> Quantity:
    divisors = np.ones((quantity.size, 1))
    divisors[rows, 0] = units
    return quantity._replace(
        compute=lambda draws, own: quantity.compute(draws, own) / divisors[own], columns=None
    )


def _distinct(quantities: Sequence[Quantity]) -> tuple[Quantity, list[int]]:
    """The quantities joined with each one only once, and where each starts."""
    distinct = {quantity.compute: quantity for quantity in quantities}
    starts = np.cumsum([0, *(quantity.size for quantity in distinct.values())]).tolist()
    start_of = dict(zip(distinct, starts, strict=False))
    return concatenated(list(distinct.values())), [start_of[q.compute] for q in quantities]


def _condition(draws: Draws, conditions: dict[str, Quantity], everything: Layout) -> _Condition:
    if not conditions:
        return _Condition(everything, None, ())
    holds, parts = np.ones(draws.count), []
    events = [(text, own) for text, event in conditions.items() for own in _by_fit(event)]
    for text, event in events:
        values = event.row(draws)
        if event.size != 1 or not np.all((values == 0) | (values == 1) | np.isnan(values)):
            raise PostsumError(
                f"--given needs a single event, and '{text}' is not one.",
                "Write a comparison, such as 'tau > 1', or join an array's with all() or any().",
            )
        holds = holds * values
        parts.append((0 if event.fits is None else int(event.fits[0]), values != 0))
    if not np.any((holds == 1) & (True if draws.weights is None else draws.weights > 0)):
        raise PostsumError(
            f"No draw meets --given '{' and '.join(conditions)}'.",
            "A conditional probability needs draws that meet its condition; loosen it.",
        )
    operands = operands_of([event for _, event in events])
    unknown = 0 * holds if np.isnan(holds).any() else None
    layout = Layout.of(draws, everything.limits, holds != 0)._replace(conditions=parts)
    return _Condition(layout, unknown, operands)


def _by_fit(event: Quantity) -> list[Quantity]:
    """An event in each of several fits is a condition on each."""
    if event.shape.own or [dimension.name for dimension in event.shape.dimensions] != [FIT]:
        return [event]
    return [event.at(np.array([row]), Shape()) for row in range(event.size)]

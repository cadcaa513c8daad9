"""`contrast`: comparisons computed within each draw."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import (
    CONVERGENCE,
    INTERVAL,
    Outcome,
    fields_for,
    interval_fields,
    plain_columns,
    tabulate,
)
from postsum.arrays import Array, Bools, Floats, Ints
from postsum.commands import Contrast
from postsum.draws.draws import Draws, Fit
from postsum.errors import PostsumError, chosen
from postsum.expressions.quantity import Quantity, as_operand, fits_of
from postsum.fields import FIELDS, share_where
from postsum.numbers import plain
from postsum.quantities.pairs import Pairs, pairs_across, pairs_of
from postsum.quantities.selection import Resolver
from postsum.report import Clause, Note, Report, text_column


class Comparison(NamedTuple):
    """`parity` is its value where A equals B. `refuses` marks the draws that it cannot take."""

    compare: Callable[[Floats, Floats], Floats]
    spelling: str
    parity: float
    refuses: Callable[[Floats, Floats], Bools] | None = None
    need: str = ""


def _not_probabilities(a: Floats, b: Floats) -> Bools:
    return (np.minimum(a, b) < 0) | (np.maximum(a, b) > 1)


_POSITIVE = "every draw of B to be above 0"
MEASURES = {
    "difference": Comparison(np.subtract, "{a} - {b}", 0),
    "ratio": Comparison(np.divide, "{a} / {b}", 1, lambda _, b: b <= 0, _POSITIVE),
    "odds-ratio": Comparison(
        lambda a, b: (a / (1 - a)) / (b / (1 - b)),
        "odds({a}) / odds({b})",
        1,
        _not_probabilities,
        "probabilities, from 0 to 1",
    ),
    "lift": Comparison(lambda a, b: a / b - 1, "{a} / {b} - 1", 0, lambda _, b: b <= 0, _POSITIVE),
}


def contrast(fit: Fit, request: Contrast) -> Outcome:
    if request.rank:
        from postsum.analyses.rank import rank

        return Outcome(rank(Resolver(fit, request).load(), request))
    comparison = chosen(MEASURES, request.measure, "--measure")
    tests = _tests(comparison.parity, request.rope)
    own = {name: share_where(test, FIELDS[name]) for name, test in tests.items()}
    for name, sign, side in (("p_greater", ">", "above"), ("p_less", "<", "below")):
        own[name] = own[name]._replace(
            label=f"P({sign} {comparison.parity:g})",
            wording=f"probability of being {side} {comparison.parity:g}",
        )
    own |= interval_fields(request.level, request.method)
    fields = fields_for(request, ("mean", "median", "sd", *INTERVAL, *tests, *CONVERGENCE), own)
    resolver = Resolver(fit, request)
    if request.across is None:
        reference = resolver.needed(request.reference) if request.reference else None
        selected = resolver.load()
        pairs = pairs_of(selected.quantities, reference)
    else:
        selected = resolver.load()
        pairs = pairs_across(selected.quantities, request.across, request.reference)
    members = pairs.members.names()
    compared = _compared(pairs, members, comparison, request.measure)
    report = tabulate(request, selected, compared, fields, are_stored=False)
    sides = plain_columns(a=text_column(members)[pairs.first], b=text_column(members)[pairs.second])
    report.columns = {"name": report.columns["name"]} | sides | report.columns
    report.landmarks = [comparison.parity, *(request.rope or ())]
    report.details["measure"] = request.measure
    report.wording.append(Clause("the probability that {a} exceeds {b} is {p_greater}"))
    if request.rope:
        _state_rope(report, *request.rope)
    return Outcome(report)


def _state_rope(report: Report, low: float, high: float) -> None:
    report.details |= {"rope_lower": low, "rope_upper": high}
    report.notes.append(Note(f"Inside: from {plain(low)} to {plain(high)}."))
    between = f"lies between {plain(low)} and {plain(high)}"
    report.wording.append(Clause("the probability that {name} " + between + " is {p_inside}"))


def _tests(parity: float, rope: tuple[float, float] | None) -> dict[str, Callable[[Floats], Array]]:
    tests: dict[str, Callable[[Floats], Array]] = {
        "p_greater": lambda values: values > parity,
        "p_less": lambda values: values < parity,
    }
    if rope is None:
        return tests
    low, high = rope
    return tests | {
        "p_below": lambda values: values < low,
        "p_inside": lambda values: (values >= low) & (values <= high),
        "p_above": lambda values: values > high,
    }


def _compared(pairs: Pairs, members: list[str], how: Comparison, option: str) -> Quantity:
    operands = members if "(" in how.spelling else [as_operand(name) for name in members]

    sides, remembered = pairs.sides(), pairs.members.remembered()

    def spell(rows: Ints) -> list[str]:
        both = zip(pairs.first[rows].tolist(), pairs.second[rows].tolist(), strict=True)
        return [how.spelling.format(a=operands[a], b=operands[b]) for a, b in both]

    def compute(draws: Draws, rows: Ints) -> Floats:
        # Both sides at once, so that what they share is computed once.
        both = remembered.values(draws, np.concatenate([pairs.first[rows], pairs.second[rows]]))
        a, b = np.split(both, 2)
        if how.refuses:
            refused = how.refuses(a, b) & (True if draws.weights is None else draws.weights > 0)
            if refused.any():
                raise PostsumError(
                    f"--measure {option} needs {how.need}, which does not hold for "
                    f"{spell(rows)[refused.any(axis=1).argmax()]}.",
                    "Use --measure difference, or transform first, as with inv_logit() or exp().",
                )
        return how.compare(a, b)

    places = partial(pairs.places, spelling=how.spelling)
    return Quantity(sides[0].shape, compute, spell, places=places, fits=fits_of(sides))

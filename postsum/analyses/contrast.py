"""`contrast`: comparisons computed within each draw."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import DIAGNOSTICS, INTERVAL, tabulate
from postsum.arrays import Array, Bools, Floats, Ints
from postsum.draws.draws import Draws, Fit
from postsum.engine import fields
from postsum.errors import PostsumError, chosen
from postsum.expressions.quantity import Quantity, Shape, as_operand
from postsum.options import Selection, Settings, parse_numbers
from postsum.quantities.pairs import Pairs, pairs_of
from postsum.quantities.selection import Resolver, joined
from postsum.report import Report, text_column


class Measure(NamedTuple):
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
    "difference": Measure(np.subtract, "{a} - {b}", 0),
    "ratio": Measure(np.divide, "{a} / {b}", 1, lambda _, b: b <= 0, _POSITIVE),
    "odds-ratio": Measure(
        lambda a, b: (a / (1 - a)) / (b / (1 - b)),
        "odds({a}) / odds({b})",
        1,
        _not_probabilities,
        "probabilities, from 0 to 1",
    ),
    "lift": Measure(lambda a, b: a / b - 1, "{a} / {b} - 1", 0, lambda _, b: b <= 0, _POSITIVE),
}


class Comparison(NamedTuple):
    reference: str | None = None
    across: str | None = None
    measure: str = "difference"
    rope: str | None = None
    rank: bool = False
    lower_is_better: bool = False


def contrast(fit: Fit, selection: Selection, settings: Settings, how: Comparison) -> Report:
    if how.rank:
        return _ranking(fit, selection, settings, how)
    if how.lower_is_better:
        raise PostsumError(
            "--lower-is-better goes with --rank.", "Add --rank, or swap the quantities."
        )
    measure = chosen(MEASURES, how.measure, "--measure")
    tests = _tests(measure.parity, how.rope)
    resolver = _resolver(fit, selection)
    reference = resolver.needed(how.reference) if how.reference else None
    selected = resolver.load()
    pairs = pairs_of(selected.quantities, reference, how.across)
    members = pairs.members.names()
    report = tabulate(
        "contrast",
        selected,
        _compared(pairs, members, measure, how.measure),
        ("mean", "median", "sd", *INTERVAL, *tests, *DIAGNOSTICS),
        settings,
        {name: fields.share_where(test) for name, test in tests.items()},
        {name: fields.mcse_share(test) for name, test in tests.items()},
    )
    sides = {"a": text_column(members)[pairs.first], "b": text_column(members)[pairs.second]}
    report.columns = {"name": report.columns["name"]} | sides | report.columns
    report.details["measure"] = how.measure
    report.details |= (
        dict(zip(("rope_lower", "rope_upper"), _rope(how.rope), strict=True)) if how.rope else {}
    )
    return report


def _resolver(fit: Fit, selection: Selection) -> Resolver:
    """With nothing selected, the log density is no candidate for comparison."""
    return Resolver(fit, selection._replace(unlisted=["lp__"]))


def _ranking(fit: Fit, selection: Selection, settings: Settings, how: Comparison) -> Report:
    from postsum.analyses.rank import rank

    if how._replace(rank=False, lower_is_better=False) != Comparison():
        raise PostsumError(
            "--rank compares all the quantities at once, so it takes no --reference, --across, "
            "--measure or --rope.",
            "Run the contrast and the ranking separately.",
        )
    selected = _resolver(fit, selection).load()
    return rank(selected, joined(selected.quantities), settings, how.lower_is_better)


def _rope(text: str) -> list[float]:
    low, high = parse_numbers(text, 2, "--rope", "LO,HI, such as -0.1,0.1")
    if low > high:
        raise PostsumError(
            f"--rope {text} has its ends the wrong way round.", "Put the lower first."
        )
    return [low, high]


def _tests(parity: float, rope: str | None) -> dict[str, Callable[[Floats], Array]]:
    tests: dict[str, Callable[[Floats], Array]] = {
        "p_greater": lambda values: values > parity,
        "p_less": lambda values: values < parity,
    }
    if rope is None:
        return tests
    low, high = _rope(rope)
    return tests | {
        "p_below": lambda values: values < low,
        "p_inside": lambda values: (values >= low) & (values <= high),
        "p_above": lambda values: values > high,
    }


def _compared(pairs: Pairs, members: list[str], measure: Measure, option: str) -> Quantity:
    operands = members if "(" in measure.spelling else [as_operand(name) for name in members]

    def spell(row: int) -> str:
        return measure.spelling.format(a=operands[pairs.first[row]], b=operands[pairs.second[row]])

    def compute(draws: Draws, rows: Ints) -> Floats:
        a, b = (
            pairs.members.compute_any(draws, side[rows]) for side in (pairs.first, pairs.second)
        )
        if measure.refuses:
            refused = measure.refuses(a, b) & (True if draws.weights is None else draws.weights > 0)
            if refused.any():
                raise PostsumError(
                    f"--measure {option} needs {measure.need}, which does not hold for "
                    f"{spell(rows[refused.any(axis=1).argmax()])}.",
                    "Use --measure difference, or transform first, as with inv_logit() or exp().",
                )
        return measure.compare(a, b)

    return Quantity(Shape([()] * len(pairs.first)), compute, spell)

"""Rows of a baseline that an array has lost since, as when an arm drops out of a trial."""

import re
from collections.abc import Sequence

from postsum.analyses.baseline import EarlierRows, unspaced
from postsum.draws.names import Names
from postsum.options import Selection
from postsum.report import Report

_ELEMENT = re.compile(r"([\w.:]+)\[[^\[\]]*\]")
_MENTION = re.compile(r"([\w.:]+)(?:\[([^\[\]]*)\])?")
_VARIABLE = re.compile(r"[\w.:]+(\[.*\])?")
_DEFINITION = re.compile(r"^[\w.]+=(?!=)")


def vanished_rows(
    report: Report, baseline: EarlierRows, selection: Selection, known: Names
) -> list[str]:
    """The baseline's rows for elements that a selected array or pattern no longer has."""
    names = set(map(unspaced, report["name"].tolist()))
    forms = {_ELEMENT.sub(r"\1[]", name) for name in names}
    reported = {found[0] for name in names for found in _ELEMENT.finditer(name)}
    accounted_for = reported.union(map(unspaced, (*known.all, *selection.exclude)), names)
    typed = [unspaced(text) for text in (*selection.quantities, *selection.let)]
    picked = _picked_by_label(typed)
    patterns = [
        re.escape(text).replace(r"\*", ".*") for text in typed if "*" in (text[:1], text[-1:])
    ]
    is_in_pattern = re.compile("|".join(patterns)).fullmatch

    def has_vanished(name: str) -> bool:
        if name in accounted_for:
            return False
        elements = (found[0] for found in _ELEMENT.finditer(name) if found[1] not in picked)
        is_in_array = _ELEMENT.sub(r"\1[]", name) in forms and not accounted_for.issuperset(
            elements
        )
        return is_in_array or bool(is_in_pattern(name) and _VARIABLE.fullmatch(name))

    earlier = dict.fromkeys(row["name"] for row in baseline)
    return [name for name in earlier if has_vanished(unspaced(name))]


def _picked_by_label(typed: Sequence[str]) -> set[str]:
    """The arrays of which these expressions take only elements that they name."""
    picked: set[str] = set()
    whole: set[str] = set()
    for text in typed:
        for found in _MENTION.finditer(_DEFINITION.sub("", text)):
            is_picked = found[2] is not None and not {"*", "", ":"} & set(found[2].split(","))
            (picked if is_picked else whole).add(found[1])
    return picked - whole

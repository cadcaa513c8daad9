"""`--require`: rules over the rows of a report, which pass only on draws that can be trusted."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from postsum.analyses.rules import Rule
from postsum.arrays import Array, Bools
from postsum.commands import Reporting
from postsum.engine.diagnostics import CHECKS, CODES, DIAGNOSTICS
from postsum.errors import PostsumError, chosen
from postsum.expressions.syntax import error_at, parse
from postsum.findings import blocking_codes
from postsum.report import Report, Requirement
from postsum.text import listed
from postsum.workspace import Workspace

_MOST_VARIED_FIELDS = 6


def check_gate(gate: Reporting) -> None:
    """Refuse a bad gate before the slow work."""
    for code in gate.allow:
        chosen(dict.fromkeys((*CODES, "all")), code, "--allow")
    for check in gate.need:
        chosen(dict.fromkeys(CHECKS), check, "--need")
    for rule in gate.require:
        source, _, target = parse(rule)
        if target is not None:
            raise error_at(source, target, "A rule cannot define a name.", "Use == to compare.")


def apply_rules(report: Report, rules: Sequence[str]) -> None:
    blocked_by = blocking_codes(report.findings)
    columns = {name: column.values for name, column in report.columns.items()}
    names, close = report["name"], {}
    for text in rules:
        rule = Rule(text, columns, Workspace(threads=1))
        if not rule.is_event:
            hint = "Write a rule such as 'probability > 0.95'."
            raise PostsumError(f"--require '{text}' is not a comparison.", hint)
        _mark_thresholds(report, rule, columns)
        holds, could_turn = _outcomes(report, rule, columns)
        failed = list(dict.fromkeys(names[~holds].tolist()))
        is_passed = bool(len(report)) and not failed and not blocked_by
        report.requirements.append(Requirement(text, is_passed, failed, blocked_by))
        # One row could break a rule that holds; to mend one that fails, all its failures must turn.
        if holds.all() and could_turn.any():
            close[text] = could_turn
        elif failed and could_turn[~holds].all():
            close[text] = ~holds
    if close:
        near = names[np.any(list(close.values()), axis=0)].tolist()
        report.findings.append(DIAGNOSTICS["close_call"].about(near, rules=listed(list(close))))


def _mark_thresholds(report: Report, rule: Rule, columns: dict[str, Array]) -> None:
    """So that no figure is rounded until it seems to say the opposite of the verdict."""
    thresholds = rule.thresholds(columns)
    for name in rule.used:
        column = report.columns[name]
        report.columns[name] = column._replace(landmarks=[*column.landmarks, *thresholds])


def _outcomes(report: Report, rule: Rule, columns: dict[str, Array]) -> tuple[Bools, Bools]:
    """Whether each row meets a rule, and whether that turns at a corner of its plausible ranges."""
    holds = rule.values(columns) == 1
    ranges = [
        [(name, end) for end in ends]
        for name in rule.used
        if (ends := report.columns[name].plausible)
    ]
    corners = product(*ranges[:_MOST_VARIED_FIELDS])
    varied = np.array([rule.values(columns | dict(corner)) == 1 for corner in corners])
    return holds, np.asarray(np.any(varied != holds, axis=0))

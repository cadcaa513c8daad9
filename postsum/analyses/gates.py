"""`--require`: rules over the rows of a report, which pass only on draws that can be trusted."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from postsum.arrays import Array, Bools, Floats
from postsum.commands import Reporting
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.draws.store import InMemory
from postsum.engine.diagnostics import CHECKS, CODES, DIAGNOSTICS
from postsum.errors import PostsumError, chosen
from postsum.expressions.evaluate import evaluate
from postsum.expressions.grid import Grid
from postsum.expressions.scope import Scope
from postsum.expressions.syntax import error_at, parse
from postsum.findings import STATUSES, blocking_codes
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
    names, rows = report["name"], _Rows(report)
    close: dict[str, Bools] = {}
    for rule in rules:
        holds, varied = rows.outcomes(rule)
        failed = list(dict.fromkeys(names[~holds].tolist()))
        is_passed = bool(len(report)) and not failed and not blocked_by
        report.requirements.append(Requirement(rule, is_passed, failed, blocked_by))
        could_turn = np.any(varied != holds, axis=0)
        deciding = holds if holds.all() else ~holds
        # One row could break a rule that holds; to mend one that fails, all its failures must turn.
        is_close = could_turn.any() if holds.all() else could_turn[deciding].all()
        if is_close:
            close[rule] = could_turn & deciding
    if close:
        near = names[np.any(list(close.values()), axis=0)].tolist()
        report.findings.append(DIAGNOSTICS["close_call"].about(near, rules=listed(list(close))))


class _Rows:
    """A report as draws, with a variable for each field, so that rules are plain expressions."""

    def __init__(self, report: Report) -> None:
        self._report, self._workspace = report, Workspace(threads=1)
        self._names = Names(list(report.columns))
        self._codes = {str(word): code for code, word in enumerate(STATUSES)}

    def _numbers(self, column: Array) -> Floats:
        if column.dtype != object:
            return np.where(np.isfinite(column), column, np.nan)
        codes = self._codes
        return np.array(
            [np.nan if w is None else codes.setdefault(w, len(codes)) for w in column.tolist()],
            float,
        )

    def outcomes(self, rule: str) -> tuple[Bools, Bools]:
        """Whether each row meets a rule, as it is and at each corner of its plausible ranges."""
        scope = Scope(self._names, Grid(), noun="field")
        event = evaluate(rule, scope)
        if not event.is_event or event.size != 1:
            raise PostsumError(
                f"--require '{rule}' is not a comparison.",
                "Write a rule such as 'probability > 0.95'.",
            )
        columns = [column.values for column in self._report.columns.values()]
        values = np.zeros((len(columns), len(self._report)))
        for column in scope.used:
            values[column] = self._numbers(columns[column])
        text = frozenset(column for column in scope.used if columns[column].dtype == object)

        def holds(changed: Sequence[tuple[int, Floats]]) -> Bools:
            moved = values.copy()
            for column, figures in changed:
                moved[column] = self._numbers(figures)
            rows = Draws(
                self._names,
                InMemory(moved),
                (len(self._report),),
                self._workspace,
                text_columns=text,
                classes=list(self._codes),
            )
            return np.asarray(event.values(rows, np.arange(1))[0] == 1)

        plausible = [column.plausible for column in self._report.columns.values()]
        ranges = [[(c, end) for end in ends] for c in scope.used if (ends := plausible[c])]
        return holds([]), np.array(
            [holds(corner) for corner in product(*ranges[:_MOST_VARIED_FIELDS])]
        )

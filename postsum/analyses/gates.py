"""`--require`: rules over the rows of a report, which pass only on draws that can be trusted."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from postsum.arrays import Array, Bools, Floats
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.draws.store import InMemory
from postsum.errors import PostsumError, chosen
from postsum.expressions.evaluate import evaluate
from postsum.expressions.grid import Grid
from postsum.expressions.scope import Scope
from postsum.expressions.syntax import error_at, parse
from postsum.options import Gate, Settings
from postsum.report import Notice, Report, Requirement
from postsum.text import listed
from postsum.workspace import Workspace

BLOCKING = (
    "high_rhat",
    "divergences",
    "incomplete_run",
    "too_few_draws",
    "duplicate_chains",
    "approximate_draws",
    "unreliable_weights",
)
_OTHER_CODES = (
    "low_ess not_finite constant heavy_tail multimodal unequal_chains uneven_grid close_call "
    "undefined_bayes_factor"
)
_MOST_VARIED_FIELDS = 6


def fields_in(gate: Gate) -> frozenset[str]:
    """The fields that the rules may mention. Also refuses a bad gate before the slow work."""
    for code in _allowed(gate):
        chosen(dict.fromkeys((*BLOCKING, *_OTHER_CODES.split())), code, "--allow")
    for rule in gate.require:
        source, _, target = parse(rule)
        if target is not None:
            raise error_at(source, target, "A rule cannot define a name.", "Use == to compare.")
    words = {word for rule in gate.require for word in re.findall(r"[\w.]+", rule)}
    return frozenset(words | ({"mean"} if "shift" in words else set()))


def _allowed(gate: Gate) -> list[str]:
    return [code.strip() for codes in gate.allow for code in codes.split(",")]


def apply_rules(report: Report, gate: Gate, settings: Settings) -> None:
    codes = [n.code for n in report.notices if not 0 < n.divergences <= settings.max_divergences]
    blocked_by = [code for code in BLOCKING if code in codes and code not in _allowed(gate)]
    names, rows = report.columns["name"], _Rows(report)
    close: dict[str, Bools] = {}
    for rule in gate.require:
        holds, varied = rows.outcomes(rule)
        failed = list(dict.fromkeys(names[~holds].tolist()))
        is_passed = bool(len(report)) and not failed and not blocked_by
        report.requirements.append(Requirement(rule, is_passed, failed, blocked_by))
        could_turn = np.any(varied != holds, axis=0)
        if could_turn.any() if holds.all() else could_turn[~holds].all():
            close[rule] = could_turn & (holds.all() | ~holds)
    if close:
        near = list(dict.fromkeys(names[np.any(list(close.values()), axis=0)].tolist()))
        message = (
            f"For {listed(near)}, two Monte Carlo errors would overturn {listed(list(close))}, so "
            "another seed could too. Draw more."
        )
        report.notices.append(Notice("close_call", near, message))


class _Rows:
    """A report as draws, with a variable for each field, so that rules are plain expressions."""

    def __init__(self, report: Report) -> None:
        self._report, self._workspace = report, Workspace(threads=1)
        self._names = Names(list(report.columns))
        self._codes = {word: code for code, word in enumerate(("pass", "warn", "fail", "skipped"))}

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
        columns = list(self._report.columns.values())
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

        plausible = self._report.plausible
        ranges = [
            [(c, end) for end in plausible[self._names.all[c]]]
            for c in scope.used
            if self._names.all[c] in plausible
        ]
        return holds([]), np.array(
            [holds(corner) for corner in product(*ranges[:_MOST_VARIED_FIELDS])]
        )

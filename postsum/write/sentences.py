"""A sentence for each row, ready for a results section: direction with magnitude, no verdict."""

import re

from postsum import numbers
from postsum.fields import Kind
from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import Report
from postsum.statistics.mixing import unseen_bound
from postsum.text import printable
from postsum.write.display import Display
from postsum.write.notes import closing_notes


class _Sentence:
    def __init__(self, display: Display, row: int) -> None:
        self._display, self._row = display, row

    def __str__(self) -> str:
        clauses = [
            re.sub(r"\{(\w+)\}", lambda found: self._said(found[1]), clause.text)
            for clause in self._display.report.wording
            if self._has(clause.needs) and (clause.rows is None or clause.rows[self._row])
        ]
        return "; ".join(clauses) or self._listing()

    def _has(self, name: str) -> bool:
        column = self._display.report.columns.get(name)
        if column is not None and column.is_text:
            return column.values[self._row] is not None
        return column is not None and self._display.cells[name][self._row] != NULL

    def _said(self, name: str) -> str:
        if name == "interval" and name not in self._display.cells:
            return self._interval()
        if not self._has(name):
            return "undefined"
        column, cell = self._display.report.columns[name], self._display.cells[name][self._row]
        is_unanimous = column.field.kind is Kind.PROBABILITY and column.values[self._row] in (0, 1)
        if not is_unanimous or self._display.report.exact or column.basis is None:
            return cell if column.is_text else cell.replace("<", "below ").replace(">", "above ")
        bound = unseen_bound(column.basis.least_ess[self._row])
        size = column.basis.draws[self._row]
        cell = f"{column.values[self._row] * size:.0f} of {size:.0f}"
        if bound != bound:
            return f"unclear ({cell} draws, too few for a bound)"
        side = f"below {numbers.significant(bound, 2)}"
        if column.values[self._row]:
            side = f"above {numbers.share(1 - bound, 1 - numbers.magnitude(bound))}"
        return f"{side} ({cell} draws; 95% Monte Carlo bound)"

    def _interval(self) -> str:
        ends = self._display.ends
        if not any(map(self._has, ends)):
            return ""
        span = " to ".join(self._said(end) if self._has(end) else "unbounded" for end in ends)
        return f" ({self._display.report.intervals[self._row]} {span})"

    def _listing(self) -> str:
        """Where the columns were chosen: each of them by name."""
        columns, ends = self._display.report.columns, self._display.ends
        said = [name for name in self._display.shown[1:] if name not in ends]
        said = [name for name in said if not (ends and columns[name].field.kind is Kind.LEVEL)]
        figures = [f"{columns[name].field.in_words} {self._said(name)}" for name in said]
        if not figures and (interval := self._interval()):
            return f"{self._said('name')} has the {interval.strip(' ()')}"
        first, *rest = figures or ["interval"]
        return " and ".join(
            [f"{self._said('name')} has posterior {first}{self._interval()}", *rest]
        )


def render_text(report: Report, style: Style) -> str:
    display = Display(report, style._replace(by_error=True))
    given = f"Given {report.condition}: " if report.condition else ""
    lines = [f"{given}{_Sentence(display, row)}." for row in range(len(report))]
    notes = closing_notes(display, with_key=False)
    return "\n".join(map(printable, [*lines, "", *(f"Note: {note}" for note in notes)])) + "\n"

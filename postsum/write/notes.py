"""The sentences that go beneath a report: its key, its notes, its findings and its verdicts."""

import math

import numpy as np

from postsum import numbers
from postsum.fields import Kind
from postsum.report import Note, Report
from postsum.statistics.mixing import unseen_bound
from postsum.write.display import Display, cells_of
from postsum.write.reading import describe_input


def notes_for(display: Display, with_key: bool = True, is_brief: bool = False) -> list[str]:
    """What a reader needs beside the figures; the last says how the input was read."""
    return [
        *(_key(display) if with_key else []),
        *(_filled(note, display) for note in display.report.notes),
        describe_input(display.report, is_brief),
    ]


def _key(display: Display) -> list[str]:
    notes = []
    if display.shows(Kind.END):
        name = display.report.intervals[0]
        name = name.partition(" ")[2] if display.shows(Kind.LEVEL) else name
        notes.append(f"{'In brackets' if display.joins_ends else 'Lower and upper'}: {name}.")
    shares = display.shows(Kind.PROBABILITY)
    if display.shows(Kind.BOUND):
        notes.append("The bounds of a probability are 95% Monte Carlo bounds.")
        shares = shares[1:]  # the first has its bounds beside it
    unanimous = [c.basis.least_ess[np.isin(c.values, (0, 1))] for c in shares if c.basis]
    least = np.fmin.reduce(np.concatenate([[np.nan], *unanimous]))
    is_counted = any(
        " of " in cell for name in display.shown_shares for cell in display.cells[name]
    )
    if math.isfinite(least) and is_counted:
        bound = numbers.significant(unseen_bound(least), 2)
        notes.append(
            f"A share of none or all of the draws is within {bound} of the probability "
            "(95% Monte Carlo bound)."
        )
    return notes


def _filled(note: Note, display: Display) -> str:
    cells = [cells_of(figure, display.style)[0] for figure in note.figures]
    return note.text.format(*cells) if cells else note.text


def breached_checks(report: Report) -> list[str]:
    """What each check says that gave a warning or failed."""
    return list(dict.fromkeys(check.message for check in report.checks if check.is_breach))


def closing_notes(display: Display, with_key: bool = True) -> list[str]:
    """For a document, which has no standard error beside it."""
    report = display.report
    warnings = breached_checks(report) or [notice.message for notice in report.notices]
    verdicts = [rule.verdict for rule in report.requirements]
    return [" ".join(notes_for(display, with_key, is_brief=True)), *warnings, *verdicts]

"""What a diagnostic found. Notices, checks, gates and marks are all views of the findings."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from postsum.fields import Kind

Status = Literal["skipped", "pass", "warn", "fail"]
STATUSES: tuple[Status, ...] = ("skipped", "pass", "warn", "fail")


class Finding(NamedTuple):
    """`names` are the rows that it is about; there are none for a fact about the whole run.

    Its figure is that of the row `check` of `postsum check`, and it also sets the status of the
    rows in `spoils`. `fit` is the name of the fit that it is about, if that has one.
    """

    code: str
    status: Status
    fact: str = ""
    cure: str = ""
    names: Sequence[str] = ()
    legend: str = ""
    check: str = ""
    spoils: Sequence[str] = ()
    value: float = math.nan
    limit: float = math.nan
    kind: Kind = Kind.FIGURE
    worst: str | None = None
    fit: str = ""

    @property
    def is_breach(self) -> bool:
        return self.status in ("warn", "fail")

    @property
    def title(self) -> str:
        return f"{self.check}[fit={self.fit}]" if self.fit else self.check

    @property
    def message(self) -> str:
        return f"{self.fact} {self.cure}".strip()


class Notice(NamedTuple):
    code: str
    names: Sequence[str]
    message: str


def _message(findings: Sequence[Finding]) -> str:
    sentences = [*(found.fact for found in findings), *(found.cure for found in findings)]
    return " ".join(filter(None, dict.fromkeys(sentences)))


def notices_of(findings: Iterable[Finding]) -> list[Notice]:
    """One for each code, however many findings have it."""
    by_code: dict[str, list[Finding]] = {}
    for found in findings:
        if found.is_breach and found.code:
            by_code.setdefault(found.code, []).append(found)
    return [
        Notice(code, list(dict.fromkeys(name for f in alike for name in f.names)), _message(alike))
        for code, alike in by_code.items()
    ]


def checks_of(findings: Sequence[Finding]) -> list[Finding]:
    """One for each check of each fit."""
    fits = dict.fromkeys(found.fit for found in findings)
    return [check for fit in fits for check in _checks([f for f in findings if f.fit == fit])]


def _checks(findings: Sequence[Finding]) -> list[Finding]:
    """Each has its own worst figure, and the worst status of all that bear on it."""

    def severity(found: Finding) -> int:
        return STATUSES.index(found.status)

    checks = []
    for name in dict.fromkeys(found.check for found in findings if found.check):
        own = max((found for found in findings if found.check == name), key=severity)
        bearing = [f for f in findings if f.is_breach and name in (f.check, *f.spoils)]
        if bearing:
            gravest = max([own, *bearing], key=severity)
            own = own._replace(
                status=gravest.status, worst=gravest.worst, fact=_message(bearing), cure=""
            )
        checks.append(own)
    return checks


def blocking_codes(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(found.code for found in findings if found.status == "fail"))


def waived(findings: Iterable[Finding], allowed: Sequence[str]) -> list[Finding]:
    """A failure that the user allows is still reported, as a warning."""
    return [
        found._replace(status="warn")
        if found.status == "fail" and {found.code, "all"}.intersection(allowed)
        else found
        for found in findings
    ]

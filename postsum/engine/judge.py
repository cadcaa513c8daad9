"""A diagnostic, and how it turns the evidence into findings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from postsum import numbers
from postsum.arrays import Array, Bools, Floats
from postsum.draws.draws import Draws
from postsum.engine.measure import Figures
from postsum.fields import Kind, Measure
from postsum.findings import Finding, Status
from postsum.options import CheckLimits
from postsum.text import listed


class Evidence(NamedTuple):
    """Some rows and their figures. Where it `is_whole_fit`, the rows stand for every variable."""

    draws: Draws
    names: Sequence[str]
    figures: Figures
    limits: CheckLimits
    is_whole_fit: bool = False
    among: int = 0  # how many variables they were picked from, if more than the rows


class Measured(NamedTuple):
    """A value for each of `names`, which are rows of the report unless they are parts of the run.

    A breach that is `excused` is only a warning. `detail` goes into the message.
    """

    values: Floats
    names: Sequence[str]
    are_rows: bool = False
    excused: Bools | bool = False
    detail: str = ""


class Diagnostic(NamedTuple):
    """A value past `limit` is a breach, which `fact` words and `cure` says how to mend.

    `fact` may use {names}, {worst}, {value}, {limit} and {detail}; so may `excuse`, which stands
    for both where a breach is excused. `measure` gives None where the input cannot say, and
    `why_not` then explains. With no `measure`, an analysis raises it through `about`.

    `figures` are what it needs from the draws of each row. If it `is_optional`, they are computed
    only for a field that names it among its doubts.
    """

    code: str
    fact: str
    cure: str = ""
    measure: Callable[[Evidence], Measured | None] | None = None
    limit: float | Callable[[Evidence], float] = 0
    kind: Kind = Kind.COUNT
    is_floor: bool = False
    is_total: bool = False
    breach: Status = "fail"
    check: str = ""
    spoils: tuple[str, ...] = ()
    legend: str = ""
    excuse: str = ""
    excused_legend: str = ""
    why_not: str = ""
    figures: Mapping[str, Measure] = {}
    is_optional: bool = False
    is_for_tables: bool = False  # whether it applies to an exact table too

    def about(self, names: Sequence[str] = (), **words: object) -> Finding:
        names = list(dict.fromkeys(names))
        fact = self.fact.format(names=listed(names), **words)
        return Finding(
            self.code, self.breach, fact, self.cure, names, self.legend, self.check, self.spoils
        )

    def judge(self, evidence: Evidence) -> Iterator[Finding]:
        if self.measure is None:
            return
        limit = self.limit(evidence) if callable(self.limit) else self.limit
        blank = Finding(self.code, "pass", check=self.check, limit=limit, kind=self.kind)
        applies = self.is_for_tables or not evidence.draws.exact
        found = self.measure(evidence) if applies else None
        if found is None or np.isnan(found.values).all():
            why_not = self.why_not if applies else "It does not apply to an exact table."
            yield blank._replace(status="skipped", fact=why_not)
            return
        if self.is_total:
            is_past = (found.values > 0) & (np.nansum(found.values) > limit)
        else:
            is_past = found.values < limit if self.is_floor else found.values > limit
        if not is_past.any():
            value, worst = self._extreme(found, ~np.isnan(found.values))
            yield blank._replace(value=value, worst=worst)
        if (is_breach := is_past & ~np.asarray(found.excused)).any():
            yield self._breach(found, is_breach, limit)
        if (is_excused := is_past & found.excused).any():
            legend = self.excused_legend or self.legend
            lenient = self._replace(fact=self.excuse, cure="", breach="warn", legend=legend)
            yield lenient._breach(found, is_excused, limit)

    def _extreme(self, found: Measured, among: Array) -> tuple[float, str | None]:
        """The figure to hold against the limit, and where it is worst."""
        rows = np.flatnonzero(among)
        values = found.values[rows]
        row = int(values.argmin() if self.is_floor else values.argmax())
        value = float(values.sum() if self.is_total else values[row])
        is_nowhere = value == -np.inf or (self.kind is Kind.COUNT and not value)
        return value, None if is_nowhere else found.names[rows[row]] or None

    def _breach(self, found: Measured, among: Array, limit: float) -> Finding:
        value, worst = self._extreme(found, among)
        finding = self.about(
            [found.names[row] for row in np.flatnonzero(among).tolist()],
            worst=worst,
            value=_worded(value, self.kind, limit),
            limit=f"{limit:,.10g}",
            detail=found.detail,
        )
        names = finding.names if found.are_rows else ()
        return finding._replace(names=names, value=value, limit=limit, kind=self.kind, worst=worst)


def _worded(value: float, kind: Kind, limit: float) -> str:
    if kind in (Kind.COUNT, Kind.ESS):
        return f"{value // 1:,.0f}"
    if value == np.inf:
        return "infinity"
    text = numbers.to_place(value, -3) if kind is Kind.RHAT else numbers.significant(value, 2)
    return numbers.on_its_side(text, value, [limit])

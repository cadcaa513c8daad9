"""A report as people read it: which columns, how many digits, and what is doubtful."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum import numbers
from postsum.arrays import Floats
from postsum.fields import Field, Kind
from postsum.findings import Finding
from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import Basis, Column, Report
from postsum.statistics.mixing import unseen_bound
from postsum.text import percent

_FAINTEST_SHARE = 1e-6
_USUAL_DECIMALS = 3
_SHARES = (Kind.PROBABILITY, Kind.BOUND, Kind.MASS)
_AS_THEY_ARE = (Kind.COUNT, Kind.ESS, Kind.LEVEL)  # whatever the decimals
_SMALL_BOUND, _HUGE_RHAT = 0.01, 1000


class Shown(NamedTuple):
    """A column of a table. `parts` has its cells, or those of each end if it is an interval."""

    name: str
    field: Field
    parts: list[list[str]]
    marked: set[int]

    @property
    def is_text(self) -> bool:
        return self.field.kind in (Kind.TEXT, Kind.STATUS)


def bracketed(ends: Sequence[str]) -> str:
    return NULL if all(end.strip() == NULL for end in ends) else f"[{', '.join(ends)}]"


class Display:
    """`cells` has every column as text, and `shown` names those that people see."""

    def __init__(self, report: Report, style: Style) -> None:
        self.report = report
        self.style = style
        self.cells = {
            name: cells_of(column, style, report.exact, report.landmarks)
            for name, column in report.columns.items()
        }
        self.shown = [name for name, column in report.columns.items() if self._is_shown(column)]

    def _is_shown(self, column: Column) -> bool:
        if column.field.kind is Kind.LEVEL:
            return len(set(column.values.tolist())) > 1
        is_null = self.report.exact and column.field.is_monte_carlo
        return column.field.is_for_people and not is_null

    def shows(self, kind: Kind) -> list[Column]:
        columns = (self.report.columns[name] for name in self.shown)
        return [column for column in columns if column.field.kind is kind]

    @property
    def ends(self) -> list[str]:
        """The columns of an interval's lower and upper end, if both are shown."""
        columns = self.report.columns
        pairs = ([name, columns[name].field.other_end] for name in self.shown)
        return next((pair for pair in pairs if pair[1] in self.shown), [])

    @property
    def shown_shares(self) -> list[str]:
        return [n for n in self.shown if self.report.columns[n].field.kind is Kind.PROBABILITY]

    @property
    def joins_ends(self) -> bool:
        return self.report.joins_interval and bool(self.ends)

    def end_cells(self, name: str) -> list[str]:
        """Within brackets, a dash for an unbounded end would read as a sign."""
        pairs = zip(self.cells[name], self.report[name].tolist(), strict=True)
        return [str(value) if math.isinf(value) else cell for cell, value in pairs]

    def table(self) -> list[Shown]:
        marks, columns = self.marks(), self.report.columns
        shown = {n: Shown(n, columns[n].field, [self.cells[n]], marks[n]) for n in self.shown}
        if self.joins_ends:
            lower, upper = ends = self.ends
            levels = {name.partition(" ")[0] for name in self.report.intervals}
            label = f"{levels.pop()} interval" if len(levels) == 1 else "Interval"
            field = columns[lower].field._replace(label=label, heading="interval")
            marked = marks[lower] | shown.pop(upper).marked
            shown[lower] = Shown(lower, field, list(map(self.end_cells, ends)), marked)
        return list(shown.values())

    def marks(self) -> dict[str, set[int]]:
        """Each column's doubtful rows. Where no doubted figure is shown, the name is marked."""
        marks: dict[str, set[int]] = {name: set() for name in self.shown}
        columns, row_names = self.report.columns, self.report["name"].tolist()
        for found in self._doubts():
            names, keys = set(found.names), {found.code, found.check, *found.spoils}
            rows = {row for row, name in enumerate(row_names) if name in names}
            doubted = [name for name in self.shown if keys.intersection(columns[name].field.doubts)]
            for name in doubted or ["name"]:
                marks[name] |= rows
        return marks

    def legend(self) -> str:
        return "; ".join(dict.fromkeys(found.legend for found in self._doubts()))

    def _doubts(self) -> list[Finding]:
        """A table of checks says in words what the marks would."""
        findings = [] if self.report.checks else self.report.findings
        return [found for found in findings if found.is_breach and found.legend]


def cells_of(
    column: Column, style: Style, exact: bool = False, of_scale: Sequence[float] = ()
) -> list[str]:
    """Unless the user sets digits or decimals, no figure is rounded onto or across a landmark."""
    if column.is_text:
        texts = column.labels or column.values.tolist()
        return [NULL if text is None else text for text in texts]
    if style.decimals is not None:
        return _to_decimals(column, style.decimals, exact)
    cells, kind = _rounded(column, style, exact), column.field.kind
    landmarks = [*column.field.landmarks, *column.landmarks]
    landmarks += [0, *of_scale] if kind in (Kind.ESTIMATE, Kind.END) else []
    if not landmarks or style.digits or column.logs is not None:
        return cells
    marks = np.column_stack([np.broadcast_to(mark, len(cells)) for mark in landmarks]).tolist()
    return list(map(numbers.on_its_side, cells, column.values.tolist(), marks))


def _rounded(column: Column, style: Style, exact: bool) -> list[str]:
    values = column.values.tolist()
    kind, digits = column.field.kind, style.digits
    basis = column.basis or Basis(*np.full((4, len(values)), np.nan))
    if column.logs is not None:
        return [
            numbers.from_log(log, digits or column.field.digits) for log in column.logs.tolist()
        ]
    if kind is Kind.PROBABILITY:
        sizes = np.nan * basis.draws if exact else basis.draws
        rows = zip(values, sizes.tolist(), basis.least_ess.tolist(), strict=True)
        return [_probability(*row, style) for row in rows]
    if kind in (Kind.ESTIMATE, Kind.END, Kind.SPREAD) and not digits:
        places = _places(basis, style)
        if kind is Kind.END:  # two significant digits, however small it is beside the other end
            with np.errstate(all="ignore"):
                second_digit = np.floor(np.log10(abs(column.values))) - 1
            places = np.where(np.isfinite(second_digit), np.minimum(places, second_digit), places)
        return [
            numbers.to_place(value, int(place)) if math.isfinite(place) else numbers.plain(value)
            for value, place in zip(values, places.tolist(), strict=True)
        ]
    kinds = column.kinds or [kind] * len(values)
    return [_figure(*row, column.field.digits, style) for row in zip(values, kinds, strict=True)]


def _to_decimals(column: Column, decimals: int, exact: bool) -> list[str]:
    """A probability is still not rounded to a certainty: it reads <0.01 or >0.99."""
    step, usual = 10.0**-decimals, _rounded(column, Style(), exact)
    kinds = column.kinds or [column.field.kind] * len(usual)

    def cell(row: int, value: float, kind: Kind) -> str:
        if kind in _AS_THEY_ARE or not math.isfinite(value):
            return usual[row]
        text = numbers.fixed(value, decimals)
        if kind not in _SHARES or float(text) not in (0, 1):
            return text
        if value in (0, 1):
            if exact or kind is not Kind.PROBABILITY:
                return text
            if not (column.basis and unseen_bound(column.basis.least_ess[row]) < step):
                return usual[row]
        if not decimals:
            return usual[row]
        return f"<{step:.{decimals}f}" if value < 0.5 else f">{1 - step:.{decimals}f}"

    return list(map(cell, range(len(usual)), column.values.tolist(), kinds))


def _places(basis: Basis, style: Style) -> Floats:
    """The power of ten that each row's last digit stands for."""
    with np.errstate(all="ignore"):
        by_spread = np.floor(np.log10(basis.spread)) - 1
        by_error = np.rint(np.log10(2 * basis.spread / np.sqrt(basis.ess)))
    use_error = style.by_error & np.isfinite(by_error)
    return np.where(use_error, np.minimum(by_error, by_spread + 1), by_spread)


def _figure(value: float, kind: Kind, usual_digits: int, style: Style) -> str:
    """A value that is not on the scale of its row."""
    if kind in (Kind.COUNT, Kind.ESS):
        return numbers.to_place(value // 1, 0)
    if kind is Kind.LEVEL:
        return percent(value)
    if kind is Kind.RHAT:
        return numbers.significant(value, 2) if value >= _HUGE_RHAT else numbers.to_place(value, -3)
    if kind is Kind.BOUND:
        is_small = 0 < min(value, 1 - value) < _SMALL_BOUND  # then it is the finding
        return numbers.share(value, style.digits or _USUAL_DECIMALS + is_small)
    if style.digits:
        return numbers.significant(value, style.digits)
    if kind is Kind.RANK:
        return numbers.to_place(value, -2)
    if kind is Kind.PLAIN:
        return numbers.plain(value)
    if kind is Kind.ERROR:
        return numbers.significant(value, 1 if style.by_error else 2)
    return numbers.significant(value, usual_digits)


def _probability(value: float, size: float, ess: float, style: Style) -> str:
    """From `size` draws, never a bare 0 or 1: the count says how little that rests on."""
    if value in (0, 1) and size == size:
        return f"{value * size:.0f} of {size:.0f}"
    if not 0 < value < 1:
        return numbers.plain(value)
    if min(value, 1 - value) < _FAINTEST_SHARE and size == size:
        return "<0.000001" if value < 0.5 else ">0.999999"
    if style.digits:
        return numbers.share(value, style.digits - 1 - numbers.magnitude(value))
    error = math.sqrt(value * (1 - value) / ess) if style.by_error and ess > 0 else 0
    return numbers.share(value, max(2, -round(math.log10(2 * error))) if error else _USUAL_DECIMALS)

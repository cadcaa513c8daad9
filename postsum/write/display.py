"""A report as people read it: which columns, how many digits, and what is doubtful."""

import math
from collections.abc import Sequence

import numpy as np

from postsum import numbers
from postsum.arrays import Floats
from postsum.fields import Kind
from postsum.findings import Finding
from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import Basis, Column, Report
from postsum.text import percent

_FAINTEST_SHARE = 1e-6
_USUAL_DECIMALS = 3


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
    """Unless the user sets the digits, no figure is rounded onto or across one of its landmarks."""
    if column.is_text:
        return [NULL if value is None else value for value in column.values.tolist()]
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
        return numbers.significant(value, 2) if value >= 1000 else numbers.to_place(value, -3)
    if kind is Kind.BOUND:
        is_small = 0 < min(value, 1 - value) < 0.01  # as when the draws agree: it is the finding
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

"""A report as people read it: which columns, how many digits, and what is doubtful."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from postsum import numbers
from postsum.arrays import Floats
from postsum.engine.notices import ESS_PER_CHAIN
from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import COUNT_FIELDS, Report
from postsum.text import percent

METHOD_NAMES = {
    "eti": "equal-tailed interval",
    "hdi": "highest-density interval",
    "hdr": "highest-density region",
    "simultaneous": "simultaneous interval",
}
_SIGNIFICANT = {
    "pareto_k": 2,
    "bayes_factor": 2,
    "shift": 2,
    "expected_loss": 3,
    "prior": 3,
    "posterior": 3,
}
_HIDDEN = ("a", "b", "method", "count", "draws", "message", "log_likelihood")
_CONVERGENCE = ("mcse", "ess_", "rhat", "probability_")


class Doubt(NamedTuple):
    fields: tuple[str, ...]
    legend: str


DOUBTS = {
    "high_rhat": Doubt(("rhat",), "high R-hat: the chains disagree"),
    "low_ess": Doubt(("ess_bulk", "ess_tail"), "low ESS: the figures are noisy"),
    "heavy_tail": Doubt(("mean", "sd"), "heavy tail: the mean and SD may not exist"),
    "multimodal": Doubt(("lower", "upper", "map"), "separate peaks: one interval or mode misleads"),
    "not_finite": Doubt((), "NaN or infinite draws"),
    "divergences": Doubt((), "divergences: every figure may be biased"),
    "incomplete_run": Doubt((), "the run was cut off"),
    "duplicate_chains": Doubt((), "duplicate chains: the diagnostics flatter the fit"),
    "approximate_draws": Doubt((), "approximate draws"),
    "unreliable_weights": Doubt((), "unreliable weights: every figure may be far off"),
    "too_few_draws": Doubt((), "too few draws"),
    "close_call": Doubt((), "close call: another seed could overturn the rule"),
}


class Display:
    def __init__(self, report: Report, style: Style) -> None:
        self.report = report
        self.style = style
        self._nothing = np.full(len(report), np.nan)
        self._places = self._find_places()
        self.unanimous_ess: list[float] = []
        self.cells = {field: self._format(field) for field in report.columns}
        self.fields = [field for field in report.columns if self._is_shown(field)]

    def _aid(self, name: str) -> Floats:
        return self.report.aids.get(name, self._nothing)

    def _find_places(self) -> list[float]:
        """The power of ten that each row's last digit stands for."""
        with np.errstate(all="ignore"):
            by_spread = np.floor(np.log10(self._aid("spread"))) - 1
            by_error = np.rint(np.log10(2 * self._aid("spread") / np.sqrt(self._aid("ess"))))
        use_error = self.style.by_error & np.isfinite(by_error)
        return list(np.where(use_error, np.minimum(by_error, by_spread + 1), by_spread).tolist())

    def _is_shown(self, field: str) -> bool:
        columns, base = self.report.columns, field.removeprefix("baseline_")
        if base != field:
            return base in ("mean", "probability") or (base == "median" and "mean" not in columns)
        if field == "level":
            return len(set(columns["level"].tolist())) > 1
        if self.report.command == "prob" and field in ("quantity", "median", "lower", "upper"):
            return any(columns["quantity"])
        return field not in _HIDDEN and not (self.report.exact and field.startswith(_CONVERGENCE))

    def _format(self, field: str) -> list[str]:
        values = self.report.columns[field]
        if values.dtype == object:
            return [NULL if value is None else value for value in values.tolist()]
        base = field.removeprefix("baseline_")
        if base.startswith("p_") or base in ("probability", "prior_probability"):
            return self._probabilities(field)
        if base.startswith("probability_"):  # where the draws all agree, the bound is the finding
            decimals = self.style.digits or 3 + np.isin(self.report.columns["probability"], (0, 1))
            return list(
                map(numbers.share, values.tolist(), np.broadcast_to(decimals, len(values)).tolist())
            )
        if self.report.command == "check":
            return list(map(self._check_figure, self.report.columns["name"], values.tolist()))
        if base == "likelihood":
            logs = self.report.columns[field.replace("likelihood", "log_likelihood")]
            return [numbers.from_log(value, self.style.digits or 3) for value in logs.tolist()]
        if formatter := self._formatter(base):
            return list(map(formatter, values.tolist()))
        rounded = numbers.keeping_sign if base in ("lower", "upper") else numbers.to_place
        return [
            rounded(value, int(place)) if math.isfinite(place) else numbers.plain(value)
            for value, place in zip(values.tolist(), self._places, strict=True)
        ]

    def _formatter(self, field: str) -> Callable[[float], str] | None:
        """For the fields that are not on the scale of their row."""
        if field in COUNT_FIELDS or field.startswith("ess_"):
            return lambda value: numbers.to_place(value // 1, 0)
        if field == "level":
            return percent
        if field == "rhat":
            return _rhat

        if field == "expected_rank" and not self.style.digits:
            return lambda value: numbers.to_place(value, -2)
        usual = (
            (1 if self.style.by_error else 2)
            if field.startswith("mcse")
            else _SIGNIFICANT.get(field)
        )
        digits = self.style.digits or usual
        return (lambda value: numbers.significant(value, digits)) if digits else None

    def _check_figure(self, check: str, value: float) -> str:
        if check == "rhat":
            return _rhat(value)
        if check.startswith("ess_") or value % 1 == 0:
            return numbers.to_place(value // 1, 0)
        return numbers.significant(value, self.style.digits or 2)

    def _probabilities(self, field: str) -> list[str]:
        """From draws, never a bare 0 or 1: the count says how little that rests on."""
        is_prior = field == "prior_probability"
        sizes = self._aid("prior_size" if is_prior else "size").tolist()
        ess = self._aid("prior_ess" if is_prior else "least_ess").tolist()
        cells = []
        for value, size, effective in zip(
            self.report.columns[field].tolist(), sizes, ess, strict=True
        ):
            if value in (0, 1) and not self.report.exact and size == size:
                cells.append(f"{value * size:.0f} of {size:.0f}")
                self.unanimous_ess += [effective] * (field != "probability")
            elif min(value, 1 - value) < 1e-6 and size == size and not self.report.exact:
                cells.append("<0.000001" if value < 0.5 else ">0.999999")
            else:
                cells.append(numbers.share(value, self._probability_decimals(value, effective)))
        return cells

    def _probability_decimals(self, value: float, ess: float) -> int:
        if not 0 < value < 1:
            return 0
        if self.style.digits:
            return self.style.digits - 1 - numbers.magnitude(value)
        error = math.sqrt(value * (1 - value) / ess) if self.style.by_error and ess > 0 else 0
        return max(2, -round(math.log10(2 * error))) if error else 3

    def marks(self) -> dict[str, set[int]]:
        """The doubtful rows of each field. Where no doubted figure is shown, the name is marked."""
        marks: dict[str, set[int]] = {field: set() for field in self.fields}
        columns, needed = self.report.columns, ESS_PER_CHAIN * self.report.input.chains
        for notice in self.report.notices:
            if notice.code in DOUBTS and self.report.command != "check":
                names = set(notice.names)
                rows = {row for row, name in enumerate(columns["name"].tolist()) if name in names}
                for field in [f for f in DOUBTS[notice.code].fields if f in marks] or ["name"]:
                    is_ess = field.startswith("ess_")
                    marks[field] |= {r for r in rows if not is_ess or columns[field][r] < needed}
        return marks

    def legend(self) -> str:
        notices = [] if self.report.command == "check" else self.report.notices
        codes = dict.fromkeys(notice.code for notice in notices)
        return "; ".join(DOUBTS[code].legend for code in codes if code in DOUBTS)

    def interval_name(self, row: int = 0) -> str:
        source = self.report.aids | self.report.columns
        return f"{percent(source['level'][row])} {METHOD_NAMES[source['method'][row]]}"


def _rhat(value: float) -> str:
    """Three decimals, and more where those would hide that it is above 1.01."""
    if value >= 1000:
        return numbers.significant(value, 2)
    return numbers.to_place(value, numbers.magnitude(value - 1.01) if 1.01 < value < 1.0105 else -3)

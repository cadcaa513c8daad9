"""A report as people read it: which columns, how many digits, what is doubtful, what to note."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats
from postsum.options import Style
from postsum.report import COUNT_FIELDS, Report
from postsum.statistics.mixing import wilson_bounds
from postsum.text import counted, listed, percent
from postsum.write import numbers
from postsum.write.numbers import NULL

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
    "close_call": Doubt((), "close call: another seed could overturn the rule"),
}


class Display:
    def __init__(self, report: Report, style: Style) -> None:
        self.report = report
        self._style = style
        self._nothing = np.full(len(report), np.nan)
        self._places = self._find_places()
        self._unanimous_ess: list[float] = []
        self.cells = {field: self._format(field) for field in report.columns}
        self.fields = [field for field in report.columns if self._is_shown(field)]

    def _aid(self, name: str) -> Floats:
        return self.report.aids.get(name, self._nothing)

    def _find_places(self) -> list[float]:
        """The power of ten that each row's last digit stands for."""
        with np.errstate(all="ignore"):
            by_spread = np.floor(np.log10(self._aid("spread"))) - 1
            by_error = np.rint(np.log10(2 * self._aid("spread") / np.sqrt(self._aid("ess"))))
        use_error = self._style.by_error & np.isfinite(by_error)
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
        if self.report.command == "check":
            return list(map(self._check_figure, self.report.columns["name"], values.tolist()))
        if base == "likelihood":
            logs = self.report.columns[field.replace("likelihood", "log_likelihood")]
            return [numbers.from_log(value, self._style.digits or 3) for value in logs.tolist()]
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
        if field.startswith("probability_"):
            return lambda value: numbers.share(value, self._style.digits or 3)
        if field == "expected_rank" and not self._style.digits:
            return lambda value: numbers.to_place(value, -2)
        usual = (
            (1 if self._style.by_error else 2)
            if field.startswith("mcse")
            else _SIGNIFICANT.get(field)
        )
        digits = self._style.digits or usual
        return (lambda value: numbers.significant(value, digits)) if digits else None

    def _check_figure(self, check: str, value: float) -> str:
        if check == "rhat":
            return _rhat(value)
        if check.startswith("ess_") or value % 1 == 0:
            return numbers.to_place(value // 1, 0)
        return numbers.significant(value, self._style.digits or 2)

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
                self._unanimous_ess += [effective] * (field != "probability")
            elif min(value, 1 - value) < 1e-6 and size == size and not self.report.exact:
                cells.append("<0.000001" if value < 0.5 else ">0.999999")
            else:
                cells.append(numbers.share(value, self._probability_decimals(value, effective)))
        return cells

    def _probability_decimals(self, value: float, ess: float) -> int:
        if not 0 < value < 1:
            return 0
        if self._style.digits:
            return self._style.digits - 1 - numbers.magnitude(value)
        error = math.sqrt(value * (1 - value) / ess) if self._style.by_error and ess > 0 else 0
        return max(2, -round(math.log10(2 * error))) if error else 3

    def marks(self) -> dict[str, set[int]]:
        """The doubtful rows of each field. Where no doubted figure is shown, the name is marked."""
        marks: dict[str, set[int]] = {field: set() for field in self.fields}
        columns, needed = self.report.columns, 100 * self.report.input.chains
        for notice in self.report.notices:
            if notice.code in DOUBTS and self.report.command != "check":
                names = set(notice.names)
                rows = {row for row, name in enumerate(columns["name"].tolist()) if name in names}
                for field in [f for f in DOUBTS[notice.code].fields if f in marks] or ["name"]:
                    is_ess = field.startswith("ess_")
                    marks[field] |= {r for r in rows if not is_ess or columns[field][r] < needed}
        return marks

    def legend(self) -> str:
        codes = dict.fromkeys(notice.code for notice in self.report.notices)
        return "; ".join(DOUBTS[code].legend for code in codes if code in DOUBTS)

    def interval_name(self, row: int = 0) -> str:
        source = self.report.aids | self.report.columns
        return f"{percent(source['level'][row])} {METHOD_NAMES[source['method'][row]]}"

    def notes(self, with_key: bool = True) -> list[str]:
        """What a reader needs beside the figures; the last says how the input was read."""
        return [*(self._key() if with_key else []), *self._details(), describe_input(self.report)]

    def _key(self) -> list[str]:
        notes = []
        if "lower" in self.fields or "upper" in self.fields:
            name = self.interval_name()
            notes.append(
                f"Lower and upper: {name.partition(' ')[2] if 'level' in self.fields else name}."
            )
        if "probability_lower" in self.fields:
            notes.append("The probability's own bounds are 95% Monte Carlo bounds.")
        if self._unanimous_ess and math.isfinite(least := np.fmin.reduce(self._unanimous_ess)):
            bound = numbers.significant(
                float(wilson_bounds(np.zeros(1), np.array([least]))[1][0]), 2
            )
            notes.append(
                f"A share of none or all of the draws is within {bound} of the probability "
                "(95% Monte Carlo bound)."
            )
        return notes

    def _details(self) -> list[str]:
        details, notes = self.report.details, []
        if "given" in details:
            meeting = self.report.columns["draws"].max()
            share = f", which holds in {meeting:,.0f} of {self.report.input.draws:,}"
            is_known = not np.isnan(self.report.columns["probability"]).all()
            notes.append(f"Given {details['given']}{share * is_known}.")
        if "prior_draws" in details:
            dropped = details["prior_warmup_dropped"]
            notes.append(
                f"The prior has {details['prior_draws']:,} draws"
                + f", after {dropped:,} of warm-up" * bool(dropped)
                + "."
            )
        if "not_in_baseline" in details:
            notes.append(
                f"The baseline has no row for {listed(details['not_in_baseline'])} at this level."
            )
        if "rope_lower" in details:
            notes.append(f"Inside: from {details['rope_lower']:g} to {details['rope_upper']:g}.")
        if "loss" in details:
            notes.append(f"The estimate minimizes {details['loss']} loss.")
        if "log_evidence" in details:
            log = details["log_evidence"]
            notes.append(
                f"Evidence {numbers.from_log(log, self._style.digits or 3)} (log {log:.2f})."
            )
        if "ess" in details:
            shape = numbers.significant(details["pareto_k"], 2)
            notes.append(
                f"The weights have an effective size of {details['ess']:,.0f}"
                + ("." if shape == NULL else f" and a Pareto k of {shape}.")
            )
        if "text_variables" in details:
            notes.append(
                f"Left out as text: {listed(details['text_variables'])} (see postsum prob)."
            )
        return notes


def _rhat(value: float) -> str:
    """Three decimals, and more where those would hide that it is above 1.01."""
    if value >= 1000:
        return numbers.significant(value, 2)
    return numbers.to_place(value, numbers.magnitude(value - 1.01) if 1.01 < value < 1.0105 else -3)


def describe_input(report: Report) -> str:
    facts = report.input
    if report.exact:
        return f"Read an exact table of {counted(facts.draws, 'row')}."
    draws = counted(facts.draws, "weighted draw" if facts.weighted else "draw")
    dropped = f"{facts.warmup_dropped:,}" if facts.warmup_dropped else "no"
    return f"Read {counted(facts.chains, 'chain')}, {draws}; {dropped} warm-up draws dropped."


def verdicts(report: Report) -> list[str]:
    """A line for each requirement."""
    lines = []
    for rule, passed, failed, blocked_by in report.requirements:
        reasons = [f"it fails for {listed(failed)}"] if failed else []
        if blocked_by:
            reasons.append(
                f"the draws cannot be trusted ({', '.join(blocked_by)}; --allow overrides that)"
            )
        lines.append(
            f"Requirement {'met' if passed else 'not met'}: {rule}"
            + "".join(f"; {r}" for r in reasons)
            + "."
        )
    return lines


def findings(report: Report) -> list[str]:
    """What `check` says of each row that did not pass or skip."""
    if report.command != "check":
        return []
    rows = zip(report.columns["status"], report.columns["message"], strict=True)
    return list(dict.fromkeys(message for status, message in rows if status in ("fail", "warn")))


def closing_notes(display: Display, with_key: bool = True) -> list[str]:
    """For a document, which has no standard error beside it."""
    report = display.report
    warnings = findings(report) or [notice.message for notice in report.notices]
    return [" ".join(display.notes(with_key)), *warnings, *verdicts(report)]

"""A sentence for each row, ready for a results section: direction with magnitude, no verdict."""

from postsum import numbers
from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import Report
from postsum.statistics.mixing import unseen_bound
from postsum.text import printable
from postsum.write.display import Display
from postsum.write.notes import closing_notes

_WORDS = {
    "sd": "SD",
    "mad": "MAD",
    "map": "mode",
    "min": "minimum",
    "max": "maximum",
    "rhat": "R-hat",
    "p_positive": "probability of being positive",
    "p_negative": "probability of being negative",
}
_USUAL = ("median", "sd", "rhat", "mcse_mean")
_UNSAID = ("name", "level", "part", "missing", "estimate", "expected", "baseline")


class _Row:
    def __init__(self, display: Display, row: int) -> None:
        self._display, self._row = display, row

    def __contains__(self, field: str) -> bool:
        return field in self._display.cells and self._display.cells[field][self._row] != NULL

    def __getitem__(self, field: str) -> str:
        return self._display.cells[field][self._row] if field in self else "undefined"

    def probability(self, field: str) -> str:
        """With its bound, where no draw or every draw agrees."""
        if " of " not in self[field]:
            return self[field]
        report = self._display.report
        sizes = report.aids["prior_ess" if field == "prior_probability" else "least_ess"]
        bound = unseen_bound(sizes[self._row])
        if bound != bound:
            return f"unclear ({self[field]} draws, too few for a bound)"
        side = f"below {numbers.significant(bound, 2)}"
        if not self[field].startswith("0 "):
            side = f"above {numbers.share(1 - bound, 1 - numbers.magnitude(bound))}"
        return f"{side} ({self[field]} draws; 95% Monte Carlo bound)"

    def interval(self) -> str:
        if not {"lower", "upper"} <= self._display.cells.keys() or not (
            "lower" in self or "upper" in self
        ):
            return ""
        part = f", part {self['part']}:" if "part" in self else ""
        ends = " to ".join(
            self[end].replace("undefined", "unbounded") for end in ("lower", "upper")
        )
        return f" ({self._display.interval_name(self._row)}{part} {ends})"

    def figures(self) -> list[str]:
        """The median; with `--stats`, the figures that were chosen."""
        has_interval = {"lower", "upper"} <= self._display.cells.keys()
        unsaid = (*_UNSAID, "lower", "upper") if has_interval else _UNSAID
        fields = [field for field in self._display.fields if not field.startswith(unsaid)]
        is_chosen = self._display.report.command == "summarize" and not set(_USUAL) <= set(fields)
        said = [field for field in (fields if is_chosen else ["median"]) if field in self]
        return [f"{_WORDS.get(f, f.replace('_', ' '))} {self.probability(f)}" for f in said]

    def detail(self, key: str) -> str:
        return numbers.plain(self._display.report.details[key])


def _estimate(row: _Row) -> str:
    if "posterior" in row:
        return (
            f"{row['name']} has prior probability {row['prior']}, likelihood {row['likelihood']} "
            f"and posterior probability {row['posterior']}"
        )
    if not (figures := row.figures()) and not row.interval():
        return f"{row['name']} has no posterior summary"
    first, *rest = figures or ["interval"]
    clauses = [" and ".join([f"{row['name']} has posterior {first}{row.interval()}", *rest])]
    if "estimate" in row:
        loss = f", with expected loss {row['expected_loss']}" if "expected_loss" in row else ""
        clauses.append(f"the best estimate is {row['estimate']}{loss}")
    for before, source in (("prior_mean", "prior"), ("baseline_mean", "baseline")):
        if before in row and "mean" in row:
            clauses.append(f"its mean moved from {row[before]} in the {source} to {row['mean']}")
    return "; ".join(clauses)


def _event(row: _Row) -> str:
    if row["bayes_factor_method"] == "savage-dickey":
        return f"The Savage-Dickey Bayes factor in favour of {row['name']} is {row['bayes_factor']}"
    clauses = [f"The posterior probability that {row['name']} is {row.probability('probability')}"]
    if "median" in row:
        clauses.append(f"{row['quantity']} has median {row['median']}{row.interval()}")
    if "prior_probability" in row:
        clauses.append(f"the prior probability was {row.probability('prior_probability')}")
        clauses.append(f"the Bayes factor in its favour is {row['bayes_factor']}")
    return "; ".join(clauses)


def _contrast(row: _Row) -> str:
    if "a" not in row:
        return (
            f"{row['name']} is best with probability {row.probability('p_best')}, with expected "
            f"rank {row['expected_rank']} and expected loss {row['expected_loss']}"
        )
    clauses = [
        _estimate(row),
        f"the probability that {row['a']} exceeds {row['b']} is {row.probability('p_greater')}",
    ]
    if "p_inside" in row:
        ends = f"{row.detail('rope_lower')} and {row.detail('rope_upper')}"
        clauses.append(
            f"the probability that {row['name']} lies between {ends} is "
            f"{row.probability('p_inside')}"
        )
    return "; ".join(clauses)


def _check(row: _Row) -> str:
    outcome = {
        "pass": "passed",
        "warn": "gave a warning",
        "fail": "failed",
        "skipped": "was skipped",
    }
    where = f" for {row['worst']}" if "worst" in row else ""
    figure = f" ({row['value']}{where}; limit {row['limit']})" if "value" in row else ""
    return f"The {row['name']} check {outcome[row['status']]}{figure}"


_SENTENCES = {"prob": _event, "contrast": _contrast, "check": _check}


def render_text(report: Report, style: Style) -> str:
    display = Display(report, style._replace(by_error=True))
    sentence = _SENTENCES.get(report.command, _estimate)
    given = f"Given {report.details['given']}: " if "given" in report.details else ""
    lines = [given + sentence(_Row(display, row)) + "." for row in range(len(report))]
    notes = closing_notes(display, with_key=False)
    return "\n".join(map(printable, [*lines, "", *(f"Note: {note}" for note in notes)])) + "\n"

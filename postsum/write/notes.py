"""The sentences that go beneath a report: its key, its details, findings and verdicts."""

import math

import numpy as np

from postsum import numbers
from postsum.numbers import NULL
from postsum.report import Report
from postsum.statistics.mixing import unseen_bound
from postsum.text import counted, listed
from postsum.write.display import Display


def notes_for(display: Display, with_key: bool = True) -> list[str]:
    """What a reader needs beside the figures; the last says how the input was read."""
    return [
        *(_key(display) if with_key else []),
        *_details(display),
        _describe_input(display.report),
    ]


def _key(display: Display) -> list[str]:
    notes = []
    if "lower" in display.fields or "upper" in display.fields:
        name = display.interval_name()
        notes.append(
            f"Lower and upper: {name.partition(' ')[2] if 'level' in display.fields else name}."
        )
    if "probability_lower" in display.fields:
        notes.append("The bounds of a probability are 95% Monte Carlo bounds.")
    if display.unanimous_ess and math.isfinite(least := np.fmin.reduce(display.unanimous_ess)):
        bound = numbers.significant(unseen_bound(least), 2)
        notes.append(
            f"A share of none or all of the draws is within {bound} of the probability "
            "(95% Monte Carlo bound)."
        )
    return notes


def _details(display: Display) -> list[str]:
    details, notes = display.report.details, []
    if "given" in details:
        meeting = display.report.columns["draws"].max()
        share = f", which holds in {meeting:,.0f} of {display.report.input.draws:,}"
        is_known = not np.isnan(display.report.columns["probability"]).all()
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
            f"Evidence {numbers.from_log(log, display.style.digits or 3)} (log {log:.2f})."
        )
    if "ess" in details:
        shape = numbers.significant(details["pareto_k"], 2)
        notes.append(
            f"The weights have an effective size of {details['ess']:,.0f}"
            + ("." if shape == NULL else f" and a Pareto k of {shape}.")
        )
    if "text_variables" in details:
        notes.append(f"Left out as text: {listed(details['text_variables'])} (see postsum prob).")
    return notes


def _describe_input(report: Report) -> str:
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
    return [" ".join(notes_for(display, with_key)), *warnings, *verdicts(report)]

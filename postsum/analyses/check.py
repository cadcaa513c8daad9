"""`check`: can these draws be trusted? A check that the input cannot support is skipped."""

import numpy as np

from postsum.analyses.tabulate import Outcome, new_report, plain_columns
from postsum.commands import Check
from postsum.draws.draws import Fit
from postsum.draws.several import named_fits
from postsum.engine import run_facts
from postsum.engine.block import Layout
from postsum.engine.diagnostics import CHECKS, measures_for
from postsum.engine.judge import Evidence
from postsum.engine.measure import measure
from postsum.engine.verdict import findings_for
from postsum.findings import checks_of, waived
from postsum.quantities.selection import Resolver, joined
from postsum.report import Clause, text_column

_OUTCOMES = {"pass": "passed", "warn": "gave a warning", "fail": "failed", "skipped": "was skipped"}


def check(fit: Fit, request: Check) -> Outcome:
    resolver = Resolver(fit, request)
    start = 0
    for own in named_fits(fit).values():
        span = range(len(own.names.all))
        resolver.scope.used.update(start + c for c in run_facts.witnesses(own.names, span))
        start += len(span)
    selected = resolver.load()
    draws, quantity = selected.draws, joined(selected.quantities)
    figures = measure(draws, quantity, measures_for(CHECKS), Layout.of(draws, request))
    evidence = Evidence(draws, quantity.names(), figures, request, is_whole_fit=True)
    findings = findings_for(evidence, selected.whole_fit, are_stored=True)
    checks = checks_of(waived(findings, request.allow))
    checks.sort(key=lambda found: CHECKS.index(found.check))

    fits = text_column([found.fit or None for found in checks])
    columns = plain_columns(fit=fits) if any(fits) else {}
    columns |= plain_columns(
        status=text_column([found.status for found in checks]),
        value=np.array([found.value for found in checks], float),
        limit=np.array([found.limit for found in checks], float),
        worst=text_column([found.worst for found in checks]),
        message=text_column([found.message or None for found in checks]),
    )
    for name in ("value", "limit"):
        columns[name] = columns[name]._replace(kinds=[found.kind for found in checks])
    columns["value"] = columns["value"]._replace(landmarks=[columns["limit"].values])
    columns["limit"] = columns["limit"]._replace(landmarks=[columns["limit"].values])
    report = new_report(request, selected, [found.check for found in checks], columns)
    report.findings, report.checks = findings, checks
    report.wording = [
        *(
            Clause(f"The {{name}} check {outcome}", rows=report["status"] == status)
            for status, outcome in _OUTCOMES.items()
        ),
        Clause("that is in fit {fit}", "fit"),
        Clause("its figure is {value}, against a limit of {limit}", "value"),
        Clause("the worst is {worst}", "worst"),
    ]
    return Outcome(report)

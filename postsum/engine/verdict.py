"""The findings on some reported rows and, under a gate, on the rest of the fit as well."""

from collections.abc import Sequence

import numpy as np

from postsum.engine.block import Layout
from postsum.engine.diagnostics import diagnose, measures_for
from postsum.engine.judge import Evidence
from postsum.engine.measure import measure, stacked
from postsum.findings import Finding
from postsum.options import CheckLimits
from postsum.quantities.selection import WholeFit
from postsum.report import text_column


def findings_for(reported: Evidence, whole_fit: WholeFit | None, are_stored: bool) -> list[Finding]:
    """If the rows `are_stored`, one with a variable's name is that variable, as `check` sees it."""
    if whole_fit is None:
        return diagnose(reported)
    reported = reported._replace(among=max(reported.among, whole_fit.variables.size))
    is_complete = reported.figures.keys() >= measures_for(reported.limits.need).keys()
    seen = reported if are_stored and is_complete and reported.draws is whole_fit.draws else None
    failures = failures_of(whole_fit, reported.limits, seen)
    return failures + [found for found in diagnose(reported) if not _is_covered(found, failures)]


def failures_of(
    whole_fit: WholeFit, limits: CheckLimits, seen: Evidence | None = None
) -> list[Finding]:
    """What `check` would fail. The variables that were `seen` are not measured again."""
    draws, variables = whole_fit
    names = variables.names()
    row_of = {name: row for row, name in enumerate(seen.names if seen else ())}
    old = [row_of[name] for name in names if name in row_of]
    new = np.flatnonzero([name not in row_of for name in names])
    parts = []
    if len(new):
        found = measure(
            draws, variables.only(new), measures_for(limits.need), Layout.of(draws, limits)
        )
        parts.append(found | {"name": text_column(names)[new]})
    if seen and old:
        found = seen.figures | {"name": text_column(seen.names)}
        parts.append({name: values[old] for name, values in found.items()})
    if not parts:
        return []
    figures = stacked(parts)
    evidence = Evidence(draws, figures["name"].tolist(), figures, limits, is_whole_fit=True)
    return [found for found in diagnose(evidence) if found.status == "fail"]


def _is_covered(found: Finding, failures: Sequence[Finding]) -> bool:
    return found.status == "fail" and any(
        (wider.fit, wider.code, wider.check) == (found.fit, found.code, found.check)
        and set(found.names) <= set(wider.names)
        for wider in failures
    )

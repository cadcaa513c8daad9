"""One run of a command, for the command line and Python alike: validate, analyse, gate, write."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from postsum.analyses.tabulate import Outcome
from postsum.commands import Reporting, Request
from postsum.draws.names import Names
from postsum.draws.several import SeveralNames
from postsum.engine.diagnostics import DIAGNOSTICS
from postsum.errors import chosen
from postsum.findings import waived
from postsum.inputs import open_beside, open_data, paths_in, read_claims, read_glossary
from postsum.report import Report
from postsum.resources import naming_shortages
from postsum.workspace import Workspace, numerical
from postsum.write.destination import check_destinations
from postsum.write.publish import Publisher, Terminal


@naming_shortages()
def run(request: Request, data: Any, terminal: Terminal | None = None) -> Outcome:
    """All that can be refused without the draws is refused before they are read."""
    publisher = Publisher(request, terminal)
    inputs = [path for given in (data, *request.values_for("input")) for path in paths_in(given)]
    check_destinations(request.values_for("output"), inputs)
    claims = [claim for path in request.from_ for claim in read_claims(path)]
    request = request.replace(
        quantities=(*request.quantities, *claims),
        histograms=publisher.shows_histograms,
        glossary=read_glossary(request),
    )
    finish = _finisher(request) if isinstance(request, Reporting) else None
    workspace = Workspace(request.threads, terminal.progress if terminal else None)
    analysis = getattr(import_module(f"postsum.analyses.{request.command}"), request.command)
    with numerical():
        if request.data is not None:
            from postsum.read.data import read_data

            request = request.replace(data_arrays=read_data(request.data, request, workspace))
        fit = open_data(data, request, workspace)
        if isinstance(fit.names, SeveralNames):
            request.validate_named_fits()
        others = {
            name: open_beside(fit, given, request, workspace, group)
            for name, given, group in request.other_fits
        }
        outcome: Outcome = analysis(fit, request, **others)
        if finish:
            finish(outcome.report, fit.names)
        if request.glossary:
            from postsum.analyses.labelled import add_labels

            add_labels(outcome.report, request.glossary, fit.names)
        publisher.publish(outcome)
    return outcome


def _finisher(request: Reporting) -> Callable[[Report, Names], None]:
    """What follows every analysis that reports: the baseline, the rules and --stats."""
    if is_gated := request.require or request.allow or request.need or request.baseline:
        from postsum.analyses import baseline, gates, vanished

        gates.check_gate(request)
        earlier = None if request.baseline is None else baseline.read_baseline(request.baseline)

    def finish(report: Report, names: Names) -> None:
        if is_gated:
            if earlier is not None:
                baseline.join_baseline(report, earlier)
                if gone := vanished.vanished_rows(report, earlier, request, names):
                    report.findings.append(DIAGNOSTICS["baseline_unmatched"].about(gone))
            report.findings = waived(report.findings, request.allow)
            gates.apply_rules(report, request.require)
        if request.stats:
            _keep_only(report, request.stats)
            report.joins_interval = request.joins_interval

    return finish


def _keep_only(report: Report, stats: Sequence[str]) -> None:
    """With the columns that other options asked for, and those that tell rows apart."""
    columns = report.columns
    tidy = [name for name, c in columns.items() if c.field.holds and c.follows == "name"]
    kept = {name: chosen(columns, name, "A field of --stats") for name in ("name", *tidy, *stats)}
    for name, column in columns.items():
        tells_apart = column.field.is_key and len(set(column.values.tolist())) > 1
        if tells_apart or column.follows in kept:
            kept.setdefault(name, column)
    report.columns, report.wording = kept, []

"""What surrounds every analysis, whether the command line or Python asks for it."""

from collections.abc import Callable

import numpy as np

from postsum.draws.draws import Draws, Fit
from postsum.errors import PostsumError
from postsum.options import Gate, Selection, Settings
from postsum.report import Report

Outcome = tuple[Report, Draws | None]
Analysis = Callable[[Fit, Selection, Settings], Report | Outcome]


def run_gated(
    analysis: Analysis,
    open_fit: Callable[[], Fit],
    selection: Selection,
    settings: Settings,
    gate: Gate,
) -> Outcome:
    """The report with its baseline and its rules, and any draws that the analysis made to save."""
    if not settings.max_rhat >= 1 or settings.max_divergences < 0:
        raise PostsumError("--max-rhat must be at least 1, and --max-divergences at least 0.")
    if is_gated := any(gate):
        from postsum.analyses import baseline, gates

        settings = settings._replace(errors_of=gates.fields_in(gate))
        earlier = None if gate.baseline is None else baseline.read_baseline(gate.baseline)
    with np.errstate(all="ignore"):
        result = analysis(open_fit(), selection, settings)
        report, draws = result if isinstance(result, tuple) else (result, None)
        if is_gated:
            if earlier is not None:
                baseline.join_baseline(report, earlier)
            gates.apply_rules(report, gate, settings)
    return report, draws

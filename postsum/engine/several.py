"""Among named fits, a row is measured and judged on the draws of the fits that it uses."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from postsum.draws.draws import Draws
from postsum.draws.several import PairedDraws, blaming, log_weights_of
from postsum.engine.block import Layout
from postsum.findings import Finding
from postsum.statistics.chains import Chains

if TYPE_CHECKING:
    from postsum.engine.judge import Evidence

_OF_ROWS = ("rhat", "ess_bulk", "ess_tail")


def layout_among(draws: PairedDraws, whole: Layout, fits: int) -> Layout:
    """A row from one fit has that fit's own draws, chains and weights.

    The fits are independent, so a condition counts only if it bears on one of the row's.
    """
    for _ in whole.conditions:
        for involved, _ in whole.conditions:
            fits |= involved if involved & fits else 0
    bearing = [holds for involved, holds in whole.conditions if involved & fits or not involved]
    given = np.all(bearing, axis=0) if bearing else None
    members = draws.among(fits)
    if len(members) != 1:
        weighted = replace(draws, log_weights=log_weights_of(members))
        chains = Chains(draws.chain_lengths, draws.run.independent, turns=len(draws.members))
        return Layout.of(weighted, whole.limits, given)._replace(chains=chains, fits=fits)
    name, own, _, places = members[0]
    with blaming(name):
        layout = Layout.of(own, whole.limits, None if given is None else given[places])
    return layout._replace(fits=fits, taken=places)


def in_fit(fit: str, findings: list[Finding]) -> list[Finding]:
    """The findings, as those of the fit of this name, if it has one."""
    return [
        found._replace(fit=fit, fact=found.fact and f"In fit {fit}: {found.fact}") if fit else found
        for found in findings
    ]


def findings_by_fit(
    evidence: "Evidence", draws: PairedDraws, diagnose: Callable[["Evidence"], list[Finding]]
) -> Iterator[Finding]:
    """Each fit is judged as it would be alone. Rows that span several have no run of their own."""
    fits = evidence.figures["fits"]
    used = int(np.bitwise_or.reduce(fits))
    is_shared = np.ones(len(fits), bool)

    def about(rows: np.ndarray, own: Draws, among: int) -> "Evidence":
        names = [evidence.names[row] for row in np.flatnonzero(rows).tolist()]
        figures = {name: values[rows] for name, values in evidence.figures.items()}
        return evidence._replace(draws=own, names=names, figures=figures, among=among)

    for bit, (name, own, _, _) in enumerate(draws.members):
        is_shared &= ~(is_own := fits == 1 << bit)
        if evidence.is_whole_fit or used >> bit & 1:
            among = min(evidence.among, len(own.names.all))
            yield from in_fit(name, diagnose(about(is_own, own, among)))
    if is_shared.any():
        bare = Draws(draws.names, draws.values, draws.chain_lengths, draws.workspace)
        shared = about(is_shared, bare, evidence.among)._replace(is_whole_fit=False)
        yield from (found for found in diagnose(shared) if found.names or found.check in _OF_ROWS)

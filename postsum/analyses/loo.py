"""`loo`: how well each fit predicts observations that it has not seen, by importance sampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from postsum.analyses.log_densities import check_draws, not_finite
from postsum.analyses.observations import Observations, observations_of, paired_rows
from postsum.analyses.tabulate import Outcome, column_of, input_of, plain_columns
from postsum.analyses.tidy import tidy_columns
from postsum.arrays import Bools, Floats, Ints
from postsum.commands import Loo
from postsum.draws.draws import Draws, Fit
from postsum.draws.several import FIT, blaming, name_in, named_fits
from postsum.engine.block import Layout
from postsum.engine.diagnostics import DIAGNOSTICS, measures_for
from postsum.engine.judge import Evidence
from postsum.engine.measure import map_blocks, measure
from postsum.engine.several import in_fit
from postsum.engine.verdict import findings_for
from postsum.expressions.quantity import Place, Quantity, concatenated, places_of
from postsum.expressions.shape import Shape
from postsum.fields import FIELDS
from postsum.findings import Finding
from postsum.numbers import on_its_side, significant
from postsum.report import Basis, Clause, Column, Input, Note, Report, text_column
from postsum.statistics.chains import Chains
from postsum.statistics.importance import largest_reliable_k
from postsum.statistics.loo import Pointwise, error_of_sum, pointwise_loo

_POINTWISE_SCALE = 0.1  # which shows two decimals


class _Scored(NamedTuple):
    """One fit. A Pareto k above `limit` makes an observation's figures unreliable."""

    fit: str
    observations: Quantity
    pointwise: Pointwise
    limit: float
    facts: Input
    findings: list[Finding]

    @property
    def is_unreliable(self) -> Bools:
        return self.pointwise.pareto_k > self.limit


def loo(fit: Fit, request: Loo) -> Outcome:
    found = observations_of(named_fits(fit), request)
    rows = [paired_rows(own, found[0]) if own.fit else np.arange(0) for own in found]
    scored = []
    for own in found:
        with blaming(own.fit):
            scored.append(_scored(own, request))
    facts = Input.of_fits({own.fit: own.facts for own in scored})
    if request.pointwise:
        report = Report(request.command, facts, _by_observation(scored, request.tidy))
        report.wording = [
            Clause("{name} has a leave-one-out log predictive density of {elpd}"),
            Clause("its Pareto k is {pareto_k}", "pareto_k"),
        ]
    else:
        report = Report(request.command, facts, _by_fit(scored, rows))
        _describe_totals(report)
    report.findings = [finding for own in scored for finding in own.findings]
    return Outcome(report)


def _scored(observations: Observations, request: Loo) -> _Scored:
    """The total log likelihood stands for the convergence of what is reported."""
    selected = observations.resolver.load()
    draws, (quantity,) = selected.draws, selected.quantities
    check_draws(draws, request.command)
    layout = Layout.of(draws, request)
    pointwise, total = _leave_out(draws, quantity, layout.chains)

    name = f"sum({quantity.text})"
    summed = Quantity(Shape(), lambda *_: total[None], lambda _: [name])
    evidence = Evidence(draws, [name], measure(draws, summed, measures_for(), layout), request)
    findings = findings_for(evidence, selected.whole_fit, are_stored=False)
    fit, limit = observations.fit, largest_reliable_k(draws.count)
    quantity = _in_fit(quantity, fit) if fit else quantity
    if len(rows := np.flatnonzero(pointwise.pareto_k > limit)):
        findings.append(_unreliable(quantity, rows, pointwise.pareto_k, limit))
    facts = input_of(draws, draws.loaded)
    return _Scored(fit, quantity, pointwise, limit, facts, in_fit(fit, findings))


def _leave_out(draws: Draws, quantity: Quantity, chains: Chains) -> tuple[Pointwise, Floats]:
    """Each observation's figures, and their total log likelihood in each draw."""

    def work(values: Floats) -> tuple[Floats, Floats]:
        found = pointwise_loo(values, chains)
        # An observation that no parameter bears on needs no weights, and they have no tail.
        tailless = np.flatnonzero(np.isinf(found.pareto_k))
        found.pareto_k[tailless[np.ptp(values[tailless], axis=1) == 0]] = np.nan
        return np.array(found), values.sum(axis=0)

    parts, total = [], np.zeros(draws.count)
    for part, subtotal in map_blocks(draws, quantity, work):
        parts.append(part)
        total += subtotal
        if (is_null := np.isnan(part[0])).any():
            row = sum(done.shape[1] for done in parts[:-1]) + int(is_null.argmax())
            values, name = quantity.row(draws, row), quantity.name(row)
            raise not_finite(name, values, f"To do without it, pass --exclude '{name}'.")
    return Pointwise(*np.hstack(parts)), total


def _in_fit(quantity: Quantity, fit: str) -> Quantity:
    def spell(rows: Ints) -> list[str]:
        return [name_in(fit, name) for name in quantity.names(rows)]

    def places(rows: Ints) -> list[Place]:
        return [Place(name, {FIT: fit} | labels) for name, labels in places_of(quantity, rows)]

    return quantity._replace(spell=spell, places=places)


def _unreliable(quantity: Quantity, rows: Ints, shapes: Floats, limit: float) -> Finding:
    rows = rows[np.argsort(-shapes[rows], kind="stable")]
    worst = float(shapes[rows[0]])
    unfitted = "infinity, where the tail is too short or too tied to fit"
    return DIAGNOSTICS["unreliable_loo"].about(
        quantity.names(rows),
        limit=significant(limit, 2),
        value=unfitted if worst == np.inf else on_its_side(significant(worst, 2), worst, [limit]),
        count=len(rows),
        total=quantity.size,
    )


def _columns(scale: Floats, errors: Floats, limits: Floats, **values: Floats) -> dict[str, Column]:
    """Log densities are rounded as if their spread were `scale`."""
    basis = Basis(scale, *np.full((3, len(scale)), np.nan))
    columns = {name: Column(FIELDS[name], figures, basis) for name, figures in values.items()}
    columns["elpd"] = column_of(FIELDS["elpd"], values["elpd"], basis, errors)
    shape = next(name for name in columns if name.endswith("pareto_k"))
    columns[shape] = columns[shape]._replace(landmarks=[limits])
    return columns


def _by_observation(scored: Sequence[_Scored], is_tidy: bool) -> dict[str, Column]:
    observations = concatenated([own.observations for own in scored])
    names, figures = observations.names(), Pointwise(*np.hstack([own.pointwise for own in scored]))
    limits = np.concatenate([np.full(own.observations.size, own.limit) for own in scored])
    return (
        plain_columns(name=text_column(names))
        | (tidy_columns(names, observations) if is_tidy else {})
        | _columns(np.full(len(names), _POINTWISE_SCALE), figures.mcse, limits, **figures._asdict())
    )


def _by_fit(scored: Sequence[_Scored], paired: Sequence[Ints]) -> dict[str, Column]:
    """Best first. As in R, a total has no Monte Carlo error if any of its terms is unreliable."""
    order = np.argsort([-own.pointwise.elpd.sum() for own in scored], kind="stable").tolist()
    best = scored[order[0]].pointwise.elpd[paired[order[0]]]
    rows = []
    for number in order:
        own = scored[number]
        elpd, p_loo, mcse, shapes = own.pointwise
        row = {"elpd": elpd.sum(), "se": error_of_sum(elpd), "p_loo": p_loo.sum()}
        if len(scored) > 1:
            differences = elpd[paired[number]] - best
            row |= {"elpd_diff": differences.sum(), "se_diff": error_of_sum(differences)}
        row["mcse"] = np.nan if own.is_unreliable.any() else np.sqrt(np.sum(mcse**2))
        row |= {"observations": len(elpd), "max_pareto_k": np.fmax.reduce(shapes)}
        rows.append(row | {"unreliable": own.is_unreliable.sum()})
    totals = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    spreads = np.concatenate([totals["se"], totals.get("se_diff", [])])
    scale = np.full(len(rows), np.min(spreads, where=spreads > 0, initial=1))
    limits = np.array([scored[number].limit for number in order])
    columns = _columns(scale, totals["mcse"], limits, **totals)
    if len(scored) > 1:
        errors = np.hypot(totals["mcse"], totals["mcse"][0]) * (np.arange(len(rows)) > 0)
        basis = columns["elpd"].basis
        assert basis is not None
        columns["elpd_diff"] = column_of(FIELDS["elpd_diff"], totals["elpd_diff"], basis, errors)
    names = [scored[number].fit or scored[number].observations.text for number in order]
    return plain_columns(name=text_column(names)) | columns


def _describe_totals(report: Report) -> None:
    note = "elpd is the expected log predictive density, summed over the observations."
    report.wording = [
        Clause(
            "{name} has a leave-one-out expected log predictive density of {elpd} (standard error "
            "{se}) over {observations} observations"
        )
    ]
    if len(report) > 1:
        note += f" elpd_diff is from that of {report['name'][0]}, paired by observation."
        difference = "its difference from the highest is {elpd_diff} (standard error {se_diff})"
        report.wording.append(Clause(difference, rows=np.arange(len(report)) > 0))
    report.notes.append(Note(note))

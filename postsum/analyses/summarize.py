"""`summarize`: centre, spread, interval and diagnostics, and the estimate that a loss asks for."""

import numpy as np

from postsum.analyses.tabulate import Outcome, summary_fields, tabulate
from postsum.arrays import Floats
from postsum.commands import Summarize
from postsum.declare import Unfit, number_pair
from postsum.draws.draws import Fit
from postsum.engine.block import Block
from postsum.errors import PostsumError, chosen
from postsum.fields import FIELDS, Field, Measure, quantile
from postsum.quantities.selection import Resolver, joined
from postsum.report import Clause, Note

_Loss = tuple[Field, Measure]  # the statistic that minimizes it, and its expectation there


def summarize(fit: Fit, request: Summarize) -> Outcome:
    losses = _loss_fields(request.loss) if request.loss else {}
    fields = summary_fields(request) | losses
    selected = Resolver(fit, request).load()
    report = tabulate(request, selected, joined(selected.quantities), fields)
    if losses:
        report.columns |= {name: report.columns[name]._replace(follows="name") for name in losses}
        report.details["loss"] = request.loss
        report.notes.append(Note(f"The estimate minimizes {request.loss} loss."))
        report.wording += [
            Clause("the best estimate is {estimate}", "estimate"),
            Clause("its expected loss is {expected_loss}", "expected_loss"),
        ]
    return Outcome(report)


def _loss_fields(loss: str) -> dict[str, Field]:
    kind, _, costs = loss.partition(":")
    best, expected = (
        _linear(*_costs(costs)) if kind == "linear" else chosen(_LOSSES, loss, "--loss")
    )
    return {
        "estimate": best._replace(label=FIELDS["estimate"].label, wording=""),
        "expected_loss": FIELDS["expected_loss"]._replace(measure=expected),
    }


def _costs(text: str) -> tuple[float, float]:
    try:
        costs = number_pair(text)
    except Unfit:
        costs = 0, 0
    if not all(0 < cost < np.inf for cost in costs):
        message = f"--loss linear needs two costs above 0, not '{text}'."
        raise PostsumError(message, "Write it as linear:3,1.")
    return costs


def _linear(under: float, over: float) -> _Loss:
    share = under / (under + over)

    def expected(block: Block) -> Floats:
        shortfall = block.sample.values - block.sample.quantile(share)[:, None]
        return block.sample.expect(np.maximum(under * shortfall, -over * shortfall))

    return quantile(share), expected


_LOSSES: dict[str, _Loss] = {
    "squared": (FIELDS["mean"], lambda block: block.sample.mean_square * block.sample.unit**2),
    "absolute": _linear(1, 1),
    "zero-one": (FIELDS["map"], lambda block: 1 - block.mode[1]),
    "linear:UNDER,OVER": _linear(1, 1),
}

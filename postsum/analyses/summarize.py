"""`summarize`: centre, spread, interval and diagnostics, and the estimate that a loss asks for."""

from collections.abc import Callable, Sequence

import numpy as np

from postsum.analyses.tabulate import INTERVAL, SUMMARY, tabulate
from postsum.arrays import Floats
from postsum.draws.draws import Fit
from postsum.engine import fields
from postsum.engine.block import Block
from postsum.engine.fields import FIELDS, Field
from postsum.engine.notices import TAIL_CHECK
from postsum.errors import PostsumError, chosen
from postsum.options import Selection, Settings, parse_numbers
from postsum.quantities.selection import Resolver, joined
from postsum.report import Report

_LINEAR = "linear:UNDER,OVER"


def summarize(
    fit: Fit,
    selection: Selection,
    settings: Settings,
    stats: Sequence[str] = (),
    loss: str | None = None,
) -> Report:
    shown = [name.strip() for names in stats for name in names.split(",") if name.strip() != "name"]
    for name in shown:
        fields.field_named(name, dict.fromkeys(INTERVAL, FIELDS["mean"]))
    extra, errors = _loss_fields(loss) if loss else ({}, {})
    shown = [*dict.fromkeys(shown or SUMMARY), *(["estimate", "expected_loss"] if loss else [])]
    selected = Resolver(fit, selection).load()
    quantity = joined(selected.quantities)
    report = tabulate("summarize", selected, quantity, shown, settings, extra, errors)
    report.details |= {"loss": loss} if loss else {}
    return report


def _loss_fields(loss: str) -> tuple[dict[str, Field], dict[str, Field]]:
    """The fields of the estimate that minimizes a loss, and the estimate's Monte Carlo error."""
    kind, _, costs = loss.partition(":")
    losses = {"squared": _squared, "absolute": _absolute, "zero-one": _zero_one, _LINEAR: _absolute}
    if kind != "linear":
        return chosen(losses, loss, "--loss")()
    under, over = parse_numbers(costs, 2, "The costs of --loss linear", "linear:3,1")
    if not (0 < under < np.inf and 0 < over < np.inf):
        raise PostsumError(
            f"The costs in --loss {loss} must be above 0.", "Write it as linear:3,1."
        )
    return _absolute(under, over)


def _squared() -> tuple[dict[str, Field], dict[str, Field]]:
    def expected(block: Block) -> Floats:
        return block.sample.mean_square * block.sample.unit**2

    loss = {"estimate": FIELDS["mean"], "expected_loss": expected}
    return loss | TAIL_CHECK, {"estimate": fields.mcse_mean}


def _absolute(under: float = 1, over: float = 1) -> tuple[dict[str, Field], dict[str, Field]]:
    share = under / (under + over)

    def expected(block: Block) -> Floats:
        shortfall = block.sample.values - block.sample.quantile(share)[:, None]
        return block.sample.expect(np.maximum(under * shortfall, -over * shortfall))

    loss = {"estimate": fields.quantile(share), "expected_loss": expected}
    return loss, {"estimate": fields.mcse_quantile(share)}


def _zero_one() -> tuple[dict[str, Field], dict[str, Field]]:
    loss: dict[str, Callable[[Block], Floats]] = {
        "estimate": FIELDS["map"],
        "expected_loss": lambda block: 1 - block.mode[1],
        "is_multimodal": fields.is_multimodal,
    }
    return loss, {}

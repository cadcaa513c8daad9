"""`interval`: credible intervals, with the Monte Carlo error of their endpoints."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce

import numpy as np

from postsum.analyses.tabulate import (
    ESTIMATE,
    INTERVAL,
    Outcome,
    basis_of,
    columns_of,
    diagnosed_report,
    fields_for,
    measures_of,
    survey,
)
from postsum.arrays import Array, Floats
from postsum.commands import Interval
from postsum.draws.draws import Draws, Fit
from postsum.engine import intervals
from postsum.engine.block import Block, Layout
from postsum.engine.diagnostics import DIAGNOSTICS
from postsum.engine.measure import Figures, map_blocks
from postsum.errors import PostsumError, chosen
from postsum.expressions.quantity import Quantity
from postsum.fields import FIELDS, Field, Measure
from postsum.findings import Finding
from postsum.quantities.selection import Resolver, joined
from postsum.report import Clause, text_column

_METHODS = dict.fromkeys((*intervals.METHODS, "hdr", "simultaneous"))
_PART = ("lower", "upper", "mcse_lower", "mcse_upper")


def interval(fit: Fit, request: Interval) -> Outcome:
    method, levels = request.method, list(dict.fromkeys(request.levels))
    chosen(_METHODS, method, "--method")
    selected = Resolver(fit, request).load()
    draws, quantity = selected.draws, joined(selected.quantities)
    findings: list[Finding] = []
    if method == "hdr":
        by_level: list[Measure] = [partial(_region, level=level) for level in levels]
    elif method == "simultaneous":
        depths, findings = _joint_depths(draws, quantity, levels, request)
        by_level = [partial(_one_part, fields=intervals.at_depth(depth)) for depth in depths]
    else:
        by_level = [partial(_one_part, fields=intervals.METHODS[method](p)) for p in levels]

    fields = {"part": FIELDS["part"]} if method == "hdr" else {}
    fields |= fields_for(request, ["median"], {})
    fields |= {name: FIELDS[name] for name in (*INTERVAL, *_PART)}
    for end in _PART[:2] if method == "hdi" else ():
        fields[end] = fields[end]._replace(doubts=intervals.ONE_PEAK)
    measures = measures_of(fields, request.gated_fields)
    measures |= {f"at {level}": parts for level, parts in zip(levels, by_level, strict=True)}
    figures = survey(draws, quantity, measures, request)
    figures = _row_for_each_part(figures | {"name": text_column(quantity.names())}, levels, method)

    columns = columns_of(fields, figures, basis_of(figures, draws.exact))
    report = diagnosed_report(request, selected, figures["name"].tolist(), columns, figures, True)
    report.findings += findings
    report.intervals = [intervals.interval_name(p, method) for p in figures["level"].tolist()]
    report.wording = [ESTIMATE, Clause("that is part {part} of the region", "part")]
    return Outcome(report)


def _row_for_each_part(figures: Figures, levels: Sequence[float], method: str) -> Figures:
    parts = [
        (row, level, number, *part)
        for row in range(len(figures["name"]))
        for level in levels
        for number, part in enumerate(figures[f"at {level}"][row] or [[np.nan] * len(_PART)], 1)
    ]
    rows, *values = np.array(parts).T
    found = {name: column[rows.astype(np.intp)] for name, column in figures.items()}
    found |= dict(zip(("level", "part", *_PART), values, strict=True))
    found |= {"error lower": found["mcse_lower"], "error upper": found["mcse_upper"]}
    return found | {"method": text_column([method] * len(rows))}


def _as_objects(rows: Sequence[object]) -> Array:
    return np.fromiter(rows, object, len(rows))


def _one_part(block: Block, fields: Mapping[str, Field]) -> Array:
    measures = filter(None, (fields[name].measure for name in _PART))
    return _as_objects(np.column_stack([measure(block) for measure in measures])[:, None].tolist())


def _region(block: Block, level: float) -> Array:
    from postsum.statistics.regions import highest_density_regions

    return _as_objects(highest_density_regions(block.peaks, level))


def _joint_depths(
    draws: Draws, quantity: Quantity, levels: Sequence[float], request: Interval
) -> tuple[list[float], list[Finding]]:
    """For each level, the depth that this share of the draws reach in every quantity at once."""
    from postsum.statistics.regions import depth_of_draws

    layout = Layout.of(draws, request)

    def depths_in(values: Floats) -> Floats:
        block = Block(values, layout)
        if request.skip_missing and block.has_nan.any():
            raise PostsumError(
                "Quantities that miss different draws have no joint intervals.",
                "Leave out --skip-missing, or --exclude the quantities with NaN draws.",
            )
        return np.asarray(np.min(depth_of_draws(block.sample)[~block.has_nan], axis=0, initial=0.5))

    depths = reduce(np.minimum, map_blocks(draws, quantity, depths_in))
    sample = Block(np.zeros((1, draws.count)), layout).sample.like(-depths[None])
    found = [-float(sample.inverted_cdf(np.array([level]))[0]) for level in levels]
    if draws.exact or min(found) > 2 / sample.size:
        return found, []
    return found, [DIAGNOSTICS["too_few_for_joint"].about(count=quantity.size, draws=draws.count)]

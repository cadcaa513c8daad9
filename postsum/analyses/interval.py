"""`interval`: credible intervals, with the Monte Carlo error of their endpoints."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from postsum.analyses.tabulate import aids_of, new_report, survey, within_two_errors
from postsum.arrays import Array, Floats
from postsum.draws.draws import Draws, Fit
from postsum.engine import fields, intervals
from postsum.engine.block import Block, Layout
from postsum.engine.fields import FIELDS, Field
from postsum.engine.intervals import Interval
from postsum.engine.measure import map_blocks
from postsum.engine.notices import notices_for
from postsum.errors import PostsumError, chosen
from postsum.expressions.quantity import Quantity
from postsum.options import Selection, Settings
from postsum.quantities.selection import Resolver, joined
from postsum.report import Notice, Report, text_column

_METHODS = dict.fromkeys((*intervals.METHODS, "hdr", "simultaneous"))


def interval(
    fit: Fit, selection: Selection, settings: Settings, levels: Sequence[float] = ()
) -> Report:
    method = settings.method
    chosen(_METHODS, method, "--method")
    levels = list(dict.fromkeys(levels or [settings.level]))
    selected = Resolver(fit, selection).load()
    draws, quantity = selected.draws, joined(selected.quantities)
    notices: list[Notice] = []
    if method == "hdr":
        by_level: list[Field] = [partial(_region, level=level) for level in levels]
    elif method == "simultaneous":
        depths, notices = _joint_depths(draws, quantity, levels, settings.skip_missing)
        by_level = [partial(_one_part, found=intervals.at_depth(depth)) for depth in depths]
    else:
        by_level = [partial(_one_part, found=intervals.METHODS[method](level)) for level in levels]
    wanted = {"median": FIELDS["median"]} | {f"{n}": field for n, field in enumerate(by_level)}
    wanted |= {"is_multimodal": fields.is_multimodal} if method == "hdi" else {}
    wanted |= {"mcse_median": FIELDS["mcse_median"]} if "median" in settings.errors_of else {}
    figures = survey(draws, quantity, wanted, settings)

    found = [
        (row, level, number, *part)
        for row in range(quantity.size)
        for place, level in enumerate(levels)
        for number, part in enumerate(figures[str(place)][row] or [[np.nan] * 4], 1)
    ]
    sources, level_column, part_column, *ends = np.array(found).T
    rows, names = sources.astype(np.intp), quantity.names()
    columns: dict[str, Array] = {"name": text_column(names)[rows]}
    columns |= {"part": part_column} if method == "hdr" else {}
    columns |= {"median": figures["median"][rows], "lower": ends[0], "upper": ends[1]}
    columns |= {"level": level_column, "method": text_column([method] * len(rows))}
    columns |= {"mcse_lower": ends[2], "mcse_upper": ends[3]}
    columns |= {"missing": figures["missing"][rows]} if settings.skip_missing else {}
    notices = notices_for(draws, names, figures, settings) + notices
    report = new_report("interval", selected, columns, notices)
    report.aids = {name: aid[rows] for name, aid in aids_of(figures, report.exact).items()}
    errors = columns | {"mcse_median": figures.get("mcse_median", 0 * figures["median"])[rows]}
    report.plausible = {
        name: within_two_errors(columns[name], errors[f"mcse_{name}"])
        for name in ("median", "lower", "upper")
    }
    return report


def _as_objects(rows: Sequence[object]) -> Array:
    return np.fromiter(rows, object, len(rows))


def _one_part(block: Block, found: Interval) -> Array:
    parts = np.hstack([found.ends(block), found.errors(block)])
    return _as_objects(parts[:, None].tolist())


def _region(block: Block, level: float) -> Array:
    from postsum.statistics.regions import highest_density_regions

    return _as_objects(highest_density_regions(block.sample, level))


def _joint_depths(
    draws: Draws, quantity: Quantity, levels: Sequence[float], skip_missing: bool
) -> tuple[list[float], list[Notice]]:
    """For each level, the depth that this share of the draws reach in every quantity at once."""
    from postsum.statistics.regions import depth_of_draws

    layout = Layout.of(draws)

    def depths_in(values: Floats) -> Floats:
        block = Block(values, layout)
        if skip_missing and block.has_nan.any():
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
    message = (
        f"{quantity.size:,} simultaneous intervals need more than {draws.count:,} draws: these "
        "reach the most extreme ones, and are too narrow. Select fewer quantities, or draw more."
    )
    return found, [Notice("too_few_draws", [], message)]

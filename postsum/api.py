"""The commands as Python functions, over the same analyses as the command line."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypedDict, Unpack

import polars as pl

from postsum.analyses import check as _check
from postsum.analyses import contrast as _contrast
from postsum.analyses import interval as _interval
from postsum.analyses import prob as _prob
from postsum.analyses import summarize as _summarize
from postsum.analyses import transform as _transform
from postsum.analyses import update as _update
from postsum.analyses.job import Analysis, run_gated
from postsum.draws.draws import Draws as Draws
from postsum.draws.draws import Fit
from postsum.errors import PostsumError, suggestion
from postsum.options import Gate, ReadOptions, Selection, Settings, Style, parse_level
from postsum.read.fit import OpenFit
from postsum.read.formats.frames import frame_of_arrays, open_frame
from postsum.read.parts import Reading
from postsum.read.paths import expanded, open_fit
from postsum.report import Report as Report
from postsum.workspace import Workspace
from postsum.write import formats
from postsum.write.destination import check_destinations
from postsum.write.picture_files import picture_format, save_picture
from postsum.write.save import save_draws, saver_for

Path = str | os.PathLike[str]
Data = Path | Sequence[Path] | pl.DataFrame | pl.LazyFrame | Mapping[str, Any] | Draws
Texts = str | Sequence[str]


class Options(TypedDict, total=False):
    """The shared options, named as on the command line. One that repeats there takes a list."""

    match: Texts
    exclude: Texts
    let: Texts
    at: Texts
    level: float | str
    method: str
    skip_missing: bool
    max_rhat: float
    max_divergences: int
    require: Texts
    allow: Texts
    baseline: Path
    threads: int
    pool: bool
    warmup: int
    chains: int
    index: Texts
    group: str
    delimiter: str
    decimal: str
    encoding: str
    header: bool


def _listed(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


class _Call:
    def __init__(self, quantities: Sequence[str], options: Options) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(
                f"There is no option {name}. {suggestion(name, Options.__annotations__)}"
            )
        values: dict[str, Any] = {**options, "quantities": quantities}
        values |= {
            name: _listed(values[name])
            for name in values
            if Options.__annotations__.get(name) == Texts
        }
        values["level"] = parse_level(values.get("level", 0.95))
        values["index_columns"] = values.get("index", ())

        def fields_of(names: Sequence[str]) -> dict[str, Any]:
            return {name: values[name] for name in names if name in values}

        self._reading = ReadOptions(**fields_of(ReadOptions._fields))
        self.selection = Selection(**fields_of(Selection._fields))
        self.settings = Settings(**fields_of(Settings._fields))
        self._gate = Gate(**fields_of(Gate._fields))
        self._workspace = Workspace(options.get("threads"))

    def open(self, data: Data) -> Fit:
        if isinstance(data, Draws):
            if self._reading != ReadOptions():
                raise PostsumError(
                    "These draws are read already.", "Give the reading options to load()."
                )
            return data
        if not isinstance(data, pl.DataFrame | pl.LazyFrame | Mapping):
            return open_fit(_paths(data), self._reading, self._workspace)
        frame = frame_of_arrays(data) if isinstance(data, Mapping) else data
        reading = Reading(self._reading, self._workspace)
        return OpenFit(iter([open_frame(frame.lazy(), "the data", reading)]), [], reading)

    def report(self, data: Data, analysis: Analysis, save: Path | None = None) -> Report:
        if save is not None:
            saver_for(os.fspath(save))
            check_destinations([os.fspath(save)], _paths(data))
        report, draws = run_gated(
            analysis, lambda: self.open(data), self.selection, self.settings, self._gate
        )
        if save is not None and draws is not None:
            save_draws(draws, os.fspath(save))
        return report


def _paths(data: Data) -> list[str]:
    if isinstance(data, Draws):
        return list(data.files)
    if isinstance(data, pl.DataFrame | pl.LazyFrame | Mapping):
        return []
    paths = [data] if isinstance(data, str | os.PathLike) else data
    if not isinstance(paths, Sequence):
        raise TypeError(
            f"Give paths, a polars frame or a dict of arrays, not {type(data).__name__}."
        )
    return expanded([os.fspath(path) for path in paths])


def load(data: Data, **options: Unpack[Options]) -> Draws:
    """Read every variable once, for use in several analyses."""
    fit = _Call((), options).open(data)
    return fit.load(range(len(fit.names.all)))


def summarize(
    data: Data,
    *quantities: str,
    stats: Texts = (),
    loss: str | None = None,
    **options: Unpack[Options],
) -> Report:
    """Centre, spread, interval and diagnostics."""
    analysis = partial(_summarize.summarize, stats=_listed(stats), loss=loss)
    return _Call(quantities, options).report(data, analysis)


def interval(
    data: Data, *quantities: str, levels: Sequence[float | str] = (), **options: Unpack[Options]
) -> Report:
    """Credible intervals, at `level` or at each of `levels`, with their Monte Carlo error."""
    analysis = partial(_interval.interval, levels=[parse_level(level) for level in levels])
    return _Call(quantities, options).report(data, analysis)


def prob(
    data: Data,
    *events: str,
    given: Texts = (),
    classes: bool = False,
    prior_draws: Data | None = None,
    **options: Unpack[Options],
) -> Report:
    """The posterior probability of events."""
    call = _Call(events, options)
    prior = None if prior_draws is None else call.open(prior_draws)
    return call.report(
        data, partial(_prob.prob, given=_listed(given), classes=classes, prior=prior)
    )


def contrast(
    data: Data,
    *quantities: str,
    reference: str | None = None,
    across: str | int | None = None,
    measure: str = "difference",
    rope: tuple[float, float] | None = None,
    rank: bool = False,
    lower_is_better: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Comparisons, computed within each draw."""
    axis, ends = (
        None if across is None else str(across),
        None if rope is None else ",".join(map(str, rope)),
    )
    how = _contrast.Comparison(reference, axis, measure, ends, rank, lower_is_better)
    return _Call(quantities, options).report(data, partial(_contrast.contrast, how=how))


def transform(
    data: Data,
    *quantities: str,
    apply: str | None = None,
    save: Path | None = None,
    **options: Unpack[Options],
) -> Report:
    """Derive quantities draw by draw, summarize them, and save them."""
    analysis = partial(_transform.transform, apply=apply, save=save is not None)
    return _Call(quantities, options).report(data, analysis, save)


def update(
    data: Data,
    *quantities: str,
    likelihood: Texts = (),
    log_likelihood: Texts = (),
    prior: str | float | None = None,
    save: Path | None = None,
    **options: Unpack[Options],
) -> Report:
    """Bayes' rule: reweight hypotheses or draws by a likelihood."""
    evidence = _update.Evidence(
        _listed(likelihood), _listed(log_likelihood), None if prior is None else str(prior)
    )
    analysis = partial(_update.update, evidence=evidence, save=save is not None)
    return _Call(quantities, options).report(data, analysis, save)


def check(
    data: Data,
    *quantities: str,
    min_ess: float | None = None,
    min_ebfmi: float = 0.3,
    **options: Unpack[Options],
) -> Report:
    """Can these draws be trusted? The report's `passed` says."""
    analysis = partial(_check.check, limits=_check.Limits(min_ess, min_ebfmi))
    return _Call(quantities, options).report(data, analysis)


def plot(
    data: Data,
    *quantities: str,
    kind: str = "density",
    output: Path | None = None,
    **options: Unpack[Options],
) -> Report:
    """Write a picture to `output`; without one, it is drawn as text in `details["text"]`."""
    from postsum.analyses.plot import plot
    from postsum.write.plot_terminal import render_plot

    call = _Call(quantities, options)
    if output is not None:
        picture_format(os.fspath(output))
        check_destinations([os.fspath(output)], _paths(data))
    picture = plot(call.open(data), call.selection, call.settings, kind)
    if output is None:
        picture.report.details["text"] = render_plot(picture, Style())
    else:
        save_picture(picture, os.fspath(output), Style())
    return picture.report


def render(
    report: Report, format: str = "table", digits: int | None = None, width: int = 80
) -> str:
    """A report in any format of `--format`."""
    return formats.render(report, format, Style(digits, width=width))

"""`generate_quantities` writes a row for each row of its `fitted_params` file, warm-up included."""

import os
from dataclasses import replace

import numpy as np

from postsum.arrays import Ints
from postsum.draws.decisions import Decisions, Dropped
from postsum.draws.draws import Draws
from postsum.draws.names import AT_MAX_DEPTH, DEPTH, DIVERGENT, ENERGY
from postsum.draws.store import Gathered, View
from postsum.errors import PostsumError
from postsum.read.formats.stan import StanChain, is_stan
from postsum.read.formats.stan_settings import StanSettings
from postsum.read.parts import Opened, Reading
from postsum.read.text.lines import Lines
from postsum.read.text.source import open_source

_RUN_COLUMNS = (DIVERGENT, ENERGY, DEPTH, AT_MAX_DEPTH)


def with_fitted_run(opened: Opened, settings: StanSettings, reading: Reading) -> Opened:
    """The warm-up and the facts of the run, from the fitted file if it is beside this one."""
    folder, files = os.path.dirname(opened.label), settings.fitted_files()
    names = [name for file in files for name in (file, file.replace("\\", "/").rpartition("/")[2])]
    paths = [os.path.join(folder, name) for name in names if not os.path.isabs(name)]
    found = next(filter(os.path.isfile, paths), "") if os.path.isfile(opened.label) else ""
    fitted = _read_fitted(found, reading) if found else None
    if fitted is None:
        return opened._replace(load=lambda columns: _of_unknown_run(opened.load(columns)))
    sampler = [name for name in _RUN_COLUMNS if name in fitted.names and name not in opened.names]
    own, joined = len(opened.names.all), opened.names.appended(sampler)
    sources = np.repeat([0, 1], [own, len(sampler)])
    positions = np.array([*range(own), *(fitted.names.column_of[name] for name in sampler)])

    def load(columns: Ints) -> Draws:
        draws = _without_leading_rows(
            opened.load(columns[columns < own]), fitted, opened.label, found
        )
        parts = [draws.values, View(fitted.values, rows=slice(draws.count))]
        values = Gathered(parts, sources, positions, draws.count)
        return replace(draws, names=joined, values=values)

    return opened._replace(names=joined, load=load)


def _read_fitted(path: str, reading: Reading) -> Draws | None:
    with open_source(path, reading.workspace) as source:
        lines = Lines(source.chunks(), reading.options.encoding, path)
        try:
            chain = StanChain(lines, path, reading) if is_stan(lines) else None
            if chain is None or chain.settings.method == "generate_quantities":
                return None
            is_wanted = [name in _RUN_COLUMNS for name in chain.names.all]
            return chain.load(np.union1d(np.flatnonzero(is_wanted), [0]))
        except PostsumError:  # such as a point estimate; then the run stays unknown
            return None


def _of_unknown_run(draws: Draws) -> Draws:
    remark = "warm-up cannot be ruled out, since the fitted_params file is not beside it"
    return replace(
        draws,
        run=draws.run._replace(has_settings=False),
        decisions=draws.decisions | Decisions(remarks=(remark,)),
    )


def _without_leading_rows(draws: Draws, fitted: Draws, label: str, path: str) -> Draws:
    mean = int(fitted.run.approximation == "variational")
    leading = fitted.run.warmup_dropped + mean
    if draws.count > leading + fitted.count or draws.count <= leading:
        raise PostsumError(
            f"{label} has {draws.count:,} rows, which do not fit the {leading:,} leading rows and "
            f"{fitted.count:,} draws of its fitted_params file, {path}.",
            "Run generate_quantities again, or move that file away to read every row as a draw.",
        )
    kept = draws.with_rows(np.arange(leading, draws.count), [draws.count - leading])
    shortfall = [f"{label} has {kept.count:,} of its {fitted.count:,} draws"] * (
        kept.count < fitted.count
    )
    dropped = (Dropped(label, "leading variational mean", 1),) * mean
    return replace(
        kept,
        run=fitted.run._replace(incomplete=(*fitted.run.incomplete, *shortfall)),
        chain_labels=fitted.chain_labels,
        decisions=draws.decisions
        | Decisions(dropped=dropped, remarks=(f"the run's facts from {path}",)),
    )

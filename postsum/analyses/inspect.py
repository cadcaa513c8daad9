"""`inspect`: how the input is read, with no figure computed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import Outcome, input_of, plain_columns
from postsum.commands import Inspect
from postsum.draws.draws import Fit
from postsum.draws.labels import Crossed, Label
from postsum.draws.names import FixedArray, Names, StoredArray, is_reported
from postsum.errors import PostsumError
from postsum.report import Clause, Note, Report, text_column
from postsum.text import listed

_LABELS_SHOWN, _LABEL_WIDTH = 3, 24


class _Entry(NamedTuple):
    name: str
    role: str
    elements: float = np.nan
    dimensions: str | None = None
    labels: str | None = None


def inspect(fit: Fit, request: Inspect) -> Outcome:
    if request.quantities:
        raise PostsumError(
            f"There is no file {request.quantities[0]}.", "inspect takes only files."
        )
    draws = fit.load(())
    names, decisions = draws.names, draws.decisions
    roles = {name: role for name, role in decisions.roles.items() if name not in names}
    entries = [
        *_variables(names),
        *(_Entry(name, role) for name, role in roles.items() if not names.find_extra(name)),
        *(_extra(names, name, roles) for name in names.extra_names()),
        *(_Entry(name, "left out") for name in decisions.left_out),
    ]
    name, role, elements, dimensions, labels = zip(*entries, strict=True)
    columns = plain_columns(
        name=text_column(name),
        role=text_column(role),
        elements=np.array(elements, float),
        dimensions=text_column(dimensions),
        labels=text_column(labels),
    )
    facts = input_of(draws, range(len(names.all)))
    report = Report(request.command, facts, columns, exact=draws.exact)
    report.details["groups"] = list(names.groups)
    report.notes += [Note(f"Written by {decisions.producer}.")] if decisions.producer else []
    report.notes += [Note(f"Other groups: {', '.join(names.groups)}.")] if names.groups else []
    report.wording = [
        Clause("{name} has the role {role}"),
        Clause("its dimensions are {dimensions}", "dimensions"),
    ]
    return Outcome(report)


def _variables(names: Names) -> Iterator[_Entry]:
    arrays = {columns[0]: name for name, columns in names.array_columns.items()}
    elements = {column for columns in names.array_columns.values() for column in columns}
    for column, name in enumerate(names.all):
        if column in arrays:
            yield _array(arrays[column], "variable", names.array(arrays[column]))
        elif column not in elements:
            usual = "variable" if is_reported(name) else "sampler"
            yield _Entry(
                name, "weight" if name.startswith(".") and usual == "sampler" else usual, 1
            )


def _extra(names: Names, name: str, roles: dict[str, str]) -> _Entry:
    try:
        array = names.extra(name)
    except PostsumError as error:
        return _Entry(name, "left out", labels=error.message)
    assert array is not None
    return _array(
        name, roles.get(name, "fixed" if isinstance(array, FixedArray) else "group"), array
    )


def _array(name: str, role: str, array: StoredArray | FixedArray) -> _Entry:
    axes = _axes(array.labels)
    called = array.dimensions or [""] * len(axes)
    dimensions = ", ".join(
        f"{n} ({len(a):,})" if n else f"{len(a):,}" for n, a in zip(called, axes, strict=False)
    )
    labels = "; ".join(
        listed(list(islice(axis, _LABELS_SHOWN)), _LABELS_SHOWN, _LABEL_WIDTH)
        + ", ..." * (len(axis) > _LABELS_SHOWN)
        for axis in axes
    )
    return _Entry(name, role, len(array.labels), dimensions or None, labels or None)


def _axes(labels: Sequence[Label]) -> Sequence[Sequence[str]]:
    """The distinct labels of each dimension."""
    if isinstance(labels, Crossed):
        return labels.axes
    return [list(dict.fromkeys(axis)) for axis in zip(*labels, strict=False)]

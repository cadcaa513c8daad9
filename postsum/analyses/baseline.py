"""`--baseline`: an earlier report joined to this one, to catch a posterior that drifts."""

import json
import sys
from typing import Any

import numpy as np

from postsum.arrays import Floats
from postsum.errors import PostsumError
from postsum.fields import FIELDS, Kind
from postsum.options import BASELINE, SHIFT
from postsum.report import SCHEMA_VERSION, Clause, Column, Note, Report
from postsum.text import listed

_HEADLINES = ("probability", "mean", "median")  # people see the baseline of the first there is
EarlierRows = list[dict[str, Any]]


def read_baseline(path: str) -> EarlierRows:
    hint = "Make one with `postsum summarize ... -o old.json`."
    try:
        with open(path, "rb") as file:
            document = json.load(file)
    except OSError as error:
        raise PostsumError(f"Cannot read the baseline {path}: {error.strerror}.", hint) from None
    except (ValueError, RecursionError):
        document = None
    if not _is_report(document):
        raise PostsumError(f"The baseline {path} is not a postsum JSON report.", hint)
    if document["schema"] > SCHEMA_VERSION:
        raise PostsumError(f"The baseline {path} is from a newer postsum.", "Upgrade postsum.")
    return list(document["results"])


def _is_report(document: Any) -> bool:
    kinds = {"schema": int, "command": str, "results": list}
    return (
        isinstance(document, dict)
        and all(isinstance(document.get(key), kind) for key, kind in kinds.items())
        and all(
            isinstance(row, dict)
            and isinstance(row.get("name"), str)
            and not any(isinstance(value, dict | list) for value in row.values())
            for row in document["results"]
        )
    )


def join_baseline(report: Report, baseline: EarlierRows) -> None:
    """Add `baseline_*` for each figure of this report; null where the baseline lacks it."""
    twins = _twins(report, baseline)
    methods = [twin.get("method") for twin in twins]
    is_other_interval = report["method"] != methods if _has(report, "method") else False
    headline = next((name for name in _HEADLINES if _has(report, name)), None)
    for name, column in list(report.columns.items()):
        if column.is_text or column.field.is_key:
            continue
        values = _figures(twins, name)
        if column.field.kind is Kind.END or name in ("mcse_lower", "mcse_upper"):
            values[is_other_interval] = np.nan
        label = f"Baseline {column.field.in_words}"
        field = column.field._replace(label=label, wording="", doubts=(), starts_panel=False)
        logs = None if column.logs is None else _figures(twins, f"log_{name}")
        earlier = column._replace(
            field=field, values=values, plausible=None, follows=name, logs=logs
        )
        report.add(BASELINE + name, earlier.shown_if(name == headline))
    if absent := [name for name, twin in zip(report["name"], twins, strict=True) if not twin]:
        report.details["not_in_baseline"] = absent = list(dict.fromkeys(absent))
        report.notes.append(Note(f"The baseline has no row for {listed(absent)} at this level."))
    if _has(report, "mean"):
        _add_shift(report, _figures(twins, "mean"), _figures(twins, "sd"))


def _has(report: Report, name: str) -> bool:
    """Whether this is the field of that name, and not a quantity that a user called so."""
    return name in report.columns and report.columns[name].field.label == FIELDS[name].label


def _twins(report: Report, baseline: EarlierRows) -> EarlierRows:
    """For each row of the report, the baseline's, or an empty one."""
    keys = [name for name, column in report.columns.items() if column.field.is_key]
    keys = ["name", *(key for key in keys if all(key in row for row in baseline))]
    rows = list(zip(*(report[key].tolist() for key in keys), strict=True))
    exact = {tuple(row[key] for key in keys): row for row in baseline}
    loose = {(unspaced(name), *rest): row for (name, *rest), row in exact.items()}
    return [exact.get(own) or loose.get((unspaced(own[0]), *own[1:]), {}) for own in rows]


def unspaced(name: str) -> str:
    return "".join(name.split())


def _figures(twins: EarlierRows, name: str) -> Floats:
    values = (twin.get(name) for twin in twins)
    return np.array(
        [
            v if isinstance(v, int | float) and abs(v) <= sys.float_info.max else np.nan
            for v in values
        ],
        float,
    )


def _add_shift(report: Report, earlier_mean: Floats, earlier_sd: Floats) -> None:
    def shift(mean: Floats) -> Floats:
        change = mean - earlier_mean
        return np.where(change == 0, 0, change / earlier_sd)  # an unchanged constant has not moved

    ends = report.columns["mean"].plausible
    plausible = ends and (shift(ends[0]), shift(ends[1]))
    report.add(SHIFT, Column(FIELDS[SHIFT], shift(report["mean"]), None, plausible, "mean"))
    moved = "its mean moved from {baseline_mean} in the baseline to {mean}"
    report.wording.append(Clause(moved, "baseline_mean"))

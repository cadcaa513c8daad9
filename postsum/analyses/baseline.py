"""`--baseline`: an earlier report joined to this one, to catch a posterior that drifts."""

import json
from typing import Any

import numpy as np

from postsum.arrays import Array
from postsum.errors import PostsumError
from postsum.report import SCHEMA_VERSION, Report

Rows = list[dict[str, Any]]


def read_baseline(path: str) -> Rows:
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


def join_baseline(report: Report, baseline: Rows) -> None:
    """Add `baseline_*` for each figure of this report; null where the baseline lacks it."""
    columns = report.columns
    keys = [
        key
        for key in ("name", "level", "part")
        if key in columns and all(key in row for row in baseline)
    ]
    by_key = {tuple(row[key] for key in keys): row for row in baseline}
    twins = [
        by_key.get(key, {}) for key in zip(*(columns[key].tolist() for key in keys), strict=True)
    ]

    def earlier(field: str) -> Array:
        values = (twin.get(field) for twin in twins)
        return np.array(
            [v if isinstance(v, int | float) and abs(v) < 1e308 else np.nan for v in values], float
        )

    figures = [
        name
        for name, values in columns.items()
        if values.dtype != object and name not in ("level", "part")
    ]
    columns |= {f"baseline_{name}": earlier(name) for name in figures}
    if "method" in columns:  # the ends of another kind of interval are no baseline
        is_alike = columns["method"] == [twin.get("method") for twin in twins]
        for name in {"lower", "upper", "mcse_lower", "mcse_upper"}.intersection(figures):
            columns[f"baseline_{name}"][~is_alike] = np.nan
    if absent := [
        name for name, twin in zip(columns["name"].tolist(), twins, strict=True) if not twin
    ]:
        report.details["not_in_baseline"] = list(dict.fromkeys(absent))
    if "mean" in columns:

        def shift(mean: Array) -> Array:
            change = mean - earlier("mean")
            return np.where(
                change == 0, 0, change / earlier("sd")
            )  # an unchanged constant has not moved

        columns["shift"] = shift(columns["mean"])
        if "mean" in report.plausible:
            low, high = report.plausible["mean"]
            report.plausible["shift"] = shift(low), shift(high)

"""JSON, JSON Lines and CSV: every figure at full precision, and null where it is undefined."""

import json
import math
import re
from typing import Any

import polars as pl

from postsum import forks
from postsum.report import SCHEMA_VERSION, Report
from postsum.text import printable

_FORMULA = r"^(\s*[=+\-@])"
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")


def render_jsonl(report: Report) -> str:
    forks.refuse_in_fork("write JSON")
    lines = report.to_polars().write_ndjson()
    return lines if lines.isascii() else _RAW_CONTROLS.sub(lambda c: f"\\u{ord(c[0]):04x}", lines)


def render_json(report: Report) -> str:
    rows = render_jsonl(report).rstrip("\n").replace("\n", ",\n  ")
    sections = {
        "schema": json.dumps(SCHEMA_VERSION),
        "command": json.dumps(report.command),
        "passed": json.dumps(report.passed),
        "input": json.dumps(report.input.as_dict()),
        "results": f"[\n  {rows}]",
        "details": json.dumps({key: _finite(value) for key, value in report.details.items()}),
        "notices": _list([notice._asdict() for notice in report.notices]),
    }
    if report.requirements:
        rules = [rule._asdict() for rule in report.requirements]
        sections["requirements"] = _list(
            [{k: v for k, v in r.items() if v or k != "blocked_by"} for r in rules]
        )
    return "{" + ",\n ".join(f'"{key}": {text}' for key, text in sections.items()) + "}\n"


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _list(items: list[dict[str, Any]]) -> str:
    return "[" + ",".join(f"\n  {json.dumps(item)}" for item in items) + "]"


def render_csv(report: Report) -> str:
    """A text cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    forks.refuse_in_fork("write CSV")
    frame = report.to_polars()
    names = [name for name, column in report.columns.items() if column.is_text]
    text = [
        pl.Series(name, [cell and printable(cell) for cell in report[name]], pl.String)
        for name in names
    ]
    frame = frame.with_columns(column.str.replace(_FORMULA, "'$1") for column in text)
    frame.columns = [re.sub(_FORMULA, r"'\1", printable(name)) for name in frame.columns]
    return frame.write_csv()

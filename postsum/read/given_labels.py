"""The labels that a user gives: as `NAME=TEXT`, or in a table."""

import csv
import io
import re
from collections.abc import Iterable, Mapping

from postsum.errors import PostsumError
from postsum.text import shortened

_BRACKET_OR_EQUALS = re.compile(r"[\[(\])]|[<>=!]?=+")
_COLUMNS = ("name", "label")


def typed_labels(given: Iterable[str | Mapping[str, str]]) -> dict[str, str]:
    pairs = (item.items() if isinstance(item, Mapping) else [_split(str(item))] for item in given)
    return {str(name): str(label) for some in pairs for name, label in some}


def _split(text: str) -> tuple[str, str]:
    """At the first `=` that is outside brackets, and part of no comparison if there is a choice."""
    depth, signs = 0, []
    for mark in _BRACKET_OR_EQUALS.finditer(text):
        depth += (mark[0] in "[(") - (mark[0] in "])")
        if depth <= 0 and mark[0].startswith("="):
            signs.append(mark)
    cut = min(signs, key=lambda sign: len(sign[0])).start() if signs else 0
    name, label = text[:cut].strip(), text[cut + 1 :].strip()
    if not (name and label):
        message = f"--label must be a name, = and a label, not '{shortened(text)}'."
        raise PostsumError(message, "Write it as --label 'p[1]=Plain assertion'.")
    return name, label


def labels_in(text: str, path: str) -> dict[str, str]:
    """Every cell is text as it stands, since None, NA and 007 are fine labels."""
    for delimiter in ",;\t":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error:
            continue
        rows = [(line, cells) for line, cells in rows if any(cells)]
        header = [cell.lower() for cell in rows[0][1]] if rows else []
        if set(_COLUMNS) <= set(header):
            return _entries(header, rows[1:], path)
    raise PostsumError(
        f"--labels {path} is not a table with the columns name and label.",
        "Save it as CSV, with name,label as its first line.",
    )


def _entries(header: list[str], rows: list[tuple[int, list[str]]], path: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    for line, cells in rows:
        if len(cells) > len(header):
            raise PostsumError(
                f"Line {line} of {path} has {len(cells)} cells, and its header {len(header)}.",
                'Put a cell that holds a comma in quotation marks, as in "p[1,2]".',
            )
        row = dict(zip(header, cells, strict=False))
        name, label = (row.get(column, "") for column in _COLUMNS)
        if label and entries.setdefault(name, label) != label:
            message = f"Line {line} of {path} gives {shortened(name)} a second label."
            raise PostsumError(message, "Keep one of them.")
    return entries

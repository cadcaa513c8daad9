"""The table of report formats. Each is imported when it is used."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from postsum.errors import PostsumError, chosen
from postsum.options import Style

if TYPE_CHECKING:
    from postsum.report import Report


class Format(NamedTuple):
    module: str
    extensions: tuple[str, ...]
    is_for_people: bool = True


FORMATS = {
    "table": Format("table", ()),
    "json": Format("machine", (".json",), is_for_people=False),
    "jsonl": Format("machine", (".jsonl", ".ndjson"), is_for_people=False),
    "csv": Format("machine", (".csv",), is_for_people=False),
    "markdown": Format("markup", (".md", ".markdown")),
    "latex": Format("markup", (".tex",)),
    "html": Format("html", (".html",)),
    "text": Format("sentences", (".txt",)),
}


def format_for(given: str | None, path: str | None) -> str:
    if given is not None:
        chosen(FORMATS, given, "--format")
        return given
    if path is None or path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        return "table"
    names = {extension: name for name, found in FORMATS.items() for extension in found.extensions}
    if (extension := os.path.splitext(path)[1].lower()) not in names:
        hint = f"Use one of {', '.join(names)}, or pass --format."
        raise PostsumError(f"The extension of {path} names no report format.", hint)
    return names[extension]


def render(report: "Report", name: str, style: Style) -> str:
    found = chosen(FORMATS, name, "--format")
    renderer = getattr(import_module(f"postsum.write.{found.module}"), f"render_{name}")
    return str(renderer(report, style) if found.is_for_people else renderer(report))

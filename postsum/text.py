"""Small helpers for wording, and for showing text that came from a user."""

import re
from collections.abc import Sequence

# Control codes, line separators and bidirectional overrides can all redraw a terminal, and
# no XML may hold a lone surrogate, U+FFFE or U+FFFF.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with each control character spelled out, such as `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def listed(names: Sequence[str], most: int = 4, width: int = 80) -> str:
    shown = ", ".join(shortened(name, width) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def number_label(value: float) -> str:
    """A number as a person would type it in an index: `2`, not `2.0`."""
    return "NA" if value != value else repr(float(value) + 0.0).removesuffix(".0")


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"

"""How a file writes its numbers, and what a cell that is not a plain number means."""

import re
from typing import NamedTuple

from postsum.errors import PostsumError, chosen

NAN = float("nan")
MISSING = frozenset(["", "NA", "na", "N/A", "n/a", "#N/A", "<NA>"])
TRUTHS = {"true": 1.0, "false": 0.0}
PADDING = " \t\u00a0\u202f\u200b\ufeff"

_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.I)
_WINDOWS = re.compile(r"([-+]?)(?:1\.#(INF|IND|QNAN|SNAN)0*|nan\(\w+\))")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{group} \u00a0\u202f']\d{{3}})+({decimal}\d*)?"
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DRESSED = re.compile(r"[-+\u2212(]?[$€£]? ?[.,]?\d[\d.,]*(e[-+]?\d+)?\s?[-%)$€£]?", re.I)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


class Notation(NamedTuple):
    """`grouped` allows a thousands mark, which is safe only once the decimal mark is certain."""

    decimal: str = "."
    grouped: bool = False

    def number(self, word: str) -> float | None:
        """The value of a cell, NaN if it is missing, or None if it is text."""
        if word in MISSING:
            return NAN
        word = word.replace("\u2212", "-")
        other = "," if self.decimal == "." else "."
        pattern = _GROUPED.format(group=other, decimal=re.escape(self.decimal))
        if self.grouped and re.fullmatch(pattern, word):
            word = re.sub(f"[^-0-9{self.decimal}]", "", word)
        if other not in word and _PLAIN.fullmatch(plain := word.replace(self.decimal, ".")):
            return float(plain)
        if windows := _WINDOWS.fullmatch(word):
            return float(windows[1] + "inf") if windows[2] == "INF" else NAN
        return TRUTHS.get(word.lower())


_NOTATIONS = {".": Notation(".", grouped=True), ",": Notation(",", grouped=True)}


def any_number(word: str) -> float | None:
    """A cell's value under either decimal mark, for use before the file's own is known."""
    value = _NOTATIONS["."].number(word)
    return _NOTATIONS[","].number(word) if value is None else value


def resembles_number(word: str) -> bool:
    """Whether a cell is more likely a number in a strange dress than a class label."""
    return bool(_DRESSED.fullmatch(word) or _SPREADSHEET_ERROR.fullmatch(word))


def find_notation(words: list[str], delimiter: str, given: str | None, label: str) -> Notation:
    """The notation that the sampled cells show."""
    if given is not None:
        return chosen(_NOTATIONS, given, "--decimal")
    votes = dict.fromkeys(_NOTATIONS, 0)
    unclear: dict[str, str] = {}
    for word in words:
        if _EITHER_MARK.fullmatch(word):
            unclear.setdefault(word[-4], word)
            continue
        for mark, notation in _NOTATIONS.items():
            votes[mark] += mark in word and notation.number(word) is not None
    if any(votes.values()):
        return Notation(max(votes, key=votes.__getitem__), grouped=not all(votes.values()))
    usual, unusual = (",", ".") if delimiter == ";" else (".", ",")
    if unusual in unclear:
        raise PostsumError(
            f"In {label}, '{unclear[unusual]}' could have a decimal mark or a thousands mark.",
            "Say which is the decimal mark: `--decimal .` or `--decimal ,`.",
        )
    return Notation(usual)

"""The character between the cells of a text table."""

import re

from postsum import limits
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.text.sample import (
    WHOLE,
    Line,
    SampledRow,
    has_row_names,
    is_number,
    is_text,
    rejoined,
    split_line,
    usual_width,
)

NO_DELIMITER = "\x1e"
_DELIMITERS = "\t;,| "
_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}
_SAMPLED_LETTERS, _SCORED_ROWS = 2000, 5  # of each line, and the last few, which are no titles


def given_delimiter(given: str | None) -> str | None:
    delimiter = _DELIMITER_NAMES.get(given or "", given)
    if delimiter is not None and not re.fullmatch(r"[\t -!#-/:-@\[-`{-~]", delimiter):
        hint = "Give one punctuation mark, `tab` or `space`."
        raise PostsumError(f"--delimiter cannot be '{given}'.", hint)
    return delimiter


def split_sample(
    lines: list[Line], options: ReadOptions, label: str
) -> tuple[str, list[SampledRow]]:
    """The delimiter, and the rows that it gives."""
    delimiter = given_delimiter(options.delimiter) or _find_delimiter(lines, options.decimal)
    for line in lines:
        limits.COLUMNS.enforce(line.text.count(delimiter) * (delimiter != " "), label)
    rows = _split(lines, delimiter)
    if options.delimiter:
        return delimiter, rows
    if delimiter == "," and _has_decimal_commas(rows, options, label):
        return NO_DELIMITER, [SampledRow(line.number, [line.text.strip()]) for line in lines]
    if delimiter == "\t" and _has_doubled_tabs(lines):
        return " ", _split(lines, " ")
    return delimiter, rows


def _split(lines: list[Line], delimiter: str) -> list[SampledRow]:
    return [SampledRow(line.number, split_line(line.text, delimiter)) for line in lines]


def _has_doubled_tabs(lines: list[Line]) -> bool:
    """Tabs that line the columns up give uneven rows. Those around an empty cell do not."""
    texts = [line.text.rstrip() for line in lines if "\t" in line.text]
    if not any("\t\t" in text for text in texts):
        return False
    widths = {len(split_line(text, " ")) for text in texts}
    return len(widths) == 1 < len({text.count("\t") for text in texts})


def _find_delimiter(lines: list[Line], decimal: str | None) -> str:
    """Of the characters in most lines, the one that gives even rows and leaves numbers whole."""
    bare = [re.sub(r'"[^"]*"', '""', line.text[:_SAMPLED_LETTERS]).strip(" ") for line in lines]
    candidates = [
        mark
        for mark in _DELIMITERS
        if 2 * sum(mark in text for text in bare) >= len(bare) and mark != decimal
    ]

    def merit(mark: str) -> tuple[int, int]:
        rows = [SampledRow(0, split_line(line.text, mark)) for line in lines]
        width = usual_width(rows)
        words = (word for row in rows[-_SCORED_ROWS:] for word in row.words())
        digits = sum(sum(map(str.isdigit, word)) for word in words if is_number(word))
        return sum(len(row.cells) == width for row in rows) * (width > 1), digits

    if candidates == [" "] and '"' not in bare[-1] and not _has_spaced_numbers(bare):
        return NO_DELIMITER
    if len(candidates) > 1:
        return max(candidates, key=merit)
    if candidates:
        return candidates[0]
    # Names that hold a comma may head a single column; otherwise the rows will be found short.
    return "," if "," in bare[0] and decimal != "," and "[" not in bare[0] else NO_DELIMITER


def _has_spaced_numbers(texts: list[str]) -> bool:
    """Whether spaces part the cells, instead of standing in the labels of a single column."""
    words = texts[-1].split()
    if len(texts[0].split()) == 1 and not all(map(is_number, words)):
        return False
    return len(words) > 1 and not all(map(is_text, words))


def _has_decimal_commas(rows: list[SampledRow], options: ReadOptions, label: str) -> bool:
    """Whether this is one column of numbers such as `0,25`."""
    start = next((i for i, row in enumerate(rows) if WHOLE.fullmatch(row.cells[0])), len(rows))
    body = [",".join(row.cells) for row in rows[start:]]
    pattern = re.compile(r"-?\d+(,\d+)?([eE][-+]?\d+)?|NA|NaN|-?Inf")
    if options.decimal or not body or not all(map(pattern.fullmatch, body)):
        return False
    if any(re.match(r"-0,|-?\d+,0\d", text) for text in body) and not start:
        return True
    if start:
        is_one_name = len(rejoined(rows[start - 1].cells)) == 1
        is_unclear = is_one_name and has_row_names(rows[start:])
    else:
        is_one_name, wholes = False, {row.cells[0] for row in rows}
        is_steady = len(wholes) == 1 and len(body) > (1 if "0" in wholes else 2)
        is_unclear = is_steady or any(re.search(r",\d{7}", text) for text in body)
    if is_unclear:
        raise PostsumError(
            f"In {label}, '{body[0]}' could be one number or two columns.",
            "Pass `--decimal ,` for one number, or `--delimiter ,` for two columns.",
        )
    return is_one_name

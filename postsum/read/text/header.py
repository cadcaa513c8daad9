"""The layout of a text table, from its first lines: delimiter, titles, header and notation."""

import re
from collections import Counter
from typing import NamedTuple

from postsum import limits
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.parts import ROW_NAMES
from postsum.read.text.notation import PADDING, any_number
from postsum.text import shortened

NO_DELIMITER = "\x1e"
_DELIMITERS = "\t;,| "
_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}
_SAMPLED_COLUMNS = 40
_WHOLE = re.compile(r"[-+]?\d+")


class Line(NamedTuple):
    number: int
    text: str


class Row(NamedTuple):
    """`cells` are as written, with any quotation marks."""

    line: int
    cells: list[str]

    def words(self, most: int | None = _SAMPLED_COLUMNS) -> list[str]:
        return [unquoted(cell) for cell in self.cells[:most]]


class Layout(NamedTuple):
    """The rows start below line `above`. An empty name marks a column to ignore."""

    delimiter: str
    names: list[str]
    above: int
    body: list[Row]
    has_header: bool


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip(PADDING) if is_quoted(cell) else cell


def is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def split_line(text: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return re.findall(r'(?:"[^"]*"|[^ \t])+', text)
    if '"' not in text:
        cells = text.split(delimiter)
    else:
        mark = re.escape(delimiter)
        cells = re.findall(rf'((?:"[^"]*"|[^{mark}])*+){mark}', text + delimiter)
    return [cell.strip(PADDING) for cell in cells]


def given_delimiter(given: str | None) -> str | None:
    delimiter = _DELIMITER_NAMES.get(given or "", given)
    if delimiter is not None and not re.fullmatch(r"[\t -!#-/:-@\[-`{-~]", delimiter):
        hint = "Give one punctuation mark, `tab` or `space`."
        raise PostsumError(f"--delimiter cannot be '{given}'.", hint)
    return delimiter


def find_layout(lines: list[Line], options: ReadOptions, label: str) -> Layout:
    """`lines` are the first ones that are neither empty nor comments."""
    delimiter = given_delimiter(options.delimiter) or _find_delimiter(lines, options.decimal)
    for line in lines:
        limits.COLUMNS.enforce(line.text.count(delimiter) * (delimiter != " "), label)
    rows = [Row(line.number, split_line(line.text, delimiter)) for line in lines]
    if delimiter == "," and not options.delimiter and _has_decimal_commas(rows, options, label):
        delimiter, rows = NO_DELIMITER, [Row(line.number, [line.text.strip()]) for line in lines]
    width = _usual_width(rows)
    rows = _without_titles(rows, width)
    if options.header is False or (options.header is None and not _starts_with_header(rows, label)):
        return Layout(delimiter, _numbered_names(rows), rows[0].line - 1, rows, has_header=False)
    body = _below_header(rows)
    return Layout(delimiter, _header_names(rows[0], body), rows[0].line, body, has_header=True)


def _below_header(rows: list[Row]) -> list[Row]:
    """The rows after the first, less any that repeat it where files were concatenated."""
    return [row for row in rows[1:] if row.cells != rows[0].cells]


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _is_number(word: str) -> bool:
    value = any_number(word)
    return value is not None and value == value


def _is_text(word: str) -> bool:
    return any_number(word) is None


def _find_delimiter(lines: list[Line], decimal: str | None) -> str:
    """Of the characters in most lines, the one that gives even rows and leaves numbers whole."""
    bare = [re.sub(r'"[^"]*"', '""', line.text[:2000]).strip(" ") for line in lines]
    candidates = [
        mark
        for mark in _DELIMITERS
        if 2 * sum(mark in text for text in bare) >= len(bare) and mark != decimal
    ]

    def merit(mark: str) -> tuple[int, int]:
        rows = [Row(0, split_line(line.text, mark)) for line in lines]
        width = _usual_width(rows)
        digits = sum(len(word) for row in rows[-5:] for word in row.words() if _is_number(word))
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
    if len(texts[0].split()) == 1 and not all(map(_is_number, words)):
        return False
    return len(words) > 1 and not all(map(_is_text, words))


def _has_decimal_commas(rows: list[Row], options: ReadOptions, label: str) -> bool:
    """Whether this is one column of numbers such as `0,25`."""
    start = next((i for i, row in enumerate(rows) if _WHOLE.fullmatch(row.cells[0])), len(rows))
    body = [",".join(row.cells) for row in rows[start:]]
    pattern = re.compile(r"-?\d+(,\d+)?([eE][-+]?\d+)?|NA|NaN|-?Inf")
    if options.decimal or not body or not all(map(pattern.fullmatch, body)):
        return False
    if any(re.match(r"-0,|-?\d+,0\d", text) for text in body) and not start:
        return True
    if start:
        is_one_name = len(_rejoined(rows[start - 1].cells)) == 1
        is_unclear = is_one_name and _has_row_names(rows[start:])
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


def _has_row_names(body: list[Row]) -> bool:
    firsts = [row.cells[0] for row in body if len(row.cells) > 1]
    counts_up = firsts == [str(number) for number in range(1, len(body) + 1)]
    return counts_up or (bool(firsts) and all(map(is_quoted, firsts)))


def _without_titles(rows: list[Row], width: int) -> list[Row]:
    """Drop what stands above the header, but never a line that could be a draw."""
    has_numbers = any(map(_is_number, rows[-1].words()))
    header = 0
    for index, row in enumerate(rows[:-1]):
        words = row.words()
        if not any(map(_is_text, words[:1] if words[0] else words)):
            break
        is_names = any(map(_is_text, words)) and not any(map(_is_number, words))
        is_wide_enough = len(_rejoined(row.cells)) >= width - 1 and any(row.cells[1:] or words)
        if index and is_names and is_wide_enough and _are_titles(rows[:index], row, has_numbers):
            header = index
    return rows[header:]


def _are_titles(above: list[Row], header: Row, has_numbers: bool) -> bool:
    filled = sum(map(bool, header.words(None)))
    if not has_numbers:  # in a table of text, a row of classes looks like a header
        return all(sum(map(bool, row.words(None))) == 1 < filled for row in above) or (
            len(above) == 1 and " " in above[0].cells[0] and header.line > above[0].line + 1
        )
    if header.line > above[-1].line + 1 or all(
        len(row.cells) != len(header.cells) for row in above
    ):
        return True
    is_prose = all(any(" " in word for word in row.words()) for row in above)
    if is_prose and not any(" " in word for word in header.words()):
        return True
    return all(sum(map(bool, row.words(None))) < filled - (not row.cells[0]) for row in above)


def _starts_with_header(rows: list[Row], label: str) -> bool:
    first, body = rows[0], _below_header(rows)
    words = first.words()
    below = [word for row in body for word in row.words()]
    if any(map(_is_text, words)):
        return _has_names(first, body, label)
    if all(map(is_quoted, first.cells)) and not all(map(is_quoted, rows[-1].cells)):
        return True
    counts_from_zero = [str(number) for number in range(len(words))]
    if len(words) > 1 and words == ["", *counts_from_zero[:-1]]:
        return True
    numbers = [word for word in below if _is_number(word) and word[-1].isdigit()]
    has_fractions = not all(map(_WHOLE.fullmatch, numbers))
    if len(words) > 1 and words == counts_from_zero and has_fractions:
        return True
    filled = [word for word in words if word]
    stands_apart = has_fractions or (
        words == counts_from_zero and len(body) >= 10 and all(len(word) > 1 for word in numbers)
    )
    if filled and all(map(_WHOLE.fullmatch, filled)) and stands_apart:
        raise _unclear_header(first, label)
    return False


def _has_names(first: Row, body: list[Row], label: str) -> bool:
    """A first row with text is a header, unless it looks just like the rows below it."""
    words = first.words()
    if not body or not any(map(_is_number, words)):
        return True
    is_like_the_rest = list(map(_is_text, words)) == list(map(_is_text, body[-1].words()))
    if is_like_the_rest or (_is_number(first.cells[0]) and not _WHOLE.fullmatch(words[0])):
        raise _unclear_header(first, label)
    return True


def _unclear_header(first: Row, label: str) -> PostsumError:
    return PostsumError(
        f"{label}, line {first.line}: '{shortened(', '.join(first.words()))}' could be "
        "the names or a draw.",
        "Pass --header if it holds the names, or --no-header if it is a draw.",
    )


def _numbered_names(rows: list[Row]) -> list[str]:
    width = len(rows[0].cells)
    spare = width > 1 and not any(row.cells[-1] for row in rows)
    names = [f"x[{column}]" for column in range(1, width + 1 - spare)]
    return (names if len(names) > 1 else ["x"]) + [""] * spare


def _rejoined(cells: list[str]) -> list[str]:
    """Undo the split of an unquoted name such as `m[1,2]`."""
    joined: list[str] = []
    open_brackets = 0
    for cell in cells:
        if open_brackets > 0:
            joined[-1] += "," + cell
        else:
            joined.append(cell)
        open_brackets = max(0, open_brackets + cell.count("[") - cell.count("]"))
    return cells if open_brackets else joined


def _header_names(header: Row, body: list[Row]) -> list[str]:
    width = _usual_width(body or [header])
    cells = header.cells if len(header.cells) == width else _rejoined(header.cells)
    names = [unquoted(cell) for cell in cells]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1 and not any(row.cells[-1] for row in body):
        return [*names, ""]
    if len(names) == width - 1 and _has_row_names(body):
        return [ROW_NAMES, *names]
    for column in [column for column, name in enumerate(names) if not name]:
        values = [unquoted(row.cells[column]) for row in body if column < len(row.cells)]
        is_quoted_numbers = _has_row_names(body) and all(map(_is_number, values))
        if column == 0 and (is_quoted_numbers or all(map(_WHOLE.fullmatch, values))):
            names[0] = ROW_NAMES
        elif any(values):
            names[column] = f"column{column + 1}"
    return names

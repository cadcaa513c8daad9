"""Where a text table starts, from its first lines: titles, and the names of its columns."""

import re
from itertools import pairwise
from typing import NamedTuple

from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.parts import ROW_NAMES
from postsum.read.text.delimiter import NO_DELIMITER, split_sample
from postsum.read.text.notation import any_number
from postsum.read.text.sample import (
    WHOLE,
    Line,
    SampledRow,
    fills_the_sample,
    has_row_names,
    is_far_outside,
    is_number,
    is_quoted,
    is_text,
    rejoined,
    split_line,
    unquoted,
    usual_width,
)
from postsum.text import shortened

_ROWS_FOR_A_RANGE, _ROWS_FOR_A_SHAPE = 10, 20
_PROSE = re.compile(r"=|:$|^#")


class Heading(NamedTuple):
    """The rows start below line `above`, which is the header if the names are `in_a_row`.

    An empty name marks a column to ignore. `body` is a sample of the rows.
    """

    delimiter: str
    names: list[str]
    above: int
    body: list[SampledRow]
    titles: list[int]
    in_a_row: bool
    is_numbered: bool = False


def find_heading(
    lines: list[Line], comments: list[str], options: ReadOptions, label: str
) -> Heading:
    """`lines` are the first that are neither empty nor comments, and `comments` are above them."""
    delimiter, everything = split_sample(lines, options, label)
    rows = _without_titles(everything, usual_width(everything))
    first, titles = rows[0], [row.line for row in everything if row.line < rows[0].line]
    numbered = _numbered_names(rows)
    commented = _commented_names(comments, delimiter, numbered, options.header)
    if _starts_with_header(rows, bool(commented), options.header, label):
        body = _below_header(rows)
        return Heading(delimiter, _header_names(first, body), first.line, body, titles, True)
    if len(commented) > 1 and options.header is None:
        raise PostsumError(
            f"In {label}, both '{shortened(' '.join(commented[0]))}' and "
            f"'{shortened(' '.join(commented[-1]))}' could be the names of the columns.",
            "Pass --header to take the last such comment, or --no-header to number the columns.",
        )
    names = commented[-1] if commented else numbered
    return Heading(delimiter, names, first.line - 1, rows, titles, False, not commented)


def _commented_names(
    comments: list[str], delimiter: str, numbered: list[str], header: bool | None
) -> list[list[str]]:
    """Each comment that has a name for each column, as NumPy's `savetxt` and Cobaya write one.

    Its delimiter need not be the rows'. Blanks come last, since they also part the words of prose.
    """
    width = sum(map(bool, numbered))
    spare = [""] * (len(numbered) - width)
    marks = dict.fromkeys(m for m in (delimiter, *"\t,;|") if m not in (" ", NO_DELIMITER))
    for mark in (
        [*marks, *[" "] * (header is not False)] if width > 1 else [" "] * (header is not False)
    ):
        found = []
        for comment in comments:
            cells = split_line(comment.removeprefix("#").strip().rstrip(mark), mark)
            names = [unquoted(cell) for cell in (cells if len(cells) == width else rejoined(cells))]
            are_names = all(is_text(name) and not _PROSE.search(name) for name in names)
            if (
                len(set(names)) == len(names) == width
                and are_names
                and any(map(str.isalpha, comment))
            ):
                found += [names + spare] * (names + spare not in found)
        if found:
            return found
    return []


def _below_header(rows: list[SampledRow]) -> list[SampledRow]:
    """The rows after the first, less any that repeat it where files were concatenated."""
    return [row for row in rows[1:] if row.cells != rows[0].cells]


def _without_titles(rows: list[SampledRow], width: int) -> list[SampledRow]:
    """Drop what stands above the header, but never a line that could be a draw."""
    has_numbers = any(map(is_number, rows[-1].words()))
    header = 0
    for index, row in enumerate(rows[:-1]):
        words = row.words()
        if not any(map(is_text, words[:1] if words[0] else words)):
            break
        is_names = any(map(is_text, words)) and not any(map(is_number, words))
        is_wide_enough = len(rejoined(row.cells)) >= width - 1 and any(row.cells[1:] or words)
        if index and is_names and is_wide_enough and _are_titles(rows[:index], row, has_numbers):
            header = index
    return rows[header:]


def _are_titles(above: list[SampledRow], header: SampledRow, has_numbers: bool) -> bool:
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


def _starts_with_header(
    rows: list[SampledRow], is_commented: bool, header: bool | None, label: str
) -> bool:
    """Where a comment has the names, `--header` means that, above a row that is plainly a draw."""
    first, body = rows[0], _below_header(rows)
    words = first.words()
    has_text = any(map(is_text, words))
    if header is False or (header and (has_text or not is_commented)):
        return header
    if has_text:
        return not (is_commented and _is_like_the_rest(first, body)) and _has_names(
            first, body, label
        )
    if all(map(is_quoted, first.cells)) and not all(map(is_quoted, rows[-1].cells)):
        return True
    counts_from_zero = [str(number) for number in range(len(words))]
    if len(words) > 1 and words == ["", *counts_from_zero[:-1]]:
        return True
    filled = [word for word in words if word]
    if not (filled and all(map(WHOLE.fullmatch, filled))):
        return False
    below = [word for row in body for word in row.words() if is_number(word) and word[-1].isdigit()]
    has_fractions = not all(map(WHOLE.fullmatch, below))
    if len(words) > 1 and words == counts_from_zero and has_fractions:
        return True
    is_unclear = _could_be_labels(first, body) or (has_fractions and not is_commented)
    if is_unclear and not header:
        raise _unclear_header(first, label)
    return is_unclear


def _could_be_labels(first: SampledRow, body: list[SampledRow]) -> bool:
    """Whole numbers that are consecutive, or far outside their columns, as years are."""
    cells = {column: int(word) for column, word in enumerate(first.words()) if word}
    steps = [after - before for before, after in pairwise(cells.values())]
    rows = _ROWS_FOR_A_SHAPE if fills_the_sample(body) else len(body)
    if rows < _ROWS_FOR_A_RANGE:
        return False
    if rows >= _ROWS_FOR_A_SHAPE - 1 and set(steps) == {1}:
        return True
    below = [row.words() for row in body if len(row.cells) == len(first.cells)]
    far = [
        is_far_outside(cell, [any_number(row[column]) for row in below])
        for column, cell in cells.items()
    ]
    return all(far) or (2 * sum(far) >= len(far) and min(steps) > 0)


def _is_like_the_rest(first: SampledRow, body: list[SampledRow]) -> bool:
    has_numbers = bool(body) and any(map(is_number, first.words()))
    return has_numbers and list(map(is_text, first.words())) == list(map(is_text, body[-1].words()))


def _has_names(first: SampledRow, body: list[SampledRow], label: str) -> bool:
    """A first row with text is a header, unless it looks just like the rows below it."""
    words = first.words()
    if not body or not any(map(is_number, words)):
        return True
    if _is_like_the_rest(first, body) or (
        is_number(first.cells[0]) and not WHOLE.fullmatch(words[0])
    ):
        raise _unclear_header(first, label)
    return True


def _unclear_header(first: SampledRow, label: str) -> PostsumError:
    return PostsumError(
        f"{label}, line {first.line}: '{shortened(', '.join(first.words()))}' could be "
        "the names or a draw.",
        "Pass --header if it holds the names, or --no-header if it is a draw.",
    )


def _numbered_names(rows: list[SampledRow]) -> list[str]:
    width = len(rows[0].cells)
    spare = width > 1 and not any(row.cells[-1] for row in rows)
    names = [f"x[{column}]" for column in range(1, width + 1 - spare)]
    return (names if len(names) > 1 else ["x"]) + [""] * spare


def _header_names(header: SampledRow, body: list[SampledRow]) -> list[str]:
    width = usual_width(body or [header])
    cells = header.cells if len(header.cells) == width else rejoined(header.cells)
    names = [unquoted(cell) for cell in cells]
    if len(names) > width == sum(map(bool, names)):  # MrBayes doubles some tabs of its header
        names = list(filter(None, names))
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1 and not any(row.cells[-1] for row in body):
        return [*names, ""]
    if len(names) == width - 1 and has_row_names(body):
        return [ROW_NAMES, *names]
    for column in [column for column, name in enumerate(names) if not name]:
        values = [unquoted(row.cells[column]) for row in body if column < len(row.cells)]
        is_quoted_numbers = has_row_names(body) and all(map(is_number, values))
        if column == 0 and (is_quoted_numbers or all(map(WHOLE.fullmatch, values))):
            names[0] = ROW_NAMES
        elif any(values):
            names[column] = f"column{column + 1}"
    return names

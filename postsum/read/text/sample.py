"""The first lines of a text table, split in plain Python to find out how it is written."""

import re
from collections import Counter
from math import isfinite
from typing import NamedTuple

from postsum.read.text.lines import Lines
from postsum.read.text.notation import PADDING, Notation, any_number, find_notation

WHOLE = re.compile(r"[-+]?\d+")
EMPTY = re.compile(rb'(?:[\s,;|\x1a]|"")*+|```.*\s*')
# A spreadsheet's error code, such as #N/A, is a cell and not a comment.
COMMENT = re.compile(rb"#(?!N/A|[A-Z/0]+[!?])")
_SAMPLED_LINES, _SAMPLED_BYTES, _SAMPLED_COLUMNS = 60, 2**16, 40
_LONGEST_WRAPPED = 2000
_FEWEST_LINES = 6
_CELLS_SEARCHED, _CELLS_VOTING = 2000, 100  # for the decimal mark: in each row, and in all


class Line(NamedTuple):
    number: int
    text: str


class SampledRow(NamedTuple):
    """`cells` are as written, with any quotation marks."""

    line: int
    cells: list[str]

    def words(self, most: int | None = _SAMPLED_COLUMNS) -> list[str]:
        return [unquoted(cell) for cell in self.cells[:most]]


def sample_lines(lines: Lines) -> list[Line]:
    """The first lines with content: at least a few, however wide the table is."""
    sample: list[Line] = []
    for number, text in enumerate(
        lines.peek(_FEWEST_LINES, _SAMPLED_BYTES).split(b"\n"), lines.line
    ):
        if len(sample) == _SAMPLED_LINES:
            break
        if sample and sample[-1].text.count('"') % 2 and len(sample[-1].text) < _LONGEST_WRAPPED:
            sample[-1] = Line(number, f"{sample[-1].text} {text.decode()}")  # a wrapped cell
        elif not (EMPTY.fullmatch(text) or COMMENT.match(text) or text.startswith(b'"# ')):
            sample.append(Line(number, text.decode()))
    return sample


def fills_the_sample(rows: list[SampledRow]) -> bool:
    """Whether a wide table has more rows than were sampled."""
    return sum(len(cell) + 1 for row in rows for cell in row.cells) > _SAMPLED_BYTES // 2


def sampled_notation(
    body: list[SampledRow], delimiter: str, decimal: str | None, label: str
) -> Notation:
    cells = (cell for row in body for cell in row.cells[:_CELLS_SEARCHED])
    marked = [cell.strip('" ') for cell in cells if "." in cell or "," in cell]
    return find_notation(marked[:: 1 + len(marked) // _CELLS_VOTING], delimiter, decimal, label)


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


def rejoined(cells: list[str]) -> list[str]:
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


def usual_width(rows: list[SampledRow]) -> int:
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def is_number(word: str) -> bool:
    value = any_number(word)
    return value is not None and value == value


def is_text(word: str) -> bool:
    return any_number(word) is None


def has_row_names(body: list[SampledRow]) -> bool:
    firsts = [row.cells[0] for row in body if len(row.cells) > 1]
    counts_up = firsts == [str(number) for number in range(1, len(body) + 1)]
    return counts_up or (bool(firsts) and all(map(is_quoted, firsts)))


def is_far_outside(value: float, column: list[float | None]) -> bool:
    """Farther from a column's numbers than they are spread, and than a count's next value."""
    numbers = [number for number in column if number is not None and isfinite(number)]
    if not numbers:
        return False
    least, most = min(numbers), max(numbers)
    reach = max(most - least, all(number.is_integer() for number in numbers))
    return not least - reach <= value <= most + reach

"""Plain delimited text, as R, pandas, polars, spreadsheets and people write it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from postsum import limits
from postsum.arrays import Ints
from postsum.draws.saved import SAVED_PREFIX, parse_saved_facts
from postsum.errors import PostsumError
from postsum.read.parts import Cells, Reading, Table
from postsum.read.text.cells import CellReader
from postsum.read.text.header import Layout, Line, Row, find_layout, is_quoted, split_line
from postsum.read.text.lines import Lines, Piece
from postsum.read.text.notation import Notation, any_number, find_notation
from postsum.read.text.split import Dialect, single_spaced

_SAMPLED_LINES, _SAMPLED_BYTES = 60, 2**16
_EMPTY = re.compile(rb'(?:[\s,;|\x1a]|"")*+|```.*\s*')
# A spreadsheet's error code, such as #N/A, is a cell and not a comment.
_COMMENT = re.compile(rb"#(?!N/A|[A-Z/0]+[!?])")
_SPACED_COMMENT = re.compile(rb"#[ \n]")
_STAN_COMMENT = re.compile(rb"# *(Adaptation terminated|stan_version_major)")


def open_delimited(lines: Lines, reading: Reading) -> Table:
    comments, options = _read_preamble(lines), reading.options
    if declared := re.fullmatch(rb'"?sep=(.)"?\s*', lines.peek(1, 0)):
        options = options._replace(delimiter=options.delimiter or declared[1].decode())
        lines.readline()
    sample = sample_lines(lines)
    if not sample:
        raise PostsumError(
            f"{lines.label} is empty.", "Check the step that should have written it."
        )
    layout = find_layout(sample, options, lines.label)
    header = b""
    while lines.line <= layout.above and not lines.at_end():
        header = lines.readline()
    if layout.delimiter == " " and header.endswith(b"\n") and layout.has_header:
        header = single_spaced(header, layout.above, lines.label)
    names = layout.names if layout.has_header else _commented_names(comments, layout)
    notation = sampled_notation(layout.body, layout.delimiter, options.decimal, lines.label)
    # A header of bare integers could also be a draw, where the draws are integers.
    has_fractions = any(
        not word.lstrip("-").isdigit() for row in layout.body for word in row.words()
    )
    can_recur = layout.has_header and (has_fractions or not re.fullmatch(rb"\d[\d\s,;|]*", header))
    dialect = Dialect(lines.label, layout.delimiter, notation, len(names), header * can_recur)
    named = np.flatnonzero([bool(name) for name in names])
    as_text = _label_columns(layout, names, reading.as_text)

    def read(columns: Ints) -> Cells:
        return CellReader(dialect, names, reading).read(
            _rows(lines, layout), named[columns], as_text
        )

    saved = next((text for text in comments if text.startswith(SAVED_PREFIX)), None)
    run, dimensions = parse_saved_facts(saved and saved.removeprefix(SAVED_PREFIX), lines.label)
    return Table(lines.label, [name for name in names if name], read, run, dimensions)


def _read_preamble(lines: Lines) -> list[str]:
    comments = []
    while (line := lines.peek(1, 0)) and (_COMMENT.match(line) or _EMPTY.fullmatch(line)):
        limits.COMMENT_LINES.enforce(lines.line, lines.label)
        if lines.readline().startswith(b"#"):
            comments.append(line.decode().strip())
    return comments


def sample_lines(lines: Lines) -> list[Line]:
    """The first lines with content: at least a few, however wide the table is."""
    sample: list[Line] = []
    for number, text in enumerate(lines.peek(6, _SAMPLED_BYTES).split(b"\n"), lines.line):
        if len(sample) == _SAMPLED_LINES:
            break
        if sample and sample[-1].text.count('"') % 2 and len(sample[-1].text) < 2000:
            sample[-1] = Line(number, f"{sample[-1].text} {text.decode()}")  # a wrapped cell
        elif not (_EMPTY.fullmatch(text) or _COMMENT.match(text) or text.startswith(b'"# ')):
            sample.append(Line(number, text.decode()))
    return sample


def sampled_notation(body: list[Row], delimiter: str, decimal: str | None, label: str) -> Notation:
    cells = (cell for row in body for cell in row.cells[:2000])
    marked = [cell.strip('" ') for cell in cells if "." in cell or "," in cell]
    return find_notation(marked[:: 1 + len(marked) // 100], delimiter, decimal, label)


def _commented_names(comments: list[str], layout: Layout) -> list[str]:
    """NumPy's `savetxt` writes the header as a comment."""
    if comments and layout.delimiter != " " and len(layout.names) > 1:
        names = split_line(comments[-1].lstrip("# "), layout.delimiter)
        if len(names) == len(layout.names) and all(re.fullmatch(r"\D\S*", n) for n in names):
            return names
    return layout.names


def _label_columns(layout: Layout, names: list[str], index: Sequence[str]) -> list[int]:
    """Columns whose numbers are labels: R quotes each level of a factor such as "10", "20+"."""
    body = [row.cells for row in layout.body if len(row.cells) == len(names)]
    if not body or len(names) > 1000:
        return [column for column, name in enumerate(names) if name in index]
    quoted = [all(is_quoted(cells[column]) for cells in body) for column in range(len(names))]
    return [
        column
        for column, name in enumerate(names)
        if name in index
        or (
            quoted[column]
            and not all(quoted)
            and any(any_number(cells[column].strip('"')) is None for cells in body)
        )
    ]


def _rows(lines: Lines, layout: Layout) -> Iterator[Piece]:
    starts_with_text = any(any_number(row.words()[0]) is None for row in layout.body)
    for piece in lines.pieces(_SPACED_COMMENT if starts_with_text else _COMMENT):
        if not piece.is_comment:
            yield piece
        elif _STAN_COMMENT.match(piece.data):
            raise PostsumError(
                f"{lines.label}, line {piece.line}: Stan's comments appear in a file that does "
                "not start with Stan's settings, so its warm-up cannot be told from its draws.",
                "Pass the files as Stan wrote them.",
            )

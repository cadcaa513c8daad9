"""Plain delimited text, as R, pandas, polars, spreadsheets and people write it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from postsum import limits
from postsum.arrays import Ints
from postsum.draws.decisions import Decisions, Dropped, dropped_lines
from postsum.draws.saved import SAVED_COLUMN, SAVED_PREFIX, Saved, parse_note
from postsum.errors import PostsumError
from postsum.read.formats.getdist import names_beside
from postsum.read.parts import Cells, Reading, Table
from postsum.read.text.cells import CellReader
from postsum.read.text.ending import RowEnds, is_cut_off
from postsum.read.text.header import Heading, find_heading
from postsum.read.text.lines import Lines, Piece
from postsum.read.text.notation import any_number
from postsum.read.text.sample import (
    COMMENT,
    EMPTY,
    is_quoted,
    sample_lines,
    sampled_notation,
    unquoted,
)
from postsum.read.text.split import Dialect, single_spaced

_SPACED_COMMENT = re.compile(rb"#[ \n]")
_INDENTED_COMMENT = re.compile(rb"[ \t]+#(?!N/A)")
_STAN_COMMENT = re.compile(rb"# *(Adaptation terminated|stan_version_major)")
_STAN_PROFILE = ["name", "thread_id", "total_time", "forward_time"]
# CosmoSIS's nested samplers write their draws again and again, and then count the last set.
_REWRITES_DRAWS = re.compile(r"#sampler=(multinest|polychord)")
_FINAL_DRAWS = re.compile(rb"#nsample=(\d{1,15})\s*")
_WIDEST_WITH_FACTORS = 1000  # columns; a wider table is not searched for quoted levels


def open_delimited(lines: Lines, reading: Reading) -> Table:
    text = _DelimitedText(lines, reading)
    names = [name for name in text.names if name]
    if names[: len(_STAN_PROFILE)] == _STAN_PROFILE:
        raise PostsumError(
            f"{lines.label} is Stan's profile file, which has timings and not draws.",
            "Keep it out of the pattern.",
        )
    has_header = bool(text.names_from) or not text.heading.is_numbered
    table = Table(lines.label, names, text.read, text.sample, has_header=has_header)
    return table._replace(producer="GetDist" if text.names_from else "").with_note(text.saved)


class _DelimitedText:
    def __init__(self, lines: Lines, reading: Reading) -> None:
        self._lines, self._reading, label = lines, reading, lines.label
        self.comments, options = _read_preamble(lines), reading.options
        if declared := re.fullmatch(rb'"?sep=(.)"?\s*', lines.peek(1, 0)):
            options = options.replace(delimiter=options.delimiter or declared[1].decode())
            lines.readline()
        if not (sample := sample_lines(lines)):
            raise PostsumError(f"{label} is empty.", "Check the step that should have written it.")
        if sample[0].text.rstrip().endswith(f",{SAVED_COLUMN}"):  # our own layout: nothing to find
            options = options.replace(delimiter=",", decimal=".", header=True)
        self.names_from, beside = names_beside(label, sample[0].text, options)
        options = options.replace(header=False) if beside else options
        self.heading = heading = find_heading(sample, self.comments, options, label)
        self.saved = self._note()
        spelled = self.saved.spelled if self.saved else {}
        # The note's column holds no variable.
        self.names = beside or [
            spelled.get(n, n) if n != SAVED_COLUMN else "" for n in heading.names
        ]
        self._named = np.flatnonzero([bool(name) for name in self.names])
        notation = sampled_notation(heading.body, heading.delimiter, options.decimal, label)
        header = self._pass_header()
        self._dialect = Dialect(label, heading.delimiter, notation, len(self.names), header)
        self._cut_lines: list[int] = []
        self._final_draws: int | None = None

    def _note(self) -> Saved | None:
        """It is lost if another program dropped the first row, or moved it far."""
        notes = [c.removeprefix(SAVED_PREFIX) for c in self.comments if c.startswith(SAVED_PREFIX)]
        if SAVED_COLUMN in (names := self.heading.names):
            rows = (row.cells for row in self.heading.body if len(row.cells) == len(names))
            cells = (unquoted(cells[names.index(SAVED_COLUMN)]) for cells in rows)
            notes += [cell for cell in cells if cell.startswith("{")]
        return parse_note(notes[0], self._lines.label) if notes else None

    def _pass_header(self) -> bytes:
        """Move to the rows, and return the header if a copy of it among them would be no draw."""
        lines, heading, header = self._lines, self.heading, b""
        while lines.line <= heading.above and not lines.at_end():
            header = lines.readline()
        if not heading.in_a_row:
            return b""
        if heading.delimiter == " " and header.endswith(b"\n"):
            header = single_spaced(header, heading.above, lines.label)
        words = (word for row in heading.body for word in row.words())
        has_fractions = any(not word.lstrip("-").isdigit() for word in words)
        return header if has_fractions or not re.fullmatch(rb"\d[\d\s,;|]*", header) else b""

    def sample(self, column: int) -> Iterator[float | None]:
        place, number = self._named[column], self._dialect.notation.number
        rows = (row.cells for row in self.heading.body if len(row.cells) == len(self.names))
        return (number(unquoted(cells[place])) for cells in rows)

    def read(self, columns: Ints) -> Cells:
        label, as_text = self._lines.label, self._reading.as_text
        spelled = None
        if self.saved and self.saved.text:
            as_text, spelled = [*as_text, *self.saved.text], self.saved.spelled
        reader = CellReader(self._dialect, self.names, self._reading, spelled)
        labels = _label_columns(self.heading, self.names, as_text)
        cells = self._final_set(reader.read(self._rows(), self._named[columns], labels))
        dropped = (
            *dropped_lines(label, "title", self.heading.titles),
            *dropped_lines(label, "cut-off last line", self._cut_lines),
        )
        is_commented = not (self.heading.in_a_row or self.heading.is_numbered)
        source = self.names_from or "a comment" * is_commented
        remarks = (f"names from {source}",) if source else ()
        return cells._replace(
            decisions=Decisions(dropped=dropped, remarks=remarks) | cells.decisions,
            incomplete=tuple(f"{label} ends inside line {line}" for line in self._cut_lines),
        )

    def _rows(self) -> Iterator[Piece]:
        starts_with_text = any(any_number(row.words()[0]) is None for row in self.heading.body)
        above = RowEnds()
        for piece in self._lines.pieces(_SPACED_COMMENT if starts_with_text else COMMENT):
            if piece.is_comment:
                self._note_comment(piece)
            elif not piece.data.endswith(b"\n") and is_cut_off(
                piece.data, above.rows, self._dialect
            ):
                self._cut_lines.append(piece.line)
            else:
                above.add(piece)
                yield piece

    def _note_comment(self, piece: Piece) -> None:
        if _STAN_COMMENT.match(piece.data):
            raise PostsumError(
                f"{self._lines.label}, line {piece.line}: Stan's comments appear in a file that "
                "does not start with Stan's settings, so its warm-up cannot be told apart.",
                "Pass the files as Stan wrote them.",
            )
        if count := _FINAL_DRAWS.fullmatch(piece.data):
            self._final_draws = int(count[1])

    def _final_set(self, cells: Cells) -> Cells:
        earlier = cells.store.length - (self._final_draws or cells.store.length)
        if earlier <= 0 or not any(map(_REWRITES_DRAWS.fullmatch, self.comments)):
            return cells
        dropped = Dropped(self._lines.label, "superseded row", earlier)
        cells = cells.between(earlier, cells.store.length, self._reading.workspace)
        return cells._replace(decisions=cells.decisions | Decisions(dropped=(dropped,)))


def _read_preamble(lines: Lines) -> list[str]:
    comments = []
    while line := lines.peek(1, 0):
        is_comment = COMMENT.match(line) or _INDENTED_COMMENT.match(line)
        if not (is_comment or EMPTY.fullmatch(line)):
            break
        limits.COMMENT_LINES.enforce(lines.line, lines.label)
        comments += [line.decode().strip()] if is_comment else []
        lines.readline()
    return comments


def _label_columns(heading: Heading, names: list[str], given: Sequence[str]) -> list[int]:
    """Columns whose numbers are labels: R quotes each level of a factor such as "10", "20+"."""
    body = [row.cells for row in heading.body if len(row.cells) == len(names)]
    if not body or len(names) > _WIDEST_WITH_FACTORS:
        return [column for column, name in enumerate(names) if name in given]
    quoted = [all(is_quoted(cells[column]) for cells in body) for column in range(len(names))]
    return [
        column
        for column, name in enumerate(names)
        if name in given
        or (
            quoted[column]
            and not all(quoted)
            and any(any_number(cells[column].strip('"')) is None for cells in body)
        )
    ]

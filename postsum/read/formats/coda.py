"""CODA output from JAGS and BUGS: an index file, and a file of values for each chain."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats, Ints, batches
from postsum.draws.decisions import Decisions
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.draws.store import ColumnStore, placed
from postsum.errors import PostsumError
from postsum.read.parts import Opened, Reading, check_names
from postsum.read.text.cells import CellReader
from postsum.read.text.lines import Lines
from postsum.read.text.notation import Notation
from postsum.read.text.source import open_source
from postsum.read.text.split import Dialect

_ENTRY = re.compile(rb"\s*(\S+)\s+(\d{1,15})\s+(\d{1,15})\s*")
_ITERATION_AND_VALUE = re.compile(rb"^ *(\d{1,15})[ \t]+[-+.\deE]+[ \t]*$", re.M)
_TELLING_LINES = 20
_STARTS_LIKE_INDEX = re.compile(rb"[^\x00-\x08\x15\x1a]+\Z")
_COMMENT = re.compile(rb"#")
# JAGS writes what it monitors over all the chains, such as pD, as a chain 0, and means as tables.
_OF_ALL_CHAINS = re.compile(r"((chain|index)0|table\d+)\.txt(\.\w+)?\Z")
_CHAIN_NUMBER = re.compile(r"(\d+)\.\w+(\.\w+)?\Z")
_HINT = "Pass the index with all of its chains, as in `CODAindex.txt CODAchain*.txt`."


class Entry(NamedTuple):
    name: str
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.first + 1


def find_index(candidates: Sequence[str], reading: Reading) -> tuple[str, list[Entry]] | None:
    for path in sorted(candidates, key=lambda path: bool(_OF_ALL_CHAINS.search(path))):
        if os.path.isfile(path):
            with open_source(path, reading.workspace) as source:
                if _STARTS_LIKE_INDEX.match(source.head):
                    lines = Lines(source.chunks(), reading.options.encoding, path)
                    if _is_index(lines):
                        return path, list(_entries(lines))
    return None


def _is_index(lines: Lines) -> bool:
    entry = _ENTRY.fullmatch(lines.peek(1, 0))
    return entry is not None and entry[2] == b"1" and not entry[1][:1].isdigit()


def refuse_stray_coda(lines: Lines) -> None:
    """Read as a table, a chain's file would pool all of its variables."""
    head = lines.peek(_TELLING_LINES, 0)
    rows = _ITERATION_AND_VALUE.findall(head) if len(head) < 100 * _TELLING_LINES else []
    counts_up = len(set(np.diff([int(row) for row in rows]).tolist())) == 1 and b"." in head
    name = os.path.basename(lines.label).lower()
    is_long_enough = len(rows) == _TELLING_LINES or "coda" in name or name.endswith(".out")
    if counts_up and is_long_enough and len(rows) == head.count(b"\n"):
        raise PostsumError(
            f"{lines.label} looks like a CODA chain, which needs its index file.",
            f"{_HINT} BUGS calls the index `.ind`. If it is a plain table, pass --no-header.",
        )


def _entries(lines: Lines) -> Iterator[Entry]:
    while line := lines.readline():
        if entry := _ENTRY.fullmatch(line):
            yield Entry(entry[1].decode(), int(entry[2]), int(entry[3]))
        elif line.strip():
            raise PostsumError(
                f"{lines.label}, line {lines.line - 1}: a CODA index needs a name and two line "
                "numbers here.",
                "Pass the file as the sampler wrote it.",
            )


def open_coda(
    index: str, entries: list[Entry], paths: Sequence[str], reading: Reading
) -> Iterator[Opened]:
    names = Names([entry.name for entry in entries])
    check_names(names.all, index)
    others = [path for path in paths if path != index]
    aside = [] if _OF_ALL_CHAINS.search(index) else list(filter(_OF_ALL_CHAINS.search, others))
    if not (chains := [path for path in others if path not in aside]):
        raise PostsumError(f"{index} is a CODA index, with no chains beside it.", _HINT)
    decisions = Decisions(
        "JAGS or BUGS", left_out=dict.fromkeys(aside, "it is not one of the chains")
    )
    for path in chains:
        yield Opened(path, names, _CodaChain(path, index, entries, names, decisions, reading).load)


class _CodaChain(NamedTuple):
    path: str
    index_path: str
    entries: list[Entry]
    names: Names
    decisions: Decisions
    reading: Reading

    def load(self, columns: Ints) -> Draws:
        with open_source(self.path, self.reading.workspace) as source:
            lines = Lines(source.chunks(), self.reading.options.encoding, source.label)
            dialect = Dialect(source.label, " ", Notation(), width=2)
            rows = (piece for piece in lines.pieces(_COMMENT) if not piece.is_comment)
            cells = CellReader(dialect, ["iteration", "value"], self.reading).read(
                rows, np.arange(2)
            )
        due = max(entry.last for entry in self.entries)
        is_valid = all(1 <= entry.first <= entry.last for entry in self.entries)
        if cells.store.length != due or cells.text or not is_valid:
            raise PostsumError(
                f"{self.path} has {cells.store.length:,} values, which do not fit the {due:,} "
                f"that {self.index_path} lists.",
                "Check that both are whole and from the same run.",
            )
        wanted = [self.entries[column] for column in columns.tolist()]
        store, length = ColumnStore(len(wanted), self.reading.workspace), wanted[0].length
        store.add_columns(length, self._blocks(cells.store, wanted))
        number = _CHAIN_NUMBER.search(self.path)
        return Draws(
            self.names,
            placed(store, columns, len(self.entries)),
            (store.length,),
            self.reading.workspace,
            chain_labels=[number[1] if number else "1"],
            decisions=self.decisions,
        )

    def _blocks(self, lines: ColumnStore, wanted: list[Entry]) -> Iterator[Floats]:
        """`(variable, draw)`, from the file's iterations and values."""

        def lines_of(entry: Entry) -> Floats:
            return lines.take(np.arange(2), slice(entry.first - 1, entry.last))

        due, _ = lines_of(wanted[0])
        for batch in batches(len(wanted), len(due)):
            block = np.empty((len(batch), len(due)))
            for row, entry in enumerate(wanted[batch[0] : batch[-1] + 1]):
                iterations, values = lines_of(entry)
                if not np.array_equal(iterations, due):
                    raise PostsumError(
                        f"In {self.path}, {wanted[0].name} and {entry.name} were monitored at "
                        "different iterations.",
                        "Select variables that were monitored together.",
                    )
                block[row] = values
            yield block

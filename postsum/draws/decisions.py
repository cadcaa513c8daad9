"""What a read decided, so that every report can say it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from postsum.arrays import Ints

MOST_LINES_NAMED = 100


class Dropped(NamedTuple):
    """Lines of one kind, such as an "empty row", that are no draws. `lines` has the first ones."""

    file: str
    kind: str
    total: int
    lines: Sequence[int] = ()


class Decisions(NamedTuple):
    """`roles` names each column that was consumed, and `left_out` each variable that could not
    be read, with the reason. `remarks` are short clauses on anything else."""

    producer: str = ""
    roles: Mapping[str, str] = {}
    dropped: tuple[Dropped, ...] = ()
    left_out: Mapping[str, str] = {}
    remarks: tuple[str, ...] = ()

    def __or__(self, other: "Decisions") -> "Decisions":
        return Decisions(
            self.producer or other.producer,
            {**self.roles, **other.roles},
            (*self.dropped, *other.dropped),
            {**self.left_out, **other.left_out},
            tuple(dict.fromkeys((*self.remarks, *other.remarks))),
        )


def dropped_lines(file: str, kind: str, lines: Sequence[int] | Ints) -> tuple[Dropped, ...]:
    named = [int(line) for line in lines[:MOST_LINES_NAMED]]
    return (Dropped(file, kind, len(lines), named),) if named else ()

"""What is known of a table before its values: the user's word, and its producer's convention."""

from collections.abc import Iterable

from postsum.draws.names import LOG_PROBABILITY, PROBABILITY
from postsum.read.meaning.producers import (
    DOTTED_KEYS,
    SAMPLER_FLAGS,
    UNKNOWN,
    Producer,
    recognized,
    usual_name,
)
from postsum.read.meaning.roles import (
    CHAIN,
    IGNORE,
    Roles,
    column_named,
    no_such_column,
)
from postsum.read.meaning.sheet import Stated
from postsum.read.parts import ROW_NUMBERS, Reading, Table, check_names

HYPOTHESES = Producer("", UNKNOWN.recognizes)


def state(table: Table, reading: Reading) -> Stated:
    written, table = table.names, table._replace(names=list(map(usual_name, table.names)))
    given = _given_roles(table, written, reading)
    indices = [_index(typed, table, written) for typed in reading.options.index_columns]
    is_hypotheses = reading.options.hypotheses or {PROBABILITY, LOG_PROBABILITY} & set(table.names)
    producer = HYPOTHESES if is_hypotheses else recognized(table)
    table = table._replace(names=_with_sampler_names(table, producer, given))
    check_names(table.names, table.label)
    conventions = {**DOTTED_KEYS, **producer.roles} | dict.fromkeys(ROW_NUMBERS, IGNORE)
    if CHAIN in given.values():
        conventions |= {name: IGNORE for name, role in conventions.items() if role == CHAIN}
    present = set(table.names) - {*given, *indices}
    roles = given | {name: role for name, role in conventions.items() if name in present}
    return Stated(table, producer, roles, indices, ())


def _find(typed: str, table: Table, written: list[str]) -> str | None:
    if typed in written:
        return table.names[written.index(typed)]
    return column_named(typed, table.names, table.has_header)


def _given_roles(table: Table, written: list[str], reading: Reading) -> Roles:
    """A second input, such as the prior draws, need not have each column."""
    roles = {}
    for typed, role in reading.roles.items():
        if name := _find(typed, table, written):
            roles[name] = role
        elif not reading.preferred_group:
            raise no_such_column(typed, table.names, table.label, "--role")
    return roles


def _index(typed: str, table: Table, written: list[str]) -> str:
    if (name := _find(typed, table, written)) is None or name in ROW_NUMBERS:
        raise no_such_column(typed, table.names, table.label, "--index")
    return name


def _with_sampler_names(table: Table, producer: Producer, given: Roles) -> list[str]:
    names = list(table.names)
    for column, name in enumerate(table.names):
        is_flag = name in SAMPLER_FLAGS and set(table.sample(column)) <= {0, 1}
        usual = SAMPLER_FLAGS[name] if is_flag else producer.sampler.get(name)
        if usual and name not in given and usual not in names:
            names[column] = usual
    return names


def looks_discrete(sample: Iterable[float | None]) -> bool:
    """Whole numbers or text, where they are not missing."""
    return all(value is None or not value % 1 > 0 for value in sample)

"""What a column can be for, and the roles that the user states."""

from collections.abc import Sequence

from postsum.draws.names import ROW
from postsum.errors import PostsumError, suggestion
from postsum.options import ROLES
from postsum.read.parts import Reading

CHAIN, DRAW, WEIGHT, LOG_WEIGHT, COUNT, VARIABLE, IGNORE = ROLES
WEIGHT_ROLES = (WEIGHT, LOG_WEIGHT, COUNT)

# Found and not given: a dimension of a long file, a column that is the same in every draw, and
# weights that are counts if they are whole numbers.
INDEX, DESCRIBES, WEIGHT_OR_COUNT = "index", "describing", "weight or count"
KEY_ROLES = (CHAIN, DRAW, ROW, IGNORE)

Roles = dict[str, str]


def column_named(typed: str, names: Sequence[str], has_header: bool) -> str | None:
    """Without a header, a column is given by its position."""
    if typed in names:
        return typed
    is_position = not has_header and typed.isdecimal() and 1 <= int(typed) <= len(names)
    return names[int(typed) - 1] if is_position else None


def no_such_column(typed: str, names: Sequence[str], label: str, option: str) -> PostsumError:
    hint = suggestion(typed, names) or "`postsum inspect` shows the columns."
    return PostsumError(f"{label} has no column {typed} for {option}.", hint)


def given_roles(names: Sequence[str], label: str, reading: Reading) -> Roles:
    """For a format that has its own chains and draws. A second input, such as the prior draws,
    need not have each column."""
    roles = {}
    for name, role in reading.roles.items():
        if name not in names and reading.preferred_group:
            continue
        if name not in names:
            raise no_such_column(name, names, label, "--role")
        if role in (CHAIN, DRAW):
            raise PostsumError(
                f"{label} numbers its own chains and draws.", f"Leave out --role {name}={role}."
            )
        roles[name] = role
    return roles

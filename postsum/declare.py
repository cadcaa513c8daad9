"""How an option is declared: once, for the command line, Python and the help."""

import copy
import os
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from postsum.errors import PostsumError, suggestion
from postsum.text import shortened

_Group = TypeVar("_Group", bound="Options")
Parse = Callable[[Any], Any]
Role = Literal["setting", "input", "output", "argument", "shell", "python"]


class Unfit(ValueError):
    """A value that an option cannot take. Its text says what the option wants."""


class Option(NamedTuple):
    """One with no `metavar` is a switch, and one whose default is a tuple repeats.

    An `input` or `output` names files. A `shell` option means nothing in Python, and a `python`
    one nothing on the command line.
    """

    default: Any
    metavar: str
    help: str
    parse: Parse = str
    name: str = ""
    short: str = ""
    role: Role = "setting"
    separator: str = ""
    group: str = ""
    takes_dict: bool = False
    spelled: str = ""  # its flag, where that is not its name

    @property
    def flag(self) -> str:
        return self.spelled or "--" + self.name.rstrip("_").replace("_", "-")

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def is_keyword(self) -> bool:
        """Whether a Python function takes it by name."""
        return self.role not in ("argument", "shell")

    def value_of(self, given: Any) -> Any:
        if not self.metavar:
            return bool(given)
        if not self.repeats:
            return self._parsed(given)
        given = list(given.items()) if self.takes_dict and isinstance(given, dict) else given
        items = given if isinstance(given, list | tuple | set) else [given]
        return tuple(self._parsed(part) for item in items for part in self._parts(item))

    def _parts(self, item: Any) -> Iterable[Any]:
        is_list = self.separator and isinstance(item, str)
        return [part.strip() for part in item.split(self.separator)] if is_list else [item]

    def _parsed(self, given: Any) -> Any:
        try:
            return self.parse(given)
        except Unfit as wanted:
            message = f"{self.flag} must be {wanted}, not '{shortened(str(given))}'."
            raise PostsumError(message) from None


def option(default: Any, metavar: str, help: str, parse: Parse = str, **details: Any) -> Any:
    return Option(default, metavar, help, parse, **details)


class Options:
    """A group of options, each an attribute. A command's request is a subclass of its groups."""

    declared: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls, group: str = "Options") -> None:
        own = {
            attribute: found._replace(name=found.name or attribute, group=group)
            for attribute, found in vars(cls).items()
            if isinstance(found, Option)
        }
        for attribute, found in own.items():
            setattr(cls, attribute, found.default)
        cls.declared = own
        for base in cls.__bases__:
            cls.declared |= {a: o for a, o in getattr(base, "declared", {}).items() if a not in own}

    def __init__(self, **values: Any) -> None:
        attributes = {found.name: attribute for attribute, found in self.declared.items()}
        attributes |= {attribute: attribute for attribute in self.declared}
        for name, value in values.items():
            if name not in attributes:
                hint = suggestion(name, attributes)
                raise TypeError(f"{type(self).__name__.lower()} has no option {name}. {hint}")
            if value is not None:
                attribute = attributes[name]
                setattr(self, attribute, self.declared[attribute].value_of(value))
        self.validate()

    def validate(self) -> None:
        """Refuse options that cannot go together, before any slow work."""

    def refuse(self, attributes: Iterable[str], reason: str) -> None:
        for attribute in attributes:
            if (
                attribute in self.declared
                and getattr(self, attribute) != self.declared[attribute].default
            ):
                flag = self.declared[attribute].flag
                raise PostsumError(f"{flag} has no use here: {reason}.", f"Leave out {flag}.")

    def replace(self, **changes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def only(self, group: type[_Group]) -> _Group:
        """The attributes of one of its groups, without the others' data."""
        return group().replace(**{n: v for n, v in vars(self).items() if hasattr(group, n)})

    def values_for(self, role: Role) -> list[Any]:
        """What was given to the options that have this role."""
        found = [(o, getattr(self, a)) for a, o in self.declared.items() if o.role == role]
        values = [item for o, value in found for item in (value if o.repeats else [value])]
        return [value for value in values if value is not None]


def number(least: float = -float("inf"), most: float = float("inf"), whole: bool = False) -> Parse:
    wanted = "a whole number" if whole else "a number"
    wanted += f" from {least:g}" * (least > -float("inf")) + f" to {most:g}" * (most < float("inf"))

    def parse(given: Any) -> float:
        try:
            value = float(given)
        except (TypeError, ValueError, OverflowError):
            raise Unfit(wanted) from None
        if not least <= value <= most or (whole and not value.is_integer()):
            raise Unfit(wanted)
        return int(value) if whole else value

    return parse


def number_pair(given: Any) -> tuple[float, float]:
    try:
        first, second = map(number(), given.split(",") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        raise Unfit("two numbers with a comma between them") from None
    return first, second


def path(given: Any) -> str:
    return str(os.fspath(given))


def as_given(given: Any) -> Any:
    """For data, which in Python may be an object."""
    return given

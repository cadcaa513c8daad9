"""The one error that users see."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TypeVar

from postsum.text import shortened

T = TypeVar("T")
_MOST_CANDIDATES = 20_000


class PostsumError(Exception):
    """The job cannot be done. `message` gives the cause and `hint` the cure.

    `excerpt` holds lines to show as they are, such as an expression above a pointer.
    """

    def __init__(self, message: str, hint: str = "", excerpt: tuple[str, ...] = ()) -> None:
        super().__init__("\n".join(filter(None, (message, *excerpt, hint))))
        self.message = message
        self.hint = hint
        self.excerpt = excerpt


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """A "Did you mean" sentence, or nothing if no candidate is near."""
    from difflib import get_close_matches

    spelled = {known.lower(): known for known in islice(candidates, _MOST_CANDIDATES)}
    nearest = get_close_matches(name.lower()[:200], spelled, n=3)
    return f"Did you mean {' or '.join(spelled[near] for near in nearest)}?" if nearest else ""


def chosen(table: Mapping[str, T], key: str, option: str) -> T:
    """The entry of a table that an option names."""
    if key not in table:
        hint = f"{suggestion(key, table)} Choose from: {', '.join(table)}."
        raise PostsumError(f"{option} cannot be '{shortened(key)}'.", hint.strip())
    return table[key]


def missing_extra(purpose: str, package: str, extra: str) -> PostsumError:
    return PostsumError(
        f"{purpose} needs {package}, from postsum's `{extra}` extra.",
        f"Run `pip install '.[{extra}]'` in a clone of postsum, or `pip install {package}`.",
    )

"""The options that the analyses share, as the command line and the Python API both give them."""

from collections.abc import Sequence
from typing import NamedTuple

from postsum.errors import PostsumError


class ReadOptions(NamedTuple):
    pool: bool = False
    warmup: int = 0
    chains: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    index_columns: Sequence[str] = ()
    group: str = "posterior"


class Selection(NamedTuple):
    quantities: Sequence[str] = ()
    match: Sequence[str] = ()
    exclude: Sequence[str] = ()
    let: Sequence[str] = ()
    at: Sequence[str] = ()
    unlisted: Sequence[str] = ()
    judges_fit: bool = False

    @property
    def is_default(self) -> bool:
        return not (self.quantities or self.match)


class Settings(NamedTuple):
    """`errors_of` names the fields whose Monte Carlo error a gate will ask about."""

    level: float = 0.95
    method: str = "eti"
    skip_missing: bool = False
    max_rhat: float = 1.01
    max_divergences: int = 0
    histograms: bool = False
    errors_of: frozenset[str] = frozenset()


class Gate(NamedTuple):
    require: Sequence[str] = ()
    allow: Sequence[str] = ()
    baseline: str | None = None


class Style(NamedTuple):
    """Without `digits`, `by_error` rounds to the Monte Carlo error, and otherwise to the spread."""

    digits: int | None = None
    by_error: bool = False
    width: int = 80
    unicode: bool = True
    colour: bool = False


def parse_level(given: str | float) -> float:
    """`0.95`, `95` and `95%` all mean 0.95. A bare `1` could be 1% or 100%, and is refused."""
    text = str(given).strip()
    (number,) = parse_numbers(text.removesuffix("%"), 1, "--level", "0.95, 95 or 95%")
    level = round(number / 100, 14) if text.endswith("%") or number > 1 else number
    if not 0 < level < 1:
        raise PostsumError(
            f"--level must be above 0 and below 1, not {text}.", "Write it as 0.95, 95 or 95%."
        )
    return level


def parse_numbers(text: str, count: int, option: str, example: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count or any(number != number for number in numbers):
        raise PostsumError(f"{option} cannot be '{text}'.", f"Write it as {example}.")
    return numbers

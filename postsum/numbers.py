"""Numbers rounded for people."""

import math
import re
import sys
from collections.abc import Sequence

NULL = "-"
_MOST_DECIMALS = 6
_MOST_WHOLE_DIGITS = 9
_ALL_DIGITS = 17
_NUMERAL = re.compile(r"[<>]?(-?[\d.]+(?:e[-+]\d+)?)")
_LARGEST_LOG = 700  # of a float, with a margin
_SMALLEST_PLAIN = 0.01  # where the last digit is past the most decimals


def magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def to_place(value: float, place: int) -> str:
    """Rounded so that its last digit stands for `10 ** place`, or its units if those are finer."""
    if not math.isfinite(value):
        return NULL
    if value == 0 and place < -_MOST_DECIMALS:
        return "0"
    is_tiny = place < -_MOST_DECIMALS and abs(value) < _SMALLEST_PLAIN
    if is_tiny or abs(value) >= 10**_MOST_WHOLE_DIGITS:
        return f"{value:.{min(max(magnitude(value) - place, 0), sys.float_info.dig)}e}"
    text = f"{value:.{min(max(-place, 0), _ALL_DIGITS)}f}"
    return text.removeprefix("-") if float(text) == 0 else text


def fixed(value: float, decimals: int) -> str:
    if abs(value) >= 10**_ALL_DIGITS:
        return f"{value:.{decimals}e}"
    return f"{value:z.{decimals}f}"


def significant(value: float, digits: int) -> str:
    if not math.isfinite(value) or value == 0:
        return "0" if value == 0 else NULL
    rounded = float(f"{value:.{digits - 1}e}")
    return to_place(rounded, magnitude(rounded) - digits + 1) if math.isfinite(rounded) else NULL


def plain(value: float) -> str:
    """For a figure with no scale of its own, such as a constant."""
    return f"{value + 0.0:.8g}" if math.isfinite(value) else NULL


def on_its_side(text: str, value: float, landmarks: Sequence[float]) -> str:
    """The text, with as many more digits as show which side of each landmark the value is on."""

    def sides(number: float) -> list[int]:
        return [(number > mark) - (number < mark) for mark in landmarks]

    if not (shown := _NUMERAL.fullmatch(text)) or sides(float(shown[1])) == sides(value):
        return text
    known = len(re.sub(r"e.*|\D", "", shown[1]).lstrip("0"))
    longer = (significant(value, digits) for digits in range(known + 1, _ALL_DIGITS))
    return next((text for text in longer if sides(float(text)) == sides(value)), repr(value))


def share(value: float, decimals: int) -> str:
    """A probability, with a digit of its distance from 0 or 1 however small that is."""
    if not 0 < value < 1:
        return plain(value)
    distance = float(f"{min(value, 1 - value):.3e}")  # 1 - 0.9999 is a little under 0.0001
    return to_place(value, min(-decimals, magnitude(distance)))


def from_log(log_value: float, digits: int) -> str:
    """`exp(log_value)`, even past the range of a float."""
    if not _LARGEST_LOG < abs(log_value) < math.inf:
        return significant(math.exp(log_value), digits)
    exponent, rest = divmod(log_value / math.log(10), 1)
    return f"{10**rest:.{digits - 1}f}e{exponent:+.0f}"

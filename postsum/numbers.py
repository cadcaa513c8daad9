"""Numbers rounded for people."""

import math

NULL = "-"
_MOST_DECIMALS = 6
_MOST_WHOLE_DIGITS = 9


def magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def to_place(value: float, place: int) -> str:
    """Rounded so that its last digit stands for `10 ** place`, or its units if those are finer."""
    if not math.isfinite(value):
        return NULL
    if value == 0 and place < -_MOST_DECIMALS:
        return "0"
    is_tiny = place < -_MOST_DECIMALS and abs(value) < 0.01
    if is_tiny or abs(value) >= 10**_MOST_WHOLE_DIGITS:
        return f"{value:.{min(max(magnitude(value) - place, 0), 15)}e}"
    text = f"{value:.{min(max(-place, 0), 17)}f}"
    return text.removeprefix("-") if float(text) == 0 else text


def significant(value: float, digits: int) -> str:
    if not math.isfinite(value) or value == 0:
        return "0" if value == 0 else NULL
    rounded = float(f"{value:.{digits - 1}e}")
    return to_place(rounded, magnitude(rounded) - digits + 1) if math.isfinite(rounded) else NULL


def plain(value: float) -> str:
    """For a figure with no scale of its own, such as a constant."""
    return f"{value + 0.0:.8g}" if math.isfinite(value) else NULL


def keeping_sign(value: float, place: int) -> str:
    """An interval's end must not look like zero when it is not: its side of zero is the finding."""
    text = to_place(value, place)
    return significant(value, 1) if text != NULL and value != 0 and float(text) == 0 else text


def share(value: float, decimals: int) -> str:
    """A probability that is never rounded to 0 or 1."""
    if not 0 < value < 1:
        return plain(value)
    if value < 0.5 * 10**-decimals:
        return significant(value, 1)
    decimals = max(decimals, -magnitude(1 - value) if round(value, decimals) == 1 else 0)
    return f"{value:.{decimals}f}"


def from_log(log_value: float, digits: int) -> str:
    """`exp(log_value)`, even past the range of a float."""
    if not 700 < abs(log_value) < math.inf:
        return significant(math.exp(log_value), digits)
    exponent, rest = divmod(log_value / math.log(10), 1)
    return f"{10**rest:.{digits - 1}f}e{exponent:+.0f}"

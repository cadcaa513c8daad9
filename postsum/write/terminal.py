"""Text measured, padded and coloured for a terminal."""

import textwrap
from collections.abc import Sequence

from postsum.options import Style

BLOCKS, ASCII_BLOCKS = " ▁▂▃▄▅▆▇█", " ..::==##"
_STYLES = {"doubt": "yellow", "fail": "bold red", "pass": "cyan", "shade": "blue"}
_NARROWEST = 30


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def painted(text: str, role: str, style: Style) -> str:
    """`role` may also be a style of rich's own, such as bold. Only colour imports rich."""
    if not (style.colour and text.strip()):
        return text
    import rich.style

    return rich.style.Style.parse(_STYLES.get(role, role)).render(text)


def wrapped(text: str, width: int, lead: str = "") -> list[str]:
    return textwrap.wrap(
        lead + text,
        max(width, _NARROWEST),
        subsequent_indent=" " * min(len(lead), 2),
        break_long_words=False,
        break_on_hyphens=False,
    )


def bars(heights: Sequence[float], top: float, style: Style) -> str:
    """One line of a bar chart, in which any height above zero shows."""
    blocks = BLOCKS if style.unicode else ASCII_BLOCKS
    return "".join(blocks[min(8, max(1, round(8 * h / top))) if h > 0 else 0] for h in heights)

"""The progress line, drawn by rich.

It is one line that is written over, and no live display. That would hide the cursor, and a job
that is killed could not bring it back.
"""

import io

from rich.console import Console
from rich.control import Control
from rich.progress_bar import ProgressBar
from rich.segment import ControlType
from rich.text import Text

from postsum.options import Style
from postsum.text import printable

CLEAR_LINE = str(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 0)))
_BAR_WIDTH, _SHARE_WIDTH = 24, len(" 100% ")


def progress_line(stage: str, share: float | None, style: Style) -> str:
    """Without a `share`, the bar pulses. The line never wraps."""
    console = Console(
        file=io.TextIOWrapper(io.BytesIO(), "utf-8" if style.unicode else "ascii"),
        width=style.width,
        color_system="standard" if style.colour else None,
    )
    bar_width = min(_BAR_WIDTH, style.width // 3)
    text = Text(printable(stage) + " ", end="")
    text.truncate(max(style.width - bar_width - _SHARE_WIDTH - 1, 1), overflow="crop")
    bar = ProgressBar(None if share is None else 1, share or 0, bar_width, complete_style="cyan")
    with console.capture() as captured:
        console.print(text, Text("" if share is None else f"{share:4.0%} "), sep="", end="")
        console.print(bar, end="")
    return CLEAR_LINE + captured.get()

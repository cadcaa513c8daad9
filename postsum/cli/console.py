"""Standard output and standard error."""

import locale
import os
import shutil
import sys
import textwrap
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TextIO

from postsum.errors import PostsumError
from postsum.options import Style
from postsum.text import printable
from postsum.write.destination import THE_OUTPUT, write_errors
from postsum.write.terminal import painted

_PROGRESS_AFTER, _PROGRESS_EVERY, _SILENCE = 1.0, 0.1, 0.7  # seconds
_LABEL_STYLES = {"error": "fail", "fail": "fail", "pass": "pass", "hint": "bold", "note": "dim"}


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _takes_colour(stream: TextIO | None) -> bool:
    return _is_terminal(stream) and not os.environ.get("NO_COLOR")


def _encoding() -> str:
    """Python writes UTF-8 in the C locale, but the terminal there may not show it."""
    is_ascii = locale.getencoding().lower() in ("ascii", "us-ascii", "ansi_x3.4-1968")
    return "ascii" if is_ascii else getattr(sys.stdout, "encoding", "utf-8")


def write_stream(write: Callable[[IO[bytes]], object]) -> None:
    """With a buffer of its own: under PYTHONUNBUFFERED, Python's would drop what did not fit."""
    if sys.stdout is None:
        raise PostsumError("Standard output is closed.", "Pass -o FILE.")
    with write_errors(THE_OUTPUT), open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        write(stream)


def write_output(text: str, is_for_people: bool = False) -> None:
    data = text.encode(_encoding() if is_for_people else "utf-8", "backslashreplace")
    write_stream(lambda stream: stream.write(data))


def _write_error(text: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.write(text.encode(_encoding(), "backslashreplace").decode(_encoding()))
            sys.stderr.flush()


def say(label: str, message: str) -> None:
    """Wrapped on a terminal; on one line in a log, where it may be searched for."""
    text = printable(f"{label}: {message}")
    if _is_terminal(sys.stderr):
        width = max(shutil.get_terminal_size().columns, 40)
        text = textwrap.fill(
            text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        style = Style(colour=_takes_colour(sys.stderr))
        text = text.replace(
            label, painted(label, _LABEL_STYLES.get(label, "bold yellow"), style), 1
        )
    _write_error(text + "\n")


def show_error(error: PostsumError) -> None:
    say("error", error.message)
    _write_error("".join(f"  {printable(line)}\n" for line in error.excerpt))
    if error.hint:
        say("hint", error.hint)


def show_usage_error(error: Any) -> None:
    message, context = error.format_message(), getattr(error, "ctx", None)
    if type(error).__name__ == "NoArgsIsHelpError":
        _write_error(message + "\n")
    else:
        show_error(
            PostsumError(message, f"See `{context.command_path if context else 'postsum'} --help`.")
        )


def flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()


class Terminal:
    """Standard output, and progress on a terminal once the work has taken a second."""

    def __init__(self, shows_progress: bool) -> None:
        is_possible = shows_progress and _is_terminal(sys.stderr)
        self._due = time.monotonic() + _PROGRESS_AFTER if is_possible else float("inf")
        self._is_shown = False
        self._drawing, self._has_output = threading.RLock(), threading.Event()
        if is_possible:
            threading.Thread(target=self._fill_silences, daemon=True).start()

    def _fill_silences(self) -> None:
        """For steps that cannot count their work. It stops at output, which a pager may show."""
        while not self._has_output.wait(_PROGRESS_EVERY):
            with self._drawing:
                is_silent = time.monotonic() > self._due + _SILENCE * self._is_shown
                if is_silent and not self._has_output.is_set():
                    self.progress("Working", None)

    def style(self) -> Style:
        return Style(
            width=shutil.get_terminal_size().columns,
            unicode=_encoding().lower().startswith("utf"),
            colour=_takes_colour(sys.stdout),
        )

    def write(self, write: Callable[[IO[bytes]], object]) -> None:
        self._has_output.set()
        if _is_terminal(sys.stdout):
            self.end_progress()
        write_stream(write)

    def print(self, text: str, is_for_people: bool) -> None:
        self.end_progress()
        write_output(text, is_for_people)

    def progress(self, stage: str, share: float | None) -> None:
        with self._drawing:
            if time.monotonic() < self._due:
                return
            from postsum.cli.progress import progress_line

            style = self.style()._replace(colour=_takes_colour(sys.stderr))
            _write_error(progress_line(stage, share, style))
            self._due, self._is_shown = time.monotonic() + _PROGRESS_EVERY, True

    def end_progress(self) -> None:
        self._has_output.set()
        with self._drawing:
            if self._is_shown:
                from postsum.cli.progress import CLEAR_LINE

                _write_error(CLEAR_LINE)
            self._due, self._is_shown = float("inf"), False

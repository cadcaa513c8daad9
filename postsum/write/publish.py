"""Where an outcome goes: its files, and standard output if there is a terminal."""

from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Protocol

from postsum.commands import Reporting, Request
from postsum.errors import PostsumError
from postsum.options import Saving, Style
from postsum.write.destination import replacing
from postsum.write.formats import FORMATS, format_for, render
from postsum.write.plots.files import picture_format, save_picture

if TYPE_CHECKING:
    from postsum.analyses.pictures.picture import Picture
    from postsum.analyses.tabulate import Outcome
    from postsum.draws.draws import Draws

STANDARD_OUTPUT = "-"
_FILE_WIDTH = 200


class Terminal(Protocol):
    """What the command line has, and Python lacks."""

    def progress(self, stage: str, share: float | None) -> None: ...
    def style(self) -> Style: ...
    def write(self, write: Callable[[IO[bytes]], object]) -> None: ...
    def print(self, text: str, is_for_people: bool) -> None: ...


class Publisher:
    """Making one refuses any destination that could not be written."""

    def __init__(self, request: Request, terminal: Terminal | None) -> None:
        self._terminal, self._path = terminal, request.output
        self._save = request.save if isinstance(request, Saving) else None
        self._junit, self._format = None, None
        if terminal is None and STANDARD_OUTPUT in request.values_for("output"):
            raise PostsumError("In Python nothing is printed, so - is no output.", "Name a file.")
        if isinstance(request, Reporting):
            self._junit, self._format = request.junit, format_for(request.format, self._path)
            if terminal is None and self._path is None:
                request.refuse(["format"], "without output=, give it to render()")
        elif self._path is not None:
            picture_format(self._path)
        if self._save is not None:
            from postsum.write.save import saver_for

            saver_for(self._save)
        self._is_printed = self._path in (None, STANDARD_OUTPUT)
        style = Style() if self._is_printed else Style(width=_FILE_WIDTH)
        style = terminal.style() if terminal and self._is_printed else style
        self._style = style._replace(digits=request.digits, decimals=request.decimals)
        self.shows_histograms = self._format == "table" and bool(terminal or self._path)

    def publish(self, outcome: "Outcome") -> None:
        report, draws, picture = outcome
        if self._save is not None and draws is not None:
            self._save_draws(draws, self._save)
        is_replaced = self._is_printed and self._save == STANDARD_OUTPUT
        if picture is not None:
            self._show(picture)
        elif self._format and (self._terminal or self._path) and not is_replaced:
            text = render(report, self._format, self._style)
            self._write(text, self._path, FORMATS[self._format].is_for_people)
        if self._junit is not None:
            from postsum.write.junit import render_junit

            self._write(render_junit(report), self._junit)

    def _save_draws(self, draws: "Draws", path: str) -> None:
        from postsum.write.save import save_csv, save_draws

        if self._terminal and path == STANDARD_OUTPUT:
            self._terminal.write(lambda stream: save_csv(draws, stream))
        else:
            save_draws(draws, path)

    def _show(self, picture: "Picture") -> None:
        details = picture.report.details
        if self._path is not None:
            details["caption"] = " ".join(save_picture(picture, self._path, self._style))
            return
        from postsum.write.plots.text import render_plot, text_caption

        details["caption"] = " ".join(text_caption(picture, self._style))
        details["text"] = render_plot(picture, self._style)
        self._write(details["text"], None, is_for_people=True)

    def _write(self, text: str, path: str | None, is_for_people: bool = False) -> None:
        if path is not None and path != STANDARD_OUTPUT:
            with replacing(path) as file:
                file.write(text.encode(errors="backslashreplace"))
        elif self._terminal:
            self._terminal.print(text, is_for_people)

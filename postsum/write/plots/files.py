"""Which picture files can be written, known before matplotlib is loaded."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from postsum.errors import PostsumError, missing_extra
from postsum.options import Style
from postsum.write.destination import replacing

if TYPE_CHECKING:
    from postsum.analyses.pictures.picture import Picture


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def picture_format(path: str) -> str:
    extension = os.path.splitext(path)[1].lower().removeprefix(".")
    if extension not in ("png", "svg", "pdf"):
        raise PostsumError(
            f"A plot cannot be written as {path}.",
            "Use .png, .svg or .pdf, or leave out -o for the terminal.",
        )
    if not can_draw():
        raise missing_extra(f"Writing {path}", "matplotlib", "plot")
    return extension


def save_picture(picture: "Picture", path: str, style: Style) -> list[str]:
    """Returns its caption, whether or not the picture shows that."""
    extension = picture_format(path)
    from postsum.write.plots.figure import figure_caption, write_figure

    with replacing(path) as file:
        write_figure(picture, extension, style, file)
    return figure_caption(picture, style)

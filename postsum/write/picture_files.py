"""Which picture files can be written, known before matplotlib is loaded."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from postsum.errors import PostsumError, missing_extra
from postsum.options import Style
from postsum.write.destination import replacing

if TYPE_CHECKING:
    from postsum.analyses.plot import Picture


def picture_format(path: str) -> str:
    extension = os.path.splitext(path)[1].lower().removeprefix(".")
    if extension not in ("png", "svg", "pdf"):
        raise PostsumError(
            f"A plot cannot be written as {path}.",
            "Use .png, .svg or .pdf, or leave out -o for the terminal.",
        )
    if find_spec("matplotlib") is None:
        raise missing_extra(f"Writing {path}", "matplotlib", "plot")
    return extension


def save_picture(picture: "Picture", path: str, style: Style) -> None:
    extension = picture_format(path)
    from postsum.write.plot_figure import write_figure

    with replacing(path) as file:
        write_figure(picture, extension, style, file)

"""What a caller may give as draws, and the other files that a command reads."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from postsum.draws.draws import Draws, Fit
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.fit import OpenFit
from postsum.read.parts import Reading
from postsum.read.paths import expanded, open_fit
from postsum.workspace import Workspace

Path = str | os.PathLike[str]
Data = Path | Sequence[Path] | pl.DataFrame | pl.LazyFrame | Mapping[str, Any] | Draws

# A # inside quotation marks or backticks belongs to a name.
_CLAIM = re.compile(r"""(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^#])*""")


def paths_in(data: Data) -> list[str]:
    if isinstance(data, Draws):
        return list(data.files)
    if isinstance(data, pl.DataFrame | pl.LazyFrame | Mapping) or hasattr(data, "columns"):
        return []
    paths = [data] if isinstance(data, str | os.PathLike) else data
    if not isinstance(paths, Sequence):
        raise TypeError(
            f"Give paths, a polars frame or a dict of arrays, not {type(data).__name__}."
        )
    return expanded([os.fspath(path) for path in paths])


def open_data(data: Data, options: ReadOptions, workspace: Workspace, group: str = "") -> Fit:
    """A file that has the `group` gives that."""
    if isinstance(data, Draws):
        options.refuse(ReadOptions.declared, "these draws are read already, by load()")
        return data
    if not isinstance(data, pl.DataFrame | pl.LazyFrame | Mapping):
        return open_fit(paths_in(data), options, workspace, group)
    from postsum.read.formats.frames import frame_of_arrays, open_frame

    frame = frame_of_arrays(data) if isinstance(data, Mapping) else data
    reading = Reading(options, workspace)
    return OpenFit(iter([open_frame(frame.lazy(), "the data", reading)]), [], reading)


def read_claims(path: str) -> list[str]:
    import webencodings

    try:
        with open(path, "rb") as file:
            text, _ = webencodings.decode(file.read(), "utf-8", errors="strict")
    except OSError as error:
        raise PostsumError(f"Cannot read --from {path}: {error.strerror}.") from None
    except UnicodeError:
        raise PostsumError(f"--from {path} is not UTF-8 text.", "Save it as UTF-8.") from None
    claims = [found[0].strip() for line in text.splitlines() if (found := _CLAIM.match(line))]
    if not any(claims):
        raise PostsumError(f"--from {path} holds no quantities.", "Write one to a line.")
    return list(filter(None, claims))

"""What a caller may give as draws, and the other files that a command reads."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from postsum.draws.draws import Draws, Fit
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.paths import expanded, open_fit
from postsum.workspace import Workspace

Path = str | os.PathLike[str]
# Also a pandas frame, and the objects of xarray and ArviZ, none of which is a dependency.
Data = Path | Sequence[Path] | pl.DataFrame | pl.LazyFrame | Mapping[str, Any] | Draws | Any

# A # inside quotation marks or backticks belongs to a name.
_CLAIM = re.compile(r"""(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^#])*""")


def paths_in(data: Data) -> list[str]:
    if isinstance(data, Draws):
        return list(data.files)
    paths = [data] if isinstance(data, str | os.PathLike) else data
    return expanded([os.fspath(path) for path in paths]) if isinstance(paths, Sequence) else []


def open_data(
    data: Data, options: ReadOptions, workspace: Workspace, preferred_group: str = ""
) -> Fit:
    """Data that has the `preferred_group` gives that, whatever the options say."""
    if isinstance(data, Draws):
        options.refuse(ReadOptions.declared, "these draws are read already, by load()")
        return data
    if not isinstance(data, Mapping):
        options.refuse(["by_chain"], "it is for a dict of arrays")
    if isinstance(data, str | os.PathLike | Sequence):
        return open_fit(paths_in(data), options, workspace, preferred_group)
    from postsum.read.objects import open_object

    return open_object(data, options, workspace, preferred_group)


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

"""What a caller may give as draws, and the other files that a command reads."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from postsum.draws.draws import Draws, Fit
from postsum.draws.several import SeveralFits, SeveralNames, blaming, named_fits
from postsum.errors import PostsumError
from postsum.options import Labels, ReadOptions
from postsum.quantities.glossary import Glossary
from postsum.read.named import fits_in
from postsum.read.paths import expanded, open_fit
from postsum.text import listed
from postsum.workspace import Workspace

Path = str | os.PathLike[str]
# Also a pandas frame, and the objects of xarray and ArviZ, none of which is a dependency.
Data = Path | Sequence[Path] | pl.DataFrame | pl.LazyFrame | Mapping[str, Any] | Draws | Any

# A # inside quotation marks or backticks belongs to a name.
_CLAIM = re.compile(r"""(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^#])*""")


def paths_in(data: Data) -> list[str]:
    if isinstance(data, Draws):
        return list(data.files)
    if fits := fits_in(data):
        return [path for own in fits.values() for path in paths_in(own)]
    paths = [data] if isinstance(data, str | os.PathLike) else data
    return expanded([os.fspath(path) for path in paths]) if isinstance(paths, Sequence) else []


def open_data(
    data: Data, options: ReadOptions, workspace: Workspace, preferred_group: str = ""
) -> Fit:
    """Data that has the `preferred_group` gives that, whatever the options say."""
    if isinstance(data, Draws):
        options.refuse(ReadOptions.declared, "these draws are read already, by load()")
        return data
    if fits := fits_in(data):
        return open_named(fits, options, workspace, preferred_group)
    if not isinstance(data, Mapping):
        options.refuse(["by_chain"], "it is for a dict of arrays")
    if isinstance(data, str | os.PathLike | Sequence):
        return open_fit(paths_in(data), options, workspace, preferred_group)
    from postsum.read.objects import open_object

    return open_object(data, options, workspace, preferred_group)


def open_named(
    fits: Mapping[str, Data], options: ReadOptions, workspace: Workspace, preferred_group: str = ""
) -> Fit:
    opened = {}
    for name, data in fits.items():
        with blaming(name):
            opened[name] = open_data(data, options, workspace, preferred_group)
            if isinstance(opened[name].names, SeveralNames):
                raise PostsumError("It holds named fits itself.", "Give them all in one dict.")
    return SeveralFits(opened, workspace)


def open_beside(
    fit: Fit, data: Data, options: ReadOptions, workspace: Workspace, preferred_group: str
) -> Fit:
    """Further draws for each fit: its own by name, or else the same for all."""
    names, given = list(named_fits(fit)), fits_in(data)
    if given and set(given) != set(names):
        raise PostsumError(
            f"The further draws are named {listed(list(given))}, which the fits are not.",
            "Give them the names of the fits, or no names.",
        )
    if names == [""]:
        return open_data(data, options, workspace, preferred_group)
    fits = {name: given.get(name, data) for name in names}
    return open_named(fits, options, workspace, preferred_group)


def _read_text(path: str, flag: str) -> str:
    import webencodings

    try:
        with open(path, "rb") as file:
            return str(webencodings.decode(file.read(), "utf-8", errors="strict")[0])
    except OSError as error:
        raise PostsumError(f"Cannot read {flag} {path}: {error.strerror}.") from None
    except UnicodeError:
        raise PostsumError(f"{flag} {path} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_glossary(options: Labels) -> Glossary:
    """In Python, `labels` may be a dict."""
    if options.labels is None and not options.label:
        return Glossary({}, {})
    from postsum.read.given_labels import labels_in, typed_labels

    listed = () if options.labels is None else options.labels
    if isinstance(listed, str):
        listed = labels_in(_read_text(listed, "--labels"), listed)
    return Glossary(typed_labels([dict(listed)]), typed_labels(options.label))


def read_claims(path: str) -> list[str]:
    text = _read_text(path, "--from")
    claims = [found[0].strip() for line in text.splitlines() if (found := _CLAIM.match(line))]
    if not any(claims):
        raise PostsumError(f"--from {path} holds no quantities.", "Write one to a line.")
    return list(filter(None, claims))

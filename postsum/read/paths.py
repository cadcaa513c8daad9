"""Which arguments are files, and the fit that they hold."""

import os
import re
from collections.abc import Sequence
from functools import partial

from postsum import supervision
from postsum.draws.draws import Fit
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.fit import OpenFit
from postsum.read.formats.detect import binary_files, open_files
from postsum.read.parts import Reading
from postsum.text import listed
from postsum.workspace import Workspace

_DRAW_FILE = re.compile(
    r"\.(csv|tsv|txt|parquet|arrow|feather|nc|h5|hdf5|zarr/?)(\.(gz|bz2|xz|zst))?\Z", re.I
)


def split_arguments(
    arguments: Sequence[str], options: ReadOptions | None = None
) -> tuple[list[str], list[str]]:
    """The files, and the quantities after them."""
    count = 1
    while count < len(arguments) and _is_file(arguments[count], arguments[:count], options):
        count += 1
    return expanded(arguments[:count]), list(arguments[count:])


def is_named_like_draws(argument: str) -> bool:
    return bool(_DRAW_FILE.search(argument))


def _is_file(argument: str, earlier: Sequence[str], options: ReadOptions | None) -> bool:
    """One that is named like a file is, so that a typo gets the right message. Any other must
    exist, and not be a variable's name."""
    if argument == "-" or is_named_like_draws(argument):
        return True
    extension = os.path.splitext(argument)[1]
    is_like_the_first = extension[1:].isalpha() and extension == os.path.splitext(earlier[0])[1]
    exists = os.path.exists(_matches(argument)[0] if is_like_the_first else argument)
    if exists and (is_like_the_first or "/" in argument or os.sep in argument):
        return True
    could_be = exists or (is_like_the_first and bool(re.fullmatch(r"[\w.]+", argument)))
    return could_be and not _is_variable(argument, expanded(earlier), options or ReadOptions())


def _is_variable(name: str, paths: list[str], options: ReadOptions) -> bool:
    if not all(os.path.isfile(path) or os.path.isdir(path) for path in paths):
        return not os.path.splitext(name)[1]  # a pipe can be read only once
    try:
        names = open_fit(paths, options, Workspace()).names
    except PostsumError:  # the real read will say why
        return False
    return name in names or names.find_extra(name) is not None


def expanded(patterns: Sequence[str]) -> list[str]:
    """Paths, with any pattern that the shell left alone replaced by its matches."""
    return [path for pattern in patterns for path in _matches(pattern)]


def _matches(pattern: str) -> list[str]:
    if os.path.lexists(pattern) or not re.search(r"[*?[]", pattern):
        return [pattern]
    from glob import glob

    return sorted(glob(pattern), key=lambda path: (len(path), path)) or [pattern]


def open_fit(
    paths: Sequence[str], options: ReadOptions, workspace: Workspace, preferred_group: str = ""
) -> Fit:
    """A file that has the `preferred_group` gives that, whatever the options say."""
    if not paths or list(paths).count("-") > 1:
        raise PostsumError("Give at least one file, and standard input (-) at most once.")
    reading = Reading(options, workspace, preferred_group)
    for path in paths[1:]:  # before the slow work on the first
        if path != "-" and not os.path.exists(path):
            next(open_files([path], reading))
    if supervision.is_watched() or not (binary := binary_files(paths)):
        return OpenFit(open_files(paths, reading), paths, reading)
    from postsum.read.rehearsal import RehearsedFit, rehearse

    label = binary[0] if len(binary) == 1 else f"One of {listed(binary)}"
    reopen = partial(
        _reopened, paths, options.only(ReadOptions), workspace.threads, preferred_group
    )
    rehearse(reopen, label)
    return RehearsedFit(OpenFit(open_files(paths, reading), paths, reading), reopen, label)


def _reopened(paths: Sequence[str], options: ReadOptions, threads: int, group: str) -> Fit:
    return open_fit(paths, options, Workspace(threads), group)

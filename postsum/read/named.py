"""Arguments that name their fit: `NAME=FILE`, or in Python a dict of fits."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from postsum.errors import PostsumError
from postsum.read.paths import expanded, is_named_like_draws

_NAME = re.compile(r"\w([\w .+-]*[\w.+-])?")
_NAME_THEM = "Name each of them, as in one='exp1_*.csv' two=exp2.nc. Repeat a name for its chains."


def _exists(pattern: str) -> bool:
    return os.path.lexists(expanded([pattern])[0])


def named_file(argument: str) -> tuple[str, str] | None:
    """The name and the pattern, unless the whole argument is a path."""
    name, _, pattern = argument.partition("=")
    if not (_NAME.fullmatch(name) and pattern[:1].strip()) or _exists(argument):
        return None
    return name, os.path.expanduser(pattern)


def split_named(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """After a first argument that names a fit: all the files, and the quantities.

    `d=a-b` defines a quantity, as it does after any file.
    """

    def is_file(argument: str) -> bool:
        if named := named_file(argument):
            return named[1] == "-" or is_named_like_draws(named[1]) or _exists(named[1])
        has_folder = "/" in argument or os.sep in argument
        return is_named_like_draws(argument) or (has_folder and os.path.exists(argument))

    first, *rest = arguments
    return [first, *filter(is_file, rest)], [argument for argument in rest if not is_file(argument)]


def fits_in(data: Any) -> Mapping[str, Any]:
    """What each named fit is read from. It is empty where there is one fit, with no name."""
    if isinstance(data, dict) and not hasattr(data, "groups"):  # as an InferenceData has
        return _fits_of_dict(data)
    given = [data] if isinstance(data, str) else data if isinstance(data, list | tuple) else []
    named = [named_file(item) if isinstance(item, str) else None for item in given]
    if not any(named):
        return {}
    if None in named:
        raise PostsumError(
            f"Some fits have names, and {given[named.index(None)]} has none.", _NAME_THEM
        )
    fits: dict[str, list[str]] = {}
    for name, pattern in filter(None, named):
        fits.setdefault(name, []).append(pattern)
    if sum(patterns.count("-") for patterns in fits.values()) > 1:
        raise PostsumError("Standard input (-) can be read only once.", "Give the others as files.")
    return fits


def _fits_of_dict(data: dict[Any, Any]) -> Mapping[str, Any]:
    if not (data and all(map(_is_fit, data.values()))):
        return {}
    for name in data:
        if not _NAME.fullmatch(str(name)):
            hint = "Use letters, digits, spaces and _ . + -."
            raise PostsumError(f"A fit cannot be called '{name}'.", hint)
    return {str(name): fit for name, fit in data.items()}


def _is_fit(value: Any) -> bool:
    """As against one variable's draws, which may be text too."""
    if isinstance(value, list | tuple):
        are_paths = all(isinstance(item, str | os.PathLike) for item in value)
        return bool(value) and are_paths and _is_draw_file(os.fspath(value[0]))
    is_table = hasattr(value, "collect_schema") or hasattr(value, "chain_lengths")
    is_table = is_table or hasattr(type(value), "columns")
    is_path = isinstance(value, str | os.PathLike) and not isinstance(value, np.generic)
    return is_path or is_table or isinstance(value, Mapping)


def _is_draw_file(path: str) -> bool:
    return is_named_like_draws(path) or os.path.isfile(expanded([path])[0])

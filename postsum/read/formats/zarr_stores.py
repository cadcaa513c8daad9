"""Zarr stores, as ArviZ and nutpie write them through xarray's conventions."""

import base64
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from postsum.errors import PostsumError, missing_extra
from postsum.read.formats.labelled.fits import open_tree
from postsum.read.formats.labelled.variables import Group, Tree, Variable
from postsum.read.parts import Opened, Reading


def open_zarr(path: str, reading: Reading) -> Opened:
    try:
        import zarr
    except ImportError:
        raise missing_extra(f"Reading {path}", "zarr", "zarr") from None
    with _store_errors(path):
        root = zarr.open_group(zarr.storage.LocalStore(path, read_only=True), mode="r")
        groups = sorted(root.group_keys())
        _check_members(root, path)

    @contextmanager
    def open_group(name: str) -> Iterator[Group]:
        with _store_errors(path):
            group: Any = root[name] if groups else root
            _check_members(group, path)
            yield {key: _variable(array, path) for key, array in sorted(group.arrays())}

    return open_tree(Tree(path, groups or ["posterior"], open_group), reading)


@contextmanager
def _store_errors(path: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about parts of the format to come
            yield
    except (PostsumError, MemoryError):
        raise
    except Exception as error:  # each codec has exceptions of its own
        raise PostsumError(
            f"The Zarr store {path} cannot be read: {error}.", "Copy or save it again."
        ) from error


def _check_members(group: Any, path: str) -> None:
    """zarr passes over a folder that has lost its metadata."""
    folders = {entry.name for entry in os.scandir(os.path.join(path, group.path)) if entry.is_dir()}
    for name in sorted(folders - set(group.keys())):
        if not name.startswith("."):
            raise PostsumError(
                f"In the Zarr store {path}, {os.path.join(group.path, name)} has no metadata.",
                "Copy or save it again, with its hidden files.",
            )


def _variable(array: Any, path: str) -> Variable:
    attributes = dict(array.attrs)
    axes = getattr(array.metadata, "dimension_names", None) or attributes.get(
        "_ARRAY_DIMENSIONS", ()
    )
    if len(axes) != array.ndim or None in axes:
        raise PostsumError(
            f"In {path}, the array {array.path} has no named dimensions.",
            "Save the draws with ArviZ's `to_zarr`.",
        )
    if isinstance(fill := attributes.get("_FillValue"), str) and array.dtype.kind == "f":
        attributes["_FillValue"] = np.frombuffer(base64.b64decode(fill), "<f8")
    elif array.metadata.zarr_format == 2 and array.fill_value:  # there it has no attribute
        attributes["_FillValue"] = array.fill_value
    return Variable(array, tuple(axes), attributes, array.chunks)

"""Whatever the Python functions take as draws besides paths: frames, xarray's objects and dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from postsum.arrays import Array
from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.fit import OpenFit
from postsum.read.formats.frames import open_frame
from postsum.read.formats.labelled.fits import open_tree
from postsum.read.formats.pandas_frames import as_polars
from postsum.read.formats.xarray_objects import as_tree
from postsum.read.parts import IN_MEMORY, Reading
from postsum.workspace import Workspace

_FEWEST_DRAWS = 100


def open_object(
    data: Any, options: ReadOptions, workspace: Workspace, preferred_group: str = ""
) -> OpenFit:
    reading = Reading(options, workspace, preferred_group)
    if tree := as_tree(data, options.group):
        return OpenFit(iter([open_tree(tree, reading)]), [], reading)
    frame = _frame_of_arrays(data, options) if isinstance(data, Mapping) else as_polars(data)
    if frame is None:
        raise TypeError(
            "Give paths, a polars or pandas frame, an xarray or ArviZ object, or a dict of arrays, "
            f"not {type(data).__name__}."
        )
    return OpenFit(iter([open_frame(frame.lazy(), IN_MEMORY, reading)]), [], reading)


def _frame_of_arrays(data: Mapping[str, Any], options: ReadOptions) -> pl.DataFrame:
    try:
        arrays = {str(name): np.asarray(values) for name, values in data.items()}
        if options.by_chain:
            arrays = _flattened(arrays)
        elif options.by_chain is None and options.chains is None:
            _refuse_unclear_axes(arrays)
        return pl.DataFrame([pl.Series(name, values) for name, values in arrays.items()])
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        raise PostsumError(
            f"The arrays do not form a table: {error}",
            "Give every array the same number of draws, along its first axis.",
        ) from error


def _leading_axes(arrays: Mapping[str, Array]) -> tuple[int, ...]:
    """The first two axes, if all the arrays share them."""
    shapes = {array.shape[:2] for array in arrays.values()}
    return shape if len(shapes) == 1 and len(shape := shapes.pop()) == 2 else ()


def _refuse_unclear_axes(arrays: Mapping[str, Array]) -> None:
    if (axes := _leading_axes(arrays)) and (len(arrays) > 1 or axes[0] < _FEWEST_DRAWS):
        raise PostsumError(
            f"The arrays could be {axes[0]:,} chains of {axes[1]:,} draws, or {axes[0]:,} draws of "
            f"{axes[1]:,} elements.",
            "Pass by_chain=True if they are (chain, draw, ...), or by_chain=False if the first "
            "axis is the draw.",
        )


def _flattened(arrays: Mapping[str, Array]) -> dict[str, Array]:
    if not (axes := _leading_axes(arrays)):
        raise PostsumError(
            "With by_chain=True, the arrays must share their first two axes, (chain, draw).",
            "Leave it out if the first axis is the draw.",
        )
    count = axes[0] * axes[1]
    keys = {".chain": np.repeat(np.arange(axes[0]), axes[1]), ".draw": np.arange(count)}
    return {name: array.reshape(count, *array.shape[2:]) for name, array in arrays.items()} | keys

"""pandas frames as polars ones. pandas is not a dependency, and pyarrow is not needed."""

import sys
from typing import Any

import numpy as np
import polars as pl

from postsum.read.parts import check_names


def as_polars(data: Any) -> pl.DataFrame | pl.LazyFrame | None:
    """A polars or pandas frame, else None. Named levels of an index are columns."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(data, pandas.DataFrame | pandas.Series):
        return None
    if isinstance(data, pandas.Series):
        data = data.to_frame("x" if data.name is None else data.name)
    levels = [name for name in data.index.names if name is not None and name not in data.columns]
    columns = [*((name, data.index.get_level_values(name)) for name in levels), *data.items()]
    check_names([str(name) for name, _ in columns], "The frame")
    return pl.DataFrame([_series(str(name), column) for name, column in columns])


def _series(name: str, column: Any) -> pl.Series:
    kind = column.dtype.kind
    if isinstance(column.dtype, np.dtype) and kind in "fiubMm":
        return pl.Series(name, column.to_numpy())
    if kind in "fiub":
        return pl.Series(name, column.to_numpy(float, na_value=np.nan))
    cells = column.astype(object).to_numpy(object, na_value=None).tolist()
    known = next((cell for cell in cells if cell is not None), None)
    if isinstance(known, str | int | float | list | np.ndarray):
        return pl.Series(name, cells, strict=False)
    return pl.Series(name, [cell if cell is None else str(cell) for cell in cells], pl.String)

"""xarray's objects and ArviZ's `InferenceData`. Neither library is a dependency."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from postsum.read.formats.labelled.variables import Group, Tree, Variable
from postsum.read.parts import IN_MEMORY


def as_tree(data: Any, group: str) -> Tree | None:
    """None for any other object. A lone dataset or array stands for the group that is asked for."""
    if (xarray := sys.modules.get("xarray")) is None:
        return None
    datasets: Mapping[str, Any]
    if isinstance(data, xarray.DataArray):
        datasets = {group: data.to_dataset(name="x" if data.name is None else data.name)}
    elif isinstance(data, xarray.Dataset):
        datasets = {group: data}
    elif type(data).__name__ == "DataTree":
        datasets = data.children or {group: data}
    elif type(data).__name__ == "InferenceData":
        datasets = {name: data[name] for name in data.groups()}
    else:
        return None
    return Tree(
        IN_MEMORY, list(datasets), lambda name: nullcontext(_variables(datasets[name])), "xarray"
    )


def _variables(dataset: Any) -> Group:
    """xarray has unpacked the values already. Slices of a file's variable are read on demand."""
    dataset = dataset.to_dataset() if hasattr(dataset, "children") else dataset
    return {
        str(name): Variable(
            variable, tuple(map(str, variable.dims)), variable.attrs, _chunks(variable)
        )
        for name, variable in dataset.variables.items()
    }


def _chunks(variable: Any) -> list[int] | None:
    stored = variable.encoding.get("preferred_chunks", {})
    if variable.chunks:
        return [max(sizes) for sizes in variable.chunks]
    return [stored[axis] for axis in variable.dims] if set(variable.dims) <= set(stored) else None

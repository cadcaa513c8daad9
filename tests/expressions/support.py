"""The draws of an expression, as they are computed."""

import numpy as np

from postsum.draws.draws import Draws
from postsum.draws.labels import Crossed, element_name
from postsum.draws.names import Names, StoredArray
from postsum.draws.store import InMemory
from postsum.expressions.evaluate import evaluate
from postsum.expressions.scope import Scope
from postsum.options import ReadOptions
from postsum.read.data import read_data
from postsum.workspace import Workspace


def fit_of(threads=1, shuffle=None, **arrays):
    """Each array is `(draw, ...)` values, or those and its labels by dimension.

    A dimension whose name starts with `_` has none in the fit.
    """
    names, rows, given = [], [], {}
    for name, array in arrays.items():
        values, axes = array if isinstance(array, tuple) else (array, None)
        values = np.asarray(values, float)
        axes = axes or {f"_{axis}": range(1, n + 1) for axis, n in enumerate(values.shape[1:])}
        labels = Crossed(tuple([str(label) for label in own] for own in axes.values()))
        values = values.reshape(len(values), -1).T
        if shuffle:
            order = shuffle.permutation(len(labels))
            labels, values = [labels[place] for place in order.tolist()], values[order]
        if axes:
            dimensions = tuple("" if axis.startswith("_") else axis for axis in axes)
            given[name] = StoredArray(
                range(len(names), len(names) + len(labels)), labels, dimensions
            )
        names += [element_name(name, label) for label in labels]
        rows.append(values)
    values = np.vstack(rows)
    return Draws(Names(names, arrays=given), InMemory(values), values.shape[1:], Workspace(threads))


def quantity_of(fit, *statements, at=(), data=None, seed=0):
    """That of the last statement."""
    scope = Scope(fit.names, at, read_data(data or {}, ReadOptions(), fit.workspace), seed)
    quantity = [evaluate(statement, scope) for statement in statements][-1]
    scope.confirm(fit)
    return quantity


def computed(fit, *statements, **options):
    """The draws of each row, by name."""
    quantity = quantity_of(fit, *statements, **options)
    names = quantity.names()
    assert len(set(names)) == len(names)
    return dict(zip(names, np.vstack(list(quantity.blocks(fit))), strict=True))


def firsts(fit, *statements, **options):
    """The first draw of each row, by name."""
    return {name: draws[0] for name, draws in computed(fit, *statements, **options).items()}

"""The variables of named fits, on a grid dimension `fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from postsum.arrays import Array, Ints, lazy
from postsum.draws.labels import Label
from postsum.draws.names import FixedArray, StoredArray
from postsum.draws.several import FIT, SeveralNames, blaming, name_in
from postsum.errors import PostsumError
from postsum.expressions.dimension import UNEVEN, Dimension
from postsum.expressions.patterns import Patterns
from postsum.expressions.quantity import Place, Quantity, fixed, spelled_as
from postsum.expressions.shape import Axes, Shape, axes_of
from postsum.expressions.sources import FitSource, drawn, fixed_array
from postsum.text import listed


class _Elements(NamedTuple):
    """An array in one fit. `values` are its columns, or the numbers of a fixed one."""

    values: Array
    labels: Sequence[Label]
    dimensions: Label = ()


class SeveralSource(FitSource):
    """An array that has the same elements in each fit is on the grid. Any other is `UNEVEN`."""

    names: SeveralNames

    def __init__(self, names: SeveralNames) -> None:
        super().__init__(names)
        self._fit = Dimension(list(names.fits), FIT, shows_name=True)
        self._own = list(names.fits.values())
        self.plain_names = [name for own in self._own for name in own.all]
        self._patterns = Patterns(self.plain_names)

    def variable(self, name: str) -> Quantity | None:
        if name in self.names.column_of:
            return self.columns(np.array([self.names.column_of[name]]), Shape())
        if name in self.names and name not in self._arrays:
            arrays = {
                fit: StoredArray([own.column_of[name]], [()], ())
                if name in own.column_of
                else own.array(name)
                for fit, own in enumerate(self._own)
                if name in own
            }
            self._arrays[name] = self.columns(*self._stacked(self._joint(arrays), name))
        return self._arrays[name] if name in self.names else None

    def extra(self, name: str) -> Quantity | None:
        if name not in self._arrays and self.names.find_extra(name):
            arrays = {}
            for fit, (label, own) in enumerate(self.names.fits.items()):
                with blaming(label):
                    arrays[fit] = own.extra(name)
            self._arrays[name] = self._extra(name, {f: a for f, a in arrays.items() if a})
        return self._arrays.get(name)

    def _extra(self, name: str, arrays: Mapping[int, FixedArray | StoredArray]) -> Quantity:
        """Data that every fit shares is on no grid, so that it can group and index."""
        stored = {fit: array for fit, array in arrays.items() if isinstance(array, StoredArray)}
        if len(stored) == len(arrays):
            columns, shape = self._stacked(self._joint(stored), name)
            return drawn(name, columns, shape)._replace(fits=self.names.fits_of(columns))
        data = {fit: array for fit, array in arrays.items() if isinstance(array, FixedArray)}
        first, *others = data.values()
        if len(data) == len(self._own) and all(_is_same(first, other) for other in others):
            return fixed_array(name, first)
        if stored or any(array.classes is not None for array in data.values()):
            raise PostsumError(
                f"The fits do not have the same {name}.", "Give that column with --data instead."
            )
        elements = {
            fit: _Elements(fixed_array(name, array).fixed_values(), array.labels, array.dimensions)
            for fit, array in data.items()
        }
        values, shape = self._stacked(elements, name)
        return fixed(values, shape, spelled_as(name, shape)).named(name)

    def columns(self, columns: Ints, shape: Shape) -> Quantity:
        quantity = super().columns(columns, shape)
        return quantity._replace(spells_grid=bool(shape.grid), fits=self.names.fits_of(columns))

    def labelled(self, labels: Mapping[int, str], origin: str) -> Quantity:
        if not labels:
            return super().labelled(labels, origin)
        columns, words = np.array(list(labels), np.intp), np.array(list(labels.values()), object)
        owners, _ = self.names.own_columns(columns)
        elements = {
            fit: _Elements(columns[owners == fit], [(word,) for word in words[owners == fit]])
            for fit in np.unique(owners).tolist()
        }
        return self.columns(*self._stacked(elements, origin))

    def check_complete(self, name: str, found: Quantity, index: str = "") -> None:
        having = found.shape.dimensions[0].labels if found.shape.dimensions else ()
        is_by_fit = found.shape.grid or found.shape.is_uneven
        lacking = [fit for fit in self._fit.labels if fit not in having]
        if is_by_fit and lacking and f"{FIT}=" not in index.replace(" ", ""):
            subject = f"Fits {listed(lacking)} have" if lacking[1:] else f"Fit {lacking[0]} has"
            raise PostsumError(
                f"{subject} no variable {name}.",
                f"For one fit's, write '{name_in(having[0], name)}'. If another calls it "
                f"something else, index each by its fit.",
            )

    def _joint(self, arrays: Mapping[int, StoredArray]) -> dict[int, _Elements]:
        return {
            fit: _Elements(self.names.joint_columns(fit, np.array(columns)), labels, dimensions)
            for fit, (columns, labels, dimensions) in arrays.items()
        }

    def _stacked(self, arrays: Mapping[int, _Elements], origin: str) -> tuple[Array, Shape]:
        """The values of one fit after another, and their shape."""
        fit = self._fit.only(np.array(list(arrays)))
        first, *_ = parts = list(arrays.values())
        dimensions = next((part.dimensions for part in parts if any(part.dimensions)), ())
        parts = [_transposed(part, dimensions) for part in parts]
        ordered = [values for part in parts if (values := _in_order(part, first)) is not None]
        if len(ordered) == len(parts):
            shape = Shape(axes_of(first.labels, dimensions, origin), Axes((fit,)))
            return np.concatenate(ordered), shape
        labels = [label for part in parts for label in part.labels]
        own = axes_of(labels, dimensions, origin)
        owners = np.repeat(np.arange(len(parts)), [len(part.labels) for part in parts])
        uneven = replace(fit, origins=frozenset([UNEVEN]))
        axes = Axes((uneven, *own.dimensions), np.vstack([owners, own.positions()]))
        return np.concatenate([part.values for part in parts]), Shape(axes)

    @lazy
    def _place_of(self) -> list[Place]:
        return [
            Place(variable, {FIT: fit} | labels)
            for fit, own in self.names.fits.items()
            for variable, labels in FitSource(own)._place_of
        ]


def _is_same(first: FixedArray, other: FixedArray) -> bool:
    has_same_labels = list(first.labels) == list(other.labels) and first.classes == other.classes
    return has_same_labels and np.array_equal(first.values, other.values, equal_nan=True)


def _transposed(array: _Elements, dimensions: Label) -> _Elements:
    """With its labels in the order of these dimensions, if they are its own."""
    if array.dimensions == dimensions or sorted(array.dimensions) != sorted(set(dimensions)):
        return array
    axes = [array.dimensions.index(name) for name in dimensions]
    return array._replace(labels=[tuple(label[axis] for axis in axes) for label in array.labels])


def _in_order(array: _Elements, model: _Elements) -> Array | None:
    """Its values in the order of the model's labels, if it has just those."""
    if array.labels == model.labels:
        return array.values
    place_of = {label: place for place, label in enumerate(array.labels)}
    places = [place_of.get(label, -1) for label in model.labels]
    return array.values[places] if len(places) == len(place_of) and -1 not in places else None

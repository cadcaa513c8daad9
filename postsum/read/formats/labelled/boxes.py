"""The wanted elements of a variable, read in boxes that follow its chunks.

So one element costs only the chunks that hold it, and the whole array is unpacked about once.
"""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from postsum.arrays import Floats, Ints, groups_of
from postsum.draws.store import Columns, ColumnStore, Gathered, View
from postsum.read.formats.labelled.samples import Samples
from postsum.read.formats.labelled.variables import Variable, word
from postsum.read.parts import Reading

_BOX_VALUES = 2**22


def read_elements(
    variable: Variable, samples: Samples, elements: Ints, reading: Reading
) -> Columns:
    """A column for each of `elements`, which count in row-major order."""
    own = [axis for axis in variable.axes if axis not in samples.axes]
    shape, chunks = [variable.length(axis) for axis in own], _chunks(variable, samples)
    places = np.array(np.unravel_index(elements, shape or [1]))[: len(own)]
    box = _grown([chunks[axis] for axis in own], shape, _BOX_VALUES // samples.total)
    boxes = np.zeros(len(elements), np.intp)
    for place, side, length in zip(places, box, shape, strict=True):
        boxes = boxes * length + place // side
    stores: list[ColumnStore] = []
    sources, positions = np.empty_like(boxes), np.empty_like(boxes)
    for members in groups_of(boxes):
        sources[members], positions[members] = len(stores), np.arange(len(members))
        stores.append(ColumnStore(len(members), reading.workspace))
        stores[-1].add_rows(_tiles(variable, samples, own, places[:, members], reading))
    return View(Gathered(stores, sources, positions, samples.total), rows=samples.order)


def _chunks(variable: Variable, samples: Samples) -> dict[str, int]:
    """An array that has none is best read in the order in which it is stored."""
    last = max(map(variable.axes.index, samples.axes))
    in_order = [variable.length(a) if place > last else 1 for place, a in enumerate(variable.axes)]
    return dict(zip(variable.axes, variable.chunks or in_order, strict=True))


def _grown(chunk: list[int], shape: list[int], most: int) -> list[int]:
    """As many whole chunks as have at most so many values, and at least one."""
    box = [min(side, length) for side, length in zip(chunk, shape, strict=True)]
    for axis in reversed(range(len(box))):
        box[axis] = min(shape[axis], box[axis] * max(1, most // prod(box)))
    return box


def _tiles(
    variable: Variable, samples: Samples, own: list[str], places: Ints, reading: Reading
) -> Iterator[Floats]:
    """`(draw, element)` values, from the smallest box that has these `(axis, element)` places."""
    lows, highs = places.min(axis=1, keepdims=True), places.max(axis=1, keepdims=True) + 1
    sides = (highs - lows).ravel().tolist()
    picks = dict(zip(own, map(slice, lows.ravel().tolist(), highs.ravel().tolist()), strict=True))
    wanted = np.ravel_multi_index(tuple(places - lows), sides) if own else np.zeros(1, np.intp)
    order = [variable.axes.index(axis) for axis in (*samples.axes, *own)]
    for draws in _batches_of_draws(variable, samples, _BOX_VALUES // prod(sides)):
        reading.workspace.progress("Reading", None)
        stored = np.asarray(variable.data[tuple((picks | draws)[axis] for axis in variable.axes)])
        stored = stored.transpose(order).reshape(-1, prod(sides))
        stored = stored if len(wanted) == prod(sides) else stored[:, wanted]
        if variable.is_text:
            codes = reading.encode([word(cell) for cell in stored.ravel().tolist()])
            yield np.array(codes, float).reshape(stored.shape)
        else:
            yield variable.unpacked(stored)


def _batches_of_draws(
    variable: Variable, samples: Samples, most: int
) -> Iterator[dict[str, slice]]:
    """Consecutive draws: several whole chains, or whole chunks of one."""
    *chains, draws = samples.shape
    chunk = _chunks(variable, samples)[samples.axes[-1]]
    steps = [max(1, most // draws)] * len(chains) + [max(1, most // chunk) * chunk]
    spans = [
        [slice(start, min(start + step, length)) for start in range(0, length, step)]
        for step, length in zip(steps, samples.shape, strict=True)
    ]
    return (dict(zip(samples.axes, batch, strict=True)) for batch in product(*spans))

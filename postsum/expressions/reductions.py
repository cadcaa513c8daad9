"""Functions across the elements of an array, within one draw, in memory that does not grow."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

import numpy as np

from postsum.arrays import Floats, Ints, batches
from postsum.draws.draws import Draws
from postsum.draws.store import transposed
from postsum.expressions.combine import elementwise, keeping_nan
from postsum.expressions.quantity import Operand, Quantity, Shape, concatenated, deeper, listing

Reducer = Callable[[Quantity, Draws, Ints], Floats]


def gathered(parts: Sequence[Quantity]) -> Quantity:
    """The elements of several arguments as one array, at each point of the grid."""
    if len(parts) == 1 and parts[0].shape.labels is not None:
        return parts[0]
    grid = next((part.shape.grid for part in parts if part.shape.grid), None)
    points = np.arange(grid.size if grid else 1)[:, None]
    starts = np.cumsum([0, *(part.size for part in parts)])
    rows = np.hstack(
        [
            start
            + np.arange(part.shape.elements)
            + points * part.shape.elements * bool(part.shape.grid)
            for start, part in zip(starts, parts, strict=False)
        ]
    )
    return concatenated(parts).at(rows.ravel(), listing(rows.shape[1])._replace(grid=grid))


def _element_blocks(array: Quantity, draws: Draws, points: Ints) -> Iterator[Floats]:
    """`(point, element, draw)` blocks that cover the elements."""
    count = array.shape.elements
    for elements in batches(count, len(points) * (1 if array.is_fixed else draws.count)):
        values = array.compute(draws, (points[:, None] * count + elements).ravel())
        yield values.reshape(len(points), len(elements), -1)


def folding(operation: np.ufunc) -> Reducer:
    def fold(array: Quantity, draws: Draws, points: Ints) -> Floats:
        partial = (
            operation.reduce(block, axis=1) for block in _element_blocks(array, draws, points)
        )
        return np.asarray(reduce(operation, partial))

    return fold


total = folding(np.add)


def mean(array: Quantity, draws: Draws, points: Ints) -> Floats:
    return total(array, draws, points) / array.shape.elements


def sd(array: Quantity, draws: Draws, points: Ints) -> Floats:
    centre = mean(array, draws, points)[:, None]
    blocks = _element_blocks(array, draws, points)
    squares = sum(np.sum((block - centre) ** 2, axis=1) for block in blocks)
    return np.asarray(np.sqrt(squares / np.float64(array.shape.elements - 1)))


def median(array: Quantity, draws: Draws, points: Ints) -> Floats:
    count, width = array.shape.elements, 1 if array.is_fixed else draws.count
    blocks = _element_blocks(array, draws, points)
    if count * len(points) * width <= 2**23:
        return np.asarray(np.median(np.concatenate(list(blocks), axis=1), axis=1))
    rows = (block.swapaxes(0, 1).reshape(block.shape[1], -1) for block in blocks)
    store = transposed(rows, len(points) * width, draws.workspace)
    medians = [np.median(store.take(batch), axis=1) for batch in batches(store.width, count)]
    return np.concatenate(medians).reshape(len(points), width)


def any_true(array: Quantity, draws: Draws, points: Ints) -> Floats:
    sizes = elementwise(np.abs, [array], "".join)
    largest = folding(np.maximum)(sizes, draws, points)
    return np.where(folding(np.fmax)(sizes, draws, points) > 0, 1.0, largest)


def all_true(array: Quantity, draws: Draws, points: Ints) -> Floats:
    sizes = elementwise(np.abs, [array], "".join)
    smallest = folding(np.minimum)(sizes, draws, points)
    is_false = folding(np.fmin)(sizes, draws, points) == 0
    return np.where(is_false, 0.0, keeping_nan(smallest != 0, smallest))


def log_sum_exp(array: Quantity, draws: Draws, points: Ints) -> Floats:
    largest = folding(np.maximum)(array, draws, points)
    shift = np.where(np.isfinite(largest), largest, 0)
    blocks = _element_blocks(array, draws, points)
    return np.asarray(shift + np.log(sum(np.exp(b - shift[:, None]).sum(axis=1) for b in blocks)))


def reduced(reducer: Reducer, parts: Sequence[Quantity], text: str) -> Quantity:
    """One value for each point of the grid: its dimensions are never reduced."""
    array = gathered(parts)
    result = Quantity(
        Shape(grid=array.shape.grid),
        lambda draws, points: reducer(array, draws, points),
        lambda _: text,
        is_fixed=array.is_fixed,
        depth=deeper(array, by=4),
    ).remembered()
    if reducer not in (any_true, all_true):
        return result
    operands = [
        Operand(quantity, np.broadcast_to(own, (result.size, own.shape[1])))
        for part in parts
        for quantity, rows in part.operands
        for own in [rows.reshape(part.shape.points, -1)]
    ]
    return result._replace(is_event=True, operands=tuple(operands))


def softmax(parts: Sequence[Quantity], text: str) -> Quantity:
    scores = gathered(parts)
    normalizer = reduced(log_sum_exp, [scores], text)
    return elementwise(
        lambda score, log_total: np.exp(score - log_total), [scores, normalizer], "".join
    ).named(text)

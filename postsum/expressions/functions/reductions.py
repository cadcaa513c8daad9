"""Functions across the elements of an array, within one draw, in memory that does not grow.

A group's elements are taken in the same blocks whatever else is asked for, so that its result
depends on neither the other rows nor the threads.
"""

import threading
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby
from math import ceil
from typing import Any, TypeVar

import numpy as np

from postsum.arrays import BLOCK_VALUES, Array, Floats, Ints, batches
from postsum.draws.draws import Draws
from postsum.draws.store import transposed
from postsum.expressions.align import broadcast, joint_grid
from postsum.expressions.combine import elementwise
from postsum.expressions.functions import reducers
from postsum.expressions.functions.grouping import Groups
from postsum.expressions.functions.reducers import Reducer
from postsum.expressions.logic import operands_of
from postsum.expressions.quantity import (
    FIRST,
    Event,
    Operand,
    Quantity,
    concatenated,
    fits_of,
    inherited,
)
from postsum.expressions.shape import Runs, Shape, listing
from postsum.workspace import MEMORY_BYTES, Workspace

T = TypeVar("T")

_MOST_SORTED = 2**21  # values of one group that are sorted in memory
_POINTS = 8
_FEW_BLOCKS = 100
_DEPTH = 4


def gathered(parts: Sequence[Quantity]) -> Quantity:
    """The elements of several arguments as one array, at each point of the grid."""
    if len(parts) == 1 and parts[0].shape.own:
        return parts[0]
    grid = joint_grid([part.shape.grid for part in parts])
    parts = [broadcast(p, Shape(p.shape.own, grid)) if p.shape.grid else p for p in parts]
    points = np.arange(grid.size)[:, None]
    starts = np.cumsum([0, *(part.size for part in parts)])
    rows = np.hstack(
        [
            start + _in_order(part) + points * part.shape.own.size * bool(part.shape.grid)
            for start, part in zip(starts, parts, strict=False)
        ]
    )
    return concatenated(parts).at(rows.ravel(), Shape(listing(rows.shape[1]).own, grid))


def _in_order(part: Quantity) -> Ints:
    own = part.shape.own
    return own.find(own.dimensions[0].pairing_order[None]) if len(own) == 1 else np.arange(own.size)


class _Reduction:
    """The `compute` of a reduction. A row of the result is a group at a point of the grid."""

    def __init__(self, reducer: Reducer, arrays: Sequence[Quantity], runs: Runs) -> None:
        self._reducer, self._arrays, self._runs = reducer, arrays, runs
        self._is_fixed = all(array.is_fixed for array in arrays)

    def __call__(self, draws: Draws, rows: Ints) -> Floats:
        width = 1 if self._is_fixed else draws.count
        groups = rows % len(self._runs.sizes)
        sizes = self._runs.sizes[groups]
        results = np.empty((len(rows), width))
        if sizes.sum() * width > BLOCK_VALUES:
            self._blocks(draws, rows[:1], FIRST)  # as `Quantity.prepare` does
        for size in np.unique(sizes).tolist():
            where = np.flatnonzero(sizes == size)
            if _is_large(size, width):
                where = where[np.argsort(groups[where], kind="stable")]
            by_batch = [where[batch] for batch in batches(len(where), size * width)]
            parts = [rows[batch] for batch in by_batch]
            way = self._merged if self._reducer.merge else self._whole
            for batch, values in zip(by_batch, way(draws, parts, size, width), strict=True):
                results[batch] = values
        return results

    def _blocks(self, draws: Draws, rows: Ints, places: Ints) -> list[Floats]:
        """Each array as `(row, place, draw)`, at these places in the groups of these rows."""
        points, groups = np.divmod(rows[:, None], len(self._runs.sizes))
        elements = self._runs.members[self._runs.starts[groups] + places]
        wanted = (points * self._arrays[0].shape.own.size + elements).ravel()
        blocks = []
        for array in self._arrays:
            values = array.compute(draws, wanted)
            if len(values) < len(wanted):
                values = np.repeat(values, len(wanted), axis=0)
            blocks.append(values.reshape(*elements.shape, -1))
        return blocks

    def _merged(self, draws: Draws, parts: list[Ints], size: int, width: int) -> Iterator[Floats]:
        start, merge, finish, _ = self._reducer
        assert merge

        def begun(task: tuple[int, Ints]) -> tuple[int, list[Any]]:
            bundle, places = task
            return bundle, [start(*self._blocks(draws, rows, places)) for rows in bundles[bundle]]

        bundles = self._bundles(parts) if _is_large(size, width) else [[rows] for rows in parts]
        tasks = ((n, places) for n in range(len(bundles)) for places in batches(size, width))
        total = len(bundles) * ceil(size / max(1, BLOCK_VALUES // width))
        done = _with_progress(draws.workspace.map(begun, tasks), total, draws.workspace)
        for _, found in groupby(done, lambda task: task[0]):
            merged = reduce(lambda old, new: list(map(merge, old, new)), (s for _, s in found))
            yield from (finish(state, size) for state in merged)

    def _bundles(self, parts: list[Ints]) -> list[list[Ints]]:
        """A group at a few points of the grid, for one thread to take in turn. What does not
        depend on the grid is then still among its recent blocks.
        """
        by_group = (list(own) for _, own in groupby(parts, lambda r: r[0] % len(self._runs.sizes)))
        return [own[n : n + _POINTS] for own in by_group for n in range(0, len(own), _POINTS)]

    def _whole(self, draws: Draws, parts: list[Ints], size: int, width: int) -> Iterator[Floats]:
        if size * width > _MOST_SORTED and width > 1:
            return (self._from_disk(draws, rows, size) for rows in parts)

        def at_once(rows: Ints) -> Any:
            return self._reducer.start(*self._blocks(draws, rows, np.arange(size)))

        return draws.workspace.map(at_once, parts)

    def _from_disk(self, draws: Draws, row: Ints, size: int) -> Floats:
        def block(places: Ints) -> Floats:
            values = self._blocks(draws, row, places)[0][0]
            return np.broadcast_to(values, (len(places), draws.count))

        def of_draws(batch: Ints) -> Any:
            return self._reducer.start(by_draw.take(batch).T[None])

        blocks = draws.workspace.map(block, batches(size, draws.count))
        space = Workspace(threads=1)  # whose file goes as soon as this group is done
        if 8 * size * draws.count > MEMORY_BYTES:
            space.reserve(MEMORY_BYTES)  # no use in holding a part of it
        by_draw = transposed(blocks, draws.count, space)
        return np.hstack(
            list(draws.workspace.map(of_draws, batches(draws.count, size, _MOST_SORTED)))
        )


def _is_large(size: int, width: int) -> bool:
    """Whether a group has its blocks to itself."""
    return 2 * size * width > BLOCK_VALUES


def _with_progress(blocks: Iterator[T], total: int, workspace: Workspace) -> Iterator[T]:
    """On the other threads, a reduction is part of a block that the engine counts."""
    is_shown = total > _FEW_BLOCKS and threading.current_thread() is threading.main_thread()
    for done, block in enumerate(blocks, 1):
        if is_shown:
            workspace.progress("Computing", done / total)
        yield block


def reduced(reducer: Reducer, arrays: Sequence[Quantity], groups: Groups, text: str) -> Quantity:
    """A value for each group of the elements of aligned arrays, at each point of their grid."""
    shape = Shape(groups.own, arrays[0].shape.grid)
    if (fits := fits_of(arrays)) is not None:
        sizes, members = groups.runs.sizes, groups.runs.members_of(np.arange(shape.own.size))
        by_point = fits.reshape(shape.grid.size, -1)[:, members]
        fits = np.bitwise_or.reduceat(by_point, np.cumsum(sizes) - sizes, axis=1).ravel()
    traits = inherited(arrays, reducer.cost, _DEPTH)
    result = Quantity(
        shape,
        _Reduction(reducer, arrays, groups.runs),
        lambda rows: [text] * len(rows),
        traits._replace(cost=traits.cost * int(groups.runs.sizes.mean())),
        fits=fits,
    )
    return (result.named(text) if shape.own else result).remembered()


def as_joint_event(result: Quantity, parts: Sequence[Quantity], runs: Runs | None) -> Quantity:
    """The result of `any` or `all`, whose notices come from every element that goes into it.

    Without `runs`, all the elements of all the parts do.
    """
    operands = [
        _across(operand, part.shape.own.size, runs or Runs.whole(part.shape.own.size))
        for given in parts
        for part in [broadcast(given, Shape(given.shape.own, result.shape.grid))]
        for operand in operands_of([part])
    ]
    return result._replace(event=Event(tuple(operands)))


def _across(operand: Operand, elements: int, runs: Runs) -> Operand:
    def worst(figures: Array, operation: np.ufunc, rows: Ints) -> Array:
        distinct, copies = np.unique(rows, return_inverse=True)
        points, groups = np.divmod(distinct, len(runs.sizes))
        sizes = runs.sizes[groups]
        members = np.repeat(points * elements, sizes) + runs.members_of(groups)
        own = operand.worst(figures, operation, members)
        return operation.reduceat(own, np.cumsum(sizes) - sizes)[copies]

    return operand._replace(worst=worst)


def softmax(scores: Quantity, groups: Groups, text: str) -> Quantity:
    scores = scores.remembered()
    log_totals = reduced(reducers.LOG_SUM_EXP, [scores], groups, text)
    beside = broadcast(log_totals, scores.shape, groups.runs.of_members())
    shares = elementwise(
        lambda score, total: np.exp(score - total),
        [scores, beside],
        "".join,
        reducers.LOG_SUM_EXP.cost,
    )
    return shares.named(text)

"""Figures computed for every row of a quantity, a block at a time on the thread pool."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import numpy as np

from postsum.arrays import BLOCK_VALUES, Array, Floats, Ints, batches, groups_of
from postsum.draws.draws import Draws
from postsum.draws.several import PairedDraws
from postsum.engine.block import Block, Layout
from postsum.engine.several import layout_among
from postsum.expressions.quantity import Quantity
from postsum.fields import Measure
from postsum.resources import BYTES_PER_DRAW, memory_limit, require_room_for_draws

T = TypeVar("T")
Figures = dict[str, Array]

_LARGE_JOB = 2**24  # values
_LARGE_BLOCKS = 3  # times the usual
_WORKING_BYTES = 2**30


def map_blocks(draws: Draws, quantity: Quantity, work: Callable[[Floats], T]) -> Iterator[T]:
    require_room_for_draws(draws.count)

    def one_block(rows: Ints) -> tuple[int, T]:
        return rows[-1] + 1, work(quantity.values(draws, rows))

    quantity.prepare(draws)
    # Larger blocks spend less time in Python, which pays once there are enough for every thread.
    size = BLOCK_VALUES * (_LARGE_BLOCKS if quantity.size * draws.count >= _LARGE_JOB else 1)
    room = min(_WORKING_BYTES, memory_limit() / 2)
    at_once = max(1, int(room / BYTES_PER_DRAW / max(size, draws.count)))
    blocks = batches(quantity.size, draws.count, size)
    for done, result in draws.workspace.map(one_block, blocks, at_once):
        draws.workspace.progress("Computing", done / quantity.size)
        yield result


def measure(
    draws: Draws, quantity: Quantity, measures: Mapping[str, Measure], layout: Layout
) -> Figures:
    """Each measure, in order, and the facts that `_facts` lists. One NaN draw makes a row null."""
    if not isinstance(draws, PairedDraws):
        return _measured(draws, quantity, measures, layout)
    fits = np.zeros(quantity.size, np.intp) if quantity.fits is None else quantity.fits
    groups = groups_of(fits)
    parts = [
        _measured(
            draws, quantity.only(rows), measures, layout_among(draws, layout, int(fits[rows[0]]))
        )
        for rows in groups
    ]
    return _in_order(parts, groups) | {"fits": fits}


def _measured(
    draws: Draws, quantity: Quantity, measures: Mapping[str, Measure], layout: Layout
) -> Figures:
    def work(values: Floats) -> Figures:
        values = values if layout.taken is None else values.take(layout.taken, axis=1)
        if layout.limits.skip_missing and np.isnan(values.min()):
            return _skipping_missing(values, layout, measures)
        return _figures(Block(values, layout), measures)

    return stacked(list(map_blocks(draws, quantity, work)))


def _figures(block: Block, measures: Mapping[str, Measure]) -> Figures:
    figures = {name: np.array(compute(block)) for name, compute in measures.items()}
    if block.has_nan.any():
        for values in figures.values():
            values[block.has_nan] = None if values.dtype == object else np.nan
    return figures | _facts(block)


def _facts(block: Block) -> Figures:
    sample = block.sample
    missing = block.full(block.skipped)
    missing[block.has_nan] = np.isnan(sample.values[block.has_nan]).sum(axis=1)
    return {
        "missing": missing,
        "is_null": block.has_nan,
        "is_infinite": ~sample.is_finite & ~block.has_nan,
        "is_constant": sample.is_constant,
        "size": block.full(sample.size),
        "shortest_chain": block.full(block.layout.chains.shortest),
    }


def _skipping_missing(values: Floats, layout: Layout, measures: Mapping[str, Measure]) -> Figures:
    """Rows that miss the same draws form a block of their own, with shorter chains."""
    present = ~np.isnan(values)
    groups: dict[bytes, list[int]] = {}
    for row, kept in enumerate(present):
        groups.setdefault(kept.tobytes(), []).append(row)
    parts = []
    for rows in groups.values():
        kept = present[rows[0]]
        if (kept if layout.mask is None else kept & layout.mask).any():
            skipped = int(np.count_nonzero(~kept))
            block = Block(values[rows].compress(kept, axis=1), layout.where(kept), skipped)
        else:
            block = Block(values[rows], layout)
        parts.append(_figures(block, measures))
    return _in_order(parts, list(map(np.array, groups.values())))


def _in_order(parts: list[Figures], rows: list[Ints]) -> Figures:
    """From the figures of some rows at a time."""
    order = np.argsort(np.concatenate(rows))
    return {name: column[order] for name, column in stacked(parts).items()}


def stacked(parts: list[Figures]) -> Figures:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

"""Rows sorted together with the order that sorts them."""

import numpy as np

from postsum.arrays import Array, Floats, Ints, gather

_LARGEST = np.finfo(float).max


def sort_with_order(values: Floats) -> tuple[Floats, Ints]:
    """Each row sorted, and for each sorted draw its position in the flattened block.

    NumPy sorts three times as fast as it argsorts, so each draw's position rides in the lowest
    bits of its value. The few rows whose order depended on those bits are then put right.
    """
    rows, size = values.shape
    low_bits = (1 << (size - 1).bit_length()) - 1
    is_finite = np.isfinite(np.einsum("ij->", values))
    keys = values if is_finite else np.nan_to_num(values, nan=_LARGEST)
    order = keys.view(np.int64) & ~low_bits
    order |= np.arange(size)
    order.view(float).sort(axis=1)
    order &= low_bits
    order += size * np.arange(rows)[:, None]
    ordered = gather(values, order)
    if len(wrong := np.flatnonzero(~np.all(ordered[:, :-1] <= ordered[:, 1:], axis=1))):
        repair = ordered[wrong].argsort(axis=1, kind="stable") + size * wrong[:, None]
        ordered[wrong], order[wrong] = ordered.take(repair), order.take(repair)
    return ordered, order


def sort_distances(ordered: Floats, order: Ints, centres: Floats) -> tuple[Floats, Ints]:
    """As `sort_with_order`, for the distances of sorted rows from a point near their middle.

    Read outwards from the middle, they are two ascending runs, which a stable sort only merges.
    """
    rows, size = ordered.shape
    middle = size // 2

    def outwards(values: Array) -> Array:
        return np.concatenate([values[:, :middle][:, ::-1], values[:, middle:]], axis=1)

    distances = outwards(ordered)
    distances -= centres[:, None]
    np.abs(distances, out=distances)
    # Floats with no sign are in the order of their bits, which compare faster.
    places = distances.view(np.int64).argsort(axis=1, kind="stable")
    places += size * np.arange(rows)[:, None]
    distances = gather(distances, places)
    return distances, gather(outwards(order), places)


def unsorted(values: Floats, order: Ints) -> Floats:
    """A value for each sorted draw, put back in the order of the draws."""
    placed = np.empty(values.size)
    placed[order.ravel()] = values.ravel()
    return placed.reshape(values.shape)

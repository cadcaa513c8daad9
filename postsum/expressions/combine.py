"""Quantities combined element by element."""

from collections.abc import Callable, Sequence

import numpy as np

from postsum.arrays import Array, Floats, Ints
from postsum.expressions.align import aligned
from postsum.expressions.memory import Compute
from postsum.expressions.quantity import Quantity, as_operand, fits_of, inherited

# Writes one row of a result, given that row of each part.
Speller = Callable[[Sequence[str]], str]


def keeping_nan(result: Array, *operands: Floats) -> Floats:
    """A result that is NaN wherever an operand is, so that NaN never counts as false."""
    result = np.asarray(result, float)
    for operand in operands:
        if np.isnan(operand.min()):
            result = np.where(np.isnan(operand), np.nan, result)
    return result


def elementwise(
    function: Callable[..., Floats], parts: Sequence[Quantity], spell: Speller, cost: int = 1
) -> Quantity:
    parts = aligned(parts)
    return combined(
        parts, spell, lambda draws, rows: function(*[p.compute(draws, rows) for p in parts]), cost
    )


def combined(
    parts: Sequence[Quantity], spell: Speller, compute: Compute, cost: int = 1
) -> Quantity:
    """A quantity that `compute` makes from aligned parts."""

    def spell_rows(rows: Ints) -> list[str]:
        return list(map(spell, zip(*[part.spell(rows) for part in parts], strict=True)))

    spells_grid = any(part.spells_grid for part in parts)
    traits, fits = inherited(parts, cost), fits_of(parts)
    return Quantity(parts[0].shape, compute, spell_rows, traits, spells_grid, fits=fits)


def difference(first: Quantity, second: Quantity) -> Quantity:
    return elementwise(
        np.subtract, [first, second], lambda names: " - ".join(map(as_operand, names))
    )

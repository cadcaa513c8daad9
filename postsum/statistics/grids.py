"""Whether an axis of a grid is fine and wide enough for the posterior on it."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Floats

_FEWEST_POINTS = 5  # fewer are hypotheses
_FEWEST_WHOLE_POINTS = 20
_FEWEST_CARRYING = 2 * np.sqrt(np.pi)  # as under a normal whose SD is one step
_PILED = 0.1  # of the peak's mass, which a normal has 2.1 SDs out
_UNEVEN = 0.02  # of a step; less is rounding
_NATURAL_BOUNDS = np.array([0.0, 1.0])


class GridAxis(NamedTuple):
    """The distinct values of a column, and the mass at each."""

    points: Floats
    masses: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "GridAxis":
        points, places = np.unique(values, return_inverse=True)
        return cls(points, np.asarray(np.bincount(places, weights), float))

    @property
    def is_uneven(self) -> bool:
        return _is_uneven(self.points)

    @property
    def is_grid(self) -> bool:
        """Whether the points seem to stand for the values between and beyond them."""
        is_whole = np.all(self.points == np.rint(self.points))
        has_enough = len(self.points) >= (_FEWEST_WHOLE_POINTS if is_whole else _FEWEST_POINTS)
        if not (has_enough and np.isfinite(self.points).all()):
            return False
        return not self.is_uneven or (self.points[0] > 0 and not _is_uneven(np.log(self.points)))

    @property
    def is_coarse(self) -> bool:
        carrying = self.masses.sum() ** 2 / np.sum(self.masses**2)  # Kish's effective number
        return self.is_grid and bool(carrying < _FEWEST_CARRYING)

    @property
    def is_truncated(self) -> bool:
        """A flat axis is as the prior made it."""
        is_flat = np.allclose(self.masses, self.masses[0], atol=0)
        return self.is_grid and not is_flat and (self._is_cut(0, 1) or self._is_cut(-1, -2))

    def _is_cut(self, end: int, inner: int) -> bool:
        """An end that is within a step of 0 or 1 is a real bound."""
        steps_out = (_NATURAL_BOUNDS - self.points[end]) / (self.points[end] - self.points[inner])
        is_bound = np.any((steps_out > -_UNEVEN) & (steps_out < 1 + _UNEVEN))
        return bool(self.masses[end] > _PILED * self.masses.max() and not is_bound)


def _is_uneven(points: Floats) -> bool:
    steps = np.diff(points)
    return bool(len(steps) > 1 and np.ptp(steps) > _UNEVEN * steps.max())

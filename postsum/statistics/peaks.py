"""Whether draws are discrete, and whether they have separate peaks."""

from typing import NamedTuple

import numpy as np

from postsum.arrays import Bools, Floats, Ints, lazy, tie_edges
from postsum.statistics.continuum import Continuum, log_density
from postsum.statistics.sample import Sample

FEW_VALUES = 30  # so many can be listed, and need not lie on a curve
_MOST_DISCRETE_VALUES = 1000
_MOST_DISCRETE_COUNTS = 100  # whole numbers are discrete up to this many, however rarely they recur
_DRAWS_PER_DISCRETE_VALUE = 20

_MOST_STEPS = 128
_DRAWS_PER_STEP = 6
_WINDOW_STEPS = (1, 2, 4, 8, 16)
_CAUTION = 0.6  # standard errors, beyond those that the most extreme window strays
_GREAT_CAUTION = 1.8  # where one window alone must prove its height
_LARGEST_ERROR = 2.0  # past this the cube root of a mass is far from normal
_SHALLOWEST_VALLEY = 0.4  # in log density
MISSING_VALUE = 1.5  # times the least gap between values: a wider one skips a value


def is_discrete(sample: Sample) -> Bools:
    """Whether the draws take so few values that each one's share means something."""
    recurring = sample.size / _DRAWS_PER_DISCRETE_VALUE
    most = np.maximum(recurring, np.where(sample.is_whole, _MOST_DISCRETE_COUNTS, 1))
    return np.asarray(sample.distinct <= np.minimum(most, _MOST_DISCRETE_VALUES)) | sample.exact


def value_shares(sample: Sample, row: int) -> tuple[Floats, Floats]:
    """The distinct values of a row, and the share of each."""
    edges = tie_edges(sample.sorted[row])
    return sample.sorted[row, edges[:-1]], np.diff(sample.cumulative[row].take(edges))


def count_difference(larger: float, smaller: float) -> float:
    """In standard errors. The square root of a count has a variance of a quarter."""
    return float(np.sqrt(2 * larger) - np.sqrt(2 * smaller))


class _Windows(NamedTuple):
    """The log density over each stretch of so many steps of the ladder, and its standard error."""

    steps: int
    mass: float
    heights: Floats
    errors: Floats

    def bound(self, side: int, caution: float) -> Floats:
        """The upper bound of each height, or with a `side` of -1 the lower.

        The narrower the windows, the more there are to stray by chance (Dümbgen and Spokoiny
        2001). Their mass has a gamma distribution, whose cube root is nearly normal.
        """
        score = side * (caution + np.sqrt(-2 * np.log(self.mass)))
        root = 1 + self.errors * (score / 3 - self.errors / 9)
        margin = np.where(root > 0, abs(3 * np.log(root)), np.inf)
        return np.asarray(self.heights + side * np.maximum(margin, _SHALLOWEST_VALLEY / 2))


class Peaks:
    """The density over windows of equal mass, so that neither scale nor skew matters.

    Narrow windows see a small peak or a thin valley, and wide ones a shallow valley. Two peaks are
    separate if the lower bound of each is above the upper bound of a window between them.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.continuum = Continuum.of(sample)
        enough = _MOST_STEPS if sample.exact else int(sample.kish_size / _DRAWS_PER_STEP)
        self._steps = int(np.clip(enough, 3, _MOST_STEPS))

    @lazy
    def _windows(self) -> list[_Windows]:
        shares = np.tile(np.linspace(0, 1, self._steps + 1), (self.sample.rows, 1))
        ladder, variance = self.continuum.quantile(shares), self.continuum.variance_below(shares)
        windows = []
        for steps in (steps for steps in _WINDOW_STEPS if 3 * steps <= self._steps):
            mass = steps / self._steps
            heights = log_density(np.array(mass), ladder[:, steps:] - ladder[:, :-steps])
            # A window may hold no heavy draw by chance, so none counts as quieter than the average.
            own = np.maximum(variance[:, steps:] - variance[:, :-steps], mass * variance[:, -1:])
            errors = np.minimum(np.sqrt(own) / mass, _LARGEST_ERROR)
            windows.append(_Windows(steps, mass, heights, errors))
        return windows

    @lazy
    def valleys(self) -> dict[int, list[float]]:
        """For each row with separate peaks, the share of the draws below each valley."""
        return self.find_valleys(_CAUTION)

    def find_valleys(self, caution: float) -> dict[int, list[float]]:
        floors = [windows.bound(-1, caution) for windows in self._windows]
        ceilings = [windows.bound(1, caution) for windows in self._windows]
        is_split = self._depths(floors, ceilings, 0, self._steps).max(axis=(1, 2)) > 0
        found = {}
        for row in np.flatnonzero(is_split).tolist():
            if not self.sample.exact or _is_lattice(value_shares(self.sample, row)[0]):
                lows, highs = ([own[row, None] for own in side] for side in (floors, ceilings))
                steps = self._split(row, lows, highs, 0, self._steps)
                found[row] = [(step + 0.5) / self._steps for step in steps]
        return found

    def _depths(
        self, floors: list[Floats], ceilings: list[Floats], first: int, stop: int
    ) -> Floats:
        """`(row, width, start)`: how far a window lies below the peaks on both its sides.

        Only the steps from `first` to `stop` count.
        """
        rows, count = len(floors[0]), stop - first
        ending, starting = np.full((2, rows, count + 1), -np.inf)
        fitting = [(n, w.steps) for n, w in enumerate(self._windows) if w.steps <= count]
        for number, steps in fitting:
            floor = floors[number][:, first : stop - steps + 1]
            np.maximum(ending[:, steps:], floor, out=ending[:, steps:])
            np.maximum(starting[:, :-steps], floor, out=starting[:, :-steps])
        left = np.maximum.accumulate(ending, axis=1)
        right = np.maximum.accumulate(starting[:, ::-1], axis=1)[:, ::-1]
        depths = np.full((rows, len(self._windows), count + 1), -np.inf)
        for number, steps in fitting:
            ceiling = ceilings[number][:, first : stop - steps + 1]
            depths[:, number, :-steps] = np.minimum(left[:, :-steps], right[:, steps:]) - ceiling
        return depths

    def _split(
        self, row: int, floors: list[Floats], ceilings: list[Floats], first: int, stop: int
    ) -> list[int]:
        """The lowest step of the deepest valley, among those of the valleys on each side of it."""
        depths = self._depths(floors, ceilings, first, stop)[0]
        if not depths.max() > 0:
            return []
        number, start = divmod(int(depths.argmax()), depths.shape[1])
        start, steps = first + start, self._windows[number].steps
        lowest = start + int(self._windows[0].heights[row, start : start + steps].argmin())
        before = self._split(row, floors, ceilings, first, lowest)
        return [*before, lowest, *self._split(row, floors, ceilings, lowest + 1, stop)]

    def densest(self, rows: Ints, firsts: Floats, lasts: Floats) -> tuple[Floats, Floats]:
        """Between these shares, the middle of the window with the best lower bound; and that."""
        floors = np.hstack([windows.bound(-1, _GREAT_CAUTION)[rows] for windows in self._windows])
        starts = np.hstack([np.arange(w.heights.shape[1]) for w in self._windows]) / self._steps
        masses = np.hstack([np.full(w.heights.shape[1], w.steps) for w in self._windows])
        middles = starts + masses / self._steps / 2
        floors[(middles < firsts[:, None]) | (middles > lasts[:, None])] = -np.inf
        return middles[floors.argmax(axis=1)], floors.max(axis=1)

    def cuts(self, row: int) -> Floats:
        """For each valley of a row, the draw just before its widest gap or its rarest value."""
        values, shares = value_shares(self.sample, row)
        below = np.cumsum(shares)[:-1]
        sparseness = np.diff(values) / (shares[:-1] + shares[1:])
        cuts = []
        for valley in self.valleys[row]:
            distance = abs(below - valley)
            is_near = distance <= max(distance.min(), 1 / self._steps)
            cuts.append(values[np.where(is_near, sparseness, -1).argmax()])
        return np.unique(cuts)


def _is_lattice(values: Floats) -> bool:
    """A function of several axes of a grid is not: its values bunch, whatever the posterior."""
    gaps = np.diff(values)
    return bool(np.median(gaps) < MISSING_VALUE * gaps.min())

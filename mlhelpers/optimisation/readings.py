"""Reading a parameter's profile at a minimum that is not a plain bowl.

If it rises on both sides, the data determine the parameter. If it only levels off towards one end,
the parameter runs to that end. If it is exactly level over a stretch, the data cannot choose.
"""

import math
from typing import Final

import numpy as np

from .carried import keeping_pace
from .objective import Objective, Position
from .optimum import RUNNING, LowerGroundError, Trouble
from .ridges import rough_valley
from .tolerances import FIRST_RATION, LAST_LOG, LEVEL, NOISE_MARGIN
from .walk import Crossing, Walk

# A profile that climbs this far has left the level ground, beyond any doubt about convergence.
CLIMB: Final = 0.05
# A tail takes about as long to fall from 1e-3 to 1e-4 as from 1e-2 to 1e-3. A parabola
# that ends in level ground takes a third as long.
_TAIL_HEIGHTS: Final = (1e-2, 1e-3, 1e-4)
_TAIL_RATIO: Final = 0.5
# A higher step is a wall: inf, or the large number that some functions return in its place.
_HIGHEST_STEP: Final = 1e3
# These tests of shape need each crossing only to this share of its distance.
_ROUGHLY: Final = 0.03
# A ridge that has less than this left to gain is described from here, where it is still wide.
_SLIGHT_GAIN: Final = 0.02
# A tail that keeps less than this share of its gain at each doubling has a limit to be foretold.
_POWER_TAIL: Final = 0.75
# A parameter that level ground has moved this many of its own SEs is part of the trouble.
_MOVED: Final = 0.5


class Readings:
    """What is wrong with each parameter read so far, if anything, and the side to which it runs."""

    def __init__(self, objective: Objective, here: Position, home: np.ndarray) -> None:
        self.objective, self.here, self.home = objective, here, home
        self.level = LEVEL + NOISE_MARGIN * here.resolution
        self.troubles: dict[int, Trouble | None] = {}
        self.sides: dict[int, int] = {}
        self.lowest = here
        self.further: np.ndarray | None = None  # a point further out on a tail, if there is one
        self._walks: dict[int, Walk] = {}
        # By parameter and side, the height of an open end that another's walk has shown.
        self._open: dict[tuple[int, int], float] = {}
        self._carried: dict[int, int] = {}  # the side to which a runaway takes each other one
        self._moved: set[int] = set()  # along the level ground of an undetermined parameter

    def read(self, indices: list[int]) -> None:
        """Raises LowerGroundError if the minimum turns out not to be one, nor on a ridge."""
        for index in indices:
            with self.objective.rationed(FIRST_RATION):
                self._read(index)
        for index in indices:
            # On a known ridge, a parameter that does not run with it is left to its curvature.
            if index not in self.troubles and not self._carried:
                self._read(index)
        while unread := self._moved.difference(self.troubles):
            self._read(min(unread))
        for index, side in list(self._carried.items()):
            if self.sides.get(index) != side:
                self._read(index)
        if not self._carried and self.has_fallen:
            raise LowerGroundError(self.lowest)

    @property
    def has_fallen(self) -> bool:
        return self.lowest.value < self.here.value - 10 * self.level

    def left_to_gain(self) -> float:
        """What overflow keeps out of reach, by Aitken's rule on a tail that dies as a power."""
        for index in self._overflowing():
            if self.troubles.get(index) in RUNNING:
                quarter, half = (at.value - self.lowest.value for at in self._way_out(index))
                if 0 < half < _POWER_TAIL * (quarter - half):
                    return half * half / (quarter - 2 * half)
        return 0.0

    def _way_out(self, index: int) -> tuple[Position, Position]:
        """The points a quarter and a half of the way to where a parameter overflows."""
        walk, end = self._walks[index], self.lowest.point.item(index)
        return walk.at(end / 4), walk.at(end / 2)

    def _overflowing(self) -> list[int]:
        return [i for i in self.objective.bounded if abs(self.lowest.point[i]) > LAST_LOG]

    def _read(self, index: int) -> None:
        if index not in self._walks:
            self._walks[index] = Walk(self.objective, self.here, index, self.home, bowl=False)
        walk = self._walks[index]
        ends = {side: self._end(walk, side) for side in (-1, 1)}
        # A profile that ends far lower, yet was no real gain, has strayed among wrong digits.
        level = [side for side, end in ends.items() if end.is_open and -1 < end.rise < self.level]
        trouble: Trouble | None
        if len(level) == 1:
            trouble = self._with_one_level_end(walk, level[0], ends)
        else:
            trouble = Trouble.UNDETERMINED if level else self._with_no_level_end(walk, ends)
        self.troubles[index], self.sides[index] = trouble, level[0] if trouble in RUNNING else 0
        if trouble in RUNNING:
            self._carried |= ends[level[0]].carried
            if index in self._overflowing():  # there is no way on, so the way out must tell
                self._carried |= keeping_pace(*self._way_out(index), self.lowest, index)
                self._open = dict.fromkeys(self._carried.items(), 0.0) | self._open
            if self.further is None:
                self.further = walk.last_below(level[0], self.level)
        elif trouble is Trouble.UNDETERMINED:
            moves = np.ptp(walk.points_below(self.level), axis=0) / self.here.spreads
            self._moved.update(np.flatnonzero(moves > _MOVED).tolist())

    def _end(self, walk: Walk, side: int) -> Crossing:
        if (walk.index, side) in self._open:
            return Crossing(side * math.inf, self._open[walk.index, side])
        end = self._cross(walk, side, CLIMB + 10 * self.level)
        self._open.update(dict.fromkeys(end.carried.items(), end.rise))
        return end

    def _cross(self, walk: Walk, side: int, height: float) -> Crossing:
        found = walk.cross(side, height, _ROUGHLY)
        self.lowest = min(self.lowest, walk.lowest, key=lambda here: here.value)
        if self.has_fallen and self.lowest.value < self.here.value - _SLIGHT_GAIN:
            raise LowerGroundError(self.lowest)
        return found

    def _with_one_level_end(self, walk: Walk, side: int, ends: dict[int, Crossing]) -> Trouble:
        back, onward = ends[-side], ends[side]
        is_ridge = walk.index in self._carried or (
            onward.carried and onward.rise < -10 * self.level
        )
        if not (
            is_ridge
            or self._overflowing()
            or back.is_open
            or (back.rise > _TAIL_HEIGHTS[-1] and self._is_tail(walk, -side))
        ):
            return Trouble.BREAKS_DOWN if walk.broke_down else Trouble.UNDETERMINED
        end = self.objective.scales[walk.index].natural(side * math.inf)
        return Trouble.ON_BOUND if math.isfinite(end) else Trouble.RUNS_AWAY

    def _with_no_level_end(self, walk: Walk, ends: dict[int, Crossing]) -> Trouble | None:
        if any(end.is_open for end in ends.values()):
            return None
        # Real steps and kinks show on the parameter's own axis. A ridge does not.
        is_rough = rough_valley(self.objective, self.here, walk.index) is not None
        if is_rough and self._has_steps(walk, ends):
            return Trouble.KINK
        # A parabola is a tenth as wide at a hundredth of the height. A level floor is wider.
        low = [self._cross(walk, side, CLIMB / 100 + self.level).at for side in (-1, 1)]
        if low[1] - low[0] < (ends[1].at - ends[-1].at) / 2:
            return Trouble.ON_EDGE if min(end.rise for end in ends.values()) < self.level else None
        if not is_rough:
            return Trouble.UNDETERMINED
        # The median of an even sample is level over a gap that is small beside its interval.
        wide = [self._cross(walk, side, 2.0).at for side in (-1, 1)]
        is_narrow = low[1] - low[0] < (wide[1] - wide[0]) / 2 < math.inf
        return Trouble.KINK if is_narrow else Trouble.UNDETERMINED

    def _is_tail(self, walk: Walk, side: int) -> bool:
        above_noise = max(1.0, 3 * self.level / _TAIL_HEIGHTS[-1])
        far, middle, near = (walk.cross(side, above_noise * h, _ROUGHLY) for h in _TAIL_HEIGHTS)
        is_cliff = middle.rise < above_noise * _TAIL_HEIGHTS[-1]
        return not is_cliff and abs(near.at - middle.at) > _TAIL_RATIO * abs(middle.at - far.at)

    def _has_steps(self, walk: Walk, ends: dict[int, Crossing]) -> bool:
        """Whether a profile climbs by steps, as a change point's does at each observation."""
        margin = (ends[1].at - ends[-1].at) / 10
        feet = {side: end.at for side, end in ends.items() if end.rise < CLIMB / 2}
        return bool(feet) and all(
            CLIMB < walk.rise(foot + side * margin) < _HIGHEST_STEP
            and self.objective.on_axis(self.here.point, walk.index, foot) < self.here.value + 1
            for side, foot in feet.items()
        )

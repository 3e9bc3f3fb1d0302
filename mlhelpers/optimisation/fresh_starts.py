"""Where else to start a search: points spread evenly and without randomness."""

import math
from dataclasses import dataclass

import numpy as np

from .objective import Objective, Position
from .tolerances import NOISE_MARGIN


@dataclass(frozen=True)
class FreshStarts:
    """What is known so far, on the working scales, from which any number of starts follow."""

    objective: Objective
    home: np.ndarray
    units: np.ndarray  # each parameter's scale at home
    best: np.ndarray
    is_bowl: bool
    wells: dict[int, tuple[float, float]]  # the rims, for parameters that act as positions
    idle: np.ndarray  # which parameters have no effect at the best point

    def point(self, number: int) -> np.ndarray:
        shifts, kinds = _spread(number, 2 * len(self.best)).reshape(2, -1) * 2 - 1
        if self.idle.any():
            if number % 2 == 0:
                return self._revived(number // 2, shifts)
        elif self.wells and number % 4 != 3:
            return self._within_wells(number, shifts)
        elif not self.is_bowl and number % 4 == 3 and self.home.any():
            # A start that runs off is often too large or too small as a whole.
            return self.home * (0.01, 0.1, 10.0)[number // 4 % 3] * np.exp(shifts / 3)
        centre = self.best if number % 3 == 2 and self.is_bowl else self.home
        width = (1.0, 2.5, 0.4, 5.0, 0.15)[number % 5]
        # A parameter is rescaled, or shifted by its size. One at zero has only its unit.
        sizes = np.where(centre != 0, np.abs(centre), self.units)
        rescaled = (centre != 0) & (kinds < 0.5)
        point = np.where(rescaled, centre * np.exp(width * shifts), centre + width * sizes * shifts)
        bounded = self.objective.bounded
        point[bounded] = centre[bounded] + width * shifts[bounded]
        return point

    def _within_wells(self, number: int, shifts: np.ndarray) -> np.ndarray:
        best, point, wells = self.best, self.best.copy(), sorted(self.wells)
        if number == 0 and len(wells) > 1:
            point[wells] = best[wells[::-1]]  # two components may have changed places
            if self.objective(point) < math.inf:
                return point
        for i in wells:
            rim = self.wells[i][int(shifts[i] > 0)]
            point[i] = best[i] + shifts[i] ** 2 * (rim - best[i])
        return point

    def _revived(self, number: int, shifts: np.ndarray) -> np.ndarray:
        """The best point, with each parameter that has lost its effect put back in play.

        It goes home, or beside another like it, above all one that started where it did: a
        mixture's unused mean belongs near the mean that found the data.
        """
        scales, bounded = self.objective.scales, self.objective.bounded
        point = np.where(self.idle, self.home, self.best)
        if number % 4 < 2:  # a spread that had to cover both components is too wide to part them
            point[[i for i in bounded if not self.idle[i]]] -= 1.0
        for i in np.flatnonzero(self.idle):
            alike = [j for j in np.flatnonzero(~self.idle) if scales[j] == scales[i]]
            if twins := [j for j in alike if self.home[j] == self.home[i]]:
                point[i] = self.best[twins[number % len(twins)]]
            elif alike and number % 4 != 2 and i not in bounded:
                point[i] = self.best[alike[number % len(alike)]]
            size = 1.0 if i in bounded else abs(point[i]) or self.units[i]
            # Never a tiny shift: two means that coincide lie on a saddle too flat to leave.
            shift = math.copysign(1 + abs(shifts[i]), shifts[i]) / 2
            point[i] += (0.1, 0.3, 1.0, 0.02)[number % 4] * size * shift
        return point


def relabelled(objective: Objective, bowl: Position, positions: list[int]) -> Position | None:
    """The same bowl with a mixture's two components exchanged, if that is just as high."""
    exchange = np.eye(len(bowl.point))
    for i in objective.bounded:
        if i in objective.probabilities and i not in positions:
            exchange[i, i] = -1.0  # a weight of w becomes 1 - w
    exchange[positions] = exchange[positions[::-1]]
    point = exchange.dot(bowl.point)
    if abs((value := objective(point)) - bowl.value) > NOISE_MARGIN * bowl.resolution:
        return None
    return Position(point, value, exchange.dot(bowl.frame), bowl.noise)


def _spread(number: int, dimensions: int) -> np.ndarray:
    """The points of Roberts' sequence fill a unit cube evenly, however many are taken."""
    root = 2.0
    for _ in range(30):
        root = (1 + root) ** (1 / (dimensions + 1))
    return (0.5 + (number + 1) * 7 * root ** -np.arange(1.0, dimensions + 1)) % 1

"""The parameters that go with another as it runs away.

A ridge to infinity often narrows and curves so that it can be followed only with one particular
parameter held still. That one's profile then shows where the others are going.
"""

import math
from typing import Final

import numpy as np

from .objective import Objective, Position

# Moves are compared over the last two stretches in which the leader went this many times as far.
_STRETCH: Final = math.log(2.5)
# A parameter that is nearing a finite value keeps at most 0.4 of its pace over such a stretch.
_KEPT_PACE: Final = 0.7
# A move of fewer standard errors than this may be only the drift of a search on level ground.
_PINNED: Final = 2.0


def carried_along(objective: Objective, trail: list[Position], leader: int) -> dict[int, int]:
    """Which way each other parameter keeps moving, along an open end of the leader's profile."""
    places = [here.point.item(leader) for here in trail]
    if leader not in objective.bounded:
        gaps = [abs(place - places[0]) for place in places]
        unit = min((size for size in (abs(places[0]), *gaps) if size), default=1.0)
        places = [math.log1p(gap / unit) for gap in gaps]
    marks: list[int] = []
    for k in reversed(range(len(places))):
        if not marks or abs(places[k] - places[marks[-1]]) > _STRETCH:
            marks.append(k)
    if len(marks) < 3:
        return {}
    last, middle, first = marks[:3]
    ratio = abs((places[last] - places[middle]) / (places[middle] - places[first]))
    return keeping_pace(trail[first], trail[middle], trail[last], leader, ratio)


def keeping_pace(
    first: Position, middle: Position, last: Position, leader: int, ratio: float = 1.0
) -> dict[int, int]:
    """The same from three points. The leader's second stretch is `ratio` times its first."""
    if not middle.frame.size:
        return {}
    early, late = middle.point - first.point, last.point - middle.point
    is_pinned = np.minimum(np.abs(early), np.abs(late)) > _PINNED * np.array(middle.spreads)
    is_carried = is_pinned & (late / early > _KEPT_PACE * ratio)
    return {i: 1 if late[i] > 0 else -1 for i in np.flatnonzero(is_carried).tolist() if i != leader}

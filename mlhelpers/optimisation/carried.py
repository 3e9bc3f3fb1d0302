"""The parameters that go with another as it runs away.

A ridge to infinity often narrows and curves so that it can be followed only with one particular
parameter held still. That one's profile then shows where the others are going.
"""

import math
from typing import Final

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
    if len(marks) < 3 or not trail[0].frame.size:
        return {}
    last, middle, first = marks[:3]
    late, early = trail[last].point - trail[middle].point, trail[middle].point - trail[first].point
    paces = late / early * abs((places[middle] - places[first]) / (places[last] - places[middle]))
    return {
        i: 1 if late[i] > 0 else -1
        for i, error in enumerate(trail[middle].spreads)
        if i != leader
        and paces[i] > _KEPT_PACE
        and min(abs(late[i]), abs(early[i])) > _PINNED * error
    }

"""A glance along a parameter's axis, in two to six calls, for any sign that it needs a scan."""

import math
from typing import Final

from ..likelihood.scales import Between
from .objective import Objective, Position

# A look on a log scale stops at a factor of e^10, short of where functions lose their digits.
LOG_SPAN: Final = 10.0
# A dip shallower than this is not worth a search.
DIP: Final = 0.01
# A glance goes this many times as far as anything could lie, where a high plateau looks low.
_BEYOND: Final = 3.0
# If that leaves doubt, it looks this many SEs out.
_NEAR: Final = 10.0
# There a parabola has risen by 50, and the nll of a single count by 9.
LEAST_RISE: Final = 8.0
# A rise within this factor of the parabola's has not left it.
_PARABOLIC: Final = 1.25
# Rises that agree this closely, and are no parabola's, are those of a component that has left.
_SAME_PLATEAU: Final = 1e-6
# A sag this deep puts any second well so near that only a scan would show it.
_DEEP_SAG: Final = 0.4


def furthest(here: Position) -> float:
    """The features of a likelihood lie about √n standard errors apart, and the nll grows as n."""
    return max(400.0, 30 * math.sqrt(abs(here.value)))


def doubtful_steps(
    objective: Objective, here: Position, index: int, unit: float, *, in_bowl: bool = False
) -> list[float]:
    """Those of `-unit` and `unit` along which the nll does not steepen all the way out.

    `in_bowl` says that this is the foot of a bowl, and that `unit` is a standard error.
    """
    centre, near, far = here.point.item(index), _NEAR, _BEYOND * furthest(here)
    if index in objective.bounded:
        far = min(far, LOG_SPAN / unit)
        if len(here.point) > 1 and index in objective.probabilities:
            # A mixture's weight levels off only near 0 and 1.
            near, far, in_bowl = 0.6 * LOG_SPAN / unit, LOG_SPAN / unit, False
    down = objective.on_axis(here.point, index, centre - far * unit) - here.value
    up = objective.on_axis(here.point, index, centre + far * unit) - here.value
    if in_bowl and abs(up - down) < _SAME_PLATEAU * up and _PARABOLIC * up < far * far / 2:
        return [-unit, unit]
    doubtful = []
    for step, rise, other in ((-unit, down, up), (unit, up, down)):
        # Between steep walls there may be a second well, which would lower the wall on its side.
        has_walls = in_bowl and _PARABOLIC * far * far / 2 < rise <= other
        # Otherwise the bowl vouches for the near side of an nll that ends above its tangent there.
        if in_bowl and not has_walls and rise > far * near / 2:
            continue
        if not _looks_convex(objective, here, index, step, (near, far), rise, in_bowl, has_walls):
            doubtful.append(step)
    return doubtful


def _looks_convex(
    objective: Objective,
    here: Position,
    index: int,
    step: float,
    distances: tuple[float, float],
    far_rise: float,
    in_bowl: bool,
    has_walls: bool,
) -> bool:
    """Whether the nll steepens from near to far, on the working scale or the natural one."""
    centre, (near, far) = here.point.item(index), distances
    least = LEAST_RISE if in_bowl else DIP
    if far_rise < least or near > 0.7 * far:
        return far_rise >= least
    near_rise = objective.on_axis(here.point, index, centre + near * step) - here.value
    if near_rise < least:
        return False
    sag = 1 - math.sqrt(2 * near_rise) / near if has_walls else 0.0
    if sag > _DEEP_SAG:
        return False
    if sag > near / min(far, furthest(here)):
        far = near / sag  # where a quartic with this sag below its parabola has its second well
        far_rise = objective.on_axis(here.point, index, centre + far * step) - here.value
    if math.inf in (near_rise, far_rise) or _steepens(near, far, near_rise, far_rise):
        return True
    # A mixture is convex in its weight, so a probability is judged on the logit scale alone.
    start, *ends = (objective.scales[index].natural(centre + t * step) for t in (0, near, far))
    near, far = (abs(end - start) for end in ends)
    return index not in objective.probabilities and _steepens(near, far, near_rise, far_rise)


def may_be_threshold(objective: Objective, index: int) -> bool:
    """Bounds that keep a threshold within the data also hide the plateaus that would show it."""
    return isinstance(objective.scales[index], Between) and index not in objective.probabilities


def _steepens(near: float, far: float, near_rise: float, far_rise: float) -> bool:
    return (far_rise - near_rise) / (far - near or math.inf) >= 0.9 * near_rise / (near or math.inf)

"""Setting out: find each parameter's scale, and leap along any axis that is far from its best.

From a naive start, the nll along a log-scale parameter or the intercept of a log link is a line
plus an exponential. Quasi-Newton steps crawl along that, but one trial gives its lowest point.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from .curvature import exact_curvature, first_guesses, measure_axis
from .objective import Objective, Position, identity
from .tolerances import LONGEST_LOG_STEP

# A leap must expect to gain this much, and this share of what the leaps before it gained, both
# times K². With more parameters, more of one axis's slope is really the others'.
_WORTH_A_LEAP: Final = 2.0
_SHARE_OF_GAINS: Final = 1e-3
# A curvature that changes by less than this share on the way is a parabola's.
_PARABOLIC: Final = 0.05
# Where the exponential only dies away, a leap goes until this share of the curvature is left.
_LEAST_CURVATURE: Final = 1e-3
_LARGEST_EXPONENT: Final = 700.0
# A gain that was foretold this well, in the log-likelihood and as a share, was no accident.
_EXACT: Final = 1e-5


class Outset(NamedTuple):
    """A position with a fresh frame, and the slopes along it if making the frame gave them."""

    position: Position
    slopes: np.ndarray | None


class _Landing(NamedTuple):
    position: Position
    curvature: float  # to expect there, as a multiple of that at the take-off
    is_lowest: bool = False  # the nll fell by just what the leap's model of it said


def set_out(objective: Objective, point: np.ndarray, value: float, *, leap: bool = False) -> Outset:
    """An outset from which all the parameters may move. It stays at `point` unless it may leap."""
    count = len(point)
    here = Position(point, value, identity(count))
    if objective.has_derivatives and (exact := exact_curvature(objective, here)):
        return Outset(Position(point, value, exact.frame), exact.slopes)
    frame, slopes, outdated = np.zeros((count, count)), [], 0
    for i, guess in enumerate(first_guesses(objective, point)):
        frame[i, i], slope, is_convex = measure_axis(objective, here, i, guess)
        slopes.append(slope)
        least_gain = count * count * max(_WORTH_A_LEAP, _SHARE_OF_GAINS * (value - here.value))
        is_share = i in objective.probabilities
        if is_share and count == 1:
            least_gain = 0.0  # with no other parameter, this leap is often the whole search
        if leap and is_convex and least_gain < slope * slope / 2 < math.inf:
            leapt = is_share and _leap_as_share(objective, here, i, frame.item(i, i), slope)
            here, curvature, has_arrived = leapt or _leap(objective, here, frame[:, i], slope)
            frame[i, i] /= math.sqrt(curvature)
            if has_arrived and count == 1:
                return Outset(here.framed(frame), np.zeros(1))
            outdated = i + 1
    if outdated:
        slopes[:outdated] = objective.slopes(here.framed(frame[:, :outdated])).tolist()
    # Gentle slopes are lost in the error of the long steps that measured them.
    are_usable = outdated == count or 1 < math.hypot(*slopes) < math.inf
    return Outset(here.framed(frame), np.array(slopes) if are_usable else None)


def _leap(objective: Objective, here: Position, axis: np.ndarray, slope: float) -> _Landing:
    """The lowest point found along an axis one SE long.

    At x SEs downhill, the nll is taken to change by ``(exp(k x) - 1 - k x) / k**2 - steepness x``.
    """
    downhill, steepness = (axis if slope < 0 else -axis), abs(slope)
    longest = objective.longest_multiple(downhill)
    distance = min(steepness, longest)
    while (value := objective(point := here.point + distance * downhill)) == math.inf:
        if (distance := distance / 10) < 1:
            return _Landing(here, 1.0)
    best = _Landing(here.moved(point, value) if value < here.value else here, 1.0)
    excess = (value - here.value + steepness * distance) / (distance * distance / 2)
    if not 0 < excess < math.inf:
        return best
    rate = _exponent(excess) / distance
    if abs(rate * steepness) < _PARABOLIC:
        return best
    lowest = min(math.log(max(1 + rate * steepness, _LEAST_CURVATURE)) / rate, longest)
    if lowest != distance:
        value = objective(point := here.point + lowest * downhill)
    if value <= best.position.value:
        return _Landing(here.moved(point, value), math.exp(min(rate * lowest, _LARGEST_EXPONENT)))
    return best


def _leap_as_share(
    objective: Objective, here: Position, index: int, length: float, slope: float
) -> _Landing | None:
    """Newton's step on a logit scale, taken straight on the natural one: exact for a binomial."""
    scale, start = objective.scales[index], here.point.item(index)
    before = scale.natural(start)
    after = before - slope * length * before * (1 - before)
    end = scale.working(after)
    if not abs(end - start) < LONGEST_LOG_STEP:
        return None
    point = here.point.copy()
    point[index] = end
    if not (value := objective(point)) < here.value:
        return None
    trials = 1 / (length * length * before * (1 - before))
    gain = trials * (after * (end - start) + math.log((1 - after) / (1 - before)))
    is_binomial = abs(here.value - value - gain) < _EXACT * min(gain, 1.0)
    curvature = after * (1 - after) / (before * (1 - before))
    return _Landing(here.moved(point, value), curvature, is_binomial)


def _exponent(excess: float) -> float:
    """The y at which ``exp(y) - 1 - y`` is `excess` times ``y**2 / 2``, by Newton's method."""
    y = 3 * math.log(excess)
    for _ in range(20):
        if abs(y := min(y, _LARGEST_EXPONENT)) < 1e-3:
            break
        growth = math.expm1(y)
        error = math.log(2 * (growth - y) / y / y) - math.log(excess)
        y -= error / (growth / (growth - y) - 2 / y)
        if abs(error) < 1e-4:
            break
    return y

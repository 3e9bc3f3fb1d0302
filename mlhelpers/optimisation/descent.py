"""Going downhill: quasi-Newton steps, or Newton's own where the derivatives are exact."""

import math
from collections.abc import Callable
from typing import Final

import numpy as np
from scipy.linalg.blas import ddot, dger

from .curvature import exact_curvature
from .noise import is_real_gain
from .objective import Objective, Position
from .tolerances import BOTTOMLESS, CONVERGED, LARGE_NLL, NOISE_MARGIN

# Armijo's rule: a step must deliver this share of what its slope promises.
_SUFFICIENT_SHARE: Final = 1e-4
# A step that delivers less than this share went well past the lowest point of its line.
_OVERSHOT: Final = 0.38
# A gain this large shows that the maximum is still far off, so bold steps are worth a call.
_FAR_GAIN: Final = 2.0
# After a gain this small the search is near a maximum, or out on a tail.
_LATE_GAIN: Final = 0.05
# On a tail, functions that lose their digits start to do so at about this gain.
_TAIL_GAIN: Final = 1e-4
# A curvature this many times more or less than expected would leave the frame no digits.
_MOST_SURPRISE: Final = 1e10
# From this near the maximum, 6e-4 SE, the curvature gives the SEs to four digits.
_CLOSE_ENOUGH: Final = 2e-7
# A small sample's bowl is lopsided, so it is approached until only this share of that is left.
_SMALL_SAMPLE_SHARE: Final = 0.25
# What is left to gain is judged from how the gains shrink, which is right only within this factor.
_PREDICTION_MARGIN: Final = 4.0
_FASTEST_SHRINKING: Final = 0.01


def descend(
    objective: Objective,
    here: Position,
    path: list[Position],
    *,
    enough: float = CONVERGED,
    last_gain: float = math.inf,
    slopes: np.ndarray | None = None,
    until: Callable[[Position], bool] | None = None,
) -> Position:
    """Step downhill until less than `enough` is left to gain, appending each point to `path`.

    `last_gain` is that of the step that led here: after a small one, a large one is checked.
    `slopes` are those along the frame, if they are already known. It stops early at a point of
    which `until` is true.
    """
    if not (count := here.frame.shape[1]):
        return here
    if slopes is None:
        here, slopes = _survey(objective, here)
    if ddot(slopes, slopes) < 2 * enough:
        return here
    near = close_enough(objective, here) / _PREDICTION_MARGIN
    for _ in range(20 + 6 * count):
        steepness = ddot(slopes, slopes)
        least = max(enough, NOISE_MARGIN * here.resolution)
        if not 2 * least <= steepness < math.inf:
            break
        step = here.frame.dot(-slopes)
        length, point, value = line_search(objective, here, step, -steepness)
        if not length:
            break
        gain = here.value - value
        if _is_suspect(gain, last_gain) and not is_real_gain(objective, here, point, value):
            break
        # Gains that shrink this fast leave too little to be worth another set of slopes.
        left = gain * max(gain / last_gain, _FASTEST_SHRINKING) if 0 < last_gain < math.inf else 1
        aim = max(near * min(max(abs(value) / LARGE_NLL, _SMALL_SAMPLE_SHARE), 1.0), least)
        is_done = length == 1 and left < min(aim, gain / 10)
        here, last_gain = Position(point, value, here.frame, here.noise), gain
        path.append(here)
        if value < BOTTOMLESS or gain < least / 10 or is_done or (until and until(here)):
            break
        if objective.has_derivatives:
            here, slopes = _survey(objective, here)
        else:
            frame, slopes = learn(here.frame, length, slopes, objective.slopes(here), gain)
            here = Position(point, value, frame, here.noise)
    return here


def close_enough(objective: Objective, here: Position) -> float:
    """The gain that may be left where the curvature is measured.

    A last Newton step corrects the estimates, but the SEs are those of the point before it.
    With more parameters, less of what is left lies along any one of them.
    """
    share = 1 if objective.has_derivatives else min(here.frame.shape[1], 5) ** 2
    return max(share * _CLOSE_ENOUGH, NOISE_MARGIN * here.resolution)


def _is_suspect(gain: float, last_gain: float) -> bool:
    """Near a maximum the gains die away. If they revive, the cause may be rounding noise."""
    return (last_gain < _LATE_GAIN and gain > 5 * last_gain) or last_gain / 2 < gain < _TAIL_GAIN


def _survey(objective: Objective, here: Position) -> tuple[Position, np.ndarray]:
    if objective.has_derivatives and (exact := exact_curvature(objective, here)):
        return here.framed(exact.frame), exact.slopes
    return here, objective.slopes(here)


def final_step(objective: Objective, here: Position, slopes: np.ndarray) -> Position:
    """Take a Newton step too small to need a line search, unless it does harm."""
    if ddot(slopes, slopes) < here.resolution:
        return here
    step = here.frame.dot(-slopes)
    if objective.longest_multiple(step) < 1:
        return here
    point = here.point + step
    value = objective(point)
    most_gain = NOISE_MARGIN * here.resolution + 5 * close_enough(objective, here)
    harmless = here.value - most_gain < value <= here.value + here.resolution
    return here.moved(point, value) if harmless else here


def learn(
    frame: np.ndarray, length: float, before: np.ndarray, after: np.ndarray, gain: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Correct the frame by how the slopes changed; return it with its new slopes.

    The step was `length` times the slopes `before` it, downhill. This is the BFGS update, applied
    to a square root of the inverse Hessian (Brodlie, Gourlay and Greenstadt 1973), so that the next
    differences are taken along well-scaled directions. A descent also gives the step's `gain`,
    which says more about the curvature.
    """
    steepness, remaining = ddot(before, before), ddot(before, after)
    curvature = (steepness - remaining) / (length * steepness or math.inf)
    if not 1 / _MOST_SURPRISE < curvature < _MOST_SURPRISE:
        return frame, after
    if gain > _LATE_GAIN:
        # That is the mean curvature of the step. A cubic through both ends gives it at the new one.
        trend = (6 * gain / length - 3 * (steepness + remaining)) / (steepness - remaining)
        curvature *= min(max(1 + trend, 0.5), 2.0)
    # Far from the maximum the curvature falls in every direction, which BFGS is slow to learn.
    is_far = gain > 0 and length * length * steepness > 1 and curvature < 1
    factor = min(curvature**-0.5, 3.0) if is_far else 1.0
    weight = factor / (steepness - remaining)
    correction = (curvature**-0.5 / steepness - weight) * before + weight * after
    widened = factor * frame if is_far else frame
    # BLAS's rank-one update, widened + step × correction, is one call where NumPy makes three.
    frame = dger(1.0, frame.dot(before), correction, a=widened)
    return frame, (factor * after if is_far else after) + remaining * correction


def line_search(
    objective: Objective, here: Position, step: np.ndarray, slope: float
) -> tuple[float, np.ndarray, float]:
    """How many times to take `step`, with the point and its nll. Zero if no multiple helps."""
    longest = objective.longest_multiple(step)
    length = first = min(1.0, longest)
    while True:
        point = here.point + (step if length == 1 else length * step)
        value = objective(point)
        promised = -slope * length
        if here.value - value > _SUFFICIENT_SHARE * promised:
            break
        if promised < here.resolution or length < 1e-30 * first:
            return 0.0, here.point, here.value
        to_vertex = promised / (2 * (value - here.value + promised))
        length *= min(max(to_vertex, 0.2 if length == first else 0.1), 0.5)
    # On a parabola the best step gains half of what its slope promises.
    gain = here.value - value
    share = gain / promised
    if share < _OVERSHOT and len(step) > 1 and gain > _TAIL_GAIN:
        vertex = length / (2 * (1 - share))
        nearer = here.point + vertex * step
        if (better := objective(nearer)) < value:
            return vertex, nearer, better
    if length < first:
        return length, point, value

    # More means go further, but only much more when near the maximum, so as not to race along a
    # tail into rounding noise.
    while share > (0.66 if gain > _FAR_GAIN else 0.75) and length < longest and value > BOTTOMLESS:
        longer = min(length * (4 if share > 0.875 else 2), longest)
        beyond = here.point + longer * step
        further = objective(beyond)
        if not further < value:
            break
        rate = (value - further) / (longer - length)
        share = 0.5 + 0.5 * rate * length / (here.value - value)
        length, point, gain, value = longer, beyond, value - further, further
    return length, point, value

"""The covariance, as the inverse of the observed information, for the parameters that have one."""

import math
from typing import Final

import numpy as np

from .curvature import CHECK_STEPS, along_axes, curvature_step, measure, skew_of_bowl
from .descent import final_step
from .local import minimise, reach_from
from .objective import Objective, Position
from .optimum import Trouble
from .profile_points import split_frame
from .tolerances import LEVEL, NOISE_MARGIN
from .walk import Walk

# A sharply curved valley is a parabola only close up, and a noisy one only from afar.
_STEP_FACTORS: Final = (1.0, 0.2, 0.04, 0.01, 10.0)
# An SE is withheld if freeing a kinked parameter takes this share off its profile's rise.
_TIED_SHARE: Final = 0.1
# A variance that changes by this factor along a tail depends on where the search happened to stop.
_UNSTEADY: Final = 1.5


def natural_covariance(objective: Objective, here: Position) -> np.ndarray:
    directions = here.frame.T
    if objective.rescaled:
        directions = directions * objective.stretch(here.point)
    return directions.T.dot(directions)


def smooth_part(objective: Objective, axes: Position, indices: list[int]) -> Position | None:
    """The bowl that these parameters make with the others held still, if they make one."""
    here = axes.framed(axes.frame[:, indices])
    if not indices:
        return here
    reach = reach_from(objective, axes, axes.spreads)
    for factor in _STEP_FACTORS:
        step = factor * curvature_step(here)
        if step**2 < 300 * here.resolution:
            continue
        for _ in range(4):
            curvature = measure(objective, here, reach, step)
            if curvature is None:
                break
            here = here.framed(curvature.frame)
            if curvature.expected_gain > min(step**2 / 100, LEVEL + NOISE_MARGIN * here.noise):
                here = final_step(objective, here, curvature.slopes)
            elif curvature.trusted:
                if skew_of_bowl(objective, here, curvature, CHECK_STEPS / 2 * step) is not None:
                    return final_step(objective, here, curvature.slopes)
                break
    return None


def covariance_of(
    objective: Objective,
    axes: Position,
    home: np.ndarray,
    troubles: dict[int, Trouble],
    further: np.ndarray | None,
) -> tuple[np.ndarray, Position]:
    """The covariance, NaN for troubled parameters, and the bowl it came from.

    Adds to `troubles` any parameter that proves to have no usable curvature, or one that is
    not the same `further` along a tail.
    """
    count = len(axes.point)
    moving = [i for i in range(count) if i not in troubles]
    bowl = smooth_part(objective, axes, moving)
    doubtful = [] if bowl is not None else moving
    if bowl is None:
        moving, bowl = [], axes.framed(axes.frame[:, :0])
    # Two parameters on one ridge still have a determined combination, whose uncertainty passes
    # to the rest. So hold still only as many as it takes to remove each ridge.
    on_ridges = [i for i, t in troubles.items() if t in (Trouble.RUNS_AWAY, Trouble.UNDETERMINED)]
    on_ridges += [i for i, t in troubles.items() if t is Trouble.ON_BOUND and on_ridges]
    for i in doubtful + (on_ridges if len(troubles) < count else []):
        larger = smooth_part(objective, axes, [i]) and smooth_part(objective, axes, [*moving, i])
        if larger is not None:
            moving, bowl = [*moving, i], larger
        elif i not in troubles:
            troubles[i] = Trouble.UNRELIABLE
    if {Trouble.KINK, Trouble.ON_EDGE, Trouble.UNRELIABLE} & set(troubles.values()):
        for i in moving:
            if i not in troubles and _is_tied(objective, axes, bowl, i, home):
                troubles[i] = Trouble.UNRELIABLE
    covariance = natural_covariance(objective, bowl)
    if further is not None and len(troubles) < count:
        there = along_axes(objective, axes.moved(further, objective(further)))
        if again := smooth_part(objective, there, moving):
            ratios = natural_covariance(objective, again).diagonal() / covariance.diagonal()
            for i in moving:
                if i not in troubles and not 1 / _UNSTEADY < ratios[i] < _UNSTEADY:
                    troubles[i] = Trouble.UNRELIABLE
    covariance[list(troubles), :] = covariance[:, list(troubles)] = math.nan
    return covariance, bowl


def _is_tied(
    objective: Objective, axes: Position, bowl: Position, index: int, home: np.ndarray
) -> bool:
    """Whether the parameter's profile is much wider than it looks with the kinks held still."""
    direction, others = split_frame(bowl.frame, index)
    walk = Walk(objective, axes, index, home, bowl=False)
    held = free = 0.0
    for point in (bowl.point + 1.5 * direction, bowl.point - 1.5 * direction):
        if (value := objective(point)) == math.inf:
            return True
        held += (
            minimise(objective, Position(point, value, others), home).position.value - bowl.value
        )
        free += walk.rise(float(point[index]))
    return free < (1 - _TIED_SHARE) * held

"""The whole search: go downhill from the start, look further, and say what was found."""

import math
from typing import Final

import numpy as np

from ..likelihood.floating_point import quietly
from ..likelihood.function import Likelihood
from .bottomless import describe_bottomless, is_bottomless
from .diagnosis import describe_bowl, describe_unfinished, diagnose
from .exploration import Exploration
from .local import Ending, Minimum, minimise
from .nearby import similar_bowl
from .noise import retreat
from .objective import Objective, Position
from .optimum import LowerGroundError, Optimum, Trouble, Valley
from .outset import set_out
from .tolerances import BETTER

# How often a profile may lead to lower ground before the search is called unfinished.
_MOST_RESTARTS: Final = 8
# A diagnosis may take this many calls times (K + 6)²: several times what the hardest needs.
_CALLS_ALLOWED: Final = 2000
# Far along a tail, rounding noise can pass for rough ground. A threshold has an estimate.
_FINITE: Final = (None, Trouble.KINK, Trouble.UNRELIABLE)


def search(
    likelihood: Likelihood, *, near: Optimum | None = None, look_further: bool = True
) -> Optimum:
    """Maximise a likelihood from the values of its parameters.

    `near` is the optimum of a similar likelihood in the same parameters, such as the fit that a
    bootstrap sample came from: its curvature saves steps, and the result may have no covariance.
    """
    objective = Objective(likelihood)
    with quietly():
        point, value = start_of(objective)
        if not len(point):
            return describe_bowl(objective, Position(point, value, np.eye(0)), point)
        if near is not None and near.is_bowl:
            here, slopes = Position(point, value, near.position.frame), None
            is_quicker = not (look_further or objective.has_derivatives)
            if is_quicker and (optimum := similar_bowl(objective, here)):
                return optimum
        else:
            here, slopes = set_out(objective, point, value, leap=True)
        minimum = minimise(objective, here, slopes=slopes)
        minimum.path.insert(0, here.moved(point, value))
        derivatives = likelihood.derivatives
        if not look_further or (derivatives is not None and derivatives.single_peak):
            return conclude(objective, minimum, point)
        exploration = Exploration(objective, minimum, point)
        exploration.run()
        optimum = conclude(objective, exploration.best, point)
        if len(exploration.found) > 1:
            optimum.rivals = exploration.rivals()
        optimum.met_spike = exploration.met_spike
        optimum.near_plateau = exploration.survey.near_plateau
        for i, valley in exploration.survey.valleys.items():
            is_rough = valley is not Valley.SMOOTH
            if optimum.is_bowl or (is_rough and optimum.troubles.get(i) in _FINITE):
                optimum.valleys[i] = valley
        return optimum


def conclude(objective: Objective, minimum: Minimum, home: np.ndarray) -> Optimum:
    """Describe a minimum, moving on from it if that turns up lower ground."""
    if minimum.ending is Ending.BOWL:
        return _verdict(objective, minimum, home)
    objective = objective.forgiving()
    with objective.rationed(_CALLS_ALLOWED):
        return _verdict(objective, minimum, home)
    return describe_unfinished(objective, minimum.position, home)


def _verdict(objective: Objective, minimum: Minimum, home: np.ndarray) -> Optimum:
    for _ in range(_MOST_RESTARTS):
        if minimum.ending is Ending.BOWL:
            describe = describe_unfinished if minimum.position.noise > BETTER else describe_bowl
            optimum = describe(objective, minimum.position, home)
            optimum.skew = minimum.skew
            return optimum
        if is_bottomless(objective, minimum):
            return describe_bottomless(objective, minimum, home)
        here = minimum.position
        if here.noise > BETTER:  # the last gain may have been only noise that looked smooth
            here = retreat(objective, minimum.path).framed(here.frame)
        try:
            return diagnose(objective, here, home)
        except LowerGroundError as lower:
            here = set_out(objective, lower.position.point, lower.position.value).position
            onward = minimise(objective, here, home, wary=True)
            minimum = onward._replace(path=minimum.path + onward.path)
    return describe_unfinished(objective, minimum.position, home)


def start_of(objective: Objective) -> tuple[np.ndarray, float]:
    """The start on the working scales, moved just inside any bound that it lies on."""
    value, point = objective.likelihood.value_at_start(), objective.start
    if math.inf not in map(abs, point.tolist()):
        return point, value
    values = objective.likelihood.parameters.free_values
    on_bounds = np.flatnonzero(np.isinf(point)).tolist()
    for share in (1e-2, 1e-4, 1e-7, 1e-10, 1e-13):
        for i in on_bounds:
            scale = objective.scales[i]
            gap = share * min(scale.upper - scale.lower, max(abs(values[i]), 1.0))
            point[i] = scale.working(values[i] + (gap if values[i] == scale.lower else -gap))
        if (inside := objective(point)) < value + 1:
            break
    if inside == math.inf:
        where = objective.likelihood.parameters.describe(values)
        raise ValueError(
            f"The start ({where}) is on a bound, and the negative log-likelihood is not finite "
            "just inside it. Choose a start between the bounds."
        )
    return point, inside

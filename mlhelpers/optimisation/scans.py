"""Scanning the nll along each parameter's axis, for signs of another maximum."""

import math
from typing import Final, NamedTuple

import numpy as np

from .glance import DIP, LEAST_RISE, LOG_SPAN, furthest
from .objective import Objective, Position

# A scan has reached a plateau once it is within this share of the height at which it ends.
_PLATEAU_SHARE: Final = 0.03
# The last stride of a scan makes 0.4 of the rise along a straight line, and less under a logarithm.
_SLACK_SHARE: Final = 0.25

Dip = tuple[float, np.ndarray]  # the nll and the point, where a scan falls again


class Scan(NamedTuple):
    """What lies along one axis."""

    dips: list[Dip]
    # Where the nll levels off on both sides, the stretch between: the parameter is a position,
    # such as a mixture's mean, and other maxima are likely with it elsewhere in that stretch.
    well: tuple[float, float] | None
    least_rise: float  # a few standard errors out, on the flatter side; inf if both steepen
    gives_way: bool  # it rises ever more slowly on both sides, as with heavy-tailed errors


def scan_axis(
    objective: Objective, here: Position, index: int, steps: list[float], *, finely: bool = False
) -> Scan:
    """Look along an axis in multiples of each of `steps`, which are about a standard error."""
    distances = scan_distances(here)
    if finely:
        distances = [*range(2, 120, 2), *np.geomspace(120, 10 * furthest(here), 40).tolist()]
    dips, rims, least_rise, slackening = [], [], math.inf, 0
    for step in steps:
        offsets = _offsets(objective, index, step, distances)
        points = here.point[None].repeat(len(offsets), axis=0)
        points[:, index] += offsets
        values = objective.each(points)
        least_rise = min(least_rise, abs(values[0] - here.value))
        dips += dips_among(here, points, values)
        if index in objective.bounded and DIP < values[-1] - here.value < LEAST_RISE:
            dips.append((values[-1], points[-1]))  # so low a plateau may hold a maximum of its own
        margin = _PLATEAU_SHARE * abs(values[-1] - here.value)
        level = [abs(value - values[-1]) <= margin for value in values]
        if len(level) > 1 and all(level[-2:]):
            rim = max((k + 1 for k, is_level in enumerate(level) if not is_level), default=0)
            rims.append(float(points[rim, index]))
        if len(values) > 1:
            slackening += values[-1] - values[-2] < _SLACK_SHARE * (values[-1] - here.value)
    well = (rims[0], rims[1]) if len(rims) == 2 else None
    return Scan(dips, well, least_rise, gives_way=slackening == 2 and well is None)


def scan_around(objective: Objective, here: Position, index: int, centre: float) -> list[Dip]:
    """Look across ordinary values of a parameter that is pressed against a bound."""
    points = here.point[None].repeat(13, axis=0)
    points[:, index] = centre + np.sign(centre - here.point[index]) * np.arange(-6, 7)
    return dips_among(here, points, objective.each(points))


def scan_distances(here: Position) -> list[float]:
    last = furthest(here)
    return [3 * last ** (k / 12) for k in range(13)]


def dips_among(here: Position, points: np.ndarray, values: list[float]) -> list[Dip]:
    dips, rim = [], here.value
    for value, after, point in zip(values, [*values[1:], math.inf], points, strict=True):
        if value < rim - DIP and value <= after:
            dips.append((value, point))
            rim = value
        rim = max(rim, value)
    return dips


def _offsets(objective: Objective, index: int, step: float, distances: list[float]) -> list[float]:
    offsets = [step * distance for distance in distances]
    if index in objective.bounded and abs(offsets[-1]) > LOG_SPAN:
        # Two points at the end show whether the nll has levelled off.
        offsets = [offset for offset in offsets if abs(offset) < 0.7 * LOG_SPAN]
        offsets += [math.copysign(end * LOG_SPAN, step) for end in (0.8, 1.0)]
    return offsets

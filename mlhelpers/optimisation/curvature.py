"""Measuring curvature, with each step fitted to the function and not to the units."""

import math
from operator import truediv
from typing import Final, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from .objective import Objective, Position, identity
from .tolerances import CURVATURE_STEP, LONGEST_LOG_STEP

# A second difference this many times the noise is good to 0.1%.
_ABOVE_NOISE: Final = 1e3
# A second difference within this factor of its target will do.
_LEEWAY: Final = 30.0
# One measurement stretches a direction by at most 1000, since less curvature may be rounding.
_LEAST_CURVATURE: Final = 1e-6
# Past this many parameters, cross terms take one call and not two. SEs keep four digits.
_MOST_TWO_SIDED: Final = 8
# Differences are trusted if no direction is this much flatter than they were scaled for.
_WELL_SEPARATED: Final = 0.05
# A direction must not shrink to nothing, which would hold its parameter still.
_SHORTEST: Final = 1e-150
# An exact Hessian, scaled to a unit diagonal, loses its sixth digit at this eigenvalue.
_WELL_CONDITIONED: Final = 1e-10
# Curvature is checked this many steps out, and must hold to 2%: the SEs are then good to 1%.
CHECK_STEPS: Final = 8.0
_CHECK_TOLERANCE: Final = 0.02


class Difference(NamedTuple):
    """The rise in the nll at `size` times a direction, each way."""

    size: float
    ahead: float
    behind: float

    @property
    def bend(self) -> float:
        return abs(self.ahead + self.behind)


class Axis(NamedTuple):
    """One parameter's standard error with the others held still, and the slope over that length."""

    length: float
    slope: float  # NaN where the ground is flat, straight or walled, and the length only a guess
    is_convex: bool


class Curvature(NamedTuple):
    """A frame in which the Hessian is the identity (up to signs), and the slopes along it."""

    frame: np.ndarray
    slopes: np.ndarray
    trusted: bool  # positive definite, and measured along well-separated directions
    downhill: np.ndarray | None = None  # a step of negative curvature, if there is one

    @property
    def expected_gain(self) -> float:
        return blas.ddot(self.slopes, self.slopes) / 2


def curvature_step(here: Position) -> float:
    return max(CURVATURE_STEP, math.sqrt(_ABOVE_NOISE * _LEEWAY * here.resolution))


def calibrate(
    objective: Objective,
    here: Position,
    direction: np.ndarray,
    window: tuple[float, float],
    longest: float,
) -> Difference:
    """Scale `direction`, by at most `longest`, until its second difference is in the window."""
    size, too_short, too_long = min(1.0, longest), 0.0, math.inf
    for _ in range(40):
        step = direction if size == 1 else size * direction
        ahead = objective(here.point + step) - here.value
        behind = objective(here.point - step) - here.value
        found, bend = Difference(size, ahead, behind), abs(ahead + behind)
        if bend > window[1]:
            too_long = size
        elif bend >= window[0] or size >= longest:
            break
        elif min(ahead, behind) < -1 - abs(here.value) / 10:
            break  # a long straight slope
        else:
            too_short = size
        if too_long < 1.2 * too_short:
            break  # a wall
        factor = math.sqrt(math.sqrt(window[0] * window[1]) / bend) if bend else math.inf
        size = min(size * min(max(factor, 1e-3), 100.0), longest)
        if not too_short * 1.1 < size < too_long / 1.1 and too_short and too_long < math.inf:
            size = math.sqrt(too_short * too_long)
    return found


def first_guesses(objective: Objective, point: np.ndarray) -> list[float]:
    """A small step for each parameter, for want of any knowledge of its scale."""
    guesses = [1e-3 * (abs(u) or 1.0) for u in point.tolist()]
    for i in objective.bounded:
        guesses[i] = 1e-3
    return guesses


def along_axes(objective: Objective, here: Position) -> Position:
    """A fresh frame, of each moving parameter's standard error with the others held still."""
    moving, guesses = here.moving.tolist(), first_guesses(objective, here.point)
    frame = np.zeros((len(here.point), len(moving)))
    for column, i in enumerate(moving):
        frame[i, column] = measure_axis(objective, here, i, guesses[i]).length
    return here.framed(frame)


def measure_axis(objective: Objective, here: Position, index: int, guess: float) -> Axis:
    least = _ABOVE_NOISE * here.resolution
    step = np.zeros(len(here.point))
    step[index] = guess
    longest = LONGEST_LOG_STEP / guess if index in objective.bounded else 1e18
    size, ahead, behind = calibrate(objective, here, step, (least, max(0.1, 1e4 * least)), longest)
    bend, fall = abs(ahead + behind), -min(ahead, behind)
    if least <= bend < math.inf:
        length = max(guess * size / math.sqrt(bend), _SHORTEST)
        return Axis(length, (ahead - behind) / (2 * guess * size) * length, ahead + behind > 0)
    length = guess * size / math.sqrt(fall) if bend < least < fall else guess / CURVATURE_STEP
    return Axis(max(length, _SHORTEST), math.nan, False)


def measure(
    objective: Objective, here: Position, reach: list[float], step: float, *, is_even: bool = False
) -> Curvature | None:
    """The Hessian by central differences along the frame. None if a wall is in the way.

    No step moves a parameter by more than its `reach`: along a ridge a step would otherwise
    grow until rounding error passed for curvature. Cross terms take half the calls if the bowl
    `is_even`, or has many parameters.
    """
    window = (step**2 / _LEEWAY, step**2 * _LEEWAY)
    directions, count = step * here.frame.T, here.frame.shape[1]
    one_sided = is_even or count > _MOST_TWO_SIDED
    found, sizes, slopes, hessian = [], [], [], np.zeros((count, count))
    for i, direction in enumerate(directions.tolist()):
        longest = 1 / (max(map(abs, map(truediv, direction, reach))) or _SHORTEST)
        multiple, ahead, behind = own = calibrate(objective, here, directions[i], window, longest)
        if not math.isfinite(bend := ahead + behind):
            return None
        size = math.sqrt(max(abs(bend), window[0]))
        found.append(own)
        sizes.append(size)
        slopes.append((ahead - behind) / 2 / size)
        if multiple != 1:
            directions[i] *= multiple
        if count == 1 and bend >= window[0] and max(map(abs, direction)) * multiple > _SHORTEST:
            return Curvature(directions.T / size, np.array(slopes), True)  # nothing to uncorrelate
        hessian[i, i] = bend / size / size
        if i:
            terms = _cross_terms(objective, here, directions, found, i, one_sided)
            if not math.isfinite(sum(terms)):
                return None
            hessian[i, :i] = [terms[j] / size / sizes[j] for j in range(i)]
    curvature = _whiten(
        directions.T / sizes, np.array(slopes), hessian, _LEAST_CURVATURE, _WELL_SEPARATED
    )
    moved = [row for row in curvature.frame.tolist() if max(map(abs, row)) > _SHORTEST]
    return curvature if len(moved) == count else None


def _cross_terms(
    objective: Objective,
    here: Position,
    steps: np.ndarray,
    found: list[Difference],
    last: int,
    one_sided: bool,
) -> list[float]:
    """The mixed differences of one step with each step before it."""
    both, own = steps[last] + steps[:last], found[last]
    pairs = zip(objective.each(here.point + both), found, strict=False)
    terms = [value - here.value - own.ahead - other.ahead for value, other in pairs]
    if one_sided:
        return terms
    triples = zip(terms, objective.each(here.point - both), found, strict=False)
    return [
        (term + value - here.value - own.behind - other.behind) / 2
        for term, value, other in triples
    ]


def exact_curvature(objective: Objective, here: Position) -> Curvature | None:
    """The same from the model's own derivatives. None where they overflow or vanish."""
    gradient, hessian = objective.gradient_and_hessian(here.point)
    axes = identity(len(gradient))
    if here.frame.shape[1] < len(gradient):
        moving = here.moving
        axes, gradient, hessian = axes[:, moving], gradient[moving], hessian[np.ix_(moving, moving)]
    sizes = np.sqrt(np.abs(hessian.diagonal()))
    if not (math.isfinite(hessian.sum() + gradient.sum()) and sizes.min() > 1e-150):
        return None
    scaled = _scaled(axes, gradient, hessian, sizes)
    found = _whiten(*scaled, _WELL_CONDITIONED / 100, _WELL_CONDITIONED)
    if found.trusted or found.downhill is not None:
        return found
    # Powers of an uncentred year look collinear until they are measured again in the new frame.
    gradient, hessian = objective.derivatives_along(here.point, found.frame)
    if not (math.isfinite(hessian.sum()) and hessian.diagonal().min() > _WELL_CONDITIONED):
        return found
    sizes = np.sqrt(hessian.diagonal())
    again = _whiten(
        *_scaled(found.frame, gradient, hessian, sizes), _LEAST_CURVATURE, _WELL_SEPARATED
    )
    return again if again.trusted else found


def _scaled(
    directions: np.ndarray, slopes: np.ndarray, hessian: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return directions / sizes, slopes / sizes, hessian / sizes / sizes[:, None]


def _whiten(
    directions: np.ndarray,
    slopes: np.ndarray,
    hessian: np.ndarray,
    least: float,
    least_trusted: float,
) -> Curvature:
    """From the lower triangle of a Hessian that has been scaled to a unit diagonal."""
    # LAPACK itself, since NumPy's wrapper costs more than a small matrix does.
    eigenvalues, vectors, _ = lapack.dsyevd(hessian, lower=True)
    smallest = eigenvalues.item(0)
    sizes = eigenvalues if smallest > least else np.maximum(np.abs(eigenvalues), least)
    change = vectors / np.sqrt(sizes)
    frame = directions.dot(change)
    downhill = frame[:, 0] if smallest < -100 * least else None
    return Curvature(frame, slopes.dot(change), smallest > least_trusted, downhill)


def skew_of_bowl(
    objective: Objective, here: Position, curvature: Curvature, distance: float
) -> float | None:
    """The most that the curvature changes over one SE, as a share of itself.

    None unless the measured parabola still holds at this many SEs, in each direction. It does not
    at a kink, on a ridge, on a tail that only flattens, or in noise.
    """
    bend = distance**2 / 2
    allowed = _CHECK_TOLERANCE * bend + 3 * here.resolution
    steps = distance * curvature.frame.T
    largest = 0.0
    for i, value in enumerate(objective.each(here.point + steps)):
        departure = abs(value - here.value - curvature.slopes.item(i) * distance - bend)
        largest = max(largest, departure)
        if departure > allowed:
            # A lopsided bowl is still a bowl: the other side cancels the cubic term.
            both = value + objective(here.point - steps[i]) - 2 * here.value
            if not (abs(both / 2 - bend) < allowed and bend / 2 < value - here.value < 2 * bend):
                return None
    return 3 * largest / (bend * distance)


def skew_of_exact_bowl(
    objective: Objective, here: Position, curvature: Curvature, distance: float
) -> float | None:
    """The same in two calls: an exact Hessian shows ridges itself, which leaves only tails.

    Newton's steps soon level every direction but a tail's, so what slope is left points along it.
    """
    # Unequal weights, so as not to cancel a tail that two directions share equally.
    weights = np.sqrt(np.arange(2, len(curvature.slopes) + 2))
    mix = np.column_stack([-curvature.slopes if curvature.slopes.any() else -weights, weights])
    mix /= np.abs(mix).max(axis=0)
    mix /= np.linalg.norm(mix, axis=0)
    probes = Curvature(curvature.frame @ mix, curvature.slopes @ mix, curvature.trusted)
    return skew_of_bowl(objective, here, probes, distance)

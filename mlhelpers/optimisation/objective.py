"""The function that the search minimises: the nll on the working scales."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..likelihood.function import Likelihood
from ..likelihood.scales import Scale, Wide, scale_for
from .tolerances import LONGEST_LOG_STEP, ROUNDING, SLOPE_STEP


@dataclass(slots=True, eq=False)
class Position:
    """A point of the search, and what is known about the ground there.

    The columns of `frame` are the directions in which the search may move, each about one
    standard error long and uncorrelated with the others: so ``frame @ frame.T`` estimates the
    covariance. A parameter is held still by giving it a row of zeros.

    Positions are shared, so make a new one and never change one. Freezing them costs too much.
    """

    point: np.ndarray
    value: float
    frame: np.ndarray
    noise: float = 0.0

    @property
    def resolution(self) -> float:
        """The smallest change in the nll that means anything here."""
        rounding = ROUNDING * (abs(self.value) + 10)
        return rounding if rounding > self.noise else self.noise

    @property
    def moving(self) -> np.ndarray:
        """The indices of the parameters that are not held still."""
        return np.flatnonzero(self.frame.any(axis=1))

    @property
    def spreads(self) -> list[float]:
        """The furthest that any direction of the frame moves each parameter."""
        return [max(map(abs, row)) for row in self.frame.tolist()]

    @property
    def graininess(self) -> float:
        """The noise from rounding the parameters themselves: a last digit, in standard errors."""
        moving = self.moving
        spread = np.array(self.spreads)[moving]
        return float((np.spacing(np.abs(self.point[moving])) / spread).max())

    def moved(self, point: np.ndarray, value: float) -> "Position":
        return Position(point, value, self.frame, self.noise)

    def framed(self, frame: np.ndarray) -> "Position":
        return Position(self.point, self.value, frame, self.noise)

    def blurred(self, noise: float) -> "Position":
        return Position(self.point, self.value, self.frame, noise)


@lru_cache(maxsize=8)
def identity(size: int) -> np.ndarray:
    """The frame of the parameters' own axes. It is shared, so it is read-only."""
    axes = np.eye(size)
    axes.flags.writeable = False
    return axes


class _Scales(NamedTuple):
    each: list[Scale]
    bounded: list[int]  # those on a log or a logit scale
    unbounded: list[int]
    probabilities: list[int]
    rescaled: list[int]  # those whose working value is not always the natural one
    to_natural: Sequence[tuple[int, Callable[[float], float]]]


@lru_cache(maxsize=32)
def _scales(lower: tuple[float, ...], upper: tuple[float, ...], free: tuple[int, ...]) -> _Scales:
    each = [scale_for(lower[i], upper[i]) for i in free]
    bounded = [i for i, scale in enumerate(each) if type(scale) not in (Scale, Wide)]
    unbounded = [i for i, scale in enumerate(each) if type(scale) in (Scale, Wide)]
    rescaled = [i for i, scale in enumerate(each) if type(scale) is not Scale]
    probabilities = [i for i, scale in enumerate(each) if (scale.lower, scale.upper) == (0, 1)]
    to_natural = [(i, each[i].natural) for i in rescaled]
    return _Scales(each, bounded, unbounded, probabilities, rescaled, to_natural)


class OutOfCallsError(Exception):
    """The search has used all the calls that it was allowed."""


class Objective:
    """The nll at a point on the working scales, or inf wherever it is not finite."""

    def __init__(self, likelihood: Likelihood, *, forgiving: bool = False) -> None:
        self.likelihood = likelihood
        given = likelihood.parameters
        scales = _scales(given.lower, given.upper, given.free)
        (
            self.scales,
            self.bounded,
            self.unbounded,
            self.probabilities,
            self.rescaled,
            self._to_natural,
        ) = scales
        self.has_derivatives = likelihood.derivatives is not None
        self.last_nan: list[float] | None = None
        self._nll = likelihood.__call__  # Python calls a method faster than an object
        self._forgiving = forgiving
        self.most_calls = math.inf

    @property
    def start(self) -> np.ndarray:
        """The start values on the working scales, where one that lies on a bound is infinite."""
        return self.working(self.likelihood.parameters.free_values)

    def forgiving(self) -> "Objective":
        """The same function for far-flung probes, where an exception just means 'not here'."""
        return Objective(self.likelihood, forgiving=True)

    @contextmanager
    def rationed(self, calls: int) -> Iterator[None]:
        """Abandon the block, with no error, if it takes over this many calls times (K + 6)²."""
        outer, own = self.most_calls, self.likelihood.calls + calls * (len(self.scales) + 6) ** 2
        self.most_calls = min(outer, own)
        try:
            yield
        except OutOfCallsError:
            if outer < own:
                raise
        finally:
            self.most_calls = outer

    def __call__(self, point: np.ndarray) -> float:
        return self._evaluate(point.tolist())

    def each(self, points: np.ndarray) -> list[float]:
        if self.likelihood.calls > self.most_calls:
            raise OutOfCallsError
        return list(map(self._evaluate, points.tolist()))

    def on_axis(self, point: np.ndarray, index: int, place: float) -> float:
        """The nll with one parameter moved to `place`."""
        values = point.tolist()
        values[index] = place
        return self._evaluate(values)

    def _evaluate(self, values: list[float]) -> float:
        for i, natural in self._to_natural:
            values[i] = natural(values[i])
        try:
            value = self._nll(values)
        except Exception:
            if self._forgiving:
                return math.inf
            raise
        if math.isfinite(value):
            return value
        if value != math.inf:
            self.last_nan = values
        return math.inf

    def broke_down(self, inside: np.ndarray) -> bool:
        """Whether the last NaN (or -inf) came of rounding or overflow, not an invalid value.

        A probability that rounds to 1 gives 0 × log(0). NumPy reports the log(0) as a division.
        """

        def failures(values: list[float]) -> float:
            kinds: list[str] = []
            with np.errstate(all="call", invalid="ignore", call=lambda kind, _: kinds.append(kind)):
                value = self.likelihood(values)
            return len(kinds) if value != -math.inf else math.inf

        if self.last_nan is None:
            return False
        return failures(self.last_nan) > failures(self.natural(inside))

    def natural(self, point: np.ndarray) -> list[float]:
        values: list[float] = point.tolist()
        for i, natural in self._to_natural:
            values[i] = natural(values[i])
        return values

    def working(self, values: Sequence[float]) -> np.ndarray:
        point = np.array(values, float)
        for i in self.rescaled:
            point[i] = self.scales[i].working(values[i])
        return point

    def stretch(self, point: np.ndarray) -> np.ndarray:
        """How fast each natural value changes with its working value."""
        slopes = [1.0] * len(point)
        for i in self.rescaled:
            slopes[i] = self.scales[i].slope(point.item(i))
        return np.array(slopes)

    def longest_multiple(self, step: np.ndarray) -> float:
        """How many times `step` may be taken in one move."""
        largest = 0.0
        for i in self.bounded:
            largest = max(largest, abs(step.item(i)))
        return LONGEST_LOG_STEP / largest if largest else math.inf

    def slopes(self, here: Position) -> np.ndarray:
        """The slope of the nll along each direction of the frame."""
        if self.has_derivatives:
            slopes = self.gradient(here.point).dot(here.frame)
            if math.isfinite(slopes.sum()):
                return slopes
        step = max(SLOPE_STEP, 3 * math.sqrt(here.resolution))
        ahead = self.each(here.point + step * here.frame.T)
        # The frame's curvature is about 1, which adds half a step to a forward difference.
        found = [(value - here.value) / step - step / 2 for value in ahead]
        if math.inf in ahead:
            for i in np.flatnonzero(np.isinf(ahead)):
                behind = self(here.point - step * here.frame[:, i])
                # Against a wall, only a slope that leads away from it is of use.
                found[i] = max((here.value - behind) / step, 0.0)
        return np.array(found)

    def gradient(self, point: np.ndarray) -> np.ndarray:
        derivatives, parameters = self.likelihood.derivatives, self.likelihood.parameters
        assert derivatives is not None
        gradient = derivatives.gradient(parameters.complete(self.natural(point)))
        if len(gradient) > len(point):
            gradient = gradient[list(parameters.free)]
        return gradient * self.stretch(point) if self.rescaled else gradient

    def gradient_and_hessian(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        derivatives, parameters = self.likelihood.derivatives, self.likelihood.parameters
        assert derivatives is not None
        gradient = self.gradient(point)
        hessian = derivatives.hessian(parameters.complete(self.natural(point)))
        if len(hessian) > len(point):
            hessian = hessian[np.ix_(parameters.free, parameters.free)]
        if self.rescaled:
            stretch = self.stretch(point)
            hessian = hessian * stretch * stretch[:, None]
            for i in self.rescaled:
                hessian[i, i] += gradient[i] * self.scales[i].bend(point[i])
        return gradient, hessian

    def derivatives_along(
        self, point: np.ndarray, frame: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        derivatives, parameters = self.likelihood.derivatives, self.likelihood.parameters
        assert derivatives is not None
        directions = np.zeros((len(parameters.names), frame.shape[1]))
        directions[list(parameters.free)] = frame * self.stretch(point)[:, None]
        slopes, hessian = derivatives.along(parameters.complete(self.natural(point)), directions)
        for i in self.rescaled:
            bend = self.gradient(point)[i] * self.scales[i].bend(point[i])
            hessian = hessian + bend * np.outer(frame[i], frame[i])
        return slopes, hessian

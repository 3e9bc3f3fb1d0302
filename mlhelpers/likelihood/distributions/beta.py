"""Proportions that are measured, not counted."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, gammaln

from .arguments import POSITIVE, PROPORTION, Array, largest, smallest
from .base import Distribution
from .chance import Chance
from .special import (
    HALF,
    LARGEST_EVERYDAY_SHAPE,
    LOG_ROOT_TWO_PI,
    binomial_drop,
    binomial_peak,
    stirling_error,
)
from .speed import BLOCK, in_blocks, remembered
from .tails import log_beta_tails

_ENDS, _BOTH = np.array([0.0, 1.0]), np.ones(2)


class Beta(Distribution):
    """A proportion such as plant cover, with variance ``mu * (1 - mu) / (phi + 1)``.

    Exactly 0 and exactly 1 are impossible.

    Parameters
    ----------
    mu : array_like
        The mean, strictly between 0 and 1.
    phi : array_like
        The precision, above 0. The usual shapes are ``mu * phi`` and ``(1 - mu) * phi``.

    Examples
    --------
    >>> import mlhelpers as ml
    >>> ml.Beta(mu=0.5, phi=4.0).pdf([0.25, 0.5]).round(3)
    array([1.125, 1.5  ])
    """

    support = "numbers strictly between 0 and 1"
    lowest, highest = np.float64(0), np.float64(1)

    def __init__(self, mu: ArrayLike, phi: ArrayLike) -> None:
        super().__init__()
        self.mu = self._parameter("mu", mu, PROPORTION)
        self.phi = self._parameter("phi", phi, POSITIVE)

    def _usual_shapes(self) -> tuple[Array, Array]:
        return self.mu * self.phi, (1 - self.mu) * self.phi

    def _quick_logpdf(self, y: Array) -> Array | None:
        is_large = largest(self.phi) > LARGEST_EVERYDAY_SHAPE
        if is_large and y.size > BLOCK:
            return None
        if not is_large:
            a, b = self._usual_shapes()
            logp = (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - gammaln(a) - gammaln(b)
            logp += gammaln(self.phi)
        elif (logp := _narrow_logpdf(y, self.mu, self.phi)) is None:
            return None
        return logp if largest(logp) < np.inf else None

    def _logpdf(self, y: Array) -> Array:
        return in_blocks(_beta_logpdf, y, self.mu, self.phi)

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        return log_beta_tails(*self._usual_shapes(), Chance.from_probability(y))

    def _quantile(self, q: Array) -> Array:
        return betaincinv(*self._usual_shapes(), q)

    def _mean(self) -> Array:
        return self.mu

    def _variance(self) -> Array:
        return self.mu * (1 - self.mu) / (self.phi + 1)

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        return self._inside(rng.beta(*self._usual_shapes(), size))


@remembered
def _signed_parts(y: Array) -> tuple[Array, Array]:
    """y and y - 1 along a last axis, and the part of a narrow log-density that is theirs alone."""
    return np.stack([y, y - 1], axis=-1), -LOG_ROOT_TWO_PI - 0.5 * (np.log(y) + np.log1p(-y))


def _narrow_logpdf(y: Array, mu: Array, phi: Array) -> Array | None:
    """The same as `_beta_logpdf`, or None if a shape is in danger of underflow."""
    mu, (parts, own) = mu[..., None], _signed_parts(y)
    shapes = np.abs(mu - _ENDS) * (phi[..., None] if phi.ndim else phi)
    if (least := smallest(shapes)) < 1:
        return None
    gaps = mu - parts[..., :1]
    drops = (shapes - HALF) * np.log1p(gaps / parts) + stirling_error(shapes, least)
    return own + (0.5 * np.log(phi) + stirling_error(phi)) - drops.dot(_BOTH)


def _beta_logpdf(y: Array, mu: Array, phi: Array) -> Array:
    # Up to a simple factor, this is the binomial probability of a successes and b failures.
    a, b, chance = mu * phi, (1 - mu) * phi, Chance.from_probability(y)
    factor = np.log(phi) + np.log(mu) + np.log1p(-mu) - chance.log_p - chance.log_q
    return binomial_peak(a, b) - binomial_drop(a, b, phi * (mu - y), *chance) + factor

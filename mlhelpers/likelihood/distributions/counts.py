"""Counts with no upper limit: the Poisson and the negative binomial."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from .arguments import NON_NEGATIVE, POSITIVE_OR_INFINITE, Array, largest, smallest
from .chance import Chance
from .discrete import CountDistribution
from .special import (
    AS_GOOD_AS_INFINITE,
    LARGEST_EVERYDAY_SHAPE,
    LOG_FACTORIAL,
    everyday_counts,
    log_peak,
    log_ratio,
    poisson_logp,
    rising_correction,
    weighted,
)
from .speed import BLOCK, in_blocks
from .tails import log_beta_tails, log_gamma_tails

_EVERY_COUNT = np.arange(len(LOG_FACTORIAL), dtype=float)
_STEPS = np.maximum(_EVERY_COUNT - 1, 0)


class Poisson(CountDistribution):
    """Counts of independent events. The variance equals the mean.

    Parameters
    ----------
    mu : array_like
        The mean, 0 or more.

    Examples
    --------
    >>> import mlhelpers as ml
    >>> ml.Poisson(mu=2.0).pdf([0, 1, 2]).round(3)
    array([0.135, 0.271, 0.271])
    """

    def __init__(self, mu: ArrayLike) -> None:
        super().__init__()
        self.mu = self._parameter("mu", mu, NON_NEGATIVE)

    def _quick_logpdf(self, y: Array) -> Array | None:
        if (counts := everyday_counts(y)) is None:
            is_quicker = y.size <= BLOCK and self._surely_possible(y)
            return _unguarded_logp(y, self.mu) if is_quicker else None
        return y * np.log(self.mu) - self.mu - LOG_FACTORIAL[counts]

    def _logpdf(self, y: Array) -> Array:
        return in_blocks(poisson_logp, y, self.mu)

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        return log_gamma_tails(y + 1, self.mu, np.log(self.mu))[::-1]

    def _mean(self) -> Array:
        return self.mu

    def _variance(self) -> Array:
        return self.mu

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        return rng.poisson(self.mu, size)


class NegativeBinomial(CountDistribution):
    """Clumped counts, with variance ``mu + mu**2 / theta``.

    Parameters
    ----------
    mu : array_like
        The mean, 0 or more.
    theta : array_like
        Above 0; also called k, or size. Small values mean strong clumping, and infinity gives
        the Poisson.

    Examples
    --------
    >>> import mlhelpers as ml
    >>> ml.NegativeBinomial(mu=2.0, theta=[0.5, 5.0, float("inf")]).pdf(0).round(3)
    array([0.447, 0.186, 0.135])
    """

    def __init__(self, mu: ArrayLike, theta: ArrayLike) -> None:
        super().__init__()
        self.mu = self._parameter("mu", mu, NON_NEGATIVE)
        self.theta = self._parameter("theta", theta, POSITIVE_OR_INFINITE)

    def _quick_logpdf(self, y: Array) -> Array | None:
        mu, theta = self.mu, self.theta
        if (counts := everyday_counts(y)) is None:
            return None
        if largest(theta) <= LARGEST_EVERYDAY_SHAPE:
            # For long data, it is quicker to work out each possible count once.
            tabulate = theta.ndim == 0 and y.size > len(LOG_FACTORIAL)
            rising = gammaln(_EVERY_COUNT + theta)[counts] if tabulate else gammaln(y + theta)
            ways = rising - gammaln(theta) - LOG_FACTORIAL[counts]
            return ways - y * np.log1p(theta / mu) - theta * np.log1p(mu / theta)
        if theta.ndim or not y.size:
            return None
        # Γ(y + θ) / (Γ(θ) θ^y) is the product of 1 + k / θ for k below y, and tends to 1.
        rising = np.log1p(_STEPS[: int(largest(counts)) + 1] / theta).cumsum()[counts]
        return rising - LOG_FACTORIAL[counts] + y * np.log(mu) - (y + theta) * np.log1p(mu / theta)

    def _logpdf(self, y: Array) -> Array:
        return in_blocks(_negative_binomial_logp, y, self.mu, self.theta)

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        mu, theta = self.mu, self.theta
        is_poisson = theta >= AS_GOOD_AS_INFINITE * (1 + y + mu)
        theta = np.where(is_poisson, 1.0, theta)
        lower, upper = log_beta_tails(theta, y + 1, Chance.from_odds(theta, mu))
        if not np.any(is_poisson):
            return lower, upper
        limit = Poisson(mu)._log_tails(y)
        return np.where(is_poisson, limit[0], lower), np.where(is_poisson, limit[1], upper)

    def _mean(self) -> Array:
        return self.mu

    def _variance(self) -> Array:
        return self.mu * (1 + self.mu / self.theta)

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        # A Poisson whose mean varies from one draw to the next as a gamma.
        theta = np.minimum(self.theta, AS_GOOD_AS_INFINITE)
        return rng.poisson(self.mu * (rng.standard_gamma(theta, size) / theta), size)


def _unguarded_logp(y: Array, mu: Array) -> Array | None:
    """`poisson_logp`, but -inf or None for a count of 0 or a mean that dwarfs it."""
    gap = y - mu
    drop = y * np.log1p(gap / mu) - gap
    return log_peak(y) - drop if smallest(drop) > -np.inf else None


def _negative_binomial_logp(y: Array, mu: Array, theta: Array) -> Array:
    gap = y - mu
    shift = log_ratio(mu + theta, y + theta, -gap)
    # log(y / mu) + shift, written so that the two do not cancel when theta is small.
    excess = np.abs(gap) / (theta + np.maximum(y, mu)) * (theta / np.minimum(y, mu))
    odds = np.copysign(np.log1p(excess), gap)
    if not largest(excess) < np.inf:
        odds = np.where(excess < np.inf, odds, log_ratio(y, mu, gap) + shift)
    logp = log_peak(y) + rising_correction(theta, y) - weighted(y, odds) - theta * shift
    if largest(theta) < np.inf:
        return logp
    return np.where(theta == np.inf, poisson_logp(y, mu), logp)

"""Successes out of a known number of trials, when the chance of success varies."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from .arguments import COUNT, POSITIVE_OR_INFINITE, TINIEST, Array, largest, smallest
from .chance import Chance
from .special import (
    AS_GOOD_AS_INFINITE,
    HALF,
    LARGEST_EVERYDAY_SHAPE,
    binomial_drop,
    binomial_peak,
    everyday_log_choose,
    rising_correction,
    stirling_error,
)
from .speed import BLOCK, in_blocks, remembered
from .trials import Trials, binomial_logp

# The cdf has no closed form, and adding up more terms than this takes too long.
MOST_TRIALS_SUMMED = 1_000_000

_SIGNS = np.array([1.0, 1.0, -1.0])


class BetaBinomial(Trials):
    """A binomial whose chance of success varies from one group of trials to the next.

    The variance is the binomial's times ``(theta + n) / (theta + 1)``.

    Parameters
    ----------
    n : array_like
        The number of trials: a whole number, 0 or more.
    p : array_like
        The mean probability of success, from 0 to 1.
    theta : array_like
        Above 0. Small values mean that groups differ greatly, and infinity gives the binomial.
        The correlation between two trials of a group is ``1 / (theta + 1)``.
    logit : array_like
        The log-odds of `p`, in its place.

    Examples
    --------
    >>> import mlhelpers as ml
    >>> ml.BetaBinomial(n=3, p=0.5, theta=2.0).pdf([0, 1, 2, 3]).round(3)
    array([0.25, 0.25, 0.25, 0.25])
    """

    def __init__(
        self,
        n: ArrayLike,
        p: ArrayLike | None = None,
        theta: ArrayLike | None = None,
        *,
        logit: ArrayLike | None = None,
    ) -> None:
        super().__init__()
        if theta is None:
            raise TypeError("BetaBinomial needs theta, as in BetaBinomial(n, p, theta).")
        self.n = self.highest = self._parameter("n", n, COUNT)
        self._set_chance(p, logit)
        self.theta = self._parameter("theta", theta, POSITIVE_OR_INFINITE)

    def _quick_logpdf(self, y: Array) -> Array | None:
        n, theta = self.n, self.theta
        if largest(theta) > LARGEST_EVERYDAY_SHAPE:
            return _by_stirling(y, n, self.p, self._q, theta) if y.size <= BLOCK else None
        if (logp := everyday_log_choose(n, y)) is None:
            return None
        a, b = theta * self.p, theta * self._q
        logp = logp + (gammaln(y + a) - gammaln(a))
        logp += gammaln(n - y + b) - gammaln(b)
        logp -= gammaln(n + theta) - gammaln(theta)
        return logp

    def _logpdf(self, y: Array) -> Array:
        to_chance, given = self._as_given
        return in_blocks(
            lambda y, n, p, theta: _logp(y, n - y, to_chance(p), theta),
            y,
            self.n,
            given,
            self.theta,
        )

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        most = np.max(self.n, where=np.isfinite(self.n), initial=0)
        if most > MOST_TRIALS_SUMMED:
            raise ValueError(
                f"The beta-binomial's cdf is limited to {MOST_TRIALS_SUMMED:,} trials, "
                f"but n is {most:,.0f}."
            )
        shape = np.broadcast_shapes(y.shape, self._shape)
        y = np.broadcast_to(np.nan_to_num(y), shape)
        lower = upper = np.full(shape, -np.inf)
        stride = max(1, BLOCK // max(1, math.prod(self._shape)))
        for start in range(0, int(most) + 1, stride):
            counts = np.arange(start, min(start + stride, most + 1))
            logp = self.logpdf(counts.reshape((-1,) + (1,) * len(shape)))
            at_or_below = np.clip(y - start + 1, 0, len(counts)).astype(np.intp)
            lower = np.logaddexp(lower, _log_sum_of_first(at_or_below, logp))
            upper = np.logaddexp(upper, _log_sum_of_first(len(counts) - at_or_below, logp[::-1]))
        return lower, upper

    def _variance(self) -> Array:
        return super()._variance() * (1 + (self.n - 1) / (self.theta + 1))

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        p, q, *_ = self._chance()
        theta = np.minimum(self.theta, AS_GOOD_AS_INFINITE)
        varied = rng.beta(np.maximum(theta * p, TINIEST), np.maximum(theta * q, TINIEST), size)
        return rng.binomial(self.n.astype(np.int64), np.where(p * q == 0, p, varied), size)


def _log_sum_of_first(how_many: Array, logp: Array) -> Array:
    none = np.full_like(logp[:1], -np.inf)
    running = np.logaddexp.accumulate(np.concatenate([none, logp]))
    return np.take_along_axis(running, how_many[None], axis=0)[0]


@remembered
def _counts(n: Array, y: Array) -> tuple[Array, Array] | None:
    """The successes, failures and trials along a last axis, and the ways to arrange them."""
    ways = everyday_log_choose(n, y)
    return None if ways is None else (np.stack(np.broadcast_arrays(y, n - y, n), axis=-1), ways)


def _by_stirling(y: Array, n: Array, p: Array, q: Array, theta: Array) -> Array | None:
    """From three ratios Γ(x + k) / Γ(x), less the terms that cancel. None if an x is small."""
    if (counts := _counts(n, y)) is None:
        return None
    k, ways = counts
    shares = np.empty((*p.shape, 3))
    shares[..., 0], shares[..., 1], shares[..., 2] = p, q, 1.0
    x = shares * (theta[..., None] if theta.ndim else theta)
    if (least := smallest(x)) < 1:
        return None
    ends = x + k
    ratios = (ends - HALF) * np.log1p(k / x) + k * np.log(shares)
    ratios += stirling_error(ends, least) - stirling_error(x, least)
    return ways + ratios.dot(_SIGNS)


def _logp(successes: Array, failures: Array, chance: Chance, theta: Array) -> Array:
    # The beta acts as theta earlier trials. Both sets of trials are compared with their pool.
    a, b, n, log_theta = theta * chance.p, theta * chance.q, successes + failures, np.log(theta)
    pooled = Chance.from_odds(successes + a, failures + b)
    gap = (successes * chance.q - failures * chance.p) * (theta / (theta + n))
    logp = (
        binomial_peak(successes, failures)
        - binomial_drop(successes, failures, gap, *pooled)
        - binomial_drop(a, b, -gap, *pooled)
        + rising_correction(a, successes, log_theta + chance.log_p)
        + rising_correction(b, failures, log_theta + chance.log_q)
        - rising_correction(theta, n)
    )
    if largest(theta) < np.inf:
        return logp
    return np.where(theta == np.inf, binomial_logp(successes, failures, chance), logp)

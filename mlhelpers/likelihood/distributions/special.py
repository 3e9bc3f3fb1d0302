"""Pieces of log-densities, arranged so that large terms never have to cancel.

The textbook Poisson, y log(mu) - mu - log(y!), subtracts numbers near 2e10 when y is 1e9, and
the rounding error swamps a numerical derivative. The same quantity is `log_peak(y)`, its value
at mu = y, less half the deviance, and both of those are small. The idea is Catherine
Loader's (2000, "Fast and accurate computation of binomial probabilities").
"""

import math

import numpy as np
from scipy.special import gammaln

from .arguments import Array, largest, smallest
from .speed import remembered

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)

# Up to this count, the textbook formulas are good to about 1e-12.
LARGEST_EVERYDAY_COUNT = 1000
LOG_FACTORIAL = gammaln(np.arange(LARGEST_EVERYDAY_COUNT + 1) + 1.0)

# Up to this theta or shape, its log-gamma function loses less than 1e-13 to rounding.
LARGEST_EVERYDAY_SHAPE = 100.0

# A theta or df this many times the size of the data cannot be told from infinity.
AS_GOOD_AS_INFINITE = 1e40

# Stieltjes' continued fraction for Stirling's error (DLMF 5.10), innermost term first. It is good
# to 3e-16 from the first of these sizes, and its last two terms are from the second.
_FRACTION = (29944523 / 19733142, 22999 / 22737, 195 / 371, 53 / 210, 1 / 30, 1 / 12)
_FRACTION_FROM = 10.0
_TWO_TERMS_FROM = 300.0

# NumPy takes as long to make an array of a plain number as to work through a short array.
_FRACTION_FOR_ARRAYS = tuple(map(np.array, _FRACTION))
HALF = np.array(0.5)

# Beyond e**690 a ratio may have overflowed, or its smaller part underflowed.
_LARGEST_SAFE_LOG = 690.0
_SMALLEST_SAFE = math.exp(-_LARGEST_SAFE_LOG)


@remembered
def everyday_counts(y: Array) -> Array | None:
    """`y` as indices into `LOG_FACTORIAL`, or None unless all are modest whole numbers."""
    if not 0 <= smallest(y) <= largest(y) <= LARGEST_EVERYDAY_COUNT:
        return None
    counts = y.astype(np.intp)
    return None if np.count_nonzero(counts != y) else counts


@remembered
def everyday_log_choose(n: Array, y: Array) -> Array | None:
    """log(n choose y) from the table, or None unless all are modest and possible counts."""
    if largest(n) > LARGEST_EVERYDAY_COUNT or (counts := everyday_counts(y)) is None:
        return None
    trials = n.astype(np.intp)
    failures = trials - counts
    if smallest(failures) < 0:
        return None
    return LOG_FACTORIAL[trials] - LOG_FACTORIAL[counts] - LOG_FACTORIAL[failures]


def stirling_error(x: Array, least: float | None = None) -> Array:
    """log(x!) less Stirling's approximation to it. It falls to 0 as x goes to infinity.

    `least` is no more than any x, if the caller knows such a number.
    """
    least = smallest(x) if least is None else least
    terms = _FRACTION_FOR_ARRAYS if x.ndim else _FRACTION
    if least >= _TWO_TERMS_FROM:
        return terms[-1] / (x + terms[-2] / x)
    if least >= _FRACTION_FROM:
        return _stirling_fraction(x, terms)
    direct = gammaln(x + 1) - (x + 0.5) * np.log(x) + x - LOG_ROOT_TWO_PI
    if largest(x) < _FRACTION_FROM:
        return direct
    return np.where(x < _FRACTION_FROM, direct, _stirling_fraction(x, terms))


def _stirling_fraction(x: Array, terms: tuple[Array, ...]) -> Array:
    total = terms[0] / x
    for term in terms[1:]:
        total = term / (x + total)
    return total


@remembered
def log_peak(x: Array) -> Array:
    """x log(x) - x - log(x!): the log-probability of x under a Poisson whose mean is x."""
    if (counts := everyday_counts(x)) is not None:
        return _EVERYDAY_PEAKS[counts]
    return _log_peak(x)


@np.errstate(all="ignore")
def _log_peak(x: Array) -> Array:
    return np.where(x == 0, 0.0, -stirling_error(x) - 0.5 * np.log(x) - LOG_ROOT_TWO_PI)


_EVERYDAY_PEAKS = _log_peak(np.arange(LARGEST_EVERYDAY_COUNT + 1.0))


def rising_correction(x: Array, k: Array, log_x: Array | None = None) -> Array:
    """What is left of log Γ(x + k) - log Γ(x) once the terms like x log(x) - x are taken out.

    `log_x` serves where x itself has underflowed.
    """
    if log_x is not None and smallest(x) < _SMALLEST_SAFE:
        # Near 0, Γ(x + k) / Γ(x) is proportional to x.
        shortfall = np.where(k == 0, 0.0, np.minimum(log_x + _LARGEST_SAFE_LOG, 0.0))
        return rising_correction(np.maximum(x, _SMALLEST_SAFE), k) + shortfall
    return stirling_error(x + k) - stirling_error(x) - 0.5 * log_ratio(x + k, x, k)


def log_ratio(a: Array, b: Array, difference: Array, log_b: Array | None = None) -> Array:
    """log(a / b) to full precision, whether the two are close or far apart.

    `difference` is a - b, which the caller often knows better than subtraction would give it.
    `log_b` serves where b itself has underflowed.
    """
    excess = difference / b
    if smallest(excess) > -0.9 and largest(excess) < 1 / _SMALLEST_SAFE:
        return np.log1p(excess)
    size = np.log1p(np.abs(difference) / np.minimum(a, b))
    result = np.copysign(size, difference)
    if largest(size) < _LARGEST_SAFE_LOG:
        return result
    far_apart = np.log(a) - (np.log(b) if log_b is None else log_b)
    return np.where(size < _LARGEST_SAFE_LOG, result, far_apart)


def weighted(weight: Array, logarithm: Array) -> Array:
    """weight * logarithm, where 0 log(0) counts as 0."""
    product = weight * logarithm
    return np.where(weight == 0, 0.0, product) if math.isnan(smallest(product)) else product


def poisson_logp(y: Array, mu: Array, log_mu: Array | None = None) -> Array:
    """log(mu**y exp(-mu) / y!), for any y from 0 up, whole or not."""
    gap = y - mu
    return log_peak(y) - (weighted(y, log_ratio(y, mu, gap, log_mu)) - gap)


@remembered
def binomial_peak(successes: Array, failures: Array) -> Array:
    """The binomial log-probability when p equals the observed proportion."""
    return log_peak(successes) + log_peak(failures) - log_peak(successes + failures)


def binomial_drop(successes: Array, failures: Array, gap: Array, *chance: Array) -> Array:
    """How far the binomial log-probability lies below its peak: half the deviance.

    `chance` is the four parts of a `Chance`, and `gap` is successes - n p.
    """
    p, q, log_p, log_q = chance
    n = successes + failures
    log_n = np.log(n)
    from_successes = weighted(successes, log_ratio(successes, n * p, gap, log_n + log_p))
    return from_successes + weighted(failures, log_ratio(failures, n * q, -gap, log_n + log_q))


def log_one_minus_exp(x: Array) -> Array:
    """log(1 - exp(x)) for x <= 0, to full precision at both ends."""
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))

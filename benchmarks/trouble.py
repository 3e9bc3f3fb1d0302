"""What a diagnosis costs: the job of `benchmarks.mle`, on simulated data that give no plain bowl.

iminuit gives no such diagnosis, so the two tools' answers are not compared.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import mlhelpers as ml

from .mle import POSITIVE, Problem, calls_made, ours, theirs
from .timing import milliseconds, race, table


def variance_at_zero(rng: np.random.Generator) -> Problem:
    def nll(mu: float, tau2: float) -> float:
        return -ml.Normal(mu, np.sqrt(tau2 + errors**2)).logpdf(y).sum()

    errors = rng.uniform(0.5, 2, 12)
    y = rng.normal(1, errors / 2)
    return nll, {"mu": 0, "tau2": 1}, {"tau2": POSITIVE}


def open_interval(rng: np.random.Generator) -> Problem:
    def nll(mu: float, theta: float) -> float:
        return -ml.NegativeBinomial(mu, theta).logpdf(y).sum()

    y = ml.NegativeBinomial(6, 15).sample(40, rng=rng)
    return nll, {"mu": 1, "theta": 1}, {"mu": POSITIVE, "theta": POSITIVE}


def separation(rng: np.random.Generator) -> Problem:
    def nll(a: float, b: float) -> float:
        return -ml.Bernoulli(logit=a + b * x).logpdf(x > 0.5).sum()

    x = rng.normal(size=20)
    return nll, {"a": 0, "b": 0}, {}


def several_maxima(rng: np.random.Generator) -> Problem:
    def nll(centre: float) -> float:
        return -ml.StudentT(centre, 1, 1).logpdf(y).sum()

    y = 6 * rng.standard_cauchy(7)
    return nll, {"centre": 0}, {}


def rows() -> Iterator[list[Any]]:
    for label, make in [
        ("A variance at zero", variance_at_zero),
        ("A dispersion with an open interval", open_interval),
        ("Separation", separation),
        ("A Cauchy centre with several maxima", several_maxima),
    ]:
        problem = make(np.random.default_rng(1))
        calls = [f"{calls_made(tool, problem)[1]:,}" for tool in (ours, theirs)]
        our_time, their_time = race(partial(ours, *problem), partial(theirs, *problem))
        times = [milliseconds(our_time), milliseconds(their_time), f"{their_time / our_time:.2f}"]
        yield [label, ml.mle(*problem).status, *calls, *times]


def main() -> None:
    header = ["Model", "Our status", "Our calls", "iminuit's calls", "Our ms", "iminuit's ms"]
    with warnings.catch_warnings(action="ignore", category=ml.FitWarning):
        table("Fits that need a diagnosis or a wider search", [*header, "Speed ratio"], rows())

"""Bounds that are written only to be out of the way. The data are simulated."""

import math

import numpy as np
import pytest
from scipy import stats

import mlhelpers as ml

WIDE = [(-1e6, 1e6), (-1e12, 1e12), (-1e10, None), (None, 1e15), (-1e7, 1e20)]
Z = stats.norm.ppf(0.975)


@pytest.mark.parametrize("bounds", WIDE)
@pytest.mark.parametrize("mean", [0.3, -4e5])
def test_a_normal_mean_has_its_closed_form(bounds, mean):
    y = np.random.default_rng(1).normal(mean, 1, 25)
    fit = ml.mle(lambda mu: np.sum((y - mu) ** 2) / 2, {"mu": 0}, {"mu": bounds})
    assert (fit.status, fit.se["mu"]) == ("ok", pytest.approx(0.2, rel=1e-4))
    assert (fit.confint().loc["mu"] - y.mean()).tolist() == pytest.approx([-Z / 5, Z / 5], rel=1e-3)


@pytest.mark.parametrize("bounds", WIDE)
def test_a_mean_beside_a_variance_at_zero(bounds):
    rng = np.random.default_rng(3)
    y, variances = rng.normal(0.3, 0.1, 8), rng.uniform(0.03, 0.06, 8)

    def nll(mu, tau):
        return -stats.norm.logpdf(y, mu, np.sqrt(variances + tau**2)).sum()

    with pytest.warns(ml.FitWarning, match="on a bound"):
        fit = ml.mle(nll, {"mu": 0, "tau": 1}, {"mu": bounds, "tau": (0, None)})
    # The spread is so small that tau stays at zero, which leaves a weighted mean.
    mean, error = np.average(y, weights=1 / variances), np.sum(1 / variances) ** -0.5
    assert fit.confint().loc["mu"].tolist() == pytest.approx(mean + np.array([-Z, Z]) * error, 1e-3)


@pytest.mark.parametrize("start", [0, 1e6])
def test_a_wide_bound_still_binds(start):
    with pytest.warns(ml.FitWarning, match="on a bound"):
        fit = ml.mle(lambda mu: ((mu - 1.1e6) / 1e5) ** 2 / 2, {"mu": start}, {"mu": (-1e6, 1e6)})
    assert fit.estimates["mu"] == 1e6
    expected = [1.1e6 - 1e5 * math.sqrt(1 + Z**2), 1e6]
    assert fit.confint().loc["mu"].tolist() == pytest.approx(expected, rel=1e-5)


def test_a_profile_can_be_taken_on_a_wide_bound():
    fit = ml.mle(lambda mu: (mu / 1e6) ** 2 / 2, {"mu": 1e5}, {"mu": (-1e6, 3e6)})
    curve = fit.profile("mu", values=[-1e6, 1e6, 3e6]).to_frame()
    assert curve["statistic"].tolist() == pytest.approx([1, 1, 9])


def test_wrong_digits_on_a_far_bound_are_not_the_maximum():
    y = np.random.default_rng(0).poisson(6, 30)

    def nll(mu, theta):
        return -stats.nbinom.logpmf(y, theta, theta / (theta + mu)).sum()

    with pytest.warns(ml.FitWarning, match="on a bound"):
        fit = ml.mle(nll, {"mu": 1, "theta": 1}, {"mu": (0, None), "theta": (0, 1e12)})
    assert fit.loglik == pytest.approx(stats.poisson.logpmf(y, y.mean()).sum(), abs=1e-4)


def test_a_slope_that_runs_away_stops_at_a_wide_bound():
    x = np.array([-2.0, -1.0, 1.0, 3.0])
    with pytest.warns(ml.FitWarning, match="on a bound"):
        fit = ml.mle(lambda b: np.logaddexp(0, -b * abs(x)).sum(), {"b": 0}, {"b": (-1e9, 1e9)})
    assert fit.estimates["b"] == fit.confint().upper["b"] == 1e9


@pytest.mark.parametrize("seed", [108, 117])
def test_wrong_digits_on_a_far_bound_do_not_overturn_a_fit(seed):
    y = np.random.default_rng(seed).poisson(6, 25)

    def nll(mu, theta):
        return -stats.nbinom.logpmf(y, theta, theta / (theta + mu)).sum()

    with pytest.warns(ml.FitWarning, match="on a bound"):
        fit = ml.mle(nll, {"mu": 1, "theta": 1}, {"mu": (0, None), "theta": (0, 1e12)})
    first = fit.profile("theta").to_frame().iloc[0]
    assert first["loglik"] == pytest.approx(-nll(y.mean(), first["value"]), abs=1e-5)

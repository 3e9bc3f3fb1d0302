"""The result of a fit."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..likelihood.floating_point import quietly
from ..likelihood.function import Likelihood
from ..likelihood.parameters import Parameters, as_mapping
from ..optimisation.objective import Objective
from ..optimisation.optimum import LowerGroundError, Optimum, Status
from ..optimisation.search import search
from ..optimisation.tolerances import LEVEL, NOISE_MARGIN
from .curves import Profile, trace
from .derived import Derived
from .hypotheses import LikelihoodRatioTest, test_values
from .limits import ProfileLimits, normal_quantile
from .messages import FitWarning, explain
from .model import Model, ModelMethods
from .reporting import Reported
from .resampling import bootstrap, check_options
from .surfaces import Surface, map_surface

_LIMIT_COLUMNS = pd.Index(["lower", "upper"])


@lru_cache(maxsize=32)
def _as_index(names: tuple[str, ...], free: tuple[int, ...]) -> pd.Index:
    """Building an index takes as long as a dozen calls of a small likelihood."""
    return pd.Index([names[i] for i in free])


class BetterFitError(RuntimeError):
    """A profile found a higher likelihood than the fit's. The better fit is in ``.fit``.

    No search can promise the global maximum, and an interval around a lesser one would be wrong.
    """

    def __init__(self, message: str, fit: "Fit") -> None:
        super().__init__(message, fit)
        self.fit = fit

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ModelMethods, Reported):
    """A maximum likelihood fit, as `mle`, `fit` and `glm` return it. It never changes.

    Attributes
    ----------
    nobs : int or None
        The number of observations. It is never guessed.
    calls : int
        How many times the search called the likelihood function.
    model : Model or None
        For a fit from `fit` or `glm`, its ``data`` (the rows used) and its response ``y``.

    Examples
    --------
    >>> import mlhelpers as ml
    >>> fit = ml.mle(lambda p: -ml.Binomial(20, p).logpdf(6), {"p": 0.5}, {"p": (0, 1)})
    >>> fit.summary().round(4)
       estimate      se
    p       0.3  0.1025
    >>> fit.confint().round(4)
        lower   upper
    p  0.1318  0.5165
    """

    likelihood: Likelihood
    optimum: Optimum
    nobs: int | None
    calls: int
    model: Model | None = None

    @property
    def status(self) -> Status:
        """What kind of maximum this is: ``ok``, or one of the troubles in `Status`."""
        return self.optimum.status

    @property
    def message(self) -> str:
        """The status in words, with the likely cause of any trouble and what to try."""
        return explain(self.optimum, self.likelihood.parameters)

    @property
    def estimates(self) -> pd.Series:
        """The free parameters: ±inf if one runs away, and NaN if the data do not determine it."""
        return pd.Series(
            np.array(self.optimum.estimates), self._index(), name="estimate", copy=False
        )

    @property
    def se(self) -> pd.Series:
        """Standard errors from the observed information, and NaN where one would mislead."""
        errors = np.sqrt(self.optimum.covariance.diagonal())
        return pd.Series(errors, self._index(), name="se", copy=False)

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates: the inverse of the observed information."""
        return pd.DataFrame(self.optimum.covariance, self._index(), self._index(), copy=True)

    @property
    def parameters(self) -> dict[str, Any]:
        """The last finite point, fixed values included, in the shapes that the function takes."""
        return self.likelihood.parameters.keywords(self.optimum.values)

    @property
    def fixed(self) -> dict[str, float]:
        """The values that were held still."""
        return self.likelihood.parameters.fixed

    @property
    def bounds(self) -> pd.DataFrame:
        """The range of each free parameter."""
        return self._limits_frame(self.likelihood.parameters.free_bounds)

    @property
    def rivals(self) -> pd.DataFrame:
        """The other local maxima that the search met, best first."""
        objective = Objective(self.likelihood)
        rows = [[*objective.natural(rival.point), -rival.value] for rival in self.optimum.rivals]
        return pd.DataFrame(rows, columns=[*self._index(), "loglik"], dtype=float)

    @property
    def loglik(self) -> float:
        """The maximum of the log-likelihood, or the limit that it rises towards."""
        return 0.0 - self.optimum.nll

    @property
    def df(self) -> int:
        """The number of free parameters, K."""
        return len(self.optimum.values)

    @property
    def aic(self) -> float:
        """Akaike's information criterion, 2K − 2 loglik."""
        return 2 * self.df - 2 * self.loglik

    @property
    def aicc(self) -> float:
        """AIC corrected for a small sample, AIC + 2K(K + 1)/(n − K − 1)."""
        spare = self._sample_size("AICc") - self.df - 1
        if spare <= 0:
            raise ValueError(
                f"AICc needs more observations than parameters plus one; this fit has "
                f"nobs={self.nobs} and {self.df} parameters."
            )
        return self.aic + 2 * self.df * (self.df + 1) / spare

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, K log n − 2 loglik."""
        return self.df * math.log(self._sample_size("BIC")) - 2 * self.loglik

    def summary(self) -> pd.DataFrame:
        """Each free parameter's estimate and standard error."""
        return pd.DataFrame({"estimate": self.estimates, "se": self.se})

    def confint(
        self,
        level: float = 0.95,
        method: str = "profile",
        parameters: str | Iterable[str] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Confidence intervals, with columns ``lower`` and ``upper``.

        Parameters
        ----------
        level
            The confidence level.
        method
            ``"profile"`` gives the values that a likelihood-ratio test does not reject; an open
            end is the bound, or ±inf. ``"wald"`` gives the estimate ± z SE, which may cross a
            bound. ``"bootstrap"`` gives the percentiles of a parametric bootstrap, for a fit from
            `fit` or `glm`.
        parameters
            The names to find limits for. By default, all.
        **options
            For the bootstrap: ``n``, ``rng``, ``n_jobs`` and ``progress``, as in `bootstrap`.
        """
        z = normal_quantile(level)
        indices = self.positions([parameters] if isinstance(parameters, str) else parameters)
        check_options(method, options)
        if method == "bootstrap":
            return bootstrap(self, **options).announced_confint(level).iloc[indices]
        if method == "profile":
            with self.profiling() as objective:
                limits = list(map(ProfileLimits(objective, self.optimum, z).of, indices))
        elif method == "wald":
            centres, margins = self.optimum.estimates, z * self.se.to_numpy()
            limits = [(centres[i] - margins[i], centres[i] + margins[i]) for i in indices]
        else:
            raise ValueError(f"method must be 'profile', 'wald' or 'bootstrap'; got {method!r}.")
        return self._limits_frame(limits, None if parameters is None else indices)

    def profile(self, *names: str, level: float = 0.99, values: Any = None) -> Profile:
        """The log-likelihood along each named parameter, with the others re-estimated.

        It runs a little past the `level` interval, or over `values`: an array for one parameter,
        or a mapping of arrays by name.
        """
        return trace(self, "profile", names, level, values)

    def slice(self, *names: str, level: float = 0.99, values: Any = None) -> Profile:
        """Like `profile`, with the others held at their estimates, which overstates precision."""
        return trace(self, "slice", names, level, values)

    def surface(
        self, x: str, y: str, points: int = 31, level: float = 0.99, ranges: Any = None
    ) -> Surface:
        """The log-likelihood over a grid of two parameters, with any others re-estimated.

        The grid has `points` a side. It covers the `level` joint region, or `ranges`, a mapping
        from either name to (low, high).
        """
        return map_surface(self, x, y, points, level, ranges)

    def test(
        self,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        boundary: str | None = None,
        **named: Any,
    ) -> LikelihoodRatioTest:
        """A likelihood-ratio test that parameters have given values, as in ``fit.test(p=0.5)``.

        See `lrt` for `boundary`.
        """
        return test_values(self, as_mapping(values, "values") | named, boundary)

    def derived(self, function: Callable[..., float]) -> Derived:
        """A function of the parameters, with its SE and intervals.

        It takes them by name, as in ``lambda a, b: -a / b``, or all in one mapping, as in
        ``lambda p: 10 ** p["log(Area)"]``.
        """
        return Derived(self, function)

    def nll(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> float:
        """The negative log-likelihood at the fit's point, with the named parameters changed."""
        changed = self.at_estimates().changed(as_mapping(values, "values") | named, {})
        with quietly():
            return self.likelihood.with_parameters(changed)(changed.free_values)

    def refit(self, start: Any = None, fixed: Any = None) -> "Fit":
        """The same likelihood from other start values, or with more parameters held fixed."""
        self.check_function()
        changed = self.at_estimates().changed(
            as_mapping(start, "start"), as_mapping(fixed, "fixed")
        )
        return self.refitted(changed).announced()

    # What follows serves the rest of the library.

    def at_estimates(self) -> Parameters:
        return self.likelihood.parameters.at(self.optimum.values)

    def refitted(self, parameters: Parameters, *, look_further: bool = True) -> "Fit":
        likelihood = self.likelihood.with_parameters(parameters)
        optimum = search(likelihood, look_further=look_further)
        return replace(self, likelihood=likelihood, optimum=optimum, calls=likelihood.calls)

    def announced(self) -> "Fit":
        """Warn, at the line that called the caller, unless the status is ok."""
        if self.status is not Status.ok:
            warnings.warn(self.message, FitWarning, stacklevel=3)
        return self

    def positions(self, names: Iterable[str] | None) -> list[int]:
        return (
            list(range(self.df)) if names is None else self.likelihood.parameters.positions(names)
        )

    def check_function(self) -> None:
        """A notebook's function sees reassigned globals, so it may no longer be what was fitted."""
        with quietly():
            self._check_value()

    def check_has_maximum(self, purpose: str) -> None:
        if self.status is Status.not_converged or self.loglik == math.inf:
            raise ValueError(f"{purpose} needs the maximum of the likelihood. {self.message}")

    @contextmanager
    def profiling(self) -> Iterator[Objective]:
        """The function to profile, once it is known to be the one that was fitted."""
        self.check_has_maximum("A profile")
        objective = Objective(self.likelihood)
        try:
            with quietly():
                self._check_value()
                yield objective
        except LowerGroundError as lower:
            values = objective.natural(lower.position.point)
            raise self.beaten_at(self.likelihood.parameters.complete(values)) from None

    def beaten_at(self, values: np.ndarray) -> BetterFitError:
        """The error for a higher likelihood at these values of all parameters, fixed ones too."""
        parameters = self.likelihood.parameters
        better = self.refitted(parameters.at(values[list(parameters.free)]))
        if better.loglik == math.inf:
            return BetterFitError(
                "A profile led to where the likelihood grows without limit, near "
                f"{parameters.describe(better.optimum.values)}, so this fit is only a local "
                "maximum. To keep it, fit again with bounds that rule that region out.",
                better,
            )
        return BetterFitError(
            f"A profile found a log-likelihood of {better.loglik:.6g}, above this fit's "
            f"{self.loglik:.6g}, so this fit is only a local maximum. Use the better fit, which is "
            f"this error's .fit, or start again from {parameters.describe(better.optimum.values)}.",
            better,
        )

    def _check_value(self) -> None:
        now, then = self.likelihood(self.optimum.values), self.optimum.value
        if not abs(now - then) <= LEVEL + NOISE_MARGIN * self.optimum.position.resolution:
            raise ValueError(
                f"The likelihood function has changed since this fit: it gave {then:.8g} at the "
                f"estimates and now gives {now:.8g}. A variable that it uses, such as the data, "
                "has probably been reassigned. Restore it, or fit again."
            )

    def _sample_size(self, purpose: str) -> int:
        if self.nobs is None:
            raise ValueError(
                f"{purpose} needs the number of observations, which a likelihood function does "
                "not reveal. Give it as nobs, as in ml.mle(nll, start, nobs=len(y))."
            )
        return self.nobs

    def _index(self) -> pd.Index:
        parameters = self.likelihood.parameters
        # A view, so that naming one result's index does not name them all.
        return _as_index(parameters.names, parameters.free).view()

    def _limits_frame(
        self, limits: list[tuple[float, float]], indices: list[int] | None = None
    ) -> pd.DataFrame:
        index = self._index() if indices is None else self._index()[indices]
        table = np.array(limits, float) if limits else np.empty((0, 2))
        return pd.DataFrame(table, index, _LIMIT_COLUMNS.view(), copy=False)

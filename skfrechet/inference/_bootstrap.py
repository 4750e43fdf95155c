"""Intervals for the coefficients of an index."""

import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._utils.parallel import PATIENCE, parallel_map
from .._utils.resampling import bootstrap_counts, make_generator
from .._utils.routing import fit_parameters
from .._utils.typing import Array
from .._utils.validation import check_positive
from ..index._base import IndexRegressor
from ..target import MetricTarget
from ..target._checks import check_predictors, check_rows, read_groups
from ._inputs import check_share


class ConfidenceInterval(NamedTuple):
    """The ends of one interval for each feature."""

    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class BootstrapResult:
    """The result of :func:`bootstrap_direction`.

    Attributes
    ----------
    coef, standardized_coef : ndarray of shape (p,)
        The ``coef_`` and ``standardized_coef_`` of the fit on all rows.
    confidence_interval, standardized_interval : tuple of (low, high)
        Their intervals. Only the second does not depend on the units of `X`.
    standard_error : ndarray of shape (p,)
        Of `coef`.
    confidence_level : float
    feature_names : Index of shape (p,)
    bootstrap_distribution : ndarray of shape (p, n_resamples)
        Each resample's ``coef_``, with its sign aligned.
    """

    coef: Array
    confidence_interval: ConfidenceInterval
    standard_error: Array
    standardized_coef: Array
    standardized_interval: ConfidenceInterval
    confidence_level: float
    feature_names: pd.Index
    bootstrap_distribution: Array = field(repr=False)

    def summary(self) -> pd.DataFrame:
        """Return the coefficients and their intervals by feature.

        Returns
        -------
        DataFrame
        """
        table = {
            "coef": self.coef,
            "low": self.confidence_interval.low,
            "high": self.confidence_interval.high,
            "standardized_coef": self.standardized_coef,
            "standardized_low": self.standardized_interval.low,
            "standardized_high": self.standardized_interval.high,
        }
        return pd.DataFrame(table, index=self.feature_names)


def bootstrap_direction(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 499,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> BootstrapResult:
    """Return bootstrap intervals for the leading direction of an index estimator.

    What the estimator tunes, such as its bandwidth, is held at its value on all
    rows. See :ref:`bootstrap-direction`.

    Parameters
    ----------
    estimator : index estimator, or Pipeline or search that ends in one
        It is cloned. A Pipeline's earlier steps are fitted once, so that every
        resample has the same features; the intervals are for those. A search is
        run once too.
    X : array-like of shape (n, p)
    y : MetricTarget or array-like
    groups : array-like of shape (n,), optional
        Rows that may depend on one another: those of one subject, or of one block
        of a time series. They are drawn as wholes.
    confidence_level : float, default=0.95
        Of each interval by itself.
    n_resamples : int, default=499
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int or RandomState, optional
        Seeds the resamples.

    Returns
    -------
    BootstrapResult

    Examples
    --------
    >>> from skfrechet import SAOLS
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, _ = make_poisson_samples(100, 3, direction=[1, 1, 0], random_state=0)
    >>> result = bootstrap_direction(SAOLS(), X, y, random_state=0)
    >>> low, high = result.confidence_interval
    >>> (low > 0) | (high < 0)
    array([ True,  True, False])
    """
    check_share("confidence_level", confidence_level)
    check_positive("n_resamples", n_resamples, integer=True)
    target = check_rows(X, y)
    codes = np.arange(len(target)) if groups is None else read_groups(groups, target)[0]
    fitted, X, names = _fit_index(clone(estimator), X, y, groups)
    if not target.distances(target[:1]).any():
        raise ValueError("All responses are equal, so there is no direction.")
    centred = X - X.mean(axis=0)
    reference = centred.T @ (centred @ fitted.coef_)
    seeds = make_generator(random_state).integers(2**63, size=n_resamples).tolist()
    shared = fitted._held_clone(), X, target, codes, reference
    draws = parallel_map(
        _resample, seeds, *shared, n_jobs=n_jobs, progress="Resamples", delay=PATIENCE
    )
    plain, standardized = np.stack(draws, axis=-1)
    widening = _widening(codes, confidence_level)
    return BootstrapResult(
        fitted.coef_,
        _interval(fitted.coef_, plain, confidence_level, widening),
        plain.std(axis=1),
        fitted.standardized_coef_,
        _interval(fitted.standardized_coef_, standardized, confidence_level, widening),
        confidence_level,
        pd.Index(names, name="feature"),
        plain,
    )


def _fit_index(
    estimator: Any, X: Any, y: Any, groups: Any
) -> tuple[IndexRegressor, Array, Any]:
    """Return the fitted last step, the features that it sees, and their names."""
    names = None
    while not isinstance(estimator, IndexRegressor):
        if isinstance(estimator, Pipeline):
            steps, estimator = estimator[:-1], estimator[-1]
            if len(steps):
                X = steps.fit_transform(X, y, **fit_parameters(steps, groups=groups))
                names = _names_out(steps, names)
        elif getattr(estimator, "refit", False):
            estimator.fit(X, y, **fit_parameters(estimator, groups=groups))
            estimator = clone(estimator.best_estimator_)
        else:
            raise TypeError(
                f"{type(estimator).__name__} has no direction. Pass an index "
                "estimator, such as SAOLS(), or a Pipeline or search that ends in one."
            )
    estimator.fit(X, y)
    names = estimator.summary().index if names is None else names
    return estimator, check_predictors(None, X, reset=False), names


def _names_out(steps: Pipeline, names: Any) -> Any:
    try:
        return steps.get_feature_names_out(names)
    except AttributeError:  # A step, such as a bare function, does not name its output.
        return None


def _resample(
    seed: int,
    held: IndexRegressor,
    X: Array,
    y: MetricTarget,
    codes: Array,
    reference: Array,
) -> Array:
    """Return one resample's plain and standardised direction, of shape (2, p).

    A row drawn twice has weight 2. The sign is that under which the index agrees
    with the index of all rows, whose covariance with `X` is `reference`.
    """
    counts, model = bootstrap_counts(seed, codes), copy.deepcopy(held)
    rows = np.flatnonzero(counts)
    try:
        model._fit(X[rows], y[rows], counts[rows])
    except ValueError as error:
        raise ValueError(
            f"Too few rows for a bootstrap: a resample holds {len(rows)} of the "
            f"{len(X)}, and cannot be fitted. Add rows or drop predictors."
        ) from error
    sign = np.copysign(1, model.coef_ @ reference)
    return sign * np.array([model.coef_, model.standardized_coef_])


def _widening(codes: Array, level: float) -> float:
    """Return Student's correction for the effective number of groups."""
    sizes = np.bincount(codes)
    count = max(2, sizes.sum() ** 2 / (sizes @ sizes))
    upper = (1 + level) / 2
    return stdtrit(count - 1, upper) / ndtri(upper) * np.sqrt(count / (count - 1))


def _interval(
    estimate: Array, draws: Array, level: float, widening: float
) -> ConfidenceInterval:
    """Return intervals symmetric about the estimate, within [-1, 1].

    Percentiles of unit vectors would never reach a true coefficient of 1.
    """
    errors = np.abs(draws - estimate[:, None])
    reach = widening * np.quantile(errors, level, axis=1, method="weibull")
    return ConfidenceInterval(*np.clip([estimate - reach, estimate + reach], -1, 1))

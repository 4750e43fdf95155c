"""Variable selection for global Fréchet regression."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from ..regression._base import FrechetRegressor
from ..target import MetricTarget
from ..target._averaging import Averager
from ..target._checks import check_fit_input, check_rows, holds_objects, read_groups
from ..target._scaling import stand_in_features
from ._ridge_cv import CrossValidation
from ._ridge_path import Moments, feature_path, is_selected, projected_path, slope_map

_MOST_PREDICTORS = 500
_TOLERANCE = 1e-6


class FrechetRidgeSelector(SelectorMixin, FrechetRegressor):
    r"""Select predictors by FRiSO (Tucker, Wu and Müller, 2023), and predict.

    Predictor :math:`j` gets the ridge penalty :math:`1 / \lambda_j` in a global
    Fréchet regression. The allowances :math:`\lambda_j \ge 0` sum to :math:`\tau` and
    minimise the squared distances of the fit. Those at zero drop their predictors.
    See :ref:`variable-selection`.

    Parameters
    ----------
    tau : "auto", float or array-like, default="auto"
        The total allowance, or values among which cross-validation takes the least
        that is within one standard error of the best. ``"auto"`` tries 30, from 0.1
        to 50 p. At least one predictor is always kept.
    cv : int, splitter or iterable, default=5
        A number of folds keeps each group in one fold, and does not depend on the
        order of the rows.
    refit : "auto" or bool, default="auto"
        Whether to predict by least squares on the selected predictors, and not by
        the ridge fit. Cross-validation scores the same fit. ``"auto"`` refits unless
        `tau` is one number.

    Attributes
    ----------
    tau_ : float
        The total allowance used.
    allowances_ : ndarray of shape (p,)
        Each predictor's share of it, on the scale of standardised columns.
    path_ : DataFrame of shape (n_taus, p)
        The allowances at every τ tried, as :meth:`path` gives them.
    cv_errors_ : Series or None
        The mean held-out squared error at every τ, in the space's features. None
        if `tau` is one number.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 6))
    >>> samples = X[:, :1] + np.exp(X[:, 3:4] / 2) * rng.standard_normal((100, 30))
    >>> selector = FrechetRidgeSelector().fit(X, MetricTarget.from_samples(samples))
    >>> selector.get_support(indices=True)
    array([0, 3])
    >>> selector.transform(X).shape
    (100, 2)
    """

    def __init__(self, tau: Any = "auto", *, cv: Any = 5, refit: Any = "auto") -> None:
        self.tau = tau
        self.cv = cv
        self.refit = refit

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Find the path, choose τ and fit the regression.

        Parameters
        ----------
        X : array-like of shape (n, p)
            Numeric predictors, 500 at most. They may outnumber the rows.
        y : MetricTarget or array-like
            One object per row. Plain numbers are Euclidean.
        sample_weight : array-like of shape (n,), optional
            Frequencies: 2 counts a row twice, and 0 leaves it out.
        groups : array-like of shape (n,), optional
            Rows of one group are held out together.

        Returns
        -------
        self
        """
        check_option("refit", self.refit, ["auto", True, False])
        array, target, weights, present = check_fit_input(self, X, y, sample_weight)
        if groups is not None:
            read_groups(groups, check_rows(X, y))
        features, moments = self._fit_path(array, target, weights)
        taus = self.path_.index.to_numpy()
        chosen, self.cv_errors_ = 0, None
        if len(taus) > 1:
            search = CrossValidation(self.cv, array, target, weights, groups, present)
            chosen, errors = search.choose(features, taus, self._refits())
            self.cv_errors_ = pd.Series(errors, self.path_.index)
        self.tau_ = float(taus[chosen])
        self.allowances_ = self.path_.to_numpy()[chosen].copy()
        slopes = slope_map(moments.correlation, self.allowances_, self._refits())
        self._mean, self._matrix = moments.mean, moments.inverse_scale[:, None] * slopes
        basis = np.vstack([moments.share, moments.standardized.T * moments.share])
        self._averager = Averager(target, basis)
        self._predicts_objects = holds_objects(y)
        return self

    def path(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Return the allowances at every `tau`, without fitting or choosing one.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`fit`.

        Returns
        -------
        DataFrame of shape (n_taus, p)
            A row for each τ, in increasing order, and a column for each predictor.
        """
        model = clone(self)
        model._fit_path(*check_fit_input(model, X, y, sample_weight)[:3])
        return model.path_

    def _fit_path(
        self, X: Array, y: MetricTarget, weights: Array
    ) -> tuple[Array, Moments]:
        """Set `path_`, and return the features and moments that it rests on."""
        _check_shape(X)
        space = y.space
        features = (
            y._features() if space.has_features else stand_in_features(y, weights)
        )
        moments = Moments.of(X, features, weights)
        taus = _check_taus(self.tau, int((moments.inverse_scale > 0).sum()))
        path = feature_path(moments, taus, _TOLERANCE)
        if space.mean_kind == "projection" and space.has_gradient:
            path = projected_path(moments, y, path, _TOLERANCE)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])])
        self.path_ = pd.DataFrame(path, pd.Index(taus, name="tau"), names)
        return features, moments

    def _weights(self, X: Array) -> Iterator[Array]:
        yield np.column_stack([np.ones(len(X)), (X - self._mean) @ self._matrix])

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return is_selected(self.allowances_)

    def _refits(self) -> bool:
        return len(self.path_) > 1 if self.refit == "auto" else self.refit

    def _held_clone(self) -> Self:
        return clone(self).set_params(tau=self.tau_, refit=self._refits())


def _check_shape(X: Array) -> None:
    if X.shape[1] > _MOST_PREDICTORS:
        raise ValueError(
            f"X has {X.shape[1]:,} columns, past the size limit of {_MOST_PREDICTORS}. "
            "Screen or combine them first."
        )
    if len(X) < 2:
        raise ValueError("Too few rows: n_samples = 1, and at least 2 are needed.")


def _check_taus(tau: Any, n_varying: int) -> Array:
    """Return the values of τ to try, in increasing order."""
    if n_varying == 0:
        raise ValueError("Every column of X is constant, so none can be selected.")
    for value in np.ravel(tau).tolist() or [tau]:
        check_positive("tau", value, *["auto"] * isinstance(tau, str))
    if isinstance(tau, str):
        return np.geomspace(0.1, 50 * n_varying, 30)
    return np.unique(np.asarray(tau, dtype=float))

"""Prediction balls by split conformal calibration."""

import math
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from .._utils.delegation import record_columns
from .._utils.resampling import make_generator
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from ..regression import FrechetForest
from ..regression._base import FrechetScoreMixin
from ..regression._ordering import number_observations, shuffle_codes
from ..target._rows import Rows
from ._inputs import check_share

_ROUNDING = 1 - 1e-12
_FOLDS = 5
_LEAST_SCALE = 0.05  # As a share of the mean error.


class ConformalFrechet(FrechetScoreMixin, MetaEstimatorMixin, BaseEstimator):
    """Balls around any regressor's predictions that hold a new object as promised.

    The regressor is fitted on part of the rows, and its errors on the others set
    the radius. The coverage holds on average over new rows that are drawn like the
    old ones, whether the model is right or not. See :ref:`conformal`.

    Parameters
    ----------
    estimator : regressor, Pipeline or search
        It is cloned.
    coverage : float, default=0.9
        The chance that a ball holds the object. It needs ``coverage / (1 -
        coverage)`` calibration rows, or groups: 9 for 0.9, and 99 for 0.99.
    radius : {"constant", "adaptive"} or regressor, default="constant"
        ``"adaptive"`` makes the radius follow the error that a random forest
        expects at `X`, at the price of five more fits. A scikit-learn regressor of
        numbers takes the forest's place, and gets `X` as it is.
    calibration_size : "auto", float or int, default="auto"
        The share or number of the rows, or groups, that calibrate. ``"auto"`` is a
        quarter, or up to half where the coverage needs it.
    shuffle : bool, default=True
        If False, the last rows or groups calibrate, as suits a forecast.
    random_state : int or RandomState, optional
        Seeds the split and the forest.

    Attributes
    ----------
    estimator_ : regressor
        Fitted without the calibration rows.
    calibration_rows_ : ndarray of int
        Their positions.
    radius_ : float
        The radius; if that is adaptive, its multiple of the expected error.
    radius_estimator_ : regressor or None
        The model of the expected error.

    Examples
    --------
    >>> from skfrechet import GlobalFrechet
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, _ = make_poisson_samples(1000, random_state=0)
    >>> model = ConformalFrechet(GlobalFrechet(), random_state=0).fit(X[:600], y[:600])
    >>> centres, radii = model.predict_region(X[600:])
    >>> print((y[600:].paired_distances(centres) <= radii).mean().round(1))
    0.9
    """

    def __init__(
        self,
        estimator: Any,
        *,
        coverage: float = 0.9,
        radius: Any = "constant",
        calibration_size: Any = "auto",
        shuffle: bool = True,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.coverage = coverage
        self.radius = radius
        self.calibration_size = calibration_size
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Fit the regressor on some rows, and calibrate on the others.

        Parameters
        ----------
        X : array-like of shape (n, p)
            In any form that `estimator` takes.
        y : MetricTarget or array-like
        sample_weight : array-like of shape (n,), optional
            Weights of the rows, in the fit and in the coverage. A row goes to one
            side of the split with all of its weight, and 0 leaves it out.
        groups : array-like of shape (n,), optional
            Rows that may depend on one another: those of one subject, or of one
            block of a time series. They stay together, each group counts once, and
            the coverage is that of a row of a new group.

        Returns
        -------
        self
        """
        check_share("coverage", self.coverage)
        check_option("shuffle", self.shuffle, [True, False])
        if not hasattr(self.radius, "fit"):
            check_option("radius", self.radius, ["constant", "adaptive"])
        X = record_columns(self, X, reset=True)
        data, _ = Rows.read(X, y, sample_weight, groups)
        units = (
            number_observations(data.X, data.y)
            if groups is None and X.shape[1]
            else data.groups
        )
        codes = pd.factorize(data.positions if units is None else units)[0]
        rng = make_generator(self.random_state)
        if self.shuffle and X.shape[1]:  # The regressor refuses an empty X.
            codes = shuffle_codes(data.X, data.y, codes, rng)

        total = codes.max() + 1
        count = self._calibration_count(total, "rows" if groups is None else "groups")
        calibrates = codes >= total - count
        training = data[np.flatnonzero(~calibrates)]
        calibration = data[np.flatnonzero(calibrates)]
        self.estimator_ = training.fit(clone(self.estimator))
        self.calibration_rows_, self.radius_estimator_ = calibration.positions, None
        if self.radius != "constant":
            self._fit_scale(training, codes[~calibrates], int(rng.integers(2**31)))
        scores = calibration.errors(self.estimator_) / self._scale(calibration.X)
        self.radius_ = _conformal_quantile(
            scores, calibration.weights, codes[calibrates], self.coverage
        )
        return self

    def predict(self, X: Any) -> Any:
        """Predict the centre of each row's ball.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        MetricTarget or ndarray
        """
        check_is_fitted(self, "radius_")
        return self.estimator_.predict(record_columns(self, X, reset=False))

    def predict_region(self, X: Any) -> tuple[Any, Array]:
        """Predict one ball per row.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        centres : MetricTarget or ndarray
        radii : ndarray of shape (k,)
            In the units of the space's distance.
        """
        centres, X = self.predict(X), record_columns(self, X, reset=False)
        return centres, self.radius_ * self._scale(X)

    def covers(self, X: Any, y: Any) -> Array:
        """Tell for each row whether its ball holds its object.

        Parameters
        ----------
        X : array-like of shape (k, p)
        y : MetricTarget or array-like

        Returns
        -------
        ndarray of bool of shape (k,)
        """
        check_is_fitted(self, "radius_")
        data, _ = Rows.read(record_columns(self, X, reset=False), y)
        return data.errors(self.estimator_) <= self.radius_ * self._scale(data.X)

    def _calibration_count(self, total: int, noun: str) -> int:
        size = self.calibration_size
        needed = math.ceil(self.coverage / (1 - self.coverage) * _ROUNDING)
        if size == "auto":
            count = min(max(math.ceil(total / 4), needed), total // 2)
        elif isinstance(size, Integral):
            check_positive("calibration_size", size, integer=True)
            count = int(size)
        else:
            check_share("calibration_size", size)
            count = math.ceil(size * total * _ROUNDING)
        if not needed <= count < total:
            raise ValueError(
                f"Too few {noun}: coverage={self.coverage} needs {needed} to calibrate "
                f"and others to fit, and calibration_size={size!r} takes {count} of "
                f"n_samples = {total}. Add {noun}, lower the coverage or change "
                "calibration_size."
            )
        return count

    def _fit_scale(self, data: Rows, codes: Array, seed: int) -> None:
        """Model the training rows' errors out of fold: a tree's own errors are 0."""
        errors = np.empty(len(data))
        folds = GroupKFold(
            min(_FOLDS, len(set(codes))), shuffle=True, random_state=seed
        )
        for seen, unseen in folds.split(codes, groups=codes):
            model = data[seen].fit(clone(self.estimator))
            errors[unseen] = data[unseen].errors(model)
        weights = data.weights
        self._least_scale = _LEAST_SCALE * np.average(errors, weights=weights) or 1.0
        model = self.radius
        if model == "adaptive":
            leaf = math.ceil(np.sqrt(len(data)) * max(1, weights.mean()))
            model = FrechetForest(min_samples_leaf=leaf, random_state=seed)
        features = self._radius_features(data.X)
        self.radius_estimator_ = clone(model).fit(
            features, errors, **data.keywords(model)
        )

    def _radius_features(self, X: Any) -> Any:
        """Give the forest the numbers that the regressor's last step sees."""
        model = getattr(self.estimator_, "best_estimator_", self.estimator_)
        if self.radius == "adaptive" and isinstance(model, Pipeline) and len(model) > 1:
            return model[:-1].transform(X)
        return X

    def _scale(self, X: Any) -> Array:
        if self.radius_estimator_ is None:
            return np.ones(len(X))
        expected = self.radius_estimator_.predict(self._radius_features(X))
        return np.maximum(expected, self._least_scale)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags


def _conformal_quantile(
    scores: Array, weights: Array, codes: Array, coverage: float
) -> float:
    """Return the quantile of the scores of K groups, and of one more at infinity.

    For single rows of equal weight, that is the ⌈(K + 1) × coverage⌉-th smallest.
    """
    order, n_groups = np.argsort(scores), len(np.unique(codes))
    mass = (weights / np.bincount(codes)[codes])[order].cumsum()
    wanted = coverage * (1 + 1 / n_groups) * mass[-1] * _ROUNDING
    return float(scores[order[min(np.searchsorted(mass, wanted), len(order) - 1)]])

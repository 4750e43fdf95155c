"""What every Fréchet regressor shares."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._utils.typing import Array
from .._utils.validation import NotUniqueError, RowError
from ..metrics import frechet_r2_score
from ..target import MetricTarget
from ..target._averaging import Averager
from ..target._checks import (
    check_fit_input,
    check_predictors,
    check_rows,
    holds_objects,
)
from ..target._labels import labels_of, naming_rows
from ..target._pool import Pool

_TIE = "If rounded directions tie among neighbours, use FrechetForest or LocalFrechet."


class FrechetScoreMixin(RegressorMixin):
    """Scores any regressor of objects by the Fréchet R²."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the Fréchet R² of the predictions.

        Parameters
        ----------
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
            See :func:`skfrechet.metrics.frechet_r2_score`.
        """
        predicted = self.predict(X)
        return frechet_r2_score(
            check_rows(X, y), predicted, sample_weight=sample_weight
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class FrechetRegressor(FrechetScoreMixin, BaseEstimator):
    """A rule for weights: the prediction at x minimises ``Σ wᵢ(x) d²(yᵢ, ·)``.

    A subclass writes `_fit`, which sets ``_averager``, and `_weights`.
    """

    _averager: Averager

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like of shape (n, p)
            Numeric predictors.
        y : MetricTarget or array-like
            One object per row. Plain numbers are Euclidean.
        sample_weight : array-like of shape (n,), optional
            Frequencies: 2 counts a row twice, and 0 leaves it out. Weights that
            average less than 1 are scaled to average 1.

        Returns
        -------
        self
        """
        X, target, weights, _ = check_fit_input(self, X, y, sample_weight)
        self._fit(X, target, weights)
        self._predicts_objects = holds_objects(y)
        return self

    def predict(self, X: Any) -> Any:
        """Predict one object per row.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        MetricTarget or ndarray
            A target, labelled by the index of `X`; an array if ``y`` was one.
        """
        check_is_fitted(self)
        labels, X = labels_of(X), check_predictors(self, X, reset=False)
        try:
            predicted = MetricTarget._view(*self._means(X), labels)
        except NotUniqueError as error:
            row = bisect_left(range(len(X)), True, key=lambda i: self._ties(X[: i + 1]))
            with naming_rows(labels):
                raise RowError(
                    row, f"of X cannot be predicted. {error} {_TIE}"
                ) from None
        return predicted if self._predicts_objects else predicted.data.copy()

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        """Fit checked input, in which every weight is positive."""
        raise NotImplementedError

    def _weights(self, X: Array) -> Iterable[Any]:
        """Yield the weights at consecutive blocks of rows, for the averager."""
        raise NotImplementedError

    def _means(self, X: Array) -> tuple[Pool, Array]:
        return self._averager(self._weights(X))

    def _ties(self, X: Array) -> bool:
        """Tell whether the mean at some row is not unique."""
        try:
            self._means(X)
        except NotUniqueError:
            return True
        return False

    def _held_clone(self) -> Self:
        """Return an unfitted copy that keeps what this fit has tuned."""
        return clone(self)

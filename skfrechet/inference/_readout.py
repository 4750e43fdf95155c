"""One number from each predicted object."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._utils.routing import fit_parameters
from .._utils.typing import Array
from .._utils.validation import to_floats
from ..target._checks import check_rows, holds_objects


class ScalarReadout(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Fits a regressor of objects, and predicts one number read from each object.

    That makes it an ordinary regressor for
    :func:`~sklearn.inspection.partial_dependence` and for summary plots.

    Parameters
    ----------
    estimator : regressor or Pipeline
        It is cloned. Wrap a fitted one in :class:`~sklearn.frozen.FrozenEstimator`.
    func : callable
        Takes all predictions at once, as a :class:`MetricTarget`, and returns one
        number for each: ``lambda y: y.quantile(0.9)`` for a quantile, or
        ``lambda y: y.data[:, 0, 1]`` for the weight of an edge. If ``y`` is a plain
        array, so are the predictions.

    Attributes
    ----------
    estimator_ : estimator
        The fitted regressor of objects.

    Examples
    --------
    >>> from skfrechet import GlobalFrechet, MetricTarget
    >>> y = MetricTarget.from_samples([[0, 1], [1, 3], [2, 5]])
    >>> upper = ScalarReadout(GlobalFrechet(), lambda y: y.quantile(0.9))
    >>> upper.fit([[0], [1], [2]], y).predict([[4]]).round(6)
    array([9.])
    """

    def __init__(self, estimator: Any, func: Callable[[Any], Any]) -> None:
        self.estimator = estimator
        self.func = func

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the estimator to the whole objects.

        Parameters
        ----------
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        if not callable(self.func):
            raise TypeError(f"func must be a function, got {self.func!r}.")
        if getattr(y, "shape", ())[1:] == (1,):
            y = column_or_1d(y, warn=True)
        parameters = fit_parameters(self.estimator, sample_weight=sample_weight)
        self.estimator_ = clone(self.estimator).fit(X, y, **parameters)
        for size in (1, 2):  # An object of that length could pass one of these.
            self._read(_observed(X, y)[:size])
        return self

    def predict(self, X: Any) -> Array:
        """Return the number that `func` reads from each predicted object.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        ndarray of shape (k,)
        """
        check_is_fitted(self)
        return self._read(self.estimator_.predict(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the ordinary R², against the numbers that `func` reads from `y`.

        Parameters
        ----------
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
            The observed objects.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        predicted, observed = self.predict(X), self._read(_observed(X, y))
        return float(r2_score(observed, predicted, sample_weight=sample_weight))

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in ``fit``."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns seen in ``fit``."""
        return self.estimator_.feature_names_in_

    def _read(self, objects: Any) -> Array:
        advice = (
            "func takes all objects at once and must return one number for each, as "
            "`lambda y: y.quantile(0.9)` and `lambda y: y.data[:, 0, 1]` do"
        )
        try:
            numbers = to_floats(self.func(objects))
        except (IndexError, TypeError) as error:
            raise TypeError(f"{advice}. It raised {error!r}.") from error
        if numbers.shape not in [(len(objects),), (len(objects), 1)]:
            raise ValueError(
                f"{advice}. For {len(objects)} objects it gave shape {numbers.shape}."
            )
        return np.ravel(numbers)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _observed(X: Any, y: Any) -> Any:
    """Check `y` against `X`, and return it in the form that predictions have."""
    target = check_rows(X, y)
    return target if holds_objects(y) else target.data.copy()

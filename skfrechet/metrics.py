"""Scores for predicted objects and for estimated directions."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.linalg import orth
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import make_scorer

from ._utils.typing import Array
from ._utils.validation import to_floats
from .target import MetricTarget
from .target._checks import as_target, check_rows
from .target._labels import check_same_labels, read_weights

__all__ = [
    "frechet_r2_score",
    "frechet_r2_scorer",
    "mean_squared_distance",
    "neg_mean_squared_distance_scorer",
    "squared_angle_error",
    "subspace_distance",
]


def mean_squared_distance(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None
) -> float:
    """Return the mean squared distance between observed and predicted objects.

    Parameters
    ----------
    y_true, y_pred : MetricTarget or array-like
        As many objects each, in one space. Plain numbers are Euclidean.
    sample_weight : array-like of shape (n,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> mean_squared_distance([[0, 0], [1, 1]], [[3, 4], [1, 1]])
    12.5
    """
    y_true, y_pred = _check_pair(y_true, y_pred)
    weights = read_weights(sample_weight, len(y_true), y_true.labels)
    return float(np.average(y_true.paired_distances(y_pred) ** 2, weights=weights))


def frechet_r2_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return 1 minus the mean squared distance over the Fréchet variance of `y_true`.

    Parameters
    ----------
    y_true, y_pred : MetricTarget or array-like
        As many objects each, in one space. Plain numbers are Euclidean.
    sample_weight : array-like of shape (n,), optional

    Returns
    -------
    float
        1 is perfect, and 0 is what the Fréchet mean of `y_true` scores. If all its
        objects are equal: 1 for predicting that object, else 0.

    Examples
    --------
    >>> frechet_r2_score([0, 2, 4], [1, 2, 3])
    0.75
    """
    y_true, y_pred = _check_pair(y_true, y_pred)
    weights = read_weights(sample_weight, len(y_true), y_true.labels)
    if len(y_true) < 2:
        warnings.warn(
            "R² needs two rows. For one, use neg_mean_squared_distance_scorer.",
            UndefinedMetricWarning,
            stacklevel=2,
        )
        return float("nan")
    variance = y_true.frechet_variance(weights)
    error = mean_squared_distance(y_true, y_pred, sample_weight=weights)
    if variance == 0 or _all_equal(y_true):
        return float(error == 0 or _equal_but_for_rounding(y_true, y_pred))
    return 1 - error / variance


class _Scorer:
    """scikit-learn's scorer, after a check of labels that a Pipeline would drop."""

    def __init__(self, metric: Any, greater_is_better: bool = True) -> None:
        self._scorer = make_scorer(metric, greater_is_better=greater_is_better)

    def __call__(self, estimator: Any, X: Any, y_true: Any, **kwargs: Any) -> float:
        check_rows(X, y_true)
        return self._scorer(estimator, X, y_true, **kwargs)

    def set_score_request(self, **requests: Any) -> Self:
        self._scorer.set_score_request(**requests)
        return self

    def __getattr__(self, name: str) -> Any:
        if name == "_scorer":  # While unpickling.
            raise AttributeError(name)
        return getattr(self._scorer, name)

    def __repr__(self) -> str:
        return repr(self._scorer)


frechet_r2_scorer = _Scorer(frechet_r2_score)
"""`frechet_r2_score` for ``scoring=``. It is also every estimator's ``score``."""

neg_mean_squared_distance_scorer = _Scorer(
    mean_squared_distance, greater_is_better=False
)
"""Minus `mean_squared_distance`, for ``scoring=``. It suits folds of one row too."""


def subspace_distance(a: Any, b: Any) -> float:
    """Return Δ, the Frobenius distance between the projections on two subspaces.

    Parameters
    ----------
    a, b : array-like of shape (p,) or (n_components, p)
        Directions, as in ``coef_`` or ``components_``. Length and sign do not count.

    Returns
    -------
    float
        For single directions, from 0 (equal) to √2 (orthogonal).

    Examples
    --------
    >>> round(subspace_distance([1, 0], [0, -2]), 3)
    1.414
    """
    first, second = _bases(a, b)
    return float(np.linalg.norm(first @ first.T - second @ second.T))


def squared_angle_error(a: Any, b: Any) -> float:
    """Return the squared angle between two directions, in radians.

    Parameters
    ----------
    a, b : array-like of shape (p,)
        Length and sign do not count.

    Returns
    -------
    float

    Examples
    --------
    >>> round(squared_angle_error([1, 0], [-1, 1]), 3)
    0.617
    """
    first, second = _bases(a, b)
    if first.shape[1] + second.shape[1] > 2:
        raise ValueError("Give one direction each, or use subspace_distance.")
    cosine = np.vdot(first, second)
    return float(np.arctan2(np.linalg.norm(second - cosine * first), abs(cosine)) ** 2)


def _check_pair(y_true: Any, y_pred: Any) -> tuple[MetricTarget, MetricTarget]:
    y_true, y_pred = as_target(y_true), as_target(y_pred)
    if len(y_true) != len(y_pred):
        raise ValueError(f"y_true has {len(y_true)} rows, and y_pred {len(y_pred)}.")
    check_same_labels(y_true.labels, y_pred.labels, ("y_true", "y_pred"))
    return y_true, y_pred


def _all_equal(y: MetricTarget) -> bool:
    numeric = y[:1].data.dtype != object
    return numeric and np.array_equal(y[0], y[-1]) and bool((y.data == y[0]).all())


def _equal_but_for_rounding(*pair: MetricTarget) -> bool:
    a, b = (y._features() if y.space.hilbertian else y.data for y in pair)
    comparable = a.dtype.kind == "f" and a.shape == b.shape
    return comparable and bool(np.abs(a - b).max() <= 1e-9 * np.abs(a).max())


def _bases(*directions: Any) -> list[Array]:
    rows = [np.atleast_2d(to_floats(direction)) for direction in directions]
    if rows[0].shape[1] != rows[1].shape[1] or not all(row.any() for row in rows):
        raise ValueError(
            "Directions must be non-zero rows of one length, got shapes "
            f"{rows[0].shape} and {rows[1].shape}."
        )
    return [orth(row.T) for row in rows]

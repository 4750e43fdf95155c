"""The one check that every ``y``, and every pair of ``X`` and ``y``, goes through."""

from datetime import date
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from .._utils.typing import Array
from .._utils.validation import RowError, refuse_rows
from ..spaces import Euclidean
from ._labels import check_same_labels, labels_of, naming_rows, read_weights
from ._target import MetricTarget, Point, concatenate


def as_target(y: Any) -> MetricTarget:
    """Return `y` as a target. Plain numbers are Euclidean."""
    if isinstance(y, MetricTarget):
        return y
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    if holds_objects(y):
        runs = groupby(y, key=lambda point: point.target)
        return concatenate(
            [target[[point.row for point in run]] for target, run in runs]
        )
    try:
        target = MetricTarget(y, Euclidean())
    except ValueError as error:
        raise ValueError(
            f"Input y cannot be read as numbers: {error} For other objects, build a "
            "MetricTarget."
        ) from None
    if _is_distance_matrix(target.data):
        raise ValueError(
            "y looks like a distance matrix, and cross-validation would slice only "
            "its rows. Pass MetricTarget.from_distances(y), or "
            "MetricTarget(y, Euclidean()) if the rows really are the responses."
        )
    return target


def holds_objects(y: Any) -> bool:
    """Tell whether `y` is a target, or the object array that NumPy made of one."""
    if isinstance(y, np.ndarray) and y.dtype == object and y.ndim == 1 and len(y):
        return isinstance(y[0], Point)
    return isinstance(y, MetricTarget)


def check_rows(X: Any, y: Any) -> MetricTarget:
    """Return `y` as a target whose length and labels agree with any kind of `X`.

    If `y` has no labels it takes those of `X`.
    """
    y = as_target(y)
    n_rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X, dtype=object))
    if n_rows != len(y):
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}. If "
            "y has labels, y.select(X.index) keeps the rows of X."
        )
    check_same_labels(labels_of(X), y._labels)
    return y if y._labels is not None else y._view(y._pool, y._rows, labels_of(X))


def check_predictors(
    estimator: Any, X: Any, *, reset: bool, labels: Any = None
) -> Array:
    """Return `X` as finite floats. `estimator` records or checks its columns."""
    options: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": False}
    try:
        if estimator is None:
            array = check_array(X, input_name="X", **options)
        else:
            array = validate_data(estimator, X, reset=reset, **options)
    except TypeError, ValueError:
        _refuse_text(X)
        raise
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0].tolist()
        name = X.columns[column] if hasattr(X, "columns") else column
        with naming_rows(X.index if isinstance(X, pd.DataFrame) else labels):
            raise RowError(
                row,
                f"of X holds NaN or infinity in column {name!r}. Impute it, as with "
                "sklearn.impute.SimpleImputer, or drop the row.",
            )
    return array


def _refuse_text(X: Any) -> None:
    """Name the first column of a table that holds text or dates, if there is one."""
    if not hasattr(X, "columns"):
        return
    for name in X.columns:
        values = np.asarray(X[name])
        if values.dtype.kind in "mM" or any(isinstance(v, str | date) for v in values):
            raise ValueError(
                f"Column {name!r} of X holds text or dates. Turn it into numbers, as "
                "with pandas.get_dummies or OneHotEncoder in a Pipeline."
            ) from None


def check_fit_input(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None
) -> tuple[Array, MetricTarget, Array, Array]:
    """Check the arguments of ``fit``, and drop the rows of weight zero.

    Returns the kept rows of `X`, `y` and the weights, and the mask of those rows.
    Weights that average less than 1 cannot be counts, and are scaled to average 1.
    """
    y = check_rows(X, y)
    array = check_predictors(estimator, X, reset=True, labels=y._labels)
    weights = read_weights(sample_weight, len(y), y._labels)
    present = weights > 0
    if not present.all():
        array, y, weights = array[present], y[present], weights[present]
    check_distinct(y)
    return array, y, weights / min(1, weights.mean()), present


def read_groups(
    groups: Any, y: MetricTarget, name: str = "groups"
) -> tuple[Array, pd.Index]:
    """Return each row's group number, and the groups in order of appearance."""
    if np.ndim(groups) != 1 or len(groups) != len(y):
        raise ValueError(
            f"{name} must have one entry for each of the {len(y)} rows, got shape "
            f"{np.shape(groups)}."
        )
    check_same_labels(labels_of(groups), y.labels, (name, "y"))
    groups = pd.Index(groups)
    codes, names = groups.factorize()
    with naming_rows(y.labels):
        refuse_rows(codes < 0, "has no group. Give it one or drop it.")
    if len(names) < 2:
        raise ValueError(f"{name} has one value for all rows. It needs at least two.")
    return codes, names.set_names(groups.names)


def check_distinct(y: MetricTarget) -> None:
    """Refuse distinct objects that the metric cannot tell apart at all."""
    space = y.space
    if len(y) < 2 or (space.mean_kind != "medoid" and not space.hilbertian):
        return
    if space.hilbertian:
        probe = y[[0, -1]]._features()
        same = (probe == probe[0]).all() and not np.ptp(y._features(), axis=0).any()
    else:
        matrix, where = y._held_distances()
        same = not matrix[where[0], where].any()
    if same and _objects_differ(y.data):
        raise ValueError(
            f"The objects differ, but all are at distance 0 in {space!r}. "
            + space.zero_distance_remedy
        )


def _objects_differ(data: Array) -> bool:
    if data.dtype == object:
        return not all(np.array_equal(item, data[0]) for item in data)
    # Integers are the row numbers of a precomputed matrix.
    return (
        data.dtype.kind == "f"
        and np.ptp(data, axis=0).max() > 1e-9 * np.abs(data).max()
    )


def _is_distance_matrix(values: Array) -> bool:
    if values.ndim != 2 or not 2 < len(values) == values.shape[1]:
        return False
    slack = 1e-5 * values.max()
    return bool(
        slack > 0
        and np.abs(values.diagonal()).max() <= slack
        and values.min() >= -slack
        and np.abs(values - values.T).max() <= slack
    )

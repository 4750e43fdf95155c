"""Handing rows to an estimator of any kind."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from .typing import Array


def record_columns(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Record or check the columns of `X`, which may hold text, and return it."""
    if sparse.issparse(X):
        raise TypeError("Sparse X is not supported. Convert it with X.toarray().")
    if not hasattr(X, "shape"):
        array = np.asarray(X)
        X = np.asarray(X, dtype=object) if array.dtype.kind in "SU" else array
    if len(X.shape) == 1:
        raise ValueError(
            "X must be 2-D. Reshape your data with X.reshape(-1, 1) for one predictor, "
            "or X.reshape(1, -1) for one row."
        )
    return validate_data(estimator, X, reset=reset, skip_check_array=True)


def take_rows(data: Any, rows: Array) -> Any:
    """Return the rows at these positions of an array, table or target; None stays."""
    if data is None:
        return None
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    return data.iloc[rows] if hasattr(data, "iloc") else data[rows]


def final_estimator(fitted: Any) -> Any:
    """Return the regressor inside fitted Pipelines and searches."""
    if isinstance(fitted, Pipeline):
        return final_estimator(fitted[-1])
    inner = getattr(fitted, "best_estimator_", None)
    return fitted if inner is None else final_estimator(inner)


def held_clone(fitted: Any) -> Any:
    """Return an unfitted copy that keeps what the fit has tuned.

    Copy the result with `copy.deepcopy`, since `clone` would drop the tuning.
    """
    if isinstance(fitted, Pipeline):
        held = clone(fitted)
        held.steps[-1] = (held.steps[-1][0], held_clone(fitted[-1]))
        return held
    if hasattr(fitted, "best_estimator_"):
        return held_clone(fitted.best_estimator_)
    return fitted._held_clone() if hasattr(fitted, "_held_clone") else clone(fitted)


def seeded_clone(estimator: Any) -> Any:
    """Return an unfitted copy in which every unset ``random_state`` is fixed."""
    unset = {
        name: 0
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    }
    return clone(estimator).set_params(**unset)

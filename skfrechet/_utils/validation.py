"""Checks of arrays and parameters, with errors that name the row."""

from collections import Counter
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .typing import Array

ROUNDING = 1e-5
"""Relative error that counts as rounding: float32, or six printed digits."""


class RowError(ValueError):
    """A fault in one row. A target rewrites it with the row's label."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(int(row), cause)
        self.row, self.cause = int(row), cause

    def __str__(self) -> str:
        return f"Row {self.row} {self.cause}"


class NotUniqueError(ValueError):
    """A Fréchet mean has several minimisers. A regressor adds the row of X."""


def refuse_rows(bad: Array, cause: str) -> None:
    """Raise a `RowError` for the first row of `bad` that holds a true value."""
    if bad.any():
        raise RowError(int(np.argmax(bad.reshape(len(bad), -1).any(axis=1))), cause)


def to_floats(values: Any) -> Array:
    """Copy numbers into a C-ordered float64 array, with NaN for the missing ones."""
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(float), np.nan)
    array = np.asarray(values)
    if array.dtype.kind in "cmM":
        kind = "Complex" if array.dtype.kind == "c" else "Date or time"
        raise ValueError(f"{kind} data not supported; convert it to real numbers")
    if array.dtype == object:
        array = np.where(pd.isna(array), np.nan, array)
    return np.array(array, dtype=float, order="C")


def rows_to_floats(rows: Any) -> list[Array]:
    """Convert each row by itself, so that sizes may differ."""
    converted = []
    for row, values in enumerate(rows):
        try:
            converted.append(to_floats(values))
        except (TypeError, ValueError) as error:
            raise RowError(row, f"is not an array of numbers ({error}).") from None
    return converted


def stack_floats(data: Any, *, ndim: int | None = None, finite: bool = True) -> Array:
    """Copy objects of one shape, each with `ndim` axes, into one float array."""
    try:
        stack = to_floats(data)
    except TypeError, ValueError:
        rows = rows_to_floats(data)
        usual = Counter(row.shape for row in rows).most_common(1)[0][0]
        refuse_rows(
            np.array([row.shape != usual for row in rows]),
            f"does not have the shape {usual} of the others. All need one shape.",
        )
        stack = np.stack(rows)
    if stack.ndim == 0 or stack.size == 0:
        raise ValueError(f"Expected one object per row, got shape {stack.shape}.")
    if ndim is not None and stack.ndim != ndim + 1:
        raise ValueError(
            f"Expected one {ndim}-D object per row, got an array of shape "
            f"{stack.shape}. Put a single object in a list."
        )
    if finite:
        refuse_rows(~np.isfinite(stack), "holds NaN or infinity. Fill it or drop it.")
    return stack


def check_weights(sample_weight: Any, n_rows: int) -> Array:
    """Return one finite, non-negative weight per row."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = to_floats(sample_weight)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_rows} rows."
        )
    refuse_rows(
        ~np.isfinite(weights) | (weights < 0),
        "has a negative, NaN or infinite sample_weight. Use 0 to leave it out.",
    )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. At least one must be positive.")
    return weights


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a parameter that is not one of `options`."""
    if not (_is_keyword(value) and value in options):
        raise ValueError(f"{name} must be one of {list(options)}, got {value!r}.")


def check_positive(
    name: str, value: Any, *keywords: str | None, integer: bool = False
) -> None:
    """Refuse a parameter that is neither a finite positive number nor a keyword."""
    if _is_keyword(value) and value in keywords:
        return
    if not (
        isinstance(value, Integral if integer else Real) and 0 < float(value) < np.inf
    ):
        allowed = [f"a positive {'integer' if integer else 'number'}"]
        allowed += map(repr, keywords)
        raise ValueError(f"{name} must be {' or '.join(allowed)}, got {value!r}.")


def check_bounds(name: str, bounds: Any) -> tuple[float, float]:
    """Read a pair (lower, upper) in which None means no bound."""
    if bounds is None:
        return -np.inf, np.inf
    if np.shape(bounds) == (2,):
        lower = -np.inf if bounds[0] is None else float(bounds[0])
        upper = np.inf if bounds[1] is None else float(bounds[1])
        if lower < upper:
            return lower, upper
    raise ValueError(f"{name} must be (lower, upper), lower < upper; got {bounds!r}.")


def clip_rounding(values: Array, bounds: tuple[float, float], name: str) -> None:
    """Clip in place what passes the bounds by rounding, and refuse the rest."""
    lower, upper = bounds
    if np.isfinite(bounds).any():
        slack = ROUNDING * np.abs(values).reshape(len(values), -1).max(axis=1)
        flat = values.reshape(len(values), -1)
        refuse_rows(
            (flat.min(axis=1) < lower - slack) | (flat.max(axis=1) > upper + slack),
            f"has values outside {name}={bounds}. Widen it or correct the row.",
        )
        np.clip(values, lower, upper, out=values)


def _is_keyword(value: Any) -> bool:
    return value is None or isinstance(value, str | bool)

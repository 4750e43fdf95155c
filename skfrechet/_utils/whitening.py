"""Predictors in coordinates that do not depend on their units."""

from typing import NamedTuple

import numpy as np

from .typing import Array

_RANK_TOLERANCE = 1e-7


def standardize(X: Array, weights: Array) -> tuple[Array, Array]:
    """Return each column's weighted mean and standard deviation (0 if constant)."""
    share = weights / weights.sum()
    shifted = X - X[0]
    offset = share @ shifted
    shifted -= offset
    mean, scale = X[0] + offset, np.sqrt(share @ np.square(shifted, out=shifted))
    return mean, np.where(scale > 1e-15 * np.abs(mean), scale, 0.0)


class Whitening(NamedTuple):
    """``(X - mean) @ matrix`` has uncorrelated columns of variance 1.

    `matrix` has one column per independent predictor, so constant, repeated and
    one-hot columns do no harm. `scale` is each column's standard deviation.
    """

    mean: Array
    scale: Array
    matrix: Array


def whiten(X: Array, weights: Array) -> tuple[Array, Whitening]:
    """Return the whitened predictors and the map to them, given enough rows."""
    mean, scale = standardize(X, weights)
    inverse = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
    centred = X - mean
    weighted = centred * inverse
    weighted *= np.sqrt(weights / weights.sum())[:, None]
    _, spread, axes = np.linalg.svd(
        np.linalg.qr(weighted, mode="r"), full_matrices=False
    )
    kept = spread > _RANK_TOLERANCE * spread[0]
    if len(X) < 2 or np.count_nonzero(scale) > kept.sum() >= len(X) - 1:
        raise ValueError(
            f"Too few rows: n_samples = {len(X)}, and {X.shape[1]} predictors need "
            f"at least {X.shape[1] + 1}. Add rows or drop predictors."
        )
    matrix = inverse[:, None] * axes[kept].T / spread[kept]
    return centred @ matrix, Whitening(mean, scale, matrix)

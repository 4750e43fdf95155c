"""Checks that matrices are symmetric and definite, and the repair of rounding."""

from typing import Any

import numpy as np

from .._utils.blocks import map_rows
from .._utils.typing import Array
from .._utils.validation import ROUNDING, refuse_rows, stack_floats
from ._symmetric import SINGULAR, compose, diagonals, eigh, symmetrize

_RIDGE = 1e-12


def stack_symmetric(data: Any) -> Array:
    """Stack square matrices, and remove the rounding from their symmetry."""
    matrices = stack_floats(data, ndim=2)
    if matrices.shape[1] != matrices.shape[2]:
        raise ValueError(f"Expected square matrices, got shape {matrices.shape[1:]}.")
    if np.array_equal(matrices, matrices.mT):
        return matrices
    refuse_rows(
        np.abs(matrices - matrices.mT) > ROUNDING * _entry_scales(matrices),
        "is not symmetric. If it is an estimate, pass (M + M.T) / 2.",
    )
    return symmetrize(matrices)


def mend_semidefinite(matrices: Array) -> None:
    """Zero in place the eigenvalues that rounding made negative; refuse the rest."""
    slack = matrices.shape[1] * SINGULAR * diagonals(matrices)
    rows = np.flatnonzero(not_definite(matrices, slack))
    if len(rows):
        values, vectors = eigh(matrices[rows])
        indefinite = np.zeros(len(matrices), dtype=bool)
        indefinite[rows] = values[:, 0] < -ROUNDING * values[:, -1]
        refuse_rows(
            indefinite,
            "has a negative eigenvalue, so it is not a covariance or correlation "
            "matrix. Estimate it from complete rows, or set such eigenvalues to 0.",
        )
        matrices[rows] = compose(np.maximum(values, 0), vectors)


def is_singular(matrices: Array, any_units: bool) -> Array:
    """Tell which matrices are not positive definite, to working precision.

    With `any_units`, precision is relative to each variance, not to the largest.
    """
    variances = np.abs(diagonals(matrices))
    units = variances if any_units else variances.max(axis=1, keepdims=True)
    return not_definite(matrices, -matrices.shape[1] * SINGULAR * units)


def keep_definite(matrices: Array) -> Array:
    """Add a trace of ridge, in place, to the matrices that rounding made singular."""
    rows = is_singular(matrices, any_units=True)
    diagonals(matrices)[rows] *= 1 + _RIDGE
    return matrices


def not_definite(matrices: Array, shifts: Array | float = 0.0) -> Array:
    """Tell which matrices are not definite once `shifts` is added to the diagonal."""
    shifts = np.broadcast_to(shifts, matrices.shape[:2])
    return map_rows(_not_definite, matrices, shifts)


def _not_definite(matrices: Array, shifts: Array) -> Array:
    shifted = matrices.copy()
    diagonals(shifted)[:] += shifts
    try:
        np.linalg.cholesky(shifted)
    except np.linalg.LinAlgError:  # It is much faster, but does not say which.
        return np.linalg.eigvalsh(unit_diagonal(shifted))[:, 0] <= 0
    return np.zeros(len(matrices), dtype=bool)


def unit_diagonal(matrices: Array) -> Array:
    """Scale rows and columns so that the diagonal is 1, where it is not 0."""
    scales = _entry_scales(matrices)
    return np.divide(matrices, np.where(scales > 0, scales, 1), out=scales)


def _entry_scales(matrices: Array) -> Array:
    spread = np.sqrt(np.abs(diagonals(matrices)))
    return spread[:, :, None] * spread[:, None, :]

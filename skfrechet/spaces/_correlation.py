"""Correlation matrices, under the Frobenius distance."""

from typing import Any

import numpy as np

from .._utils.blocks import map_rows
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import ROUNDING, refuse_rows
from ._definite import mend_semidefinite, not_definite, stack_symmetric, unit_diagonal
from ._named import NamedSpace
from ._newton import Expansion, minimize, scale_rows
from ._symmetric import PositivePart, diagonals
from ._triangles import pack, triangle_columns, unpack

_FARTHEST = 1e4


class Correlation(NamedSpace):
    """Correlation matrices, under the Frobenius distance.

    A prediction is the correlation matrix nearest to the weighted mean. Singular
    matrices are accepted, and extrapolation may predict them.

    Attributes
    ----------
    names : tuple or None
        In a target's space, the variables, if the matrices were DataFrames.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> y = MetricTarget([[[1, 0.2], [0.2, 1]], [[1, 0.8], [0.8, 1]]], Correlation())
    >>> y.frechet_mean()
    array([[1. , 0.5],
           [0.5, 1. ]])
    >>> y.frechet_mean([-1, 2]).round(6)
    array([[1., 1.],
           [1., 1.]])
    """

    def validate(self, data: Any) -> Array:
        """Stack positive semi-definite matrices with a diagonal of ones."""
        matrices = stack_symmetric(data)
        if matrices.shape[1] < 2:
            raise ValueError("A correlation matrix needs at least 2 variables.")
        refuse_rows(
            np.abs(diagonals(matrices) - 1) > ROUNDING,
            "does not have ones on its diagonal. Divide a covariance matrix by the "
            "products of its standard deviations, or use the SPD space.",
        )
        diagonals(matrices)[:] = 1
        mend_semidefinite(matrices)
        return _tidy(matrices)

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the entries above the diagonal, named ``"row,column"``."""
        return triangle_columns(data, self.names, skip=1)

    def embed(self, data: Array) -> Array:
        """Return the entries below the diagonal, times √2."""
        return pack(data, skip=1)

    def unflatten(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Arrange features as symmetric matrices with a zero diagonal."""
        return unpack(features, shape[0], skip=1)

    def project(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Return the nearest correlation matrices."""
        return map_rows(lambda part: self._project(part, shape)[0], features)

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        return map_rows(self._loss, features, targets)

    def _loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        matrices, rows, dual = self._project(features, targets.shape[1:])
        errors = self.embed(matrices - targets)
        losses = squared_norms(errors)
        if dual is not None:
            errors[rows] = self.embed(dual.derivative((matrices - targets)[rows]))
        return losses, 2 * scale_rows(errors, _shrinkage(features))

    def _project(
        self, features: Array, shape: tuple[int, ...]
    ) -> tuple[Array, Array, _Dual | None]:
        """Return the projection, the rows that it moved, and their dual problem."""
        matrices = self.unflatten(scale_rows(features, _shrinkage(features)), shape)
        diagonals(matrices)[:] = 1
        rows = np.flatnonzero(not_definite(matrices))
        if not len(rows):
            return matrices, rows, None
        outside = matrices[rows]
        shifts = minimize(
            lambda shifts, rows: _Dual(outside[rows], shifts),
            lambda shifts, steps, rows: shifts + steps,
            np.zeros(outside.shape[:2]),
            longest=_FARTHEST * shape[0],
        )
        dual = _Dual(outside, shifts)
        matrices[rows] = _tidy(dual.nearest.matrices)
        return matrices, rows, dual


class _Dual(Expansion):
    """``|(M + diag y)₊|² / 2 - Σ y``, the dual of Qi and Sun (2006).

    At its minimum, the positive part is the correlation matrix nearest to M.
    """

    def __init__(self, matrices: Array, shifts: Array) -> None:
        self.identity = np.eye(shifts.shape[1])
        self.nearest = PositivePart(matrices + shifts[:, None] * self.identity)
        kept = self.nearest.kept
        self.value = squared_norms(kept) / 2 - shifts.sum(axis=1)
        self.noise = 1e-14 * np.abs(self.nearest.values).max(1) * (1 + kept.sum(1))
        self.gradient = diagonals(self.nearest.matrices) - 1

    def hessian(self, vectors: Array) -> Array:
        changes = self.nearest.derivative(vectors[:, None] * self.identity)
        return diagonals(changes) + 1e-12 * vectors

    def derivative(self, changes: Array) -> Array:
        """Return the change of the nearest matrix. The map is its own adjoint."""
        shifts = self.solve(diagonals(self.nearest.derivative(changes)))
        return self.nearest.derivative(changes - shifts[:, None] * self.identity)


def _shrinkage(features: Array) -> Array:
    """Return factors that bring the farthest rows in; the projection settles there."""
    return _FARTHEST / np.maximum(np.abs(features).max(axis=1), _FARTHEST)


def _tidy(matrices: Array) -> Array:
    """Remove what rounding left in the diagonal and beyond ±1."""
    if (diagonals(matrices) != 1).any():
        matrices = unit_diagonal(matrices)
        diagonals(matrices)[:] = 1
    return np.clip(matrices, -1, 1, out=matrices)

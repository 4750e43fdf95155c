"""Algebra on stacks of symmetric matrices."""

from collections.abc import Callable

import numpy as np

from .._utils.blocks import map_rows
from .._utils.typing import Array

SINGULAR = 1e-15
"""The relative size, for each row of a matrix, of an eigenvalue that is rounding."""


def diagonals(matrices: Array) -> Array:
    """Return a writable view of each matrix's diagonal."""
    return np.einsum("...ii->...i", matrices)


def symmetrize(matrices: Array) -> Array:
    """Return the symmetric part of each matrix."""
    return (matrices + matrices.mT) / 2


def transposed(matrices: Array) -> Array:
    """Copy the transposes, which NumPy multiplies much faster than a view."""
    return np.ascontiguousarray(matrices.mT)


def gram(factors: Array) -> Array:
    """Return ``F F'`` for each factor."""
    return factors @ transposed(factors)


def eigh(matrices: Array) -> tuple[Array, Array]:
    """Return eigenvalues and eigenvectors. NumPy alone would use a single core."""
    shape = matrices.shape
    values, vectors = map_rows(np.linalg.eigh, matrices.reshape(-1, *shape[-2:]))
    return values.reshape(shape[:-1]), vectors.reshape(shape)


def compose(values: Array, vectors: Array) -> Array:
    """Return the symmetric matrices with these eigenvalues and eigenvectors."""
    return symmetrize((vectors * values[..., None, :]) @ transposed(vectors))


def spectral(function: Callable[[Array], Array], matrices: Array) -> Array:
    """Apply a function to the eigenvalues of each matrix."""
    values, vectors = eigh(matrices)
    return compose(function(values), vectors)


def matrix_power(matrices: Array, power: float) -> Array:
    """Raise semi-definite matrices to a power; eigenvalues of rounding size are 0."""
    values, vectors = eigh(matrices)
    values[values < SINGULAR * matrices.shape[-1] * values[..., -1:]] = 0
    return compose(values**power, vectors)


class PositivePart:
    """The nearest positive semi-definite matrices, and the derivative of that map."""

    def __init__(self, matrices: Array) -> None:
        self.values, self.vectors = eigh(matrices)
        self.kept = np.maximum(self.values, 0)
        self.matrices = compose(self.kept, self.vectors)

    def derivative(self, changes: Array) -> Array:
        """Return the change of the result. The map is its own adjoint."""
        sizes, back = np.abs(self.values), transposed(self.vectors)
        shares = pair_sums(self.kept) / (pair_sums(sizes) + 1e-300)
        return self.vectors @ (shares * (back @ changes @ self.vectors)) @ back


def pair_sums(values: Array) -> Array:
    """Return the matrices of ``values[i] + values[j]``."""
    return values[..., :, None] + values[..., None, :]

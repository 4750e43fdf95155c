"""The metrics on covariance matrices that are Euclidean after a change of chart."""

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ._definite import keep_definite
from ._symmetric import (
    PositivePart,
    compose,
    diagonals,
    eigh,
    gram,
    matrix_power,
    spectral,
)
from ._triangles import pack, unpack

LARGEST_LOG = 300.0
"""Bound on the logarithm of a predicted variance, so that products stay finite."""

_LARGEST_LOG_CONDITION = np.log(1e15)
_SMALLEST_PIVOT = 1e-4


class LogChart:
    """The matrix logarithm."""

    def embed(self, matrices: Array) -> Array:
        """Return the features of the matrices."""
        return pack(spectral(np.log, matrices))

    def unflatten(self, features: Array, size: int) -> Array:
        """Arrange features as matrices of the chart."""
        return unpack(features, size)

    def project(self, features: Array, size: int) -> Array:
        """Exponentiate, within the range that floating point can hold."""
        values, vectors = eigh(unpack(features, size))
        np.clip(values, -LARGEST_LOG, LARGEST_LOG, out=values)
        floor = values[:, -1:] - _LARGEST_LOG_CONDITION + np.log(2 * size)
        return compose(np.exp(np.maximum(values, floor)), vectors)


class PowerChart:
    """``M ** power / power``, on positive semi-definite matrices."""

    def __init__(self, power: float) -> None:
        self.power = power

    def embed(self, matrices: Array) -> Array:
        """Return the features of the matrices."""
        if self.power == 1:
            return pack(matrices)
        return pack(matrix_power(matrices, self.power)) / self.power

    def unflatten(self, features: Array, size: int) -> Array:
        """Arrange features as matrices of the chart."""
        return unpack(features, size)

    def project(self, features: Array, size: int) -> Array:
        """Set the negative eigenvalues to 0, and undo the power."""
        values, vectors = eigh(unpack(features, size))
        largest = np.exp(LARGEST_LOG * min(self.power, 2))
        powers = np.clip(self.power * values, 0, largest)
        return compose(powers ** (1 / self.power), vectors)

    def loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        size = targets.shape[1]
        nearest = PositivePart(unpack(features, size))
        errors = pack(nearest.matrices) - self.embed(targets)
        return squared_norms(errors), 2 * pack(nearest.derivative(unpack(errors, size)))


class CholeskyChart:
    """The lower Cholesky factor, or that with the logarithm of its diagonal."""

    def __init__(self, log: bool) -> None:
        self.log = log

    def embed(self, matrices: Array) -> Array:
        """Return the features of the matrices."""
        factors = np.linalg.cholesky(matrices)
        if self.log:
            np.log(diagonals(factors), out=diagonals(factors))
        return pack(factors, off_diagonal=1)

    def unflatten(self, features: Array, size: int) -> Array:
        """Arrange features as matrices of the chart."""
        factors = np.zeros((len(features), size, size))
        factors[:, np.tri(size, dtype=bool)] = features
        return factors

    def project(self, features: Array, size: int) -> Array:
        """Give each factor a positive diagonal, and multiply it out."""
        factors = self.unflatten(features, size)
        pivots, bound = diagonals(factors), LARGEST_LOG / 2
        if self.log:
            pivots[:] = np.exp(np.clip(pivots, -bound, bound))
        else:
            floor = _SMALLEST_PIVOT * _row_lengths(factors) + np.exp(-bound)
            np.copyto(pivots, floor, where=pivots <= 0)
        return keep_definite(gram(factors))

    def loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the projection's squared distance and its gradient, without `log`."""
        factors = self.unflatten(features, targets.shape[1])
        errors = factors - np.linalg.cholesky(targets)
        raised, lengths = diagonals(factors) <= 0, _row_lengths(factors)
        diagonals(errors)[:] += raised * (
            _SMALLEST_PIVOT * lengths - diagonals(factors)
        )
        through_floor = raised * diagonals(errors) * _SMALLEST_PIVOT
        slopes = errors.copy()
        diagonals(slopes)[raised] = 0
        slopes += (through_floor / (lengths + 1e-300))[:, :, None] * factors
        return squared_norms(pack(errors, 1)), 2 * pack(slopes, 1)


def _row_lengths(factors: Array) -> Array:
    return np.sqrt(squared_norms(factors))

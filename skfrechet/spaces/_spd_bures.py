"""The Bures-Wasserstein metric on covariance matrices."""

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ._newton import Expansion, inner, scale_rows
from ._spd_factors import (
    implicit_loss,
    minimize_means,
    pair_matrix,
    singular_values,
    svd,
    weighted_sum,
)
from ._symmetric import (
    diagonals,
    gram,
    matrix_power,
    pair_sums,
    spectral,
    symmetrize,
    transposed,
)

_ROOT_FLOOR = 1e-13


class BuresWasserstein:
    """``d(A, B) = min |A^(1/2) - B^(1/2) Q|`` over orthogonal Q."""

    def pairwise(self, a: Array, b: Array | None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        left = matrix_power(a, 0.5)
        right = left if b is None else matrix_power(b, 0.5)
        left_traces, right_traces = inner(left, left), inner(right, right)

        def kernel(i: Array, j: Array) -> Array:
            traces = left_traces[i] + right_traces[j]
            squared = traces - 2 * singular_values(left[i] @ right[j]).sum(axis=1)
            close = squared < 1e-4 * traces
            squared[close] = _procrustes(left[i[close]], right[j[close]])
            return np.sqrt(squared)

        return pair_matrix(kernel, a, b)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        squared = _procrustes(matrix_power(a, 0.5), matrix_power(b, 0.5))
        return np.sqrt(squared) * (a != b).any(axis=(1, 2))

    def mean(self, data: Array, weights: Array) -> Array:
        """Return the mean for each row of weights."""
        points, scales = self._fourth_roots(matrix_power(data, 0.5), weights)
        return gram(scale_rows(gram(points), scales))

    def mean_loss(
        self, data: Array, weights: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Return the means' squared distances to `targets`, and the gradient."""
        roots = matrix_power(data, 0.5)
        points, scales = self._fourth_roots(roots, weights)
        points = scale_rows(points, np.sqrt(scales))
        return implicit_loss(
            _BuresCost, roots, weights, points, matrix_power(targets, 0.5)
        )

    def _fourth_roots(self, roots: Array, weights: Array) -> tuple[Array, Array]:
        """Return the fourth roots of the means, and the scales taken out of them."""
        scales = np.abs(weights) @ np.sqrt(inner(roots, roots))
        weights = weights / np.where(scales > 0, scales, 1)[:, None]
        start = spectral(
            lambda values: np.sqrt(np.abs(values)), np.tensordot(weights, roots, 1)
        )
        return minimize_means(_BuresCost, roots, weights, start), scales


class _BuresCost(Expansion):
    """``|G|² / 2 - Σ wᵢ |Rᵢ G|_*`` as a function of H, where ``G = H²`` is a root.

    This is ``Σ wᵢ d²(G², Rᵢ²) / 2`` up to a constant. Negative weights can make the
    mean singular. There the cost has a kink in G, but is smooth in H.
    """

    def __init__(self, roots: Array, weights: Array, points: Array) -> None:
        self.weights, self.points = weights, points
        self.root = gram(points)
        floor = _ROOT_FLOOR * diagonals(self.root).sum(axis=1, keepdims=True)
        diagonals(self.root)[:] += floor
        left, values, self.right = svd(roots @ self.root[:, None])
        self.turned, self.sums = roots @ left, pair_sums(values)
        self.sums += _ROOT_FLOOR * values.max(axis=-1)[..., None, None] + 1e-300
        self.aligned = self.turned @ self.right
        self.slope = self.root - symmetrize(weighted_sum(weights, self.aligned))
        self.gradient = self._through_square(self.slope)

        trace, overlap = inner(self.root, self.root), values.sum(axis=-1)
        self.value = trace / 2 - inner(weights, overlap)
        self.noise = 1e-13 * (trace + inner(np.abs(weights), overlap))
        self.turned_back, self.right_back = map(transposed, (self.turned, self.right))
        fourth_roots, self.axes = np.linalg.eigh(points)
        strain = np.abs(diagonals(self.axes.mT @ self.slope @ self.axes))
        self.scales = pair_sums(fourth_roots) ** 2 + pair_sums(strain) + floor[:, None]

    @property
    def squared(self) -> Array:
        """The squared distances to the objects."""
        return squared_norms(self.root[:, None] - self.aligned).sum(axis=-1)

    def hessian(self, vectors: Array) -> Array:
        change = self._through_square(vectors)
        twist = self.turned_back @ change[:, None] @ self.right_back
        twist = (twist - twist.mT) / self.sums
        change -= weighted_sum(self.weights, self.turned @ twist @ self.right)
        bend = 2 * symmetrize(self.slope @ vectors)
        return self._through_square(symmetrize(change)) + bend

    def precondition(self, vectors: Array) -> Array:
        turned = self.axes.mT @ vectors @ self.axes / (self.scales + 1e-300)
        return symmetrize(self.axes @ turned @ self.axes.mT)

    def pulls(self, vectors: Array) -> Array:
        """Return how fast each object's term falls along the vectors."""
        gaps = self.aligned - self.root[:, None]
        return np.einsum("knij,kij->kn", gaps, self._through_square(vectors))

    def _through_square(self, matrices: Array) -> Array:
        return 2 * symmetrize(self.points @ matrices)


def _procrustes(a: Array, b: Array) -> Array:
    left, _, right = np.linalg.svd(b @ a)
    gaps = a - b @ left @ right
    return squared_norms(gaps).sum(axis=1)

"""The affine-invariant metric on covariance matrices."""

from functools import partial

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ._definite import keep_definite
from ._newton import Expansion, inner, scale_rows
from ._spd_factors import (
    implicit_loss,
    left_singular,
    minimize_means,
    pair_matrix,
    singular_values,
    weighted_sum,
)
from ._spd_flat import LARGEST_LOG
from ._symmetric import (
    compose,
    diagonals,
    gram,
    spectral,
    symmetrize,
    transposed,
)

_LARGEST_LOG_CONDITION = np.log(1e8)


class AffineInvariant:
    """``d(A, B) = |log(A^(-1/2) B A^(-1/2))|``."""

    def pairwise(self, a: Array, b: Array | None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        left = np.linalg.cholesky(a)
        right, inverses = left if b is None else np.linalg.cholesky(b), _invert(left)

        def kernel(i: Array, j: Array) -> Array:
            values = singular_values(inverses[i] @ right[j])
            return 2 * np.sqrt(squared_norms(np.log(values)))

        return pair_matrix(kernel, a, b)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        values = singular_values(_invert(np.linalg.cholesky(a)) @ np.linalg.cholesky(b))
        distances = 2 * np.sqrt(squared_norms(np.log(values)))
        return distances * (a != b).any(axis=(1, 2))

    def mean(self, data: Array, weights: Array) -> Array:
        """Return the mean for each row of weights."""
        factors, log_scales = _split_scale(data)
        shapes = keep_definite(gram(self._mean_factors(factors, weights)))
        bounded = np.clip(weights @ log_scales, -LARGEST_LOG, LARGEST_LOG)
        return scale_rows(shapes, np.exp(bounded))

    def mean_loss(
        self, data: Array, weights: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Return the means' squared distances to `targets`, and the gradient."""
        factors, log_scales = _split_scale(data)
        target_factors, target_scales = _split_scale(targets)
        means = self._mean_factors(factors, weights)
        losses, gradient = implicit_loss(
            _AffineCost, factors, weights, means, target_factors
        )
        gaps, size = weights @ log_scales - target_scales, data.shape[1]
        return losses + size * gaps**2, gradient + 2 * size * np.outer(gaps, log_scales)

    def _mean_factors(self, factors: Array, weights: Array) -> Array:
        """Average factors of determinant 1, in a frame where their mean is round.

        An extrapolation stops where floating point could no longer hold its result.
        """
        frame = _split_scale(gram(factors).mean(axis=0, keepdims=True))[0]
        factors = _invert(frame) @ factors
        vectors, values = left_singular(factors)
        widest = np.ptp(np.log(values), axis=1).max()
        limit = max(widest + 1, _LARGEST_LOG_CONDITION / 2)
        logs = np.tensordot(weights, compose(2 * np.log(values), vectors), 1)
        spread = np.ptp(np.linalg.eigvalsh(logs), axis=1) / 2
        logs = minimize_means(
            partial(_LogCost, widest=widest, limit=limit),
            factors,
            weights,
            scale_rows(logs, (limit - 0.5) / np.maximum(spread, limit - 0.5)),
            longest=4.0,
        )
        return frame @ spectral(np.exp, logs / 2)


class _AffineCost(Expansion):
    """``Σ wᵢ d²(G G', Fᵢ Fᵢ') / 2``, for steps V that lead to ``G exp(V) G'``.

    With ``G⁻¹ Fᵢ Fᵢ' G⁻ᵀ = U exp(λ) U'``, a term's gradient is ``-U λ U'``. Its
    Hessian scales entry (j, k) of ``U' V U`` by ``x coth x``, ``x = (λⱼ - λₖ) / 2``.
    """

    def __init__(self, factors: Array, weights: Array, points: Array) -> None:
        self.vectors, values = left_singular(_invert(points)[:, None] @ factors)
        self.back, half_logs = transposed(self.vectors), np.log(values)
        self.logs = self.vectors @ (2 * half_logs[..., None] * self.back)
        self.squared = 4 * squared_norms(half_logs)
        self.gradient = -symmetrize(weighted_sum(weights, self.logs))
        gaps = _pair_gaps(half_logs)
        self.weights, self.stiffness = weights, gaps / np.tanh(gaps)

        self.value = inner(weights, self.squared) / 2
        condition = values.max(axis=-1) / values.min(axis=-1)
        errors = self.squared + condition * np.minimum(condition, 1e3)
        self.noise = 1e-15 * inner(np.abs(weights), 10 + errors)

    def hessian(self, vectors: Array) -> Array:
        turned = self.stiffness * (self.back @ vectors[:, None] @ self.vectors)
        images = self.vectors @ turned @ self.back
        return symmetrize(weighted_sum(self.weights, images))

    def pulls(self, vectors: Array) -> Array:
        """Return how fast each object's term falls along the vectors."""
        return np.einsum("knij,kij->kn", self.logs, vectors)


class _LogCost(Expansion):
    """The same cost as a function of ``log M``, in which the search is made.

    Far from the data, a small turn of the eigenvectors is a long way in the metric,
    along a curved valley in which geodesic steps would crawl. Here it is short.

    `widest` is the largest log condition number of the factors. The search stops
    where that of the point's factor passes `limit`.
    """

    def __init__(
        self, factors: Array, weights: Array, logs: Array, widest: float, limit: float
    ) -> None:
        values, self.axes = np.linalg.eigh(logs)
        points = self.axes * np.exp(values / 2)[:, None]
        self.cost = _AffineCost(factors, weights, points)
        self.value, self.noise = self.cost.value, self.cost.noise

        gaps = _pair_gaps(values / 2)
        self.stretch = np.sinh(gaps) / gaps
        self.scales = np.minimum(self.stretch, np.cosh(widest)) ** 2
        self.gradient = self._outward(self.stretch * self.cost.gradient)
        self.gradient[gaps[:, 0, -1] > limit] = 0
        # How the chart's lines bend away from geodesics, times the slope that way.
        slopes = _pair_gaps(diagonals(self.cost.gradient) / 2)
        self.bend = slopes / gaps * (gaps / np.tanh(gaps) - self.stretch**-2)

    def hessian(self, vectors: Array) -> Array:
        steps = self.stretch * self._inward(vectors)
        images = self.cost.hessian(steps) - self.bend * steps
        return self._outward(self.stretch * images)

    def precondition(self, vectors: Array) -> Array:
        return self._outward(self._inward(vectors) / self.scales)

    def _inward(self, matrices: Array) -> Array:
        return self.axes.mT @ matrices @ self.axes

    def _outward(self, matrices: Array) -> Array:
        return symmetrize(self.axes @ matrices @ self.axes.mT)


def _pair_gaps(values: Array) -> Array:
    """Return the matrices of ``values[k] - values[j]``, with no exact zero."""
    return values[..., None, :] - values[..., :, None] + 1e-100


def _split_scale(matrices: Array) -> tuple[Array, Array]:
    """Write each matrix as ``exp(s) F F'`` with ``det F = 1``; return F and s."""
    factors = np.linalg.cholesky(matrices)
    half_logs = np.log(diagonals(factors)).mean(axis=1)
    return scale_rows(factors, np.exp(-half_logs)), 2 * half_logs


def _invert(factors: Array) -> Array:
    """Invert matrices whose rows may be in very different units."""
    lengths = np.sqrt(squared_norms(factors))
    return np.linalg.inv(factors / lengths[:, :, None]) / lengths[:, None, :]

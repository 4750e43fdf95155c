"""Intrinsic means on the sphere, with signed weights.

The cost ``Σ wᵢ θᵢ² / 2`` is smooth except opposite a data point. There a negative
weight makes a cone-shaped pit, a *cusp*, in which the minimum can sit.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from .._utils.blocks import CACHE_ENTRIES, row_blocks
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ._newton import Expansion, in_use, inner, minimize, scale_rows

_BELOW_ONE = 1 - 2**-52
_AT_CUSP = 1e-10
_N_PROBES = 256


def normalize(vectors: Array) -> Array:
    """Scale each row to length 1, unless it is zero."""
    return vectors / (np.sqrt(squared_norms(vectors))[:, None] + 1e-300)


def angles(a: Array, b: Array) -> Array:
    """Return the angles between unit vectors, row by row, accurate near 0 and π."""
    return 2 * np.arctan2(np.sqrt(squared_norms(a - b)), np.sqrt(squared_norms(a + b)))


class SphereCost(Expansion):
    """``Σ wᵢ θᵢ² / 2`` around each point, for its row of weights.

    With ``stretch = θ / sin θ``, the gradient is ``-Σ w stretch y`` and the Hessian
    is ``Σ w θ cot θ + Σ w (1 - θ cot θ) / sin² θ · y y'``, in the tangent plane.
    """

    def __init__(self, data: Array, weights: Array, points: Array) -> None:
        self.data, self.weights, self.points = data, weights, points
        cosine = points @ data.T
        opposite = np.flatnonzero(cosine < 1e-4 - 1)
        np.clip(cosine, -_BELOW_ONE, _BELOW_ONE, out=cosine)
        angle, sine = np.arccos(cosine), np.square(cosine)
        np.sqrt(np.subtract(1, sine, out=sine), out=sine)
        cusp_rows, cusp_columns = self._refine(opposite, angle, sine)
        self.value = np.einsum("ij,ij,ij->i", weights, angle, angle) / 2
        self.total = np.abs(weights).sum(axis=1)
        self.noise = 1e-13 * self.total

        np.reciprocal(sine, out=sine)
        self.stretch = np.multiply(angle, sine, out=angle)
        self.stretch[cusp_rows, cusp_columns] = 0
        pull = (weights * self.stretch) @ data
        self.isotropic = inner(pull, points)
        self.gradient = scale_rows(points, self.isotropic) - pull
        self.gradient -= scale_rows(points, inner(self.gradient, points))  # Rounding.

        cosine *= self.stretch
        self.radial = np.subtract(1, cosine, out=cosine)
        self.radial *= np.square(sine, out=sine)
        self.radial *= weights

        self.at_cusp = np.unique(cusp_rows)
        if len(cusp_rows):
            slope = np.bincount(cusp_rows, weights[cusp_rows, cusp_columns], len(pull))
            force = np.sqrt(squared_norms(self.gradient))
            left = np.maximum(force + np.pi * slope, 0)
            self.gradient = scale_rows(normalize(self.gradient), left)

    def _refine(self, opposite: Array, angle: Array, sine: Array) -> tuple[Array, ...]:
        """Redo nearly opposite pairs from their chords, and return the exact ones."""
        rows, columns = np.divmod(opposite, len(self.data))
        gap = np.sqrt(squared_norms(self.points[rows] + self.data[columns]))
        gap = 2 * np.arcsin(gap / 2)
        angle[rows, columns] = np.pi - gap
        sine[rows, columns] = np.where(gap < _AT_CUSP, 1, np.sin(gap))
        return rows[gap < _AT_CUSP], columns[gap < _AT_CUSP]

    def tangent(self, vectors: Array) -> Array:
        """Keep the part of each vector along which its point can move."""
        return vectors - scale_rows(self.points, inner(vectors, self.points))

    def hessian(self, vectors: Array) -> Array:
        """Multiply by the Hessian. A cusp has none, and is left by steepest descent."""
        vectors = self.tangent(vectors)
        along = vectors @ self.data.T
        along *= self.radial
        image = self.tangent(along @ self.data) + scale_rows(vectors, self.isotropic)
        rows = self.at_cusp
        image[rows] = vectors[rows] * self.total[rows, None]
        return image

    def is_global(self) -> Array:
        """Tell which stationary points are certainly the only global minimum.

        ``arccos²`` is convex in the cosine, so at x the terms of positive weight
        lie above their linear expansions at m. Each of the others falls below its
        own by at most ``1.5 |w| stretch (1 - x·m)``, and the expansions together
        rise by ``isotropic (1 - x·m)``.
        """
        against = -inner(np.minimum(self.weights, 0), self.stretch)
        certain = self.isotropic > 1.5 * against + 1e-9
        certain[self.at_cusp] = False
        return certain

    def loss(self, targets: Array) -> tuple[Array, Array]:
        """Return the squared angles to `targets`, and their gradient in the weights.

        By the implicit function theorem, a weight moves the minimiser by the inverse
        Hessian times its point's logarithm. A minimiser in a cusp stays there.
        """
        angle = angles(self.points, targets)
        towards = targets - scale_rows(self.points, inner(targets, self.points))
        slope = scale_rows(self.tangent(normalize(towards)), -2 * angle)
        slope[self.at_cusp] = 0
        gradient = self.solve(slope) @ self.data.T
        gradient *= self.stretch
        return angle**2, gradient


def sphere_means(
    data: Array, weights: Array, *, drop_unused: bool = False
) -> Iterator[tuple[slice, SphereCost]]:
    """Yield blocks of the rows of weights, each with the cost at its minimisers.

    A block has enough rows that the steps' own overhead does not count. All blocks
    share the probes, which are tried only if some minimum may be local.
    """
    probed = cache(partial(_best_probes, data, weights))
    entries = max(CACHE_ENTRIES, 24 * len(data))
    for block in row_blocks(len(weights), len(data), entries):
        part = in_use(data, weights[block]) if drop_unused else (data, weights[block])
        yield block, _lowest(*part, probed, block)


def _lowest(
    data: Array, weights: Array, probed: Callable[[], tuple[Array, Array]], block: slice
) -> SphereCost:
    """Descend from the ambient mean, and again from the best probe if in doubt."""
    start = normalize(weights @ data)
    start[squared_norms(start) < 0.5] = data[0]
    cost = SphereCost(data, weights, _descend(data, weights, start))
    doubtful = np.flatnonzero(~cost.is_global())
    if not len(doubtful):
        return cost
    probes, values = (found[block][doubtful] for found in probed())
    elsewhere = inner(probes, cost.points[doubtful]) < 0.98
    retry = elsewhere | (values < (cost.value - cost.noise)[doubtful])
    if not retry.any():
        return cost
    rows, points = doubtful[retry], cost.points.copy()
    rivals = _descend(data, weights[rows], probes[retry])
    lower = SphereCost(data, weights[rows], rivals).value < cost.value[rows]
    points[rows[lower]] = rivals[lower]
    return SphereCost(data, weights, points)


def has_twin(cost: SphereCost) -> bool:
    """Tell whether some average, with no negative weight, has a second minimiser.

    Ties come from a symmetry of the data, which keeps their ambient mean in place.
    The search therefore starts on the other side of that axis.
    """
    suspect = (cost.isotropic < 1e-6) & (cost.weights.min(axis=1) > -1e-12)
    if not suspect.any():
        return False
    data, weights, points = cost.data, cost.weights[suspect], cost.points[suspect]
    axes = normalize(np.round(weights @ data, 12))
    mirrored = scale_rows(axes, 2 * inner(axes, points)) - points
    start = normalize(mirrored + 1e-3 * _scattered(1, data.shape[1]))
    twins = SphereCost(data, weights, _descend(data, weights, start))
    tied = np.abs(twins.value - cost.value[suspect]) < 1e-12
    return bool((tied & (angles(twins.points, points) > 1e-4)).any())


def _descend(data: Array, weights: Array, start: Array) -> Array:
    def expand(points: Array, rows: Array) -> SphereCost:
        whole = len(rows) == len(weights)
        return SphereCost(data, weights if whole else weights[rows], points)

    def move(points: Array, steps: Array, rows: Array) -> Array:
        """Take the steps, but stop in the first deep cusp on the way."""
        moved, length = normalize(points + steps), np.sqrt(squared_norms(steps))
        reach = 1e-15 - np.cos(length)
        near = np.flatnonzero(points @ data.T < reach[:, None])
        if len(near):
            i, j = np.divmod(near, len(data))
            deep = -100 * weights[rows[i], j] > length[i]
            i, j = i[deep], j[deep]
            offsets = -data[j] - points[i]
            gaps = np.sqrt(squared_norms(offsets))
            ahead = (offsets * steps[i]).sum(axis=1) > 0.9 * gaps * length[i]
            hits = np.flatnonzero(ahead & (gaps > _AT_CUSP) & (gaps < length[i]))
            hits = hits[np.argsort(gaps[hits])]
            stopped, first = np.unique(i[hits], return_index=True)
            moved[stopped] = -data[j[hits[first]]]
        return moved

    return minimize(expand, move, start)


def _best_probes(data: Array, weights: Array) -> tuple[Array, Array]:
    """Return the lowest of the deepest cusps and of points all over, and its cost."""
    lowest = weights.min(axis=0)
    deepest = np.argsort(lowest)[: min(_N_PROBES, (lowest < 0).sum())]
    probes = np.concatenate([-data[deepest], _scattered(_N_PROBES, data.shape[1])])
    costs = np.zeros((len(weights), len(probes)))
    for block in row_blocks(len(data), len(probes)):
        angle = data[block] @ probes.T
        np.arccos(np.clip(angle, -1, 1, out=angle), out=angle)
        costs += weights[:, block] @ np.square(angle, out=angle)
    return probes[costs.argmin(axis=1)], costs.min(axis=1) / 2


def _scattered(count: int, dimension: int) -> Array:
    return normalize(np.random.default_rng(0).standard_normal((count, dimension)))

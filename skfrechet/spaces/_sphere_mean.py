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
_N_RIVALS = 8
_FLAT = 0.2  # Of the rise from the mean of points that coincide.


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
        if data.shape[1] == 2:
            yield block, SphereCost(*part, _on_circle(*part))
        else:
            yield block, _lowest(*part, probed, block)


def _on_circle(data: Array, weights: Array) -> Array:
    """Return the exact minimisers on a circle.

    Cut the circle after the j-th point in order, and lay it flat. The cost is a
    parabola on the arc opposite that cut, and the lowest of the n arcs wins.
    """
    angle = np.arctan2(data[:, 1], data[:, 0])
    order = np.argsort(angle)
    angle, weights = angle[order], weights[:, order] / weights.sum(axis=1)[:, None]
    centre = (weights @ angle)[:, None] + 2 * np.pi * np.cumsum(weights, axis=1)
    squares = 4 * np.pi * np.cumsum(weights * (angle + np.pi), axis=1)  # Their change.
    ends = np.append(angle, angle[0] + 2 * np.pi) + np.pi
    vertex = np.clip(centre, ends[:-1], ends[1:])
    arc = np.argmin(squares + vertex * (vertex - 2 * centre), axis=1)
    mean = vertex[np.arange(len(arc)), arc]
    return np.column_stack([np.cos(mean), np.sin(mean)])


def _lowest(
    data: Array, weights: Array, probed: Callable[[], tuple[Array, ...]], block: slice
) -> SphereCost:
    """Descend from the ambient mean and, if in doubt, again from promising probes.

    Those are the best probe, unless it is close by, and any other towards which the
    cost hardly rises.
    """
    start = normalize(weights @ data)
    start[squared_norms(start) < 0.5] = data[0]
    cost = SphereCost(data, weights, _descend(data, weights, start))
    doubtful = np.flatnonzero(~cost.is_global())
    if not len(doubtful):
        return cost
    probes, best, values = probed()
    starts = probes[best[block][doubtful]]
    apart = 1 - np.einsum("ikd,id->ik", starts, cost.points[doubtful])
    rise = values[block][doubtful] - (cost.value - cost.noise)[doubtful, None]
    retry = rise < _FLAT * apart * cost.total[doubtful, None]
    retry[:, 0] |= apart[:, 0] > 0.02
    if not retry.any():
        return cost
    rows = doubtful[retry.nonzero()[0]]
    points, lowest = cost.points.copy(), cost.value.copy()
    rivals = _descend(data, weights[rows], starts[retry])
    reached = SphereCost(data, weights[rows], rivals).value
    np.minimum.at(lowest, rows, reached)
    wins = (reached == lowest[rows]) & (reached < cost.value[rows])
    points[rows[wins]] = rivals[wins]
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


def _best_probes(data: Array, weights: Array) -> tuple[Array, ...]:
    """Return probes, the numbers of each row's few lowest, and their costs.

    The probes are the deepest cusps, and points all over the sphere.
    """
    lowest = weights.min(axis=0)
    deepest = np.argsort(lowest)[: min(_N_PROBES, (lowest < 0).sum())]
    probes = np.concatenate([-data[deepest], _scattered(_N_PROBES, data.shape[1])])
    costs = np.zeros((len(weights), len(probes)))
    for block in row_blocks(len(data), len(probes)):
        angle = data[block] @ probes.T
        np.arccos(np.clip(angle, -1, 1, out=angle), out=angle)
        costs += weights[:, block] @ np.square(angle, out=angle)
    best = np.argsort(costs, axis=1)[:, :_N_RIVALS]
    return probes, best, np.take_along_axis(costs, best, axis=1) / 2


def _scattered(count: int, dimension: int) -> Array:
    return normalize(np.random.default_rng(0).standard_normal((count, dimension)))

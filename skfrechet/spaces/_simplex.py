"""Compositions: shares of a whole."""

from typing import Any, Literal

import numpy as np
from scipy.special import softmax

from .._utils.blocks import row_blocks
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import ROUNDING, check_option, refuse_rows, stack_floats
from ._named import NamedSpace
from ._newton import in_use, inner, minimize, scale_rows
from ._sphere import Sphere
from ._sphere_mean import SphereCost, normalize

_LARGEST_LOG_RATIO = 700.0


class Simplex(NamedSpace):
    r"""Compositions: rows of shares, percentages or counts, each scaled to sum to 1.

    A prediction is the composition that is the Fréchet mean in the chosen metric.

    ``"fisher_rao"``
        :math:`2 \arccos \sum_j \sqrt{a_j b_j}`, at most :math:`\pi`.
    ``"hellinger"``
        :math:`\|\sqrt a - \sqrt b\| / \sqrt 2`, at most 1. It is Hilbertian.
    ``"aitchison"``
        The Euclidean distance between the centred logarithms. It is Hilbertian,
        compares ratios, and needs every part to be positive.

    Parameters
    ----------
    metric : {"fisher_rao", "hellinger", "aitchison"}, default="fisher_rao"
        The distance.

    Attributes
    ----------
    names : tuple or None
        In a target's space, the parts, if the rows were dicts or Series.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> y = MetricTarget([[10, 80, 10], [40, 20, 40]], Simplex("aitchison"))
    >>> y[0]
    array([0.1, 0.8, 0.1])
    >>> y.frechet_mean()
    array([0.25, 0.5 , 0.25])
    """

    def __init__(self, metric: str = "fisher_rao") -> None:
        check_option("metric", metric, ("fisher_rao", "hellinger", "aitchison"))
        self.metric = metric

    @property
    def hilbertian(self) -> bool:
        """Whether the metric is Hellinger's or Aitchison's."""
        return self.metric != "fisher_rao"

    @property
    def mean_kind(self) -> Literal["projection", "direct"]:
        """Where means come from: the features, or Newton's method."""
        return "projection" if self.hilbertian else "direct"

    def validate(self, data: Any) -> Array:
        """Stack non-negative rows, and scale each to sum to 1."""
        parts = stack_floats(data, ndim=1)
        if parts.shape[1] < 2:
            raise ValueError(
                "A composition needs at least 2 parts. Give a share s as (s, 1 - s)."
            )
        if parts.min() < 0:
            refuse_rows(
                parts < -ROUNDING * parts.max(axis=1, keepdims=True),
                "has a negative part. Give shares, percentages or counts.",
            )
            np.maximum(parts, 0, out=parts)
        totals = np.einsum("ij->i", parts)
        refuse_rows(totals == 0, "is all zeros, so it has no shares. Drop it.")
        parts /= np.where(np.abs(totals - 1) > 1e-15, totals, 1)[:, None]
        if self.metric == "aitchison":
            refuse_rows(
                parts == 0,
                "has a zero part, and the 'aitchison' metric takes logarithms. Add a "
                "small count to every part, or use 'fisher_rao' or 'hellinger'.",
            )
        return parts

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the shares, under the names of the parts or else their positions."""
        return data, list(self.names or (f"share_{j}" for j in range(data.shape[1])))

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if self.hilbertian:
            return super().pairwise(a, b)
        distances = Sphere().pairwise(np.sqrt(a), b if b is None else np.sqrt(b))
        distances *= 2
        return distances

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        if self.hilbertian:
            return super().paired(a, b)
        return 2 * Sphere().paired(np.sqrt(a), np.sqrt(b))

    def embed(self, data: Array) -> Array:
        """Return centred logarithms or scaled roots; rough ones for Fisher-Rao."""
        if self.metric != "aitchison":
            return np.sqrt(data * (0.5 if self.hilbertian else 4))
        logs = np.log(data)
        logs -= np.einsum("ij->i", logs)[:, None] / data.shape[1]
        return logs

    def project(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Return the composition nearest to each row of averaged features."""
        if self.metric != "aitchison":
            return _nearest_roots(features) ** 2
        floor = features.max(axis=1, keepdims=True) - _LARGEST_LOG_RATIO
        return softmax(np.maximum(features, floor), axis=1)

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        if self.metric == "aitchison":
            errors = features - features.mean(1, keepdims=True) - self.embed(targets)
            return squared_norms(errors), 2 * errors
        roots = _nearest_roots(features)
        errors = roots - np.sqrt(targets)
        along = (roots > 0) * (errors - scale_rows(roots, inner(errors, roots)))
        lengths = np.abs(inner(features, roots)) + 1e-300
        return squared_norms(errors) / 2, along / lengths[:, None]

    def mean(self, data: Array, weights: Array) -> Array:
        """Return the Fréchet mean for each row of `weights`."""
        if self.hilbertian:
            return super().mean(data, weights)
        roots = np.sqrt(data)
        blocks = row_blocks(*weights.shape)
        means = [_mean_roots(*in_use(roots, weights[block])) for block in blocks]
        return np.concatenate(means) ** 2

    def mean_loss(
        self, data: Array, weights: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Return the means' squared distances to `targets`, and the gradient."""
        if self.hilbertian:
            return super().mean_loss(data, weights, targets)
        roots = np.sqrt(data)
        losses, gradient = np.empty(len(weights)), np.empty(weights.shape)
        for block in row_blocks(*weights.shape):
            means = _mean_roots(roots, weights[block])
            cost = _OrthantCost(roots, weights[block], means)
            losses[block], gradient[block] = cost.loss(np.sqrt(targets[block]))
        return 4 * losses, 4 * gradient


class _OrthantCost(SphereCost):
    """The sphere's cost, for projected Newton steps among non-negative vectors.

    A coordinate that the gradient pushes to 0 is *held*: its step takes it there,
    and the others move as if it were.
    """

    def __init__(self, data: Array, weights: Array, points: Array) -> None:
        super().__init__(data, weights, points)
        self.held = 10 * scale_rows(points, self.total) <= self.gradient
        self.free_points = normalize(np.where(self.held, 0, points))
        self.gradient = self.tangent(self.gradient)
        self.gradient += scale_rows(points * self.held, 2 * self.total)

    def tangent(self, vectors: Array) -> Array:
        along = scale_rows(self.free_points, inner(vectors, self.free_points))
        return np.where(self.held, 0, vectors - along)

    def hessian(self, vectors: Array) -> Array:
        image = super().hessian(vectors)
        return image + scale_rows(vectors * self.held, self.total)


def _mean_roots(roots: Array, weights: Array) -> Array:
    """Return the square roots of the Fisher-Rao means."""
    return minimize(
        lambda points, rows: _OrthantCost(roots, weights[rows], points),
        lambda points, steps, rows: _nearest_roots(points + steps),
        _nearest_roots(weights @ roots),
    )


def _nearest_roots(vectors: Array) -> Array:
    """Return the nearest unit vectors that have no negative entry."""
    clipped = np.maximum(vectors, 0)
    outside = np.flatnonzero(~clipped.any(axis=1))
    clipped[outside, vectors[outside].argmax(axis=1)] = 1
    return normalize(clipped)

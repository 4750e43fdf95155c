"""Directions, under the great-circle distance."""

from typing import Any

import numpy as np

from .._utils.blocks import row_blocks, tiled_distances
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import NotUniqueError, refuse_rows, stack_floats
from ._named import NamedSpace
from ._sphere_mean import angles, has_twin, sphere_means

_LENGTH_TOLERANCE = 1e-3


class Sphere(NamedSpace):
    """Unit vectors of any dimension. The distance is the angle, in radians.

    A prediction is the intrinsic mean, the unit vector that minimises the weighted
    squared angles. An average that has several minimisers, such as that of two
    opposite points, is refused.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> y = MetricTarget([[1, 0, 0], [0, 1, 0]], Sphere())
    >>> np.degrees(y.distances()[0])
    array([ 0., 90.])
    >>> y.frechet_mean([2, 1]).round(3)
    array([0.866, 0.5  , 0.   ])
    """

    @property
    def hilbertian(self) -> bool:
        """False: the features give chords, not angles."""
        return False

    def validate(self, data: Any) -> Array:
        """Stack unit vectors, and remove the rounding from their lengths."""
        vectors = stack_floats(data, ndim=1)
        if vectors.shape[1] < 2:
            raise ValueError(
                "A point on a sphere needs at least 2 coordinates. Give an angle "
                "as (cos(angle), sin(angle))."
            )
        lengths = np.sqrt(squared_norms(vectors))
        refuse_rows(
            np.abs(lengths - 1) > _LENGTH_TOLERANCE,
            "is not a unit vector. Divide it by its length; convert angles, or "
            "latitude and longitude, to Cartesian coordinates first.",
        )
        vectors /= np.where(np.abs(lengths - 1) > 1e-15, lengths, 1)[:, None]
        return vectors

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the coordinates, named x, y and z if there are no more."""
        if self.names:
            return data, list(self.names)
        return data, list("xyz")[: data.shape[1]] if data.shape[1] <= 3 else None

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of angles between two stacks, or within one."""
        return tiled_distances(_angle_matrix, a, b)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the angles between two stacks, row by row."""
        return angles(a, b)

    def embed(self, data: Array) -> Array:
        """Return the coordinates, as rough features."""
        return data

    def mean(self, data: Array, weights: Array) -> Array:
        """Return the intrinsic mean for each row of `weights`."""
        means = np.empty((len(weights), data.shape[1]))
        for block, cost in sphere_means(data, weights, drop_unused=True):
            if has_twin(cost):
                raise NotUniqueError(
                    "The Fréchet mean is not unique: the points balance each other "
                    "around the sphere, as two opposite ones do. If a vector and its "
                    "opposite mean the same, flip all into one hemisphere; otherwise "
                    "average groups of nearby points separately."
                )
            means[block] = cost.points
        return means

    def mean_loss(
        self, data: Array, weights: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Return the squared angles from the means to `targets`, and the gradient."""
        losses, gradient = np.empty(len(weights)), np.empty(weights.shape)
        for block, cost in sphere_means(data, weights):
            losses[block], gradient[block] = cost.loss(targets[block])
        return losses, gradient


def _angle_matrix(a: Array, b: Array | None) -> Array:
    """Take ``arccos`` of the inner products, and redo the pairs where it is flat."""
    other = a if b is None else b
    out = a @ other.T
    flat = np.flatnonzero((out > 1 - 1e-6) | (out < 1e-6 - 1))
    out.ravel()[flat] = 0
    np.arccos(out, out=out)
    for part in row_blocks(len(flat), a.shape[1]):
        rows, columns = np.divmod(flat[part], len(other))
        out[rows, columns] = angles(a[rows], other[columns])
    return out

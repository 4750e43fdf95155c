"""Numbers, vectors and arrays."""

from typing import Any

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import stack_floats
from ._base import MetricSpace


class Euclidean(MetricSpace):
    """Arrays of any one shape, under the Euclidean distance.

    A plain numeric ``y`` is in this space. Predictions are weighted means.

    Examples
    --------
    >>> Euclidean().distance([0, 0], [3, 4])
    5.0
    """

    def validate(self, data: Any) -> Array:
        """Stack finite arrays of one shape."""
        return stack_floats(data)

    def embed(self, data: Array) -> Array:
        """Flatten each array."""
        return data.reshape(len(data), -1)

    def project(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Restore the shape."""
        return self.unflatten(features, shape)

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared error and its gradient."""
        errors = features - self.embed(targets)
        return squared_norms(errors), 2 * errors

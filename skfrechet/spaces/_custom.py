"""Any objects, with the user's own distance."""

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._utils.blocks import row_blocks
from .._utils.linalg import scipy_distances
from .._utils.typing import Array
from .._utils.validation import stack_floats
from ._base import MetricSpace

_DATA_DEPENDENT = {"mahalanobis", "mahal", "mah", "seuclidean", "se", "s"}


class CustomMetric(MetricSpace):
    """Any objects, under a function or one of SciPy's metrics.

    Predictions are weighted medoids: the training object that best fits the weights.
    A costly function can run on many workers; see :ref:`scaling`.

    Parameters
    ----------
    metric : callable or str
        ``metric(a, b)`` returns a distance, not squared. A name is passed to
        :func:`scipy.spatial.distance.cdist`, with each object flattened.

    Examples
    --------
    >>> CustomMetric("cityblock").distance([0, 0], [3, 4])
    7.0
    >>> CustomMetric(lambda a, b: len(a ^ b)).distance({1, 2}, {2, 3})
    2.0
    """

    def __init__(self, metric: Callable[[Any, Any], float] | str) -> None:
        if isinstance(metric, str):
            if metric.lower() in _DATA_DEPENDENT:
                raise ValueError(
                    f"SciPy estimates {metric!r} anew from each set of rows. Scale or "
                    "whiten the objects once, and use Euclidean()."
                )
            cdist([[1.0]], [[1.0]], metric)  # SciPy refuses an unknown name.
        elif not callable(metric):
            raise TypeError(f"metric must be a function or a name, got {metric!r}.")
        self.metric = metric

    def validate(self, data: Any) -> Array:
        """Copy the objects; for a SciPy metric, as finite arrays of one shape."""
        return super().validate(data) if callable(self.metric) else stack_floats(data)

    def distance(self, a: Any, b: Any) -> float:
        """Return the distance between two objects."""
        if callable(self.metric):
            return float(self.metric(a, b))
        return cdist(np.reshape(a, (1, -1)), np.reshape(b, (1, -1)), self.metric).item()

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if callable(self.metric):
            return super().pairwise(a, b)
        other = b if b is None else b.reshape(len(b), -1)
        return scipy_distances(a.reshape(len(a), -1), other, self.metric)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        if callable(self.metric):
            return super().paired(a, b)
        a, b, out = a.reshape(len(a), -1), b.reshape(len(b), -1), np.empty(len(a))
        # SciPy has no paired form. A small matrix costs less than a call for each pair.
        for block in row_blocks(len(a), isqrt(a.shape[1]), 32):
            out[block] = cdist(a[block], b[block], self.metric).diagonal()
        return out

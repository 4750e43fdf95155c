"""Product kernels, on offsets in units of the bandwidth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .._utils.linalg import squared_norms
from .._utils.typing import Array


class Kernel(NamedTuple):
    """A kernel K with K(0) = 1.

    `evaluate(points, sites)` gives a matrix and one factor per row, whose product
    is K. No row of the matrix vanishes, however far its point is from the sites.
    `log_slope(offsets)` is K'/K, and `width` the bandwidth that has variance 1.
    """

    evaluate: Callable[[Array, Array], tuple[Array, Array]]
    log_slope: Callable[[Array], Array]
    width: float


def _gaussian(points: Array, sites: Array) -> tuple[Array, Array]:
    """Drop the term -|x|² / 2, which each row shares, so one product gives log K."""
    logs = np.column_stack([points, np.ones(len(points))]) @ np.vstack(
        [sites.T, squared_norms(sites) / -2]
    )
    highest = logs.max(axis=1)
    logs -= highest[:, None]
    np.maximum(logs, -100, out=logs)  # Underflow is slow, and adds nothing.
    heights = np.clip(highest - squared_norms(points) / 2, -100, 0)
    return np.exp(logs, out=logs), np.exp(heights)


def _epanechnikov(points: Array, sites: Array) -> tuple[Array, Array]:
    values = np.ones((len(points), len(sites)))
    for point, site in zip(points.T, sites.T):
        values *= np.maximum(1 - np.subtract.outer(point, site) ** 2, 0)
    empty = ~values.any(axis=1)
    if empty.any():  # The nearest sites stand in.
        squared = cdist(points[empty], sites, "sqeuclidean")
        values[empty] = squared <= squared.min(axis=1, keepdims=True) * (1 + 1e-12)
    return values, np.where(empty, 1e-40, 1.0)


def _epanechnikov_log_slope(offsets: Array) -> Array:
    heights = 1 - offsets**2
    return -2 * offsets / np.where(heights > 0, heights, np.inf)


KERNELS = {
    "gaussian": Kernel(_gaussian, np.negative, 1.0),
    "epanechnikov": Kernel(_epanechnikov, _epanechnikov_log_slope, 5**0.5),
}

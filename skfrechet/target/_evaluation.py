"""Quantiles, CDFs and densities from quantile functions on cells."""

import numpy as np

from .._utils.blocks import row_blocks
from .._utils.typing import Array
from .._utils.validation import check_bounds
from ..spaces import Wasserstein


def quantiles(space: Wasserstein, data: Array, levels: Array) -> Array:
    """Evaluate each quantile function; steps are continuous from the left."""
    if space.discrete:
        inner_edges = space.edges(data.shape[1])[1:-1]
        return data[:, np.searchsorted(inner_edges, levels - 1e-14)]
    knots, values = _polyline(space, data)
    cell = np.searchsorted(knots[1:-1], levels)
    share = (levels - knots[cell]) / np.diff(knots)[cell]
    return values[:, cell] + share * (values[:, cell + 1] - values[:, cell])


def cdf(space: Wasserstein, data: Array, points: Array) -> Array:
    """Evaluate each distribution function."""
    if space.discrete:
        return space.edges(data.shape[1])[_count_below(data, points)]
    start, offset, slope = _segments(space, data, points)
    return start + offset * slope


def density(
    space: Wasserstein, data: Array, points: Array, bandwidth: float | None
) -> Array:
    """Return the slope of each CDF, or a Gaussian kernel estimate for atoms."""
    if bandwidth is None and not space.discrete:
        return _segments(space, data, points)[2]
    masses = np.diff(space.edges(data.shape[1]))
    widths = (
        np.full(len(data), bandwidth) if bandwidth else _silverman(space, data, masses)
    )
    lower, upper = check_bounds("support", space.support)
    mirrored = [points] + [
        2 * end - points for end in (lower, upper) if np.isfinite(end)
    ]
    out = np.zeros((len(data), len(points)))
    for rows in row_blocks(len(data), data.shape[1] * len(points)):
        for at in mirrored:
            z = (at[:, None] - data[rows, None, :]) / widths[rows, None, None]
            out[rows] += np.exp(np.maximum(-0.5 * z * z, -700)) @ masses
    inside = (lower <= points) & (points <= upper)
    return out * inside / (np.sqrt(2 * np.pi) * widths[:, None])


def _silverman(space: Wasserstein, data: Array, masses: Array) -> Array:
    """Return Silverman's bandwidths, with the cells standing in for the sample size."""
    spread = np.sqrt(np.square(data - (data @ masses)[:, None]) @ masses)
    middle = np.diff(quantiles(space, data, np.array([0.25, 0.75])))[:, 0] / 1.34
    spread = np.where(middle > 0, np.minimum(spread, middle), spread)
    spread = np.where(data[:, 0] < data[:, -1], spread, np.ptp(data) / 100 or 1.0)
    return 0.9 * spread * (masses @ masses) ** 0.2


def _polyline(space: Wasserstein, data: Array) -> tuple[Array, Array]:
    """Join the quantiles by lines, and extend the outer ones to levels 0 and 1."""
    levels = space.levels(data.shape[1])
    if len(levels) == 1:
        return np.array([0.0, 1.0]), data[:, [0, 0]]
    outer, inner = [0, -1], [1, -2]
    slopes = (data[:, outer] - data[:, inner]) / (levels[outer] - levels[inner])
    ends = data[:, outer] + slopes * ([0, 1] - levels[outer])
    ends = np.clip(ends, *check_bounds("support", space.support))
    knots, first = np.unique(np.r_[0, levels, 1], return_index=True)
    return knots, np.column_stack([ends[:, 0], data, ends[:, 1]])[:, first]


def _segments(
    space: Wasserstein, data: Array, points: Array
) -> tuple[Array, Array, Array]:
    """Return the CDF at the knot left of each point, the gap to it and the slope."""
    knots, values = _polyline(space, data)
    after = _count_below(values, points)
    left, right = np.maximum(after - 1, 0), np.minimum(after, len(knots) - 1)
    low, high = (np.take_along_axis(values, side, axis=1) for side in (left, right))
    slope = (knots[right] - knots[left]) / np.where(high > low, high - low, 1)
    return knots[left], np.clip(points, low, high) - low, slope


def _count_below(values: Array, points: Array) -> Array:
    return np.array([np.searchsorted(row, points, side="right") for row in values])

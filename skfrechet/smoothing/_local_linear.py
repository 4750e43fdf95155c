"""Local linear weights, and their gradient."""

from typing import NamedTuple

import numpy as np

from .._utils.blocks import BLAS_ENTRIES, CACHE_ENTRIES, row_blocks
from .._utils.typing import Array
from ._kernels import KERNELS

_RIDGE = 0.3
_SINGULAR = 1e-10


class Window(NamedTuple):
    """How to smooth sites that are centred and have standard deviation 1.

    An automatic window is `guarded`: it puts a ridge on the local slope where rows
    are few, does not extrapolate, and keeps only `shrinkage` of the departure from
    the overall mean.
    """

    bandwidth: float | Array
    kernel: str
    guarded: bool = False
    shrinkage: float = 1.0


class LocalLinear:
    """The weights of a local linear fit at `points` (k, d) on `sites` (n, d).

    ``weights = k (1 + (x - m)' C⁻¹ (sites - m))``, where k is the kernel times
    `mass`, scaled to sum to 1, and m and C are the sites' mean and covariance under
    k. Directions in which C vanishes get no slope.
    """

    def __init__(
        self, points: Array, sites: Array, mass: Array, window: Window
    ) -> None:
        self.points, self.sites, self.window = points, sites, window
        kernel, bandwidth = KERNELS[window.kernel], window.bandwidth
        local, height = kernel.evaluate(points / bandwidth, sites / bandwidth)
        local *= mass
        total = local.sum(axis=1)
        local *= (1 / total)[:, None]
        self.local, self.centre = local, local @ sites

        covariance = _second_moments(local, sites)
        variance = min(np.min(bandwidth) / kernel.width, 1) ** 2
        floor = _SINGULAR * (variance + np.einsum("kii->k", covariance))
        covariance -= self.centre[:, :, None] * self.centre[:, None, :]
        self.ridge = window.guarded * _RIDGE * variance / (total * height)
        # The real part of 1 / (C + i floor) is 1 / C above the floor, and 0 below.
        shift = self.ridge + floor if window.guarded else 1j * floor
        self.shifted = covariance + shift[:, None, None] * np.eye(sites.shape[1])
        self.slope = _solve(self.shifted, points - self.centre).real

        level = 1 - np.einsum("kd,kd->k", self.slope, self.centre)
        design = np.vstack([np.ones(len(sites)), sites.T])
        self.weights = np.column_stack([level, self.slope]) @ design
        self.weights *= local
        if np.abs(level).max() > 100:  # A steep slope lets rounding into the sum.
            self.weights *= 1 / self.weights.sum(axis=1, keepdims=True)

    def backward(self, gradient: Array) -> tuple[Array, Array, Array]:
        """Carry a gradient in the weights back, for one-dimensional sites.

        Returns the gradients in the points, in the sites, and in the log of `mass`.
        """
        points, sites, slope = self.points[:, 0], self.sites[:, 0], self.slope[:, 0]
        centred, inverse = sites - self.centre, 1 / self.shifted[:, 0, 0]
        weighted = gradient * self.local
        by_slope = np.einsum("ij,ij->i", weighted, centred)
        by_points = by_slope * inverse.real
        by_centre = -slope * weighted.sum(axis=1) - by_points
        by_variance = -by_slope * (points - self.centre[:, 0]) * (inverse**2).real

        spread = self.local * centred
        by_sites = slope @ weighted + by_centre @ self.local + 2 * by_variance @ spread
        by_log_kernel = centred
        by_log_kernel *= by_variance[:, None]
        by_log_kernel += by_centre[:, None]
        by_log_kernel *= spread
        by_log_kernel += np.multiply(gradient, self.weights, out=weighted)
        by_total = by_log_kernel.sum(axis=1) + by_variance * self.ridge
        by_log_kernel -= np.multiply(self.local, by_total[:, None], out=spread)

        bandwidth = self.window.bandwidth
        offsets = np.subtract(sites / bandwidth, self.points / bandwidth, out=spread)
        by_offsets = KERNELS[self.window.kernel].log_slope(offsets)
        by_offsets *= by_log_kernel
        return (
            by_points - by_offsets.sum(axis=1) / bandwidth,
            by_sites + by_offsets.sum(axis=0) / bandwidth,
            by_log_kernel.sum(axis=0),
        )


def point_blocks(n_points: int, sites: Array) -> list[slice]:
    """Split points into blocks: small ones, unless products of many columns rule."""
    n_sites, width = sites.shape
    entries = max(CACHE_ENTRIES * (width + 1), 16 * width * n_sites)
    return row_blocks(n_points, n_sites, min(entries, 2 * BLAS_ENTRIES))


def _second_moments(local: Array, sites: Array) -> Array:
    moments = np.empty((len(local), sites.shape[1], sites.shape[1]))
    for j in range(sites.shape[1]):
        moments[:, j, j:] = moments[:, j:, j] = local @ (
            sites[:, j:] * sites[:, j, None]
        )
    return moments


def _solve(matrices: Array, vectors: Array) -> Array:
    if vectors.shape[1] == 1:
        return vectors / matrices[:, 0]
    return np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0]

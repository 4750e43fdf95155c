"""A fitted local linear smoother: new points in, Fréchet means out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.blocks import row_blocks
from .._utils.typing import Array
from ..target import MetricTarget
from ..target._averaging import Averager
from ..target._pool import Pool
from ._binning import FINE, Bins, node_spacing
from ._criterion import shrink
from ._local_linear import LocalLinear, Window, point_blocks

EXACT_ROWS = 1000
"""Past this many rows, one-dimensional sites are binned finely."""

_FARTHEST = 1e6


class Smoother:
    """Local linear Fréchet regression of `y` on standardised `sites` (n, d)."""

    def __init__(
        self, sites: Array, y: MetricTarget, mass: Array, window: Window
    ) -> None:
        self.window, self.spacing, basis = window, 0.0, None
        self.limits: tuple[Any, Any] = (-_FARTHEST, _FARTHEST)
        if window.guarded:
            self.limits = (sites.min(axis=0), sites.max(axis=0))
        if sites.shape[1] == 1 and len(sites) > EXACT_ROWS:
            self.spacing = node_spacing(window, np.ptp(sites), FINE)
            bins = Bins(sites[:, 0], self.spacing)
            basis = bins.matrix.T @ sparse.diags_array(mass)
            sites, mass = bins.nodes, basis.sum(axis=1)
            basis = sparse.diags_array(1 / mass) @ basis
        self.sites, self.mass, self.averager = sites, mass, Averager(y, basis)

    def __call__(self, points: Array) -> tuple[Pool, Array]:
        """Return the fit at `points`, of shape (k, d)."""
        points = np.clip(points, *self.limits)
        return self.averager(
            self._binned(points) if self.spacing else self._exact(points)
        )

    def _exact(self, points: Array) -> Iterator[Array]:
        for block in point_blocks(len(points), self.sites):
            local = LocalLinear(points[block], self.sites, self.mass, self.window)
            yield shrink(local.weights, self.mass, self.window)

    def _binned(self, points: Array) -> Iterator[tuple[Any, Array]]:
        """Fit at the nodes around the points, and interpolate."""
        blocks = [Bins(points[:, 0], self.spacing)]
        if len(blocks[0].nodes) * len(self.sites) > 2**23:
            parts = row_blocks(len(points), len(self.sites), 2**22)
            blocks = [Bins(points[part, 0], self.spacing) for part in parts]
        for bins in blocks:
            yield bins.matrix, np.concatenate(list(self._exact(bins.nodes)))

"""Linear binning, which makes smoothing along one index linear in the rows."""

import numpy as np
from scipy import sparse

from .._utils.typing import Array
from ._kernels import KERNELS
from ._local_linear import Window

COARSE, FINE = 4, 32
"""Nodes per kernel standard deviation: for searching, and for results."""

_MOST_NODES = 1024


class Bins:
    """Shares each value between its two neighbours among the multiples of `spacing`.

    `nodes`, of shape (g, 1), are the multiples in use. `matrix`, of shape (n, g),
    interpolates from them, and its transpose bins.
    """

    def __init__(self, values: Array, spacing: float) -> None:
        self.spacing = spacing
        position = values / spacing
        floor = np.floor(position)
        share = np.clip(position - floor, 1e-12, 1 - 1e-12)
        nodes, self.left = _nodes_around(floor)
        self.nodes = spacing * nodes[:, None]
        shares = np.empty((len(values), 2))
        columns = np.empty((len(values), 2), np.intp)
        shares[:, 0], shares[:, 1] = 1 - share, share
        columns[:, 0], columns[:, 1] = self.left, self.left + 1
        self.matrix = sparse.csr_array(
            (shares.ravel(), columns.ravel(), np.arange(0, shares.size + 1, 2)),
            shape=(len(values), len(nodes)),
        )

    def slopes(self, at_nodes: Array) -> Array:
        """Return the slope of the interpolant at each value."""
        return (np.diff(at_nodes, axis=0) / self.spacing).take(self.left, axis=0)


def node_spacing(window: Window, extent: float, resolution: int) -> float:
    """Return the gap between nodes, widened if `extent` would need too many."""
    deviation = float(np.min(window.bandwidth)) / KERNELS[window.kernel].width
    wanted = min(deviation, 1) / resolution
    # Doubling keeps the nodes still while a search changes the extent a little.
    doublings = max(0, np.ceil(np.log2(extent / (_MOST_NODES * wanted) + 1e-9)))
    return float(min(wanted * 2**doublings, min(deviation, 1) / 2))


def _nodes_around(floor: Array) -> tuple[Array, Array]:
    """Return the integers at or just above `floor`, and where each floor is."""
    lowest = floor.min()
    if floor.max() - lowest > 4 * len(floor):
        nodes = np.union1d(floor, floor + 1)
        return nodes, np.searchsorted(nodes, floor)
    cells = (floor - lowest).astype(np.intp)
    used = np.zeros(cells.max() + 2, dtype=bool)
    used[cells] = True
    used[1:] |= used[:-1].copy()
    return lowest + np.flatnonzero(used), (np.cumsum(used) - 1)[cells]

"""Graphs, compared through their Laplacians."""

from math import isqrt

import numpy as np

from .._utils.blocks import map_rows
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import check_positive
from ._graph_spectra import laplacian_spectra, laplacians, spectral_features
from ._graphs import GraphSpace
from ._symmetric import diagonals, spectral
from ._triangles import pack, unpack

_MAX_STEPS = 200


class GraphLaplacian(GraphSpace):
    r"""Graphs, under the Frobenius distance between powers of their Laplacians.

    .. math:: d(G, H) = \|L_G^\alpha - L_H^\alpha\|_F

    A prediction is the graph whose Laplacian is nearest to
    :math:`(\sum_i w_i L_i^\alpha)^{1/\alpha}`, as an adjacency matrix.

    Graphs are undirected and share their nodes. Give adjacency matrices (dense,
    sparse or labelled), NetworkX graphs, or rows of upper-triangle weights.

    Parameters
    ----------
    power : float, default=1
        The exponent :math:`\alpha`. With 0.5, heavy edges count for less.

    Attributes
    ----------
    nodes : tuple or None
        In a target's space, the node labels in the order of the matrices.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> MetricTarget([[1, 0, 1], [3, 2, 1]], GraphLaplacian()).frechet_mean()
    array([[0., 2., 1.],
           [2., 0., 1.],
           [1., 1., 0.]])
    """

    def __init__(self, power: float = 1) -> None:
        check_positive("power", power)
        self.power = power
        self.costly_features = power != 1

    def embed(self, data: Array) -> Array:
        """Return the distinct entries of each Laplacian's power."""
        return map_rows(self._embed, data)

    def unflatten(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Return minus the off-diagonal entries: edge weights, if ``power=1``."""
        return _split(_matrices(features))[0]

    def project(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Undo the power, and return the nearest Laplacian's adjacency matrix."""
        return map_rows(self._project, features, width=2 * features.shape[1])

    @property
    def has_gradient(self) -> bool:
        """Whether ``power == 1``."""
        return self.power == 1

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient.

        Nearby, the projection is linear: onto Laplacians with the same edges.
        """
        if not self.has_gradient:
            raise NotImplementedError("The gradient needs power=1.")
        return map_rows(self._loss, features, targets, width=targets[0].size)

    def _embed(self, graphs: Array) -> Array:
        if self.power == 1:
            return pack(laplacians(graphs))
        values, vectors = laplacian_spectra(graphs)
        return spectral_features(values**self.power, vectors)

    def _project(self, features: Array) -> Array:
        matrices = _matrices(features)
        if self.power != 1:
            matrices = spectral(
                lambda v: np.maximum(v, 0) ** (1 / self.power), matrices
            )
        return _nearest_graphs(*_split(matrices))

    def _loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        fitted = self._project(features)
        errors, present = laplacians(fitted - targets), fitted > 0
        edges, degrees = _split(errors)
        excess = _solve(present, (edges * present).sum(axis=2) - degrees)
        gradient = 2 * self._embed(_shift(edges, excess) * present)
        return squared_norms(pack(errors)), gradient


def _matrices(features: Array) -> Array:
    return unpack(features, isqrt(2 * features.shape[1]))


def _split(matrices: Array) -> tuple[Array, Array]:
    """Return the edge weights and the degrees that near-Laplacians ask for."""
    edges = 0 - matrices
    diagonals(edges)[:] = 0
    return edges, diagonals(matrices)


def _shift(edges: Array, excess: Array) -> Array:
    """Return ``edges[i, j] - (excess[i] + excess[j]) / 2`` off the diagonal."""
    half = excess / 2
    shifted = edges - (half[:, :, None] + half[:, None, :])
    diagonals(shifted)[:] = 0
    return shifted


def _solve(present: Array, right: Array) -> Array:
    """Solve ``(I + Q / 2) x = right``, Q being the edges' signless Laplacian."""
    system = present / 2
    diagonals(system)[:] = 1 + system.sum(axis=2)
    return np.linalg.solve(system, right[:, :, None])[:, :, 0]


def _nearest_graphs(edges: Array, degrees: Array) -> Array:
    """Minimise ``|A - edges|² + |A·1 - degrees|²`` over adjacency matrices A ≥ 0.

    At the optimum ``A = max(0, _shift(edges, excess))``, with
    ``excess = A·1 - degrees``. So there is one unknown per node, not per edge. It
    minimises a convex, piecewise quadratic dual, on which damped Newton steps end
    exactly once they have found the edges that remain.
    """
    graphs, excess = np.maximum(edges, 0), np.zeros(degrees.shape)
    scale = np.einsum("gij->gi", np.abs(edges)).max(axis=1) + abs(degrees).max(axis=1)
    slopes = degrees - np.einsum("gij->gi", graphs)
    damping = np.ones(len(edges))
    for _ in range(_MAX_STEPS):
        rows = np.flatnonzero(np.abs(slopes).max(axis=1) > 1e-13 * scale)
        if not len(rows):
            return graphs
        step = -damping[rows, None] * _solve(graphs[rows] > 0, slopes[rows])
        trial = excess[rows] + step
        moved = np.maximum(_shift(edges[rows], trial), 0)
        slope = trial + degrees[rows] - np.einsum("gij->gi", moved)
        before = _dual(excess[rows], degrees[rows], graphs[rows])
        gain = before - _dual(trial, degrees[rows], moved)
        wanted = -1e-4 * np.vecdot(step, slopes[rows])
        good = gain >= wanted - 1e-14 * edges.shape[1] * scale[rows] ** 2
        damping[rows] = np.where(good, 1, damping[rows] / 2)
        kept = rows[good]
        excess[kept], graphs[kept], slopes[kept] = trial[good], moved[good], slope[good]
    raise RuntimeError("The search for the nearest Laplacian did not converge.")


def _dual(excess: Array, degrees: Array, graphs: Array) -> Array:
    squares = squared_norms(graphs.reshape(len(graphs), -1))
    return np.vecdot(excess, excess / 2 + degrees) + squares / 2

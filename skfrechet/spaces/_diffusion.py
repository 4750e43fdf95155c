"""Graphs, compared by how heat spreads on them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.polynomial import polynomial
from scipy.linalg import qr, solve_triangular
from scipy.spatial.distance import squareform

from .._utils.blocks import BLAS_ENTRIES, map_rows, row_blocks, tiled_distances
from .._utils.linalg import euclidean_distances, squared_norms
from .._utils.typing import Array
from .._utils.validation import check_positive
from ._graph_spectra import laplacian_spectra, spectral_features
from ._graphs import GraphSpace

_NOISE = 1e-8  # Heat kernels have entries up to 1.
_STEP = 1 / 14  # The spacing in log t of the grid on which peaks are found.
_REACH = 5  # The grid points on each side of a peak that locate it.
_STENCIL = np.arange(-_REACH, _REACH + 1)


class GraphDiffusion(GraphSpace):
    r"""Graphs, under the diffusion distance between their heat kernels.

    .. math:: d(G, H) = \max_{t > 0} \|e^{-t L_G} - e^{-t L_H}\|_F

    The maximum is taken for each pair, so the distance does not depend on the unit
    of the weights. Predictions are weighted medoids. Graphs are given as for
    :class:`GraphLaplacian`.

    Parameters
    ----------
    t : "max" or float, default="max"
        A number fixes the time, in the inverse unit of the weights, and makes the
        space Hilbertian. It is refused if heat has by then spread so evenly, or so
        little, that all distances are rounding noise.

    Attributes
    ----------
    nodes : tuple or None
        In a target's space, the node labels in the order of the matrices.

    Examples
    --------
    >>> light, heavy = [[0, 1], [1, 0]], [[0, 2], [2, 0]]
    >>> round(GraphDiffusion().distance(light, heavy), 9)
    0.25
    """

    costly_features = True
    zero_distance_remedy = (
        "Use t='max', which finds the time for each pair, or a t near 1 / (the mean "
        "weighted degree)."
    )

    def __init__(self, t: float | str = "max") -> None:
        check_positive("t", t, "max")
        self.t = t

    @property
    def has_features(self) -> bool:
        """Whether `t` is fixed."""
        return self.t != "max"

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Read the graphs, and refuse a fixed `t` that cannot tell any apart."""
        space, graphs = super().prepare(data)
        if self.has_features and self._confuses(graphs):
            raise ValueError(
                f"The graphs differ, but all are at distance 0 in {self!r}, up to "
                f"rounding noise. {self.zero_distance_remedy}"
            )
        return space, graphs

    def embed(self, data: Array) -> Array:
        """Return the distinct entries of each heat kernel, for a fixed `t`."""
        if not self.has_features:
            raise NotImplementedError("Features need a fixed t.")
        return map_rows(lambda graphs: _heat(_spectra(graphs), float(self.t)), data)

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if self.has_features:
            return super().pairwise(a, b)
        return tiled_distances(_tile, _spectra(a), b if b is None else _spectra(b))

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        if self.has_features:
            return super().paired(a, b)
        blocks = row_blocks(len(a), a[0].size, BLAS_ENTRIES)
        return np.concatenate([_pairs(_spectra(a[i]), _spectra(b[i])) for i in blocks])

    def _confuses(self, graphs: Array) -> bool:
        """Tell whether graphs differ, yet all are within noise of the first."""
        first, differ = self.embed(graphs[:1]), False
        for block in row_blocks(len(graphs), graphs[0].size, 2**11):
            if not np.allclose(graphs[block], graphs[0], atol=0):
                if squared_norms(self.embed(graphs[block]) - first).max() > _NOISE**2:
                    return False
                differ = True
        return differ


def _spectra(graphs: Array) -> Array:
    """Return each Laplacian's eigenvalues as a first row above its eigenvectors."""

    def joined(graphs: Array) -> Array:
        values, vectors = laplacian_spectra(graphs)
        return np.concatenate([values[:, None], vectors], axis=1)

    return map_rows(joined, graphs)


def _heat(spectra: Array, time: float) -> Array:
    """Return the features of ``exp(-time * L)``, free of slow subnormal numbers."""
    decay = np.exp(-np.minimum(time * spectra[:, 0], 100))
    return spectral_features(decay, spectra[:, 1:])


def _tile(a: Array, b: Array | None) -> Array:
    """Return the distances between two stacks of spectra, or within one."""
    stacks = [a] if b is None else [a, b]
    pairs = np.triu_indices(len(a), 1)
    cells = pairs[0] * len(a) + pairs[1] if b is None else slice(None)

    def squared(time: float) -> Array:
        kernels = [_heat(spectra, time) for spectra in stacks]
        return euclidean_distances(*kernels).ravel()[cells] ** 2

    distances = _maximise(squared, stacks)
    return squareform(distances) if b is None else distances.reshape(len(a), len(b))


def _pairs(a: Array, b: Array) -> Array:
    """Return the distances between two stacks of spectra, row by row."""
    return _maximise(lambda t: squared_norms(_heat(a, t) - _heat(b, t)), [a, b])


def _maximise(squared: Callable[[float], Array], stacks: list[Array]) -> Array:
    """Return the root of each pair's maximum of ``squared(t)``, from a few calls."""
    rates = np.concatenate([spectra[:, 0] for spectra in stacks])
    if not rates.any():
        return squared(0)
    fastest, slowest = rates.max(), rates[rates > 0].min()
    span = int(np.ceil(np.log(fastest / slowest) / _STEP))
    times, interpolation = _time_grid(span, bool(rates[:, 1].all()))
    samples = np.array([squared(time / fastest) for time in times])
    out = np.empty(samples.shape[1])
    for block in row_blocks(len(out), len(interpolation), 2**17):
        out[block] = _peak_heights(interpolation @ samples[:, block])
    return np.sqrt(out)


@lru_cache(maxsize=128)
def _time_grid(span: int, connected: bool) -> tuple[Array, Array]:
    """Return a few times, and the matrix that takes d² there to d² on a fine grid.

    The positive eigenvalues lie between 1 and ``slowest = exp(-span * _STEP)``.
    With eigenpairs (λ, u) and (μ, v) of the two graphs,
    ``d²(t) = Σ (u·v)² (exp(-λt) - exp(-μt))²``. Each term peaks between 1/λ and 1/μ,
    which bounds the grid, or rises to a limit if a graph is disconnected.

    So d² is a mixture of exponentials whose rates lie in a known range. On the
    grid those span few dimensions, and a pivoted QR picks times that determine all.
    """
    tail = 0 if connected else int(np.log(28) / _STEP)
    grid = np.exp(_STEP * np.arange(-_REACH - 1, span + tail + _REACH + 2))
    rates = 2 * np.exp(-_STEP * np.arange(-3, span + 4))
    if not connected:
        rates = np.r_[rates, rates[-10:] / 2, 0]
    decays = np.exp(-np.minimum(np.outer(rates, grid), 100))
    triangle, order = qr(decays, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e-12)
    weights = solve_triangular(triangle[:rank, :rank], triangle[:rank])
    return grid[order[:rank]], np.ascontiguousarray(weights.T[np.argsort(order)])


def _peak_heights(curves: Array) -> Array:
    """Return the maximum of each column, a smooth curve sampled on the fine grid.

    Every peak that may be the highest is refined on its interpolating polynomial.
    """
    n_curves, inner = curves.shape[1], curves[_REACH:-_REACH]
    best = np.maximum(inner.max(axis=0), 0)
    rising = curves[_REACH : -_REACH + 1] > curves[_REACH - 1 : -_REACH]
    peaks = np.flatnonzero((rising[:-1] > rising[1:]) & (inner > 0.99 * best))
    around = curves.take(peaks + n_curves * (_STENCIL[:, None] + _REACH))
    bend = 2 * around[_REACH] - around[_REACH - 1] - around[_REACH + 1]
    curved = bend > 1e-11 * around[_REACH]
    np.maximum.at(best, peaks[curved] % n_curves, _summits(around[:, curved]))
    return best


def _summits(around: Array) -> Array:
    """Maximise the polynomial through each column near its middle, by Newton steps."""
    height, slope, bend = _stencil_maps() @ around
    at = np.zeros(around.shape[1])
    for _ in range(3):
        curvature = np.minimum(_horner(bend, at), -1e-12 * around[_REACH])
        at = np.clip(at - _horner(slope, at) / curvature, -1, 1)
    return _horner(height, at)


@lru_cache
def _stencil_maps() -> Array:
    """Return the maps from values to a polynomial's and two derivatives' terms."""
    others = [np.delete(_STENCIL, i) for i in range(len(_STENCIL))]
    terms = np.transpose(
        [polynomial.polyfromroots(o) / np.prod(x - o) for x, o in zip(_STENCIL, others)]
    )
    derive = np.diag(np.arange(1.0, len(_STENCIL)), 1)
    return np.array([terms, derive @ terms, derive @ derive @ terms])


def _horner(terms: Array, at: Array) -> Array:
    return polynomial.polyval(at, terms, tensor=False)

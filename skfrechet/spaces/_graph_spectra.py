"""Laplacians of graphs, and functions of their eigenvalues."""

import numpy as np

from .._utils.blocks import map_rows
from .._utils.typing import Array
from ._symmetric import diagonals, eigh
from ._triangles import pack


def laplacians(adjacency: Array) -> Array:
    """Return ``diag(degrees) - adjacency``."""
    out = -adjacency
    diagonals(out)[:] = np.einsum("gij->gi", adjacency)
    return out


def laplacian_spectra(adjacency: Array) -> tuple[Array, Array]:
    """Return eigenvalues and eigenvectors, with an exact 0 for each component."""
    values, vectors = eigh(laplacians(adjacency))
    values[values < 8 * values.shape[1] * np.finfo(float).eps * values[:, -1:]] = 0
    return values, vectors


def spectral_features(values: Array, vectors: Array) -> Array:
    """Return ``pack(V diag(values) V')`` for each matrix V of `vectors`."""
    return map_rows(lambda w, v: pack((v * w[:, None]) @ v.mT), values, vectors)

"""Symmetric matrices as rows that list one triangle."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._utils.typing import Array
from ._symmetric import diagonals

_ROOT_TWO = float(np.sqrt(2))


def pack(matrices: Array, off_diagonal: float = _ROOT_TWO, skip: int = 0) -> Array:
    """List the lower triangles, without the diagonal if `skip` is 1.

    The default weight off the diagonal keeps the Frobenius norm of a symmetric matrix.
    """
    size = matrices.shape[1]
    cells, scales, _ = _layout(size, off_diagonal, skip)
    packed = matrices.reshape(len(matrices), size**2).take(cells, axis=1, mode="clip")
    packed *= scales
    return packed


def unpack(packed: Array, size: int, skip: int = 0) -> Array:
    """Rebuild the symmetric matrices that `pack` listed."""
    _, scales, sources = _layout(size, _ROOT_TWO, skip)
    return _spread(packed / scales, sources, skip)


def from_upper_triangles(entries: Array, size: int) -> Array:
    """Return symmetric matrices from the entries above their zero diagonals."""
    return _spread(entries, _upper_sources(size), skip=1)


def triangle_columns(
    matrices: Array, names: Any, skip: int = 0, separator: str = ","
) -> tuple[Array, list[str]]:
    """Return the upper triangles as a table, with columns named ``"row,column"``."""
    rows, columns = np.triu_indices(matrices.shape[1], skip)
    names = names or range(matrices.shape[1])
    return matrices[:, rows, columns], [
        f"{names[i]}{separator}{names[j]}" for i, j in zip(rows, columns)
    ]


def _spread(entries: Array, sources: Array, skip: int) -> Array:
    matrices = entries.take(sources, axis=1, mode="clip")
    if skip:
        diagonals(matrices)[:] = 0
    return matrices


@lru_cache(maxsize=8)
def _layout(size: int, off_diagonal: float, skip: int) -> tuple[Array, Array, Array]:
    """Return each entry's cell and weight, and each cell's entry."""
    rows, columns = np.tril_indices(size, -skip)
    scales = np.where(rows == columns, 1.0, off_diagonal)
    return rows * size + columns, scales, _sources(size, rows, columns)


@lru_cache(maxsize=8)
def _upper_sources(size: int) -> Array:
    return _sources(size, *np.triu_indices(size, 1))


def _sources(size: int, rows: Array, columns: Array) -> Array:
    sources = np.zeros((size, size), dtype=np.intp)
    sources[rows, columns] = sources[columns, rows] = np.arange(len(rows))
    return sources

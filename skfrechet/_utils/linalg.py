"""Distances between feature vectors, and leading eigenpairs."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from .blocks import row_blocks, tiled_distances
from .typing import Array

_WIDTH = 8  # Vectors in a block of Lanczos.


def scipy_distances(a: Array, b: Array | None, metric: str, **options: float) -> Array:
    """Return the matrix of one of SciPy's distances between rows, on threads."""

    def kernel(a: Array, b: Array | None) -> Array:
        if b is None:
            return squareform(pdist(a, metric, **options))
        return cdist(a, b, metric, **options)

    return tiled_distances(kernel, a, b)


def euclidean_distances(a: Array, b: Array | None = None) -> Array:
    """Return the distances between rows, from one matrix product.

    ``|a|² + |b|² - 2 a·b`` cancels for close pairs, so those are done directly.
    """
    if a.shape[1] <= 4:
        return scipy_distances(a, b, "euclidean")
    sample = a[:: max(1, len(a) // 8)]
    centre = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
    left = a - centre
    other, right = (a, left) if b is None else (b, b - centre)
    out = left @ right.T
    left_norms, right_norms = squared_norms(left), squared_norms(right)
    for block in row_blocks(*out.shape):
        squared, scale = out[block], left_norms[block, None] + right_norms
        squared *= -2
        squared += scale
        scale *= 1e-4
        rows, cols = np.divmod(np.flatnonzero(squared < scale), len(other))
        for part in row_blocks(len(rows), a.shape[1]):
            i, j = rows[part], cols[part]
            squared[i, j] = squared_norms(a[block][i] - other[j])
        np.sqrt(squared, out=squared)
    return out


def squared_norms(rows: Array) -> Array:
    """Return the squared length along the last axis."""
    return np.einsum("...i,...i->...", rows, rows)


def leading_eigenpairs(matrix: Array, count: int | None = None) -> tuple[Array, Array]:
    """Return the largest eigenvalues of a symmetric matrix, and their vectors."""
    if count is None or len(matrix) < 150 + 10 * count:
        values, vectors = np.linalg.eigh(matrix)
        return values[::-1][:count], vectors[:, ::-1][:, :count]
    values, vectors, _ = lanczos(matrix, count)
    return values[:count], vectors[:, :count]


def lanczos(
    matrix: Array, count: int, project: Callable[[Array], Array] = lambda rows: rows
) -> tuple[Array, Array, float]:
    """Find the `count` largest eigenpairs of a symmetric matrix, within a projection.

    Returns every pair that has converged by then, in decreasing order, and the
    largest magnitude among the other eigenvalues. Unlike ARPACK it reads the matrix
    once per block, and finds the negative end of the spectrum on the way.
    """
    size, width = len(matrix), min(_WIDTH, len(matrix))
    block = np.random.default_rng(0).standard_normal((width, size))
    basis, projected = np.empty((0, size)), np.empty((0, 0))
    done, next_check = 0, 4 * count + 2 * width
    while True:
        start, done = done, min(done + width, size)
        if done > len(basis):  # Make room for as many rows again.
            more = max(len(basis), 2 * next_check)
            basis = np.pad(basis, [(0, more), (0, 0)])
            projected = np.pad(projected, (0, more))
        basis[start:done] = _orthonormal(block[: done - start], basis[:start])
        block = project((matrix @ project(basis[start:done]).T).T)
        recent = slice(max(start - width, 0), done)
        projected[start:done, recent] = block @ basis[recent].T
        block -= projected[start:done, recent] @ basis[recent]
        if done < min(next_check, size):
            continue
        values, mixing = np.linalg.eigh(projected[:done, :done])
        values, mixing = values[::-1], mixing[:, ::-1]
        errors = np.einsum("ik,ik->k", mixing[start:], block @ block.T @ mixing[start:])
        errors = np.sqrt(np.abs(errors))
        found = errors <= 1e-10 * np.abs(values).max()
        if found[:count].all() or done == size:
            radius = (np.abs(values) + errors)[~found].max(initial=np.abs(values).min())
            return values[found], basis[:done].T @ mixing[:, found], float(radius)
        next_check = int(1.25 * done)


def _orthonormal(rows: Array, basis: Array) -> Array:
    """Orthonormalise rows against `basis`; again, if they were mere rounding."""
    rows = np.linalg.qr(rows.T)[0].T
    rows = rows - rows @ basis.T @ basis
    gram = rows @ rows.T
    if np.abs(gram - np.eye(len(rows))).max() < 0.05:
        return np.linalg.inv(np.linalg.cholesky(gram)) @ rows
    noise = np.random.default_rng(len(basis)).standard_normal(rows.shape)
    rows = rows + 1e-12 * noise
    return _orthonormal(rows - rows @ basis.T @ basis, basis)


def fix_signs(rows: Array) -> Array:
    """Flip each row so that its entry of largest magnitude is positive."""
    largest = np.take_along_axis(rows, np.abs(rows).argmax(-1)[..., None], -1)
    return np.where(largest < 0, -rows, rows)

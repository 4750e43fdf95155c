"""What the curved metrics share. Both work on factors F of the matrices ``F F'``."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._utils.blocks import CACHE_ENTRIES, map_rows, row_blocks, run_threads
from .._utils.typing import Array
from ._newton import Expansion, minimize
from ._symmetric import eigh, gram, symmetrize, transposed

_WELL_CONDITIONED = 1e-6


def minimize_means(
    cost: Callable[[Array, Array, Array], Expansion],
    factors: Array,
    weights: Array,
    start: Array,
    longest: float = 1.0,
) -> Array:
    """Minimise ``cost(factors, weights, points)`` over symmetric points, row by row.

    Each row gets only the objects that it gives weight to, and costs no more.
    """
    found, counts = np.empty_like(start), np.count_nonzero(weights, axis=1)

    def solve(block: Array) -> None:
        used = np.argsort(weights[block] == 0, kind="stable")[:, : counts[block].max()]
        shares = weights[block[:, None], used]
        found[block] = minimize(
            lambda points, rows: cost(factors[used[rows]], shares[rows], points),
            lambda points, steps, rows: points + symmetrize(steps),
            start[block],
            longest,
        )

    run_threads(solve, _blocks_of_like_rows(counts * factors[0].size), factors[0].size)
    return found


def _blocks_of_like_rows(widths: Array) -> list[Array]:
    """Group rows of about the same width, in blocks that stay in the cache."""
    blocks, rows = [], np.argsort(-widths, kind="stable")
    while len(rows):
        block, rows = np.split(rows, [max(1, CACHE_ENTRIES // widths[rows[0]])])
        blocks.append(block)
    return blocks


def implicit_loss(
    cost: Callable[[Array, Array, Array], Any],
    factors: Array,
    weights: Array,
    means: Array,
    targets: Array,
) -> tuple[Array, Array]:
    """Differentiate the loss in the weights, by the implicit function theorem."""

    def by_rows(weights: Array, means: Array, targets: Array) -> tuple[Array, Array]:
        loss = cost(targets[:, None], np.ones((len(means), 1)), means)
        fit = cost(factors, weights, means)
        return loss.squared[:, 0], fit.pulls(fit.solve(2 * loss.gradient))

    return map_rows(by_rows, weights, means, targets, width=factors.size)


def pair_matrix(
    kernel: Callable[[Array, Array], Array], a: Array, b: Array | None
) -> Array:
    """Fill a matrix from ``kernel(rows, columns)``, on threads, each pair once."""
    other = a if b is None else b
    out = np.zeros((len(a), len(other)))

    def fill(block: slice) -> None:
        rows, columns = np.divmod(np.arange(block.start, block.stop), len(other))
        if b is None:
            rows, columns = rows[rows < columns], columns[rows < columns]
        distances = kernel(rows, columns)
        tiny = np.flatnonzero(distances < 1e-6 * distances.max(initial=1))
        distances[tiny] *= (a[rows[tiny]] != other[columns[tiny]]).any(axis=(1, 2))
        out[rows, columns] = distances
        if b is None:
            out[columns, rows] = distances

    run_threads(fill, row_blocks(out.size, a[0].size), a[0].size)
    return out


def weighted_sum(weights: Array, matrices: Array) -> Array:
    """Sum the matrices of each row with the weights of that row."""
    flat = weights[:, None] @ matrices.reshape(*weights.shape, -1)
    return flat.reshape(len(weights), *matrices.shape[2:])


def singular_values(matrices: Array) -> Array:
    """Return the singular values of each matrix."""
    if matrices.shape[1] == 3:
        squares = _cubic_roots(gram(matrices))
        redo = _ill_conditioned(squares, np.sqrt(_WELL_CONDITIONED))
    else:
        squares = np.linalg.eigvalsh(gram(matrices))
        redo = _ill_conditioned(squares)
    values = np.sqrt(np.abs(squares))
    values[redo] = np.linalg.svdvals(matrices[redo])
    return np.maximum(values, 1e-300)


def left_singular(matrices: Array) -> tuple[Array, Array]:
    """Return the left singular vectors and the singular values of each matrix."""
    squares, left = eigh(gram(matrices))
    redo, values = _ill_conditioned(squares), np.sqrt(np.abs(squares))
    left[redo], values[redo], _ = np.linalg.svd(matrices[redo])
    return left, np.maximum(values, 1e-150)


def svd(matrices: Array) -> tuple[Array, Array, Array]:
    """Return the singular value decomposition of each matrix."""
    squares, left = eigh(gram(matrices))
    redo, values = _ill_conditioned(squares), np.sqrt(np.abs(squares))
    values[redo] = 1
    right = transposed(left) @ matrices / values[..., None]
    left[redo], values[redo], right[redo] = np.linalg.svd(matrices[redo])
    return left, values, right


def _ill_conditioned(squares: Array, ratio: float = _WELL_CONDITIONED) -> Array:
    """Tell where the eigenvalues of ``F F'``, though faster, cannot replace an SVD."""
    return squares[..., 0] <= ratio * squares[..., -1]


def _cubic_roots(matrices: Array) -> Array:
    """Return the increasing eigenvalues of semi-definite 3 × 3 matrices, by Viète.

    It is several times faster than LAPACK, and loses twice as many digits.
    """
    centre = np.einsum("nii->n", matrices) / 3 + 1e-300
    a, d, e, _, b, f, _, _, c = matrices.reshape(-1, 9).T / centre
    a, b, c = a - 1, b - 1, c - 1
    spread = np.sqrt((a * a + b * b + c * c) / 6 + (d * d + e * e + f * f) / 3)
    determinant = a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e)
    cosine = np.clip(determinant / (2 * spread**3 + 1e-300), -1, 1)
    angles = (np.arccos(cosine) + np.pi * np.array([[2], [4], [0]])) / 3
    return (centre * (1 + 2 * spread * np.cos(angles))).T

"""Classical scaling: coordinates for objects, from features or from distances.

Rows carry the square roots of their weights, so that the algebra is that of the
unweighted case: eigenvectors are orthonormal, and orthogonal to those roots.
"""

from collections.abc import Iterator

import numpy as np

from .._utils.blocks import BLAS_ENTRIES, check_matrix_size, max_rows, row_blocks
from .._utils.linalg import euclidean_distances, leading_eigenpairs
from .._utils.typing import Array
from ._target import MetricTarget

NOISE = 1e-14  # Eigenvalues below this share of the largest are rounding.
_CACHED_ROWS = 4096


def gram_matrix(distances: Array, weights: Array) -> Array:
    """Return ``M = -J (D∘D) J / 2``, with J the weighted centring."""
    share, blocks = weights / weights.sum(), row_blocks(*distances.shape)
    gram, means = np.empty_like(distances), np.empty(len(distances))
    for block in blocks:
        means[block] = np.einsum(
            "ij,j->i", np.square(distances[block], out=gram[block]), share
        )
    means -= means @ share / 2
    roots, weighted = np.sqrt(weights), (weights != 1).any()
    for block in blocks:
        rows = gram[block]
        rows -= means
        rows -= means[block, None]
        rows *= -0.5 * np.outer(roots[block], roots) if weighted else -0.5
    return gram


def gram_spectrum(gram: Array, count: int | None = None) -> tuple[Array, Array]:
    """Return the leading eigenpairs of M, or all of them, without those at zero."""
    values, vectors = leading_eigenpairs(gram, count)
    kept = np.abs(values) > NOISE * max(values[0], 0)
    return values[kept], vectors[:, kept]


def feature_spectrum(
    features: Array, weights: Array, count: int | None = None
) -> tuple[Array, Array]:
    """Return the eigenpairs of ``M = FF'``, from the smaller of F'F and FF'.

    Features that are writable, and so not shared, are overwritten.
    """
    n_rows, width = features.shape
    side = min(n_rows, width)
    check_matrix_size(side, side, "Use fewer rows or smaller objects")
    centred = features if features.flags.writeable else features.copy()
    centred -= centred[0].copy()
    centred -= weights @ centred / weights.sum()
    if (weights != 1).any():
        centred *= np.sqrt(weights)[:, None]
    if n_rows <= width:
        return gram_spectrum(centred @ centred.T, count)
    values, axes = gram_spectrum(centred.T @ centred, count)
    axes = axes[:, values > 0] / np.sqrt(values[values > 0])
    values = values[values > 0]
    if 2 * len(values) < width:
        return values, centred @ axes
    for block in row_blocks(n_rows, width, BLAS_ENTRIES):  # In place, to save memory.
        centred[block, : len(values)] = centred[block] @ axes
    return values, centred[:, : len(values)]


def scaling_scores(y: MetricTarget, weights: Array, count: int) -> Array:
    """Return up to `count` leading positive scaling scores of the metric."""
    if y.space.hilbertian:
        return _scores(*feature_spectrum(y._features(), weights, count), weights)
    return _scores(*gram_spectrum(gram_matrix(y._distances(), weights), count), weights)


def stand_in_features(y: MetricTarget, weights: Array, count: int = 10) -> Array:
    """Return a few centred columns that stand for the objects while tuning.

    They are principal components of the space's features, or else scaling scores.
    """
    if y.space.has_features:
        return _scores(*feature_spectrum(y._features(), weights, count), weights)
    return scaling_scores(y, weights, count)


def distance_rows(y: MetricTarget) -> Iterator[tuple[slice, Array]]:
    """Yield blocks of rows of D, which is kept unless few features give it cheaply."""
    n_rows = len(y)
    if not y.space.hilbertian or n_rows <= min(_rows_worth_caching(y), max_rows()):
        distances = y._distances()
        yield from ((block, distances[block]) for block in row_blocks(n_rows, n_rows))
        return
    if n_rows > 10 * max_rows():
        raise ValueError(
            f"This job compares all pairs of {n_rows:,} rows, past the size limit of "
            f"{10 * max_rows():,}. SurrogateOLS and FrechetSingleIndex are linear in "
            "the rows."
        )
    features = y._features()
    for block in row_blocks(n_rows, 1, 512):
        yield block, euclidean_distances(features[block], features)


def _rows_worth_caching(y: MetricTarget) -> int:
    return max(_CACHED_ROWS, 16 * y[:1]._features().shape[1])


def _scores(values: Array, vectors: Array, weights: Array) -> Array:
    """Scale eigenvectors to scores. Equal objects get one column of zeros."""
    if not (values > 0).any():
        return np.zeros((len(weights), 1))
    return (
        vectors[:, values > 0] * np.sqrt(values[values > 0]) / np.sqrt(weights)[:, None]
    )

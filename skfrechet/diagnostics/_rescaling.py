"""The spectrum of a target by the cheapest exact route, and scaling without rows."""

import numpy as np

from .._utils.blocks import row_blocks
from .._utils.linalg import fix_signs, lanczos, leading_eigenpairs
from .._utils.typing import Array
from ..target import MetricTarget
from ..target._scaling import NOISE, feature_spectrum, gram_matrix, gram_spectrum
from ._secular import Spectrum, leave_one_out

N_SCORES = 32
"""How many scaling scores stand for an object outside a Hilbertian space."""

_SMALL = 450
_TOLERANCE = 1e-8


def target_spectrum(y: MetricTarget, weights: Array) -> Spectrum:
    """Decompose M: from features, in full for few rows, or else its two ends."""
    if y.space.hilbertian:
        spectrum = Spectrum(*feature_spectrum(y._features(), weights))
    else:
        gram = gram_matrix(y._distances(), weights)
        spectrum = (
            Spectrum(*gram_spectrum(gram), gram) if len(y) <= _SMALL else _ends(gram)
        )
    return _settle(spectrum, np.sqrt(weights / weights.sum()))


def rescale_each(spectrum: Spectrum, design: Array) -> tuple[Array, Array]:
    """Return the eigenvalue, and the score times `design`, without each row."""
    eigenvalues, products, errors = leave_one_out(spectrum, design)
    doubtful = np.flatnonzero(errors > _TOLERANCE)
    if spectrum.gram is not None and len(doubtful) > len(design) / 200:
        complete = _settle(
            Spectrum(*gram_spectrum(spectrum.gram), spectrum.gram), design[:, 0]
        )
        complete.vectors[:, 0] *= (
            np.sign(complete.vectors[:, 0] @ spectrum.vectors[:, 0]) or 1
        )
        return rescale_each(complete, design)
    if len(doubtful):
        eigenvalues[doubtful], products[doubtful] = rescale_without(
            spectrum, design, doubtful[:, None]
        )
    return eigenvalues, products


def rescale_without(
    spectrum: Spectrum, design: Array, sets: list[Array] | Array
) -> tuple[Array, Array]:
    """Do as `rescale_each` for sets of rows, by one eigenproblem per set."""
    if spectrum.gram is None:
        loadings = spectrum.vectors.T @ design
        results = [_from_scores(spectrum, design, loadings, rows) for rows in sets]
    else:
        results = [
            _from_gram(spectrum.gram, spectrum.vectors[:, 0], design, rows)
            for rows in sets
        ]
    eigenvalues, products = zip(*results)
    return np.array(eigenvalues), np.array(products)


def _from_scores(
    spectrum: Spectrum, design: Array, loadings: Array, rows: Array
) -> tuple[float, Array]:
    """Downdate the covariance of the scores, which needs no pass over the others."""
    lengths = np.sqrt(np.maximum(spectrum.values, 0))
    scores, dropped = spectrum.vectors[rows] * lengths, design[rows]
    constant = np.eye(design.shape[1])[0] - dropped[:, 0] @ dropped
    total = dropped[:, 0] @ scores
    covariance = (
        np.diag(lengths**2) - scores.T @ scores - np.outer(total, total) / constant[0]
    )
    values, axes = leading_eigenpairs(covariance, 1)
    cross = (
        loadings * lengths[:, None]
        - scores.T @ dropped
        + np.outer(total, constant) / constant[0]
    )
    return values[0], np.copysign(1, axes[0, 0]) * axes[:, 0] @ cross


def _from_gram(
    gram: Array, leading: Array, design: Array, rows: Array
) -> tuple[float, Array]:
    kept = np.ones(len(gram))
    kept[rows] = 0
    constant = kept * design[:, 0] / np.linalg.norm(kept * design[:, 0])

    def centre(block: Array) -> Array:
        return block * kept - np.outer(block @ constant, constant)

    values, vectors, _ = lanczos(gram, 1, centre)
    length = np.copysign(np.sqrt(max(values[0], 0)), vectors[:, 0] @ leading)
    return values[0], length * vectors[:, 0] @ design


def _ends(gram: Array) -> Spectrum:
    values, vectors, radius = lanczos(gram, N_SCORES)
    noise = NOISE * values[0]
    kept = np.abs(values) > noise
    return Spectrum(values[kept], vectors[:, kept], gram, max(radius, noise))


def _settle(spectrum: Spectrum, constant: Array) -> Spectrum:
    """Centre the vectors, and make the leading score's largest entry positive.

    Beside a gross outlier the small eigenvalues are lost in rounding, and their
    vectors mix with the unit vector `constant`.
    """
    vectors = spectrum.vectors
    means = constant @ vectors
    for block in row_blocks(*vectors.shape):
        vectors[block] -= np.outer(constant[block], means)
    vectors[:, :1] = fix_signs(vectors[:, :1].T / constant).T * constant[:, None]
    return spectrum

"""All n leave-one-out scalings, from one spectrum of M.

Deleting row i and recentring compresses M onto the complement of ``u = J eᵢ``. The
new leading eigenvalue μ is the root in [λ₂, λ₁] of ``Σₖ vₖ[i]² / (λₖ - μ)``, and its
eigenvector is proportional to ``Σₖ vₖ vₖ[i] / (λₖ - μ)``. The eigenpairs that are not
given make up a remainder R, which enters as a pole at zero through the series
``Σⱼ Rʲ / μʲ⁺¹``. Where the given pairs are complete, R is zero and one term is exact.
"""

from typing import NamedTuple

import numpy as np

from .._utils.blocks import row_blocks
from .._utils.linalg import squared_norms
from .._utils.typing import Array

_TINY = 1e-30
_MAX_STEPS = 200


class Spectrum(NamedTuple):
    """Non-zero eigenpairs of M, in decreasing order, with M itself if it was formed.

    `radius` bounds the eigenvalues that are left out, and is 0 if none are.
    """

    values: Array
    vectors: Array
    gram: Array | None = None
    radius: float = 0.0


def leave_one_out(spectrum: Spectrum, design: Array) -> tuple[Array, Array, Array]:
    """Redo the scaling without each row.

    `design` (n, q) has orthonormal columns, the constant first. Returns each new
    eigenvalue (n,), the product of each new score with `design` (n, q), and a bound
    on the relative error of its change (n,).
    """
    values, vectors, _, radius = spectrum
    loadings = vectors.T @ design
    moments, images = _remainder(spectrum, design, loadings)
    poles = np.append(values[1:], 0)
    gaps = np.maximum(values[0] - poles, 1e-15 * values[0])
    eigenvalues, products = np.empty(len(design)), np.empty(design.shape)
    powers = np.arange(len(images))
    for block in row_blocks(*vectors.shape):
        entries = vectors[block].copy()
        entries[:, :2][np.abs(entries[:, :2]) < _TINY] = _TINY
        ratio, eigenvalues[block] = _solve(
            entries**2, moments[block], gaps, poles.max(), radius
        )
        shares = ratio[:, None] / (gaps + ratio[:, None] * (gaps - gaps.min()))
        shares *= gaps.min() / entries[:, :1]
        mixing, null = shares[:, :-1] * entries[:, 1:], shares[:, -1]
        series = np.maximum(eigenvalues[block], 2 * radius or 1)[:, None] ** -powers
        null_norm = (moments[block] * (series * (powers + 1))[:, :3]).sum(axis=1)
        norms = 1 + squared_norms(mixing) + null**2 * np.maximum(null_norm, _TINY)
        product = loadings[0] - mixing @ loadings[1:]
        product -= np.einsum("jnq,nj->nq", images[:, block], series * null[:, None])
        products[block] = product * np.sqrt(eigenvalues[block] / norms)[:, None]
    return eigenvalues, products, _error_bound(eigenvalues, moments, spectrum)


def _solve(
    squares: Array, moments: Array, gaps: Array, second: float, radius: float
) -> tuple[Array, Array]:
    """Return ``ρ = (λ₁ - μ) / (μ - λ₂)`` and μ.

    In ρ the equation is ``v₁[i]² = Σₖ vₖ[i]² g₂ ρ / (gₖ + (gₖ - g₂) ρ)``, with
    ``gₖ = λ₁ - λₖ``. The right side is concave and increasing, so Newton's steps from
    0 climb to the root without a safeguard, and neither end of [λ₂, λ₁] cancels.
    """
    nearest = gaps.min()
    target, weights = squares[:, 0] / nearest, np.roll(squares, -1, axis=1)
    ratio, powers = np.zeros(len(squares)), np.arange(moments.shape[1])
    for _ in range(_MAX_STEPS):
        eigenvalues = np.maximum(second + nearest / (1 + ratio), 2 * radius or 1)
        null = (moments / eigenvalues[:, None] ** powers).sum(axis=1)
        weights[:, -1] = np.maximum(null, _TINY)
        inverse = 1 / (gaps + np.outer(ratio, gaps - nearest))
        terms = weights * inverse
        step = (target - ratio * terms.sum(axis=1)) / ((terms * inverse) @ gaps)
        ratio += np.maximum(step, -ratio / 2)
        if (np.abs(step) <= 1e-9 * ratio).all():
            break
    return ratio, second + nearest / (1 + ratio)


def _remainder(
    spectrum: Spectrum, design: Array, loadings: Array
) -> tuple[Array, Array]:
    """Return the diagonals of R⁰ to R² (n, 3), and R⁰ to R³ times `design` (4, n, q).

    For a complete spectrum there is only R⁰, the projection on the null space.
    """
    values, vectors, gram, radius = spectrum
    moments = [np.maximum(1 - design[:, 0] ** 2 - squared_norms(vectors), _TINY)]
    images = [design - vectors @ loadings]
    images[0][:, 0] = 0
    if radius and gram is not None:
        squares, total = vectors**2, squared_norms(gram)
        most = radius * moments[0]
        moments.append(np.clip(gram.diagonal() - squares @ values, -most, most))
        moments.append(np.clip(total - squares @ values**2, 0, radius * most))
        for _ in range(3):
            image = gram @ images[-1]
            images.append(image - vectors @ (vectors.T @ image))
    return np.column_stack(moments), np.stack(images)


def _error_bound(eigenvalues: Array, moments: Array, spectrum: Spectrum) -> Array:
    """Bound the terms of the series that were dropped, and the rounding in the rest."""
    radius = spectrum.radius
    if not radius:
        return np.zeros(len(eigenvalues))
    safe = np.maximum(eigenvalues, 2 * radius)
    decay, size = radius / safe, np.sqrt(moments[:, 2]) / safe
    dropped = 2 * decay * size * (4 * size + decay**2)
    rounding = 1e-15 * (spectrum.values[0] / safe) ** 3
    return np.where(eigenvalues > 2 * radius, dropped + rounding, np.inf)

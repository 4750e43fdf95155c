"""The robust score statistic of a linear model, and its null distribution.

With Z the tested columns and R the responses, both less their fit on the other
columns N, group g has the score ``A_g = Z_g' R_g``. The statistic is

    |Σ A_g|² / Σ |A_g|².

A resample R* is refitted on N first: ``A_g = Z_g' (R* - N b)_g`` for ``b = N' R*``.
Expanding the denominator leaves one product of R* with a few fixed columns.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.blocks import BLAS_ENTRIES
from .._utils.linalg import squared_norms
from .._utils.resampling import batch_sizes, permutations, sign_flips
from .._utils.typing import Array
from .._utils.validation import check_positive
from ._inputs import NEGLIGIBLE


class Score(NamedTuple):
    """The statistic, its resampled values, and the share of R that Z explains."""

    statistic: float
    null: Array
    r2: float


def score_test(
    tested: Array,
    others: Array,
    responses: Array,
    codes: Array | None,
    n_resamples: int,
    rng: np.random.Generator,
) -> Score:
    """Permute the rows of R or, given groups, flip the sign of each group's rows.

    The columns of `tested` and `others` are orthonormal together, and `others`
    spans the constant. The total variance of `responses` is about 1, or is 0.
    """
    check_positive("n_resamples", n_resamples, integer=True)
    residuals = responses - others @ (others.T @ responses)
    row_norms, leverage = squared_norms(residuals), squared_norms(tested)
    if row_norms.mean() < NEGLIGIBLE:
        return Score(0.0, np.zeros(n_resamples), 0.0)

    if codes is None:
        plain, coupling = leverage @ row_norms, leverage[:, None] * others
    else:
        plain, coupling = _group_terms(tested, others, residuals, codes)
    design = np.hstack([tested, others, coupling])
    curvature, floor = others.T @ coupling, NEGLIGIBLE * row_norms.mean()

    def statistic(products: Array, plain: Array) -> Array:
        score, rest = np.split(products, [tested.shape[1]], axis=1)
        slopes, cross = np.split(rest, 2, axis=1)
        refit = np.sum(slopes * (curvature @ slopes - 2 * cross), axis=(1, 2))
        return np.sum(score**2, axis=(1, 2)) / np.maximum(plain + refit, floor)

    if codes is None:
        resamples = _permuted(design, leverage, residuals, n_resamples, rng)
    else:
        flipped = _flipped(design, residuals, codes, n_resamples, rng)
        resamples = ((products, plain) for products in flipped)
    return Score(
        float(statistic((design.T @ residuals)[None], plain)[0]),
        np.concatenate([statistic(*terms) for terms in resamples])[-n_resamples:],
        float(np.sum((tested.T @ residuals) ** 2) / row_norms.sum()),
    )


def _permuted(
    design: Array,
    leverage: Array,
    residuals: Array,
    n_resamples: int,
    rng: np.random.Generator,
) -> Iterator[tuple[Array, Array]]:
    """Yield ``design' R*`` and ``Σ |Z_i' R*_i|²``: of the data, then of permutations.

    Each of a few orders of the design meets each of a few orders of R, so that 999
    permutations move the rows 65 times. The test stays exact, since the data is one
    cell of a grid whose cells are all alike; and any two cells are independent.
    """
    cells, n_rows = n_resamples + 1, len(design)
    most = max(1, min(math.isqrt(cells), BLAS_ENTRIES // design.size))
    side = max(k for k in range(1, most + 1) if cells % k == 0)
    orders = np.vstack([np.arange(n_rows), permutations(rng, side - 1, n_rows)])
    designs, leverages = design[orders.T], leverage[orders]
    for _ in range(cells // side):
        yield (
            np.tensordot(designs, residuals, (0, 0)),
            leverages @ squared_norms(residuals),
        )
        residuals = residuals.take(rng.permutation(n_rows), axis=0)


def _flipped(
    design: Array,
    residuals: Array,
    codes: Array,
    n_resamples: int,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """Yield ``design' R*`` for batches of random signs."""
    for count in batch_sizes(n_resamples, design.size):
        designs = sign_flips(rng, count, codes).T[..., None] * design[:, None]
        yield np.tensordot(designs, residuals, (0, 0))


def _group_terms(
    tested: Array, others: Array, residuals: Array, codes: Array
) -> tuple[Array, Array]:
    """Return ``Σ |Z_g' R_g|²``, and the blocks ``Z_g Z_g' N_g`` in the rows' order."""
    plain, coupling = np.zeros(()), np.zeros_like(others)
    for column in tested.T:
        sums = sparse.csr_array((column, (codes, np.arange(len(codes)))))
        plain += np.sum((sums @ residuals) ** 2)
        coupling += sums.T @ (sums @ others)
    return plain, coupling

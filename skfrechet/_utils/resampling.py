"""Random rearrangements of rows, or of whole groups of rows.

`codes` gives each row's group, numbered from 0 in order of appearance.
"""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .blocks import row_blocks
from .typing import Array
from .validation import check_positive

_BATCH_ENTRIES = 2**20
_TIE = 1e-9


def make_generator(random_state: Any) -> np.random.Generator:
    """Return NumPy's fast generator, seeded by scikit-learn's conventions."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def batch_sizes(n_resamples: int, width: int) -> list[int]:
    """Split resamples of `width` numbers each into batches that stay in cache."""
    check_positive("n_resamples", n_resamples, integer=True)
    return [at.stop - at.start for at in row_blocks(n_resamples, width, _BATCH_ENTRIES)]


def permutations(rng: np.random.Generator, count: int, n_rows: int) -> Array:
    """Return `count` orders of the rows, of shape (count, n_rows)."""
    orders = np.tile(np.arange(n_rows), (count, 1))
    return rng.permuted(orders, axis=1, out=orders)


def block_permutations(rng: np.random.Generator, count: int, codes: Array) -> Array:
    """Return orders of the rows in which runs of one code move as wholes."""
    sizes = np.bincount(codes)
    blocks = permutations(rng, count, len(sizes))
    moved = sizes[blocks]
    shifts = sizes.cumsum()[blocks] - moved.cumsum(axis=1)
    return np.repeat(shifts, moved.ravel()).reshape(count, -1) + np.arange(len(codes))


def sign_flips(rng: np.random.Generator, count: int, codes: Array) -> Array:
    """Return signs for the rows, equal within a group, of shape (count, n_rows)."""
    return np.where(rng.random((count, codes.max() + 1)) < 0.5, -1.0, 1.0)[:, codes]


def bootstrap_counts(seed: int, codes: Array) -> Array:
    """Return how often each row is drawn, when groups are drawn with replacement."""
    n_groups = codes.max() + 1
    drawn = np.random.default_rng(seed).integers(n_groups, size=n_groups)
    return np.bincount(drawn, minlength=n_groups)[codes].astype(float)


def resampling_pvalue(statistic: float, null: Array) -> float:
    """Return the share of `null`, and of the data itself, that reaches `statistic`.

    The statistics have no units, and those equal but for rounding are ties.
    """
    reached = np.count_nonzero(null >= statistic - _TIE * max(1, statistic))
    return float((1 + reached) / (1 + len(null)))

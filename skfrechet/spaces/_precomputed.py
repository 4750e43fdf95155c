"""Objects that are known only by their distances."""

from typing import Any

import numpy as np
from scipy.spatial.distance import is_valid_y, squareform

from .._utils.blocks import check_matrix_size, submatrix, upper_tiles
from .._utils.typing import Array
from .._utils.validation import ROUNDING, RowError, refuse_rows, stack_floats
from ._base import MetricSpace

_SIMILARITY = "If these are similarities, convert them to distances first."


class Precomputed(MetricSpace):
    """The rows of one distance matrix. Each object is its row number.

    :meth:`skfrechet.MetricTarget.from_distances` builds it.

    Parameters
    ----------
    matrix : array-like of shape (n, n) or (n * (n - 1) / 2,)
        Distances, not squared; square or in SciPy's condensed form.
    """

    def __init__(self, matrix: Any) -> None:
        matrix = np.asanyarray(matrix)
        if matrix.ndim == 1 and is_valid_y(matrix):
            size = int(np.sqrt(2 * len(matrix))) + 1
            check_matrix_size(size, size)
            matrix = squareform(matrix)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                "Distances must be a square matrix or SciPy's condensed vector, "
                f"got shape {matrix.shape}."
            )
        check_matrix_size(*matrix.shape)
        self.matrix = _clean(stack_floats(matrix))
        self.matrix.flags.writeable = False

    def validate(self, data: Any) -> Array:
        """Check the row numbers."""
        known = np.isin(data, np.arange(len(self.matrix)))
        refuse_rows(~known, "is not the number of a row of the distance matrix.")
        return np.array(data, dtype=np.intp)

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Look up a block of the matrix."""
        return submatrix(self.matrix, a, a if b is None else b)

    def paired(self, a: Array, b: Array) -> Array:
        """Look up entries of the matrix."""
        return self.matrix[a, b]


def _clean(matrix: Array) -> Array:
    """Remove rounding errors in place, and refuse what is not a distance matrix."""
    slack = ROUNDING * matrix.max()
    refuse_rows(
        np.abs(matrix.diagonal()) > slack,
        f"is not at distance 0 from itself: the diagonal must be zero. {_SIMILARITY}",
    )
    lowest = matrix.min(axis=1)
    refuse_rows(lowest < -slack, f"has a negative distance. {_SIMILARITY}")
    for rows, cols in upper_tiles(len(matrix)):
        upper, lower = matrix[rows, cols], matrix[cols, rows].T
        if not np.array_equal(upper, lower):
            gaps = np.abs(upper - lower).max(axis=1)
            if gaps.max() > slack:
                raise RowError(
                    rows.start + gaps.argmax(),
                    "differs from its column: distances must be symmetric. If they "
                    "are estimates, pass (D + D.T) / 2.",
                )
            upper[:] = lower[:] = (upper + lower) / 2
    np.fill_diagonal(matrix, 0)
    return np.maximum(matrix, 0, out=matrix) if lowest.min() < 0 else matrix

"""Whether predictors affect the response."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from .._utils.resampling import make_generator, resampling_pvalue
from .._utils.typing import Array
from .._utils.whitening import whiten
from ..target._checks import check_fit_input, read_groups
from ._inputs import coordinates
from ._score import score_test


@dataclass(frozen=True, eq=False)
class PermutationTestResult:
    """The result of :func:`permutation_test`.

    Attributes
    ----------
    statistic : float
        The variation that the tested columns explain, over what chance would give.
        It is about 1 where they have no effect.
    pvalue : float
        At least ``1 / (n_resamples + 1)``.
    r2 : float
        The share that they explain of the variation that the other columns leave.
    null_distribution : ndarray of shape (n_resamples,)
        The statistic of each resample.
    """

    statistic: float
    pvalue: float
    r2: float
    null_distribution: Array = field(repr=False)


def permutation_test(
    X: Any,
    y: Any,
    *,
    columns: Any = None,
    groups: Any = None,
    n_resamples: int = 999,
    random_state: Any = None,
) -> PermutationTestResult:
    """Test whether `X`, or some columns given the others, affects the response.

    The model is that of :class:`~skfrechet.GlobalFrechet`. To find a curved effect,
    or to allow for one, expand its column into splines. See :ref:`permutation-test`.

    Parameters
    ----------
    X : array-like of shape (n, p)
        Numeric predictors.
    y : MetricTarget or array-like
        One object per row.
    columns : str, int or list, optional
        The columns to test: names in a DataFrame, positions, or a mask. By
        default, all of them.
    groups : array-like of shape (n,), optional
        Rows that may depend on one another: those of one subject, or of one block
        of a time series. Groups may differ in size, and `X` may vary between or
        within them. Signs of whole groups are then flipped, in place of permuting.
    n_resamples : int, default=999
    random_state : int or RandomState, optional

    Returns
    -------
    PermutationTestResult

    Examples
    --------
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, _ = make_poisson_samples(100, 3, direction=[1, 1, 0], random_state=0)
    >>> permutation_test(X, y, random_state=0).pvalue
    0.001
    >>> permutation_test(X, y, columns=2, random_state=0).pvalue > 0.05
    True
    """
    array, y, _, _ = check_fit_input(None, X, y)
    codes = None if groups is None else read_groups(groups, y)[0]
    chosen = _column_mask(columns, list(getattr(X, "columns", [])), array.shape[1])
    tested, others = split_design(array, chosen)
    rng = make_generator(random_state)
    statistic, null, r2 = score_test(
        tested, others, coordinates(y), codes, n_resamples, rng
    )
    return PermutationTestResult(
        statistic, resampling_pvalue(statistic, null), r2, null
    )


def split_design(X: Array, chosen: Array) -> tuple[Array, Array]:
    """Return orthonormal bases of what the chosen columns add, and of the rest."""
    full = _basis(X)
    others = full[:, :1] if chosen.all() else _basis(X[:, ~chosen])
    if full.shape[1] <= others.shape[1]:
        raise ValueError(
            "The tested columns are constant, or are combinations of the other "
            "columns. Test all columns of a one-hot encoding together."
        )
    if full.shape[1] >= len(X):
        raise ValueError(
            f"Too few rows: a test with {full.shape[1] - 1} predictors needs at least "
            f"{full.shape[1] + 1}, got {len(X)}. Add rows or drop predictors."
        )
    axes = np.linalg.svd(full.T @ others)[0]
    return full @ axes[:, others.shape[1] :], others


def _basis(X: Array) -> Array:
    """Return orthonormal columns that span the constant and `X`."""
    ones = np.ones(len(X))
    return np.linalg.qr(np.column_stack([ones, whiten(X, ones)[0]]))[0]


def _column_mask(columns: Any, names: list[Any], n_columns: int) -> Array:
    """Read `columns` as scikit-learn does: text is a name, an integer a position."""
    if columns is None:
        return np.ones(n_columns, dtype=bool)
    if np.asarray(columns).dtype == bool:
        if np.shape(columns) != (n_columns,):
            raise ValueError(f"A mask of columns must have {n_columns} entries.")
        columns = np.flatnonzero(columns)
    chosen = np.zeros(n_columns, dtype=bool)
    for column in [columns] if np.ndim(columns) == 0 else columns:
        if isinstance(column, Integral) and -n_columns <= int(column) < n_columns:
            chosen[int(column)] = True
        elif isinstance(column, str) and column in names:
            chosen |= [name == column for name in names]
        else:
            raise ValueError(
                f"X has no column {column!r}. Give positions below {n_columns}"
                + (f", or names from {names}." if names else ".")
            )
    if not chosen.any():
        raise ValueError("columns is empty. Name a column, or pass None for all.")
    return chosen

"""A regressor that fits without the influential rows."""

from collections.abc import Iterator
from itertools import islice
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._utils.delegation import record_columns
from .._utils.routing import fit_parameters
from .._utils.typing import Array
from .._utils.validation import check_positive
from ..index import SAOLS, KernelFOLS, SurrogateOLS
from ..regression import GlobalFrechet
from ..regression._base import FrechetScoreMixin
from ..target._rows import Rows
from ._influence import InfluenceDiagnostics

_LINEAR = (GlobalFrechet, KernelFOLS, SAOLS, SurrogateOLS)


class TrimmedRegressor(MetaEstimatorMixin, FrechetScoreMixin, BaseEstimator):
    """Fit a regressor without the rows that influence it most.

    Only training rows are dropped, and never the last row of a category of `X`.

    Parameters
    ----------
    estimator : regressor or Pipeline
    diagnostics : InfluenceDiagnostics, optional
        Flags the rows. By default, the surrogate diagnostics for the OLS family and
        :class:`GlobalFrechet`, and the estimator's own for any other: a linear
        diagnostic would drop the rows that a curved fit needs most.
    n_passes : int, default=1
        How often to diagnose and drop. A later pass finds rows that others masked.
    max_fraction : float, default=0.2
        The largest share of rows to drop, the most influential first.

    Attributes
    ----------
    estimator_ : regressor
        Fitted to the rows that were kept.
    diagnostics_ : InfluenceDiagnostics or None
        Those of the first pass, on all rows of positive weight. None if the rows
        only just determine a linear fit.
    dropped_ : ndarray of shape (n,)
        Whether each row was dropped.

    Examples
    --------
    >>> X = np.arange(20.0)[:, None]
    >>> y = X[:, 0] + np.sin(X[:, 0])
    >>> y[19] = 100
    >>> model = TrimmedRegressor(GlobalFrechet()).fit(X, y)
    >>> np.flatnonzero(model.dropped_)
    array([19])
    """

    estimator_: Any

    def __init__(
        self,
        estimator: Any,
        *,
        diagnostics: Any = None,
        n_passes: int = 1,
        max_fraction: float = 0.2,
    ) -> None:
        self.estimator = estimator
        self.diagnostics = diagnostics
        self.n_passes = n_passes
        self.max_fraction = max_fraction

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Diagnose, drop and fit.

        Parameters
        ----------
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        sample_weight : array-like of shape (n,), optional
            Frequencies. Dropping a row removes all of its weight.
        groups : array-like of shape (n,), optional
            For an `estimator` that splits rows, such as a search.

        Returns
        -------
        self
        """
        check_positive("n_passes", self.n_passes, integer=True)
        if not (isinstance(self.max_fraction, Real) and 0 <= self.max_fraction < 1):
            raise ValueError(
                f"max_fraction must be in [0, 1), got {self.max_fraction!r}."
            )
        X = record_columns(self, X, reset=True)
        data, present = Rows.read(X, y, sample_weight, groups)
        budget, self.diagnostics_ = int(self.max_fraction * len(data) + 1e-9), None
        for _ in range(self.n_passes):
            diagnostics, spare = self._diagnose(data)
            if diagnostics is None:
                break
            self.diagnostics_ = self.diagnostics_ or diagnostics
            flagged = diagnostics._ranking()[: diagnostics.influential_.sum()]
            dropped = list(
                islice(_sparing_categories(data.X, flagged), min(budget, spare))
            )
            if not dropped:
                break
            data = data[np.delete(np.arange(len(data)), dropped)]
            budget -= len(dropped)
        self.dropped_ = present
        self.dropped_[data.positions] = False
        self.estimator_ = data.fit(clone(self.estimator))
        return self

    def predict(self, X: Any) -> Any:
        """Predict with the trimmed fit, for every row.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        MetricTarget or ndarray
        """
        check_is_fitted(self)
        return self.estimator_.predict(record_columns(self, X, reset=False))

    def _diagnose(self, data: Rows) -> tuple[Any, int]:
        """Return the fitted diagnostics, and how many rows the fit can spare."""
        diagnostics, X, y = self.diagnostics, data.X, data.response
        steps, last = _unwrap(self.estimator)
        if diagnostics is None:
            linear = isinstance(last, _LINEAR)
            diagnostics = InfluenceDiagnostics(None if linear else self.estimator)
        spare = len(y) - 2
        if diagnostics.estimator is None:
            for step in steps:  # Diagnose what the regressor sees.
                X = clone(step).fit_transform(X, y)
            spare = max(spare - X.shape[1], 0)
            if len(y) == X.shape[1] + 1:
                return None, 0
        weights = data.weights if data.weighted else None
        inner = diagnostics.estimator
        groups = (
            data.groups
            if inner is not None and fit_parameters(inner, groups=data.groups)
            else None
        )
        return clone(diagnostics).fit(X, y, weights, groups), spare


def _unwrap(estimator: Any) -> tuple[list[Pipeline], Any]:
    """Return the steps before the regressor inside Pipelines and searches, and it."""
    if hasattr(estimator, "cv") and hasattr(estimator, "estimator"):
        return _unwrap(estimator.estimator)
    if not isinstance(estimator, Pipeline):
        return [], estimator
    steps, last = _unwrap(estimator[-1])
    return [estimator[:-1], *steps] if len(estimator) > 1 else steps, last


def _sparing_categories(X: Any, rows: Array) -> Iterator[int]:
    """Yield the rows that can go, one after another, with no category emptied.

    A category is a level of a text or categorical column, or one that 0/1 columns
    encode; so the indicators must keep their rank.
    """
    if not len(rows):
        return
    frame = (
        X
        if isinstance(X, pd.DataFrame)
        else pd.DataFrame(np.asarray(X)).infer_objects()
    )
    binary, levels = [np.ones(len(frame))], []
    for _, column in frame.items():
        codes, names = column.factorize(use_na_sentinel=False)
        if len(names) == 2:
            binary.append(codes)
        elif not pd.api.types.is_numeric_dtype(column) and len(names) <= len(frame) / 2:
            levels.append((codes, np.bincount(codes)))
    indicators = np.column_stack(binary)
    gram = indicators.T @ indicators
    rank = np.linalg.matrix_rank(gram, hermitian=True)
    for row in rows:
        without = gram - np.outer(indicators[row], indicators[row])
        last = any(counts[codes[row]] == 1 for codes, counts in levels)
        if not last and np.linalg.matrix_rank(without, hermitian=True) == rank:
            gram = without
            for codes, counts in levels:
                counts[codes[row]] -= 1
            yield row

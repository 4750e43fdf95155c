"""The response along a fitted index."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._utils.typing import Array
from ..diagnostics import InfluenceDiagnostics, TrimmedRegressor
from ..diagnostics._trimmed import _LINEAR
from ..index._base import IndexRegressor
from ..spaces import Euclidean
from ..target import MetricTarget
from ..target._checks import as_target, check_rows, holds_objects
from ..target._labels import as_labels
from ._colors import flagged_rows
from ._drawing import (
    LITERAL,
    as_text,
    get_axes,
    legend_on_top,
    row_labels,
    sample_rows,
    scatter_rows,
)
from ._labels import label_points
from ._maps import scaling_coordinates

_MAX_SCALED = 1000
_MAX_REFITS = 200


class IndexDisplay:
    """One number from each response against the fitted index, with the fit.

    This is the summary plot of a single index model. Build the display with
    :meth:`from_estimator`.

    Parameters
    ----------
    index, response : ndarray of shape (n,)
        The points.
    grid, fitted : ndarray of shape (k,)
        The curve.
    flagged : array-like of int, optional
        The positions of the points to mark, the most influential first.
    labels : array-like of shape (n,), optional
        The points' names.
    response_name : str, default="Response"
    flagged_name : str, default="Influential"

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    line_ : matplotlib Line2D
    scatter_, influential_ : matplotlib PathCollection
    labels_ : list of matplotlib Annotation

    Examples
    --------
    >>> from skfrechet import SAOLS
    >>> from skfrechet.datasets import load_flight_delays
    >>> X, y = load_flight_delays(return_X_y=True)
    >>> display = IndexDisplay.from_estimator(SAOLS().fit(X, y), X, y)
    >>> display.labels_[0].get_text()
    '2013-06-07'
    """

    def __init__(
        self,
        *,
        index: Array,
        response: Array,
        grid: Array,
        fitted: Array,
        flagged: Any = (),
        labels: Any = None,
        response_name: str = "Response",
        flagged_name: str = "Influential",
    ) -> None:
        self.index = index
        self.response = response
        self.grid = grid
        self.fitted = fitted
        self.flagged = flagged
        self.labels = labels
        self.response_name = response_name
        self.flagged_name = flagged_name

    def plot(self, ax: Any = None, *, n_labels: int = 5) -> Self:
        """Draw the points and the curve.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        n_labels : int, default=5
            How many of the marked rows to name.

        Returns
        -------
        self
        """
        ax, flagged = get_axes(ax, (6.4, 4.4)), np.asarray(self.flagged, dtype=int)
        self.scatter_, self.influential_ = scatter_rows(
            ax, self.index, self.response, flagged, self.flagged_name
        )
        (self.line_,) = ax.plot(self.grid, self.fitted, color="black", label="Fit")
        ax.set_xlabel("Index")
        ax.set_ylabel(self.response_name, **LITERAL)
        legend_on_top(ax, [self.line_] + [self.influential_] * bool(len(flagged)))
        named = flagged[:n_labels]
        names = as_text(named if self.labels is None else as_labels(self.labels)[named])
        marks = np.column_stack([self.index[flagged], self.response[flagged]])
        self.labels_ = label_points(ax, marks, names, marks)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        response: Callable[[Any], Any] | None = None,
        response_name: str | None = None,
        influential: Any = "auto",
        ax: Any = None,
        n_labels: int = 5,
    ) -> Self:
        """Draw rows along the leading index of a fitted estimator.

        Parameters
        ----------
        estimator : index estimator
            Already fitted; alone or inside a Pipeline, a search or a
            :class:`~skfrechet.TrimmedRegressor`. Along the curve, any further
            indices stay at their means.
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        response : callable, optional
            Takes many objects and returns one number for each, as
            ``lambda y: y.quantile(0.9)`` does. By default a scalar `y` itself, or
            else the leading scaling score, on a sample of at most 1,000 rows.
        response_name : str, optional
            The name of the vertical axis.
        influential : "auto", None, InfluenceDiagnostics or mask, default="auto"
            The rows to mark. ``"auto"`` diagnoses the rows given here. It marks those
            that a ``TrimmedRegressor`` drops, or else those that the estimator's own
            refits flag; the OLS family, and any estimator on more than 200 rows, use
            the surrogate diagnostics.
        ax, n_labels
            As in :meth:`plot`.

        Returns
        -------
        IndexDisplay
        """
        check_is_fitted(estimator)
        objects, y = holds_objects(y), check_rows(X, y)
        model, X, trimming = _unwrap(estimator, X)
        index, name = np.asarray(model.transform(X))[:, 0], "Influential"
        if isinstance(influential, str) and influential == "auto":
            flagged, name = _diagnose(model, X, y, trimming)
        elif influential is None:
            flagged = np.empty(0, dtype=int)
        else:
            flagged = flagged_rows(influential, y)

        grid = np.linspace(index.min(), index.max(), 100)
        curve, rows = _predict_along(model, grid), np.arange(len(y))
        quantity = "Response"
        if response is not None:
            values, fitted = (
                _read(response, part if objects else part.data) for part in (y, curve)
            )
        elif isinstance(y.space, Euclidean) and y[0].size == 1:
            values, fitted = y.data.ravel(), curve.data.ravel()
        else:
            rows = sample_rows(len(y), _MAX_SCALED, flagged)
            scores = scaling_coordinates(y[rows], curve, 1)[:, 0]
            if scores[: len(rows)] @ (index[rows] - index.mean()) < 0:
                scores = -scores
            values, fitted = np.split(scores, [len(rows)])
            quantity = "Leading scaling score"
        return cls(
            index=index[rows],
            response=values,
            grid=grid,
            fitted=fitted,
            flagged=np.searchsorted(rows, flagged[np.isin(flagged, rows)]),
            labels=row_labels(y)[rows],
            response_name=response_name or quantity,
            flagged_name=name,
        ).plot(ax, n_labels=n_labels)


def _unwrap(model: Any, X: Any) -> tuple[Any, Any, Any]:
    """Return the index estimator and its input, and any trimming step with its own."""
    trimming = None
    while not isinstance(model, IndexRegressor):
        if isinstance(model, Pipeline):
            X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
        elif isinstance(model, TrimmedRegressor):
            trimming, model = (model, X), model.estimator_
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            raise TypeError(
                f"{type(model).__name__} has no index. Pass an index estimator, such "
                "as FrechetSingleIndex(), or a Pipeline or search that ends in one."
            )
    return model, X, trimming


def _diagnose(model: Any, X: Any, y: MetricTarget, trimming: Any) -> tuple[Array, str]:
    """Return the rows to mark, the most influential first, and what they are."""
    if trimming is not None:
        trimmed = clone(trimming[0]).fit(trimming[1], y)
        ranking = np.empty(0, int)
        if trimmed.diagnostics_ is not None:
            ranking = trimmed.diagnostics_._ranking()
        return ranking[trimmed.dropped_[ranking]], "Trimmed"
    linear = isinstance(model, _LINEAR)
    own = not linear and len(y) <= _MAX_REFITS
    diagnostics = InfluenceDiagnostics(model if own else None).fit(X, y)
    name = "Influential" if own or linear else "Influential in a linear fit"
    return flagged_rows(diagnostics, y), name


def _predict_along(model: Any, grid: Array) -> MetricTarget:
    """Predict at these values of the leading index."""
    step = np.linalg.pinv(model.components_)[:, 0]
    X = model._mean + np.outer(grid - model._mean @ model.coef_, step)
    if hasattr(model, "feature_names_in_"):
        X = pd.DataFrame(X, columns=model.feature_names_in_)
    return as_target(model.predict(X))


def _read(response: Callable[[Any], Any], objects: Any) -> Array:
    values = np.asarray(response(objects), dtype=float)
    if values.shape != (len(objects),):
        raise ValueError(
            f"response must return one number for each of {len(objects)} objects, but "
            f"its result has shape {values.shape}."
        )
    return values

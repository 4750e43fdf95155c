"""Cook's distance by row, and residual against leverage."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._utils.delegation import final_estimator
from .._utils.typing import Array
from .._utils.validation import check_option
from ..diagnostics import InfluenceDiagnostics
from ._drawing import VERMILION, as_text, get_axes, legend_on_top, scatter_rows
from ._labels import label_points


class CooksDistanceDisplay:
    """The influence of every row, with the most influential named.

    The distance axis is linear up to the threshold and logarithmic above it, so one
    gross outlier does not hide the others. Infinite distances are triangles at the
    top. Build the display with :meth:`from_estimator`.

    Parameters
    ----------
    diagnostics : InfluenceDiagnostics
        Already fitted.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    scatter_, influential_ : matplotlib PathCollection
        The ordinary rows and the flagged ones. Of many thousands, those that others
        would cover are left out.
    labels_ : list of matplotlib Annotation
        The names. One that finds no free spot is hidden.

    Examples
    --------
    >>> from skfrechet.datasets import load_flight_delays
    >>> X, y = load_flight_delays(return_X_y=True)
    >>> display = CooksDistanceDisplay.from_estimator(InfluenceDiagnostics().fit(X, y))
    >>> display.labels_[0].get_text()
    '2013-06-07'
    """

    def __init__(self, diagnostics: InfluenceDiagnostics) -> None:
        self.diagnostics = diagnostics

    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "distance",
        form: str | None = None,
        n_labels: int = 5,
    ) -> Self:
        """Draw the rows.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        kind : {"distance", "leverage"}, default="distance"
            Cook's distance by row or date, or the residual of the leading score
            against leverage.
        form : {"leading", "object", "both"}, optional
            The distance that is drawn and flags rows; by default, that of the
            diagnostics. ``"both"`` draws the larger, as a multiple of its threshold.
        n_labels : int, default=5
            How many of the flagged rows to name.

        Returns
        -------
        self
        """
        fitted = self.diagnostics
        check_is_fitted(fitted)
        check_option("kind", kind, ["distance", "leverage"])
        check_option("form", form, ["leading", "object", "both", None])
        if kind == "leverage" and not hasattr(fitted, "leverage_"):
            raise ValueError(
                'Leverages need numeric X with enough rows. Use kind="distance".'
            )
        distances, threshold, name = _distances(fitted, form or fitted.form)
        flagged = np.flatnonzero(distances > threshold)
        flagged = flagged[np.argsort(-distances[flagged], kind="stable")]
        ax = get_axes(ax, (7, 4))

        if kind == "leverage":
            x, y = fitted.leverage_, fitted.residuals_
            own = fitted.estimator is not None
            ax.set_xlabel("Leverage")
            ax.set_ylabel(
                "Distance from the fit" if own else "Residual of the leading score"
            )
            ax.axhline(0, color="0.3", linewidth=0.8)
            self.scatter_, self.influential_ = scatter_rows(ax, x, y, flagged)
            handles: list[Any] = []
        else:
            x = _positions(ax, fitted.labels_)
            y, handles = self._draw_distances(ax, x, distances, threshold)
            ax.set_ylabel(name)
        legend_on_top(ax, [self.influential_] * bool(len(flagged)) + handles)
        marks, named = np.column_stack([x[flagged], y[flagged]]), flagged[:n_labels]
        self.labels_ = label_points(ax, marks, as_text(fitted.labels_[named]), marks)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: Any = None,
        *,
        ax: Any = None,
        kind: str = "distance",
        form: str | None = None,
        n_labels: int = 5,
    ) -> Self:
        """Draw the influence that an estimator has measured.

        Parameters
        ----------
        estimator : InfluenceDiagnostics or TrimmedRegressor
            Or a Pipeline or search that ends in one.
        X, y : optional
            If they are given, a clone is fitted to them first.
        ax, kind, form, n_labels
            As in :meth:`plot`.

        Returns
        -------
        CooksDistanceDisplay
        """
        fitted = estimator if X is None else clone(estimator).fit(X, y)
        check_is_fitted(fitted)
        fitted = final_estimator(fitted)
        diagnostics = getattr(fitted, "diagnostics_", fitted)
        if not isinstance(diagnostics, InfluenceDiagnostics):
            raise TypeError(
                f"This {type(fitted).__name__} holds no diagnostics. Pass "
                "InfluenceDiagnostics(estimator).fit(X, y)."
            )
        return cls(diagnostics).plot(ax, kind=kind, form=form, n_labels=n_labels)

    def _draw_distances(
        self, ax: Any, x: Array, distances: Array, threshold: float
    ) -> tuple[Array, list[Any]]:
        """Return the heights that were drawn, and the further entries of the legend."""
        infinite = np.isinf(distances)
        largest = distances[~infinite].max(initial=threshold)
        ceiling = largest * max(2, (largest / threshold) ** 0.15)
        heights = np.where(infinite, ceiling, distances)
        ax.set_yscale("symlog", linthresh=threshold, linscale=0.6)
        ticks = _round_values(threshold, largest)
        ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.yaxis.set_minor_locator(ticker.NullLocator())
        self.scatter_, self.influential_ = scatter_rows(
            ax, x[~infinite], heights[~infinite], (distances > threshold)[~infinite]
        )
        style = {"color": "0.3", "linestyle": "--", "linewidth": 1}
        handles = [ax.axhline(threshold, label="Threshold", **style)]
        if infinite.any():
            style = {"marker": "^", "color": VERMILION, "label": "Infinite"}
            handles.append(ax.scatter(x[infinite], heights[infinite], **style))
        ax.set_ylim(-0.05 * threshold, 1.15 * heights.max(initial=threshold))
        return heights, handles


def _distances(fitted: InfluenceDiagnostics, form: str) -> tuple[Array, float, str]:
    """Return the distances of one form, their threshold and their name."""
    leading = fitted.cooks_distance_, fitted.threshold_
    whole = fitted.object_cooks_distance_, fitted.object_threshold_
    if fitted.estimator is not None or form == "leading":
        return *leading, "Cook's distance"
    if form == "object":
        return *whole, "Whole-object Cook's distance"
    ratio = np.maximum(np.divide(*leading), np.divide(*whole))
    return ratio, 1.0, "Cook's distance / threshold"


def _round_values(low: float, high: float) -> Array:
    """Return 0, and a few round numbers from about `low` to `high`."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    values = np.outer(powers, [1, 2, 5] if high < 200 * low else [1]).ravel()
    values = values[(values >= max(0.4, np.log10(high / low) / 8) * low)]
    values = values[values <= 1.15 * high]
    return np.r_[0, values[:: 1 + len(values) // 10]]


def _positions(ax: Any, labels: pd.Index) -> Array:
    """Name the horizontal axis, and place rows by date or else by number."""
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    elif labels.nlevels == 1 and labels.inferred_type in ("string", "date"):
        labels = pd.to_datetime(labels, format="%Y-%m-%d", errors="coerce")
    if not isinstance(labels, pd.DatetimeIndex) or labels.hasnans:
        ax.set_xlabel("Row")
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5], integer=True))
        return np.arange(len(labels))
    locator = dates.AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(
        major_locator=locator,
        major_formatter=dates.ConciseDateFormatter(locator),
        label_text="Date",
    )
    return dates.date2num(labels.tz_localize(None).to_numpy())

"""Any target, drawn in the way that suits its space."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from ..diagnostics import InfluenceDiagnostics
from ..spaces import (
    SPD,
    Correlation,
    Euclidean,
    OptimalTransport,
    Simplex,
    Sphere,
    Wasserstein,
)
from ..spaces._graphs import GraphSpace
from ..spaces._series import CurveSpace
from ..target import MetricTarget
from ..target._checks import as_target, check_rows
from ..target._labels import as_labels, check_same_labels, find_labels
from ..target._target import concatenate
from . import _maps, _shapes
from ._colors import Coloring, flagged_rows
from ._drawing import (
    BLUE,
    GREY,
    LITERAL,
    VERMILION,
    add_legend,
    as_text,
    get_axes,
    legend_on_top,
    row_labels,
    sample_rows,
)
from ._labels import label_points

_LINES = {
    "density": _shapes.density_lines,
    "quantile": _shapes.quantile_lines,
    "curves": _shapes.curve_lines,
}
_MAPS = {
    "values": _maps.value_map,
    "points": _maps.plane_map,
    "circle": _maps.circle_map,
    "sphere": _maps.sphere_map,
    "ternary": _maps.ternary_map,
    "scaling": _maps.scaling_map,
}
_MAX_ROWS = {"pictures": 6} | dict.fromkeys(_LINES, 150) | dict.fromkeys(_MAPS, 1000)
_MAX_PAIRS = 6


class TargetDisplay:
    """The objects of a target, or a few of them beside their fitted values.

    ============================================= =================================
    Objects                                       `kind`, the default first
    ============================================= =================================
    Distributions on the line                     ``"density"``, ``"quantile"``
    Curves, vectors and compositions              ``"curves"``
    Compositions of three parts                   ``"ternary"``, ``"curves"``
    Unit vectors of two or three numbers          ``"circle"``, ``"sphere"``
    Single numbers, and vectors of two            ``"values"``, ``"points"``
    Matrices, graphs, images and planar clouds    ``"pictures"``, one per object
    Any                                           ``"scaling"``
    ============================================= =================================

    Build the display with :meth:`from_target`, :meth:`from_estimator` or
    :meth:`from_predictions`.

    Parameters
    ----------
    y : MetricTarget
    rows : array-like of int, optional
        The positions of the rows to show beside their fit.
    fitted : MetricTarget, optional
        One fitted object for each of `rows`.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes, or those that bound the panels.
    axes_ : ndarray of matplotlib Axes
        The panels, in two dimensions.
    figure_ : matplotlib Figure
    kind_ : str
    rows_ : ndarray
        The positions of the rows that were drawn.

    Examples
    --------
    >>> from skfrechet.datasets import load_flight_delays
    >>> X, y = load_flight_delays(return_X_y=True)
    >>> TargetDisplay.from_target(y, color=X["humidity"]).kind_
    'density'
    """

    def __init__(self, y: Any, *, rows: Any = None, fitted: Any = None) -> None:
        self.y = y
        self.rows = rows
        self.fitted = fitted

    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "auto",
        color: Any = None,
        color_label: str | None = None,
        max_rows: int | None = None,
    ) -> Self:
        """Draw the objects.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure. Panels share its room.
        kind : str, default="auto"
            One that the table above gives for these objects.
        color : array-like of shape (n,) or InfluenceDiagnostics, optional
            Numbers, dates, up to seven categories, or fitted diagnostics. Pictures
            are chosen across these values and titled with them. It is not used
            beside fitted values.
        color_label : str, optional
            The title of the key. By default, the name of `color`.
        max_rows : int, optional
            Of more rows, a fixed random sample is drawn, the influential ones
            first. By default 150 lines, 1,000 points or 6 pictures.

        Returns
        -------
        self
        """
        y = as_target(self.y)
        kinds = _kinds(y)
        check_option("kind", kind, ["auto", *kinds])
        check_positive("max_rows", max_rows, None, integer=True)
        self.kind_ = kinds[0] if kind == "auto" else kind
        limit = max_rows or _MAX_ROWS[self.kind_]
        if self.fitted is None:
            self._draw_objects(ax, y, Coloring(color, y, color_label), limit)
        else:
            self.rows_ = np.asarray(self.rows)
            self._draw_pairs(ax, y, as_target(self.fitted), limit)
        self.figure_ = self.ax_.figure
        return self

    @classmethod
    def from_target(
        cls,
        y: Any,
        *,
        ax: Any = None,
        kind: str = "auto",
        color: Any = None,
        color_label: str | None = None,
        max_rows: int | None = None,
    ) -> Self:
        """Draw observed or predicted objects.

        Parameters
        ----------
        y : MetricTarget or array-like
        ax, kind, color, color_label, max_rows
            As in :meth:`plot`.

        Returns
        -------
        TargetDisplay
        """
        return cls(y).plot(
            ax, kind=kind, color=color, color_label=color_label, max_rows=max_rows
        )

    @classmethod
    def from_predictions(
        cls,
        y: Any,
        y_pred: Any,
        *,
        rows: Any = None,
        ax: Any = None,
        kind: str = "auto",
    ) -> Self:
        """Draw some rows beside their predictions, to show why they stand out.

        Parameters
        ----------
        y, y_pred : MetricTarget or array-like
            The observed and the predicted objects of all rows.
        rows : list of labels or InfluenceDiagnostics, optional
            Up to six labels, or row numbers if `y` has none. Fitted diagnostics give
            their three most influential rows. By default, the three worst fitted.
        ax, kind
            As in :meth:`plot`.

        Returns
        -------
        TargetDisplay
        """
        y, y_pred = as_target(y), as_target(y_pred)
        check_same_labels(y.labels, y_pred.labels, ("y", "y_pred"))
        errors = y.paired_distances(y_pred)
        rows = np.argsort(-errors)[:3] if rows is None else _positions(rows, y)
        return cls(y, rows=rows, fitted=y_pred[rows]).plot(ax, kind=kind)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        rows: Any = None,
        ax: Any = None,
        kind: str = "auto",
    ) -> Self:
        """Draw some rows beside what a regressor predicts for them.

        Parameters
        ----------
        estimator : regressor or Pipeline
            Already fitted.
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        rows, ax, kind
            As in :meth:`from_predictions`.

        Returns
        -------
        TargetDisplay
        """
        y = check_rows(X, y)
        return cls.from_predictions(
            y, estimator.predict(X), rows=rows, ax=ax, kind=kind
        )

    def _draw_objects(
        self, ax: Any, y: MetricTarget, coloring: Coloring, limit: int
    ) -> None:
        if self.kind_ == "pictures":
            rows = self.rows_ = coloring.representatives(limit)
            n_lines = -(-len(rows) // 3)
            axes = self._panels(ax, n_lines, -(-len(rows) // n_lines))
            _shapes.draw_pictures(axes, y[rows])
            for panel, row, name in zip(axes.flat, rows, _titles(y, rows)):
                title = f"{name}\n{coloring.describe(row)}".strip()
                panel.set_title(title, fontsize="small", **LITERAL)
            for panel in axes.flat[len(rows) :]:
                panel.set_axis_off()
            return
        rows = sample_rows(len(y), limit, coloring.flagged)
        flagged = np.isin(rows, coloring.flagged)
        rows = self.rows_ = np.r_[rows[~flagged], rows[flagged]]  # Those go on top.
        ax = self._panels(ax, 1, 1).item()
        if self.kind_ in _LINES:
            x, values = _LINES[self.kind_](ax, y[rows])
            colors = coloring(rows)
            colors[: (~flagged).sum(), 3] = np.clip(6 / np.sqrt(len(rows)), 0.2, 1)
            lines = np.stack(np.broadcast_arrays(x, values), axis=-1)
            ax.add_collection(LineCollection(list(lines), colors=colors, linewidths=1))
            ax.autoscale_view()
        else:
            points = _MAPS[self.kind_](ax, y[rows], None)
            coloring.scatter(ax, points, rows)
            named = coloring.flagged[np.isin(coloring.flagged, rows)][:5]
            marks = points[pd.Index(rows).get_indexer(named)]
            label_points(ax, marks, as_text(row_labels(y)[named]), marks)
        coloring.add_key(ax, self.kind_ in _LINES)

    def _draw_pairs(
        self, ax: Any, y: MetricTarget, fitted: MetricTarget, limit: int
    ) -> None:
        rows, titles = self.rows_, _titles(y, self.rows_)
        both, count = concatenate([y[rows], fitted]), len(rows)
        if self.kind_ in _MAPS:
            self._draw_shifts(ax, y, both[count:], limit)
        elif self.kind_ == "pictures":
            axes = self._panels(ax, 2, count)
            _shapes.draw_pictures(axes, both)
            names = [f"{name}\nObserved" for name in titles] + ["Fitted"] * count
            for panel, name in zip(axes.flat, names):
                panel.set_title(name, fontsize="small", **LITERAL)
        else:
            for k, panel in enumerate(self._panels(ax, 1, count).flat):
                x, (seen, fit) = _LINES[self.kind_](panel, both[[k, count + k]])
                handles = panel.plot(x, seen, color=VERMILION, label="Observed")
                handles += panel.plot(x, fit, "--", color=BLUE, label="Fitted")
                panel.set_title(titles[k], fontsize="medium", **LITERAL)
                legend_on_top(panel, handles)
                panel.yaxis.label.set_visible(k == 0)

    def _draw_shifts(
        self, ax: Any, y: MetricTarget, fitted: MetricTarget, limit: int
    ) -> None:
        """Join each chosen point to its fit, among the other rows."""
        rows, ax = self.rows_, self._panels(ax, 1, 1).item()
        shown = np.union1d(sample_rows(len(y), limit), rows)
        points = _MAPS[self.kind_](ax, y[shown], fitted)
        seen, fits = points[np.searchsorted(shown, rows)], points[len(shown) :]
        ax.plot(*np.stack([seen.T, fits.T], axis=1), color="0.3", linewidth=0.8)
        handles = [
            ax.scatter(*points[: len(shown)].T, 12, GREY, lw=0, label="Other rows"),
            ax.scatter(*seen.T, 30, VERMILION, marker="D", zorder=3, label="Observed"),
            ax.scatter(*fits.T, 30, BLUE, zorder=3, label="Fitted"),
        ]
        add_legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1))
        label_points(ax, seen, as_text(row_labels(y)[rows]), np.vstack([seen, fits]))

    def _panels(self, ax: Any, n_lines: int, n_columns: int) -> Array:
        """Divide the room of `ax` among panels."""
        if n_lines == n_columns == 1:
            self.ax_ = get_axes(ax, (6.4, 4.4))
            self.axes_ = np.array([[self.ax_]])
        else:
            self.ax_ = get_axes(ax, (1.4 + 2.4 * n_columns, 0.9 + 2.2 * n_lines))
            self.ax_.set_axis_off()
            grid = self.ax_.get_subplotspec().subgridspec(n_lines, n_columns)
            self.axes_ = grid.subplots(squeeze=False)
        return self.axes_


def _kinds(y: MetricTarget) -> list[str]:
    """Return the ways to draw these objects, the best first."""
    space, shape = y.space, y[:1].data.shape[1:]
    kinds = []
    if isinstance(space, Wasserstein):
        kinds = ["density", "quantile"]
    elif isinstance(space, CurveSpace | Euclidean) and np.prod(shape) == 1:
        kinds = ["values"]
    elif isinstance(space, CurveSpace):
        kinds = ["curves"]
    elif isinstance(space, Simplex):
        kinds = ["ternary"] * (shape == (3,)) + ["curves"]
    elif isinstance(space, Sphere):
        kinds = ["circle"] * (shape == (2,)) + ["sphere"] * (shape == (3,))
    elif isinstance(space, OptimalTransport):
        n_dims = shape[1] - 1 if space.support is None else space.support.shape[1]
        kinds = ["pictures"] * (n_dims == 2)
    elif isinstance(space, SPD | Correlation | GraphSpace | Euclidean):
        if len(shape) == 2:
            kinds = ["pictures"]
        elif len(shape) == 1:
            kinds = ["points" if shape == (2,) else "curves"]
    return [*kinds, "scaling"]


def _positions(rows: Any, y: MetricTarget) -> Array:
    if isinstance(rows, InfluenceDiagnostics):
        flagged_rows(rows, y)  # Refuses the diagnostics of other rows.
        return rows._ranking()[:3]
    wanted = as_labels([rows] if np.ndim(rows) == 0 else rows)
    if not 0 < len(wanted) <= _MAX_PAIRS:
        raise ValueError(f"rows must name 1 to {_MAX_PAIRS} rows, got {len(wanted)}.")
    return find_labels(row_labels(y), wanted)


def _titles(y: MetricTarget, rows: Array) -> list[str]:
    labels = row_labels(y)
    prefix = "Row " * (labels.dtype.kind in "iu")
    return [prefix + text for text in as_text(labels[rows], 22)]

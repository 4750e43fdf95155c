"""What colours the rows of a target: a number, a category or influence."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D
from sklearn.utils.validation import check_is_fitted

from .._utils.typing import Array
from ..diagnostics import InfluenceDiagnostics
from ..target import MetricTarget
from ..target._labels import check_same_labels, labels_of
from ._drawing import BLUE, GREY, LITERAL, PALETTE, VERMILION, add_legend, as_text

_MARKERS = "oD^sPvX"
# Viridis, without the yellow end that is faint on white.
_SCALE = ListedColormap(colormaps["viridis"](np.linspace(0, 0.92, 256))).with_extremes(
    bad=GREY
)


def flagged_rows(influential: Any, y: MetricTarget) -> Array:
    """Return the rows that diagnostics or a mask flag, the most influential first."""
    if isinstance(influential, InfluenceDiagnostics):
        check_is_fitted(influential)
        labels = influential.labels_
        _check_matches("the diagnostics", len(labels), labels, y)
        return influential._ranking()[: influential.influential_.sum()]
    mask = np.asarray(influential)
    if mask.dtype != bool or mask.ndim != 1:
        raise TypeError(
            "influential must be fitted InfluenceDiagnostics, or one boolean per row."
        )
    _check_matches("influential", len(mask), labels_of(influential), y)
    return np.flatnonzero(mask)


class Coloring:
    """The colour of each row, and the key that explains it."""

    def __init__(self, color: Any, y: MetricTarget, name: str | None) -> None:
        self.flagged = np.empty(0, dtype=int)
        self.name = str(name or getattr(color, "name", None) or "")
        self.dated, self.values = False, None
        self.names: list[str] = []
        self.codes = np.zeros(len(y))
        self.scale = ScalarMappable(Normalize(0, 1), ListedColormap([BLUE]))
        if isinstance(color, InfluenceDiagnostics):
            self.flagged = flagged_rows(color, y)
            self.codes[self.flagged] = 1
            self._use_palette(["Other rows", "Influential"], [GREY, VERMILION])
        elif color is not None:
            if np.ndim(color) != 1:
                raise ValueError(
                    "color must hold one value per row, such as X['age'], or be "
                    "fitted InfluenceDiagnostics."
                )
            _check_matches("color", len(color), labels_of(color), y)
            self._use_values(pd.Index(color))

    def __call__(self, rows: Array) -> Array:
        """Return the RGBA colours of these rows."""
        return self.scale.to_rgba(self.codes[rows])

    def representatives(self, limit: int) -> Array:
        """Return a few rows: the flagged ones, or some from each part of the scale."""
        order = np.argsort(self.codes, kind="stable")
        places = np.linspace(0, len(order) - 1, min(limit, len(order))).round()
        spread = order[places.astype(int)]
        return pd.unique(np.r_[self.flagged[: (limit + 1) // 2], spread])[:limit]

    def describe(self, row: int) -> str:
        """Return the row's value in words, for a title."""
        if self.names:
            return self.names[int(self.codes[row])] if self.codes[row] >= 0 else ""
        if self.values is None:
            return ""
        value = as_text(self.values[[row]])[0] if self.dated else self.codes[row]
        return f"{self.name[:14] or 'value'} = {value:{'' if self.dated else '.3g'}}"

    def scatter(self, ax: Any, points: Array, rows: Array) -> None:
        """Draw these rows' points. Categories also differ in shape."""
        shapes = np.nan_to_num(self.codes[rows]).astype(int) * bool(self.names)
        for shape in np.unique(shapes):
            own = shapes == shape
            style = {"marker": _MARKERS[shape], "linewidths": 0, "alpha": 0.85}
            ax.scatter(*points[own].T, s=22, c=self(rows[own]), **style)

    def add_key(self, ax: Any, lines: bool) -> None:
        """Add a legend of lines or points, or a colour bar, beside the axes."""
        if self.names:
            colors = self.scale.to_rgba(np.arange(len(self.names)))
            handles = [
                Line2D([], [], color=color, label=name)
                if lines
                else Line2D([], [], color=color, label=name, marker=marker, ls="")
                for color, name, marker in zip(colors, self.names, _MARKERS)
            ]
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
            add_legend(ax, handles, title=self.name, handlelength=1, **place)
        elif self.values is not None:
            bar = ax.figure.colorbar(self.scale, ax=ax, shrink=0.85)
            bar.set_label(self.name or "Value", **LITERAL)
            if self.dated:
                bar.locator = dates.AutoDateLocator(minticks=3, maxticks=7)
                bar.formatter = dates.ConciseDateFormatter(bar.locator)

    def _use_values(self, values: pd.Index) -> None:
        self.values, self.dated = values, isinstance(values, pd.DatetimeIndex)
        if self.dated or values.dtype.kind in "iuf":
            self.codes = (
                dates.date2num(values.tz_localize(None).to_numpy())
                if self.dated
                else values.to_numpy(float, na_value=np.nan)
            )
            self.scale = ScalarMappable(cmap=_SCALE)
            self.scale.norm.autoscale(np.ma.masked_invalid(self.codes))
            return
        codes, names = values.factorize(sort=True)
        if len(names) > len(PALETTE):
            raise ValueError(
                f"color has {len(names)} categories, but only {len(PALETTE)} colours "
                "can be told apart. Merge some, or pass numbers."
            )
        self.codes = np.where(codes < 0, np.nan, codes)
        self._use_palette(as_text(names, 24), PALETTE[: max(len(names), 1)])

    def _use_palette(self, names: list[str], colors: Any) -> None:
        palette = ListedColormap(to_rgba_array(colors)).with_extremes(bad=GREY)
        self.names = names
        self.scale = ScalarMappable(Normalize(-0.5, len(colors) - 0.5), palette)


def _check_matches(name: str, size: int, labels: Any, y: MetricTarget) -> None:
    if size != len(y):
        raise ValueError(f"There are {size} rows in {name}, but {len(y)} in y.")
    check_same_labels(labels, y.labels, (name, "y"))

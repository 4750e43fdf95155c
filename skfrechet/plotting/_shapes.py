"""Objects as lines, or as one picture each."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.colors import Normalize, PowerNorm

from .._utils.typing import Array
from ..spaces import Correlation, OptimalTransport, Simplex
from ..spaces._graphs import GraphSpace
from ..spaces._series import CurveSpace
from ..target import MetricTarget
from ._drawing import BLUE, LITERAL, as_text

_NAMED_TICKS = 12


def density_lines(ax: Any, y: MetricTarget) -> tuple[Array, Array]:
    """Return points and densities. A few long tails or spikes do not set the scale."""
    lower, middle, upper = y.quantile([0.01, 0.5, 0.98]).T
    low = min(np.quantile(lower, 0.1, method="lower"), middle.min())
    high = max(np.quantile(upper, 0.75, method="higher"), middle.max())
    margin = 0.08 * (high - low) or 1
    points = np.linspace(low - margin, high + margin, 300)
    densities = y.density(points)
    peaks = densities.max(axis=1)
    top = min(peaks.max(), 2 * np.quantile(peaks, 0.9)) or 1
    ax.set(xlabel="Value", ylabel="Density", ylim=(0, 1.05 * top))
    return points, densities


def quantile_lines(ax: Any, y: MetricTarget) -> tuple[Array, Array]:
    """Return levels and quantiles."""
    levels = np.linspace(0.005, 0.995, 199)
    ax.set(xlabel="Probability", ylabel="Quantile")
    return levels, y.quantile(levels)


def curve_lines(ax: Any, y: MetricTarget) -> tuple[Array, Array]:
    """Return the times or positions of curves, compositions or vectors, and values."""
    space, width = y.space, y.data.shape[1]
    if isinstance(space, CurveSpace):
        ax.set(xlabel="Time", ylabel="Value")
        return space.times(width), y.data
    parts = isinstance(space, Simplex)
    ax.set(xlabel="Part" if parts else "Entry", ylabel="Share" if parts else "Value")
    _name_ticks(ax.xaxis, getattr(space, "names", None), width, rotation=90)
    return np.arange(width), y.data


def grid_positions(support: Array) -> tuple[list[Array], list[Array]] | None:
    """Return the lines of a full grid in the plane and each point's place on them."""
    if support.shape[1] != 2:
        return None
    lines, places = zip(*(np.unique(v, return_inverse=True) for v in support.T))
    full = (
        len(lines[0]) * len(lines[1]) == len(np.unique(support, axis=0)) == len(support)
    )
    return (list(lines), list(places)) if full else None


def draw_pictures(axes: Array, y: MetricTarget) -> None:
    """Draw each object in axes of its own, all on one scale."""
    space, data = y.space, y.data
    names = getattr(space, "names", None) or getattr(space, "nodes", None)
    axis, quantity = "Variable", "Value"
    if isinstance(space, OptimalTransport):
        grid = None if space.support is None else grid_positions(space.support)
        if grid is None:
            return _draw_clouds(axes, *space._form().atoms(data))
        (rows, columns), places = grid
        data = np.zeros((len(y), len(rows), len(columns)))
        data[:, places[0], places[1]] = y.data
        axis, quantity = "", "Mass"
    elif isinstance(space, GraphSpace):
        axis, quantity = "Node", "Edge weight"
    elif isinstance(space, Correlation):
        quantity = "Correlation"
    elif not hasattr(space, "names"):
        axis = ""

    top, signed = np.abs(data).max() or 1, data.min() < 0
    # The roots of edge weights, so that a few strong edges do not hide the rest.
    norm = PowerNorm(0.5, 0, top) if axis == "Node" else Normalize(-top * signed, top)
    for ax, matrix in zip(axes.flat, data):
        image = ax.imshow(matrix, norm=norm, cmap="RdBu_r" if signed else "Blues")
        ax.set(xlabel=axis or "Column", ylabel=axis or "Row")
        _name_ticks(ax.xaxis, names, matrix.shape[1], rotation=90)
        _name_ticks(ax.yaxis, names, matrix.shape[0])
        ax.label_outer()
    ax.figure.colorbar(image, ax=axes, label=quantity, shrink=0.8)


def _draw_clouds(axes: Array, points: Array, masses: Array) -> None:
    points = np.broadcast_to(points, (*masses.shape, 2))
    for ax, cloud, mass in zip(axes.flat, points, masses):
        sizes = mass[mass > 0] * min(600, 40 / masses.max())
        ax.scatter(*cloud[mass > 0].T, s=sizes, color=BLUE, alpha=0.7, linewidths=0)
        ax.update_datalim(points[masses > 0])
        ax.set(xlabel="First coordinate", ylabel="Second coordinate")
        ax.label_outer()


def _name_ticks(axis: Any, names: Any, size: int, rotation: float = 0) -> None:
    if names is None or size > _NAMED_TICKS:
        axis.set_major_locator(ticker.MaxNLocator(4, integer=True))
        return
    texts = as_text(list(names), 20)
    rotation *= sum(map(len, texts)) > 14
    axis.set_ticks(range(size), texts, rotation=rotation, fontsize="small", **LITERAL)

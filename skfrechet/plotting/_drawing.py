"""The colours, text and marks that all displays share."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from .._utils.typing import Array
from ..target._labels import as_labels

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#CC79A7", "#000000")
BLUE, VERMILION = PALETTE[:2]
GREY = "#A0A0A0"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_ALL_POINTS = 5000
_CELLS = 200


def get_axes(ax: Any, size: tuple[float, float] | None = None) -> Any:
    """Return `ax`, or the axes of a new figure."""
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def as_text(labels: Any, width: int = 36) -> list[str]:
    """Write labels on one line each; the longest lose their middle."""
    index = as_labels(labels)
    if isinstance(index, pd.DatetimeIndex):
        index = index.tz_localize(None)
    if index.nlevels > 1:
        levels = [as_text(index.get_level_values(k)) for k in range(index.nlevels)]
        texts = [", ".join(parts) for parts in zip(*levels)]
    else:
        texts = [" ".join(str(text).split()) for text in index.astype(str)]
    half = width // 2
    return [t if len(t) <= width else f"{t[: half - 1]}…{t[-half:]}" for t in texts]


def row_labels(y: Any) -> pd.Index:
    """Return the labels of a target, or else its row numbers."""
    return pd.RangeIndex(len(y)) if y.labels is None else y.labels


def sample_rows(n_rows: int, limit: int, first: Any = ()) -> Array:
    """Return up to `limit` rows, the same each time; `first` fills up to a fifth."""
    if n_rows <= limit:
        return np.arange(n_rows)
    first = np.asarray(first, dtype=int)[: -(-limit // 5)]
    drawn = np.random.default_rng(0).choice(n_rows, limit, replace=False)
    return np.sort(pd.unique(np.r_[first, drawn])[:limit])


def scatter(ax: Any, x: Array, y: Array, **style: Any) -> Any:
    """Draw points. Of very many, draw one in each cell of a grid finer than a dot."""
    many = len(x) > _ALL_POINTS
    if many:
        scaled = ax.transScale.transform(np.column_stack([x, y])).T
        across, up = (
            ((v - v.min()) / (np.ptp(v) or 1) * _CELLS).astype(int) for v in scaled
        )
        kept = ~pd.Series(across * (_CELLS + 1) + up).duplicated().to_numpy()
        x, y = x[kept], y[kept]
    return ax.scatter(x, y, linewidths=0, rasterized=many, **style)


def scatter_rows(
    ax: Any, x: Array, y: Array, flagged: Array, name: str = "Influential"
) -> tuple[Any, Any]:
    """Draw the ordinary rows, and the flagged ones in another colour and shape."""
    ordinary = np.ones(len(x), dtype=bool)
    ordinary[flagged] = False
    dots = scatter(ax, x[ordinary], y[ordinary], s=14, color=BLUE, alpha=0.55)
    marks = scatter(ax, x[flagged], y[flagged], s=24, color=VERMILION, marker="D")
    marks.set(label=name, zorder=3)
    return dots, marks


def legend_on_top(ax: Any, handles: Sequence[Any], n_columns: int = 3) -> None:
    """Add a legend, and raise the upper limit so that it covers no data."""
    if not handles:
        return
    scale = ax.yaxis.get_transform()
    low, high = scale.transform(np.array(ax.get_ylim()))
    room = 0.04 + 0.1 * np.ceil(len(handles) / n_columns)
    ax.set_ylim(scale.inverted().transform(np.array([low, high + room * (high - low)])))
    add_legend(ax, handles, loc="upper center", ncols=n_columns)


def add_legend(parent: Any, handles: Sequence[Any], **options: Any) -> None:
    """Add a legend whose entries stay plain text."""
    legend = parent.legend(
        handles,
        ["-"] * len(handles),  # Matplotlib would hide a name with a leading "_".
        edgecolor="0.85",
        borderaxespad=0.3,
        fontsize="small",
        columnspacing=1.2,
        handletextpad=0.4,
        **options,
    )
    for text, handle in zip(legend.get_texts(), handles):
        text.set(text=handle.get_label(), **LITERAL)
    legend.get_title().set(**LITERAL)

"""Names beside points, placed so that none overlaps another."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from .._utils.typing import Array
from ._drawing import LITERAL

_GAPS = (5, 13, 24, 38)  # In points. Beyond the first, a line leads to the name.
_SIDES = ((1, 0), (-1, 0), (0, 1), (1, 1), (-1, 1), (1, -1), (-1, -1), (0, -1))


def label_points(
    ax: Any, points: Array, names: Sequence[str], marks: Array
) -> list[Any]:
    """Name `points`, the most important first, without covering any of `marks`."""
    texts = [
        ax.annotate(
            name,
            point,
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize="small",
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
            arrowprops={"arrowstyle": "-", "color": "0.3", "lw": 0.6, "shrinkA": 0},
            in_layout=False,
            zorder=4,
            **LITERAL,
        )
        for point, name in zip(points, names)
    ]
    ax.add_artist(_Placer(texts, marks[:200]))
    return texts


class _Placer(Artist):
    """Moves each name to a free spot, or hides it, whenever the axes are drawn.

    Only then are the size of the axes and their limits final.
    """

    zorder = -1
    axes: Any

    def __init__(self, texts: list[Any], marks: Array) -> None:
        super().__init__()
        self.texts, self.marks = texts, marks
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        ax, unit = self.axes, renderer.points_to_pixels(1)
        marks = ax.transData.transform(self.marks)
        taken = [Bbox([mark, mark]).padded(3 * unit) for mark in marks]
        if ax.get_legend() is not None:
            taken.append(ax.get_legend().get_window_extent(renderer))
        drawn = [dots.get_offsets() for dots in ax.collections]
        drawn += [
            line.get_xydata()
            for line in ax.lines
            if line.get_transform() is ax.transData
        ]
        ink = ax.transData.transform(np.vstack(drawn))
        for text in self.texts:
            text.set_visible(True)
            half = np.divide(Text.get_window_extent(text, renderer).size, 2) + unit
            point, spots = ax.transData.transform(text.xy), []
            for gap, side in product(_GAPS, _SIDES):
                offset = side * (half + gap * unit / np.hypot(*side))
                box = Bbox([point + offset - half, point + offset + half])
                inside = ax.bbox.count_contains(box.get_points()) == 2
                # With no line, a name must be next to one mark alone.
                clear = gap > _GAPS[0] or box.padded(9 * unit).count_contains(marks) < 2
                if inside and clear and not box.count_overlaps(taken):
                    cost = box.count_contains(ink) + gap / 8
                    spots.append((cost, gap, offset, box))
            text.set_visible(bool(spots))
            if spots:
                _, gap, offset, box = min(spots, key=lambda spot: spot[0])
                text.xyann = offset / unit
                text.arrow_patch.set_visible(gap > _GAPS[0])
                taken.append(box)

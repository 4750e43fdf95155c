"""Objects as points in the plane. Each map also names and decorates the axes.

A map takes the axes, the observed objects and any others, and returns the
coordinates of the observed objects followed by those of the others.
"""

import textwrap
from itertools import product
from typing import Any

import numpy as np

from .._utils.linalg import fix_signs
from .._utils.typing import Array
from ..target import MetricTarget
from ..target._scaling import scaling_scores
from ._drawing import LITERAL, as_text

_GRID = {"color": "0.85", "linewidth": 0.6, "zorder": 0}


def scaling_coordinates(y: MetricTarget, others: Any, count: int) -> Array:
    """Return the scaling scores of `y`, then those of `others` by Gower's formula."""
    scores = fix_signs(scaling_scores(y, np.ones(len(y)), count).T).T
    if others is not None:
        excess = others.distances(y) ** 2 - (y.distances() ** 2).mean(axis=0)
        scores = np.vstack([scores, -0.5 * excess @ np.linalg.pinv(scores).T])
    return np.pad(scores, [(0, 0), (0, count - scores.shape[1])])


def scaling_map(ax: Any, y: MetricTarget, others: Any) -> Array:
    """Place any objects so that their distances are about right."""
    ax.set(xlabel="First scaling coordinate", ylabel="Second scaling coordinate")
    ax.set_aspect("equal", adjustable="datalim")
    return scaling_coordinates(y, others, 2)


def value_map(ax: Any, y: MetricTarget, others: Any) -> Array:
    """Place single numbers on their empirical distribution function."""
    ax.set(xlabel="Value", ylabel="Share of rows at or below")
    values = _stack(y, others).ravel()
    ranks = np.searchsorted(np.sort(values[: len(y)]), values, side="right")
    return np.column_stack([values, ranks / len(y)])


def plane_map(ax: Any, y: MetricTarget, others: Any) -> Array:
    """Place vectors of two numbers as they are."""
    ax.set(xlabel="First coordinate", ylabel="Second coordinate")
    return _stack(y, others)


def circle_map(ax: Any, y: MetricTarget, others: Any) -> Array:
    """Place unit vectors of two numbers on their circle."""
    angles = np.linspace(0, 2 * np.pi, 200)
    ax.plot(np.cos(angles), np.sin(angles), **_GRID)
    ax.set_aspect("equal", adjustable="datalim")
    return plane_map(ax, y, others)


def sphere_map(ax: Any, y: MetricTarget, others: Any) -> Array:
    """Use Lambert's equal-area projection about the points' centre: none is hidden."""
    x, east, up = y.data.mean(axis=0)
    longitude, latitude = np.arctan2(east, x), np.arctan2(up, np.hypot(x, east))
    frame = _unit_vectors(
        longitude + np.array([np.pi / 2, 0, 0]),
        np.array([0, latitude + np.pi / 2, latitude]),
    )

    def project(points: Array) -> Array:
        across, up, toward = frame @ points.T
        turn, radius = np.arctan2(up, across), np.sqrt(np.maximum(2 - 2 * toward, 0))
        return radius[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])

    sweep, steps = np.linspace(-np.pi, np.pi, 721), np.radians(np.arange(0, 180, 30))
    meridians = [_unit_vectors(step, sweep) for step in steps]
    parallels = [_unit_vectors(sweep, step - np.pi / 2) for step in steps[1:]]
    for line in map(project, meridians + parallels):
        line[np.hypot(*line.T) > 1.998] = np.nan  # The far pole is the whole rim.
        ax.plot(*line.T, **_GRID)
    ax.plot(2 * np.cos(sweep), 2 * np.sin(sweep), **_GRID | {"color": "0.5"})
    points = project(_stack(y, others))
    reach = min(1.15 * np.abs(points).max() or 1, 2.05)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set(xlabel="East of the centre", ylabel="North of the centre")
    return points


def ternary_map(ax: Any, y: MetricTarget, others: Any) -> Array:
    """Place compositions of three parts in a triangle, with lines every 20%."""
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    for part, share in product(range(3), np.arange(5) / 5):
        ends = share * corners[part] + (1 - share) * np.delete(corners, part, axis=0)
        ax.plot(*ends.T, **_GRID | ({} if share else {"color": "0.4"}))
    names = getattr(y.space, "names", None) or ["Part 0", "Part 1", "Part 2"]
    ax.set(xlim=(-0.08, 1.08), ylim=(-0.14, 0.95), aspect="equal")
    ax.set_axis_off()
    spots = [(-0.06, -0.05, "left"), (1.06, -0.05, "right"), (0.5, 0.91, "center")]
    for (x, height, side), name in zip(spots, as_text(list(names))):
        text = textwrap.fill(name, 18) if height < 0 else name
        va = "top" if height < 0 else "center"
        ax.text(x, height, text, ha=side, va=va, fontsize="small", **LITERAL)
    return _stack(y, others) @ corners


def _unit_vectors(longitude: Any, latitude: Any) -> Array:
    radius = np.cos(latitude)
    parts = radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)
    return np.column_stack(np.broadcast_arrays(*parts))


def _stack(y: MetricTarget, others: Any) -> Array:
    return y.data if others is None else np.concatenate([y.data, others.data])

"""From samples, histograms and densities to quantile functions on common cells."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.typing import Array
from .._utils.validation import (
    ROUNDING,
    RowError,
    check_bounds,
    clip_rounding,
    refuse_rows,
    rows_to_floats,
    stack_floats,
    to_floats,
)
from ..spaces import Wasserstein
from ._cells import Pieces, discretize, weighted_pieces

_EMPTY = "is empty: it has no reading with a positive weight. Drop it from X and y."
_INFINITE = "holds an infinite value. Replace it by NaN to treat it as missing."


def read_samples(
    samples: Any, weights: Any, space: Wasserstein
) -> tuple[Wasserstein, Array]:
    """Return the quantile functions of samples, in which NaN is a missing reading."""
    if isinstance(samples, np.ndarray) and samples.ndim == 1:
        raise ValueError(
            "Expected one sample per row, got a flat array. For a long table use "
            "MetricTarget.from_frame; put a single sample in a list."
        )
    if weights is None and isinstance(samples, np.ndarray) and samples.ndim == 2:
        values = stack_floats(samples, finite=False)
        values.sort(axis=1)
        if np.isfinite(values[:, [0, -1]]).all():
            clip_rounding(values, check_bounds("support", space.support), "support")
            return space.with_cells(None, discrete=True), values
    rows = rows_to_floats(samples)
    refuse_rows(
        np.array([row.squeeze().ndim > 1 for row in rows]),
        "has several dimensions. For point clouds use the OptimalTransport space.",
    )
    rows = [row.ravel() for row in rows]
    groups = _equal_atoms(rows) if weights is None else _weighted_atoms(rows, weights)
    _check_ends(groups, space)
    if weights is None and len(groups) == 1:
        return _within_support(space.with_cells(None, discrete=True), groups[0].low)
    return _within_support(*discretize(groups, space))


def read_histograms(
    counts: Any, edges: Any, space: Wasserstein
) -> tuple[Wasserstein, Array]:
    """Return the quantile functions of histograms, uniform within each bin."""
    masses = _read_masses(counts)
    groups = [
        weighted_pieces(row, mass, grid[:-1], grid[1:])
        for row, (mass, grid) in enumerate(
            zip(masses, _read_grids(edges, masses, "edges", 1))
        )
    ]
    _check_ends(groups, space)
    return _within_support(*discretize(groups, space))


def read_densities(
    values: Any, grid: Any, space: Wasserstein
) -> tuple[Wasserstein, Array]:
    """Return the quantile functions of densities, linear between grid points."""
    heights = _read_masses(values)
    counts, edges = [], []
    for height, points in zip(heights, _read_grids(grid, heights, "grid", 0)):
        steps = np.arange(len(points))
        fine = np.linspace(0, steps[-1], steps[-1] * max(1, 256 // len(points)) + 1)
        height, points = np.interp(fine, steps, height), np.interp(fine, steps, points)
        counts.append(np.diff(points) * (height[:-1] + height[1:]))
        edges.append(points)
    return read_histograms(counts, edges, space)


def read_long_table(frame: Any, by: Any, value: Any) -> tuple[list[Array], pd.Index]:
    """Return the readings of each group of a pandas or polars table, and its label."""
    keys = by if isinstance(by, list) else [by]
    if not isinstance(frame, pd.DataFrame):
        names = [name for name in (*keys, value) if name in frame.columns]
        frame = pd.DataFrame({name: frame[name].to_numpy() for name in names})
    for name in (*keys, value):
        if name not in frame.columns and name not in frame.index.names:
            raise ValueError(f"The table has no column {name!r}.")
    groups = frame.groupby(by, observed=True)
    codes = groups.ngroup()
    if codes.isna().any():
        raise ValueError(
            f"Row {frame.index[codes.isna()].tolist()[0]!r} of the table has no "
            f"{by!r}. Fill it in or drop the row."
        )
    sizes = groups.size()
    readings = frame[value].to_numpy()[np.argsort(codes.to_numpy(), kind="stable")]
    return np.split(readings, np.cumsum(sizes.to_numpy())[:-1]), sizes.index


def _equal_atoms(rows: list[Array]) -> list[Pieces]:
    rows = [row[row == row] for row in rows]
    sizes = np.array([len(row) for row in rows])
    refuse_rows(sizes == 0, _EMPTY)
    groups = []
    for size, members in pd.Series(sizes).groupby(sizes).indices.items():
        values = np.sort([rows[i] for i in members], axis=1)
        groups.append(Pieces(members, np.arange(size + 1) / size, values, values))
    return groups


def _weighted_atoms(rows: list[Array], weights: Any) -> list[Pieces]:
    if len(weights) != len(rows):
        raise ValueError(
            f"There are weights for {len(weights)} of {len(rows)} samples."
        )
    groups = []
    for row, (values, masses) in enumerate(zip(rows, rows_to_floats(weights))):
        if masses.size != values.size:
            raise RowError(
                row, f"has {values.size} readings but {masses.size} weights."
            )
        order = np.argsort(values)[: np.count_nonzero(values == values)]
        masses = masses.ravel()[order]
        if not (np.isfinite(masses) & (masses >= 0)).all():
            raise RowError(row, "has a negative, NaN or infinite weight. Correct it.")
        if not masses.any():
            raise RowError(row, _EMPTY)
        groups.append(weighted_pieces(row, masses, values[order]))
    return groups


def _read_masses(counts: Any) -> list[Array]:
    masses = rows_to_floats(counts)
    for row, mass in enumerate(masses):
        if mass.ndim != 1:
            raise RowError(row, "is not a 1-D array. Put a single row in a list.")
        if not np.isfinite(mass).all():
            raise RowError(row, "holds NaN or infinity. Use 0 where there is no mass.")
        if mass.min(initial=0) < -ROUNDING * mass.max(initial=0):
            raise RowError(row, "has a negative count or density. Correct it.")
        if not mass.any():
            raise RowError(row, "has no mass at all. Drop it from X and y.")
    return [np.maximum(mass, 0) for mass in masses]


def _read_grids(grid: Any, masses: list[Array], name: str, extra: int) -> list[Array]:
    """Return each row's grid, from one grid for all rows or one each."""
    grid = list(np.asarray(grid) if hasattr(grid, "columns") else grid)
    grids = (
        rows_to_floats(grid) if np.ndim(grid[0]) else [to_floats(grid)] * len(masses)
    )
    if len(grids) != len(masses):
        raise ValueError(f"{name} has {len(grids)} rows, not {len(masses)}.")
    for row, (points, mass) in enumerate(zip(grids, masses)):
        if points.shape != (len(mass) + extra,):
            raise RowError(
                row, f"needs {len(mass) + extra} points in `{name}`, got {points.size}."
            )
        if not np.isfinite(points).all():
            raise RowError(
                row,
                f"has an infinite or NaN point in `{name}`. Close an open bin at a "
                "finite value, such as the largest that is plausible.",
            )
        if (np.diff(points) <= 0).any():
            raise RowError(
                row, f"has points in `{name}` that do not increase. Sort them."
            )
    return grids


def _check_ends(groups: list[Pieces], space: Wasserstein) -> None:
    """Check the extremes now, since averaging over cells would hide them."""
    ends = np.empty((sum(len(group.rows) for group in groups), 2))
    for rows, _, low, high in groups:
        ends[rows, 0], ends[rows, 1] = low[:, 0], high[:, -1]
    refuse_rows(np.isinf(ends), _INFINITE)
    clip_rounding(ends, check_bounds("support", space.support), "support")


def _within_support(space: Wasserstein, values: Array) -> tuple[Wasserstein, Array]:
    if not space.discrete:
        np.maximum.accumulate(values, axis=1, out=values)
    return space, np.clip(values, *check_bounds("support", space.support), out=values)

"""What the spaces of curves share: reading curves onto common time points."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import RowError, refuse_rows, stack_floats, to_floats
from ._base import MetricSpace

_MAX_POINTS = 2000
_EMPTY = "is empty: it has no reading. Drop it from X and y."
_INFINITE = "holds an infinite value or time. Replace it by NaN to treat it as a gap."


class CurveSpace(MetricSpace):
    """Curves, held as their values at common time points."""

    grid: Array | None = None
    _times: Array | None = None

    def times(self, n_points: int) -> Array:
        """Return the time of each of the `n_points` stored values."""
        known = self._times if self.grid is None else self.grid
        fits = known is not None and len(known) == n_points
        return np.array(known if fits else range(n_points), dtype=float)

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Return the space with the curves' common times, and their values there."""
        if isinstance(data, np.ndarray) or not _have_times(data, self.grid):
            values = self._read_values(data)
            timed = self._times is not None and len(self._times) == values.shape[1]
            return self._at(self._times if timed else None), values
        curves = [_read_curve(row, curve) for row, curve in enumerate(data)]
        times = self.grid
        if times is None:
            times = self._common_times([own for own, _ in curves])
        refuse_rows(
            np.array([own[0] > times[-1] or own[-1] < times[0] for own, _ in curves]),
            f"has no time within the grid, {times[0]:g} to {times[-1]:g}. Give both in "
            "the same unit.",
        )
        return self._at(times), np.array([_resample(times, *c) for c in curves])

    def prepare_table(self, values: Array, columns: Any) -> tuple[Self, Array]:
        """Without a grid, take the times from columns that are numbers or dates."""
        try:
            times = as_times(columns)
        except TypeError, ValueError:
            return self.prepare(values)
        positions = isinstance(columns, pd.RangeIndex) and columns.step == 1
        if self.grid is not None or positions or not columns.is_unique:
            return self.prepare(values)
        return self._at(np.sort(times)).prepare(values[:, np.argsort(times)])

    def validate(self, data: Any) -> Array:
        """Stack the values of curves at common times, with their gaps filled."""
        return self.prepare(data)[1]

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Interpolate all stacks at common times."""
        grids = [space.times(stack.shape[1]) for space, stack in parts]
        if all(np.array_equal(grid, grids[0]) for grid in grids):
            return self, [stack for _, stack in parts]
        if any(space._times is None for space, _ in parts):
            raise ValueError(
                "The targets' curves are at different points, and some have no times. "
                "Give those as (times, values), or build one target and split it."
            )
        times = self._common_times(grids)
        return self._at(times), [
            np.array([np.interp(times, grid, values) for values in stack])
            for grid, (_, stack) in zip(grids, parts)
        ]

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the values, named by their times."""
        return data, self.times(data.shape[1])

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        fitted = self.project(features, targets.shape[1:])
        errors = self.embed(fitted - targets)
        return squared_norms(errors), 2 * errors

    def _at(self, times: Array | None) -> Self:
        space = copy.copy(self)
        space._times = times
        return space

    def _common_times(self, grids: list[Array]) -> Array:
        """Return every time, or an even selection if they are very many."""
        times = np.unique(np.concatenate(grids))
        count = min(len(times), max(_MAX_POINTS, 2 * max(map(len, grids))))
        return times[np.linspace(0, len(times) - 1, count).round().astype(int)]

    def _read_values(self, data: Any) -> Array:
        values = stack_floats(data, ndim=1, finite=False)
        if self.grid is not None and len(self.grid) != values.shape[1]:
            raise ValueError(
                f"The grid has {len(self.grid)} points, but each curve has "
                f"{values.shape[1]}. Give curves on other points as (times, values)."
            )
        rows = np.flatnonzero(~np.isfinite(values).all(axis=1))
        times = self.times(values.shape[1])
        for row in rows.tolist():
            _check_readings(row, values[row])
            values[row] = _resample(times, times, values[row])
        return values


def as_times(times: Any) -> Array:
    """Copy times into floats. Dates count days since 1970, and durations days."""
    if np.ndim(times) != 1:
        raise ValueError("times must be one-dimensional")
    if np.asarray(times).dtype.kind not in "iuf":
        times = pd.Index(list(times))
        if times.inferred_type in ("date", "datetime", "datetime64"):
            times = pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
        if times.dtype.kind == "m":
            times = times / pd.Timedelta(days=1)
    return to_floats(times)


def _have_times(curves: Sequence[Any], grid: Array | None) -> bool:
    """Tell curves with times from rows of values, such as the rows of a table."""
    first = curves[0]
    if isinstance(first, pd.Series) and all(
        isinstance(curve, pd.Series) and curve.index.equals(first.index)
        for curve in curves
    ):
        counts = grid is not None and first.index.equals(pd.RangeIndex(len(grid)))
        return not (counts or first.index.inferred_type == "string")
    return any(
        isinstance(curve, pd.Series | pd.DataFrame | Mapping) or _is_pair(curve)
        for curve in curves
    )


def _is_pair(curve: Any) -> bool:
    return isinstance(curve, tuple | list) and len(curve) == 2 and np.ndim(curve[0]) > 0


def _read_curve(row: int, curve: Any) -> tuple[Array, Array]:
    """Return increasing times and their values, averaged where a time repeats."""
    if isinstance(curve, pd.DataFrame):
        curve = [column for _, column in curve.items()]
    elif isinstance(curve, pd.Series):
        curve = curve.index, curve
    elif isinstance(curve, Mapping):
        curve = list(curve), list(curve.values())
    try:
        times, values = curve
        times, values = as_times(times), to_floats(values)
        if times.shape != values.shape:
            raise ValueError(f"{times.size} times for {values.size} values")
    except (TypeError, ValueError) as error:
        raise RowError(
            row, f"cannot be read as (times, values), one number for each: {error}."
        ) from None
    timed = ~np.isnan(times)
    times, values = times[timed], values[timed]
    _check_readings(row, values)
    if np.isinf(times).any():
        raise RowError(row, _INFINITE)
    if (times[1:] > times[:-1]).all():
        return times, values
    means = pd.Series(values).groupby(times).mean()
    return means.index.to_numpy(), means.to_numpy()


def _check_readings(row: int, values: Array) -> None:
    if np.isinf(values).any():
        raise RowError(row, _INFINITE)
    if np.isnan(values).all():
        raise RowError(row, _EMPTY)


def _resample(times: Array, own: Array, values: Array) -> Array:
    """Join the readings by lines, and hold the first and last beyond the ends."""
    seen = ~np.isnan(values)
    return np.interp(times, own[seen], values[seen])

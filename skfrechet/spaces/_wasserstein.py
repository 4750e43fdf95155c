"""Distributions on the line, held as quantile functions."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.optimize import isotonic_regression

from .._utils.blocks import row_blocks
from .._utils.linalg import scipy_distances
from .._utils.typing import Array
from .._utils.validation import (
    ROUNDING,
    check_bounds,
    check_positive,
    clip_rounding,
    refuse_rows,
    stack_floats,
)
from ._base import MetricSpace


class Wasserstein(MetricSpace):
    r"""Distributions on the line, under the Wasserstein distance.

    .. math:: W_p(a, b) = \Big(\int_0^1 |Q_a(t) - Q_b(t)|^p \, dt\Big)^{1/p}

    An object is its quantile function :math:`Q`, one value for each cell of
    [0, 1]. The constructors of :class:`~skfrechet.MetricTarget` choose the cells;
    otherwise they are equal. For every `p`, a prediction is the weighted mean of
    quantile functions, projected onto those that increase within the support.

    Parameters
    ----------
    p : float, default=2
        The order, at least 1. Only ``p=2`` is Hilbertian.
    support : (float or None, float or None), optional
        Bounds on the data and on the predictions.

    Examples
    --------
    >>> Wasserstein(p=1).distance([0, 1], [1, 4])
    2.0
    """

    _edges: Array | None = None
    _levels: Array | None = None
    discrete = False
    """Whether the quantile functions are steps, as those of samples are."""

    def __init__(self, p: float = 2, support: Any = None) -> None:
        check_positive("p", p)
        if p < 1:
            raise ValueError(f"p must be at least 1, got {p!r}.")
        self.p = p
        self.support = support if support is None else check_bounds("support", support)

    def with_cells(
        self, edges: Array | None, levels: Array | None = None, discrete: bool = False
    ) -> Self:
        """Return this space on the cells between `edges`, with values at `levels`."""
        space = copy.copy(self)
        space._edges, space._levels, space.discrete = edges, levels, discrete
        return space

    def edges(self, n_cells: int) -> Array:
        """Return the edges of the cells, from 0 to 1."""
        return np.arange(n_cells + 1) / n_cells if self._edges is None else self._edges

    def levels(self, n_cells: int) -> Array:
        """Return the probability level of each stored quantile."""
        edges = self.edges(n_cells)
        return (edges[:-1] + edges[1:]) / 2 if self._levels is None else self._levels

    def validate(self, data: Any) -> Array:
        """Stack quantile functions, which must increase within the support."""
        values = stack_floats(data, ndim=1)
        if len(self._widths(values)) != values.shape[1]:
            raise ValueError(
                f"There are {len(self._widths(values))} levels, but "
                f"{values.shape[1]} quantiles in each row."
            )
        rows = _decreasing_rows(values)
        mended = np.maximum.accumulate(values[rows], axis=1)
        fall = np.zeros(len(values))
        slack = ROUNDING * np.abs(mended).max(axis=1)
        fall[rows] = (mended - values[rows]).max(axis=1) - slack
        refuse_rows(
            fall > 0,
            "has decreasing quantiles. For raw samples use MetricTarget.from_samples.",
        )
        values[rows] = mended
        clip_rounding(values, check_bounds("support", self.support), "support")
        return values

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Split the cells of all stacks at each other's edges, which loses nothing."""
        grids = [space.edges(stack.shape[1]) for space, stack in parts]
        if all(np.array_equal(grid, grids[0]) for grid in grids):
            return super().align(parts)
        edges = np.unique(np.concatenate(grids))
        return self.with_cells(edges, discrete=True), [
            stack[:, np.searchsorted(grid, edges[:-1], side="right") - 1]
            for grid, (_, stack) in zip(grids, parts)
        ]

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the quantiles, named by their levels."""
        return data, self.levels(data.shape[1])

    @property
    def hilbertian(self) -> bool:
        """Whether ``p == 2``."""
        return self.p == 2

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if self.hilbertian:
            return super().pairwise(a, b)
        scale = self._widths(a) ** (1 / self.p)
        other = b if b is None else b * scale
        return scipy_distances(a * scale, other, "minkowski", p=self.p)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        gaps = np.abs(a - b)
        gaps **= self.p
        return (gaps @ self._widths(a)) ** (1 / self.p)

    def embed(self, data: Array) -> Array:
        """Return features whose distances are W2."""
        return data * np.sqrt(self._widths(data))

    def unflatten(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Return features in the units of the quantiles."""
        return features / np.sqrt(self._widths(features))

    def project(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Pool adjacent violators, then clip to the support."""
        return self._project(features)[0]

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        values, rows, starts = self._project(features)
        distances = self.paired(values, targets)
        errors = values - targets
        if self.p != 2:
            scale = np.where(distances > 0, distances, 1)[:, None]
            errors = np.sign(errors) * scale * np.abs(errors / scale) ** (self.p - 1)
        if self.support is not None:
            errors[(values <= self.support[0]) | (values >= self.support[1])] = 0
        if len(rows):
            errors[rows] = _pool(errors[rows], self._widths(values), starts)
        return distances**2, 2 * self.embed(errors)

    def _widths(self, data: Array) -> Array:
        return np.diff(self.edges(data.shape[1]))

    def _project(self, features: Array) -> tuple[Array, Array, Array]:
        """Return the projection, the rows that were pooled and the pools' starts."""
        values, widths = self.unflatten(features), self._widths(features)
        starts = rows = _decreasing_rows(values)
        if len(rows):
            starts = _pool_starts(values[rows], widths)
            pooled = _pool(values[rows], widths, starts)
            values[rows] = np.maximum.accumulate(pooled, axis=1)
        if self.support is not None:
            np.clip(values, *self.support, out=values)
        return values, rows, starts


def _decreasing_rows(values: Array) -> Array:
    falls = [
        (values[block, 1:] < values[block, :-1]).any(axis=1)
        for block in row_blocks(*values.shape)
    ]
    return np.flatnonzero(np.concatenate(falls))


def _pool_starts(values: Array, widths: Array) -> Array:
    """Find the flat runs of each row's isotonic fit, as positions in ``ravel()``.

    Each row is lifted above the one before, so that one call serves them all.
    """
    lifted = values - values.min(axis=1, keepdims=True)
    lifted /= lifted.max(axis=1, keepdims=True)
    lifted += 2 * np.arange(len(values))[:, None]
    weights = np.tile(widths, len(values))
    return isotonic_regression(lifted.ravel(), weights=weights).blocks[:-1]


def _pool(values: Array, widths: Array, starts: Array) -> Array:
    """Replace each run by its weighted mean."""
    totals = np.add.reduceat((values * widths).ravel(), starts)
    means = totals / np.add.reduceat(np.tile(widths, len(values)), starts)
    return np.repeat(means, np.diff(starts, append=values.size)).reshape(values.shape)

"""Curves under the L2 distance."""

from typing import Any, Self

import numpy as np

from .._utils.typing import Array
from .._utils.validation import check_bounds, clip_rounding
from ._series import CurveSpace, as_times


class Curves(CurveSpace):
    r"""Curves, under the L2 distance by the trapezoid rule.

    .. math:: d(f, g) = \Big(\int (f(t) - g(t))^2 \, dt\Big)^{1/2}

    Give rows of values, or each curve with its own times: a ``(times, values)``
    pair, a Series, a dict or a table of two columns. NaN is a gap. Readings are
    joined by lines, and the first and last are held beyond a curve's ends.
    A prediction is the weighted mean curve, clipped to the bounds.

    Parameters
    ----------
    grid : array-like, optional
        The increasing times at which curves are held. By default the curves' own
        times, or 0, 1, 2, ... if they have none. Dates and durations count in days.
    bounds : (float or None, float or None), optional
        Bounds on the data and on the predictions.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> y = MetricTarget([([0, 4], [0, 8]), ([0, 1, 4], [2, 0, 2])], Curves())
    >>> y.to_frame()
       0.0  1.0  4.0
    0  0.0  2.0  8.0
    1  2.0  0.0  2.0
    >>> y.frechet_mean()
    array([1., 1., 5.])
    """

    def __init__(self, grid: Any = None, bounds: Any = None) -> None:
        if grid is not None:
            grid = as_times(grid)
            if not (len(grid) and np.isfinite(grid).all() and all(np.diff(grid) > 0)):
                raise ValueError("grid must hold finite, strictly increasing times.")
        self.grid = grid
        self.bounds = bounds if bounds is None else check_bounds("bounds", bounds)

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Read the curves, which must lie within the bounds."""
        space, values = super().prepare(data)
        clip_rounding(values, check_bounds("bounds", self.bounds), "bounds")
        return space, values

    def embed(self, data: Array) -> Array:
        """Scale each value by the root of its weight in the trapezoid rule."""
        return data * self._root_weights(data.shape[1])

    def unflatten(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Return features in the units of the curves."""
        return features / self._root_weights(features.shape[1])

    def project(self, features: Array, shape: tuple[int, ...] = ()) -> Array:
        """Return the curves, clipped to the bounds."""
        values = self.unflatten(features)
        return values if self.bounds is None else values.clip(*self.bounds)

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        loss, gradient = super().projection_loss(features, targets)
        if self.bounds is not None:
            gradient[self.project(features) != self.unflatten(features)] = 0
        return loss, gradient

    def _root_weights(self, n_points: int) -> Array:
        if n_points == 1:
            return np.ones(1)
        return np.sqrt(np.convolve(np.diff(self.times(n_points)), [0.5, 0.5]))

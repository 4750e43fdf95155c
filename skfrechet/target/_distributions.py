"""The methods of a target that concern distributions on the line."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._utils.typing import Array
from .._utils.validation import check_positive, to_floats
from ..spaces import Wasserstein
from . import _evaluation
from ._labels import as_labels, find_labels, naming_rows, split_labels
from ._pool import Pool
from ._reading import read_densities, read_histograms, read_long_table, read_samples


class DistributionMethods:
    """Ways into and out of the Wasserstein space, for `MetricTarget`."""

    _view: Any
    _pool: Pool
    _rows: Array

    @classmethod
    def from_samples(
        cls,
        samples: Any,
        *,
        p: float = 2,
        support: Any = None,
        weights: Any = None,
        labels: Any = None,
    ) -> Self:
        """Build a target of distributions from one sample per row.

        Samples of equal size give exact distances. Unequal ones are averaged on
        common cells, which keeps each distance within 0.5% of the median distance.

        Parameters
        ----------
        samples : 2-D array-like, sequence of arrays, DataFrame, Series or dict
            Readings in any order and number. NaN is a missing reading.
        p : float, default=2
            The order of the Wasserstein distance.
        support : (float or None, float or None), optional
            Bounds on the data and on the predictions.
        weights : same form as `samples`, optional
            The weight of each reading.
        labels : array-like, optional
            The rows' names. By default, the index or the keys of `samples`.

        Returns
        -------
        MetricTarget
        """
        samples, own = split_labels(samples)
        if weights is not None:
            weights, keys = split_labels(weights)
            if own is not None and keys is not None and not own.equals(keys):
                weights = [weights[row] for row in find_labels(keys, own)]
        labels = own if labels is None else labels
        return cls._read(
            read_samples, samples, weights, Wasserstein(p, support), labels
        )

    @classmethod
    def from_quantiles(
        cls,
        values: Any,
        *,
        levels: Any = None,
        p: float = 2,
        support: Any = None,
        labels: Any = None,
    ) -> Self:
        """Build a target of distributions from their quantiles.

        Parameters
        ----------
        values : array-like of shape (n, m)
            Non-decreasing quantiles, one row per distribution.
        levels : array-like of shape (m,), optional
            Their increasing probability levels. Distances then use the trapezoid
            rule, with the outer quantiles held out to levels 0 and 1. By default
            they are a DataFrame's columns, if those are probabilities; otherwise
            the quantiles stand for m equal cells.
        p, support, labels
            As in :meth:`from_samples`.

        Returns
        -------
        MetricTarget
        """
        space = Wasserstein(p, support)
        columns = np.asarray(getattr(values, "columns", [0]))
        if (
            levels is None
            and columns.dtype.kind == "f"
            and (abs(columns - 0.5) <= 0.5).all()
        ):
            levels = columns
        if levels is not None:
            levels = to_floats(levels)
            ordered = levels.ndim == 1 and levels.size and (np.diff(levels) > 0).all()
            if not (ordered and levels[0] >= 0 and levels[-1] <= 1):
                raise ValueError(
                    "levels must increase strictly within [0, 1]. Divide "
                    "percentages by 100."
                )
            space = space.with_cells(
                np.r_[0, (levels[:-1] + levels[1:]) / 2, 1], levels
            )
        return cls._read(
            lambda rows, _, s: s.prepare(rows), values, None, space, labels
        )

    @classmethod
    def from_histograms(
        cls,
        counts: Any,
        edges: Any,
        *,
        p: float = 2,
        support: Any = None,
        labels: Any = None,
    ) -> Self:
        """Build a target of distributions from histograms.

        Parameters
        ----------
        counts : array-like of shape (n, k), or sequence of arrays
            The count or share in each bin, spread evenly over it. Rows need not
            sum to 1.
        edges : array-like of shape (k + 1,), or one array per row
            Finite, increasing edges. Bins may be unequal.
        p, support, labels
            As in :meth:`from_samples`.

        Returns
        -------
        MetricTarget
        """
        return cls._read(
            read_histograms, counts, edges, Wasserstein(p, support), labels
        )

    @classmethod
    def from_densities(
        cls,
        values: Any,
        grid: Any,
        *,
        p: float = 2,
        support: Any = None,
        labels: Any = None,
    ) -> Self:
        """Build a target of distributions from densities on a grid.

        Parameters
        ----------
        values : array-like of shape (n, k), or sequence of arrays
            Densities, linear between grid points and zero outside. They need not
            integrate to 1.
        grid : array-like of shape (k,), or one array per row
            Increasing points.
        p, support, labels
            As in :meth:`from_samples`.

        Returns
        -------
        MetricTarget
        """
        return cls._read(read_densities, values, grid, Wasserstein(p, support), labels)

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        *,
        by: Any,
        value: Any,
        index: Any = None,
        p: float = 2,
        support: Any = None,
        labels: Any = None,
    ) -> Self:
        """Build a target of distributions from a table with one reading per row.

        Parameters
        ----------
        frame : pandas or polars DataFrame
            The long table.
        by : str or list of str
            The columns that say which distribution a reading belongs to.
        value : str
            The column of readings.
        index : array-like, optional
            The groups to keep and their order, usually ``X.index``. By default all
            groups, sorted.
        p, support, labels
            As in :meth:`from_samples`. The labels default to the groups.

        Returns
        -------
        MetricTarget
        """
        samples, groups = read_long_table(frame, by, value)
        if index is not None:
            rows = find_labels(groups, as_labels(index))
            samples, groups = [samples[row] for row in rows], groups[rows]
        labels = groups if labels is None else labels
        return cls.from_samples(samples, p=p, support=support, labels=labels)

    def quantile(self, levels: Any) -> Array:
        """Return each distribution's quantiles.

        Parameters
        ----------
        levels : float or array-like of shape (k,)
            Probabilities in [0, 1].

        Returns
        -------
        ndarray of shape (n,) or (n, k)
            Samples have step functions, as in NumPy's ``"inverted_cdf"``. Other
            quantile functions are linear between their levels. Where unequal samples
            were averaged on common cells, a quantile is its cell's mean.
        """
        levels = to_floats(levels)
        if ((levels < 0) | (levels > 1)).any():
            raise ValueError("levels must be in [0, 1]. Divide percentages by 100.")
        return self._evaluate(_evaluation.quantiles, levels)

    def cdf(self, points: Any) -> Array:
        """Return each distribution's probability of a value at or below the points.

        Parameters
        ----------
        points : float or array-like of shape (k,)

        Returns
        -------
        ndarray of shape (n,) or (n, k)
        """
        return self._evaluate(_evaluation.cdf, points)

    def density(self, points: Any, *, bandwidth: float | None = None) -> Array:
        """Return each distribution's density.

        Parameters
        ----------
        points : float or array-like of shape (k,)
        bandwidth : float, optional
            The standard deviation of a Gaussian kernel, reflected at the support.
            By default samples get Silverman's rule and others are not smoothed.

        Returns
        -------
        ndarray of shape (n,) or (n, k)
        """
        check_positive("bandwidth", bandwidth, None)
        return self._evaluate(_evaluation.density, points, bandwidth)

    @classmethod
    def _read(
        cls,
        reader: Callable[..., Any],
        rows: Any,
        extra: Any,
        space: Wasserstein,
        labels: Any,
    ) -> Self:
        rows, labels = split_labels(rows, labels)
        with naming_rows(labels):
            pool = Pool(*reader(rows, extra, space))
        return cls._view(pool, pool.ids, labels)

    def _evaluate(self, function: Callable[..., Array], at: Any, *args: Any) -> Array:
        space, at = self._pool.space, to_floats(at)
        if not isinstance(space, Wasserstein):
            raise TypeError(f"This needs distributions on the line, not {space!r}.")
        if np.isnan(at).any():
            raise ValueError("The points or levels hold NaN.")
        values = function(space, self._pool.take(self._rows), at.ravel(), *args)
        return values.reshape(len(self._rows), *at.shape)

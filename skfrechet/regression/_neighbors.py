"""The Fréchet mean of the nearest rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from scipy.spatial import KDTree

from .._utils.blocks import BLAS_ENTRIES, row_blocks
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from .._utils.whitening import standardize
from ..target import MetricTarget
from ..target._averaging import Averager
from ._base import FrechetRegressor
from ._ordering import rank_rows

_TIE = 1e-7  # Distances that differ by less than this share are equal.


class FrechetNeighbors(FrechetRegressor):
    """Predicts the Fréchet mean of the nearest rows' objects.

    A row of weight 2 counts as two neighbours. Rows that tie for the last places
    share them, so their order does not matter.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : {"uniform", "distance"}, default="uniform"
        Whether neighbours count equally, or by the inverse of their distance.
    p : float, default=2
        The order of the Minkowski distance between predictors, at least 1.
    standardize : bool, default=True
        Whether each predictor is measured in its standard deviations. ``False``
        keeps the units of `X`, as scikit-learn's neighbours do.
    n_jobs : int, optional
        The number of threads that search.

    Attributes
    ----------
    scale_ : ndarray of shape (p,)
        What each predictor is divided by; infinite where it is constant and
        standardised.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> y = MetricTarget.from_samples([[0, 2], [2, 6], [9, 9]])
    >>> FrechetNeighbors(2).fit([[0], [1], [5]], y).predict([[0.2]]).data.round(6)
    array([[1., 4.]])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        p: float = 2,
        standardize: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.p = p
        self.standardize = standardize
        self.n_jobs = n_jobs

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        self._check_parameters(weights.sum())
        order = np.argsort(rank_rows(X, y))  # So that tied medoids are chosen alike.
        X, y, weights = X[order], y[order], weights[order]
        self._mean, scale = standardize(X, weights)
        self.scale_ = np.where(scale > 0, scale, np.inf)
        if not self.standardize:
            self.scale_ = np.ones_like(scale)
        sites, site_of = np.unique(X, axis=0, return_inverse=True)
        site_of = site_of.ravel()
        self._tree = KDTree((sites - self._mean) / self.scale_)
        self._counts = np.bincount(site_of, weights)
        shares = weights / self._counts[site_of]
        self._averager = Averager(
            y, sparse.csr_array((shares, (site_of, np.arange(len(y)))))
        )

    def _check_parameters(self, n_rows: float) -> None:
        check_positive("n_neighbors", self.n_neighbors, integer=True)
        check_option("weights", self.weights, ["uniform", "distance"])
        check_option("standardize", self.standardize, [True, False])
        check_positive("p", self.p)
        if self.p < 1:
            raise ValueError(f"p must be at least 1, got {self.p!r}.")
        if self.n_neighbors > n_rows * (1 + _TIE):
            raise ValueError(
                f"n_neighbors={self.n_neighbors} is more than n_samples = {n_rows:g}. "
                "Lower it or add rows."
            )

    def _weights(self, X: Array) -> Iterator[Any]:
        points = (X - self._mean) / self.scale_
        points = points.clip(-1e30, 1e30)  # Or powers overflow.
        return self._search(points, self.n_neighbors + 1)

    def _search(self, points: Array, depth: int) -> Iterator[Any]:
        """Yield weights on the distinct rows of X, looking at least `depth` deep."""
        depth = min(depth, self._tree.n)
        for rows in row_blocks(len(points), depth, BLAS_ENTRIES):
            distances, sites = self._tree.query(
                points[rows],
                range(1, depth + 1),
                p=self.p,
                workers=effective_n_jobs(self.n_jobs),
            )
            taken = _places(distances, self._counts[sites], self.n_neighbors)
            if depth < self._tree.n and taken[:, -1].any():
                yield from self._search(points[rows], 2 * depth)
                continue
            if self.weights == "distance":
                taken *= np.divide(
                    distances[:, :1],
                    distances,
                    out=np.ones_like(distances),
                    where=distances > 0,
                )
            taken /= taken.sum(axis=1, keepdims=True)
            yield sparse.csr_array(
                (taken.ravel(), sites.ravel(), np.arange(len(sites) + 1) * depth),
                shape=(len(sites), self._tree.n),
            )


def _places(distances: Array, counts: Array, n_places: int) -> Array:
    """Share `n_places` among sites in order of distance. Shapes: (k, depth)."""
    filled = np.cumsum(counts, axis=1) >= n_places * (1 - _TIE)
    filled[:, -1] = True
    radius = np.take_along_axis(distances, filled.argmax(axis=1)[:, None], axis=1)
    inside = counts * (distances < radius * (1 - _TIE))
    edge = counts * (distances <= radius * (1 + _TIE)) - inside
    left = n_places - inside.sum(axis=1, keepdims=True)
    return inside + edge * left / edge.sum(axis=1, keepdims=True)

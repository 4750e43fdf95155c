"""Inverse regression: moments of X within slices of each column of a kernel."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .._utils.blocks import BLAS_ENTRIES, row_blocks
from .._utils.typing import Array
from .._utils.validation import check_positive
from ..target._scaling import distance_rows
from ._base import Sample
from ._ensemble import KernelEnsemble, check_ensemble_size

_TIE = 1e-9  # Distances that differ by less than this share are equal.


class SlicedEnsemble(KernelEnsemble):
    """Sums a matrix over the slices of every column of the kernel.

    Every kernel that falls with distance gives the same slices, so none is needed.
    """

    def __init__(
        self, n_components: Any = 1, *, n_slices: Any = "auto", bandwidth: Any = "auto"
    ) -> None:
        self.n_components = n_components
        self.n_slices = n_slices
        self.bandwidth = bandwidth

    def _slices(
        self, sample: Sample, automatic: int
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Yield one slice of each of k columns at a time.

        That is the columns' weights (k,), the whitened rows in the slice (k, size, p)
        and those rows' weights in it (k, size).
        """
        check_positive("n_slices", self.n_slices, "auto", integer=True)
        weights, total = sample.weights, sample.weights.sum()
        n_rows = int(total * (1 + 1e-12))
        if self.n_slices != "auto" and not 2 <= self.n_slices <= n_rows // 2:
            raise ValueError(
                f"n_slices must be from 2 to half of n_samples = {n_rows}, got "
                f"{self.n_slices}."
            )
        count = automatic if self.n_slices == "auto" else self.n_slices
        self.n_slices_ = count = min(count, n_rows // 2)
        edges = np.append(np.arange(count) * (n_rows // count), total)
        width = max(len(weights), sample.rank) * sample.rank
        for at, distances in distance_rows(sample.y):
            for block in row_blocks(len(distances), width, BLAS_ENTRIES):
                for rows, mass in slice_members(distances[block], weights, edges):
                    yield weights[at][block], sample.whitened.take(rows, axis=0), mass


def slice_members(
    distances: Array, weights: Array, edges: Array
) -> Iterator[tuple[Array, Array]]:
    """Cut each row of `distances`, far to near, where its weight sums to `edges`.

    Yields each slice's members and their weights in it. Tied members that straddle an
    edge are all split in the same proportion, so their order does not matter.
    """
    order = np.argsort(-distances, axis=1)
    mass = weights[order]
    starts, ends = _tied_spans(np.take_along_axis(distances, order, axis=1), mass)
    density = np.divide(mass, ends - starts, where=ends > starts, out=mass)
    row_starts = len(weights) * np.arange(len(distances))
    for low, high in pairwise(edges):
        first = np.count_nonzero(ends <= low, axis=1)
        size = (np.count_nonzero(starts < high, axis=1) - first).max()
        first = np.minimum(first, len(weights) - size)
        window = (row_starts + first)[:, None] + np.arange(size)
        overlap = ends.take(window).clip(low, high)
        overlap -= starts.take(window).clip(low, high)
        yield order.take(window), overlap * density.take(window)


def _tied_spans(values: Array, mass: Array) -> tuple[Array, Array]:
    """Return the summed mass before and after the run of ties that holds each value."""
    tied = values[:, 1:] >= values[:, :-1] * (1 - _TIE)
    ends, starts = mass.cumsum(axis=1), np.zeros_like(mass)
    starts[:, 1:] = np.where(tied, 0, ends[:, :-1])
    ends[:, :-1][tied] = np.inf
    return (
        np.maximum.accumulate(starts, axis=1),
        np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1].copy(),
    )


class FrechetSIR(SlicedEnsemble):
    """Sliced inverse regression for objects (Zhang, Xue and Li).

    The rows are sliced by their distance to each response in turn. The directions are
    those in which the slices' means of `X` differ most. It finds several indices,
    but none whose link is symmetric.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The number of directions. ``"auto"`` adds one while the prediction improves,
        up to five: see :ref:`automatic-dimension`.
    n_slices : int or "auto", default="auto"
        ``"auto"`` is n / 2p, held between 8 and 20.
    bandwidth : "auto" or float, default="auto"
        Of the predictions, in standard deviations of each index.

    Attributes
    ----------
    n_components_, n_slices_ : int
        The numbers of directions and of slices used.
    components_, coef_, standardized_coef_, bandwidth_, shrinkage_
        As in :class:`SAOLS`.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> X = np.random.default_rng(0).standard_normal((300, 4))
    >>> y = MetricTarget.from_quantiles(X[:, :1] + np.exp(X[:, 1:2] / 2) * [-2, 0, 2])
    >>> FrechetSIR(n_components="auto").fit(X, y).n_components_
    2
    """

    def _candidate(self, sample: Sample) -> Array:
        check_ensemble_size(sample, second_moments=False)
        automatic = min(max(round(sample.weights.sum() / (2 * sample.rank)), 8), 20)
        candidate = np.zeros((sample.rank, sample.rank))
        for weights, rows, mass in self._slices(sample, automatic):
            sums = (mass[:, None] @ rows)[:, 0]
            candidate += (sums.T * weights / mass.sum(axis=1)) @ sums
        return candidate


class FrechetSAVE(SlicedEnsemble):
    """Sliced average variance estimation for objects (Zhang, Xue and Li).

    The rows are sliced by their distance to each response in turn. The directions are
    those in which the slices' covariances of `X` differ most from the overall one.
    It finds symmetric links, and needs more rows than :class:`FrechetSIR`.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The number of directions. ``"auto"`` adds one while the prediction improves,
        up to five: see :ref:`automatic-dimension`.
    n_slices : int or "auto", default="auto"
        ``"auto"`` is n / 6p, held between 3 and 10.
    bandwidth : "auto" or float, default="auto"
        Of the predictions, in standard deviations of each index.

    Attributes
    ----------
    n_components_, n_slices_ : int
        The numbers of directions and of slices used.
    components_, coef_, standardized_coef_, bandwidth_, shrinkage_
        As in :class:`SAOLS`.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> X = np.random.default_rng(0).standard_normal((300, 4))
    >>> y = MetricTarget.from_quantiles(X[:, :1] ** 2 + [-1, 0, 1])
    >>> bool(FrechetSAVE().fit(X, y).coef_[0] > 0.99)
    True
    """

    def _candidate(self, sample: Sample) -> Array:
        check_ensemble_size(sample, second_moments=True)
        total, identity = sample.weights.sum(), np.eye(sample.rank)
        automatic = min(max(round(total / (6 * sample.rank)), 3), 10)
        candidate = np.zeros_like(identity)
        for weights, rows, mass in self._slices(sample, automatic):
            size = mass.sum(axis=1)[:, None, None]
            rows -= mass[:, None] @ rows / size
            rows *= np.sqrt(mass)[:, :, None]
            gaps = rows.mT @ rows / (size - 1) - identity * total / (total - 1)
            gaps *= np.sqrt(size * weights[:, None, None])
            stacked = gaps.reshape(-1, sample.rank)
            candidate += stacked.T @ stacked
        return candidate

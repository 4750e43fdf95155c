"""Kernel ensembles: one classical method, averaged over the columns of a kernel."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np

from .._utils.blocks import max_rows
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from ..target._scaling import distance_rows
from ._base import IndexRegressor, Sample, leading_directions
from ._dimension import choose_directions

_POWERS = {"gaussian": 2, "laplacian": 1}


def kernel_rows(
    sample: Sample, kernel: str, gamma: Any
) -> Iterator[tuple[slice, Array]]:
    """Yield blocks of rows of ``exp(-γ D²)``, or of ``exp(-γ D)`` if Laplacian."""
    check_option("kernel", kernel, _POWERS)
    check_positive("gamma", gamma, "scale")
    power, weights = _POWERS[kernel], sample.weights
    if gamma == "scale":
        total = sum(
            weights[at] @ rows**power @ weights for at, rows in distance_rows(sample.y)
        )
        gamma = weights.sum() * (weights.sum() - 1) / (2 * total) if total else 1.0
    for at, rows in distance_rows(sample.y):
        yield at, np.exp(-gamma * rows**power)


def check_ensemble_size(sample: Sample, *, second_moments: bool) -> None:
    """Refuse a job of n² p operations, or n² p² with `second_moments`, if too long."""
    n_rows, limit = len(sample.X), max_rows()
    if second_moments:
        limit = min(limit, 10 * limit // sample.rank)
    if n_rows > limit:
        raise ValueError(
            f"{n_rows:,} rows are past this estimator's size limit, which is "
            f"{limit:,} rows with {sample.rank} predictors. Use fewer rows, or "
            "FrechetSingleIndex, which is linear in them. The limit grows with the "
            "environment variable SKFRECHET_MAX_ROWS."
        )


class KernelEnsemble(IndexRegressor):
    """An index estimator that can choose its number of directions.

    A subclass writes `_candidate`, or `_solver` if its matrix depends on that number.
    """

    n_components: Any

    def _candidate(self, sample: Sample) -> Array:
        """Return the matrix whose leading eigenvectors are the directions."""
        raise NotImplementedError

    def _solver(self, sample: Sample) -> Callable[[int], Array]:
        """Return a function from a number of directions to those directions."""
        return partial(leading_directions, self._candidate(sample))

    def _directions(self, sample: Sample) -> Array:
        check_positive("n_components", self.n_components, "auto", integer=True)
        solve = self._solver(sample)
        if self.n_components == "auto":
            directions = choose_directions(sample, solve)
        else:
            directions = solve(self.n_components)
        self.n_components_ = len(directions)
        return directions

    def _held_clone(self) -> Self:
        return super()._held_clone().set_params(n_components=self.n_components_)


class KernelFOLS(KernelEnsemble):
    """Kernel Fréchet OLS (Zhang, Xue and Li): least squares on a kernel's columns.

    It finds several indices, but none whose link is symmetric.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The number of directions. ``"auto"`` adds one while the prediction improves,
        up to five: see :ref:`automatic-dimension`.
    kernel : {"gaussian", "laplacian"}, default="gaussian"
        ``exp(-gamma * d**2)`` or ``exp(-gamma * d)``, on the responses.
    gamma : "scale" or float, default="scale"
        ``"scale"`` is 1 / (2 × the mean of ``d**2``, or of ``d``) over pairs, so
        that the units of `y` do not matter.
    bandwidth : "auto" or float, default="auto"
        Of the predictions, in standard deviations of each index.

    Attributes
    ----------
    n_components_ : int
        The number of directions found.
    components_, coef_, standardized_coef_, bandwidth_, shrinkage_
        As in :class:`SAOLS`.

    Examples
    --------
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, direction = make_poisson_samples(500, 3, random_state=0)
    >>> bool(KernelFOLS().fit(X, y).coef_ @ direction > 0.99)
    True
    """

    def __init__(
        self,
        n_components: Any = 1,
        *,
        kernel: str = "gaussian",
        gamma: Any = "scale",
        bandwidth: Any = "auto",
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.bandwidth = bandwidth

    def _candidate(self, sample: Sample) -> Array:
        weighted = sample.whitened * sample.weights[:, None]
        blocks = kernel_rows(sample, self.kernel, self.gamma)
        slopes = np.concatenate([rows @ weighted for _, rows in blocks])
        return (slopes.T * sample.weights) @ slopes

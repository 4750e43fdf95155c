"""The outer product of gradients, over the columns of a kernel."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._utils.blocks import BLAS_ENTRIES, row_blocks
from .._utils.typing import Array
from ..target._scaling import gram_spectrum
from ._base import Sample, leading_directions
from ._ensemble import KernelEnsemble, check_ensemble_size, kernel_rows

_PASSES = 5
_EXACT_ROWS = 100
_KERNEL_RANK = 32
_RIDGE = 1e-11


class FrechetOPG(KernelEnsemble):
    """The outer product of gradients for objects (Zhang, Xue and Li).

    It fits a local linear model of the kernel's columns around every row, and takes
    the directions in which the slopes are largest. Five passes narrow the
    neighbourhoods along the directions found so far. It finds any smooth link and
    does not need elliptical `X`, but is the slowest of the ensembles.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The number of directions. ``"auto"`` adds one while the prediction improves,
        up to five: see :ref:`automatic-dimension`.
    kernel, gamma
        As in :class:`KernelFOLS`.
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
    >>> from skfrechet import MetricTarget
    >>> X = np.random.default_rng(0).standard_normal((300, 4))
    >>> y = MetricTarget.from_quantiles(X[:, :1] * X[:, 1:2] + [-1, 0, 1])
    >>> model = FrechetOPG(n_components="auto").fit(X, y)
    >>> np.linalg.norm(model.components_, axis=0).round()
    array([1., 1., 0., 0.])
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

    def _solver(self, sample: Sample) -> Callable[[int], Array]:
        check_ensemble_size(sample, second_moments=True)
        total, whitening = sample.weights.sum(), sample.whitening
        # The method standardises X and does not whiten it. These are the principal
        # components of the standardised columns, with n - 1 in their variance.
        spread = np.sqrt(1 - 1 / total) / np.linalg.norm(
            whitening.matrix * whitening.scale[:, None], axis=0
        )
        scores = sample.whitened * spread
        responses = _kernel_factor(sample, self.kernel, self.gamma)
        outer = partial(gradient_products, sample.whitened, responses, sample.weights)
        rate = total ** (-1 / (max(sample.rank, 3) + 6))
        widest = max(2.34 * rate, 0.4 * np.sqrt(sample.rank))
        first = outer(scores / widest) / np.outer(spread, spread)

        def solve(count: int) -> Array:
            directions, width = leading_directions(first, count), 2.34 * rate
            for _ in range(_PASSES - 1):
                width = max(width * np.sqrt(rate), 2.34 * total ** (-1 / (count + 4)))
                products = outer(scores @ directions.T / width)
                directions = leading_directions(
                    products / np.outer(spread, spread), count
                )
            directions = directions * spread
            return directions / np.linalg.norm(directions, axis=1)[:, None]

        return solve


def _kernel_factor(sample: Sample, kernel: str, gamma: Any) -> Array:
    """Return F with ``FF' = KWK``, whose few columns can stand for all n of K.

    It is exact for few rows, and else keeps the kernel's leading eigenvectors.
    """
    roots = np.sqrt(sample.weights)
    gram = np.empty((len(roots), len(roots)))
    for at, rows in kernel_rows(sample, kernel, gamma):
        gram[at] = rows * np.outer(roots[at], roots)
    if sample.weights.sum() <= _EXACT_ROWS:
        values, vectors = gram_spectrum(gram)
    else:
        values, vectors = gram_spectrum(gram, _KERNEL_RANK)
        values = values.clip(0)
    return vectors * values / roots[:, None]


def gradient_products(
    X: Array, responses: Array, weights: Array, sites: Array
) -> Array:
    """Return ``Σ wᵢ bᵢ bᵢ'``, for the local slopes bᵢ of `responses` on `X` at row i.

    Neighbours count by ``exp(-|sites - sitesᵢ|² / 2)``. A row with too few of them to
    fix its slopes makes up the lack from all rows alike.
    """
    n_rows, width = X.shape
    table, share = np.column_stack([X, responses]), weights / weights.sum()
    products = np.zeros((width, width))
    for block in row_blocks(n_rows, n_rows * width, BLAS_ENTRIES // 4):
        local = np.exp(cdist(sites[block], sites, "sqeuclidean") / -2) * weights
        lack = (width / 2 - local.sum(axis=1) + weights[block]).clip(0)
        local += np.outer(lack, share)
        local /= local.sum(axis=1)[:, None]
        centred = np.ascontiguousarray(X.T) - (local @ X)[:, :, None]
        centred *= local[:, None]
        moments = (centred.reshape(-1, n_rows) @ table).reshape(len(local), width, -1)
        covariance = moments[:, :, :width] + _RIDGE * np.eye(width)
        slopes = np.linalg.solve(covariance, moments[:, :, width:])
        products += np.tensordot(weights[block], slopes @ slopes.mT, 1)
    return products

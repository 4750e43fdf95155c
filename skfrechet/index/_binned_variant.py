"""The single index criterion of Bhattacharjee and Müller, on the means of bins."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ..smoothing._criterion import Fit, shrink
from ..smoothing._local_linear import LocalLinear, Window
from ._search import MAX_ITER, Criterion, Optimum


def bin_weights(index: Array, mass: Array, n_bins: int) -> sparse.csr_array:
    """Return the weights of the mean of each equal-width bin that holds a row."""
    position = (index - index.min()) / np.ptp(index) * n_bins
    _, bins = np.unique(
        np.minimum(position.astype(int), n_bins - 1), return_inverse=True
    )
    shares = mass / np.bincount(bins, mass)[bins]
    return sparse.csr_array((shares, (bins, np.arange(len(index)))))


def descend_on_bins(
    criterion: Criterion, start: Array, window: Window, n_bins: int
) -> Optimum:
    """Minimise the mean error at the bins' means, near `start`.

    Rows jump between bins as the direction turns, so there is no gradient.
    """
    predictors, mass, (features, _), _ = criterion
    tangents = np.linalg.svd(start[None])[2][1:]

    def direction(move: Array) -> Array:
        return (start + move @ tangents) / np.hypot(1, np.linalg.norm(move))

    def loss(move: Array) -> float:
        sites = predictors @ direction(move)[:, None]
        means = bin_weights(sites[:, 0], mass, n_bins)
        weights = shrink(
            LocalLinear(means @ sites, sites, mass, window).weights, mass, window
        )
        return squared_norms(weights @ features - means @ features).mean()

    simplex = 0.02 * np.eye(len(start), len(tangents), -1)
    options = {
        "initial_simplex": simplex,
        "xatol": 1e-4,
        "fatol": np.inf,
        "maxiter": MAX_ITER * len(start),
    }
    result = minimize(loss, simplex[0], method="Nelder-Mead", options=options)
    return Optimum(
        direction(result.x), Fit(result.fun, np.nan, start[:0]), result.success
    )

"""The automatic number of indices: add one while it improves the prediction."""

from collections.abc import Callable

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ..smoothing._criterion import Response, exact_fit
from ..smoothing._local_linear import Window
from ._base import Sample

_MOST = 5
_BANDWIDTHS = (16, 1, 0.7, 0.5, 0.35, 0.25, 0.18)
_SCORED_ROWS = 1000
_LEAST_GAIN = 0.4  # In R², times the square root of n.


def choose_directions(sample: Sample, directions: Callable[[int], Array]) -> Array:
    """Return `directions(d)` for the first d on which d + 1 does not improve."""
    best = directions(1)
    error = _unexplained_share(sample, best)
    for count in range(2, min(sample.rank, _MOST) + 1):
        wider = directions(count)
        wider_error = _unexplained_share(sample, wider)
        if wider_error >= error - _LEAST_GAIN / np.sqrt(sample.weights.sum()):
            break
        best, error = wider, wider_error
    return best


def _unexplained_share(sample: Sample, directions: Array) -> float:
    """Estimate 1 - R² of a local linear fit along `directions`, on new rows.

    It is the least ``loss / (1 - df / n)²`` over bandwidths, where df counts the
    smoother's trace and twice the free parameters of the directions.
    """
    sites, mass = sample.whitened @ directions.T, sample.weights
    order = np.argsort(squared_norms(sample.whitened))
    rows = order[:: -(-len(order) // _SCORED_ROWS)]
    features = _bounded(sample.features, mass)
    response = Response.squared_error(features)
    variance = np.average(squared_norms(features[rows]), weights=mass[rows])
    n_fitted = len(directions) * (sample.rank - len(directions))
    shares = [1.0]
    for bandwidth in _BANDWIDTHS:
        window = Window(bandwidth, "gaussian", guarded=True)
        loss, trace, _ = exact_fit(sites, mass, window, response, rows=rows)
        room = 1 - (trace + 2 * n_fitted) / mass.sum()
        if room > 0.5 and variance > 0:
            shares.append(loss / variance / room**2)
    return min(shares)


def _bounded(features: Array, weights: Array) -> Array:
    """Pull far responses towards the mean, so that a few rows cannot decide."""
    squared = squared_norms(features)
    variance = np.average(squared, weights=weights) or 1.0
    bounded = features / np.sqrt(variance + squared)[:, None]
    return bounded - np.average(bounded, axis=0, weights=weights)

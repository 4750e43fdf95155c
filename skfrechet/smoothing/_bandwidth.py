"""The automatic bandwidth: generalised cross-validation, from wide to narrow."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ._binning import COARSE
from ._criterion import Fit, Response, binned_fit, exact_fit
from ._kernels import KERNELS
from ._local_linear import Window

PATH = (16.0, *(2 ** (-step / 2) for step in range(-2, 12)))
"""Kernel standard deviations to try. The first gives a linear fit."""

_EXACT_ROWS = 200
_SAMPLED_ROWS = 500


def quick_fit(mass: Array) -> Callable[..., Fit]:
    """Return the way to evaluate an index while tuning: binned, for many rows."""
    if round(mass.sum()) <= _EXACT_ROWS and len(mass) <= 3 * _EXACT_ROWS:
        return exact_fit
    return partial(binned_fit, resolution=COARSE)


def choose_window(
    sites: Array, mass: Array, features: Array, kernel: str, n_fitted: int = 0
) -> Window:
    """Choose a window for fixed sites, in which `n_fitted` parameters were fitted."""
    rows, fit = np.arange(len(sites)), quick_fit(mass)
    if sites.shape[1] > 1:
        order = np.argsort(squared_norms(sites))
        rows = order[:: -(-len(rows) // _SAMPLED_ROWS)]
        fit = partial(exact_fit, rows=rows)
    response = Response.squared_error(features)
    variance = np.average(squared_norms(features[rows]), weights=mass[rows])
    return follow_path(
        lambda window: fit(sites, mass, window, response),
        kernel,
        mass.sum(),
        variance,
        n_fitted,
    )


def follow_path(
    fit_with: Callable[[Window], Fit],
    kernel: str,
    n_rows: float,
    variance: float,
    n_fitted: int,
) -> Window:
    """Return the window of least ``loss / (1 - 2 df / n)²``, with its shrinkage.

    Each degree of freedom counts twice, since plain GCV undersmooths small samples.
    The shrinkage is ``max(0, 1 - 1/F)``, for the fit's F statistic against the mean.
    """
    tried: list[tuple[float, int, Window, float, float]] = []
    for step, deviation in enumerate(PATH):
        window = Window(deviation * KERNELS[kernel].width, kernel, guarded=True)
        loss, trace, _ = fit_with(window)
        freedom = trace + n_fitted
        room = 1 - 2 * freedom / n_rows
        score = (loss + 1e-14 * variance) / room**2 if room > 0 else np.inf
        score *= 1 + 1e-6 * step  # Ties go to the wider window.
        tried.append((score, step, window, loss, freedom))
        if room <= 0 or (deviation < 0.2 and step >= min(tried)[1] + 2):
            break
    _, _, window, loss, freedom = min(tried)
    explained = (variance - loss) * max(n_rows - freedom, 0)
    noise = loss * max(freedom - 1, 0)
    return window._replace(
        shrinkage=1 - noise / explained if explained > noise else 0.0
    )

"""The search for the direction of the single index model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from .._utils.linalg import fix_signs
from .._utils.typing import Array
from ..smoothing._criterion import Fit, Response
from ..smoothing._local_linear import Window

MAX_ITER = 300


class Optimum(NamedTuple):
    """A unit direction, the fit along it, and whether the descent came to rest."""

    direction: Array
    fit: Fit
    converged: bool


class Criterion(NamedTuple):
    """Wₙ as a function of the direction in `predictors`, evaluated by `method`."""

    predictors: Array
    mass: Array
    response: Response
    method: Callable[..., Fit]

    def __call__(self, direction: Array, window: Window, gradient: bool = False) -> Fit:
        """Return the fit along a unit direction."""
        sites = self.predictors @ direction[:, None]
        return self.method(sites, self.mass, window, self.response, gradient=gradient)

    def thinned(self, direction: Array, most: int) -> Criterion:
        """Keep at most `most` rows of a squared error, evenly along `direction`."""
        if len(self.mass) <= most:
            return self
        rows = np.argsort(self.predictors @ direction)[:: -(-len(self.mass) // most)]
        response = Response.squared_error(self.response.values[rows])
        return Criterion(self.predictors[rows], self.mass[rows], response, self.method)

    def descend(
        self, start: Array, window: Window, tolerance: float = 0.02, step: float = 0.2
    ) -> Optimum:
        """Minimise log Wₙ over an unnormalised vector, with a first move of `step`.

        It stops when a move gains less than ``tolerance / n``; a gain of ``1 / n``
        is about one standard error.
        """
        start = start / np.linalg.norm(start)
        visited: list[tuple[Array, Fit]] = []

        def objective(move: Array) -> tuple[float, Array]:
            length = np.linalg.norm(vector := start + step * move)
            direction = vector / length
            fit = self(direction, window, gradient=True)
            visited.append((direction, fit._replace(gradient=fit.gradient[:0])))
            first = visited[0][1].loss or 1.0
            loss = fit.loss + 1e-16 * first
            slope = fit.gradient @ self.predictors
            slope -= direction * (direction @ slope)
            return np.log(loss / first), slope * step / (length * loss)

        options = {
            "ftol": tolerance / len(self.mass),
            "gtol": 1e-9,
            "maxiter": MAX_ITER,
            "maxls": 10,
        }
        result = minimize(
            objective,
            np.zeros(len(start)),
            jac=True,
            method="L-BFGS-B",
            options=options,
        )
        direction, fit = min(visited, key=lambda visit: visit[1].loss)
        return Optimum(direction, fit, converged=result.status != 1)


def starting_directions(
    whitened: Array,
    mass: Array,
    features: Array,
    count: int,
    rng: np.random.RandomState,
) -> Array:
    """Return the OLS direction, two principal Hessian directions and random ones.

    Those of the Hessian find symmetric links. The random ones are drawn in its
    eigenbasis, so that they do not depend on the order or units of the predictors.
    """
    share = mass / mass.sum()
    slopes = whitened.T @ (features * share[:, None])
    linear = np.linalg.svd(slopes, full_matrices=False)[0][:, 0]
    residuals = (features - whitened @ slopes) * share[:, None]
    hessians = [(whitened.T * column) @ whitened for column in residuals.T]
    axes = np.linalg.eigh(sum(hessian @ hessian for hessian in hessians))[1].T[::-1]
    linear = fix_signs(axes @ linear) @ axes
    axes = np.where((axes @ linear)[:, None] < 0, -axes, axes)
    random = rng.standard_normal((max(count - 3, 0), len(axes))) @ axes
    return np.vstack([linear, axes[:2], random])[:count]

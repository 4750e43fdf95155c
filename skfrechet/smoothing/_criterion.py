"""The in-sample loss of a local linear fit, and its gradient in the index."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._utils.blocks import check_matrix_size
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ._binning import Bins, node_spacing
from ._local_linear import LocalLinear, Window, point_blocks


class Response(NamedTuple):
    """What is smoothed, and what an error costs.

    `loss(fitted, rows)` gives the losses of those rows, and their gradient in
    `fitted`. That is the smoothed `values`, or the weights if `values` is None.
    """

    values: Any
    loss: Callable[[Array, Any], tuple[Array, Array]]

    @classmethod
    def squared_error(cls, values: Array) -> Response:
        """Smooth features under the Euclidean distance."""

        def loss(fitted: Array, rows: Any) -> tuple[Array, Array]:
            errors = fitted - values[rows]
            return squared_norms(errors), 2 * errors

        return cls(values, loss)


class Fit(NamedTuple):
    """The mean loss, the trace of the smoother, and the loss's gradient by site."""

    loss: float
    trace: float
    gradient: Array


def exact_fit(
    sites: Array,
    mass: Array,
    window: Window,
    response: Response,
    *,
    gradient: bool = False,
    rows: Array | None = None,
) -> Fit:
    """Fit at every site. With `rows`, estimate the loss and trace from those."""
    rows = np.arange(len(sites)) if rows is None else rows
    values, share = response.values, mass / mass[rows].sum()
    loss, trace, by_sites = 0.0, 0.0, np.zeros(len(sites))
    for block in point_blocks(len(rows), sites):
        at = rows[block]
        local = LocalLinear(sites[at], sites, mass, window)
        trace += local.weights[np.arange(len(at)), at].sum()
        weights = shrink(local.weights, mass, window)
        losses, by_fit = response.loss(
            weights if values is None else weights @ values, at
        )
        loss += share[at] @ losses
        if gradient:
            by_fit = by_fit * (window.shrinkage * share[at, None])
            by_points, by_others, _ = local.backward(
                by_fit if values is None else by_fit @ values.T
            )
            by_sites += by_others
            by_sites[at] += by_points
    return Fit(loss, trace * len(sites) / len(rows), by_sites)


def binned_fit(
    sites: Array,
    mass: Array,
    window: Window,
    response: Response,
    *,
    gradient: bool = False,
    resolution: int,
) -> Fit:
    """Bin one-dimensional sites, fit at the nodes and interpolate to the sites."""
    values, share = response.values, mass / mass.sum()
    bins = Bins(sites[:, 0], node_spacing(window, np.ptp(sites), resolution))
    check_matrix_size(2 * len(bins.nodes), 2 * len(bins.nodes), "Use a wider bandwidth")
    gather = bins.matrix.T
    node_mass = gather @ mass
    node_means = gather @ (values * mass[:, None]) / node_mass[:, None]
    local = LocalLinear(bins.nodes, bins.nodes, node_mass, window)
    weights = shrink(local.weights, node_mass, window)
    node_fit = weights @ node_means
    losses, by_fit = response.loss(bins.matrix @ node_fit, slice(None))
    by_sites = np.zeros(0)
    if gradient:
        by_fit *= share[:, None]
        by_node_fit = window.shrinkage * (gather @ by_fit)
        by_sums = local.weights.T @ by_node_fit / node_mass[:, None]
        by_mass = local.backward(by_node_fit @ node_means.T)[2] / node_mass
        by_mass -= np.einsum("gm,gm->g", by_sums, node_means)
        by_sites = np.einsum("nm,nm->n", values, bins.slopes(by_sums))
        by_sites = mass * (by_sites + bins.slopes(by_mass))
        by_sites += np.einsum("nm,nm->n", by_fit, bins.slopes(node_fit))
    return Fit(share @ losses, float(np.trace(local.weights)), by_sites)


def shrink(weights: Array, mass: Array, window: Window) -> Array:
    """Pull weights towards those of the overall mean."""
    if window.shrinkage == 1:
        return weights
    return window.shrinkage * weights + (1 - window.shrinkage) * mass / mass.sum()

"""The allowances of FRiSO: Newton's method on the simplex, for many τ at once.

With R the correlations of the standardised predictors Z, C their covariances with the
features and L the diagonal matrix of allowances, the ridge slopes are ``L N C`` for
``N = (I + R L)⁻¹``. Without a projection the loss depends on C only through CC', so
each step costs the same whatever the number and size of the objects.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils.blocks import BLAS_ENTRIES, row_blocks
from .._utils.typing import Array
from .._utils.whitening import standardize
from ..target import MetricTarget

_MOST_STEPS = 100
_LEAST_DAMPING = 1e-7
_ROUNDING = 1e-13


class Moments(NamedTuple):
    """The standardised predictors, and their moments with the features."""

    mean: Array
    inverse_scale: Array
    standardized: Array
    share: Array
    centre: Array
    correlation: Array
    covariance: Array

    @classmethod
    def of(cls, X: Array, features: Array, weights: Array) -> Moments:
        """Compute them on all rows. A constant column becomes zeros."""
        mean, scale = standardize(X, weights)
        inverse = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        share, standardized = weights / weights.sum(), (X - mean) * inverse
        standardized -= share @ standardized  # Else rounding meets the offset of y.
        weighted = standardized.T * share
        return cls(
            mean,
            inverse,
            standardized,
            share,
            share @ features,
            weighted @ standardized,
            weighted @ (features - features[0]),
        )


class Expansion(NamedTuple):
    """The loss at each of k allowances, with its gradient and Hessian.

    `curvature` is the diagonal of the Hessian's positive semi-definite part.
    """

    loss: Array
    gradient: Array
    hessian: Array
    curvature: Array


def is_selected(allowances: Array) -> Array:
    """Tell which allowances are more than rounding."""
    return allowances > 1e-6 * np.minimum(allowances.sum(axis=-1, keepdims=True), 1)


def slope_map(correlation: Array, allowances: Array, refit: bool) -> Array:
    """Return A, for which the slopes are AC: by ridge, or least squares on the kept."""
    if not refit:
        return allowances[..., None] * _resolvent(correlation, allowances)
    kept = is_selected(allowances)
    both = kept[..., None] & kept[..., None, :]
    return np.linalg.pinv(correlation * both, rtol=1e-12, hermitian=True) * both


def _resolvent(correlation: Array, allowances: Array) -> Array:
    """Return ``N = (I + R L)⁻¹`` for each row of `allowances`."""
    identity = np.eye(len(correlation))
    return np.linalg.inv(identity + correlation * allowances[..., None, :])


def feature_path(moments: Moments, taus: Array, tolerance: float) -> Array:
    """Return the allowances of least squared error in the features, one row per τ."""
    varies = moments.inverse_scale > 0
    start = np.outer(taus, varies / (varies.sum() or 1))
    gram = moments.covariance @ moments.covariance.T
    if not gram.any():
        return start
    expand = partial(_feature_loss, moments.correlation, gram)
    return _descend_in_blocks(expand, start, tolerance)


def projected_path(
    moments: Moments, y: MetricTarget, start: Array, tolerance: float
) -> Array:
    """Move allowances to those of least squared distance after the projection."""
    if not moments.covariance.any():
        return start
    return _descend_in_blocks(partial(_projected_loss, moments, y), start, tolerance)


def _feature_loss(correlation: Array, gram: Array, allowances: Array) -> Expansion:
    """Expand the ridge fit's squared error in the features."""
    inverse = _resolvent(correlation, allowances)
    damped = inverse @ gram
    power = damped @ inverse.mT
    # The loss is -tr(A (I + N) CC') up to a constant, with A = L N symmetric.
    loss = -np.einsum("kj,kjj->k", allowances, damped + power)
    return _expansion(correlation, inverse, loss, power, -2 * inverse @ power)


def _projected_loss(moments: Moments, y: MetricTarget, allowances: Array) -> Expansion:
    """Expand the space's loss. Its Hessian leaves out the projection's curvature."""
    inverse = _resolvent(moments.correlation, allowances)
    damped = inverse @ moments.covariance
    loss, by_slopes, data = np.zeros(len(damped)), np.zeros_like(damped), y.data
    for block in row_blocks(len(data), len(moments.centre), BLAS_ENTRIES):
        rows, share = moments.standardized[block], moments.share[block]
        weighted = rows.T * share
        for k, slopes in enumerate(allowances[:, :, None] * damped):
            fitted = rows @ slopes + moments.centre
            losses, by_fit = y.space.projection_loss(fitted, data[block])
            loss[k] += share @ losses
            by_slopes[k] += weighted @ by_fit
    power, pull = damped @ damped.mT, inverse @ (by_slopes @ damped.mT)
    return _expansion(moments.correlation, inverse, loss, power, pull)


def _expansion(
    correlation: Array, inverse: Array, loss: Array, power: Array, pull: Array
) -> Expansion:
    """Differentiate in the allowances, given ``power = UU'`` and ``pull = N G U'``.

    Here U = NC, and G is the gradient of the loss in the slopes.
    """
    coupling = inverse @ correlation
    convex = 2 * (coupling @ inverse.mT) * power
    return Expansion(
        loss,
        np.einsum("kjj->kj", pull),
        convex - coupling * (pull + pull.mT),
        np.einsum("kjj->kj", convex),
    )


def _descend_in_blocks(
    expand: Callable[[Array], Expansion], start: Array, tolerance: float
) -> Array:
    blocks = row_blocks(len(start), start.shape[1] ** 2)
    return np.concatenate([_descend(expand, start[at], tolerance) for at in blocks])


def _descend(
    expand: Callable[[Array], Expansion], start: Array, tolerance: float
) -> Array:
    """Minimise from each row of `start`, keeping its sum, by damped Newton steps."""
    allowances, here = start.copy(), expand(start)
    live, damping = np.arange(len(start)), np.full(len(start), _LEAST_DAMPING)
    for _ in range(_MOST_STEPS):
        current = allowances[live]
        trial = _newton_point(
            current, Expansion(*(part[live] for part in here)), damping[live]
        )
        moving = (np.abs(trial - current) > tolerance * (1 + current)).any(axis=1)
        allowances[live[~moving]] = trial[~moving]
        live, trial = live[moving], trial[moving]
        if not len(live):
            break
        there = expand(trial)
        better = there.loss - here.loss[live] < _ROUNDING * np.abs(there.loss)
        allowances[live[better]] = trial[better]
        for old, new in zip(here, there):
            old[live[better]] = new[better]
        damping[live] = np.where(
            better, damping[live] / 10 + _LEAST_DAMPING, 10 * damping[live] + 1
        )
    return allowances


def _newton_point(allowances: Array, here: Expansion, damping: Array) -> Array:
    """Minimise the quadratic model, holding at zero each allowance that would pass it.

    One at zero is set free only if its gradient beats the mean of the others'.
    """
    diagonal = np.arange(allowances.shape[1])
    floor = 1e-12 * here.curvature.max(axis=1, keepdims=True) + np.finfo(float).tiny
    hessian = here.hessian.copy()
    hessian[:, diagonal, diagonal] += damping[:, None] * (here.curvature + floor)
    level = np.average(here.gradient, axis=1, weights=allowances, keepdims=True)
    gradient = here.gradient - level
    free = (allowances > 0) | (gradient < 0)
    point, open_rows = np.empty_like(allowances), np.arange(len(allowances))
    while len(open_rows):
        point[open_rows] = _face_minimum(
            allowances[open_rows],
            gradient[open_rows],
            hessian[open_rows],
            free[open_rows],
        )
        free &= point >= 0
        open_rows = np.flatnonzero((point < 0).any(axis=1))
    return point * (allowances.sum(axis=1) / point.sum(axis=1))[:, None]  # Rounding.


def _face_minimum(
    allowances: Array, gradient: Array, hessian: Array, free: Array
) -> Array:
    """Return the model's stationary point of the same sum that is zero off `free`."""
    dropped = np.where(free, 0, allowances)
    slope = gradient - (hessian @ dropped[:, :, None])[:, :, 0]
    system = np.where(free[:, :, None] & free[:, None], hessian, np.eye(free.shape[1]))
    step, shift = np.linalg.solve(system, np.stack([-slope * free, free], axis=-1)).T
    step += shift * (dropped.sum(axis=1) - step.sum(axis=0)) / shift.sum(axis=0)
    return np.where(free, allowances + step.T, 0)

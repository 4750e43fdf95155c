"""Cook's distances of least squares on scaling scores: the leading one, and all."""

from functools import cached_property

import numpy as np

from .._utils.blocks import row_blocks
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.whitening import whiten
from ..target import MetricTarget
from ..target._target import concatenate
from ._rescaling import N_SCORES, rescale_each, rescale_without, target_spectrum

EXACT_FIT = 1e-14
"""A share of variance left unexplained that is only rounding."""

_ALONE = 1e-9  # A row this close to leverage 1 determines a coefficient by itself.


class SurrogateFit:
    """Least squares of the scaling scores on X, and the effect of deleting rows.

    Rows carry the square roots of their weights, and `design` is an orthonormal
    basis of [1, X], so a change of coefficients is as long as that of the fit.
    """

    def __init__(self, X: Array, y: MetricTarget, weights: Array) -> None:
        whitened, self.whitening = whiten(X, weights)
        self.weights, self.n_coefs = weights, whitened.shape[1] + 1
        if len(X) <= self.n_coefs:
            raise ValueError(
                f"Too few rows: n_samples = {len(X)}, and the diagnostics of "
                f"{X.shape[1]} predictors need at least {X.shape[1] + 2}."
            )
        self.design = np.column_stack([np.ones(len(X)), whitened])
        self.design *= np.sqrt(weights / weights.sum())[:, None]
        self.leverage = np.minimum(squared_norms(self.design), 1)
        self.freedom = weights.sum() - self.n_coefs

        self.spectrum = values, vectors, _, _ = target_spectrum(y, weights)
        self.varies = len(values) > 0
        if not self.varies:
            values, vectors = np.zeros(1), np.zeros((len(X), 1))
        most = len(X) if y.space.hilbertian else N_SCORES
        count = max(1, min(int((values > 0).sum()), most))
        self.values, self.vectors = values[:count], vectors[:, :count]
        self.loadings = self.design.T @ self.vectors
        self.coef = self.loadings[:, 0] * np.sqrt(values[0])
        self.scores = self.vectors[:, 0] * np.sqrt(values[0])
        self.residuals = self.scores - self.design @ self.coef
        self.eigenvalue_ratio = values[1] / values[0] if count > 1 else 0.0

    @cached_property
    def object_errors(self) -> Array:
        """The squared length of each row's residual in all the scores."""
        blocks = row_blocks(*self.vectors.shape)
        return np.concatenate(
            [squared_norms(self._score_residuals(at)) for at in blocks]
        )

    def leading_distances(self, redo_scaling: bool) -> tuple[Array, Array]:
        """Return the metric Cook's distance of each row, and its DFBETAS."""
        room = np.maximum(1 - self.leverage, _ALONE)
        total = self.residuals @ self.residuals
        if redo_scaling and self.varies:
            eigenvalues, products = rescale_each(self.spectrum, self.design)
            own = np.einsum("nq,nq->n", self.design, products)
            left = eigenvalues - squared_norms(products) - own**2 / room
            changes = self.coef - products - self.design * (own / room)[:, None]
            # The new score gets the mean that the full one has on the kept rows.
            constant = self.design[:, 0]
            changes[:, 0] += constant * self.scores / (1 - constant**2)
        else:
            changes = self.design * (self.residuals / room)[:, None]
            left = total - self.residuals**2 / room
        distances = self._scaled(squared_norms(changes), total, self.values[0], room)
        return distances, self._dfbetas(changes * (distances > 0)[:, None], left)

    def object_distances(self) -> Array:
        """Return the multivariate Cook's distance of each row."""
        room, errors = np.maximum(1 - self.leverage, _ALONE), self.object_errors
        return self._scaled(
            errors * self.leverage / room**2, errors.sum(), self.values.sum(), room
        )

    def group_distances(
        self, groups: list[Array], redo_scaling: bool
    ) -> tuple[Array, Array]:
        """Return both distances for deleting each set of rows."""
        leading, whole, rooms = np.zeros((3, len(groups)))
        redo_scaling = redo_scaling and self.varies
        if redo_scaling:
            products = rescale_without(self.spectrum, self.design, groups)[1]
        for number, rows in enumerate(groups):
            dropped = self.design[rows]
            kept, axes = np.linalg.eigh(np.eye(self.n_coefs) - dropped.T @ dropped)
            rooms[number], inverse = kept[0], axes / np.maximum(kept, _ALONE) @ axes.T
            changes = inverse @ dropped.T @ self._score_residuals(rows)
            whole[number], change = np.vdot(changes, changes), changes[:, 0]
            if redo_scaling:
                constant, change = dropped[:, 0], self.coef - inverse @ products[number]
                change[0] += constant @ self.scores[rows] / (1 - constant @ constant)
            leading[number] = change @ change
        return (
            self._scaled(
                leading, self.residuals @ self.residuals, self.values[0], rooms
            ),
            self._scaled(whole, self.object_errors.sum(), self.values.sum(), rooms),
        )

    def _score_residuals(self, rows: Array | slice) -> Array:
        residuals = self.vectors[rows] - self.design[rows] @ self.loadings
        return residuals * np.sqrt(self.values)

    def _scaled(
        self, shifts: Array, unexplained: float, total: float, room: Array
    ) -> Array:
        """Divide squared shifts of the fit by (p + 1) s²."""
        exact = unexplained <= EXACT_FIT * total
        factor = 0.0 if exact else self.freedom / (self.n_coefs * unexplained)
        return np.where((room <= _ALONE) & self.varies, np.inf, shifts * factor)

    def _dfbetas(self, changes: Array, unexplained: Array) -> Array:
        """Express changes of the coefficients in leave-one-out standard errors."""
        mean, _, matrix = self.whitening
        to_coefs = np.block(
            [[np.ones((1, 1)), -mean[None] @ matrix], [0 * mean[:, None], matrix]]
        )
        lengths = np.linalg.norm(to_coefs, axis=1, keepdims=True)
        variance = np.maximum(unexplained, EXACT_FIT * self.values[0] or 1)
        variance /= np.maximum(self.freedom - self.weights, 1)
        to_coefs /= np.where(lengths > 0, lengths, 1)
        return changes @ to_coefs.T / np.sqrt(variance)[:, None]


def added_distances(
    X: Array, y: MetricTarget, weights: Array, X_new: Array, y_new: MetricTarget
) -> Array:
    """Return the whole-object distance of each new row, were it alone added."""
    if not y.space.hilbertian:  # The new object moves the scaling scores themselves.
        known, pairs = y._distances(), zip(X_new, y_new.distances(y))
        return np.array([_refitted_with(X, known, weights, *pair) for pair in pairs])
    joined, n_rows = concatenate([y, y_new]), len(y)
    whitened, (mean, scale, matrix) = whiten(X, weights)
    new = (X_new - mean) @ matrix
    # A row outside the span of X adds a coefficient, and so has leverage 1.
    outside = (X_new - mean) - new @ (whitened.T * weights) @ (X - mean) / weights.sum()
    novel = (
        np.abs(outside) > 1e-6 * (scale + np.abs(X_new - mean)) + 1e-14 * np.abs(mean)
    ).any(axis=1)
    features, count = joined._features(), weights.sum()
    features = features - features[0]
    features -= np.average(features[:n_rows], axis=0, weights=weights)
    slopes = (whitened.T * weights) @ features[:n_rows] / count
    errors = squared_norms(features - np.vstack([whitened, new]) @ slopes)
    reach = (1 + squared_norms(new)) / count
    unexplained = weights @ errors[:n_rows] + errors[n_rows:] / (1 + reach)
    exact = unexplained <= EXACT_FIT * weights @ squared_norms(features[:n_rows])
    n_coefs = matrix.shape[1] + 1
    variance = np.where(exact, np.inf, unexplained) / (count + 1 - n_coefs)
    return np.where(
        novel, np.inf, errors[n_rows:] * reach / (1 + reach) / (n_coefs * variance)
    )


def _refitted_with(
    X: Array, distances: Array, weights: Array, x: Array, to_others: Array
) -> float:
    """Add one row, given by its distances, and return its whole-object distance."""
    y = MetricTarget.from_distances(
        np.block([[distances, to_others[:, None]], [to_others, 0]])
    )
    fit = SurrogateFit(np.vstack([X, x]), y, np.append(weights, 1))
    return fit.object_distances()[-1]

"""Global Fréchet regression."""

from collections.abc import Iterator

import numpy as np

from .._utils.typing import Array
from .._utils.whitening import whiten
from ..target import MetricTarget
from ..target._averaging import Averager
from ._base import FrechetRegressor


class GlobalFrechet(FrechetRegressor):
    r"""Linear regression for objects (Petersen and Müller, 2019).

    The prediction at :math:`x` is the Fréchet mean with weights
    :math:`w_i = [1 + (X_i - \bar X)' \Sigma^{-1} (x - \bar X)] / n`.
    For numbers that is ordinary least squares.

    Attributes
    ----------
    effects_ : ndarray of shape (p, ...)
        Where the space averages features: each predictor's slope in them, shaped
        like an object. For distributions, the change of every quantile per unit.

    Examples
    --------
    >>> y = MetricTarget.from_samples([[0, 1], [1, 3], [2, 5]])
    >>> model = GlobalFrechet().fit([[0], [1], [2]], y)
    >>> model.predict([[4]]).data.round(6)
    array([[4., 9.]])
    >>> model.effects_.round(6)
    array([[1., 2.]])
    """

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        whitened, whitening = whiten(X, weights)
        self._mean, self._matrix = whitening.mean, whitening.matrix
        share = weights / weights.sum()
        whitened -= share @ whitened  # Rounding here would multiply the offset of y.
        basis = np.vstack([share, whitened.T * share])
        self._averager = Averager(y, basis)
        self.__dict__.pop("effects_", None)
        if y.space.hilbertian or y.space.mean_kind == "projection":
            table = self._averager.table
            slopes = basis[1:] @ y._features() if table is None else table[1:]
            self.effects_ = y.space.unflatten(
                self._matrix @ slopes, self._averager.shape
            )

    def _weights(self, X: Array) -> Iterator[Array]:
        yield np.column_stack([np.ones(len(X)), (X - self._mean) @ self._matrix])

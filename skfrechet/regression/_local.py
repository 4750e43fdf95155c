"""Local Fréchet regression."""

from typing import Any, Self

import numpy as np

from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from .._utils.whitening import standardize
from ..smoothing._bandwidth import choose_window
from ..smoothing._kernels import KERNELS
from ..smoothing._local_linear import Window
from ..smoothing._smoother import Smoother
from ..target import MetricTarget
from ..target._pool import Pool
from ..target._scaling import stand_in_features
from ._base import FrechetRegressor
from ._ordering import effective_counts


class SmoothingRegressor(FrechetRegressor):
    """A regressor that predicts by local linear smoothing on coordinates of X."""

    _smoother: Smoother
    _held_window: Window | None = None

    def _sites(self, X: Array) -> Array:
        """Return the standardised coordinates along which to smooth."""
        raise NotImplementedError

    def _means(self, X: Array) -> tuple[Pool, Array]:
        return self._smoother(self._sites(X))

    def _held_clone(self) -> Self:
        held = super()._held_clone()
        held._held_window = self._smoother.window
        return held


class LocalFrechet(SmoothingRegressor):
    """Local linear regression for objects (Petersen and Müller, 2019).

    Parameters
    ----------
    bandwidth : "auto", float or array-like of shape (p,), default="auto"
        One bandwidth, or one per predictor, in the units of `X`; the fit is then
        plainly local linear. ``"auto"`` chooses one multiple of the predictors'
        standard deviations, and guards against wild predictions: see
        :ref:`automatic-bandwidth`.
    kernel : {"gaussian", "epanechnikov"}, default="gaussian"
        The factors of the product kernel. Where no row is within reach, the nearest
        one is predicted.

    Attributes
    ----------
    bandwidth_ : ndarray of shape (p,)
        In the units of `X`.
    shrinkage_ : float
        The share of the fit's departure from the Fréchet mean that is kept. It is 1
        for a given bandwidth.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 200)[:, None]
    >>> y = MetricTarget.from_quantiles(x**2 + [-1, 0, 1])
    >>> LocalFrechet().fit(x, y).predict([[0.5]]).quantile(0.5).round(2)
    array([0.25])
    """

    def __init__(self, *, bandwidth: Any = "auto", kernel: str = "gaussian") -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        check_option("kernel", self.kernel, KERNELS)
        if np.shape(self.bandwidth) not in [(), (1,), X.shape[1:]]:
            raise ValueError(
                f"Give one bandwidth, or one for each of {X.shape[1]} predictors."
            )
        for value in np.ravel(self.bandwidth).tolist():
            check_positive("bandwidth", value, "auto")
        self._mean, scale = standardize(X, weights)
        self._scale = np.where(scale > 0, scale, np.inf)  # Ignores a constant column.
        sites, weights = self._sites(X), effective_counts(X, y, weights)
        if isinstance(self.bandwidth, str):
            window = self._held_window or choose_window(
                sites, weights, stand_in_features(y, weights), self.kernel
            )
            self.bandwidth_ = window.bandwidth * self._scale
        else:
            self.bandwidth_ = np.full(X.shape[1], self.bandwidth, dtype=float)
            window = Window(
                np.where(scale > 0, self.bandwidth_ / self._scale, 1), self.kernel
            )
        self._smoother = Smoother(sites, y, weights, window)
        self.shrinkage_ = window.shrinkage

    def _sites(self, X: Array) -> Array:
        return (X - self._mean) / self._scale

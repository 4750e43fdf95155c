"""What every index estimator shares: directions in, index and predictions out."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._utils.linalg import fix_signs
from .._utils.typing import Array
from .._utils.validation import check_positive
from .._utils.whitening import standardize, whiten
from ..regression._local import SmoothingRegressor
from ..regression._ordering import effective_counts
from ..smoothing._bandwidth import choose_window
from ..smoothing._local_linear import Window
from ..smoothing._smoother import Smoother
from ..target import MetricTarget
from ..target._checks import check_predictors
from ..target._scaling import stand_in_features


class Sample:
    """The training rows, with what several steps of one fit derive from them."""

    def __init__(self, X: Array, y: MetricTarget, weights: Array) -> None:
        self.X, self.y, self.weights = X, y, weights
        self.whitened, self.whitening = whiten(X, weights)
        self.rank = self.whitened.shape[1]
        if self.rank == 0:
            raise ValueError("Every column of X is constant, so there is no direction.")

    @cached_property
    def mass(self) -> Array:
        """The weights, scaled to the evidence that they hold for a smoother."""
        return effective_counts(self.X, self.y, self.weights)

    @cached_property
    def features(self) -> Array:
        """A few centred columns that stand for the objects."""
        return stand_in_features(self.y, self.weights)


class IndexRegressor(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, SmoothingRegressor
):
    """Finds directions, then predicts by local Fréchet regression along them.

    A subclass writes `_directions`.
    """

    bandwidth: Any

    def transform(self, X: Any) -> Array:
        """Return the index, ``X @ components_.T``.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        ndarray of shape (k, n_components)
        """
        check_is_fitted(self)
        return check_predictors(self, X, reset=False) @ self.components_.T

    def summary(self) -> pd.DataFrame:
        """Return the leading direction by feature.

        Returns
        -------
        DataFrame
            ``coef``, in the units of `X`, and ``standardized_coef``, per standard
            deviation. Compare predictors by the second.
        """
        check_is_fitted(self)
        names = getattr(
            self, "feature_names_in_", [f"x{j}" for j in range(len(self.coef_))]
        )
        table = {"coef": self.coef_, "standardized_coef": self.standardized_coef_}
        return pd.DataFrame(table, index=pd.Index(names, name="feature"))

    def _directions(self, sample: Sample) -> Array:
        """Return directions in the whitened predictors, one per row."""
        raise NotImplementedError

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        check_positive("bandwidth", self.bandwidth, "auto")
        sample = Sample(X, y, weights)
        directions = self._directions(sample)
        sites = self._set_components(sample, directions @ sample.whitening.matrix.T)
        if self.bandwidth == "auto":
            n_fitted = len(directions) * (sample.rank - len(directions))
            window = self._held_window or choose_window(
                sites, sample.mass, sample.features, "gaussian", n_fitted
            )
        else:
            window = Window(float(self.bandwidth), "gaussian")
        self._smoother = Smoother(sites, y, sample.mass, window)
        self.bandwidth_, self.shrinkage_ = window.bandwidth, window.shrinkage

    def _set_components(self, sample: Sample, components: Array) -> Array:
        """Record directions in the units of X, and return the standardised index."""
        self.components_ = fix_signs(
            components / np.linalg.norm(components, axis=1)[:, None]
        )
        self.coef_ = self.components_[0]
        standardized = self.coef_ * sample.whitening.scale
        self.standardized_coef_ = standardized / np.linalg.norm(standardized)
        self._n_features_out = len(components)
        self._mean = sample.whitening.mean
        index = (sample.X - self._mean) @ self.components_.T
        self._scale = standardize(index, sample.weights)[1]
        return index / self._scale

    def _sites(self, X: Array) -> Array:
        return (X - self._mean) @ self.components_.T / self._scale


def leading_directions(candidate: Array, n_components: int) -> Array:
    """Return the leading eigenvectors of a symmetric matrix, one per row."""
    check_positive("n_components", n_components, integer=True)
    if n_components > len(candidate):
        raise ValueError(
            f"n_components={n_components} is more than the {len(candidate)} "
            "independent predictors."
        )
    return np.linalg.eigh(candidate)[1].T[::-1][:n_components]

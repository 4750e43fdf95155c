"""Least squares on a surrogate of the response."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._utils.blocks import BLAS_ENTRIES, row_blocks
from .._utils.linalg import fix_signs
from .._utils.typing import Array
from .._utils.validation import check_positive
from ..target._scaling import distance_rows, scaling_scores
from ._base import IndexRegressor, Sample, leading_directions


class SurrogateOLS(IndexRegressor):
    """The direction of least squares on the responses' leading scaling score.

    It is the fit behind the metric Cook's distance, and needs a monotone link.

    Parameters
    ----------
    bandwidth : "auto" or float, default="auto"
        Of the predictions, in standard deviations of the index. See
        :ref:`automatic-bandwidth`.

    Attributes
    ----------
    surrogate_ : ndarray of shape (n,)
        The leading classical scaling score of each row of positive weight.
    coef_ : ndarray of shape (p,)
        The direction in the units of `X`: of length 1, its largest entry positive.
    standardized_coef_ : ndarray of shape (p,)
        The same direction per standard deviation of each predictor, of length 1.
    components_ : ndarray of shape (1, p)
    bandwidth_, shrinkage_ : float
        The bandwidth used, and the share of the fit's departure from the Fréchet
        mean that is kept.

    Examples
    --------
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, direction = make_poisson_samples(500, 3, random_state=0)
    >>> bool(SurrogateOLS().fit(X, y).coef_ @ direction > 0.99)
    True
    """

    def __init__(self, *, bandwidth: Any = "auto") -> None:
        self.bandwidth = bandwidth

    def _directions(self, sample: Sample) -> Array:
        space = sample.y.space
        if self.bandwidth == "auto" and (space.hilbertian or not space.has_features):
            scores = sample.features  # The same scores, which tuning needs anyway.
        else:
            scores = scaling_scores(sample.y, sample.weights, 1)
        self.surrogate_ = fix_signs(scores[:, 0])
        slopes = (self.surrogate_ * sample.weights) @ sample.whitened
        return leading_directions(np.outer(slopes, slopes), 1)


class SAOLS(IndexRegressor):
    """Surrogate-assisted OLS (Soale and Dong, 2023): least squares on distances.

    The directions are the leading eigenvectors of CC', where C is the covariance of
    the whitened predictors with each column of the distance matrix.

    Parameters
    ----------
    n_components : int, default=1
        The number of directions.
    n_projections : int, optional
        Use this many random projections of the distances, as the paper does. The
        default is their exact limit, which is also faster.
    bandwidth : "auto" or float, default="auto"
        Of the predictions, in standard deviations of each index.
    random_state : int or RandomState, optional
        Seeds the projections.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, p)
        The directions in the units of `X`, each of length 1.
    coef_, standardized_coef_, bandwidth_, shrinkage_
        As in :class:`SurrogateOLS`.

    Examples
    --------
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, direction = make_poisson_samples(500, 3, random_state=0)
    >>> SAOLS(n_components=2).fit_transform(X, y).shape
    (500, 2)
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        n_projections: int | None = None,
        bandwidth: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_projections = n_projections
        self.bandwidth = bandwidth
        self.random_state = random_state

    def _directions(self, sample: Sample) -> Array:
        check_positive("n_projections", self.n_projections, None, integer=True)
        weighted = sample.whitened * sample.weights[:, None]
        slopes = np.concatenate(
            [rows @ weighted for _, rows in distance_rows(sample.y)]
        )
        slopes *= np.sqrt(sample.weights)[:, None]
        if self.n_projections is not None:
            slopes = _project(slopes, self.n_projections, self.random_state)
        return leading_directions(slopes.T @ slopes, self.n_components)


def _project(slopes: Array, count: int, random_state: Any) -> Array:
    """Combine the rows of `slopes` by `count` random unit vectors."""
    rng, parts = check_random_state(random_state), []
    for block in row_blocks(count, len(slopes), BLAS_ENTRIES):
        vectors = rng.standard_normal((block.stop - block.start, len(slopes)))
        parts.append(vectors @ slopes / np.linalg.norm(vectors, axis=1)[:, None])
    return np.concatenate(parts)

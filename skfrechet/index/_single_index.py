"""The Fréchet single index model."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from ..metrics import mean_squared_distance
from ..smoothing._bandwidth import follow_path, quick_fit
from ..smoothing._binning import FINE
from ..smoothing._criterion import Response, binned_fit, exact_fit
from ..smoothing._kernels import KERNELS
from ..smoothing._local_linear import Window
from ..smoothing._smoother import EXACT_ROWS, Smoother
from ..target import MetricTarget
from ..target._averaging import Averager
from ._base import IndexRegressor, Sample
from ._binned_variant import bin_weights, descend_on_bins
from ._search import Criterion, Optimum, starting_directions

_SCOUTING_WIDTH = 0.5
_SCOUTING_ROWS = 10_000


class FrechetSingleIndex(IndexRegressor):
    r"""The Fréchet single index model (Ghosal, Meiring and Petersen, 2023).

    The response depends on :math:`X` through one index :math:`\theta' X`, by an
    unknown link. With :math:`\hat g` the local linear Fréchet fit along the index,
    :math:`\theta` minimises

    .. math:: W_n(\theta) = \frac1n \sum_i d^2(y_i, \hat g(\theta' X_i, \theta)).

    Parameters
    ----------
    bandwidth : "auto" or float, default="auto"
        In standard deviations of the index. See :ref:`automatic-bandwidth`.
    final_bandwidth : float, optional
        Another bandwidth for the predictions, once the direction is found.
    relative_bandwidth : bool, default=True
        If False, bandwidths are in the units of ``X @ coef_``, as in the paper. A
        fit with a given bandwidth then depends on the units of the predictors.
    kernel : {"gaussian", "epanechnikov"}, default="gaussian"
    n_init : "auto" or int, default="auto"
        The number of starts: the OLS direction, two principal Hessian directions,
        then random ones. ``"auto"`` is 6.
    n_bins : int, optional
        Refine the direction on the criterion of Bhattacharjee and Müller, which
        averages over the means of this many bins of equal width. It is noisier,
        and is not needed for speed.
    n_jobs : int, optional
        The number of starts to follow at once.
    random_state : int or RandomState, optional
        Seeds the random starts. By default they are the same in every fit.

    Attributes
    ----------
    coef_, standardized_coef_, components_, shrinkage_
        As in :class:`SurrogateOLS`.
    bandwidth_ : float
        The bandwidth of the predictions.
    search_bandwidth_ : float
        The bandwidth of the criterion.

    Examples
    --------
    >>> from skfrechet.datasets import make_sine_vectors
    >>> X, y, direction = make_sine_vectors(200, random_state=0)
    >>> bool(FrechetSingleIndex().fit(X, y).coef_ @ direction > 0.99)
    True
    """

    _held_coef: Any = None

    def __init__(
        self,
        *,
        bandwidth: Any = "auto",
        final_bandwidth: float | None = None,
        relative_bandwidth: bool = True,
        kernel: str = "gaussian",
        n_init: Any = "auto",
        n_bins: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.final_bandwidth = final_bandwidth
        self.relative_bandwidth = relative_bandwidth
        self.kernel = kernel
        self.n_init = n_init
        self.n_bins = n_bins
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def loss_(self) -> float:
        """The criterion at the optimum.

        Where the search did not need the space's own means, they are computed now.
        """
        return self._loss if isinstance(self._loss, float) else _exact_loss(*self._loss)

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        self._check_parameters()
        sample = Sample(X, y, weights)
        basis, unit = sample.whitening.matrix, 1.0
        if not self.relative_bandwidth and self.bandwidth != "auto":
            unit = sample.whitening.scale.max()
            basis = np.eye(X.shape[1])[:, sample.whitening.scale > 0] / unit
        predictors = (X - sample.whitening.mean) @ basis

        if self._held_window and np.shape(self._held_coef) == X.shape[1:]:
            window, start = self._held_window, np.linalg.pinv(basis) @ self._held_coef
            if self.bandwidth != "auto":
                window = Window(self.bandwidth / unit, self.kernel)
        else:
            window, start = self._search(sample, predictors, basis, unit)
        best, exact = self._polish(sample, predictors, start, window)
        if not best.converged:
            warnings.warn(
                "The search for the direction did not come to rest. Try a wider "
                "bandwidth or fewer predictors.",
                ConvergenceWarning,
                stacklevel=3,
            )

        sites = self._set_components(sample, (basis @ best.direction)[None])
        deviation = 1.0 if self.relative_bandwidth else float(self._scale[0])
        if self.bandwidth != "auto":
            window = window._replace(bandwidth=self.bandwidth / deviation)
        self._search_window = window
        self.search_bandwidth_ = window.bandwidth * deviation
        self._loss: Any = (
            float(best.fit.loss)
            if exact
            else (sites, y, sample.mass, window, self.n_bins)
        )
        if self.final_bandwidth is not None:
            window = Window(self.final_bandwidth / deviation, self.kernel)
        self._smoother = Smoother(sites, y, sample.mass, window)
        self.bandwidth_ = window.bandwidth * deviation
        self.shrinkage_ = window.shrinkage

    def _check_parameters(self) -> None:
        check_positive("bandwidth", self.bandwidth, "auto")
        check_positive("final_bandwidth", self.final_bandwidth, None)
        check_option("relative_bandwidth", self.relative_bandwidth, [True, False])
        check_option("kernel", self.kernel, KERNELS)
        check_positive("n_init", self.n_init, "auto", integer=True)
        check_positive("n_bins", self.n_bins, None, integer=True)

    def _search(
        self, sample: Sample, predictors: Array, basis: Array, unit: float
    ) -> tuple[Window, Array]:
        """Choose the window and a direction, on a few features of the responses."""
        mass, features = sample.mass, sample.features
        criterion = Criterion(
            predictors, mass, Response.squared_error(features), quick_fit(mass)
        )
        count = 1 if sample.rank == 1 else 6 if self.n_init == "auto" else self.n_init
        rng = check_random_state(self.random_state or 0)
        starts = starting_directions(sample.whitened, mass, features, count, rng)
        starts = starts @ (np.linalg.pinv(basis) @ sample.whitening.matrix).T
        scouting = Window(
            _SCOUTING_WIDTH * KERNELS[self.kernel].width, self.kernel, True
        )

        if self.bandwidth != "auto":
            window = Window(self.bandwidth / unit, self.kernel)
            if window.bandwidth < scouting.bandwidth / 2:  # Wₙ is rough here.
                starts = np.vstack([starts, self._best_of(criterion, starts, scouting)])
            return window, self._best_of(criterion, starts, window)

        scouted = self._best_of(criterion, starts, scouting)
        directions = {np.inf: starts[0] / np.linalg.norm(starts[0])}

        def fit_with(window: Window) -> Any:
            start = directions[min(directions)]
            if abs(start @ scouted) < 0.99:
                start = min(start, scouted, key=lambda way: criterion(way, window).loss)
            directions[float(window.bandwidth)], fit, _ = criterion.descend(
                start, window, step=0.05
            )
            return fit

        variance = np.average(squared_norms(features), weights=mass)
        window = follow_path(
            fit_with, self.kernel, mass.sum(), variance, sample.rank - 1
        )
        return window, directions[float(window.bandwidth)]

    def _best_of(self, criterion: Criterion, starts: Array, window: Window) -> Array:
        criterion = criterion.thinned(starts[0], _SCOUTING_ROWS)
        optima = Parallel(n_jobs=self.n_jobs, prefer="threads")(
            delayed(criterion.descend)(start, window) for start in starts
        )
        return min(optima, key=lambda optimum: optimum.fit.loss).direction

    def _polish(
        self, sample: Sample, predictors: Array, start: Array, window: Window
    ) -> tuple[Optimum, bool]:
        """Descend on Wₙ itself if the space has its gradient, and say if it has."""
        y, mass, few = sample.y, sample.mass, len(predictors) <= EXACT_ROWS
        space, data, projects = y.space, y.data, y.space.mean_kind == "projection"
        exact = space.has_gradient and (projects or few) and self.n_bins is None
        if not exact:
            whole = projects and space.hilbertian
            response = Response.squared_error(
                y._features() if whole else sample.features
            )
        elif projects:
            response = Response(
                y._features(), lambda fit, at: space.projection_loss(fit, data[at])
            )
        else:
            response = Response(
                None, lambda fit, at: space.mean_loss(data, fit, data[at])
            )
        method = exact_fit if few else partial(binned_fit, resolution=FINE)
        criterion = Criterion(predictors, mass, response, method)
        tolerance = 1e-7 if len(mass) <= 200 else 1e-4 if few else 1e-2
        best = criterion.descend(start, window, tolerance, step=0.01)
        if self.n_bins is not None and len(start) > 1:
            best = descend_on_bins(criterion, best.direction, window, self.n_bins)
        return best, exact

    def _held_clone(self) -> Self:
        held = super()._held_clone()
        held._held_window, held._held_coef = self._search_window, self.coef_
        return held


def _exact_loss(
    sites: Array, y: MetricTarget, mass: Array, window: Window, n_bins: int | None
) -> float:
    smoother, weights = Smoother(sites, y, mass, window), None
    if n_bins is None:
        weights = mass
    else:
        means = bin_weights(sites[:, 0], mass, n_bins)
        sites, y = means @ sites, y._view(*Averager(y)([means]))
    return mean_squared_distance(y, y._view(*smoother(sites)), sample_weight=weights)

"""Covariance matrices, in seven metrics."""

from typing import Any, Literal

from .._utils.blocks import map_rows
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive, refuse_rows
from ._definite import is_singular, mend_semidefinite, stack_symmetric
from ._named import NamedSpace
from ._newton import in_use
from ._spd_affine import AffineInvariant
from ._spd_bures import BuresWasserstein
from ._spd_flat import CholeskyChart, LogChart, PowerChart
from ._triangles import triangle_columns

_DEFINITE = ("log_euclidean", "cholesky", "log_cholesky", "affine_invariant")
_SEMIDEFINITE = ("frobenius", "power", "bures_wasserstein")
_CURVED: dict[str, AffineInvariant | BuresWasserstein] = {
    "affine_invariant": AffineInvariant(),
    "bures_wasserstein": BuresWasserstein(),
}


class SPD(NamedSpace):
    r"""Symmetric positive definite matrices, such as covariance matrices.

    A prediction is the Fréchet mean in the chosen metric. With :math:`\|\cdot\|`
    the Frobenius norm and :math:`L` the lower Cholesky factor, the distances are:

    ``"log_euclidean"``
        :math:`\|\log A - \log B\|`
    ``"frobenius"``
        :math:`\|A - B\|`
    ``"power"``
        :math:`\|A^\alpha - B^\alpha\| / \alpha`
    ``"cholesky"``
        :math:`\|L_A - L_B\|`
    ``"log_cholesky"``
        The same, with the logarithms of the factors' diagonals.
    ``"affine_invariant"``
        :math:`\|\log(A^{-1/2} B A^{-1/2})\|`
    ``"bures_wasserstein"``
        The 2-Wasserstein distance between :math:`N(0, A)` and :math:`N(0, B)`.

    The first five are Hilbertian. ``"frobenius"``, ``"power"`` and
    ``"bures_wasserstein"`` accept singular matrices, and may predict them.

    Parameters
    ----------
    metric : str, default="log_euclidean"
        One of the names above.
    power : float, default=0.5
        The positive exponent :math:`\alpha` of the ``"power"`` metric.

    Attributes
    ----------
    names : tuple or None
        In a target's space, the variables, if the matrices were DataFrames.

    Examples
    --------
    >>> import numpy as np
    >>> from skfrechet import MetricTarget
    >>> matrices = [np.diag([1, 4]), np.diag([9, 4])]
    >>> MetricTarget(matrices, SPD()).frechet_mean()
    array([[3., 0.],
           [0., 4.]])
    >>> round(SPD("bures_wasserstein").distance(*matrices), 6)
    2.0
    """

    def __init__(self, metric: str = "log_euclidean", power: float = 0.5) -> None:
        check_option("metric", metric, _DEFINITE + _SEMIDEFINITE)
        check_positive("power", power)
        self.metric = metric
        self.power = power

    @property
    def hilbertian(self) -> bool:
        """Whether the metric is Euclidean in some chart."""
        return self.metric not in _CURVED

    @property
    def mean_kind(self) -> Literal["projection", "direct"]:
        """Where means come from: the chart, or Newton's method."""
        return "projection" if self.hilbertian else "direct"

    @property
    def costly_features(self) -> bool:  # type: ignore[override]
        """Whether the features need an eigendecomposition of each matrix."""
        return self.metric not in ("frobenius", "cholesky", "log_cholesky")

    @property
    def unconstrained(self) -> bool:  # type: ignore[override]
        """Whether every point of the chart is a matrix."""
        return self.metric in ("log_euclidean", "log_cholesky")

    @property
    def _chart(self) -> LogChart | PowerChart | CholeskyChart:
        """The metric's chart; for a curved one, the chart that is most like it."""
        if self.metric in ("log_euclidean", "affine_invariant"):
            return LogChart()
        if self.metric in ("cholesky", "log_cholesky"):
            return CholeskyChart(log=self.metric == "log_cholesky")
        powers = {"frobenius": 1, "bures_wasserstein": 0.5, "power": self.power}
        return PowerChart(powers[self.metric])

    def validate(self, data: Any) -> Array:
        """Stack symmetric matrices, which the metric may need to be definite."""
        matrices = stack_symmetric(data)
        if self.metric in _SEMIDEFINITE:
            mend_semidefinite(matrices)
            return matrices
        singular = is_singular(matrices, any_units=self.metric != "log_euclidean")
        if singular.any():
            mend_semidefinite(matrices)
        refuse_rows(
            singular,
            f"is singular to working precision, and the {self.metric!r} metric needs "
            "positive definite matrices. Shrink them (sklearn.covariance.LedoitWolf "
            "or shrunk_covariance), put the variables in similar units, or use the "
            "metric 'bures_wasserstein', 'power' or 'frobenius'.",
        )
        return matrices

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the upper triangles, with columns named ``"row,column"``."""
        return triangle_columns(data, self.names)

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if self.hilbertian:
            return super().pairwise(a, b)
        return _CURVED[self.metric].pairwise(a, b)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        if self.hilbertian:
            return super().paired(a, b)
        return map_rows(_CURVED[self.metric].paired, a, b)

    def embed(self, data: Array) -> Array:
        """Return the lower triangles in the metric's chart; rough if it is curved."""
        features = map_rows(self._chart.embed, data)
        return features / 2 if self.metric == "bures_wasserstein" else features

    def unflatten(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Arrange features as matrices: logarithms, powers or Cholesky factors."""
        return self._chart.unflatten(features, shape[0])

    def project(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Return the matrix nearest to each row of averaged features."""
        if self.metric == "bures_wasserstein":
            features = 2 * features
        return map_rows(lambda part: self._chart.project(part, shape[0]), features)

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return the squared distance of the projection, and its gradient."""
        chart = self._chart
        if isinstance(chart, LogChart) or self.unconstrained:
            return super().projection_loss(features, targets)
        return map_rows(chart.loss, features, targets)

    def mean(self, data: Array, weights: Array) -> Array:
        """Return the Fréchet mean for each row of `weights`."""
        if self.hilbertian:
            return super().mean(data, weights)
        return _CURVED[self.metric].mean(*in_use(data, weights))

    def mean_loss(
        self, data: Array, weights: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Return the means' squared distances to `targets`, and the gradient."""
        if self.hilbertian:
            return super().mean_loss(data, weights, targets)
        return _CURVED[self.metric].mean_loss(data, weights, targets)

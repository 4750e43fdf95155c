"""The arguments of ``fit``, for whatever hands rows to another estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import indexable

from .._utils.delegation import take_rows
from .._utils.routing import fit_parameters
from .._utils.typing import Array
from ._checks import as_target, check_rows, holds_objects, read_groups
from ._labels import naming_rows, read_weights
from ._target import MetricTarget


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of `X`, which keeps its form and may hold text, with all that goes along.

    `positions` number the rows in the user's data. `numeric` says that ``y`` came as
    plain numbers, and `weighted` that the weights were given.
    """

    X: Any
    y: MetricTarget
    weights: Array
    groups: Array | None
    positions: Array
    numeric: bool
    weighted: bool

    @classmethod
    def read(
        cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> tuple[Self, Array]:
        """Return the checked rows of positive weight, and their mask among all."""
        (X,) = indexable(X)
        target = check_rows(X, y)
        weights = read_weights(sample_weight, len(target), target.labels)
        if groups is not None:
            read_groups(groups, target)
            groups = pd.Index(groups).to_numpy()
        positions, present = np.arange(len(target)), weights > 0
        rows = cls(
            X,
            target,
            weights,
            groups,
            positions,
            not holds_objects(y),
            sample_weight is not None,
        )
        return rows if present.all() else rows[positions[present]], present

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array) -> Self:
        parts = self.X, self.y, self.weights, self.groups, self.positions
        X, y, weights, groups, positions = (take_rows(part, rows) for part in parts)
        return type(self)(X, y, weights, groups, positions, self.numeric, self.weighted)

    @property
    def response(self) -> Any:
        """The objects, in the form in which they came."""
        return self.y.data.copy() if self.numeric else self.y

    @property
    def names(self) -> pd.Index:
        """What the user calls these rows."""
        return pd.Index(self.positions) if self.y.labels is None else self.y.labels

    def keywords(self, estimator: Any) -> dict[str, Any]:
        """Return the keywords of ``fit`` that carry the weights and groups, if any."""
        weights = self.weights if self.weighted else None
        return fit_parameters(estimator, sample_weight=weights, groups=self.groups)

    def fit(self, estimator: Any) -> Any:
        """Fit `estimator` itself to these rows."""
        with naming_rows(self.names):
            return estimator.fit(self.X, self.response, **self.keywords(estimator))

    def predict(self, model: Any) -> MetricTarget:
        """Return the predictions of a fitted model at these rows, as a target."""
        with naming_rows(self.names):
            predicted = model.predict(self.X)
        if isinstance(predicted, MetricTarget):
            return predicted
        shape = (len(self), *np.shape(self.y[0]))  # Some drop an axis of length 1.
        if np.size(predicted) != np.prod(shape):
            raise TypeError(
                f"{type(model).__name__} does not predict objects like those of y. "
                "Pass a regressor that does; for a ScalarReadout, the one inside it."
            )
        return as_target(np.reshape(predicted, shape))

    def errors(self, model: Any) -> Array:
        """Return the distance from each object to its prediction."""
        return self.y.paired_distances(self.predict(model))

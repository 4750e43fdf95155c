"""The influence of rows on any regressor, from refits without them."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils.delegation import final_estimator, held_clone, seeded_clone
from .._utils.parallel import PATIENCE, parallel_map
from .._utils.typing import Array
from ..metrics import squared_angle_error
from ..target import MetricTarget
from ..target._rows import Rows
from ._cook import EXACT_FIT

# Errors that say that the deleted rows alone held a category: as for leverage 1.
_IRREPLACEABLE = ("unknown categories", "Every column of X is constant")
_GROSS = 20  # Times the upper quartile of the squared errors.


class Refits:
    """A regressor fitted to all rows, and what deleting some does to its fit.

    Seeds and tuned values stay at those of the full fit, so that a refit measures
    the rows and not a jump of the tuner.
    """

    def __init__(self, estimator: Any, data: Rows) -> None:
        self.data, self.model = data, data.fit(seeded_clone(estimator))
        self.fitted = data.predict(self.model)
        self.residuals = data.y.paired_distances(self.fitted)

    def delete(self, sets: Sequence[Array], n_jobs: int | None, verbose: int) -> Array:
        """Return three rows, with a column for each set of rows that is deleted.

        They are the squared shift of the fit, the squared error at the deleted
        rows, and the angle by which the direction turns.
        """
        shared = held_clone(self.model), self.data, self.fitted, _direction(self.model)
        delay = 0 if verbose else PATIENCE
        results = parallel_map(
            _refit, sets, *shared, n_jobs=n_jobs, progress="Refits", delay=delay
        )
        return np.array(results).T

    def scale(self, shifts: Array, errors: Array, n_coefs: int) -> Array:
        """Divide shifts by (p + 1) s², for s² the mean of leave-one-out `errors`."""
        finite, y = np.isfinite(errors), self.data.y
        variance = errors[finite].sum() / self.data.weights[finite].sum()
        spread = np.mean(y.paired_distances(y[np.roll(np.arange(len(y)), 1)]) ** 2)
        if not spread or variance <= EXACT_FIT * spread:
            return np.zeros(len(shifts))
        return shifts / (n_coefs * variance)


def ordinary_share(errors: Array) -> float:
    """Return the share of s² that is left once gross errors are capped.

    Outliers inflate s², and so shrink every distance, their own too.
    """
    errors = errors[np.isfinite(errors)]
    cap = _GROSS * np.quantile(errors, 0.75) if len(errors) else 0
    return float(np.minimum(errors, cap).sum() / errors.sum()) if cap else 1.0


def _refit(
    rows: Array, held: Any, data: Rows, fitted: MetricTarget, direction: Any
) -> tuple[float, float, float]:
    try:
        model = data[np.delete(np.arange(len(data)), rows)].fit(copy.deepcopy(held))
        predicted = data.predict(model)
    except ValueError as error:
        if not any(cause in str(error) for cause in _IRREPLACEABLE):
            raise
        return np.inf, np.inf, np.nan
    turned = _direction(model)
    comparable = direction is not None and np.shape(turned) == direction.shape
    return (
        data.weights @ fitted.paired_distances(predicted) ** 2,
        data.weights[rows] @ data.y[rows].paired_distances(predicted[rows]) ** 2,
        np.sqrt(squared_angle_error(direction, turned)) if comparable else np.nan,
    )


def _direction(model: Any) -> Any:
    return getattr(final_estimator(model), "standardized_coef_", None)

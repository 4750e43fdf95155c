"""The models that are compared when the user names none."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.pipeline import Pipeline

from .._utils.typing import Array
from ..diagnostics import TrimmedRegressor
from ..index import SAOLS, FrechetSingleIndex, KernelFOLS, SurrogateOLS
from ..regression import FrechetForest, GlobalFrechet
from ..regression._base import FrechetRegressor
from ..target import MetricTarget
from ..target._checks import check_predictors
from ..target._labels import labels_of
from ..target._rows import Rows
from ._encoding import TableEncoder, needs_encoding

_QUADRATIC_ROWS = 2000  # Up to here, comparing all pairs of rows is quick.
_FOREST_DRAWS = 4000


class FrechetMean(FrechetRegressor):
    """Predicts the Fréchet mean of the training objects, whatever `X` holds."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the weighted Fréchet mean of `y`."""
        return super().fit(_blank(X), y, sample_weight)

    def predict(self, X: Any) -> Any:
        """Return the mean once for each row of `X`."""
        return super().predict(_blank(X))

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        self._mean = y._mean(weights)

    def _means(self, X: Array) -> tuple[Any, Array]:
        return self._mean._pool, self._mean._rows.repeat(len(X))


def _blank(X: Any) -> pd.DataFrame:
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    return pd.DataFrame(np.zeros(n_rows), index=labels_of(X))


def affords_distances(y: MetricTarget) -> bool:
    """Tell whether the matrix of distances is small, or needed by every model."""
    needed = not y.space.has_features or y.space.mean_kind == "medoid"
    return needed or len(y) <= _QUADRATIC_ROWS


def default_candidates(data: Rows) -> dict[str, Any]:
    """Return the models that suit the data, simplest first."""
    X, y, labels = data.X, data.y, data.names
    encoder = TableEncoder(int(np.clip(len(y) // 4, 8, 100)))
    encode = needs_encoding(X)
    table = encoder.fit_transform(X).set_axis(labels) if encode else X
    numbers = check_predictors(None, table, reset=False, labels=labels)
    models = dict(_linear_and_index_models(y, numbers.shape[1]))
    models["FrechetForest"] = _forest(max(len(y), data.weights.sum()))
    if not encode:
        return models
    if get_config()["enable_metadata_routing"]:
        for model in models.values():
            model.set_fit_request(sample_weight=True)
    return {
        name: Pipeline([("encode", encoder), ("model", model)])
        for name, model in models.items()
    }


def _linear_and_index_models(
    y: MetricTarget, n_columns: int
) -> Iterator[tuple[str, Any]]:
    if n_columns + 1 >= 0.75 * len(y):  # A fold's linear fit would interpolate.
        return
    has_scores = y.space.hilbertian or affords_distances(y)
    linear: list[Any] = [GlobalFrechet()]
    if has_scores:
        linear += [SurrogateOLS()]
    if len(y) <= _QUADRATIC_ROWS:
        linear += [SAOLS(), KernelFOLS()]
    for model in [*linear, FrechetSingleIndex()]:
        yield type(model).__name__, model
    if has_scores and len(y) >= 2 * (n_columns + 2):
        for model in linear:
            yield f"Trimmed {type(model).__name__}", TrimmedRegressor(model)


def _forest(count: float) -> FrechetForest:
    """Return a forest with small leaves for few rows, and subsamples for many."""
    return FrechetForest(
        min_samples_leaf=int(np.clip(count // 20, 2, 5)),
        max_samples=_FOREST_DRAWS if count > _FOREST_DRAWS else None,
    )

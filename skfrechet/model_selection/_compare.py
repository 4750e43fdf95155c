"""Several models on the same folds."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.base import clone
from sklearn.utils import check_random_state

from .._utils.cache import recall, remember
from .._utils.delegation import seeded_clone
from .._utils.parallel import PATIENCE, parallel_map
from .._utils.typing import Array
from ..regression._ordering import number_observations
from ..target._rows import Rows
from ._candidates import FrechetMean, affords_distances, default_candidates
from ._folds import Fold, make_folds
from ._leaderboard import HeldOut

BASELINE = "Fréchet mean"


def compare_models(
    X: Any,
    y: Any,
    estimators: Any = None,
    *,
    cv: Any = 5,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Cross-validate models on the same folds, and rank them.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n, p)
        The default models encode its text and categorical columns.
    y : MetricTarget or array-like
    estimators : dict, or list of estimators or of (name, estimator), optional
        Regressors, Pipelines or searches. By default, those that suit the space
        and the size; see :ref:`default-candidates`.
    cv : int, splitter or list of (train, test), default=5
        A number gives shuffled folds that keep each group whole.
    groups : array-like of shape (n,), optional
        Rows of one group are dependent, for the folds and the standard errors.
        Searches that split by group get them too.
    sample_weight : array-like of shape (n,), optional
        Frequencies, for the fits and the scores. A row is held out with all of its
        weight, and a row of weight zero is absent.
    n_jobs : int, optional
        The number of fits that run at once.
    random_state : int, RandomState or None, default=0
        Seeds the folds. A model that has no seed of its own gets 0.

    Returns
    -------
    DataFrame
        One row per model, indexed by name, best first. The row ``"Fréchet mean"``
        predicts a constant. Models that failed come last, with NaN scores.

        ``r2``
            The Fréchet R² of the held-out predictions of all folds together. If
            all objects are equal there is nothing to explain, and it is 0.
        ``r2_gap``
            The best model's ``r2`` minus this one's.
        ``msd``, ``median_distance``
            The mean squared distance, and the median distance.
        ``r2_se``, ``r2_gap_se``, ``msd_se``, ``median_distance_se``
            Their standard errors over the held-out rows or groups. That of the
            gap is paired, row by row.
        ``fit_time``
            The mean seconds of one fit.
        ``error``
            Why the model failed, or ``""``.

    Raises
    ------
    ValueError
        If every model fails.

    Examples
    --------
    >>> import numpy as np
    >>> from skfrechet import FrechetNeighbors, GlobalFrechet, MetricTarget
    >>> X = np.linspace(-1, 1, 40)[:, None]
    >>> y = MetricTarget.from_samples(X**2 + [0, 1])
    >>> board = compare_models(X, y, [GlobalFrechet(), FrechetNeighbors()])
    >>> board.index[0], bool(board["r2"].iloc[0] > 0.8)
    ('FrechetNeighbors', True)
    """
    comparison = Comparison(X, y, sample_weight, groups)
    return comparison.run(estimators, cv, n_jobs, random_state)[0]


class Outcome(NamedTuple):
    """What one model did on one fold."""

    distances: Array = np.empty(0)
    fit_time: float = np.nan
    error: str = ""


class Comparison:
    """The rows of positive weight, and what is done with them in each fold."""

    def __init__(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        self.data, self.present = Rows.read(X, y, sample_weight, groups)

    def run(
        self, estimators: Any, cv: Any, n_jobs: int | None, random_state: Any
    ) -> tuple[pd.DataFrame, dict[Any, Any]]:
        """Return the leaderboard, and the unfitted models by name."""
        seed = int(check_random_state(random_state).randint(2**31 - 1))
        data = self.data
        if estimators is None:
            estimators = default_candidates(data)
        models = {BASELINE: FrechetMean()}
        models |= {name: seeded_clone(model) for name, model in named(estimators)}
        folds = make_folds(cv, data.X, data.y, data.groups, self.present, seed)
        outcomes = parallel_map(
            _try_fold,
            [(model, fold) for model in models.values() for fold in folds],
            data,
            self._measure_once(n_jobs),
            n_jobs=n_jobs,
            progress="Comparing models",
            delay=PATIENCE,
        )
        distances, fit_times, errors = {}, {}, {}
        for number, name in enumerate(models):
            parts, seconds, faults = zip(*outcomes[number * len(folds) :][: len(folds)])
            if any(faults):
                errors[name] = next(filter(None, faults))
            else:
                distances[name] = np.concatenate(parts)
                fit_times[name] = float(np.mean(seconds))
        if not distances.keys() - {BASELINE}:
            lines = [f"{name}: {error}" for name, error in errors.items()]
            raise ValueError("\n".join(["Every model failed.", *lines]))
        return self._held_out(folds).leaderboard(distances, fit_times, errors), models

    def _measure_once(self, n_jobs: int | None) -> dict[Any, tuple[Array, ...]]:
        """Compute the costly distances and features that every fold would need."""
        y = self.data.y
        space, key = y.space, y._pool.key
        with parallel_config(n_jobs=n_jobs) if n_jobs else nullcontext():
            if space.has_features and space.costly_features:
                y._features()
            if not space.hilbertian and affords_distances(y):
                y._held_distances()
        return {
            name: held for name in (key, (key, "features")) if (held := recall(name))
        }

    def _held_out(self, folds: list[Fold]) -> HeldOut:
        rows = np.concatenate([test for _, test in folds])
        y, weights, groups = self.data.y, self.data.weights[rows], self.data.groups
        spread = np.zeros(len(y))
        if y.paired_distances(y[np.full(len(y), rows[0])])[rows].any():
            mean = y._mean(np.bincount(rows, weights, len(y)))
            spread = y.distances(mean)[:, 0] ** 2
        units = (
            number_observations(self.data.X, y)
            if groups is None
            else pd.factorize(groups)[0]
        )
        return HeldOut(weights, units[rows], spread[rows])


def _try_fold(
    task: tuple[Any, Fold], data: Rows, known: dict[Any, tuple[Array, ...]]
) -> Outcome:
    model, (train, test) = task
    for key, arrays in known.items():
        remember(key, *arrays)
    try:
        start = time.perf_counter()
        fitted = data[train].fit(clone(model))
        seconds = time.perf_counter() - start
        return Outcome(data[test].errors(fitted), seconds)
    except Exception as error:
        return Outcome(error=f"{type(error).__name__}: {' '.join(str(error).split())}")


def named(estimators: Any) -> list[tuple[Any, Any]]:
    """Give each model a name of its own."""
    if isinstance(estimators, Mapping):
        estimators = list(estimators.items())
    if not isinstance(estimators, list | tuple) or not estimators:
        raise ValueError(
            f"Give the models as a list or dict of at least one, got {estimators!r}."
        )
    seen, pairs = Counter([BASELINE]), []
    for item in estimators:
        name, model = item if isinstance(item, tuple) else (_title(item), item)
        seen[name] += 1
        pairs.append((name if seen[name] == 1 else f"{name} #{seen[name]}", model))
    return pairs


def _title(model: Any) -> str:
    text = repr(model).replace("()", "").replace("(estimator=", "(")
    return text if len(text) <= 40 and "\n" not in text else type(model).__name__

"""The folds that all models of a comparison share."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, check_cv

from .._utils.typing import Array
from ..regression._ordering import number_observations
from ..target import MetricTarget

Fold = tuple[Array, Array]


def make_folds(
    cv: Any, X: Any, y: MetricTarget, groups: Any, present: Array, seed: int
) -> list[Fold]:
    """Split the rows of `X`, `y` and `groups`, which are those that are `present`.

    Splits that are given as row numbers count the absent rows too.
    """
    if cv is None or isinstance(cv, Integral):
        return _shuffled_folds(5 if cv is None else int(cv), X, y, groups, seed)
    if hasattr(cv, "split") and not isinstance(cv, PredefinedSplit):
        labels = y.data if y[:1].data.ndim == 1 else y
        splits = check_cv(cv).split(X, labels, groups)
        position = np.arange(len(y))
    else:
        splits = check_cv(cv).split()
        position = np.where(present, np.cumsum(present) - 1, -1)
    folds = [(position[train], position[test]) for train, test in splits]
    folds = [(train[train >= 0], test[test >= 0]) for train, test in folds]
    folds = [(train, test) for train, test in folds if len(test)]
    if not folds:
        raise ValueError("cv holds out no rows. If it is a generator, pass a list.")
    return folds


def _shuffled_folds(
    n_folds: int, X: Any, y: MetricTarget, groups: Any, seed: int
) -> list[Fold]:
    """Deal out the groups or rows from a sorted deck, whatever order they came in."""
    if groups is not None:
        splitter = GroupKFold(n_folds, shuffle=True, random_state=seed)
        codes = pd.Index(groups).factorize(sort=True)[0]
        return list(splitter.split(codes, groups=codes))
    numbers = number_observations(X, y)  # Copies of a row are held out together.
    splitter = KFold(n_folds, shuffle=True, random_state=seed)
    held_out = (
        np.isin(numbers, test) for _, test in splitter.split(range(numbers.max() + 1))
    )
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held_out]

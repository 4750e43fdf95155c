"""Cross-validation of FRiSO's τ."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ..regression._ordering import rank_rows, repeats_by_chance
from ..target import MetricTarget
from ._folds import make_folds
from ._ridge_path import Moments, feature_path, slope_map

_TOLERANCE = 1e-2


class CrossValidation:
    """Splits the rows, and scores a path of τ on the held-out ones.

    Errors are summed by *unit*: a group, or else a set of identical rows. A number of
    folds keeps each unit whole. The exception is discrete data, where identical rows
    are separate observations that agree by chance.
    """

    def __init__(
        self,
        cv: Any,
        X: Array,
        y: MetricTarget,
        weights: Array,
        groups: Any,
        present: Array,
    ) -> None:
        self.X, self.weights = X, weights
        if groups is None:
            self.units = rank_rows(X, y)
        else:
            groups = self.units = pd.Index(groups)[present].factorize(sort=True)[0]
        self.discrete = groups is None and repeats_by_chance(y, self.units, weights)
        if cv is None or isinstance(cv, Integral):
            cv, groups = check_cv(cv).get_n_splits(), self.units
            if self.discrete:
                self.folds = _deal_copies(self.units, weights, cv)
                return
            if not groups.any():
                raise ValueError(
                    "All rows are in one group, or identical, so none can be held out. "
                    "Give at least two groups, or one number as tau."
                )
            cv = min(cv, groups.max() + 1)
        self.folds = [
            tuple(weights * np.bincount(rows, minlength=len(X)) for rows in fold)
            for fold in make_folds(cv, X, y, groups, present, seed=0)
        ]

    def choose(self, features: Array, taus: Array, refit: bool) -> tuple[int, Array]:
        """Return the first τ within one standard error of the best, and all errors.

        The standard error is that of the difference from the best, unit by unit.
        """
        mass = np.zeros(self.units.max() + 1)
        errors = np.zeros((len(mass), len(taus)))
        for train, test in self.folds:
            if not train.any():
                raise ValueError("A fold of cv has no rows to fit. Use another cv.")
            held = np.flatnonzero(test)
            squared = _held_out_errors(self.X, features, train, held, taus, refit)
            np.add.at(errors, self.units[held], (squared * test[held]).T)
            mass += np.bincount(self.units, test)
        errors, mass = errors[mass > 0], mass[mass > 0]
        totals = errors.sum(axis=0)
        excess = totals - totals.min()
        deviations = errors - errors[:, [totals.argmin()]]
        deviations -= np.outer(mass / mass.sum(), excess)
        if self.discrete:
            deviations /= np.sqrt(mass)[:, None]
        slack = np.linalg.norm(deviations, axis=0) + 1e-12 * totals.max()
        return int(np.argmax(excess <= slack)), totals / mass.sum()


def _deal_copies(units: Array, weights: Array, n_folds: int) -> list[tuple[Array, ...]]:
    """Deal the copies of each unit out like cards; return training and test weights."""
    mass = np.bincount(units, weights)
    rounds, rest = np.divmod(np.append(0, mass.cumsum()), n_folds)
    dealt = np.diff(rounds + (rest - np.arange(n_folds)[:, None]).clip(0, 1))
    shares = (dealt / mass).clip(0, 1)[:, units]
    return [(weights * (1 - share), weights * share) for share in shares]


def _held_out_errors(
    X: Array, features: Array, weights: Array, test: Array, taus: Array, refit: bool
) -> Array:
    """Fit the path with `weights`; return the `test` rows' squared errors, by τ."""
    train = weights > 0
    moments = Moments.of(X[train], features[train], weights[train])
    rows = (X[test] - moments.mean) * moments.inverse_scale
    # Errors differ only in the span of the slopes, where objects have p coordinates.
    basis, covariance = np.linalg.qr(moments.covariance.T)
    centred = features[test] - moments.centre
    inside = centred @ basis
    outside = squared_norms(centred - inside @ basis.T)
    path = feature_path(moments, taus, _TOLERANCE)
    slopes = slope_map(moments.correlation, path, refit) @ covariance.T
    return outside + np.array([squared_norms(inside - rows @ b) for b in slopes])

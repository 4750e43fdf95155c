"""The comparison of models, as an estimator."""

from typing import Any, Self

from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils.delegation import record_columns
from ..regression._base import FrechetRegressor, FrechetScoreMixin
from ..target._checks import check_predictors
from ._compare import Comparison, named
from ._encoding import needs_encoding


class AutoFrechet(FrechetScoreMixin, BaseEstimator):
    """Runs :func:`~skfrechet.model_selection.compare_models`, and refits the winner.

    Encoding, tuning and trimming happen inside each training fold. If no model
    beats the constant Fréchet mean, that is the winner.

    Parameters
    ----------
    candidates : dict, or list of estimators or of (name, estimator), optional
        By default, those that suit the space and the size; see
        :ref:`default-candidates`.
    cv : int, splitter or list of (train, test), default=5
        A number gives shuffled folds that keep each group whole.
    n_jobs : int, optional
        The number of fits that run at once.
    random_state : int or RandomState, optional
        Seeds the folds. A candidate that has no seed of its own gets 0.

    Attributes
    ----------
    leaderboard_ : DataFrame
        The held-out scores, best first.
    best_name_ : str
        The name of its first row.
    best_estimator_ : estimator
        That model, fitted to all rows. A default candidate is the last step of a
        Pipeline if `X` has columns to encode.

    Examples
    --------
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, _ = make_poisson_samples(60, 2, random_state=0)
    >>> auto = AutoFrechet(cv=2, random_state=0).fit(X[:40], y[:40])
    >>> auto.score(X[40:], y[40:]) > 0.5
    True
    """

    def __init__(
        self,
        *,
        candidates: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.candidates = candidates
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Compare the candidates, and fit the best to all rows.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n, p)
            The default candidates encode its text and categorical columns.
        y : MetricTarget or array-like
        sample_weight : array-like of shape (n,), optional
            Frequencies. A row of weight zero is absent.
        groups : array-like of shape (n,), optional
            Rows of one group are held out together.

        Returns
        -------
        self
        """
        table = record_columns(self, X, reset=True)
        self._takes_numbers = not needs_encoding(table)
        if self.candidates is not None:
            given = [model for _, model in named(self.candidates)]
            self._takes_numbers = all(isinstance(m, FrechetRegressor) for m in given)
        if self._takes_numbers:
            validate_data(self, table, ensure_all_finite=False)
        comparison = Comparison(table, y, sample_weight, groups)
        self.leaderboard_, models = comparison.run(
            self.candidates, self.cv, self.n_jobs, self.random_state
        )
        self.best_name_ = self.leaderboard_.index[0]
        self.best_estimator_ = comparison.data.fit(clone(models[self.best_name_]))
        return self

    def predict(self, X: Any) -> Any:
        """Predict one object per row, with the best model.

        Parameters
        ----------
        X : array-like or DataFrame of shape (k, p)

        Returns
        -------
        MetricTarget or ndarray
        """
        check_is_fitted(self)
        X = record_columns(self, X, reset=False)
        if self._takes_numbers:  # Refuse the same input, whichever model won.
            check_predictors(self, X, reset=False)
        return self.best_estimator_.predict(X)

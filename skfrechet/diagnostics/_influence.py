"""InfluenceDiagnostics: which rows steer the fit."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from .._utils.delegation import record_columns
from .._utils.linalg import squared_norms
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from .._utils.whitening import whiten
from ..target import MetricTarget
from ..target._checks import (
    check_fit_input,
    check_predictors,
    check_rows,
    read_groups,
)
from ..target._rows import Rows
from ._cook import SurrogateFit, added_distances
from ._refits import Refits, ordinary_share

_FLAGGED_BY = np.array(["", "leading", "object", "both"], dtype=object)


class InfluenceDiagnostics(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """The metric Cook's distance of every row, from exact leave-one-out refits.

    Read more in :ref:`the user guide <influence>`.

    Parameters
    ----------
    estimator : regressor or Pipeline, optional
        The model whose influence is wanted; it is refitted n times. By default,
        least squares on the scaling scores, whose n refits cost less than one.
    form : {"both", "leading", "object"}, default="both"
        Which distance can flag a row: the one on the leading score, or the one on
        the whole object. With an `estimator` they are one and the same.
    redo_scaling : bool, default=True
        Redo the scaling without each row, as the paper's Algorithm 1 does. If False,
        keep one surrogate, as its author's code does.
    threshold : "auto", "paper" or float, default="auto"
        ``"paper"`` is 4 / (n - p - 1). ``"auto"`` is the larger of that and 3.5
        times the upper quartile of the distances.
    n_jobs : int, optional
        The number of joblib workers that refit the `estimator`.
    verbose : int, default=0
        Show a progress bar for those refits at once, and not only after ten seconds.

    Attributes
    ----------
    cooks_distance_, object_cooks_distance_ : ndarray of shape (n,)
        The distance on the leading score and on the whole object; or both the
        `estimator`'s. Infinite at leverage 1, and 0 at weight 0.
    influential_ : ndarray of shape (n,)
        Whether each row is flagged.
    threshold_, object_threshold_ : float
    residuals_ : ndarray of shape (n,)
        Of the leading score; or each object's distance from the `estimator`'s fit.
    leverage_ : ndarray of shape (n,)
        The diagonal of the hat matrix, if `X` is numeric.
    dfbetas_ : ndarray of shape (n, p + 1)
        Each row's pull on the intercept and the slopes, in standard errors. Only
        without an `estimator`, like the next.
    eigenvalue_ratio_ : float
        λ₂ / λ₁ of the scaling. Near 1, the leading score is unstable.
    estimator_ : regressor
        The `estimator`, fitted to all rows.
    angles_ : ndarray of shape (n,)
        For an index `estimator`: the radians by which deleting each row turns
        ``standardized_coef_``.
    group_influence_ : DataFrame
        With `groups`: the size, both distances and the flag of each whole group.
    labels_ : Index
        The labels of `y`, or else of `X`, or else the row numbers.

    Examples
    --------
    >>> from skfrechet.datasets import load_flight_delays
    >>> X, y = load_flight_delays(return_X_y=True)
    >>> InfluenceDiagnostics().fit(X, y).summary().index[:2].tolist()
    ['2013-06-07', '2013-03-08']
    """

    cooks_distance_: Array
    object_cooks_distance_: Array
    residuals_: Array

    def __init__(
        self,
        estimator: Any = None,
        *,
        form: str = "both",
        redo_scaling: bool = True,
        threshold: Any = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.form = form
        self.redo_scaling = redo_scaling
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Measure the influence of every row.

        Parameters
        ----------
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        sample_weight : array-like of shape (n,), optional
            Frequencies. Deleting a row removes all of its weight.
        groups : array-like of shape (n,), optional
            Also measure the influence of deleting each whole group.

        Returns
        -------
        self
        """
        check_option("form", self.form, ["both", "leading", "object"])
        check_option("redo_scaling", self.redo_scaling, [True, False])
        check_positive("threshold", self.threshold, "auto", "paper")
        stale = [key for key in vars(self) if key.endswith("_") or key == "_training"]
        for name in stale:
            delattr(self, name)
        target = check_rows(X, y)
        labels = target.labels
        self.labels_ = pd.RangeIndex(len(target)) if labels is None else labels
        if self.estimator is None:
            X, y, weights, present = check_fit_input(self, X, target, sample_weight)
            sets, names = _group_rows(groups, target, present)
            by_row, by_group, cutoff = self._fit_surrogate(X, y, weights, sets)
        else:
            X = record_columns(self, X, reset=True)
            data, present = Rows.read(X, y, sample_weight, groups)
            sets, names = _group_rows(groups, target, present)
            by_row, by_group, cutoff = self._fit_estimator(data, sets)
        self.threshold_ = self._threshold(by_row["cooks_distance_"], cutoff)
        self.object_threshold_ = self._threshold(
            by_row["object_cooks_distance_"], cutoff
        )
        for name, values in by_row.items():
            full = np.zeros((len(present), *values.shape[1:]))
            full[present] = values
            setattr(self, name, full)
        self.influential_ = self._excess().max(axis=0) > 1
        if sets:
            self._tabulate_groups(
                by_group, sets, names, cutoff * present.sum() / len(sets)
            )
        return self

    def fit_predict(self, X: Any, y: Any, sample_weight: Any = None) -> Array:
        """Fit, and return -1 for the influential rows and 1 for the others.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n,)
        """
        return np.where(self.fit(X, y, sample_weight).influential_, -1, 1)

    def summary(self) -> pd.DataFrame:
        """Return a table of all rows, the most influential first.

        Returns
        -------
        DataFrame
            Indexed by the labels, and sorted by how far a distance passes its
            threshold. ``flagged_by`` is "leading", "object", "both" or empty; with
            an `estimator` it is "estimator" or empty.
        """
        check_is_fitted(self)
        flagged_by = _FLAGGED_BY[[1, 2] @ (self._excess() > 1)]
        if self.estimator is not None:
            flagged_by[self.influential_] = "estimator"
        columns = {
            "cooks_distance": self.cooks_distance_,
            "object_cooks_distance": self.object_cooks_distance_,
            "influential": self.influential_,
            "flagged_by": flagged_by,
            "leverage": getattr(self, "leverage_", None),
            "residual": self.residuals_,
            "angle": getattr(self, "angles_", None),
        }
        table = {name: column for name, column in columns.items() if column is not None}
        return pd.DataFrame(table, index=self.labels_).iloc[self._ranking()]

    def diagnose(self, X: Any, y: Any) -> Array:
        """Return the whole-object distance of each new pair, were it alone added.

        Compare it with ``object_threshold_``. Outside a Hilbertian space, each pair
        costs about one fit. It needs ``estimator=None``.

        Parameters
        ----------
        X : array-like of shape (k, p)
        y : MetricTarget or array-like

        Returns
        -------
        ndarray of shape (k,)
        """
        check_is_fitted(self)
        if self.estimator is not None:
            raise ValueError(
                "diagnose uses the surrogate fit. Fit with estimator=None."
            )
        return added_distances(
            *self._training, check_predictors(self, X, reset=False), check_rows(X, y)
        )

    def transform(self, X: Any) -> Any:
        """Return `X` as it is, so that the diagnostics can sit in a Pipeline.

        Parameters
        ----------
        X : array-like of shape (k, p)

        Returns
        -------
        array-like of shape (k, p)
        """
        check_is_fitted(self)
        if self.estimator is None:
            check_predictors(self, X, reset=False)
        return record_columns(self, X, reset=False)

    def _fit_surrogate(
        self, X: Array, y: MetricTarget, weights: Array, sets: list[Array]
    ) -> tuple[dict[str, Array], Any, float]:
        fit = SurrogateFit(X, y, weights)
        self._training = (X.copy(), y, weights)
        self.eigenvalue_ratio_ = float(fit.eigenvalue_ratio)
        distances, dfbetas = fit.leading_distances(self.redo_scaling)
        by_row = {
            "cooks_distance_": distances,
            "object_cooks_distance_": fit.object_distances(),
            "dfbetas_": dfbetas,
            "leverage_": fit.leverage,
            "residuals_": fit.residuals / np.sqrt(weights),
        }
        by_group = sets and fit.group_distances(sets, self.redo_scaling)
        return by_row, by_group, 4 / (len(X) - fit.n_coefs)

    def _fit_estimator(
        self, data: Rows, sets: list[Array]
    ) -> tuple[dict[str, Array], Any, float]:
        refits, n_rows = Refits(self.estimator, data), len(data)
        self.estimator_, leverage = refits.model, _leverage(data)
        n_coefs = data.X.shape[1] + 1 if leverage is None else round(leverage.sum())
        deletions = [*np.arange(n_rows)[:, None], *sets]
        shifts, errors, angles = refits.delete(deletions, self.n_jobs, self.verbose)
        scaled = refits.scale(shifts, errors[:n_rows], n_coefs)
        distances, by_group = np.split(scaled, [n_rows])
        by_row = dict.fromkeys(["cooks_distance_", "object_cooks_distance_"], distances)
        by_row["residuals_"] = refits.residuals
        if leverage is not None:
            by_row["leverage_"] = leverage
        if not np.isnan(angles).all():
            by_row["angles_"] = angles[:n_rows]
        cutoff = 4 / max(n_rows - n_coefs, 1)
        if self.threshold == "auto":
            cutoff *= ordinary_share(errors[:n_rows])
        return by_row, (by_group, by_group), cutoff

    def _threshold(self, distances: Array, cutoff: float) -> float:
        finite = distances[np.isfinite(distances)]
        if self.threshold == "auto" and len(finite):
            return float(max(cutoff, 3.5 * np.quantile(finite, 0.75)))
        return float(cutoff if isinstance(self.threshold, str) else self.threshold)

    def _in_use(self, pair: Any) -> Array:
        """Zero the one of a (leading, object) pair that `form` leaves out."""
        return np.where([[self.form != "object"], [self.form != "leading"]], pair, 0)

    def _excess(self) -> Array:
        leading = self.cooks_distance_ / self.threshold_
        return self._in_use(
            [leading, self.object_cooks_distance_ / self.object_threshold_]
        )

    def _ranking(self) -> Array:
        """Return the row numbers, the most influential first."""
        return np.argsort(-self._excess().max(axis=0), kind="stable")

    def _tabulate_groups(
        self, distances: Any, sets: list[Array], names: Any, cutoff: float
    ) -> None:
        ratios = [form / self._threshold(form, cutoff) for form in distances]
        excess = self._in_use(ratios).max(axis=0)
        table = {
            "size": list(map(len, sets)),
            "cooks_distance": distances[0],
            "object_cooks_distance": distances[1],
            "influential": excess > 1,
        }
        order = np.argsort(-excess, kind="stable")
        self.group_influence_ = pd.DataFrame(table, index=names).iloc[order]

    def _repr_html_(self) -> str:
        if not hasattr(self, "influential_"):
            return estimator_html_repr(self)
        flagged, n_rows = int(self.influential_.sum()), len(self.influential_)
        table = self.summary().head(min(max(flagged, 5), 25))
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><p>'
            f"<b>InfluenceDiagnostics</b>: {flagged:,} of {n_rows:,} rows are "
            f"influential. The first {len(table)}:</p>"
            f"{table.to_html(float_format='{:.3g}'.format, border=0)}</div>"
        )

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


def _group_rows(
    groups: Any, y: MetricTarget, present: Array
) -> tuple[list[Array], Any]:
    """Return the rows of each group, numbered among those present, and its name."""
    if groups is None:
        return [], None
    codes, names = read_groups(groups, y)
    used, sizes = np.unique(codes[present], return_counts=True)
    if len(used) < 2:
        raise ValueError("Deleting whole groups needs at least two groups.")
    order = np.argsort(codes[present], kind="stable")
    return np.split(order, np.cumsum(sizes)[:-1]), names[used]


def _leverage(data: Rows) -> Array | None:
    """Return the diagonal of the hat matrix, unless X is not numeric or too wide."""
    try:
        whitened, _ = whiten(check_predictors(None, data.X, reset=True), data.weights)
    except TypeError, ValueError:
        return None
    return (1 + squared_norms(whitened)) * data.weights / data.weights.sum()

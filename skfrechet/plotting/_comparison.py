"""A leaderboard as points with their standard errors."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._utils.validation import check_option
from ..model_selection import compare_models
from ..model_selection._compare import BASELINE
from ._drawing import BLUE, LITERAL, VERMILION, as_text, get_axes

_METRICS = {
    "r2": "Held-out Fréchet R²",
    "r2_gap": "R² behind the best model",
    "msd": "Mean squared distance",
    "median_distance": "Median distance",
    "fit_time": "Seconds for one fit",
}


class ComparisonDisplay:
    """The models of a leaderboard, the best on top, with their standard errors.

    A dashed line marks the constant Fréchet mean. A model that failed keeps its row,
    and a score so bad that it would squeeze the others is written out instead.

    Parameters
    ----------
    leaderboard : DataFrame
        What :func:`~skfrechet.model_selection.compare_models` returned.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    points_ : matplotlib PathCollection
    intervals_ : matplotlib LineCollection

    Examples
    --------
    >>> from skfrechet import GlobalFrechet
    >>> from skfrechet.datasets import make_cubic_vectors
    >>> X, y, _ = make_cubic_vectors(random_state=0)
    >>> display = ComparisonDisplay.from_estimators([GlobalFrechet()], X, y)
    >>> [label.get_text() for label in display.ax_.get_yticklabels()]
    ['GlobalFrechet', 'Fréchet mean']
    """

    def __init__(self, leaderboard: pd.DataFrame) -> None:
        self.leaderboard = leaderboard

    def plot(self, ax: Any = None, *, metric: str = "r2") -> Self:
        """Draw one row per model.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        metric : {"r2", "r2_gap", "msd", "median_distance", "fit_time"}, default="r2"
            The column to draw. Judge whether two models differ by ``"r2_gap"``,
            whose errors are paired.

        Returns
        -------
        self
        """
        check_option("metric", metric, _METRICS)
        board, rows = self.leaderboard, np.arange(len(self.leaderboard))
        scores = board[metric].to_numpy(float)
        errors = np.asarray(board.get(f"{metric}_se", 0 * scores), dtype=float)
        shown = np.isfinite(scores)
        if metric != "fit_time":
            shown &= ~((board["r2"] < -2) & (board["r2"].max() > -1)).to_numpy()
        ax = get_axes(ax, (6.4, 1.2 + 0.3 * len(rows)))

        colors = np.where(rows == 0, VERMILION, BLUE)[shown]
        low, high = (scores - errors)[shown], (scores + errors)[shown]
        self.intervals_ = ax.hlines(rows[shown], low, high, colors=colors)
        self.points_ = ax.scatter(scores[shown], rows[shown], c=colors, zorder=3)
        if BASELINE in board.index and metric != "fit_time":
            ax.axvline(board.at[BASELINE, metric], color="0.5", ls="--", lw=1, zorder=0)
        for row in rows[~shown]:
            score = scores[row]
            ax.text(
                0.02,
                row,
                "failed" if np.isnan(score) else f"{score:.3g}, off the scale",
                transform=ax.get_yaxis_transform(),
                va="center",
                fontsize="small",
                backgroundcolor="white",
            )
        ax.set_yticks(rows, as_text(board.index, 44), **LITERAL)
        ax.set_ylim(len(rows) - 0.5, -0.5)
        ax.grid(axis="y", color="0.92")
        ax.set_axisbelow(True)
        ax.set_xlabel(_METRICS[metric] + " ± standard error" * (metric != "fit_time"))
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_leaderboard(
        cls, leaderboard: pd.DataFrame, *, ax: Any = None, metric: str = "r2"
    ) -> Self:
        """Draw a comparison that is already computed.

        Parameters
        ----------
        leaderboard : DataFrame
        ax, metric
            As in :meth:`plot`.

        Returns
        -------
        ComparisonDisplay
        """
        return cls(leaderboard).plot(ax, metric=metric)

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, ax: Any = None, metric: str = "r2"
    ) -> Self:
        """Draw the comparison that an :class:`~skfrechet.AutoFrechet` has made.

        Parameters
        ----------
        estimator : AutoFrechet
            Already fitted.
        ax, metric
            As in :meth:`plot`.

        Returns
        -------
        ComparisonDisplay
        """
        check_is_fitted(estimator)
        if not hasattr(estimator, "leaderboard_"):
            raise TypeError(
                f"{type(estimator).__name__} has no leaderboard. Pass an AutoFrechet, "
                "or use from_estimators."
            )
        return cls(estimator.leaderboard_).plot(ax, metric=metric)

    @classmethod
    def from_estimators(
        cls,
        estimators: Any,
        X: Any,
        y: Any,
        *,
        ax: Any = None,
        metric: str = "r2",
        **options: Any,
    ) -> Self:
        """Compare models, and draw the result.

        Parameters
        ----------
        estimators, X, y, **options
            For :func:`~skfrechet.model_selection.compare_models`.
        ax, metric
            As in :meth:`plot`.

        Returns
        -------
        ComparisonDisplay
        """
        return cls(compare_models(X, y, estimators, **options)).plot(ax, metric=metric)

"""The coefficients of an index, with their bootstrap intervals."""

from typing import Any, Self

import numpy as np

from ..inference import BootstrapResult, bootstrap_direction


class DirectionDisplay:
    """The coefficients of an index, each with its bootstrap interval.

    A point is filled where its interval leaves out zero. Build the display with
    :meth:`from_estimator` or :meth:`from_result`.

    Parameters
    ----------
    result : BootstrapResult
        What :func:`~skfrechet.inference.bootstrap_direction` returned.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    points_ : matplotlib PathCollection
    intervals_ : matplotlib LineCollection

    Examples
    --------
    >>> from skfrechet import SAOLS
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, _ = make_poisson_samples(100, 3, random_state=0)
    >>> display = DirectionDisplay.from_estimator(SAOLS(), X, y, random_state=0)
    >>> [label.get_text() for label in display.ax_.get_yticklabels()]
    ['x0', 'x1', 'x2']
    """

    def __init__(self, result: BootstrapResult) -> None:
        self.result = result

    def plot(
        self, ax: Any = None, *, standardized: bool = True, color: Any = "C0"
    ) -> Self:
        """Draw one row per feature, in the order of the columns.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        standardized : bool, default=True
            Draw the coefficients per standard deviation, which can be compared, and
            not in the units of `X`.
        color : matplotlib colour, default="C0"

        Returns
        -------
        self
        """
        import matplotlib.pyplot as plt

        result, rows = self.result, np.arange(len(self.result.coef))
        if standardized:
            coef, (low, high) = result.standardized_coef, result.standardized_interval
        else:
            coef, (low, high) = result.coef, result.confidence_interval
        if ax is None:
            size = (6.4, 1.4 + 0.3 * len(rows))
            _, ax = plt.subplots(figsize=size, layout="constrained")

        ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
        self.intervals_ = ax.hlines(rows, low, high, color=color)
        faces = [color if clear else "white" for clear in (low > 0) | (high < 0)]
        self.points_ = ax.scatter(
            coef, rows, facecolors=faces, edgecolors=color, zorder=3
        )
        names = [str(name) for name in result.feature_names]
        ax.set_yticks(rows, names, parse_math=False, usetex=False)
        ax.set_ylim(len(rows) - 0.5, -0.5)
        kind = "Standardized coefficient" if standardized else "Coefficient"
        ax.set_xlabel(f"{kind}, with its {100 * result.confidence_level:g}% interval")
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def from_result(
        cls,
        result: BootstrapResult,
        *,
        ax: Any = None,
        standardized: bool = True,
        color: Any = "C0",
    ) -> Self:
        """Draw intervals that are already computed.

        Parameters
        ----------
        result : BootstrapResult
        ax, standardized, color
            As in :meth:`plot`.

        Returns
        -------
        DirectionDisplay
        """
        return cls(result).plot(ax, standardized=standardized, color=color)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        ax: Any = None,
        standardized: bool = True,
        color: Any = "C0",
        **options: Any,
    ) -> Self:
        """Run the bootstrap, and draw its intervals.

        Parameters
        ----------
        estimator : index estimator, or Pipeline or search that ends in one
            It is cloned.
        X : array-like of shape (n, p)
        y : MetricTarget or array-like
        ax, standardized, color
            As in :meth:`plot`.
        **options
            For :func:`~skfrechet.inference.bootstrap_direction`, such as `groups`.

        Returns
        -------
        DirectionDisplay
        """
        result = bootstrap_direction(estimator, X, y, **options)
        return cls.from_result(result, ax=ax, standardized=standardized, color=color)

"""Held-out distances in, a table with standard errors out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.typing import Array

_SCORES = ["r2", "r2_gap", "msd", "median_distance"]
_COLUMNS = [name + suffix for name in _SCORES for suffix in ("", "_se")]
_Z = 1.96


class Leaderboard(pd.DataFrame):
    """A DataFrame that prints each score beside its standard error."""

    @property
    def _constructor(self) -> type[Leaderboard]:
        return Leaderboard

    def __repr__(self) -> str:
        table = self._as_text()
        errors = table.pop("error") if "error" in table else {}
        notes = [f"{name} failed: {text}" for name, text in errors.items() if text]
        return "\n".join([table.to_string(max_rows=60), *notes])

    def _repr_html_(self) -> str:
        return self._as_text().to_html(max_rows=60, notebook=False)

    def _as_text(self) -> pd.DataFrame:
        table = pd.DataFrame(self, copy=True)
        for name in _SCORES:
            pair = [name, f"{name}_se"]
            if list(table.filter(pair).dtypes) == [float, float]:
                spec = "z.3f" if name.startswith("r2") else _format(table[name].min())
                scores = zip(table[name], table.pop(pair[1]))
                table[name] = [
                    "-" if np.isnan(value) else f"{value:{spec}} ± {error:{spec}}"
                    for value, error in scores
                ]
        if "error" in table and not table["error"].astype(bool).any():
            del table["error"]
        return table.round({"fit_time": 3})


def _format(smallest: float) -> str:
    """Return one format for a column, which gives its smallest value three digits."""
    if 1e-3 <= smallest < 1e6:
        return f".{max(0, 2 - int(np.floor(np.log10(smallest))))}f"
    return ".2e"


class HeldOut:
    """The held-out predictions of all folds, one after another.

    `weights` are theirs, `units` number the independent groups or rows that they
    come from, and `spread` is the squared distance of each to the Fréchet mean.
    """

    def __init__(self, weights: Array, units: Array, spread: Array) -> None:
        self.weights, self.spread = weights, spread
        self.units = np.unique(units, return_inverse=True)[1]

    def leaderboard(
        self,
        distances: Mapping[Any, Array],
        fit_times: Mapping[Any, float],
        errors: Mapping[Any, str],
    ) -> Leaderboard:
        """Rank the models. Those that tie but for rounding stay in their order."""
        loss = {name: self._unexplained(d**2)[0] for name, d in distances.items()}
        names = sorted(distances, key=lambda name: round(loss[name], 10))
        rows = [self._scores(distances[name], distances[names[0]]) for name in names]
        table = pd.DataFrame(rows, names, _COLUMNS).reindex([*names, *errors])
        table["fit_time"] = [fit_times.get(name, np.nan) for name in table.index]
        table["error"] = [errors.get(name, "") for name in table.index]
        return Leaderboard(table.rename_axis("model"))

    def _scores(self, distances: Array, best: Array) -> list[float]:
        loss, loss_se = self._unexplained(distances**2)
        gap = self._ratio(distances**2 - best**2, self.spread)
        msd = self._ratio(distances**2, np.ones(len(distances)))
        return [1 - loss, loss_se, *gap, *msd, *self._median(distances)]

    def _unexplained(self, squared: Array) -> tuple[float, float]:
        return self._ratio(squared, self.spread) if self.spread.any() else (1.0, 0.0)

    def _ratio(self, above: Array, below: Array) -> tuple[float, float]:
        """Return ``Σ w·above / Σ w·below``, and its error by the delta method."""
        total = self.weights @ below
        if total == 0:
            return 0.0, 0.0
        ratio = float(self.weights @ above / total)
        pulls = np.bincount(self.units, self.weights * (above - ratio * below) / total)
        if len(pulls) < 2:
            return ratio, np.nan
        return ratio, float(np.sqrt(pulls @ pulls * len(pulls) / (len(pulls) - 1)))

    def _median(self, values: Array) -> tuple[float, float]:
        """Return the median, and the error that Woodruff's 95% interval implies."""
        order = np.argsort(values)
        shares = np.cumsum(self.weights[order]) / self.weights.sum()

        def quantiles(reach: float) -> Array:
            levels = [0.5 - reach - 1e-12, 0.5 + reach + 1e-12]
            return values[order[np.searchsorted(shares[:-1], levels)]]

        median = quantiles(0).mean()
        below = (1 + np.sign(median - values)) / 2
        error = self._ratio(below, np.ones(len(values)))[1]
        return median, np.ptp(quantiles(_Z * error)) / (2 * _Z) if error > 0 else error

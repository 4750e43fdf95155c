"""Tables with text, categories or dates, as numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils.typing import Array


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turns text and categories into indicators, and dates and durations into days.

    A missing value is a category, and one not seen in ``fit`` has no indicator.

    Parameters
    ----------
    max_categories : int, optional
        The most indicators for one column. The rarest categories share one.
    """

    def __init__(self, max_categories: int | None = None) -> None:
        self.max_categories = max_categories

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which columns hold categories, and which categories."""
        validate_data(self, X, skip_check_array=True)
        self.encoders_ = {
            number: OneHotEncoder(
                handle_unknown="ignore",
                max_categories=self.max_categories,
                sparse_output=False,
            )
            .set_output(transform="default")
            .fit(_as_text(column))
            for number, (_, column) in enumerate(as_table(X).items())
            if _holds_categories(column)
        }
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a numeric table, with the index of `X`."""
        check_is_fitted(self)
        table, parts = as_table(X), []
        validate_data(self, X, skip_check_array=True, reset=False)
        for number, (name, column) in enumerate(table.items()):
            if encoder := self.encoders_.get(number):
                names = encoder.get_feature_names_out([str(name)])
                parts.append(
                    pd.DataFrame(encoder.transform(_as_text(column)), None, names)
                )
            else:
                parts.append(
                    _as_numbers(column).rename(str(name)).reset_index(drop=True)
                )
        return pd.concat(parts, axis=1).set_axis(table.index)


def as_table(X: Any) -> pd.DataFrame:
    """Return any dense table as a DataFrame, each column with a type of its own."""
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):
        X = {name: np.asarray(X[name]) for name in X.columns}
    return pd.DataFrame(X).infer_objects()


def needs_encoding(X: Any) -> bool:
    """Tell whether `X` is a table with a column of text, categories or dates."""
    if not (hasattr(X, "columns") or isinstance(X, np.ndarray | list | tuple)):
        return False
    if len(X.shape if hasattr(X, "shape") else np.asarray(X, dtype=object).shape) != 2:
        return False
    columns = [column for _, column in as_table(X).items()]
    return any(_holds_categories(c) or c.dtype.kind in "mM" for c in columns)


def _holds_categories(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in {"string", "bytes", "categorical"}


def _as_text(column: pd.Series) -> Array:
    """Write categories as text, in which 1 and 1.0 are the same."""
    codes, values = column.factorize()
    names = [
        str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values
    ]
    return np.array([*names, "<missing>"], dtype=object)[codes, None]


def _as_numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    return column / pd.Timedelta(days=1) if column.dtype.kind == "m" else column

"""Row labels: reading them, comparing them and naming rows by them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy

from .._utils.typing import Array
from .._utils.validation import RowError, check_weights


def labels_of(data: Any) -> pd.Index | None:
    """Return the index of a pandas object, or None."""
    return data.index if isinstance(data, pd.DataFrame | pd.Series) else None


def split_labels(data: Any, labels: Any = None) -> tuple[Any, pd.Index | None]:
    """Return the rows as an array or a list, and their labels."""
    found = labels_of(data)
    if isinstance(data, SeriesGroupBy):
        data = dict(iter(data))
    if isinstance(data, Mapping):
        data, found = list(data.values()), pd.Index(list(data))
    elif hasattr(data, "__array__"):
        data = np.asanyarray(data)
        data = list(data) if data.dtype == object and data.ndim == 1 else data
    elif isinstance(data, Iterable) and not isinstance(data, str):
        data = list(data)
    else:
        raise TypeError(f"Expected one object per row, got {type(data).__name__}.")
    if getattr(data, "ndim", 1) == 0 or len(data) == 0:
        raise ValueError("There are no rows. A target needs at least one object.")
    labels = found if labels is None else as_labels(labels)
    if labels is not None and len(labels) != len(data):
        raise ValueError(f"There are {len(labels)} labels for {len(data)} rows.")
    return data, labels


def as_labels(labels: Any) -> pd.Index:
    """Copy labels into an index."""
    if isinstance(labels, pd.Index):
        return labels.copy(deep=True)
    labels = [labels] if np.isscalar(labels) else labels
    return pd.Index(labels, name=getattr(labels, "name", None) or None, copy=True)


def find_labels(labels: pd.Index, wanted: pd.Index) -> Any:
    """Return the position of each wanted label."""
    if not labels.is_unique:
        repeated = labels[labels.duplicated()].tolist()[0]
        raise ValueError(f"The label {repeated!r} names several rows. Make it unique.")
    positions = labels.get_indexer(wanted)
    if (positions < 0).any():
        missing = wanted[positions < 0].tolist()
        raise ValueError(
            f"Row {missing[0]!r} has no object ({len(missing)} in all). Drop such "
            f"rows, or write their labels like {labels[:1].tolist()[0]!r}."
        )
    return positions


def check_same_labels(
    first: pd.Index | None, second: pd.Index | None, names: tuple[str, str] = ("X", "y")
) -> None:
    """Refuse labels that disagree, unless they may be mere row numbers."""
    if first is None or second is None or first.equals(second):
        return
    named = (
        any(name is not None for name in first.names) and first.names == second.names
    )
    texts = _identifies_rows(first) and _identifies_rows(second)
    if not (named or texts or _reordered(first, second)):
        return
    differ = _as_text(first) != _as_text(second)
    if differ.any():
        row = int(differ.argmax())
        a, b = (index[row : row + 1].tolist()[0] for index in (first, second))
        raise ValueError(
            f"The labels of {names[0]} and {names[1]} disagree: row {row} is {a!r} in "
            f"{names[0]} and {b!r} in {names[1]}. Put them in one order, as with "
            "y.select(X.index)."
        )


@contextmanager
def naming_rows(labels: pd.Index | None) -> Iterator[None]:
    """Rewrite an error about a row so that it gives the row's label."""
    try:
        yield
    except RowError as error:
        if labels is None:
            raise
        label = labels[error.row : error.row + 1].tolist()[0]
        raise ValueError(f"Row {label!r} {error.cause}") from None


def read_weights(sample_weight: Any, n_rows: int, labels: pd.Index | None) -> Array:
    """Check weights, and their own labels if they have any, against a target's."""
    with naming_rows(labels):
        weights = check_weights(sample_weight, n_rows)
    check_same_labels(labels_of(sample_weight), labels, ("sample_weight", "y"))
    return weights


def _reordered(first: pd.Index, second: pd.Index) -> bool:
    """Tell whether both hold the same IDs, and neither just counts its rows."""
    counting = pd.RangeIndex(len(first))
    if first.equals(counting) or second.equals(counting) or not first.is_unique:
        return False
    if _identifies_rows(first) or _identifies_rows(second):
        first, second = pd.Index(_as_text(first)), pd.Index(_as_text(second))
    return bool(first.isin(second).all())


def _identifies_rows(labels: pd.Index) -> bool:
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.categories
    return labels.dtype.kind not in "biuf"


def _as_text(labels: pd.Index) -> Any:
    return np.asarray(
        labels.to_flat_index().astype(object).map(str)
        if labels.nlevels > 1
        else labels.astype(str)
    )

"""The container that carries objects through scikit-learn."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from .._utils.blocks import check_matrix_size, submatrix
from .._utils.typing import Array
from .._utils.validation import RowError, refuse_rows, to_floats
from ..spaces import Euclidean, MetricSpace, Precomputed
from ._averaging import Averager
from ._distributions import DistributionMethods
from ._labels import (
    as_labels,
    check_same_labels,
    find_labels,
    labels_of,
    naming_rows,
    read_weights,
    split_labels,
)
from ._pool import Pool, align, check_distances, join

_NOT_NUMBERS = (
    "A MetricTarget holds objects, not numbers. To score it, pass "
    "scoring=skfrechet.metrics.frechet_r2_scorer. To fit it, use an estimator of "
    "skfrechet. Its raw values are in `.data`."
)


class MetricTarget(DistributionMethods):
    """One object per row, to pass as ``y`` wherever scikit-learn takes one.

    A target is immutable. An integer index gives an object; a slice, mask or list
    gives a target that shares the objects and the distances computed so far.

    Parameters
    ----------
    data : array-like, sequence, DataFrame, Series or dict
        The objects, in a form that the space accepts. They are copied.
    space : MetricSpace
        The space that they live in, from :mod:`skfrechet.spaces`.
    labels : array-like, optional
        The rows' names. By default, the index or the keys of `data`.

    Examples
    --------
    >>> y = MetricTarget.from_samples({"a": [0, 2], "b": [1, 2, 3], "c": [5]}, p=1)
    >>> y
    MetricTarget(3 objects of shape (4,) in Wasserstein(p=1), labels 'a' to 'c')
    >>> y.select(["a", "c"]).distances()
    array([[0., 4.],
           [4., 0.]])
    """

    ndim = 1
    dtype = np.dtype(object)
    _pool: Pool
    _rows: Array
    _labels: pd.Index | None

    def __init__(self, data: Any, space: MetricSpace, *, labels: Any = None) -> None:
        if not isinstance(space, MetricSpace):
            raise TypeError(
                f"space must be a MetricSpace, such as Euclidean(); got {space!r}."
            )
        rows, self._labels = split_labels(data, labels)
        with naming_rows(self._labels):
            if hasattr(data, "columns"):
                columns = pd.Index(data.columns)
                self._pool = Pool(*space.prepare_table(rows, columns))
            else:
                self._pool = Pool(*space.prepare(rows))
        self._rows = self._pool.ids

    @classmethod
    def _view(cls, pool: Pool, rows: Array, labels: pd.Index | None = None) -> Self:
        target = cls.__new__(cls)
        target._pool, target._rows, target._labels = pool, rows, labels
        return target

    @classmethod
    def from_distances(cls, D: Any, *, labels: Any = None) -> Self:
        """Build a target from distances alone. Predictions are then medoids.

        Parameters
        ----------
        D : array-like of shape (n, n) or (n * (n - 1) / 2,)
            Distances, not squared; square or in SciPy's condensed form.
        labels : array-like, optional
            The rows' names. By default, the index of a DataFrame.

        Returns
        -------
        MetricTarget
            Its objects are the row numbers of `D`.
        """
        if isinstance(D, pd.DataFrame):
            if D.index.is_unique and set(D.columns) == set(D.index):
                D = D[D.index]
            labels = labels_of(D) if labels is None else labels
        with naming_rows(None if labels is None else as_labels(labels)):
            space = Precomputed(D)
        return cls(np.arange(len(space.matrix)), space, labels=labels)

    @property
    def space(self) -> MetricSpace:
        """The space of the objects."""
        return self._pool.space

    @property
    def labels(self) -> pd.Index | None:
        """The rows' names, if they have any."""
        return None if self._labels is None else self._labels.view()

    @property
    def data(self) -> Array:
        """The stacked objects, read-only."""
        data = self._pool.take(self._rows).view()
        data.flags.writeable = False
        return data

    @property
    def shape(self) -> tuple[int]:
        """The number of rows, as ``(n,)``."""
        return (len(self),)

    def select(self, labels: Any) -> Self:
        """Return the rows with these labels, in this order.

        Parameters
        ----------
        labels : array-like
            Usually ``X.index``.

        Returns
        -------
        MetricTarget
        """
        if self._labels is None:
            raise ValueError("This target has no labels. Build it with `labels=`.")
        return self[find_labels(self._labels, as_labels(labels))]

    def to_frame(self) -> pd.DataFrame:
        """Return a table with one object per row, indexed by the labels."""
        values, names = self.space.columns(self.data)
        return pd.DataFrame(values, index=self.labels, columns=names, copy=True)

    def to_graphs(self) -> list[Any]:
        """Return the objects of a graph space as NetworkX graphs."""
        if not hasattr(self.space, "to_networkx"):
            raise TypeError(f"This needs graphs, not {self.space!r}.")
        return self.space.to_networkx(self.data)

    def distances(self, other: MetricTarget | None = None) -> Array:
        """Return the matrix of distances, not squared.

        Parameters
        ----------
        other : MetricTarget, optional
            The objects of the columns. By default, this target's own.

        Returns
        -------
        ndarray of shape (len(self), len(other))
        """
        if other is None:
            matrix = self._distances()
        elif known := self._known_distances(other):
            matrix = submatrix(*known)
        else:
            check_matrix_size(len(self), len(other))
            matrix = self._measure("pairwise", other)
        return matrix if matrix.flags.writeable else matrix.copy()

    def paired_distances(self, other: MetricTarget) -> Array:
        """Return the distance from each object to the one in its row of `other`.

        Parameters
        ----------
        other : MetricTarget
            As many objects, in the same space.

        Returns
        -------
        ndarray of shape (n,)
        """
        known = self._known_distances(other)
        if len(other) != len(self):
            raise ValueError(f"The targets have {len(self)} and {len(other)} rows.")
        if known:
            matrix, rows, columns = known
            return matrix[rows, columns]
        return self._measure("paired", other)

    def frechet_mean(self, weights: Any = None) -> Any:
        """Return the object that minimises the weighted squared distances.

        Parameters
        ----------
        weights : array-like of shape (n,), optional
            They may be negative, and are scaled to sum to 1.

        Returns
        -------
        object
            In the form of ``self[0]``. The space says how it is found.
        """
        given = labels_of(weights)
        weights = np.ones(len(self)) if weights is None else to_floats(weights)
        if weights.shape != self.shape:
            raise ValueError(f"weights has shape {weights.shape}, not {self.shape}.")
        check_same_labels(given, self._labels, ("weights", "y"))
        with naming_rows(self._labels):
            refuse_rows(~np.isfinite(weights), "has a NaN or infinite weight.")
        if weights.sum() <= 1e-14 * np.abs(weights).sum():
            raise ValueError("The weights must have a positive sum.")
        return self._mean(weights)[0]

    def frechet_variance(self, weights: Any = None) -> float:
        """Return the mean squared distance to the Fréchet mean.

        Parameters
        ----------
        weights : array-like of shape (n,), optional
            Frequencies of the rows.

        Returns
        -------
        float
        """
        weights = read_weights(weights, len(self), self._labels)
        squared = self.distances(self._mean(weights))[:, 0] ** 2
        return float(np.average(squared, weights=weights))

    # What the estimators use. The arrays may be shared, so they are never written.

    def _distances(self) -> Array:
        matrix, where = self._held_distances()
        return submatrix(matrix, where, where)

    def _held_distances(self) -> tuple[Array, Array]:
        try:
            return self._pool.held_distances(self._rows)
        except RowError as error:
            row = int(np.argmax(self._rows == error.row))
            with naming_rows(self._labels):
                raise RowError(row, error.cause) from None

    def _features(self) -> Array:
        return self._pool.features(self._rows)

    def _mean(self, weights: Array) -> Self:
        present = self[weights != 0]
        shares = weights[None, weights != 0] / weights.sum()
        # As the basis, the shares spare a medoid the whole matrix of squares.
        return self._view(*Averager(present, shares)([np.ones((1, 1))]))

    def _known_distances(self, other: MetricTarget) -> tuple[Array, ...] | None:
        if not isinstance(other, MetricTarget):
            raise TypeError(f"Expected a MetricTarget, got {type(other).__name__}.")
        related = self._pool.shares_origin(other._pool)
        if isinstance(self.space, Precomputed) or not related:
            return None
        return self._pool.known_distances(
            *(y._pool.ids[y._rows] for y in (self, other))
        )

    def _measure(self, method: str, other: MetricTarget) -> Array:
        space, stacks = align([(y._pool, y._rows) for y in (self, other)])
        if space.hilbertian and space.costly_features:  # Their features are cached.
            given = self.data, other.data
            if all(map(np.array_equal, stacks, given, strict=True)):
                space, stacks = Euclidean(), [self._features(), other._features()]
        with naming_rows(self._labels):
            return check_distances(getattr(space, method)(*stacks))

    # The array protocols that scikit-learn's tools rely on.

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Any]:
        return (self._pool.data[row] for row in self._rows)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if isinstance(key, str):
            raise TypeError(f"Index by position, or use select([{key!r}]) for a label.")
        if hasattr(key, "__array__"):
            given, key = labels_of(key), np.asarray(key)
            if key.dtype == bool and key.shape == self.shape:
                check_same_labels(given, self._labels, ("the mask", "y"))
        rows = self._rows[key]
        if rows.ndim == 0:
            return self._pool.data[rows]
        if rows.ndim > 1:
            raise TypeError(_NOT_NUMBERS)
        return self._view(
            self._pool, rows, None if self._labels is None else self._labels[key]
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if dtype is not None and np.dtype(dtype) != object:
            raise TypeError(_NOT_NUMBERS)
        points = (Point(self, row) for row in range(len(self)))
        return np.fromiter(points, dtype=object, count=len(self))

    def __array_function__(
        self, function: Any, types: Any, args: Any, kwargs: Any
    ) -> Any:
        if function is np.concatenate and all(
            isinstance(y, MetricTarget) for y in args[0]
        ):
            return concatenate(args[0])
        return function(
            *_as_arrays(args), **{k: _as_arrays(v) for k, v in kwargs.items()}
        )

    def __getstate__(self) -> dict[str, Any]:
        held, rows = np.unique(self._rows, return_inverse=True)
        index = self._labels
        labels = None if index is None else (index.to_numpy(), list(index.names))
        return {
            "format": 1,
            "space": self.space,
            "data": self._pool.take(held),
            "key": self._pool.key,
            "ids": self._pool.ids[held],
            "rows": rows,
            "labels": labels,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._pool = Pool(state["space"], state["data"], state["key"], state["ids"])
        self._rows, self._labels = state["rows"], None
        if state["labels"] is not None:
            values, names = state["labels"]
            labels = (
                pd.MultiIndex.from_tuples(values) if names[1:] else pd.Index(values)
            )
            self._labels = labels.set_names(names)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        shape = self._pool.data.shape[1:]
        text = f"{len(self)} object{'s' * (len(self) != 1)}"
        text += f" of shape {shape}" if shape else ""
        text += f" in {self.space!r}"
        if self._labels is not None and len(self):
            first, last = self._labels[[0, -1]].tolist()
            text += f", labels {first!r}" + (f" to {last!r}" if len(self) > 1 else "")
        return f"MetricTarget({text})"


class Point:
    """One row of a target, as an element of a NumPy object array."""

    __slots__ = ("row", "target")

    def __init__(self, target: MetricTarget, row: int) -> None:
        self.target, self.row = target, row

    def __float__(self) -> float:
        raise TypeError(_NOT_NUMBERS)

    def __repr__(self) -> str:
        return f"<row {self.row} of {self.target!r}>"


def concatenate(targets: Sequence[MetricTarget]) -> MetricTarget:
    """Return the rows of all targets, one after another."""
    labels = [y._labels for y in targets if y._labels is not None]
    joined = labels[0].append(labels[1:]) if len(labels) == len(targets) else None
    return MetricTarget._view(*join([(y._pool, y._rows) for y in targets]), joined)


def _as_arrays(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_as_arrays, value))
    return np.asarray(value) if isinstance(value, MetricTarget) else value

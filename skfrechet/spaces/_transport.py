"""Distributions in several dimensions, under the Wasserstein distance."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._utils.blocks import row_blocks
from .._utils.parallel import parallel_map
from .._utils.typing import Array
from .._utils.validation import (
    ROUNDING,
    RowError,
    check_positive,
    refuse_rows,
    rows_to_floats,
    stack_floats,
    to_floats,
)
from ._barycentres import barycentres
from ._base import MetricSpace
from ._measures import Clouds, Histograms, Measure, measures, pad, transport

_LEVELS = 12
_DIRECTIONS = 12


class OptimalTransport(MetricSpace):
    r"""Point clouds or histograms, under the exact Wasserstein distance.

    .. math:: W_p(a, b)^p = \min_\pi \sum_{ij} \pi_{ij} \|x_i - y_j\|^p

    A cloud is an array of shape (k, d), or a tuple ``(points, weights)``. It is held
    with its masses as a last column, padded with points of mass 0.

    For every `p`, a prediction is an approximate W2 barycentre: the weighted mean of
    the transport maps from a common reference, refined where few objects carry
    weight. Negative weights are kept, and extrapolate the maps.

    Parameters
    ----------
    p : float, default=2
        The order, at least 1.
    support : array-like of shape (m, d), optional
        With it, an object is a histogram of m counts at these points, such as an
        image, and is held flat. Predictions stay on the support.
    n_jobs : int, optional
        The number of joblib workers that compute distances.

    Examples
    --------
    >>> OptimalTransport().distance([[0, 0], [1, 0]], [[3, 4], [4, 4]])
    5.0
    >>> OptimalTransport(p=1, support=[[0, 0], [0, 2]]).distance([1, 1], [0, 3])
    1.0
    """

    hilbertian = False
    costly_features = True
    shares_work = True
    _n_dims: int | None = None

    def __init__(
        self, p: float = 2, *, support: Any = None, n_jobs: int | None = None
    ) -> None:
        check_positive("p", p)
        if p < 1:
            raise ValueError(f"p must be at least 1, got {p!r}.")
        if support is not None:
            support = to_floats(support)
            if support.ndim not in (1, 2) or not np.isfinite(support).all():
                raise ValueError("support must hold finite points, of shape (m, d).")
            support = support.reshape(len(support), -1)
        self.p, self.support, self.n_jobs = p, support, n_jobs

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Return the space with the points' dimension, and masses that sum to 1."""
        space = copy.copy(self)
        if self.support is None:
            stack = self._read_clouds(data)
            space._n_dims = stack.shape[2] - 1
        else:
            stack = stack_floats(data).reshape(len(data), -1)
            if stack.shape[1] != len(self.support):
                raise ValueError(
                    f"The support has {len(self.support)} points, but each histogram "
                    f"has {stack.shape[1]} counts. Give one count for each point."
                )
        masses = self._form().atoms(stack)[1]
        refuse_rows(
            masses < -ROUNDING * masses.max(axis=1, keepdims=True),
            "has a negative mass. Correct it, or set it to 0.",
        )
        np.maximum(masses, 0, out=masses)
        refuse_rows(masses.max(axis=1) == 0, "is empty: it has no mass. Drop it.")
        totals = masses.sum(axis=1, keepdims=True)
        masses /= np.where(np.abs(totals - 1) < 1e-14, 1, totals)
        return space, stack

    def validate(self, data: Any) -> Array:
        """Stack clouds or histograms, each with a total mass of 1."""
        return self.prepare(data)[1]

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Pad clouds to one number of points."""
        if self.support is None:
            size = max(stack.shape[1] for _, stack in parts)
            parts = [(space, pad(stack, size)) for space, stack in parts]
        return super().align(parts)

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if b is not None:
            pairs = np.indices((len(a), len(b))).reshape(2, -1).T
            return self._distances(a, b, pairs).reshape(len(a), len(b))
        out, upper = np.zeros((len(a), len(a))), np.triu_indices(len(a), 1)
        out[upper] = self._distances(a, a, np.transpose(upper))
        return out + out.T

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        return self._distances(a, b, np.arange(len(a)).repeat(2).reshape(-1, 2))

    def embed(self, data: Array) -> Array:
        """Return rough features: mean quantiles along fixed directions."""
        points, masses = self._form().atoms(data)
        size = points.shape[2]
        n_bases = -(-_DIRECTIONS // size)
        draws = np.random.default_rng(0).normal(size=(n_bases, size, size))
        directions = np.linalg.qr(draws).Q.reshape(-1, size)
        features = np.concatenate(
            [
                _cell_means(directions @ points[block].mT, masses[block, None])
                for block in row_blocks(len(data), masses.shape[1] * len(directions))
            ]
        )
        return features.reshape(len(data), -1) / np.sqrt(n_bases * _LEVELS)

    def mean(self, data: Array, weights: Array) -> Array:
        """Return an approximate barycentre for each row of `weights`."""
        return barycentres(self._form(), data, weights)

    def _form(self) -> Clouds | Histograms:
        return Clouds() if self.support is None else Histograms(self.support)

    def _parameters(self) -> dict[str, Any]:
        return {"p": self.p, "support": self.support}  # n_jobs changes no distance.

    def _distances(self, a: Array, b: Array, pairs: Array) -> Array:
        costs = parallel_map(
            _cost,
            pairs,  # type: ignore[arg-type]
            *(measures(self._form(), stack) for stack in (a, b)),
            self.p,
            n_jobs=self.n_jobs,
            progress="Optimal transport",
            delay=3,
        )
        return np.array(costs) ** (1 / self.p)

    def _read_clouds(self, data: Any) -> Array:
        weighted = [
            isinstance(item, tuple) and len(item) == 2 and np.ndim(item[0]) == 2
            for item in data
        ]
        clouds = rows_to_floats(c[0] if w else c for c, w in zip(data, weighted))
        given = rows_to_floats(c[1] if w else 1 for c, w in zip(data, weighted))
        for row, (points, weights) in enumerate(zip(clouds, given)):
            if points.ndim != 2 or not points.size:
                raise RowError(
                    row,
                    "is not a cloud of shape (k, d), k > 0. For histograms pass "
                    "support=; for samples on the line use MetricTarget.from_samples.",
                )
            if weighted[row] and weights.shape != points.shape[:1]:
                raise RowError(row, "needs exactly one weight for each point.")
            held = points.shape[1] - 1 == self._n_dims and not weighted[row]
            if not (held and abs(points[:, -1].sum() - 1) < ROUNDING):
                clouds[row] = np.column_stack([points, weights * np.ones(len(points))])
        size = max(map(len, clouds))
        refuse_rows(
            np.array([cloud.shape[1] != clouds[0].shape[1] for cloud in clouds]),
            "has points of another dimension than the first row. All need one.",
        )
        return stack_floats([pad(cloud, size) for cloud in clouds])


def _cost(pair: Array, a: list[Measure], b: list[Measure], p: float) -> float:
    return transport(a[pair[0]], b[pair[1]], p)[1]


def _cell_means(values: Array, masses: Array) -> Array:
    """Average each quantile function, along the last axis, over equal cells."""
    order = values.argsort(axis=-1)
    values, masses = (np.take_along_axis(x, order, -1) for x in (values, masses))
    below = masses.cumsum(axis=-1) - masses
    levels = np.linspace(0, 1, _LEVELS + 1)
    integrals = [
        np.vecdot(np.clip(level - below, 0, masses), values) for level in levels
    ]
    return np.diff(np.stack(integrals, axis=-1)) * _LEVELS

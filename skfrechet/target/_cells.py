"""One grid of probability cells for distributions of unequal sizes.

Each quantile function is replaced by its mean on every cell. That is exact when
the cells' edges include all its jumps. When there are too many jumps, the edges
go where the functions rise most, and are refined until distances settle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._utils.blocks import check_matrix_size
from .._utils.typing import Array
from ..spaces import Wasserstein

_FIRST_BUDGET = 1024
_LAST_BUDGET = 32768
_TOLERANCE = 1.5e-3  # of the median distance, on the rows that are hardest to hold
_PROBES = 16
_RAMP_EDGES = np.sin(np.linspace(0, np.pi / 2, 257)) ** 2


class Pieces(NamedTuple):
    """Quantile functions that run from `low` to `high` between the same `knots`.

    `knots` has shape (k + 1,), from 0 to 1. `low` and `high` have shape
    (len(rows), k), and are one array for step functions.
    """

    rows: Array
    knots: Array
    low: Array
    high: Array

    def cell_means(self, edges: Array) -> Array:
        """Average each function between consecutive edges."""
        masses, origin = np.diff(self.knots), self.low[:, [self.low.shape[1] // 2]]
        piece = np.searchsorted(self.knots[1:-1], edges, side="right")
        inside, start = edges - self.knots[piece], self.low[:, piece]
        value = start
        if self.high is not self.low:
            value = start + (self.high[:, piece] - start) * (inside / masses[piece])
        areas = ((self.low + self.high) / 2 - origin) * masses
        integral = (np.cumsum(areas, axis=1) - areas)[:, piece]
        integral += inside * ((start + value) / 2 - origin)
        means = np.diff(integral, axis=1) / np.diff(edges) + origin
        last = np.searchsorted(self.knots[1:-1], edges[1:], side="left")
        return np.minimum(np.maximum(means, value[:, :-1]), self.high[:, last])

    def rises(self) -> Array:
        """Return how far each function climbs around each inner knot."""
        return np.diff(self.low + self.high, axis=1) / 2


def weighted_pieces(
    row: int, masses: Array, low: Array, high: Array | None = None
) -> Pieces:
    """Describe one distribution by its atoms at `low`, or its bins up to `high`."""
    knots = np.concatenate([[0], np.cumsum(masses)])
    knots = np.round(knots / knots[-1], 14)
    kept = np.diff(knots) > 0
    low = low[None, kept]
    high = low if high is None else high[None, kept]
    return Pieces(np.array([row]), np.append(0, knots[1:][kept]), low, high)


def discretize(
    groups: Sequence[Pieces], space: Wasserstein
) -> tuple[Wasserstein, Array]:
    """Return the space on common cells, and every row's values on them."""
    discrete = all(group.high is group.low for group in groups)
    ranking, budget = _rank_knots(groups), _FIRST_BUDGET
    while True:
        edges = _choose_edges(*ranking, budget, discrete)
        if not discrete:
            edges = np.union1d(edges, _beside_gaps(groups, edges))
        gridded = space.with_cells(edges, discrete=discrete)
        values = _evaluate(groups, edges)
        if (
            len(ranking[0]) <= budget
            or budget >= _LAST_BUDGET
            or _settled(groups, gridded, values, 8 * budget)
        ):
            return gridded, values
        budget *= 2


def _evaluate(groups: Sequence[Pieces], edges: Array) -> Array:
    n_rows = sum(len(group.rows) for group in groups)
    check_matrix_size(
        n_rows, len(edges), "Pass fewer quantiles of each row to from_quantiles"
    )
    values = np.empty((n_rows, len(edges) - 1))
    for group in groups:
        values[group.rows] = group.cell_means(edges)
    return values


def _rank_knots(groups: Sequence[Pieces]) -> tuple[Array, Array]:
    """Return the levels at which any row rises, and the largest rise at each."""
    knots = np.concatenate([group.knots[1:-1] for group in groups])
    rises = np.concatenate([group.rises().max(axis=0) for group in groups])
    levels, which = np.unique(knots[rises > 0], return_inverse=True)
    largest = np.zeros(len(levels))
    np.maximum.at(largest, which, rises[rises > 0])
    return levels, largest


def _choose_edges(levels: Array, rises: Array, budget: int, discrete: bool) -> Array:
    """Take the largest rises, and spread the other edges by rise and by level."""
    if len(levels) > budget:
        cutoff = np.partition(rises, -budget // 2)[-budget // 2 - 1]
        large = rises > cutoff * (1 + 1e-9)
        climb = np.cumsum(np.minimum(rises, cutoff))
        progress = (climb / climb[-1] + levels) / 2
        spread = np.searchsorted(progress[:-1], np.linspace(0, 1, budget - large.sum()))
        levels = np.append(levels[large], levels[spread])
    return np.union1d(levels, [0, 1] if discrete else np.round(_RAMP_EDGES, 14))


def _beside_gaps(groups: Sequence[Pieces], edges: Array) -> Array:
    """Return edges that put thin cells around empty bins, to keep them empty."""
    gaps = [
        group.knots[1:-1][(group.low[:, 1:] > group.high[:, :-1]).any(axis=0)]
        for group in groups
    ]
    chosen = np.intersect1d(np.concatenate(gaps), edges)
    return np.clip(np.append(chosen - 1e-9, chosen + 1e-9), 0, 1)


def _settled(
    groups: Sequence[Pieces], space: Wasserstein, values: Array, budget: int
) -> bool:
    """Compare with a much finer grid, on typical rows and on those that lost most."""
    widths = np.diff(space.edges(values.shape[1]))
    means = values @ widths
    lost = -np.square(values - means[:, None]) @ widths
    for rows, knots, low, high in groups:
        squares = ((low + high) / 2 - means[rows, None]) ** 2 + (high - low) ** 2 / 12
        lost[rows] += squares @ np.diff(knots)
    typical = np.argsort(means)[np.linspace(0, len(means) - 1, _PROBES).astype(int)]
    probes = np.union1d(np.argsort(lost)[-_PROBES:], typical)
    if len(probes) < 2:
        return True
    number = np.full(len(values), -1)
    number[probes] = np.arange(len(probes))
    chosen = [
        Pieces(number[rows][mask], knots, low[mask], high[mask])
        for rows, knots, low, high in groups
        if (mask := number[rows] >= 0).any()
    ]
    edges = _choose_edges(*_rank_knots(chosen), budget, space.discrete)
    fine = space.with_cells(edges).pairwise(_evaluate(chosen, edges))
    error = np.abs(fine - space.pairwise(values[probes])).max()
    return bool(error <= _TOLERANCE * np.median(fine[np.triu_indices(len(fine), 1)]))

"""Whether, and where, a sequence of objects changes."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.resampling import (
    batch_sizes,
    block_permutations,
    make_generator,
    resampling_pvalue,
)
from .._utils.typing import Array
from .._utils.validation import refuse_rows
from ..target import MetricTarget
from ..target._checks import read_groups
from ..target._labels import naming_rows
from ._inputs import NEGLIGIBLE, check_share, coordinates, read_responses

_RUN = 32  # Rows that are summed side by side.


@dataclass(frozen=True, eq=False)
class ChangePointResult:
    """The result of :func:`frechet_change_point`.

    Attributes
    ----------
    statistic : float
        The largest value of `scan`.
    pvalue : float
        From resampling. This is the one to report.
    asymptotic_pvalue : float
        From the tail of the Brownian bridge limit, which rejects too often in short
        sequences. It is NaN with `groups`, where that limit does not hold.
    location : int
        The number of rows before the change: ``y[:location]`` and ``y[location:]``
        are the two parts.
    label : object
        The label of the first row after the change, or None if `y` has no labels.
    scan : ndarray of shape (n,)
        The statistic for a change just before each row; NaN within the cutoff.
    null_distribution : ndarray of shape (n_resamples,)
        The statistic of each resample; with `groups`, scaled to the dependence of
        the data.
    """

    statistic: float
    pvalue: float
    asymptotic_pvalue: float
    location: int
    label: Any
    scan: Array = field(repr=False)
    null_distribution: Array = field(repr=False)


def frechet_change_point(
    y: Any,
    *,
    cutoff: float = 0.1,
    groups: Any = None,
    n_resamples: int = 999,
    random_state: Any = None,
) -> ChangePointResult:
    """Find and test one change in mean or variance (Dubey and Müller, 2020).

    See :ref:`change-point`.

    Parameters
    ----------
    y : MetricTarget or array-like
        The objects, in the order of time.
    cutoff : float, default=0.1
        The least share of the rows on either side of the change, below 0.5.
    groups : array-like of shape (n,), optional
        Runs of consecutive rows that may depend on one another, such as the month
        of each day. They are permuted as wholes, and may differ in size.
    n_resamples : int, default=999
    random_state : int or RandomState, optional

    Returns
    -------
    ChangePointResult

    Examples
    --------
    >>> samples = np.random.default_rng(0).normal(size=(60, 50))
    >>> samples[40:] += 1
    >>> y = MetricTarget.from_samples(samples)
    >>> result = frechet_change_point(y, random_state=0)
    >>> result.location, result.pvalue
    (40, 0.001)
    """
    y = read_responses(y)
    splits = _splits(len(y), cutoff)
    codes = np.arange(len(y)) if groups is None else _read_blocks(groups, y)
    points, rng = coordinates(y), make_generator(random_state)
    squared = squared_norms(points)
    noise = max(squared.var(), NEGLIGIBLE)
    columns = np.ascontiguousarray(np.column_stack([points, squared - squared.mean()]))

    window = math.ceil(len(y) / (codes.max() + 1) / 2)
    sums = columns.cumsum(axis=0)[:, None]
    observed = _window_variance(sums, window, noise)

    def resample(count: int) -> Array:
        orders = block_permutations(rng, count, codes)
        moved = _accumulate(columns.take(orders.T, axis=0))
        peaks = _contrasts(moved, splits).max(axis=0) / noise
        if groups is None:
            return peaks
        return peaks * (observed / _window_variance(moved, window, noise)) ** 2

    null = np.concatenate([resample(k) for k in batch_sizes(n_resamples, columns.size)])
    scan = np.full(len(y), np.nan)
    scan[splits] = _contrasts(sums, splits)[:, 0] / noise
    location = int(np.nanargmax(scan))
    statistic = float(scan[location])
    return ChangePointResult(
        statistic,
        resampling_pvalue(statistic, null),
        _bridge_tail(statistic, cutoff) if groups is None else np.nan,
        location,
        None if y.labels is None else y.labels.tolist()[location],
        scan,
        null,
    )


def _accumulate(rows: Array) -> Array:
    """Take running sums in place, by whole rows; ``cumsum`` goes entry by entry."""
    for i in range(1, _RUN):
        rows[i::_RUN] += rows[i - 1 : -1 : _RUN]
    before = rows[_RUN - 1 :: _RUN].cumsum(axis=0)
    for i in range(_RUN):
        later = rows[_RUN + i :: _RUN]
        later += before[: len(later)]
    return rows


def _contrasts(sums: Array, splits: Array) -> Array:
    """Return ``n u (1 - u) [(V₁ - V₂)² + (2 d²(mean₁, mean₂))²]`` for each split.

    `sums` has shape (n, orders, r + 1): running sums of the centred points, then of
    their centred squared lengths. The two parts' sums are opposite, so one is enough.
    """
    first, second = 1 / splits[:, None], 1 / (len(sums) - splits[:, None])
    sums = sums[splits[0] - 1 : splits[-1]]
    lengths, both = squared_norms(sums[..., :-1]), first + second
    of_variances = sums[..., -1] * both - lengths * (first**2 - second**2)
    of_means = 2 * lengths * both**2
    return (of_variances**2 + of_means**2) / both


def _window_variance(sums: Array, window: int, noise: float) -> Array:
    """Return each order's mean squared sum over `window` consecutive rows.

    Moving blocks cuts the dependence across their seams, and lowers this. The scan
    grows at most as its square, by which each resample is scaled back.
    """
    windows = sums[window - 1 :].copy()
    windows[1:] -= sums[:-window]
    squares = np.einsum("nkr,nkr->kr", windows, windows) / len(windows)
    return squares[:, :-1].sum(axis=1) + squares[:, -1] / noise + NEGLIGIBLE


def _bridge_tail(statistic: float, cutoff: float) -> float:
    """Approximate the chance that ``B(u)² / (u (1 - u))`` ever passes `statistic`."""
    if statistic <= 1:
        return 1.0
    density = np.exp(-statistic / 2) / np.sqrt(2 * np.pi * statistic)
    span = 2 * np.log((1 - cutoff) / cutoff)
    return float(min(1, density * ((statistic - 1) * span + 4)))


def _splits(n_rows: int, cutoff: float) -> Array:
    """Return the sizes that the first part may have."""
    check_share("cutoff", cutoff, 0.5)
    least = math.ceil(cutoff * n_rows * (1 - 1e-12))
    if n_rows < max(2 * least, 4):
        raise ValueError(
            f"Too few rows: a change point needs at least 4, and {least} on either "
            f"side with cutoff={cutoff}; got {n_rows}. Add rows or lower the cutoff."
        )
    return np.arange(least, n_rows - least + 1)


def _read_blocks(groups: Any, y: MetricTarget) -> Array:
    codes, _ = read_groups(groups, y)
    with naming_rows(y.labels):
        refuse_rows(
            np.diff(codes, prepend=0) < 0,
            "is apart from the earlier rows of its group. Groups must be runs of "
            "consecutive rows: where several subjects are followed side by side, "
            "group the rows by period.",
        )
    return codes

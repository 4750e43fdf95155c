"""Whether groups of objects differ in their Fréchet means or variances."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import chdtrc

from .._utils.linalg import squared_norms
from .._utils.resampling import (
    batch_sizes,
    make_generator,
    permutations,
    resampling_pvalue,
)
from .._utils.typing import Array
from ..target._checks import read_groups
from ._inputs import NEGLIGIBLE, coordinates, read_responses
from ._permutation import split_design
from ._score import score_test


@dataclass(frozen=True, eq=False)
class AnovaResult:
    """The result of :func:`frechet_anova`.

    Attributes
    ----------
    statistic : float
        That of Dubey and Müller; with `clusters`, a score statistic.
    pvalue : float
        From resampling. This is the one to report.
    asymptotic_pvalue : float
        From the chi-squared limit, which rejects too often in small groups. It is
        NaN with `clusters`, where that limit does not hold.
    null_distribution : ndarray of shape (n_resamples,)
        The statistic of each resample.
    """

    statistic: float
    pvalue: float
    asymptotic_pvalue: float
    null_distribution: Array = field(repr=False)


def frechet_anova(
    y: Any,
    groups: Any,
    *,
    clusters: Any = None,
    n_resamples: int = 999,
    random_state: Any = None,
) -> AnovaResult:
    """Test whether groups differ in mean or variance (Dubey and Müller, 2019).

    See :ref:`frechet-anova`.

    Parameters
    ----------
    y : MetricTarget or array-like
        One object per row.
    groups : array-like of shape (n,)
        The groups to compare, of at least three rows each.
    clusters : array-like of shape (n,), optional
        Rows that may depend on one another, which other functions call `groups`:
        those of one subject, or of one block of a time series. Clusters may differ
        in size, and each may lie in one group or span several.
    n_resamples : int, default=999
    random_state : int or RandomState, optional

    Returns
    -------
    AnovaResult

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> rng = np.random.default_rng(0)
    >>> spread = np.repeat([1, 1, 3], 20)
    >>> y = MetricTarget.from_samples(spread[:, None] * rng.normal(size=(60, 50)))
    >>> frechet_anova(y, np.repeat(["a", "b", "c"], 20), random_state=0).pvalue
    0.001
    """
    y = read_responses(y)
    codes, names = read_groups(groups, y)
    sizes = np.bincount(codes)
    if sizes.min() < 3:
        raise ValueError(
            f"Group {names.tolist()[sizes.argmin()]!r} has {sizes.min()} of the 3 rows "
            "that its spread needs. Drop it or merge it with another. For a numeric "
            "predictor, use permutation_test."
        )
    units = None if clusters is None else read_groups(clusters, y, "clusters")[0]
    points, rng = coordinates(y), make_generator(random_state)
    if units is None:
        statistic = float(_statistics(points, codes[None], sizes)[0])
        null = np.concatenate(
            [
                _statistics(points, codes[permutations(rng, count, len(y))], sizes)
                for count in batch_sizes(n_resamples, len(y) * len(sizes))
            ]
        )
        asymptotic = float(chdtrc(len(sizes) - 1, statistic))
    else:
        indicators = codes[:, None] == np.arange(1, len(sizes))
        design = split_design(1.0 * indicators, np.ones(len(sizes) - 1, dtype=bool))
        statistic, null, _ = score_test(
            *design, _with_spread(points), units, n_resamples, rng
        )
        asymptotic = np.nan
    return AnovaResult(statistic, resampling_pvalue(statistic, null), asymptotic, null)


def _statistics(points: Array, codes: Array, sizes: Array) -> Array:
    """Return the statistic for each row of `codes`, a division into the groups.

    Its sum over pairs of groups is a variance of the groups' variances, with weights
    ``share / noise``; `noise` is the variance of the squared distances in a group.
    """
    members = 1.0 * (codes[:, None] == np.arange(len(sizes))[:, None])
    flat = members.reshape(-1, len(points))
    means = flat @ points / np.tile(sizes, len(codes))[:, None]
    offsets = squared_norms(means)
    squared = squared_norms(points) - 2 * means @ points.T + offsets[:, None]
    squared = squared.reshape(members.shape)
    variances = np.vecdot(members, squared) / sizes
    noise = np.vecdot(members, (squared - variances[..., None]) ** 2) / sizes
    noise = np.maximum(noise, NEGLIGIBLE)

    shares = sizes / len(points)
    weights = shares / noise
    centre = np.average(variances, axis=1, weights=weights, keepdims=True)
    of_variances = np.vecdot(weights, (variances - centre) ** 2)
    of_means = (offsets.reshape(noise.shape) @ shares) ** 2 / (noise @ shares**2)
    return len(points) * (of_variances + of_means)


def _with_spread(points: Array) -> Array:
    """Add each point's distance from the mean as a column of variance 1."""
    distances = np.sqrt(squared_norms(points))
    scale = np.sqrt(distances.var() + NEGLIGIBLE)
    return np.column_stack([points, (distances - distances.mean()) / scale])

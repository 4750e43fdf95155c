"""An order of the rows that comes from their content, so that seeds mean the same."""

import zlib
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.typing import Array
from ..target import MetricTarget


def rank_rows(keys: Array, y: MetricTarget) -> Array:
    """Number the distinct rows in the order of their `keys`, then of their objects.

    `keys` has shape (n, p). Rows with equal keys and objects get one number.
    """
    ranks = _lexical_ranks(keys)
    tied = np.flatnonzero(np.bincount(ranks)[ranks] > 1)
    if not len(tied):
        return ranks
    objects = y[tied].data
    if objects.dtype == object:
        objects = np.array([joblib.hash(item) for item in objects])
    within = np.zeros_like(ranks)
    within[tied] = _lexical_ranks(objects.reshape(len(tied), -1))
    return _lexical_ranks(np.column_stack([ranks, within]))


def repeats_by_chance(y: MetricTarget, ranks: Array, weights: Array) -> bool:
    """Tell whether rows repeat, and responses do so even where X differs.

    The data are then discrete, and equal rows are separate observations. Otherwise
    they are copies, which say nothing new about the noise.
    """
    if np.bincount(ranks, weights).max() <= 1:
        return False
    return bool(2 * rank_rows(np.zeros((len(y), 1)), y).max() < ranks.max())


def effective_counts(X: Array, y: MetricTarget, weights: Array) -> Array:
    """Scale the weights to sum to Kish's effective number of distinct rows.

    Copies, and weights such as populations, then do not pass for more evidence.
    """
    ranks = rank_rows(X, y)
    if repeats_by_chance(y, ranks, weights):
        return weights
    totals = np.bincount(ranks, weights)
    return weights * (totals.sum() / (totals @ totals))


def number_observations(X: Any, y: MetricTarget) -> Array:
    """Number the rows of any table by their content. Copies share a number."""
    ranks = rank_rows(_sort_keys(X), y)
    if repeats_by_chance(y, ranks, np.ones(len(y))):
        return np.argsort(np.argsort(ranks, kind="stable"))
    return ranks


def shuffle_codes(
    X: Any, y: MetricTarget, codes: Array, rng: np.random.Generator
) -> Array:
    """Renumber the groups at random, whatever the order and the units of the rows.

    The ranks of the objects join the seed. Otherwise one seed would pick the same
    quantiles of every data set, and its error in coverage would not average out.
    """
    order = np.argsort(number_observations(X, y), kind="stable")
    pattern = rank_rows(np.zeros((len(y), 1)), y)[order]
    rng = np.random.default_rng(rng.integers(2**32) ^ zlib.crc32(pattern.tobytes()))
    return np.argsort(rng.permutation(pd.unique(codes[order])))[codes]


def _sort_keys(X: Any) -> Array:
    """Rank the values in each column of a table. Other predictors all tie."""
    if sparse.issparse(X) or len(getattr(X, "shape", ())) > 2:
        return np.zeros((X.shape[0], 1))
    columns = [column for _, column in pd.DataFrame(X).infer_objects().items()]
    columns = [c if c.dtype.kind in "biufmM" else c.map(str) for c in columns]
    return np.column_stack([np.asarray(c.factorize(sort=True)[0]) for c in columns])


def _lexical_ranks(rows: Array) -> Array:
    """Rank rows by as few of their first columns as tell them apart."""
    order, width = np.argsort(rows[:, 0]), 1
    tied = np.flatnonzero(rows[order[1:], 0] == rows[order[:-1], 0])
    while len(tied) and width < rows.shape[1]:
        width *= 8
        head = rows[:, :width]
        if (head[order[tied]] != head[order[tied + 1]]).any():
            order = np.lexsort(head.T[::-1])
            tied = np.flatnonzero((head[order[1:]] == head[order[:-1]]).all(axis=1))
    steps, ranks = np.ones(len(rows) - 1, np.intp), np.zeros(len(rows), np.intp)
    steps[tied] = 0
    ranks[order[1:]] = steps.cumsum()
    return ranks

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from skfrechet import MetricTarget
from skfrechet.inference import permutation_test
from skfrechet.spaces import CustomMetric
from tests.inference.enumeration import assert_drawn_from


def residuals(values, others):
    design = np.column_stack([np.ones(len(values)), others])
    return values - design @ np.linalg.lstsq(design, values)[0]


def literal_statistic(tested, others, y, groups):
    basis, rest = np.linalg.qr(residuals(tested, others))[0], residuals(y, others)
    scores = np.array([basis[groups == g].T @ rest[groups == g] for g in set(groups)])
    return np.sum(scores.sum(axis=0) ** 2) / np.sum(scores**2)


@pytest.mark.parametrize("n_resamples", [2999, 3000])  # 3001 is prime.
def test_permutations_are_those_of_the_residuals(rng, n_resamples):
    X, y, rows = rng.normal(size=(6, 3)), rng.normal(size=(6, 2)), np.arange(6)
    result = permutation_test(
        X, y, columns=[0, 1], n_resamples=n_resamples, random_state=0
    )
    rest = residuals(y, X[:, 2:])
    exact = np.array(
        [
            literal_statistic(X[:, :2], X[:, 2:], rest[list(order)], rows)
            for order in permutations(rows)
        ]
    )
    assert result.statistic == pytest.approx(exact[0])
    assert result.null_distribution.shape == (n_resamples,)
    assert_drawn_from(result, exact)


def test_groups_flip_the_residuals_as_wholes(rng):
    groups = rng.permutation(np.repeat(np.arange(6), [1, 2, 3, 4, 5, 6]))
    X, y = rng.normal(size=(21, 4)), rng.normal(size=(21, 2))
    X[:, 1] = rng.normal(size=6)[groups]
    result = permutation_test(
        X, y, columns=[0, 1], groups=groups, n_resamples=2999, random_state=0
    )
    rest = residuals(y, X[:, 2:])
    exact = np.array(
        [
            literal_statistic(X[:, :2], X[:, 2:], signs[groups, None] * rest, groups)
            for signs in np.array(list(product([1, -1], repeat=6)))
        ]
    )
    assert result.statistic == pytest.approx(exact[0])
    assert_drawn_from(result, exact)


def test_r2_is_that_of_least_squares(rng):
    X, y = rng.normal(size=(30, 3)), rng.normal(size=30)
    full, rest = (sm.OLS(y, sm.add_constant(part)).fit() for part in (X, X[:, 1:]))
    assert permutation_test(X, y).r2 == pytest.approx(full.rsquared)
    assert permutation_test(X, y, columns=0).r2 == pytest.approx(
        1 - full.ssr / rest.ssr
    )


def test_groups_keep_the_level_on_repeated_rows(rng):
    rejected = []
    for seed in range(150):
        groups = np.repeat(np.arange(20), rng.integers(1, 12, 20))
        X, y = rng.normal(size=(20, 1))[groups], rng.normal(size=20)[groups]
        rejected.append(
            [
                permutation_test(
                    X, y, groups=given, n_resamples=99, random_state=seed
                ).pvalue
                <= 0.05
                for given in (None, groups)
            ]
        )
    ignored, respected = np.mean(rejected, axis=0)
    assert ignored > 0.3
    assert 0.01 < respected < 0.1


def test_every_way_to_name_columns_agrees(rng):
    X = pd.DataFrame(rng.normal(size=(30, 3)), columns=["a", "b", "c"])
    y = rng.normal(size=30)
    values, rows = X.to_numpy(), np.arange(30)
    expected = literal_statistic(values[:, 2:], values[:, :2], y[:, None], rows)
    for columns in ["c", ["c"], 2, -1, [False, False, True], X.columns[2:]]:
        result = permutation_test(X, y, columns=columns)
        assert result.statistic == pytest.approx(expected)


def test_units_redundant_columns_and_distances_alone_change_nothing(rng):
    X, y = rng.normal(size=(40, 3)), rng.normal(size=(40, 50))
    clean = permutation_test(X, y, columns=0, random_state=0)
    messy = np.column_stack([X * [1e-6, 1e9, 1] + [0, 0, 1e6], np.ones(40), X[:, 2]])
    target = MetricTarget.from_distances(1e-8 * pdist(y))
    result = permutation_test(messy, target, columns=0, random_state=0)
    assert_allclose(result.null_distribution, clean.null_distribution, rtol=1e-6)
    assert result.pvalue == clean.pvalue


def test_many_rows_of_distances_use_the_leading_scores(rng):
    X = rng.normal(size=(600, 2))
    y = 0.3 * X[:, :1] + rng.normal(size=(600, 5))
    result = permutation_test(X, MetricTarget.from_distances(pdist(y)), random_state=0)
    expected = literal_statistic(X, X[:, :0], y, np.arange(600))
    assert result.statistic == pytest.approx(expected)


def test_each_distance_is_computed_once(rng):
    calls = []

    def metric(a, b):
        calls.append(1)
        return np.abs(a - b).sum()

    y = MetricTarget(rng.normal(size=(12, 2)), CustomMetric(metric))
    permutation_test(rng.normal(size=(12, 2)), y)
    assert 66 <= len(calls) <= 66 + 12


@pytest.mark.parametrize("groups", [None, np.arange(20) // 2])
def test_nothing_left_to_explain(rng, groups):
    X = rng.normal(size=(20, 2))
    for y in [np.full(20, 0.1), 3 * X[:, 0]]:
        result = permutation_test(X, y, columns=1, groups=groups)
        assert (result.statistic, result.pvalue, result.r2) == (0, 1, 0)
    assert permutation_test(X, 3 * X[:, 0], groups=groups, random_state=0).pvalue < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "z"}, r"no column 'z'.*\['a', 'b', 'copy'\]"),
        ({"columns": 3}, "no column 3"),
        ({"columns": []}, "columns is empty"),
        ({"columns": [True]}, "must have 3 entries"),
        ({"columns": "copy"}, "combinations of the other"),
        ({"groups": [0, 1]}, "one entry for each of the 8 rows"),
        ({"groups": [0] * 8}, "at least two"),
        ({"groups": [0, 0, None, 1, 1, 2, 2, 2]}, "Row 'u' has no group"),
        ({"groups": pd.Series(range(8), list("zyxwvuts"))}, "groups and y disagree"),
        ({"n_resamples": 0}, "n_resamples must be a positive integer"),
    ],
)
def test_bad_arguments(rng, options, message):
    X = pd.DataFrame(rng.normal(size=(8, 2)), list("stuvwxyz"), ["a", "b"])
    with pytest.raises(ValueError, match=message):
        permutation_test(X.assign(copy=X["a"]), rng.normal(size=8), **options)


def test_too_few_rows(rng):
    with pytest.raises(ValueError, match="needs at least 5, got 4"):
        permutation_test(rng.normal(size=(4, 3)), rng.normal(size=4))

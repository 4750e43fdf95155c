from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfrechet import MetricTarget
from skfrechet.inference import frechet_anova, frechet_change_point
from skfrechet.inference._change_point import _bridge_tail
from skfrechet.spaces import GraphLaplacian
from tests.inference.enumeration import assert_drawn_from
from tests.reference import load_reference


def reference_target(reference, name, distances_only):
    if name == "wasserstein":
        y = MetricTarget.from_quantiles(reference.Q, levels=reference.t)
    else:
        y = MetricTarget(reference.adjacency, GraphLaplacian())
    return MetricTarget.from_distances(y.distances()) if distances_only else y


def squared_to_mean(points, of):
    return np.sum((points - of.mean(axis=0)) ** 2, axis=1)


def literal_anova(first, second):
    both = np.vstack([first, second])
    shares = np.array([len(first), len(second)]) / len(both)
    squared = [squared_to_mean(part, part) for part in (first, second)]
    V, s = (np.array([f(part) for part in squared]) for f in (np.mean, np.var))
    F = squared_to_mean(both, both).mean() - shares @ V
    U = shares.prod() * (V[0] - V[1]) ** 2 / s.prod()
    return len(both) * (U / np.sum(shares / s) + F**2 / (shares**2 @ s))


def literal_scan(points, least):
    n_rows, scan = len(points), []
    for k in range(least, n_rows - least + 1):
        a, b = points[:k], points[k:]
        V1, V2, C1, C2 = (
            squared_to_mean(*pair).mean() for pair in [(a, a), (b, b), (a, b), (b, a)]
        )
        scan.append(k * (1 - k / n_rows) * ((V1 - V2) ** 2 + (C1 - V1 + C2 - V2) ** 2))
    return np.array(scan) / squared_to_mean(points, points).var()


@pytest.mark.parametrize("distances_only", [False, True])
@pytest.mark.parametrize("name", ["wasserstein", "network"])
class TestReferences:
    def test_anova(self, name, distances_only):
        reference = load_reference("frechet_anova")
        y = reference_target(reference, name, distances_only)
        result = frechet_anova(y, reference.group)
        reference.check(f"{name}_statistic", result.statistic)
        reference.check(f"{name}_p_value", result.asymptotic_pvalue)

    def test_change_point(self, name, distances_only):
        reference = load_reference("frechet_change_point")
        y = reference_target(reference, name, distances_only)
        result = frechet_change_point(y, cutoff=reference.cut_off)
        reference.check(f"{name}_statistic", result.statistic)
        reference.check(f"{name}_change_point", result.location)


def test_anova_permutes_the_groups(rng):
    y = rng.normal(size=(9, 2))
    exact = [
        literal_anova(y[list(rows)], np.delete(y, rows, axis=0))
        for rows in combinations(range(9), 4)
    ]
    result = frechet_anova(y, list("aaaabbbbb"), n_resamples=2999, random_state=0)
    assert result.statistic == pytest.approx(exact[0])
    assert_drawn_from(result, np.array(exact))


def test_anova_with_clusters_keeps_its_level(rng):
    rejected = []
    for seed in range(150):
        clusters = np.repeat(np.arange(24), rng.integers(1, 10, 24))
        y = rng.normal(size=(24, 2))[clusters]
        rejected.append(
            [
                frechet_anova(
                    y, clusters % 2, clusters=given, n_resamples=99, random_state=seed
                ).pvalue
                <= 0.05
                for given in (None, clusters)
            ]
        )
    ignored, respected = np.mean(rejected, axis=0)
    assert ignored > 0.3
    assert 0.01 < respected < 0.1


@pytest.mark.parametrize(("shift", "spread"), [(2, 1), (0, 3)])
def test_anova_with_clusters_sees_means_and_variances(rng, shift, spread):
    clusters = np.arange(120) // 4
    y = rng.normal(size=(120, 2)) + rng.normal(size=(30, 2))[clusters] / 2
    y[60:] = shift + spread * y[60:]
    result = frechet_anova(y, clusters >= 15, clusters=clusters, random_state=0)
    assert result.pvalue < 0.01
    assert np.isnan(result.asymptotic_pvalue)


def test_change_point_moves_blocks_as_wholes(rng):
    y, groups = rng.normal(size=(12, 2)), np.repeat(list("dbca"), [2, 5, 1, 4])
    result = frechet_change_point(
        y, cutoff=0.25, groups=groups, n_resamples=2999, random_state=0
    )

    def window_variance(points):  # The blocks have 3 rows on average, so windows 2.
        squared = squared_to_mean(points, points)
        parts = [points - points.mean(axis=0), squared - squared.mean()]
        return sum(np.sum((a[1:] + a[:-1]) ** 2) / np.sum(a**2) for a in parts)

    moved = [
        np.vstack([y[groups == g] for g in order]) for order in permutations("abcd")
    ]
    exact = [
        literal_scan(points, 3).max()
        * (window_variance(y) / window_variance(points)) ** 2
        for points in moved
    ]
    assert_allclose(result.scan[3:10], literal_scan(y, 3))
    assert np.isnan(result.scan[[0, 1, 2, 10, 11]]).all()
    assert np.isnan(result.asymptotic_pvalue)
    assert_drawn_from(result, np.array(exact))


def test_change_point_is_named_by_its_label(rng):
    days = pd.date_range("2024-01-01", periods=100)
    y = pd.Series(rng.normal(size=100) + 9 * (np.arange(100) >= 7), days)
    result = frechet_change_point(y, cutoff=0.07)  # 0.07 × 100 rounds above 7.
    assert (result.location, result.label) == (7, pd.Timestamp("2024-01-08"))


@pytest.mark.parametrize("cutoff", [0.05, 0.2])
def test_asymptotic_tail_is_that_of_a_brownian_bridge(rng, cutoff):
    """In the time log(u / (1 - u)) / 2, the scaled bridge is Ornstein–Uhlenbeck."""
    step = np.log((1 - cutoff) / cutoff) / 1000
    value = rng.normal(size=10_000)
    highest = np.abs(value)
    for _ in range(1000):
        value = np.exp(-step) * value + np.sqrt(2 * step) * rng.normal(size=len(value))
        highest = np.maximum(highest, np.abs(value))
    highest += 0.5826 * np.sqrt(2 * step)  # What a path gains between its steps.
    for level in [0.3, 0.05]:
        statistic = np.quantile(highest, 1 - level) ** 2
        assert _bridge_tail(statistic, cutoff) == pytest.approx(level, rel=0.15)


def test_equal_objects_and_noiseless_steps():
    halves = np.repeat([0, 1], 10)
    for result in [
        frechet_anova(np.full(20, 0.1), halves),
        frechet_anova(np.full(20, 0.1), halves, clusters=np.arange(20) // 2),
        frechet_change_point(np.full(20, 0.1)),
        frechet_change_point(np.full(20, 0.1), groups=np.arange(20) // 4),
    ]:
        assert (result.statistic, result.pvalue) == (0, 1)
    assert frechet_anova(0.3 * halves, halves, random_state=0).pvalue == 0.001
    result = frechet_change_point(0.3 * halves, random_state=0)
    assert (result.location, result.pvalue) == (10, 0.001)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (frechet_anova, {"groups": list("aaaaaabb")}, "Group 'b' has 2 of the 3 rows"),
        (frechet_anova, {"groups": list("aaaaaaaa")}, "at least two"),
        (frechet_anova, {"groups": [0, 1] * 4, "clusters": [0]}, "clusters must have"),
        (frechet_anova, {"groups": [0, 1] * 4, "n_resamples": 1.5}, "n_resamples"),
        (frechet_change_point, {"cutoff": 0.5}, "cutoff must lie between 0 and 0.5"),
        (frechet_change_point, {"groups": [0, 1] * 4}, "Row 2 is apart"),
    ],
)
def test_bad_arguments(rng, function, options, message):
    with pytest.raises(ValueError, match=message):
        function(rng.normal(size=8), **options)


def test_too_short_a_sequence():
    with pytest.raises(ValueError, match="3 on either side"):
        frechet_change_point([1, 2, 3, 4, 5], cutoff=0.45)

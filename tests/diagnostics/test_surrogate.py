import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from skfrechet import InfluenceDiagnostics, MetricTarget
from skfrechet.datasets import (
    load_flight_delays,
    make_normal_mixtures,
    make_sphere_points,
)
from skfrechet.diagnostics import _rescaling
from skfrechet.spaces import CustomMetric
from tests import oracles
from tests.reference import load_reference


def make_samples(n_rows, rng, n_draws=8):
    X = rng.normal(size=(n_rows, 2))
    return X, X[:, :1] + np.exp(X[:, 1:] / 2) * rng.normal(size=(n_rows, n_draws))


def assert_equal_distances(actual, expected):
    assert_allclose(actual, expected, rtol=1e-6, atol=1e-8 * np.max(expected))


@pytest.mark.parametrize("name", ["cooks_distance", "cooks_distance_small_gap"])
def test_equals_the_reference(name):
    ref = load_reference(name)
    y = MetricTarget.from_samples(ref.samples, p=1)
    for key, redo in {"cooks_refit": True, "cooks_fixed": False}.items():
        fitted = InfluenceDiagnostics(redo_scaling=redo).fit(ref.X, y)
        ref.check(key, fitted.cooks_distance_)
    ref.check("leverage", fitted.leverage_)
    ref.check("residual_variance", fitted.residuals_ @ fitted.residuals_ / 36)
    first, second = ref.expected["mds_eigenvalues"][:2]
    assert fitted.eigenvalue_ratio_ == pytest.approx(second / first)


@pytest.mark.parametrize("route", ["hilbertian", "small", "large"])
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.integers(6, 70),
    n_draws=st.sampled_from([1, 2, 8, 90]),
    outlier=st.sampled_from([1, 30, 1e4]),
    n_copies=st.integers(0, 2),
)
def test_equals_the_literal_loop(route, seed, n_rows, n_draws, outlier, n_copies):
    X, samples = make_samples(n_rows, np.random.default_rng(seed), n_draws)
    samples[0] *= outlier
    rows = np.r_[:n_rows, 1 : n_copies + 1]
    X, y = (
        X[rows],
        MetricTarget.from_samples(samples[rows], p=2 if route == "hilbertian" else 1),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_rescaling, "_SMALL", 0 if route == "large" else 1000)
        fitted = InfluenceDiagnostics().fit(X, y)
    assert_equal_distances(
        fitted.cooks_distance_, oracles.cooks_distances(X, y.distances())
    )


@pytest.mark.parametrize(
    "kind", ["clean", "outlier", "shape outlier", "sphere", "noise"]
)
def test_many_rows_equal_the_literal_loop(kind, rng):
    X, samples = make_samples(500, rng, 50)
    samples[0] = {"outlier": 1e3, "shape outlier": 27}.get(kind, 1) * samples[0]
    y = MetricTarget.from_samples(samples, p=1)
    if kind == "sphere":
        X, y, _ = make_sphere_points(500, 2, random_state=0)
    if kind == "noise":
        y = MetricTarget.from_distances(pdist(rng.normal(size=(500, 60)), "cityblock"))
    fitted = InfluenceDiagnostics().fit(X, y)
    rows = [0, *np.argsort(-fitted.cooks_distance_)[[0, 1, 2, 50, 300]]]
    assert_equal_distances(
        fitted.cooks_distance_[rows], oracles.cooks_distances(X, y.distances(), rows)
    )
    values, scores = oracles.scaling(y.distances())
    expected = oracles.multivariate_cooks_distances(X, scores[:, :32], rows)
    assert_equal_distances(fitted.object_cooks_distance_[rows], expected)
    assert fitted.eigenvalue_ratio_ == pytest.approx(values[1] / values[0])


@pytest.mark.parametrize("precomputed", [False, True])
def test_rows_on_the_axes(precomputed, rng):
    """Here v₁[i] or v₂[i] is zero, and μ is λ₁ or, without row 0, λ₂ itself."""
    points = np.array(
        [
            [4, 0],
            [-1, 0],
            [-1, 0],
            [-2, 0],
            [0, 3],
            [0, -3],
            [0, 0],
            [0, 0.5],
            [0, -0.5],
        ]
    )
    X, D = rng.normal(size=(9, 1)), squareform(pdist(points))
    fitted = InfluenceDiagnostics().fit(
        X, MetricTarget.from_distances(D) if precomputed else points
    )
    assert_equal_distances(
        fitted.cooks_distance_[[1, 2, 4, 5, 6]],
        oracles.cooks_distances(X, D, [1, 2, 4, 5, 6]),
    )
    assert np.isfinite(fitted.cooks_distance_).all()


@pytest.mark.parametrize("redo_scaling", [True, False])
def test_numbers_equal_statsmodels(redo_scaling, rng):
    X = rng.normal(3, 2, size=(40, 3))
    y = X[:, 0] + rng.standard_t(3, 40)
    y[0] = 30
    expected = sm.OLS(y, sm.add_constant(X)).fit().get_influence()
    fitted = InfluenceDiagnostics(redo_scaling=redo_scaling).fit(X, y)
    assert_allclose(fitted.cooks_distance_, expected.cooks_distance[0], atol=1e-12)
    assert_allclose(
        fitted.object_cooks_distance_, expected.cooks_distance[0], atol=1e-12
    )
    assert_allclose(fitted.dfbetas_, expected.dfbetas, atol=1e-10)
    assert_allclose(fitted.residuals_, expected.resid, atol=1e-10)


@pytest.mark.parametrize("p", [1, 2])
def test_groups_and_weights_equal_deleting_all_their_rows(p, rng):
    X, samples = make_samples(15, rng)
    y, counts = MetricTarget.from_samples(samples, p=p), rng.integers(1, 4, 15)
    rows = np.repeat(np.arange(15), counts)
    sets, D = [np.flatnonzero(rows == i) for i in range(15)], y[rows].distances()
    expected = {
        "cooks_distance": oracles.cooks_distances(X[rows], D, sets),
        "object_cooks_distance": oracles.multivariate_cooks_distances(
            X[rows], oracles.scaling(D)[1], sets
        ),
    }
    by_group = (
        InfluenceDiagnostics().fit(X[rows], y[rows], groups=rows).group_influence_
    )
    by_weight = InfluenceDiagnostics().fit(X, y, counts).summary()
    for column, distances in expected.items():
        assert_equal_distances(by_group[column].sort_index(), distances)
        assert_equal_distances(by_weight[column].sort_index(), distances)


def test_a_group_is_flagged_whose_rows_mask_each_other(rng):
    X, samples = make_samples(120, rng)
    X[:10], samples[:10] = [3, 0], samples[:10] - 6
    groups = np.repeat(list("abcdefghijkl"), 10)
    table = InfluenceDiagnostics().fit(X, samples, groups=groups).group_influence_
    assert (table.index[0], *table.iloc[0][["size", "influential"]]) == ("a", 10, True)


@pytest.mark.parametrize("p", [1, 2])
def test_diagnose_equals_adding_each_row(p, rng):
    X, samples = make_samples(33, rng)
    y = MetricTarget.from_samples(samples, p=p)
    expected = []
    for row in 30, 31, 32:
        rows = np.r_[:30, row]
        scores = oracles.scaling(y[rows].distances())[1]
        expected += [*oracles.multivariate_cooks_distances(X[rows], scores, [30])]
    fitted = InfluenceDiagnostics().fit(X[:30], y[:30])
    assert_equal_distances(
        fitted.diagnose(X[30:], MetricTarget.from_samples(samples[30:], p=p)), expected
    )


def test_diagnose_measures_only_the_new_pairs(rng):
    calls = []

    def metric(a, b):
        calls.append(1)
        return np.abs(a - b).sum()

    X, samples = make_samples(33, rng)
    y = MetricTarget(samples, CustomMetric(metric))
    fitted = InfluenceDiagnostics().fit(X[:30], y[:30])
    calls.clear()
    fitted.diagnose(X[30:], MetricTarget(samples[30:], y.space))
    assert len(calls) == 3 * 30


@pytest.mark.parametrize("p", [1, 2])
def test_leverage_one_is_infinite_and_flagged(p, rng):
    X, samples = make_samples(30, rng)
    X, y = (
        np.column_stack([X, np.arange(30) == 4]),
        MetricTarget.from_samples(samples, p=p),
    )
    fitted = InfluenceDiagnostics().fit(X, y)
    assert fitted.cooks_distance_[4] == fitted.object_cooks_distance_[4] == np.inf
    assert fitted.summary().index[0] == 4
    assert fitted.influential_[4]
    assert not fitted.summary().isna().any(axis=None)
    assert np.isinf(
        InfluenceDiagnostics().fit(X[5:], y[5:]).diagnose(X[3:5], y[3:5])
    ).tolist() == [False, True]


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize("n_rows", [30, 500])
def test_an_exact_fit_flags_nothing(p, slope, n_rows, rng):
    X = rng.normal(size=(n_rows, 2))
    y = MetricTarget.from_samples(slope * X[:, :1] + [0.1, 0.7, 5], p=p)
    fitted = InfluenceDiagnostics().fit(X, y, groups=np.arange(n_rows) % 3)
    assert not fitted.summary()[["cooks_distance", "object_cooks_distance"]].any(
        axis=None
    )
    assert not fitted.group_influence_["influential"].any()
    assert not fitted.diagnose(X[:2], y[:2]).any()


def test_thresholds_forms_and_absent_rows(rng):
    X, samples = make_samples(50, rng)
    y, weights = MetricTarget.from_samples(samples, p=1), np.arange(50) >= 7
    for form, used in {"leading": [0], "object": [1], "both": [0, 1]}.items():
        fitted = InfluenceDiagnostics(form=form, threshold=0.01).fit(X, y, weights)
        distances = np.array([fitted.cooks_distance_, fitted.object_cooks_distance_])
        assert_array_equal(fitted.influential_, (distances[used] > 0.01).any(axis=0))
    assert_array_equal(
        fitted.fit_predict(X, y, weights), np.where(fitted.influential_, -1, 1)
    )
    assert_equal_distances(
        distances[0], [0] * 7 + [*oracles.cooks_distances(X[7:], y[7:].distances())]
    )
    assert (
        InfluenceDiagnostics(threshold="paper").fit(X, y, weights).threshold_ == 4 / 40
    )
    with pytest.raises(ValueError, match="2 predictors need at least 4"):
        InfluenceDiagnostics().fit(X[:3], y[:3])


def test_clean_data_is_not_swamped_and_a_wide_row_is_found():
    shares = []
    for seed in range(100):
        X, y, _ = make_normal_mixtures(random_state=seed)
        shares.append(InfluenceDiagnostics().fit(X, y).influential_.mean())
        samples = y.data.copy()
        samples[0] = samples[0].mean() + 10 * (samples[0] - samples[0].mean())
        assert (
            InfluenceDiagnostics()
            .fit(X, MetricTarget.from_samples(samples, p=1))
            .influential_[0]
        )
    assert np.mean(shares) <= 0.12
    assert max(shares) <= 0.22


def test_flight_delays():
    summary = InfluenceDiagnostics().fit(*load_flight_delays(return_X_y=True)).summary()
    assert summary.index[:2].tolist() == ["2013-06-07", "2013-03-08"]


def test_texas(data_dir):
    counties = pd.read_csv(data_dir / "texas_covid/counties.csv", index_col="county")
    cases = pd.read_csv(
        data_dir / "texas_covid/cases_7day_per_100k.csv.gz", index_col=0
    )
    y = MetricTarget.from_samples(cases, p=1, labels=counties.index)
    summary = InfluenceDiagnostics().fit(counties.iloc[:, 2:10], y).summary()
    assert summary["flagged_by"].isin(["leading", "both"]).sum() == 9
    assert summary.index[0] == "Loving"
    assert summary.loc["Loving", "cooks_distance"] == pytest.approx(4.8259, abs=5e-5)
    assert summary.loc["Kenedy", "flagged_by"] == "object"


def test_a_notebook_shows_labels_as_text(rng):
    X, samples = make_samples(20, rng)
    y = MetricTarget.from_samples(samples, labels=[f"<b>${i}$&" for i in range(20)])
    assert (
        "InfluenceDiagnostics"
        in InfluenceDiagnostics()._repr_mimebundle_()["text/html"]
    )
    page = InfluenceDiagnostics().fit(X, y)._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;$" in page
    assert "<b>$" not in page

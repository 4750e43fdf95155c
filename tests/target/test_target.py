import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfrechet import (
    SAOLS,
    FrechetSingleIndex,
    GlobalFrechet,
    InfluenceDiagnostics,
    MetricTarget,
    SurrogateOLS,
    TrimmedRegressor,
    clear_cache,
)
from skfrechet.metrics import frechet_r2_score, frechet_r2_scorer
from skfrechet.spaces import Curves, CustomMetric, Euclidean, Simplex, Sphere

POINTS = np.random.default_rng(0).normal(size=(30, 6))
D = squareform(pdist(POINTS))
NAMES = [f"row {i}" for i in range(30)]


@pytest.fixture
def y():
    return MetricTarget(POINTS, Euclidean(), labels=NAMES)


class CountingMetric:
    def __init__(self):
        self.pairs = []

    def __call__(self, a, b):
        self.pairs.append(frozenset([a[0], b[0]]))
        return np.abs(a - b).sum()


@pytest.mark.parametrize(
    "key", [slice(3, 9, 2), [4, 4, -1], np.arange(30) % 7 == 0, (np.array([2, 1]), ...)]
)
def test_indexing(y, key):
    assert_array_equal(y[key].data, POINTS[key])
    assert y[key].labels.tolist() == np.array(NAMES)[key].tolist()
    assert_allclose(y[key].distances(), squareform(pdist(POINTS[key])), atol=1e-12)


def test_array_protocols(y):
    assert (np.shape(y), y.ndim, y.dtype, np.asarray(y).shape) == (
        (30,),
        1,
        object,
        (30,),
    )
    assert_array_equal(list(y), POINTS)
    assert_array_equal(y[np.int64(-1)], POINTS[-1])
    assert_array_equal(np.concatenate([y[5:], y[:5]]).data, np.roll(POINTS, -5, axis=0))
    with pytest.raises(TypeError, match="frechet_r2_scorer"):
        np.asarray(y, dtype=float)


def test_targets_built_separately_concatenate():
    parts = [MetricTarget.from_samples([sample], p=1) for sample in ([0, 2], [1, 2, 3])]
    assert np.concatenate(parts).distances()[0, 1] == pytest.approx(1)


def test_close_objects_far_from_the_rest_keep_their_distance():
    points = POINTS + 1e3 * (np.arange(30) < 2)[:, None]
    points[1] = points[0] + 1e-7
    distances = MetricTarget(points, Euclidean()).distances()
    assert_allclose(distances, squareform(pdist(points)), rtol=1e-10)


def test_mean_with_negative_weights_and_variance(y):
    weights = np.linspace(-1, 2, 30)
    assert_allclose(
        y.frechet_mean(weights), np.average(POINTS, axis=0, weights=weights)
    )
    assert y.frechet_variance() == pytest.approx(POINTS.var(axis=0).sum())
    assert MetricTarget.from_distances(D).frechet_mean(weights) == np.argmin(
        D**2 @ weights
    )


@pytest.mark.parametrize(
    "labels",
    [
        NAMES,
        pd.date_range("2020", periods=30, tz="UTC", name="day"),
        pd.MultiIndex.from_product([range(15), ["a", "b"]], names=["i", None]),
    ],
)
def test_a_pickled_subset_holds_its_own_rows_only(labels):
    y = MetricTarget(POINTS, Euclidean(), labels=labels)
    stored = pickle.dumps(y[[7, 3, 7]])
    assert POINTS[3].tobytes() in stored
    assert POINTS[4].tobytes() not in stored
    restored = pickle.loads(stored)
    assert_array_equal(restored.data, POINTS[[7, 3, 7]])
    assert restored.labels.identical(y.labels[[7, 3, 7]])


@pytest.mark.parametrize("model", [GlobalFrechet(), SAOLS(), InfluenceDiagnostics()])
def test_a_pickled_model_holds_no_held_out_response(model):
    y = MetricTarget(POINTS, CustomMetric("cityblock"))
    y.distances()
    stored = pickle.dumps(model.fit(POINTS[:20, :2], y[:20]))
    assert not any(row.tobytes() in stored for row in POINTS[20:])


def test_the_hash_follows_the_content_and_not_the_cache(y):
    before = joblib.hash(y)
    y.distances()
    assert (
        joblib.hash(y)
        == before
        == joblib.hash(MetricTarget(POINTS, Euclidean(), labels=NAMES))
    )
    assert joblib.hash(MetricTarget(POINTS + 1, Euclidean(), labels=NAMES)) != before


def test_a_changed_function_does_not_meet_old_distances():
    def scaled(factor):
        return CustomMetric(lambda a, b: factor * abs(a - b))

    assert [MetricTarget([0, 1], scaled(k)).distances()[0, 1] for k in (1, 2)] == [1, 2]


def test_changing_returned_distances_changes_nothing(y):
    y.distances()[:] = 0
    assert_allclose(y.distances(), D)


@pytest.mark.parametrize("model", [SAOLS(), FrechetSingleIndex()])
def test_a_search_computes_each_distance_once(model):
    metric = CountingMetric()
    y = MetricTarget(POINTS, CustomMetric(metric))
    grid = {"bandwidth": np.geomspace(0.3, 3, 10)}
    GridSearchCV(model, grid, cv=3, error_score="raise").fit(POINTS[:, :2], y)
    assert len(metric.pairs) == len(set(metric.pairs)) == 30 * 29 // 2


def test_cached_distances_serve_a_pickled_subset():
    y = MetricTarget(POINTS, CustomMetric(CountingMetric()))
    subset = pickle.loads(pickle.dumps(y[5:12]))
    expected = y.distances()[5:12, 5:12]
    assert_array_equal(subset.distances(), expected)
    assert not subset.space.metric.pairs
    clear_cache()
    assert_array_equal(subset.distances(), expected)
    assert len(subset.space.metric.pairs) == 21


@pytest.mark.parametrize(
    "matrix",
    [
        pdist(POINTS),
        D.astype(np.float32),
        D + np.triu(np.full_like(D, 1e-6)),
        pd.DataFrame(D, index=NAMES, columns=NAMES)[NAMES[::-1]],
    ],
)
def test_distance_matrix_in_any_form(matrix):
    distances = MetricTarget.from_distances(matrix).distances()
    assert_allclose(distances, D, atol=1e-6)
    assert_array_equal(distances, distances.T)


@pytest.mark.parametrize(
    ("entry", "value", "message"),
    [
        ((2, 5), np.nan, "NaN"),
        ((2, 5), -1, "negative"),
        ((2, 5), 9, "symmetric"),
        ((2, 2), 1, "similarities"),
    ],
)
def test_bad_distance_matrix(entry, value, message):
    matrix = D.copy()
    matrix[entry] = value
    with pytest.raises(ValueError, match=f"Row 'row 2' .*{message}"):
        MetricTarget.from_distances(matrix, labels=NAMES)


def test_a_metric_that_returns_nan_is_refused():
    metric = CustomMetric(lambda a, b: np.nan if 2 in (a, b) else abs(a - b))
    y = MetricTarget(np.arange(30), metric, labels=NAMES)
    with pytest.raises(ValueError, match="Row 'row 2' has a NaN"):
        GlobalFrechet().fit(POINTS[1:], y[1:])


@pytest.mark.parametrize("objects", [POINTS, NAMES])
def test_distinct_objects_at_distance_zero_are_refused(objects):
    with pytest.raises(ValueError, match=r"all are at distance 0.*Choose a metric"):
        SAOLS().fit(POINTS, MetricTarget(objects, CustomMetric(lambda a, b: 0)))


def test_a_bare_distance_matrix_is_refused():
    with pytest.raises(ValueError, match="from_distances"):
        SAOLS().fit(POINTS, D)


@pytest.mark.parametrize(
    "model",
    [
        SAOLS(),
        InfluenceDiagnostics(),
        InfluenceDiagnostics(SAOLS()),
        TrimmedRegressor(SAOLS()),
    ],
)
def test_rows_that_disagree_are_refused(model, y):
    X = pd.DataFrame(POINTS[:, :2], index=NAMES)[::-1]
    with pytest.raises(ValueError, match=r"'row 29' in X and 'row 0' in y.*y.select"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="29 and 30"):
        model.fit(X[1:], y)
    model.fit(X, y.select(X.index))


def test_numbers_are_compared_only_under_a_shared_name():
    X = pd.DataFrame(POINTS[:, :2], index=pd.Index(range(30, 0, -1), name="id"))
    GlobalFrechet().fit(X, MetricTarget(pd.DataFrame(POINTS), Euclidean()))
    with pytest.raises(ValueError, match="disagree"):
        GlobalFrechet().fit(
            X, MetricTarget(pd.DataFrame(POINTS).rename_axis("id"), Euclidean())
        )


def test_dates_match_their_text():
    days = pd.date_range("2020", periods=30)
    X, y = (
        pd.DataFrame(POINTS, index=days),
        MetricTarget(POINTS, Euclidean(), labels=days.astype(str)),
    )
    model = GlobalFrechet().fit(X, y)
    assert model.score(X, y) == pytest.approx(1)
    with pytest.raises(ValueError, match="disagree"):
        model.score(X, y[::-1])


def test_nan_in_x_is_named(y):
    X = pd.DataFrame(POINTS, index=NAMES, columns=list("abcdef"), copy=True)
    X.iloc[3, 1] = np.nan
    with pytest.raises(
        ValueError, match="Row 'row 3' of X holds NaN or infinity in column 'b'"
    ):
        SAOLS().fit(X, y)


def test_scores_need_one_space():
    first = MetricTarget.from_distances(D)
    assert frechet_r2_score(first, MetricTarget.from_distances(D.copy())) == 1
    with pytest.raises(ValueError, match="different spaces"):
        frechet_r2_score(first, MetricTarget.from_distances(2 * D))
    with pytest.raises(ValueError, match="different spaces"):
        frechet_r2_score(*(MetricTarget.from_samples(POINTS, p=p) for p in (1, 2)))


def test_the_size_limit_spares_hilbertian_spaces(monkeypatch):
    X, w1, w2 = POINTS[:, :2], *(MetricTarget.from_samples(POINTS, p=p) for p in (1, 2))
    expected = SAOLS().fit(X, w2).coef_
    monkeypatch.setenv("SKFRECHET_MAX_ROWS", "20")
    for model in SurrogateOLS(), SAOLS(), InfluenceDiagnostics():
        with pytest.raises(ValueError, match=r"30 x 30 matrix.*Wasserstein\(p=2\)"):
            model.fit(X, w1)
        model.fit(X, w2)
    assert_allclose(SAOLS().fit(X, w2).coef_, expected)


@pytest.mark.parametrize(
    "times", [[4, 0, 1], ["4.0", "0", "1"], pd.to_datetime([4, 0, 1], unit="D")]
)
def test_the_columns_of_a_wide_table_are_its_times(times):
    y = MetricTarget(pd.DataFrame([[3, 1, 2], [0, 0, 0]], columns=times), Curves())
    assert y.distances()[0, 1] ** 2 == pytest.approx(np.trapezoid([1, 4, 9], [0, 1, 4]))


def test_the_columns_of_a_table_name_its_parts():
    point = pd.DataFrame({"x": [0.6], "y": [0.8]})
    pair = (MetricTarget(t, Sphere()) for t in (point, point[["y", "x"]]))
    assert MetricTarget.distances(*pair) == 0
    shares = pd.DataFrame([[1, 2, 7], [5, 4, 1]], columns=["coal", "gas", "wind"])
    first, second = (MetricTarget(t, Simplex()) for t in (shares, shares.iloc[:, ::-1]))
    assert_allclose(first.paired_distances(second), 0, atol=1e-12)
    assert_allclose(first.to_frame()["wind"], [0.7, 0.1])


@pytest.mark.parametrize("kind", [int, str])
def test_ids_in_another_order_are_refused(kind):
    X = pd.DataFrame(POINTS, index=pd.Index(range(100, 130), name="fips"))
    y = MetricTarget(POINTS, Euclidean(), labels=list(map(kind, X.index)))
    assert GlobalFrechet().fit(X, y).score(X, y) == pytest.approx(1)
    with pytest.raises(ValueError, match="disagree"):
        GlobalFrechet().fit(X[::-1], y)


def test_weights_masks_and_scorers_check_labels(y):
    X, weights = (
        pd.DataFrame(POINTS, index=NAMES),
        pd.Series(range(30), index=NAMES)[::-1],
    )
    pipeline = make_pipeline(StandardScaler(), GlobalFrechet()).fit(X, y)
    for call in [
        lambda: GlobalFrechet().fit(X, y, weights),
        lambda: pipeline[-1].score(POINTS, y, weights),
        lambda: y.frechet_mean(weights),
        lambda: y[weights > 3],
        lambda: frechet_r2_scorer(pipeline, X[::-1], y),
    ]:
        with pytest.raises(ValueError, match="disagree"):
            call()


@pytest.mark.parametrize("column", [NAMES, pd.date_range("2020", periods=30)])
def test_a_column_of_text_or_dates_is_named(column, y):
    with pytest.raises(ValueError, match="Column 'odd' of X holds text or dates"):
        SAOLS().fit(pd.DataFrame({"x": POINTS[:, 0], "odd": column}), y)

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import sem
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfrechet import FrechetForest, FrechetNeighbors, GlobalFrechet, MetricTarget
from skfrechet.metrics import frechet_r2_score
from skfrechet.model_selection import compare_models
from skfrechet.spaces import CustomMetric
from tests.examples import SPACES

MEAN = "Fréchet mean"
FEW = [GlobalFrechet(), FrechetNeighbors(), FrechetForest(5)]


@pytest.fixture
def data(rng):
    X = rng.normal(size=(60, 2))
    return X, X[:, 0] + 0.5 * rng.normal(size=60)


def assert_same(first, second):
    first, second = (board.drop(columns="fit_time") for board in (first, second))
    pd.testing.assert_frame_equal(first, second, atol=1e-8)


def test_columns_follow_their_definitions(data):
    X, y = data
    board = compare_models(X, y, [GlobalFrechet()], cv=KFold(4))
    best, mean = (
        (y - cross_val_predict(model, X, y, cv=KFold(4))) ** 2
        for model in (LinearRegression(), DummyRegressor())
    )
    assert list(board.index) == ["GlobalFrechet", MEAN]
    spread = (y - y.mean()) ** 2
    for (_, row), squared in zip(board.iterrows(), [best, mean]):
        for name, above in [("r2", spread - squared), ("r2_gap", squared - best)]:
            ratio = above.mean() / y.var()
            error = sem(above - ratio * spread) / y.var()
            assert_allclose([row[name], row[f"{name}_se"]], [ratio, error], atol=1e-12)
        assert_allclose([row["msd"], row["msd_se"]], [squared.mean(), sem(squared)])
        assert row["median_distance"] == pytest.approx(np.median(np.sqrt(squared)))
        assert row["fit_time"] > 0
        assert row["error"] == ""


def test_the_error_of_the_median_is_the_asymptotic_one(rng):
    y = rng.uniform(-1, 1, size=20_000)  # Distances are uniform, of density 1.
    board = compare_models(y[:, None], y, [DummyRegressor()], cv=2)
    assert_allclose(board["median_distance_se"], 0.5 / np.sqrt(len(y)), rtol=0.15)


def test_copies_within_a_group_do_not_shrink_the_errors(data):
    X, y = data
    rows, models = np.repeat(np.arange(60), 3), [GlobalFrechet()]
    assert_same(
        compare_models(X[rows], y[rows], models, groups=rows),
        compare_models(X, y, models, groups=np.arange(60)),
    )


@pytest.mark.parametrize(
    "cv",
    [LeaveOneOut(), TimeSeriesSplit(3), RepeatedKFold(n_repeats=2, random_state=0)],
)
def test_any_splitter(cv, data):
    X, y = data
    observed, predicted = np.hstack(
        [
            (y[test], LinearRegression().fit(X[train], y[train]).predict(X[test]))
            for train, test in cv.split(X)
        ]
    )
    board = compare_models(X, y, [GlobalFrechet()], cv=cv)
    assert board["r2"].iloc[0] == pytest.approx(r2_score(observed, predicted))


@pytest.mark.parametrize("name", ["wasserstein_1", "precomputed"])
def test_nothing_leaks_when_there_is_no_signal(name, rng):
    X = rng.normal(size=(80, 8))
    board = compare_models(X, SPACES[name](rng.standard_t(3, size=80), rng))
    assert len(board) == 11
    assert (board["r2"] < np.minimum(0.05, 2 * board["r2_se"] + 1e-9)).all()


def test_groups_stop_the_leak_between_repeated_rows(rng):
    groups = np.repeat(list("abcdefghijklmnopqrstuvwxyz"), 6)
    X = rng.normal(size=(26, 3)).repeat(6, axis=0) + 0.01 * rng.normal(size=(156, 3))
    y = SPACES["sphere"](rng.normal(size=26).repeat(6), rng)
    assert compare_models(X, y, FEW)["r2"].max() > 0.5
    assert compare_models(X, y, FEW, groups=groups)["r2"].max() < 0.05


@pytest.mark.parametrize("routed", [False, True])
def test_weights_and_groups_reach_pipelines_and_searches(routed, data, rng):
    X, y = data
    weights, groups = rng.integers(1, 4, size=60), np.arange(60) // 3
    rows = np.repeat(np.arange(60), weights)
    with config_context(enable_metadata_routing=routed):
        scaler, model = StandardScaler(), FrechetNeighbors(standardize=False)
        scorer = make_scorer(frechet_r2_score)
        if routed:
            scaler.set_fit_request(sample_weight=True)
            model.set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight=True)
        pipeline = make_pipeline(scaler, model)
        grid = {"frechetneighbors__n_neighbors": [5]}
        models = [
            pipeline,
            GridSearchCV(pipeline, grid, cv=GroupKFold(2), scoring=scorer),
        ]
        board = compare_models(X, y, models, groups=groups, sample_weight=weights)
    expected = compare_models(
        X[rows], y[rows], [FrechetNeighbors()], groups=groups[rows]
    )
    assert_allclose(board.iloc[:, :8], expected.iloc[[0, 0, 1], :8], atol=1e-10)


@pytest.mark.parametrize("kind", ["number", "splitter", "predefined", "list"])
def test_a_row_of_weight_zero_is_absent(kind, data, rng):
    X, y = data
    kept, fold = rng.random(60) < 0.7, np.arange(60) % 3

    def cv(rows):
        given = PredefinedSplit(fold[rows])
        options = {"predefined": given, "list": list(given.split())}
        return {"number": 3, "splitter": KFold(3), **options}[kind]

    y[~kept] = 1e6
    assert_same(
        compare_models(X, y, FEW, cv=cv(slice(None)), sample_weight=kept),
        compare_models(X[kept], y[kept], FEW, cv=cv(kept)),
    )


@pytest.mark.parametrize("groups", [None, np.arange(60) // 4])
def test_row_order_and_units_change_nothing(groups, data, rng):
    X, y = data
    order = rng.permutation(60)
    moved = None if groups is None else groups[order]
    assert_same(
        compare_models(X[order] * [1e-6, 1e9], y[order], FEW, groups=moved),
        compare_models(X, y, FEW, groups=groups),
    )


def test_worker_processes_get_the_distances_and_the_same_result(rng, tmp_path):
    def metric(a, b):
        with open(tmp_path / "calls", "a") as calls:
            calls.write(".")
        return np.abs(a - b).sum()

    X, points = rng.normal(size=(2, 24, 3))
    y = MetricTarget(points, CustomMetric(metric))
    board = compare_models(X, y, FEW, n_jobs=2)
    assert len((tmp_path / "calls").read_text()) == 24 * 23 / 2
    expected = cdist(points, points, "cityblock")
    assert_same(board, compare_models(X, MetricTarget.from_distances(expected), FEW))
    with parallel_config(n_jobs=2):
        other = MetricTarget(points[:5], y.space)
        assert_allclose(y.distances(other), expected[:, :5])


def test_failures_are_shown_and_do_not_stop_the_rest(data):
    models = {"<b>broken</b>": FrechetNeighbors(999), "fine": GlobalFrechet()}
    board = pickle.loads(pickle.dumps(compare_models(*data, models)))
    assert isinstance(board, pd.DataFrame)
    assert list(board.index) == ["fine", MEAN, "<b>broken</b>"]
    assert board.iloc[-1, :-1].isna().all()
    assert "<b>broken</b> failed: ValueError: n_neighbors=999" in repr(board)
    assert f"{board['r2'].iloc[0]:.3f} ± {board['r2_se'].iloc[0]:.3f}" in repr(board)
    assert "&lt;b&gt;broken" in board._repr_html_()
    assert "<b>" not in board._repr_html_()
    assert "failed" not in repr(board.head(2))
    for derived in [board.T, board.describe(), board[["r2"]], board.isna(), board[:0]]:
        assert repr(derived)
    with pytest.raises(ValueError, match=r"Every model failed\.\n.*n_neighbors=999"):
        compare_models(*data, [FrechetNeighbors(999)])


def test_a_model_that_cannot_take_weights_fails(data):
    models = [GlobalFrechet(), KNeighborsRegressor()]
    board = compare_models(*data, models, sample_weight=np.arange(60))
    assert "sample_weight" in board.loc["KNeighborsRegressor", "error"]


def test_names_are_distinct(data):
    models = [FrechetNeighbors(3), GlobalFrechet(), GlobalFrechet(), (MEAN, FEW[1])]
    assert set(compare_models(*data, models).index) == {
        "FrechetNeighbors(n_neighbors=3)",
        "GlobalFrechet",
        "GlobalFrechet #2",
        MEAN,
        f"{MEAN} #2",
    }


def test_equal_responses_leave_nothing_to_explain(data):
    board = compare_models(data[0], MetricTarget.from_samples([[0.1, 0.7]] * 60), cv=2)
    assert board.index[0] == MEAN
    assert_allclose(board.iloc[:, :8], 0, atol=1e-12)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.assign(kind=pd.Categorical(frame["kind"].map(ord))),
        lambda frame: frame.assign(x=pd.to_datetime(frame["x"], unit="D", utc=True)),
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: pl.DataFrame(frame.to_dict("list")),
    ],
)
def test_default_models_encode_categories(convert, rng):
    frame = pd.DataFrame(
        {"kind": rng.choice(list("abc"), 32), "x": rng.normal(size=32)}
    )
    y = frame["x"] + 3 * (frame["kind"] == "b") + 0.1 * rng.normal(size=32)
    board = compare_models(convert(frame), y, cv=KFold(2))
    dummies = pd.get_dummies(frame, drop_first=True)
    expected = cross_val_predict(LinearRegression(), dummies, y, cv=KFold(2))
    assert not board["error"].any()
    assert board.loc["GlobalFrechet", "r2"] == pytest.approx(r2_score(y, expected))


def test_bad_input_is_refused_by_row(data):
    X, y = data
    labels = [f"r{row}" for row in range(60)]
    frame = pd.DataFrame(X, labels, ["a", "b"]).assign(kind="k")
    with pytest.raises(ValueError, match="labels of X and y disagree"):
        compare_models(frame, pd.Series(y, labels[::-1]))
    frame.loc["r41", "b"] = X[41, 1] = np.nan
    with pytest.raises(ValueError, match=r"Row 'r41' of X holds NaN .* column 'b'"):
        compare_models(frame, y)
    with pytest.raises(ValueError, match="Row 41 of X holds NaN"):
        compare_models(X, y, sample_weight=np.arange(60) > 5)
    with pytest.raises(ValueError, match="one entry for each of the 60 rows"):
        compare_models(X, y, groups=[0, 1])
    with pytest.raises(ValueError, match="list or dict"):
        compare_models(X, y, GlobalFrechet())


def test_copies_of_a_row_do_not_leak_across_folds(rng):
    X, y, rows = rng.normal(size=(60, 3)), rng.normal(size=(60, 2)), np.arange(180) // 3
    board = compare_models(X[rows], y[rows], [FrechetNeighbors(1)])
    assert board["r2"].max() < 0.05

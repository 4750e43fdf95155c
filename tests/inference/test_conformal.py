import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from skfrechet import ConformalFrechet, GlobalFrechet, MetricTarget

ZERO = DummyRegressor(strategy="constant", constant=0)


def conformal(estimator=None, **options):
    estimator = GlobalFrechet() if estimator is None else estimator
    return ConformalFrechet(estimator, random_state=0, **options)


@pytest.fixture
def data(rng):
    X = rng.normal(size=(80, 2))
    return X, X[:, 0] + rng.normal(size=80)


@pytest.mark.parametrize(
    ("coverage", "size", "rank"),
    [(0.9, 9, 9), (0.9, 19, 18), (0.9, 20, 19), (0.7, 9, 7)],
)
def test_radius_is_an_order_statistic_of_held_out_errors(data, coverage, size, rank):
    X, y = data
    model = conformal(coverage=coverage, calibration_size=size).fit(X, y)
    held = model.calibration_rows_
    ols = LinearRegression().fit(np.delete(X, held, 0), np.delete(y, held))
    centres, radii = model.predict_region(X)
    assert len(held) == size
    assert_allclose(centres, ols.predict(X))
    assert_allclose(radii, np.sort(np.abs(y - ols.predict(X))[held])[rank - 1])
    assert model.covers(X, y)[held].sum() in (rank - 1, rank)


def test_one_seed_covers_as_promised_over_many_data_sets(rng):
    """The error depends on the rank of X, which a fixed split must not favour."""
    coverages = []
    for _ in range(300):
        x = rng.uniform(size=(40, 1))
        y = x[:, 0] * rng.choice([-1, 1], 40)
        coverages.append(
            conformal(ZERO, coverage=0.5, calibration_size=3).fit(x, y).radius_
        )
    assert np.mean(coverages) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("estimator", [GlobalFrechet(), DecisionTreeRegressor()])
def test_adaptive_radius_covers_where_it_is_calm_and_where_it_is_noisy(rng, estimator):
    X = rng.uniform(size=(4000, 1))
    noisy = X[:, 0] > 0.5
    y = np.where(noisy, 5, 1) * rng.normal(size=4000)
    coverage = {}
    for radius in ["constant", "adaptive"]:
        model = conformal(estimator, radius=radius).fit(X[:2000], y[:2000])
        covered = model.covers(X[2000:], y[2000:])
        coverage[radius] = [covered[part[2000:]].mean() for part in (noisy, ~noisy)]
    assert coverage["constant"][0] < 0.85
    assert_allclose(coverage["adaptive"], 0.9, atol=0.05)


def test_groups_stay_together_and_count_once(rng):
    groups = rng.permutation(np.repeat(np.arange(76), rng.integers(1, 9, 76)))
    values = rng.uniform(size=76)
    model = conformal(ZERO).fit(groups[:, None], values[groups], groups=groups)
    held = np.unique(groups[model.calibration_rows_])
    assert len(held) == 19
    assert_array_equal(model.calibration_rows_, np.flatnonzero(np.isin(groups, held)))
    assert model.radius_ == np.sort(values[held])[17]


def test_weights_count_in_the_fit_and_in_the_quantile(data, rng):
    X, y = data
    weights = rng.integers(1, 5, 80)
    pipeline = make_pipeline("passthrough", GlobalFrechet())
    model = conformal(pipeline, coverage=0.6, shuffle=False).fit(X, y, weights)
    ols = LinearRegression().fit(X[:60], y[:60], weights[:60])
    errors = np.repeat(np.abs(y - ols.predict(X))[60:], weights[60:])
    expected = np.quantile(errors, 0.6 * 21 / 20, method="inverted_cdf")
    assert model.radius_ == pytest.approx(expected)


@pytest.mark.parametrize("radius", ["constant", "adaptive"])
def test_order_units_and_absent_rows_change_nothing(data, rng, radius):
    X, y = data
    centres, radii = conformal(radius=radius).fit(X, y).predict_region(X)
    rows = rng.permutation(90)
    more_X, more_y = np.vstack([X, X[:10] + 1])[rows], np.r_[y, y[:10] + 50][rows]
    model = conformal(radius=radius).fit(more_X * 1024, more_y / 1024, rows < 80)
    assert_allclose(model.predict_region(X * 1024), [centres / 1024, radii / 1024])


def test_text_columns_labels_and_a_grouped_search(data):
    X, y = data
    names = [f"row {i}" for i in range(80)]
    frame = pd.DataFrame({"a": X[:, 0], "kind": np.where(X[:, 1] > 0, "u", "v")}, names)
    target = MetricTarget.from_quantiles(y[:, None] + [-1, 0, 1], labels=names)
    encode = make_column_transformer(
        (OneHotEncoder(), ["kind"]), remainder="passthrough"
    )
    search = GridSearchCV(make_pipeline(encode, GlobalFrechet()), {}, cv=GroupKFold(2))
    model = conformal(search, radius="adaptive")
    model.fit(frame, target, groups=np.arange(80) // 2)
    centres, radii = model.predict_region(frame[:1])
    assert centres.shape == radii.shape == (1,)
    assert model.covers(frame, target).mean() > 0.8
    with pytest.raises(ValueError, match="labels of X and y disagree"):
        model.covers(frame, target[::-1])


def test_equal_responses_get_a_radius_of_zero(data):
    model = conformal(ZERO, radius="adaptive").fit(data[0], np.zeros(80))
    assert_array_equal(model.predict_region(data[0])[1], 0)


def test_the_automatic_size_grows_with_the_coverage(data):
    sizes = [
        len(conformal(coverage=c).fit(*data).calibration_rows_) for c in (0.9, 0.97)
    ]
    assert sizes == [20, 33]


@pytest.mark.parametrize("row", [5, 70])
def test_a_bad_row_is_named_by_its_place_in_the_whole(data, row):
    X, y = data
    X[row, 1] = np.nan
    with pytest.raises(ValueError, match=f"Row {row} of X holds NaN"):
        conformal().fit(X, y)


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({"coverage": 0.99}, None, "Too few rows: coverage=0.99 needs 99"),
        ({}, np.arange(80) // 5, "Too few groups: coverage=0.9 needs 9"),
        ({"calibration_size": 0.1}, None, "takes 8 of"),
        ({"calibration_size": 80}, None, "and others to fit"),
        ({"coverage": 90}, None, "coverage must lie between 0 and 1"),
        ({"radius": "local"}, None, "radius must be one of"),
    ],
)
def test_bad_arguments(data, options, groups, message):
    with pytest.raises(ValueError, match=message):
        conformal(**options).fit(*data, groups=groups)

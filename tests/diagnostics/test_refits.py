import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skfrechet import (
    SAOLS,
    FrechetForest,
    FrechetNeighbors,
    FrechetSingleIndex,
    GlobalFrechet,
    InfluenceDiagnostics,
    LocalFrechet,
    TrimmedRegressor,
)
from skfrechet.datasets import make_normal_mixtures, make_poisson_samples
from skfrechet.metrics import squared_angle_error


@pytest.fixture
def line(rng):
    X = rng.normal(size=(40, 2))
    y = X[:, 0] + 0.3 * rng.normal(size=40)
    X[3], y[3] = [2, 1], -6
    return X, y


def encoded(last):
    encoder = make_column_transformer(
        (OneHotEncoder(), ["kind"]), remainder="passthrough"
    )
    return make_pipeline(encoder, last)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_equals_the_definition(line, n_jobs):
    X, y = line
    model = make_pipeline(StandardScaler(), KNeighborsRegressor())
    fitted = model.fit(X, y).predict(X)
    variance = np.mean((y - cross_val_predict(model, X, y, cv=40)) ** 2)

    def literal(rows):
        refit = model.fit(np.delete(X, rows, axis=0), np.delete(y, rows))
        return np.sum((refit.predict(X) - fitted) ** 2) / (3 * variance)

    result = InfluenceDiagnostics(model, n_jobs=n_jobs).fit(
        X, y, groups=np.arange(40) // 8
    )
    assert_allclose(result.cooks_distance_, [literal(i) for i in range(40)])
    by_group = result.group_influence_["cooks_distance"].sort_index()
    assert_allclose(by_group, [literal(rows) for rows in np.arange(40).reshape(5, 8)])


def test_weights_reach_the_last_step_of_a_pipeline(line):
    weights, model = np.arange(40) % 4, make_pipeline(StandardScaler(), GlobalFrechet())
    ours, theirs = (
        InfluenceDiagnostics(m).fit(*line, weights) for m in (model, LinearRegression())
    )
    assert_allclose(ours.cooks_distance_, theirs.cooks_distance_)
    assert not ours.cooks_distance_[::4].any()
    design = np.column_stack([np.ones(40), line[0]]) * np.sqrt(weights)[:, None]
    assert_allclose(
        ours.leverage_, np.diag(design @ np.linalg.pinv(design)), atol=1e-12
    )


def test_seeds_are_held_and_progress_is_shown(line, capsys):
    forest = RandomForestRegressor(3)
    first, second = (InfluenceDiagnostics(forest, verbose=v).fit(*line) for v in (0, 1))
    assert_array_equal(first.cooks_distance_, second.cooks_distance_)
    assert "40/40" in capsys.readouterr().err


def test_a_search_is_held_at_its_choice(line):
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [2, 4, 8]})
    tuned = InfluenceDiagnostics(search).fit(*line)
    fixed = InfluenceDiagnostics(tuned.estimator_.best_estimator_).fit(*line)
    assert_array_equal(tuned.cooks_distance_, fixed.cooks_distance_)


def test_warm_refits_turn_the_direction_as_cold_ones_do(line):
    X, y = line
    model = FrechetSingleIndex(bandwidth=1.0)
    result = InfluenceDiagnostics(model).fit(X, y)
    full = model.fit(X, y).standardized_coef_
    for row in 0, 3:
        cold = model.fit(
            np.delete(X, row, axis=0), np.delete(y, row)
        ).standardized_coef_
        assert result.angles_[row] == pytest.approx(
            np.sqrt(squared_angle_error(full, cold)), abs=1e-4
        )
    assert result.summary()["angle"].idxmax() == result.summary().index[0] == 3


@pytest.mark.parametrize(
    "model", [FrechetForest(20), FrechetNeighbors(), FrechetSingleIndex()]
)
def test_flexible_models_do_not_swamp_clean_data(model):
    X, y, _ = make_normal_mixtures(random_state=0)
    assert InfluenceDiagnostics(model).fit(X, y).influential_.mean() <= 0.15


@pytest.mark.parametrize("slope", [0, 1])
def test_an_exact_fit_flags_nothing(line, slope):
    X, _ = line
    assert (
        not InfluenceDiagnostics(GlobalFrechet())
        .fit(X, 0.1 + slope * X[:, 0])
        .influential_.any()
    )


def test_trimming_refits_without_the_flagged_rows():
    X, y, _ = make_poisson_samples(random_state=0)
    model = TrimmedRegressor(SAOLS()).fit(X, y)
    flagged = InfluenceDiagnostics().fit(X, y).influential_
    assert_array_equal(model.dropped_, flagged)
    assert_allclose(model.estimator_.coef_, SAOLS().fit(X[~flagged], y[~flagged]).coef_)
    assert len(model.predict(X)) == 100


def test_trimming_keeps_to_its_budget_and_unmasks(line):
    X, y = line
    X[4], y[4] = [-2, 1], 900
    assert np.flatnonzero(
        TrimmedRegressor(SAOLS(), max_fraction=0.03, n_passes=3).fit(X, y).dropped_
    ) == [4]
    passes = [
        TrimmedRegressor(SAOLS(), n_passes=k).fit(X, y).dropped_[3] for k in (1, 2)
    ]
    assert passes == [False, True]


def test_a_curved_fit_is_trimmed_by_its_own_diagnostics(line):
    assert isinstance(
        TrimmedRegressor(LocalFrechet()).fit(*line).diagnostics_.estimator_,
        LocalFrechet,
    )
    assert (
        TrimmedRegressor(make_pipeline(StandardScaler(), SAOLS()))
        .fit(*line)
        .diagnostics_.estimator
        is None
    )


@pytest.mark.parametrize("form", ["text", "text and refits", "one-hot", "drop first"])
def test_trimming_never_empties_a_category(line, form):
    X, y = line
    X = pd.DataFrame(
        {"x": X[:, 0], "kind": ["alone", "pair", "pair"] + ["x", "y"] * 18 + ["x"]}
    )
    y[1:3], y[3] = [9, -9], -12
    model = encoded(LinearRegression() if "refits" in form else GlobalFrechet())
    if "text" not in form:
        X, model = pd.get_dummies(X, drop_first=form == "drop first"), GlobalFrechet()
    trimmed = TrimmedRegressor(model).fit(X, y)
    assert trimmed.diagnostics_.influential_[:3].all()
    assert (trimmed.dropped_[0], trimmed.dropped_[1:3].sum()) == (False, 1)
    assert np.isfinite(trimmed.predict(X)).all()


@pytest.mark.parametrize(
    "model", [LocalFrechet(), SAOLS(), FrechetSingleIndex(), FrechetNeighbors()]
)
@pytest.mark.parametrize("n_outliers", [1, 3])
def test_gross_outliers_do_not_hide_behind_their_own_errors(model, n_outliers, rng):
    X = rng.normal(size=(50, 6))
    y = X[:, 0] + 0.3 * rng.normal(size=50) + 1e4 * (np.arange(50) < n_outliers)
    assert TrimmedRegressor(model).fit(X, y).dropped_[:n_outliers].all()


def test_a_trimmed_search_gets_its_groups_and_the_surrogate_diagnostics(line):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SAOLS()), {}, cv=GroupKFold(2)
    )
    trimmed = TrimmedRegressor(search).fit(*line, groups=np.arange(40) % 4)
    assert trimmed.diagnostics_.estimator is None
    assert trimmed.dropped_[3]

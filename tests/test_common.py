"""What holds for every estimator, in every space."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import skfrechet as sf
from skfrechet.metrics import frechet_r2_score, subspace_distance
from tests.examples import SPACES

INDEX_MODELS = [
    sf.SurrogateOLS(),
    sf.SAOLS(),
    sf.KernelFOLS(),
    sf.FrechetSIR(),
    sf.FrechetSAVE(),
    sf.FrechetOPG(),
    sf.FrechetSingleIndex(),
]
LINEAR_MODELS = [*INDEX_MODELS, sf.GlobalFrechet()]
SMOOTH_MODELS = [*LINEAR_MODELS, sf.LocalFrechet()]
REGRESSORS = [
    *SMOOTH_MODELS,
    sf.FrechetNeighbors(),
    sf.FrechetForest(10, random_state=0),
    sf.FrechetRidgeSelector(),
    sf.TrimmedRegressor(sf.GlobalFrechet()),
    sf.ConformalFrechet(sf.LocalFrechet(), coverage=0.5, random_state=0),
    sf.AutoFrechet(candidates=[sf.LocalFrechet()], cv=2, random_state=0),
]
ESTIMATORS = [
    *REGRESSORS,
    sf.InfluenceDiagnostics(),
    sf.ScalarReadout(sf.LocalFrechet(), np.positive),
]
SEEDS = st.integers(0, 10**6)
KINDS = st.sampled_from(["wasserstein_1", "wasserstein_2", "sphere", "precomputed"])
few = settings(max_examples=4)


def name(estimator):
    return type(estimator).__name__


def over(estimators):
    return pytest.mark.parametrize("model", estimators, ids=name)


def example(kind, seed=0, n_rows=45):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    return X, SPACES[kind](X @ [0.8, 0.6, 0], rng), rng


def assert_same_objects(first, second, tolerance=1e-6):
    assert_allclose(first.paired_distances(second), 0, atol=tolerance)


def expected_failures(estimator):
    """That check has 15 rows and 30 columns; the test of integer weights is tall."""
    check = "check_sample_weight_equivalence_on_dense_data"
    if isinstance(estimator, sf.ConformalFrechet):
        return {check: "a split separates discrete repeats, but not a row's weight"}
    needs_rows = {*map(name, LINEAR_MODELS), "InfluenceDiagnostics", "TrimmedRegressor"}
    return {check: "too few rows"} if name(estimator) in needs_rows else {}


def test_every_public_estimator_is_listed():
    public = [getattr(sf, name) for name in sf.__all__]
    classes = {c for c in public if inspect.isclass(c) and issubclass(c, BaseEstimator)}
    assert classes == set(map(type, ESTIMATORS))


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", SPACES)
def test_every_estimator_in_every_space(kind):
    X, y, _ = example(kind, n_rows=60)
    for model in REGRESSORS:
        predicted = cross_val_predict(model, X, y, cv=2)
        assert frechet_r2_score(y, predicted) > 0.1, name(model)
        y.space.validate(predicted.data)
    for diagnostics in (
        sf.InfluenceDiagnostics(),
        sf.InfluenceDiagnostics(sf.GlobalFrechet()),
    ):
        wrong = np.r_[X[:, 0].argmin(), 1:20]
        moved = np.vstack([[2.5, 2.5, 0], X[1:20]])
        assert diagnostics.fit(moved, y[wrong]).summary().index[0] == 0


@pytest.mark.parametrize("kind", SPACES)
def test_far_points_stay_in_the_space(kind):
    X, y, _ = example(kind, n_rows=25)
    far = np.array([[30, 30, 0], [-1e3, 0, 1e3], [1e9, -1e9, 1]])
    compact = sf.LocalFrechet(bandwidth=2.0, kernel="epanechnikov")
    for model in (
        sf.GlobalFrechet(),
        compact,
        sf.FrechetSingleIndex(bandwidth=0.5),
        sf.SAOLS(),
    ):
        predicted = model.fit(X, y).predict(far)
        y.space.validate(predicted.data)
        assert np.isfinite(predicted.distances(y)).all()


@over([*SMOOTH_MODELS, sf.FrechetNeighbors(), sf.TrimmedRegressor(sf.GlobalFrechet())])
@few
@given(kind=KINDS, seed=SEEDS)
def test_row_order_changes_nothing(model, kind, seed):
    X, y, rng = example(kind, seed)
    order = rng.permutation(len(X))
    assert_same_objects(
        clone(model).fit(X, y).predict(X),
        clone(model).fit(X[order], y[order]).predict(X),
    )


@over(
    [*SMOOTH_MODELS, sf.FrechetRidgeSelector(), sf.TrimmedRegressor(sf.GlobalFrechet())]
)
@few
@given(kind=KINDS, seed=SEEDS)
def test_units_of_x_change_nothing(model, kind, seed):
    X, y, _ = example(kind, seed)
    moved = X * [1e-6, -1e9, 1] + [0, 0, 1e6]
    assert_same_objects(
        clone(model).fit(X, y).predict(X),
        clone(model).fit(moved, y).predict(moved),
        1e-5,
    )


@over(SMOOTH_MODELS)
@pytest.mark.parametrize(
    ("p", "factor", "offset"), [(1, 1e-9, 0), (2, 1e9, 0), (2, 1, 1e6)]
)
def test_units_of_y_change_nothing(model, p, factor, offset):
    X, y, _ = example("wasserstein_2")
    plain, moved = (
        sf.MetricTarget.from_samples(data, p=p)
        for data in (y.data, factor * y.data + offset)
    )
    expected = clone(model).fit(X, plain).predict(X).data
    assert_allclose(
        (clone(model).fit(X, moved).predict(X).data - offset) / factor,
        expected,
        atol=1e-5,
    )


@over([*SMOOTH_MODELS, sf.FrechetNeighbors(), sf.FrechetRidgeSelector(tau=2.0)])
@few
@given(kind=KINDS, seed=SEEDS)
def test_integer_weights_are_repeated_rows(model, kind, seed):
    X, y, rng = example(kind, seed)
    counts = rng.integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    assert_same_objects(
        clone(model).fit(X, y, counts).predict(X),
        clone(model).fit(X[rows], y[rows]).predict(X),
        1e-4,
    )


@few
@given(kind=KINDS, seed=SEEDS)
def test_influence_ignores_order_units_and_redundant_columns(kind, seed):
    X, y, rng = example(kind, seed)
    order = rng.permutation(len(X))
    moved = np.column_stack(
        [X * [1e-6, -1e9, 1] + [0, 0, 1e6], X[:, 0], np.full(len(X), 0.1)]
    )
    plain, other = (
        sf.InfluenceDiagnostics().fit(*data)
        for data in [(X, y), (moved[order], y[order])]
    )
    assert_allclose(other.cooks_distance_, plain.cooks_distance_[order], atol=1e-7)
    assert_allclose(
        other.object_cooks_distance_, plain.object_cooks_distance_[order], atol=1e-7
    )
    assert_array_equal(other.influential_, plain.influential_[order])


@over([model for model in LINEAR_MODELS if name(model) != "FrechetOPG"])
def test_constant_repeated_and_one_hot_columns_change_nothing(model):
    X, y, rng = example("wasserstein_2")
    one_hot = np.eye(3)[rng.integers(0, 3, len(X))]
    clean = np.column_stack([X, one_hot[:, 1:]])
    messy = np.column_stack([np.full(len(X), 0.1), X, 2 * X[:, 0], one_hot])
    assert_same_objects(
        clone(model).fit(clean, y).predict(clean),
        clone(model).fit(messy, y).predict(messy),
        1e-5,
    )


@over(REGRESSORS)
def test_forms_of_x_one_row_and_pickling(model):
    X, y, _ = example("wasserstein_1")
    X = np.round(100 * X)
    expected = clone(model).fit(X, y).predict(X)
    for form in (
        X.astype(int).tolist(),
        np.asfortranarray(X, np.float32),
        pd.DataFrame(X),
        pl.DataFrame(X),
    ):
        fitted = pickle.loads(pickle.dumps(clone(model).fit(form, y)))
        assert_same_objects(fitted.predict(form), expected)
        assert_same_objects(fitted.predict(form[:1]), expected[:1])


@over(REGRESSORS)
@pytest.mark.parametrize("kind", ["wasserstein_1", "wasserstein_2", "precomputed"])
def test_equal_responses_are_predicted(model, kind):
    X, y, _ = example(kind)
    y = y[np.zeros(len(y), dtype=int)]
    assert clone(model).fit(X, y).score(X, y) == 1


@over(
    [
        sf.FrechetSingleIndex(),
        sf.FrechetForest(10, random_state=0),
        sf.AutoFrechet(cv=2, random_state=0),
    ]
)
def test_n_jobs_changes_nothing(model):
    X, y, _ = example("wasserstein_2")
    assert_same_objects(
        *(clone(model).set_params(n_jobs=k).fit(X, y).predict(X) for k in (1, 2)), 1e-9
    )


@over(INDEX_MODELS)
def test_directions_follow_the_conventions(model):
    X, y, _ = example("wasserstein_2", n_rows=150)
    X = X * [-1, 10, 1]
    model = clone(model).fit(X, y)
    assert np.linalg.norm(model.coef_) == pytest.approx(1)
    assert model.coef_.max() == np.abs(model.coef_).max()
    assert subspace_distance(model.standardized_coef_, [-0.8, 0.6, 0]) < 0.3
    assert_allclose(model.transform(X), X @ model.components_.T)


@over([sf.LocalFrechet(), sf.SAOLS(), sf.FrechetSingleIndex()])
def test_copies_and_large_weights_do_not_narrow_the_bandwidth(model):
    X, y, _ = example("wasserstein_2")
    expected, rows = clone(model).fit(X, y).predict(X), np.tile(np.arange(len(X)), 3)
    assert_same_objects(clone(model).fit(X[rows], y[rows]).predict(X), expected, 1e-5)
    assert_same_objects(
        clone(model).fit(X, y, np.full(len(X), 1e6)).predict(X), expected, 1e-5
    )


def test_discrete_rows_that_repeat_by_chance_all_count(rng):
    X = rng.integers(0, 5, (3000, 1))
    chance = np.array([0.1, 0.9, 0.3, 0.9, 0.1])
    model = sf.LocalFrechet().fit(X, rng.random(3000) < chance[X[:, 0]])
    assert_allclose(model.predict(np.arange(5)[:, None]), chance, atol=0.06)


@pytest.mark.parametrize("kind", SPACES)
def test_a_prediction_does_not_depend_on_its_batch(kind):
    X, y, _ = example(kind, n_rows=25)
    for model in sf.FrechetNeighbors(3), sf.LocalFrechet():
        model.fit(X, y)
        assert_same_objects(model.predict(X)[:1], model.predict(X[:1]))

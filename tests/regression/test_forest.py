import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor

from skfrechet import FrechetForest, MetricTarget
from tests.examples import SPACES


@pytest.fixture
def data(rng):
    X = rng.normal(size=(80, 3))
    values = np.column_stack([X[:, 0] * X[:, 1], X[:, 0]])
    return X, values + 0.2 * rng.normal(size=values.shape), rng.normal(size=(25, 3))


def ranks(X, train):
    steps = np.arange(len(train))
    columns = [np.interp(x, np.sort(t), steps) for x, t in zip(X.T, train.T)]
    return np.column_stack(columns)


def test_one_tree_is_scikit_learns_tree_on_the_raw_values(data):
    X, values, _ = data
    forest = FrechetForest(1, bootstrap=False).fit(X, values)
    tree = DecisionTreeRegressor(min_samples_leaf=5).fit(X, values)
    assert_allclose(forest.predict(X), tree.predict(X))
    assert_allclose(forest.feature_importances_, tree.feature_importances_, atol=1e-5)


@pytest.mark.parametrize("max_depth", [1, None])
@pytest.mark.parametrize("name", ["wasserstein_1", "sphere", "precomputed"])
def test_prediction_is_the_mean_under_leaf_co_membership(name, max_depth, data, rng):
    X, _, new = data
    y = SPACES[name](X[:, 0], rng)
    forest = FrechetForest(
        8, bootstrap=False, max_features=1, max_depth=max_depth, random_state=0
    ).fit(X, y)
    weights = 0
    for tree in forest.estimators_:
        together = tree.apply(ranks(new, X))[:, None] == tree.apply(ranks(X, X))
        weights += together / together.sum(axis=1, keepdims=True)
    if name == "precomputed":
        expected = (weights @ y.distances() ** 2).argmin(axis=1)
    else:
        expected = [y.frechet_mean(row) for row in weights]
    assert_allclose(forest.predict(new).data, expected, atol=1e-8)


def test_bootstrapped_leaves_hold_the_trees_own_means(data):
    X, values, new = data
    y = values[:, 0]
    forest = FrechetForest(20, random_state=0).fit(X, y)
    own = np.mean([tree.predict(ranks(new, X)) for tree in forest.estimators_], axis=0)
    assert_allclose(abs(forest.predict(new) - y.mean()), abs(own) * y.std(), atol=1e-5)


def test_out_of_bag_score_uses_the_trees_that_did_not_draw_the_row(rng):
    X = rng.normal(size=(40, 1))
    y = X[:, 0] + rng.normal(size=40)
    forest = FrechetForest(30, min_samples_leaf=1, oob_score=True, random_state=0)
    trees = forest.fit(X, y).estimators_
    guesses = np.array([tree.predict(ranks(X, X)) for tree in trees]) * y.std()
    guesses = y.mean() + guesses * np.sign(guesses.sum(axis=0) @ (y - y.mean()))
    unseen = abs(guesses - y) > 1e-5  # A full tree repeats the rows that it drew.
    expected = r2_score(y, np.average(guesses, axis=0, weights=unseen))
    assert forest.oob_score_ == pytest.approx(expected, abs=1e-5)


def test_importances_find_the_predictors_that_matter(rng):
    X = rng.normal(size=(200, 4))
    y = SPACES["custom_named"](X[:, 2], rng)
    importances = FrechetForest(10, random_state=0).fit(X, y).feature_importances_
    assert importances[2] > 0.9
    assert importances.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["wasserstein_2", "custom_function"])
def test_weights_are_repeats_in_any_order(name, rng):
    X = rng.integers(4, size=(60, 3)).astype(float)
    y, counts = SPACES[name](X[:, 0], rng), rng.integers(4, size=60)
    rows = rng.permutation(np.repeat(np.arange(60), counts))
    options = {"oob_score": True, "random_state": 0}
    weighted = FrechetForest(15, **options).fit(X, y, counts)
    repeated = FrechetForest(15, **options).fit(X[rows], y[rows])
    assert_allclose(weighted.predict(X).data, repeated.predict(X).data)
    assert weighted.oob_score_ == pytest.approx(repeated.oob_score_)


def test_many_equal_rows_keep_their_frequencies():
    X, y = np.zeros((100, 1)), np.arange(100) < 10
    predicted = FrechetForest(random_state=0).fit(X, y).predict([[0]])
    assert predicted == pytest.approx(0.1, abs=0.01)


def test_units_threads_and_pickling_change_nothing(data):
    X, values, new = data
    forest = FrechetForest(20, min_samples_leaf=1, random_state=0)
    expected = forest.fit(X, values).predict(new)
    scale, shift = np.array([1e-9, 1, 1e9]), np.array([0, 1e6, 0])
    forest.set_params(n_jobs=2).fit(X * scale + shift, values * 1e-9)
    restored = pickle.loads(pickle.dumps(forest))
    assert_allclose(restored.predict(new * scale + shift) * 1e9, expected)


def test_equal_responses(data):
    X, _, new = data
    y = MetricTarget.from_samples([[1, 2]] * len(X))
    forest = FrechetForest(3).fit(X, y)
    assert_allclose(forest.predict(new).data, [[1, 2]] * len(new))
    assert not forest.feature_importances_.any()


@pytest.mark.parametrize("max_depth", [1, None])
def test_prediction_forms_no_dense_weights(max_depth, rng):
    X = rng.normal(size=(3000, 2))
    forest = FrechetForest(5, max_depth=max_depth, random_state=0).fit(X, X[:, 0])
    tracemalloc.start()
    forest.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.05 * 8 * 3000**2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_estimators": 0}, "n_estimators"),
        ({"min_samples_leaf": 0}, "min_samples_leaf"),
        ({"max_samples": 1.5}, "max_samples"),
        ({"max_features": "all"}, "max_features"),
        ({"bootstrap": False, "oob_score": True}, "need bootstrap=True"),
        ({"max_samples": 10**6, "oob_score": True}, "out of bag"),
    ],
)
def test_bad_parameters(options, message, data):
    with pytest.raises(ValueError, match=message):
        FrechetForest(2).set_params(**options).fit(*data[:2])

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfrechet import FrechetNeighbors, MetricTarget
from skfrechet.spaces import Sphere
from tests.examples import SPACES


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("p", [1, 2])
def test_numbers_give_scikit_learns_neighbours(p, weights, standardize, rng):
    X, y = rng.normal(size=(70, 3)) * [1, 5, 0.2], rng.normal(size=(50, 2))
    ours = FrechetNeighbors(4, weights=weights, p=p, standardize=standardize)
    theirs = make_pipeline(
        StandardScaler(with_std=standardize),
        KNeighborsRegressor(4, weights=weights, p=p),
    )
    assert_allclose(ours.fit(X[:50], y).predict(X), theirs.fit(X[:50], y).predict(X))


@pytest.mark.parametrize("name", ["wasserstein_1", "sphere", "custom_function"])
def test_prediction_is_the_mean_of_the_nearest(name, rng):
    X, new = rng.normal(size=(2, 30, 2))
    y = SPACES[name](X[:, 0], rng)
    nearest = np.argsort(cdist(new, X))[:, :5]
    predicted = FrechetNeighbors(standardize=False).fit(X, y).predict(new)
    if name == "custom_function":
        expected = y.data[(y.distances()[nearest] ** 2).sum(axis=1).argmin(axis=1)]
    else:
        expected = [y[at].frechet_mean() for at in nearest]
    assert_allclose(predicted.data, expected, atol=1e-8)


def test_tied_rows_share_the_last_places():
    X = [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [3, 3]]
    model = FrechetNeighbors(2, standardize=False).fit(X, [10, 1, 2, 3, 6, 99])
    assert model.predict([[0, 0]]) == pytest.approx((10 + 3) / 2)


def test_fractional_weights_fill_the_places():
    model = FrechetNeighbors(1).fit(
        [[0], [1], [2], [3], [4]], [0, 4, 8, 16, 99], [0.25, 0.25, 0.25, 9, 9]
    )
    assert model.predict([[0]]) == pytest.approx((0 + 4 + 8 + 16) / 4)


@pytest.mark.parametrize("name", ["wasserstein_2", "custom_named"])
def test_weights_are_repeats_in_any_order_and_units(name, rng):
    X = rng.integers(5, size=(60, 3)) * [1, 1, 0]
    y, counts = SPACES[name](X[:, 0], rng), rng.integers(4, size=60)
    rows = rng.permutation(np.repeat(np.arange(60), counts))
    other = X * [1e-6, 1e9, 1] + [0, 1e12, 3]
    weighted = FrechetNeighbors(7).fit(X, y, counts)
    repeated = FrechetNeighbors(7, n_jobs=2).fit(other[rows], y[rows])
    assert_allclose(weighted.predict(X).data, repeated.predict(other).data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 4}, "more than n_samples = 3"),
        ({"weights": "inverse"}, "weights must be"),
        ({"p": 0.5}, "at least 1"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        FrechetNeighbors(1).set_params(**options).fit([[0], [1], [2]], [0, 1, 2])


def test_tied_directions_name_the_row_to_predict():
    north, east, south = [0, 1], [1, 0], [0, -1]
    X = pd.DataFrame({"x": [0, 1, 10, 11]})
    y = MetricTarget([north, east, north, south], Sphere())
    new = pd.DataFrame({"x": [0.1, 0.2, 0.3, 10.2, 0.4]}, index=list("abcde"))
    with pytest.raises(ValueError, match=r"Row 'd' of X .* not unique"):
        FrechetNeighbors(2).fit(X, y).predict(new)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfrechet import GlobalFrechet, MetricTarget, ScalarReadout
from tests.examples import SPACES


def top(y):
    return y.quantile(0.9)


@pytest.fixture
def data(rng):
    X = pd.DataFrame(rng.normal(size=(40, 2)), columns=["a", "b"])
    highest = 2 * X["a"] + 5 + rng.normal(size=40)
    return X, MetricTarget.from_samples(np.c_[highest - 9, highest]), highest


def test_a_quantile_of_the_global_model_is_least_squares(data, rng):
    X, y, highest = data
    weights = rng.integers(3, size=40)
    pipeline = make_pipeline(StandardScaler(), GlobalFrechet())
    ours = ScalarReadout(pipeline, top).fit(X, y, weights)
    theirs = LinearRegression().fit(X, highest, weights)
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert ours.score(X, y, weights) == pytest.approx(theirs.score(X, highest, weights))
    assert list(ours.feature_names_in_) == ["a", "b"]


def test_partial_dependence(data):
    X, y, highest = data
    models = (
        ScalarReadout(GlobalFrechet(), top).fit(X, y),
        LinearRegression().fit(X, highest),
    )
    ours, theirs = (partial_dependence(m, X, ["a"], grid_resolution=4) for m in models)
    assert_allclose(ours["average"], theirs["average"])


def test_an_edge_of_a_frozen_model(rng):
    X = rng.normal(size=(30, 1))
    y = SPACES["laplacian"](X[:, 0], rng)
    model = GlobalFrechet().fit(X, y)
    edge = ScalarReadout(FrozenEstimator(model), lambda y: y.data[:, 0, 1])
    assert_allclose(edge.fit(X[:5], y[:5]).predict(X), model.predict(X).data[:, 0, 1])


@pytest.mark.parametrize(
    "func", [lambda y: y.data, lambda y: y.data.mean(), lambda y: y[0, 1], np.median]
)
def test_a_function_that_reads_no_number_per_row_is_refused_at_fit(func, data):
    with pytest.raises((TypeError, ValueError), match="one number for each"):
        ScalarReadout(GlobalFrechet(), func).fit(*data[:2])


def test_a_function_of_one_object_is_refused_whatever_its_length(data):
    with pytest.raises(ValueError, match="one number for each"):
        ScalarReadout(GlobalFrechet(), lambda values: values[0]).fit(*data[:2])

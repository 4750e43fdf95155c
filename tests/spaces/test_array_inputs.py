"""What the spaces of plain arrays all owe to data as users hold it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skfrechet import GlobalFrechet, LocalFrechet, MetricTarget
from tests.examples import SPACES

KINDS = ("euclidean", "sphere", "simplex", "spd", "correlation")


def read_only(data):
    data = data.copy()
    data.flags.writeable = False
    return data


def as_frames(library, data):
    if data.ndim == 2:
        return library.DataFrame(data)
    return [library.DataFrame(matrix) for matrix in data]


FORMS = [
    np.ndarray.tolist,
    tuple,
    np.asfortranarray,
    read_only,
    lambda data: data.astype(np.float32),
    lambda data: data.round(6),
    lambda data: as_frames(pd, data),
    lambda data: as_frames(pl, data),
    lambda data: pd.Series(list(data)),
]


@pytest.fixture
def X(rng):
    return rng.uniform(-1, 1, (12, 2))


@pytest.fixture(params=[name for name in SPACES if name.startswith(KINDS)])
def y(request, X, rng):
    return SPACES[request.param](X.sum(axis=1), rng)


def test_every_form_gives_the_clean_result(y):
    for form in FORMS:
        other = MetricTarget(form(y.data), y.space)
        assert_allclose(other.distances(), y.distances(), atol=1e-4)
        assert_allclose(other.frechet_mean(), y.frechet_mean(), atol=1e-5)


def test_users_array_is_neither_changed_nor_kept(y):
    given = y.data.round(6)
    target = MetricTarget(given, y.space)
    assert_array_equal(given, y.data.round(6))
    given[:] = 0
    assert_allclose(target.data, y.data, atol=1e-5)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_missing_value_is_refused_by_label(y, value):
    data = y.data.copy()
    data[2, -1] = value
    with pytest.raises(ValueError, match=r"'c'.* NaN or infinity"):
        MetricTarget(data, y.space, labels=list("abcdefghijkl"))


def test_equal_objects_are_their_own_mean(y):
    same = MetricTarget(y.data[[0, 0, 0]], y.space)
    assert_array_equal(same.distances(), 0)
    assert_allclose(same.frechet_mean([-1, 1, 3]), y[0], atol=1e-10)


def test_duplicates_count_as_weights(y):
    assert_allclose(y[[0, 1, 1]].frechet_mean(), y[:2].frechet_mean([1, 2]), atol=1e-10)


@pytest.mark.parametrize("model", [GlobalFrechet(), LocalFrechet()], ids=repr)
def test_several_predictors_and_one_row(X, y, model):
    assert 0.7 < model.fit(X, y).score(X, y) <= 1
    assert_allclose(model.predict(X[:1]).data, model.predict(X).data[:1], atol=1e-9)


def test_far_predictions_lie_in_the_space_and_can_be_scored(X, y):
    reach = np.geomspace(2, 1e9, 24) * np.tile([1, -1], 12)
    far = GlobalFrechet().fit(X, y).predict(np.outer(reach, [1, 0.7]))
    again = MetricTarget(far.data, far.space)
    assert_allclose(again.data, far.data, rtol=1e-9, atol=1e-12)
    assert np.isfinite(far[:12].paired_distances(y)).all()
    assert np.isfinite(far.distances(y)).all()
    assert np.isfinite(far.distances()).all()


def test_round_trips(y):
    assert_array_equal(MetricTarget(y.data, y.space).data, y.data)
    assert_array_equal(pickle.loads(pickle.dumps(y)).paired_distances(y), 0)

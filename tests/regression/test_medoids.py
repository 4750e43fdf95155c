import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from skfrechet import FrechetForest, FrechetNeighbors, GlobalFrechet, MetricTarget
from skfrechet.spaces import CustomMetric

BUILDERS = {
    "precomputed": lambda points: MetricTarget.from_distances(
        cdist(points, points, "cityblock")
    ),
    "custom": lambda points: MetricTarget(points, CustomMetric("cityblock")),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
@pytest.mark.parametrize("n_train", [30, 700])
@pytest.mark.parametrize("n_new", [1, 200])
def test_neighbours_in_a_shuffled_subset(build, n_train, n_new, rng):
    X, points = rng.normal(size=(2, 900, 3))
    y, train = build(points), rng.permutation(900)[:n_train]
    y.distances()
    model = FrechetNeighbors(standardize=False).fit(X[train], y[train])
    nearest = train[np.argsort(cdist(X[:n_new], X[train]))[:, :5]]
    squares = cdist(points, points[train], "cityblock") ** 2
    expected = train[squares[nearest].sum(axis=1).argmin(axis=1)]
    assert_array_equal(model.predict(X[:n_new]).data, y[expected].data)


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
@pytest.mark.parametrize(
    "model", [FrechetNeighbors(), FrechetForest(n_estimators=10), GlobalFrechet()]
)
def test_predicting_does_not_copy_the_distances(build, model, rng, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Each thread holds a block.
    X, points = rng.normal(size=(2, 2000, 3))
    model.fit(X[100:], build(points)[100:])
    tracemalloc.start()
    model.predict(X[:3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1900**2 / 3

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skfrechet import MetricTarget
from skfrechet.regression._ordering import rank_rows
from skfrechet.spaces import Euclidean


@pytest.mark.parametrize("width", [1, 2, 8, 9, 70, 600])
@pytest.mark.parametrize("density", [0, 0.002, 0.05, 0.5])
def test_ranks_follow_the_keys_and_then_the_objects(width, density, rng):
    keys = rng.integers(2, size=(40, 2))
    objects = (rng.random((25, width)) < density)[rng.integers(25, size=40)]
    expected = np.unique(np.hstack([keys, objects]), axis=0, return_inverse=True)[1]
    ranks = rank_rows(keys, MetricTarget(objects, Euclidean()))
    assert_array_equal(ranks, expected.ravel())

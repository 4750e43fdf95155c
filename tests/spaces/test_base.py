"""The base class, and the spaces that add little to it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from skfrechet import MetricTarget
from skfrechet.spaces import SPD, CustomMetric, Euclidean, MetricSpace, Precomputed


def test_parameters_decide_equality_and_repr():
    assert SPD() == SPD("log_euclidean") != SPD("power")
    assert SPD() != Euclidean()
    assert repr(SPD("power", power=2)) == "SPD(metric='power', power=2)"


def test_subclass_must_give_a_distance():
    with pytest.raises(NotImplementedError, match="must define distance"):
        MetricTarget([1, 2], MetricSpace()).distances()


def test_euclidean_arrays_keep_their_shape(rng):
    arrays = rng.standard_normal((5, 2, 3))
    y = MetricTarget(arrays, Euclidean())
    assert_allclose(y.distances(), squareform(pdist(arrays.reshape(5, 6))))
    assert_allclose(y.frechet_mean([-1, 2, 0, 0, 0]), 2 * arrays[1] - arrays[0])


@pytest.mark.parametrize("metric", ["chebyshev", lambda a, b: np.abs(a - b).max()])
def test_custom_metric_gives_scipys_distances_and_the_medoid(rng, metric):
    vectors = rng.standard_normal((7, 3))
    y = MetricTarget(vectors, CustomMetric(metric))
    expected = squareform(pdist(vectors, "chebyshev"))
    assert_allclose(y.distances(), expected)
    assert_array_equal(y.frechet_mean(), vectors[(expected**2).sum(axis=0).argmin()])


def test_custom_objects_are_copied():
    sets = [{1}, {2}]
    y = MetricTarget(sets, CustomMetric(lambda a, b: len(a ^ b)))
    sets[0].add(3)
    assert y[0] == {1}


def test_unusable_metrics_are_refused():
    with pytest.raises(ValueError, match="anew from each set of rows"):
        CustomMetric("mahalanobis")
    with pytest.raises(ValueError, match="nonsense"):
        CustomMetric("nonsense")
    with pytest.raises(TypeError, match="function or a name"):
        CustomMetric(2)


def test_precomputed_takes_condensed_and_rounded_distances(rng):
    condensed = pdist(rng.standard_normal((5, 2)))
    square = squareform(condensed)
    assert_array_equal(Precomputed(condensed).matrix, square)
    mended = Precomputed(square + 1e-7 * rng.standard_normal((5, 5))).matrix
    assert_allclose(mended, square, atol=1e-6)
    assert_array_equal(mended, squareform(squareform(mended)))


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 0.5], [0.5, 1]], "diagonal must be zero.*similarities"),
        ([[0, -1], [-1, 0]], "negative distance"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[0, np.nan], [np.nan, 0]], "NaN"),
        ([[0, 1, 2], [1, 0, 3]], "square"),
    ],
)
def test_precomputed_refuses_what_is_no_distance_matrix(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        Precomputed(matrix)

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfrechet import GlobalFrechet, MetricTarget
from skfrechet.spaces import Correlation, check_space
from tests.reference import load_reference


def pair(correlation):
    return [[1, correlation], [correlation, 1]]


def alternating_projections(matrix):
    """Higham's method, with Dykstra's correction."""
    correction = 0
    for _ in range(1000):
        values, vectors = np.linalg.eigh(shifted := matrix - correction)
        matrix = vectors * np.maximum(values, 0) @ vectors.T
        correction = matrix - shifted
        np.fill_diagonal(matrix, 1)
    return matrix


def test_global_reference():
    ref = load_reference("correlation_global")
    y = MetricTarget(ref.C, Correlation())
    model = GlobalFrechet().fit(ref.X, y)
    ref.check("frobenius", model.predict(ref.X_new).data)
    ref.check("frobenius_r2", model.score(ref.X, y))


def test_distance_is_frobenius():
    assert_allclose(Correlation().distance(pair(0.1), pair(0.6)), np.sqrt(0.5))


def test_nearest_matrices_and_their_gradient(rng):
    space = Correlation()
    features = rng.standard_normal((3, 15)) * [[0.1], [1], [3]]
    nearest = space.project(features, (6, 6))
    means = space.unflatten(features, (6, 6)) + np.eye(6)
    assert_allclose(nearest, list(map(alternating_projections, means)), atol=1e-9)

    targets, shift = nearest[[1, 2, 0]], 1e-6 * rng.standard_normal(features.shape)
    gradient = space.projection_loss(features, targets)[1]
    ahead, behind = (
        space.projection_loss(features + step, targets)[0] for step in (shift, -shift)
    )
    assert_allclose((gradient * shift).sum(axis=1), (ahead - behind) / 2, rtol=1e-6)


def test_singular_matrices_even_if_rounded(rng):
    matrices = np.array([np.corrcoef(x) for x in rng.standard_normal((6, 5, 3))])
    check_space(Correlation(), matrices)
    rounded = MetricTarget(matrices.round(6), Correlation()).data
    assert_allclose(rounded, matrices, atol=1e-5)
    assert np.linalg.eigvalsh(rounded).min() > -1e-14
    assert (np.diagonal(rounded, axis1=1, axis2=2) == 1).all()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (2 * np.eye(2), "ones on its diagonal.*SPD"),
        (pair(1.2), "negative eigenvalue"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
    ],
)
def test_bad_matrix_is_refused_by_label(bad, cause):
    with pytest.raises(ValueError, match=f"'b'.* {cause}"):
        MetricTarget({"a": np.eye(2), "b": bad}, Correlation())


def test_effects_and_frame_are_in_correlations():
    X = np.array([[0.0], [1], [2], [3]])
    y = MetricTarget([pair(x / 4) for x in X[:, 0]], Correlation())
    assert_allclose(GlobalFrechet().fit(X, y).effects_, [[[0, 0.25], [0.25, 0]]])
    assert y.to_frame().to_dict("list") == {"0,1": [0, 0.25, 0.5, 0.75]}

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import mean_squared_error, r2_score

from skfrechet import MetricTarget
from skfrechet.metrics import (
    frechet_r2_score,
    mean_squared_distance,
    squared_angle_error,
    subspace_distance,
)
from tests.reference import load_reference


def test_vectors_score_as_in_scikit_learn(rng):
    true, predicted = rng.normal(size=(2, 20, 3))
    weights = {"sample_weight": rng.uniform(size=20)}
    expected = r2_score(true, predicted, multioutput="variance_weighted", **weights)
    assert frechet_r2_score(true, predicted, **weights) == pytest.approx(expected)
    expected = 3 * mean_squared_error(true, predicted, **weights)
    assert mean_squared_distance(true, predicted, **weights) == pytest.approx(expected)


def test_r2_of_distributions_equals_the_reference():
    ref = load_reference("wasserstein_global")
    pair = (
        MetricTarget.from_quantiles(Q, levels=ref.t)
        for Q in (ref.Q, ref.expected["fitted_bounded"])
    )
    ref.check("r2_bounded", frechet_r2_score(*pair))


def test_r2_without_variance():
    assert frechet_r2_score([0.1] * 7, [0.1 + 1e-16] * 7) == 1
    assert frechet_r2_score([0.1] * 7, [0.2] * 7) == 0
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(frechet_r2_score([1], [1]))


def test_direction_errors_equal_principal_angles(rng):
    a, b = rng.normal(size=(2, 2, 5))
    sines = np.sin(subspace_angles(a.T, b.T))
    assert subspace_distance(a, b) == pytest.approx(np.sqrt(2 * sines @ sines))
    assert squared_angle_error(a[0], b[0]) == pytest.approx(
        subspace_angles(a[:1].T, b[:1].T)[0] ** 2
    )
    assert squared_angle_error([1, 0], [-1, 1e-9]) == pytest.approx(1e-18, abs=1e-24)

"""check_space passes a right space, and names the fault of each broken one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfrechet.spaces import CustomMetric, MetricSpace, check_space

NUMBERS = [[1.0], [2.0], [4.0], [9.0], [30.0]]


class Ratios(MetricSpace):
    """Positive numbers, compared by their logarithms."""

    def validate(self, data):
        data = np.array(data, dtype=float)
        if not (data > 0).all():
            raise ValueError("must be positive")
        return data

    def distance(self, a, b):
        return abs(np.log(a[0] / b[0]))


class Projected(Ratios):
    def embed(self, data):
        return np.log(data)

    def project(self, features, shape):
        return np.exp(features)

    def projection_loss(self, features, targets):
        errors = features - np.log(targets)
        return errors[:, 0] ** 2, 2 * errors


class Direct(Ratios):
    def mean(self, data, weights):
        return np.exp(weights @ np.log(data))

    def mean_loss(self, data, weights, targets):
        errors = np.log(self.mean(data, weights) / targets)
        return errors[:, 0] ** 2, 2 * errors * np.log(data).T


def broken(base, **methods):
    return type("Broken", (base,), methods)()


def halved_gradient(loss):
    def wrong(*args):
        losses, gradient = loss(*args)
        return losses, gradient / 2

    return wrong


def clipped_mean(self, data, weights):
    weights = np.maximum(weights, 0)
    return Direct.mean(self, data, weights / weights.sum(axis=1, keepdims=True))


def scaled_by_batch(self, a, b=None):
    distances = Ratios.pairwise(self, a, b)
    return distances * (1 + (len(a) == 1))


FAULTS = {
    "finite and non-negative.* rows 0 and 1": CustomMetric(lambda a, b: (a - b)[0]),
    "finite and non-negative.* is nan": CustomMetric(lambda a, b: np.nan),
    "All objects are at distance 0": CustomMetric(lambda a, b: 0),
    "row 0 to itself is 1": CustomMetric(lambda a, b: 1 + abs(a - b)[0]),
    "not symmetric: rows 0 and 1": CustomMetric(lambda a, b: abs(1 - a / b)[0]),
    "triangle inequality.* rows 0 and 2.* row 1": CustomMetric("sqeuclidean"),
    "paired and pairwise disagree": broken(
        Ratios, paired=lambda _, a, b: (b - a)[:, 0]
    ),
    "distance and pairwise disagree": broken(Projected, embed=lambda _, data: data),
    "Distances depend on the order": broken(Ratios, pairwise=scaled_by_batch),
    "embedding does not reproduce": broken(
        Projected,
        embed=lambda _, data: data,
        pairwise=lambda _, a, b=None: Ratios().pairwise(a, b),
        paired=lambda _, a, b: Ratios().paired(a, b),
    ),
    "features of row 0 are not finite": broken(
        Ratios, embed=lambda _, data: data * np.nan, hilbertian=False
    ),
    "does not lie in the space: must be positive": broken(
        Projected, project=lambda _, features, shape: -np.exp(features)
    ),
    "not the minimiser.* row 2": broken(Direct, mean=lambda _, data, w: w @ data),
    "not the minimiser.* nearby point": broken(Direct, mean=clipped_mean),
    "not the minimiser": broken(
        Projected, project=lambda _, f, shape: np.exp(f + 0.02)
    ),
    "but the loss is": broken(Direct, mean_loss=lambda _, d, w, t: (w[:, 0], w)),
    "gradient does not match.* row": broken(
        Direct, mean_loss=halved_gradient(Direct.mean_loss)
    ),
    "gradient does not match": broken(
        Projected, projection_loss=halved_gradient(Projected.projection_loss)
    ),
}


@pytest.mark.parametrize("space", [Ratios(), Projected(), Direct()], ids=repr)
def test_right_space_passes(space):
    assert check_space(space, NUMBERS) is None
    assert_allclose(space.pairwise(np.array(NUMBERS))[0], np.log(NUMBERS)[:, 0])


def test_objects_need_not_be_numbers():
    space = CustomMetric(lambda a, b: len(a ^ b))
    assert check_space(space, [{1}, {1, 2}, set(), {"a"}]) is None


@pytest.mark.parametrize("message", FAULTS)
def test_fault_is_named(message):
    with pytest.raises(AssertionError, match=message):
        check_space(FAULTS[message], NUMBERS)


def test_approximate_mean_is_excused_from_optimality_only():
    rough = broken(Ratios, mean=lambda _, data, w: np.abs(w) @ data)
    assert check_space(rough, NUMBERS, exact_mean=False) is None
    first = broken(Ratios, mean=lambda _, data, w: data[[0] * len(w)])
    with pytest.raises(AssertionError, match="depends on the order of the rows"):
        check_space(first, NUMBERS, exact_mean=False)


def test_bad_arguments_are_refused():
    with pytest.raises(TypeError, match="instance of MetricSpace"):
        check_space(Ratios, NUMBERS)
    with pytest.raises(ValueError, match="from 3 to 200 objects, not 2"):
        check_space(Ratios(), NUMBERS[:2])

import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from skfrechet import GlobalFrechet, MetricTarget
from skfrechet.spaces import OptimalTransport, check_space

PIXELS = np.indices((8, 8)).reshape(2, -1).T


@pytest.mark.parametrize("p", [1, 2, 3])
@pytest.mark.parametrize("unit", [1, 1e-7])
def test_clouds_equal_pot(p, unit, rng):
    points = [rng.normal(size=(k, 3)) for k in (1, 5, 5, 7, 9)]
    weights = [np.ones(len(x)) for x in points[:3]] + [rng.random(7), rng.random(9)]
    clouds = [unit * x for x in points[:2]]
    clouds += [(unit * x, w) for x, w in zip(points[2:], weights[2:])]
    pairs = [(x, w / w.sum()) for x, w in zip(points, weights)]
    costs = [[ot.emd2(v, w, cdist(x, z) ** p) for z, w in pairs] for x, v in pairs]
    expected = unit * np.array(costs) ** (1 / p)
    y = MetricTarget(clouds, OptimalTransport(p))
    assert_allclose(y.distances(), expected, atol=1e-12 * unit)
    apart = MetricTarget(clouds[:2], OptimalTransport(p, n_jobs=1))
    assert_allclose(apart.distances(y), expected[:2], atol=1e-12 * unit)
    assert_allclose(MetricTarget(y.data, y.space).data, y.data)


def test_histograms_against_pot():
    images = load_digits().images[[3, 13, 23, 33]]
    masses = images.reshape(4, -1) / images.sum(axis=(1, 2))[:, None]
    cost = cdist(PIXELS, PIXELS, "sqeuclidean")
    y = MetricTarget(images, OptimalTransport(support=PIXELS))
    expected = [[ot.emd2(a, b, cost) for b in masses] for a in masses]
    assert_allclose(y.distances() ** 2, expected, atol=1e-12)
    best = ot.lp.barycenter(masses.T, cost).clip(0)
    lowest = np.mean([ot.emd2(best / best.sum(), b, cost) for b in masses])
    assert lowest - 1e-6 <= y.frechet_variance() <= 1.15 * lowest
    assert_allclose(y.frechet_mean([0, 1, 0, 0]), masses[1])
    check_space(y.space, y.data, exact_mean=False)


def test_shifted_and_scaled_clouds_extrapolate(rng):
    shape, x = rng.normal(size=(12, 2)), np.linspace(0, 1, 10)
    clouds = [rng.permutation((1 + u) * shape + [u, -2 * u]) for u in x]
    model = GlobalFrechet().fit(x[:, None], MetricTarget(clouds, OptimalTransport()))
    expected = MetricTarget([3 * shape + [2, -4]], OptimalTransport())
    assert model.predict([[2.0]]).paired_distances(expected) < 1e-9


def test_features_measure_shifts_exactly(rng):
    cloud = rng.normal(size=(7, 3))
    space, data = OptimalTransport().prepare([cloud, cloud + np.array([3, 0, 4])])
    assert_allclose(np.linalg.norm(np.diff(space.embed(data), axis=0)), 5)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([[0, np.nan]], "NaN"),
        (np.empty((0, 2)), "not a cloud"),
        ([[0, 0, 0]], "dimension"),
        (([[0, 0], [1, 1]], [1, -1]), "negative"),
        (([[0, 0]], [0]), "empty"),
        (([[0, 0]], [1, 1]), "one weight"),
    ],
)
def test_bad_clouds_are_named(bad, message):
    with pytest.raises(ValueError, match=f"Row 'b' .*{message}"):
        MetricTarget({"a": [[0, 0]], "b": bad}, OptimalTransport())

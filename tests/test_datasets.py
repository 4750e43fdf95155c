from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from skfrechet import datasets

MAKERS = [
    getattr(datasets, name) for name in datasets.__all__ if name.startswith("make")
]


def test_flight_delays():
    flights = datasets.load_flight_delays()
    assert flights.data.index.equals(flights.target.labels)
    assert flights.data["weekend"].sum() == 104
    assert flights.data.notna().all(axis=None)
    assert len((files(datasets) / "flight_delays.npz").read_bytes()) < 300_000


@pytest.mark.parametrize("make", MAKERS)
def test_shapes_and_seeds(make):
    X, y, direction = make(12, 3, direction=[0, 3, 4], random_state=0)
    assert (X.shape, len(y)) == ((12, 3), 12)
    assert_allclose(direction, [0, 0.6, 0.8])
    assert_array_equal(y.data, make(12, 3, direction=[0, 3, 4], random_state=0)[1].data)


@pytest.mark.parametrize(
    ("make", "statistic", "mean"),
    [
        (
            datasets.make_sine_vectors,
            lambda y: y[:, 1],
            lambda u: np.sin(np.pi / 2 - 2 * u),
        ),
        (datasets.make_cubic_vectors, lambda y: y[:, 1], lambda u: -6.4 * u**3),
        (
            datasets.make_normal_mixtures,
            lambda y: (y**2).mean(axis=1),
            lambda u: u**2 + 2.2,
        ),
        (datasets.make_poisson_samples, lambda y: y.mean(axis=1), np.exp),
        (datasets.make_random_graphs, lambda y: y[:, 0, 1], lambda u: expit(np.sin(u))),
        (
            datasets.make_block_graphs,
            lambda y: y[:, 0, 1],
            lambda u: np.ceil(np.exp(u)) + 5.1,
        ),
    ],
)
def test_conditional_means(make, statistic, mean):
    X, y, direction = make(2000, random_state=0)
    u = X @ direction
    for instrument in 1, u, np.cos(2 * u):
        errors = (statistic(y.data) - mean(u)) * instrument
        assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(len(u))


def test_sphere_noise_has_its_variance():
    _, means, _ = datasets.make_sphere_points(4000, noise_variance=0, random_state=0)
    _, y, _ = datasets.make_sphere_points(4000, noise_variance=0.1, random_state=0)
    assert np.mean(y.paired_distances(means) ** 2) == pytest.approx(0.2, rel=0.05)

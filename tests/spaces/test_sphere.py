import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from skfrechet import GlobalFrechet, LocalFrechet, MetricTarget
from skfrechet.spaces import Sphere, _newton, check_space
from tests.reference import load_reference

POLES = [[0, 0, 1], [0, 0, -1]]
THIRDS = [[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def on_equator(angles):
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)


def squared_angles(a, b):
    sines = np.linalg.norm(np.cross(a[:, None], b), axis=-1)
    return np.arctan2(sines, a @ b.T) ** 2


def linear_weights(x, at):
    return (1 + np.outer(at - x.mean(), x - x.mean()) / x.var()) / len(x)


@pytest.mark.parametrize(("key", "suffix"), [("p1", ""), ("p2", "2")])
def test_global_reference(key, suffix):
    ref = load_reference("sphere_global")
    model = GlobalFrechet().fit(
        getattr(ref, f"X{suffix}"), MetricTarget(ref.Y, Sphere())
    )
    ref.check(key, model.predict(getattr(ref, f"X{suffix}_new")).data)


@pytest.mark.parametrize(
    ("key", "kernel"), [("gauss", "gaussian"), ("epan", "epanechnikov")]
)
def test_local_reference(key, kernel):
    ref = load_reference("sphere_local")
    model = LocalFrechet(bandwidth=getattr(ref, f"bandwidth_{key}"), kernel=kernel)
    model.fit(ref.X, MetricTarget(ref.Y, Sphere()))
    ref.check(key, model.predict(ref.X_new).data)


@pytest.mark.parametrize("angle", [1e-9, 1e-5, 0.1, 1, np.pi - 1e-9, np.pi])
def test_angles_are_accurate_at_both_ends(angle):
    y = MetricTarget(on_equator(np.array([0, angle])), Sphere())
    assert_allclose(y.distances(), [[0, angle], [angle, 0]], rtol=1e-12)
    assert_allclose(y[:1].paired_distances(y[1:]), angle, rtol=1e-12)


def test_matrix_of_several_tiles(rng):
    points = unit(rng.standard_normal((300, 3)))
    distances = MetricTarget(points, Sphere()).distances()
    assert_allclose(distances**2, squared_angles(points, points), atol=1e-11)
    assert np.array_equal(distances, distances.T)


@pytest.mark.parametrize("gap", [1e-9, 1e-4, 0.8])
@pytest.mark.parametrize("share", [0.3, -0.5, 2.5])
def test_two_points_give_their_geodesic(gap, share):
    y = MetricTarget(on_equator(np.array([0, gap])), Sphere())
    mean = y.frechet_mean([1 - share, share])
    assert_allclose(mean, on_equator(np.array(share * gap)), atol=1e-9 * gap + 1e-15)


def test_extrapolation_stops_opposite_the_negative_point():
    y = MetricTarget(on_equator(np.array([0.0, 1.0])), Sphere())
    assert_allclose(y.frechet_mean([-9, 10]), [-1, 0, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("n_rows", "noise", "reach"), [(60, 1, 1), (60, 1, 5), (8, 1, 5), (30, 0.2, 1e6)]
)
def test_mean_beats_a_fine_grid_and_every_cusp(rng, n_rows, noise, reach):
    x = np.linspace(-1, 1, n_rows)
    points = unit(on_equator(x) + noise * rng.standard_normal((n_rows, 3)))
    weights = linear_weights(x, np.linspace(-reach, reach, 50))
    means = Sphere().mean(points, weights)
    assert_allclose(np.linalg.norm(means, axis=1), 1, rtol=1e-14)
    grid = np.concatenate([unit(rng.standard_normal((5000, 3))), -points])
    lowest = (weights @ squared_angles(points, grid)).min(axis=1)
    costs = (weights * squared_angles(means, points)).sum(axis=1)
    assert (costs <= lowest + 1e-12 * reach).all()


@pytest.mark.parametrize("dimension", [2, 3])
def test_mean_of_points_all_over_the_sphere_beats_a_fine_grid(rng, dimension):
    grid = unit(rng.standard_normal((10_000, dimension)))
    for _ in range(30):
        points = unit(rng.standard_normal((30, dimension)))
        weights = linear_weights(rng.standard_normal(30), np.linspace(-4, 4, 40))
        means = Sphere().mean(points, weights)
        lowest = (weights @ np.arccos(points @ grid.T) ** 2).min(axis=1)
        costs = (weights * np.arccos(np.clip(means @ points.T, -1, 1)) ** 2).sum(axis=1)
        assert (costs <= lowest + 1e-7).all()


@pytest.mark.parametrize("dimension", [2, 3, 50])
def test_mean_is_stationary_in_any_dimension(rng, dimension):
    points = unit(1 + 0.7 * rng.standard_normal((12, dimension)))
    check_space(Sphere(), points)
    weights = linear_weights(np.arange(12.0), np.array([-1.0]))[0]
    mean = MetricTarget(points, Sphere()).frechet_mean(weights)
    cosines = points @ mean
    logs = np.arccos(cosines)[:, None] * unit(points - np.outer(cosines, mean))
    assert_allclose(weights @ logs, 0, atol=1e-11)


def test_gradient_on_spread_data_and_in_cusps(rng):
    x = np.linspace(-1, 1, 20)
    points = unit(on_equator(x) + 0.8 * rng.standard_normal((20, 3)))
    weights = linear_weights(x, 6 * x)
    losses, gradient = Sphere().mean_loss(points, weights, points)
    means = Sphere().mean(points, weights)
    assert_allclose(losses, squared_angles(means, points).diagonal())
    assert 0 < np.isclose(means @ points.T, -1, rtol=1e-14, atol=0).sum() < 20
    shift = 1e-6 * rng.standard_normal(weights.shape)
    ahead, behind = (
        Sphere().mean_loss(points, weights + step, points)[0]
        for step in (shift, -shift)
    )
    assert_allclose(
        (gradient * shift).sum(axis=1), (ahead - behind) / 2, rtol=1e-5, atol=1e-13
    )


@pytest.mark.parametrize(
    ("points", "weights"),
    [
        (POLES, None),
        (POLES, [0.7, 0.3]),
        ([[0.6, 0.8], [-0.6, -0.8]], None),
        (THIRDS, None),
        (np.pad(THIRDS, [(0, 0), (0, 1)]), None),
        (np.concatenate([np.eye(3), -np.eye(3)]), None),
    ],
)
def test_mean_that_is_not_unique_is_refused(points, weights):
    with pytest.raises(ValueError, match="not unique"):
        MetricTarget(points, Sphere()).frechet_mean(weights)


def test_nearly_opposite_points_have_their_midpoint():
    y = MetricTarget(on_equator(np.array([0, np.pi - 1e-3])), Sphere())
    assert_allclose(y.frechet_mean(), on_equator(np.array(np.pi / 2 - 5e-4)), atol=1e-9)


def test_unfinished_search_warns(rng, monkeypatch):
    monkeypatch.setattr(_newton, "_MAX_STEPS", 1)
    y = MetricTarget(unit(1 + rng.standard_normal((9, 3))), Sphere())
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        y.frechet_mean()


@pytest.mark.parametrize("bad", [[0, 0, 0], [1, 1, 0], [48.9, 2.4, 0]])
def test_vector_far_from_unit_length_is_refused(bad):
    with pytest.raises(ValueError, match=r"'b'.* not a unit vector"):
        MetricTarget({"a": [1, 0, 0], "b": bad}, Sphere())


def test_frame_names_the_coordinates():
    assert list(MetricTarget(POLES, Sphere()).to_frame()) == ["x", "y", "z"]


def test_bound_that_certifies_a_global_minimum():
    """Half a squared angle exceeds its expansion by at most 1.5 stretch (1 - x·m)."""
    steps = np.linspace(1e-3, np.pi - 1e-3, 80)
    angle, move, bearing = np.meshgrid(steps, steps, np.linspace(0, np.pi, 30))
    cosine = np.cos(angle) * np.cos(move) + np.sin(angle) * np.sin(move) * np.cos(
        bearing
    )
    stretch = angle / np.sin(angle)
    rise = (np.arccos(cosine.clip(-1, 1)) ** 2 - angle**2) / 2
    excess = rise + stretch * (cosine - np.cos(angle))
    assert (excess <= 1.5 * stretch * (1 - np.cos(move))).all()

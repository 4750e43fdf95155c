import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh, expm
from scipy.optimize import minimize

from skfrechet import GlobalFrechet, LocalFrechet, MetricTarget
from skfrechet.spaces import SPD, check_space
from tests.examples import SPD_METRICS
from tests.reference import load_reference

FLAT = {
    "frobenius": "frobenius",
    "power_half": "power",
    "log_euclidean": "log_euclidean",
    "cholesky": "cholesky",
    "log_cholesky": "log_cholesky",
}
CURVED = ["affine_invariant", "bures_wasserstein"]
SEMIDEFINITE = ["frobenius", "power", "bures_wasserstein"]
DEFINITE = [metric for metric in SPD_METRICS if metric not in SEMIDEFINITE]


def wishart(rng, n_rows, size=3, n_draws=8):
    draws = rng.standard_normal((n_rows, size, n_draws))
    return draws @ draws.mT / n_draws


def power(matrix, exponent):
    values, vectors = eigh(matrix)
    return vectors * values**exponent @ vectors.T


def affine_distance(a, b):
    return np.linalg.norm(np.log(eigh(a, b, eigvals_only=True)))


def bures_distance(a, b):
    middle = power(a, 0.5) @ b @ power(a, 0.5)
    return np.sqrt(abs(np.trace(a + b - 2 * power(middle, 0.5))))


@pytest.mark.parametrize("key", [*FLAT, "affine_invariant"])
def test_distance_reference(key):
    ref = load_reference("spd_distances")
    ref.check(key, MetricTarget(ref.M, SPD(FLAT.get(key, key))).distances())


@pytest.mark.parametrize("key", FLAT)
def test_global_reference(key):
    ref = load_reference("spd_global")
    model = GlobalFrechet().fit(ref.X, MetricTarget(ref.M, SPD(FLAT[key])))
    ref.check(key, model.predict(ref.X_new).data)


@pytest.mark.parametrize("name", ["spd_local_p1", "spd_local_p2"])
@pytest.mark.parametrize(
    ("short", "kernel"), [("gauss", "gaussian"), ("epan", "epanechnikov")]
)
@pytest.mark.parametrize("key", FLAT)
def test_local_reference(name, short, kernel, key):
    ref = load_reference(name)
    model = LocalFrechet(bandwidth=getattr(ref, f"bandwidth_{short}"), kernel=kernel)
    model.fit(ref.X, MetricTarget(ref.M, SPD(FLAT[key])))
    ref.check(f"{short}_{key}", model.predict(ref.X_new).data)


@pytest.mark.parametrize("size", [1, 2, 3, 6])
@pytest.mark.parametrize(
    ("metric", "distance"), list(zip(CURVED, [affine_distance, bures_distance]))
)
def test_curved_distances_equal_their_definitions(rng, metric, distance, size):
    matrices = wishart(rng, 6, size)
    y = MetricTarget(matrices, SPD(metric))
    expected = [[distance(a, b) for b in matrices[3:]] for a in matrices[:3]]
    assert_allclose(y[:3].distances(y[3:]), expected, rtol=1e-9)
    assert_allclose(y[:3].paired_distances(y[3:]), np.diagonal(expected), rtol=1e-9)
    assert_allclose(y.distances()[:3, 3:], expected, rtol=1e-9)


@pytest.mark.parametrize("metric", CURVED)
def test_close_and_equal_matrices(rng, metric):
    a = wishart(rng, 1)[0]
    distances = MetricTarget([a, a, a * (1 + 1e-9)], SPD(metric)).distances()
    expected = np.sqrt(3 if metric == "affine_invariant" else np.trace(a) / 4) * 1e-9
    assert distances[0, 1] == 0
    assert_allclose(distances[0, 2], expected, rtol=1e-4)


@pytest.mark.parametrize("share", [0.3, 0.9, -0.2, 1.2, 4])
def test_affine_mean_of_two_is_their_geodesic(rng, share):
    a, b = wishart(rng, 2)
    root, inverse = power(a, 0.5), power(a, -0.5)
    expected = root @ power(inverse @ b @ inverse, share) @ root
    mean = MetricTarget([a, b], SPD("affine_invariant")).frechet_mean(
        [1 - share, share]
    )
    assert affine_distance(mean, expected) < 1e-9


@pytest.mark.parametrize("share", [0.3, 0.9, -0.2, 1.2])
def test_bures_mean_of_two_is_their_geodesic(rng, share):
    a, b = wishart(rng, 2)
    root, inverse = power(a, 0.5), power(a, -0.5)
    transport = inverse @ power(root @ b @ root, 0.5) @ inverse
    step = (1 - share) * np.eye(3) + share * transport
    y = MetricTarget([a, b], SPD("bures_wasserstein"))
    assert_allclose(y.frechet_mean([1 - share, share]), step @ a @ step, atol=1e-10)


@pytest.mark.parametrize(("size", "rank"), [(3, 1), (3, 2), (8, 4)])
def test_bures_mean_of_singular_matrices_is_their_procrustes_mean(rng, size, rank):
    factors, weights = rng.normal(size=(6, size, rank)), rng.dirichlet(np.ones(6))
    mean = np.eye(size)
    for _ in range(3000):
        left, _, right = np.linalg.svd(factors.mT @ mean, full_matrices=False)
        mean = np.tensordot(weights, factors @ left @ right, 1)
    y = MetricTarget(factors @ factors.mT, SPD("bures_wasserstein"))
    assert_allclose(y.frechet_mean(weights), mean @ mean.T, atol=1e-8)


def test_bures_extrapolation_stops_at_the_boundary():
    y = MetricTarget(
        [np.diag([9, 1, 16]), np.diag([1, 4, 1])], SPD("bures_wasserstein")
    )
    assert_allclose(y.frechet_mean([-1, 2]), np.diag([0, 9, 0]), atol=1e-10)


@pytest.mark.parametrize(
    ("metric", "distance"), list(zip(CURVED, [affine_distance, bures_distance]))
)
def test_signed_mean_beats_a_general_optimiser(rng, metric, distance):
    matrices, weights = wishart(rng, 5, size=2), np.array([-1, -0.4, 0.2, 0.8, 1.4])

    def cost(matrix):
        return weights @ [distance(other, matrix) ** 2 for other in matrices]

    def from_log(x):
        return expm([[x[0], x[1]], [x[1], x[2]]])

    best = minimize(lambda x: cost(from_log(x)), np.zeros(3), bounds=[(-5, 5)] * 3)
    assert (
        cost(MetricTarget(matrices, SPD(metric)).frechet_mean(weights))
        <= best.fun + 1e-9
    )


@pytest.mark.parametrize("metric", SPD_METRICS)
@pytest.mark.parametrize("size", [1, 2, 5])
def test_properties_on_spread_matrices(rng, metric, size):
    check_space(SPD(metric), wishart(rng, 6, size))


@pytest.mark.parametrize("exponent", [0.1, 1, 2])
def test_power_is_the_exponent(rng, exponent):
    a, b = wishart(rng, 2)
    expected = np.linalg.norm(power(a, exponent) - power(b, exponent)) / exponent
    assert_allclose(SPD("power", exponent).distance(a, b), expected)
    check_space(SPD("power", exponent), wishart(rng, 5))


@pytest.mark.parametrize("metric", ["frobenius", "power", "cholesky", *CURVED])
def test_gradient_under_strong_extrapolation(rng, metric):
    space, matrices = SPD(metric), wishart(rng, 6)
    weights = 1 / 6 + np.outer([0.5, -1, 2], np.linspace(-1, 1, 6))
    shift = 1e-5 * rng.standard_normal((3, 6))
    shift -= shift.mean(axis=1, keepdims=True)
    gradient = space.mean_loss(matrices, weights, matrices[:3])[1]
    ahead, behind = (
        space.mean_loss(matrices, weights + step, matrices[:3])[0]
        for step in (shift, -shift)
    )
    assert_allclose((gradient * shift).sum(axis=1), (ahead - behind) / 2, rtol=1e-4)


@pytest.mark.parametrize("metric", [m for m in SPD_METRICS if m != "log_cholesky"])
@pytest.mark.parametrize("unit", [1e-12, 1e18])
def test_mean_follows_the_units(rng, metric, unit):
    matrices, weights = wishart(rng, 4), [-0.2, 0.3, 0.4, 0.5]
    expected = MetricTarget(matrices, SPD(metric)).frechet_mean(weights)
    mean = MetricTarget(unit * matrices, SPD(metric)).frechet_mean(weights)
    assert_allclose(mean / unit, expected, atol=1e-10)


def test_affine_metric_ignores_each_variables_units(rng):
    matrices, units = wishart(rng, 4), np.outer(*[[1e-6, 1, 1e9]] * 2)
    y, scaled = (
        MetricTarget(m, SPD("affine_invariant")) for m in (matrices, matrices * units)
    )
    assert_allclose(scaled.distances(), y.distances(), rtol=1e-10)
    assert_allclose(scaled.frechet_mean() / units, y.frechet_mean(), atol=1e-10)


@pytest.mark.parametrize("metric", SEMIDEFINITE)
def test_singular_matrices_are_accepted_where_they_can_be(rng, metric):
    matrices = wishart(rng, 5, size=4, n_draws=2)
    y, rounded = (MetricTarget(m, SPD(metric)) for m in (matrices, matrices.round(6)))
    assert np.linalg.eigvalsh(rounded.data).min() > -1e-14
    assert_allclose(rounded.distances(), y.distances(), atol=1e-2)
    assert_allclose(y.frechet_mean([0, 1, 0, 0, 0]), matrices[1], atol=1e-9)
    zero = MetricTarget(np.zeros((2, 3, 3)), SPD(metric))
    assert_allclose(zero.frechet_mean(), 0, atol=1e-100)


@pytest.mark.parametrize("metric", DEFINITE)
@pytest.mark.parametrize(
    "singular", [np.ones((2, 2)), np.diag([1, 0]), np.zeros((2, 2))]
)
def test_singular_matrix_is_refused_with_a_remedy(metric, singular):
    with pytest.raises(ValueError, match=r"'b'.* singular.*Shrink.*bures_wasserstein"):
        MetricTarget({"a": np.eye(2), "b": singular}, SPD(metric))


@pytest.mark.parametrize("metric", SPD_METRICS)
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([[1, 2], [2, 1]], "negative eigenvalue"),
        ([[-1, 0], [0, -1]], "negative eigenvalue"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        (np.eye(3), "shape"),
    ],
)
def test_bad_matrix_is_refused_by_label(metric, bad, cause):
    with pytest.raises(ValueError, match=f"'c'.* {cause}"):
        MetricTarget({"a": np.eye(2), "b": np.eye(2), "c": bad}, SPD(metric))


def test_bad_parameters_and_shapes_are_refused():
    with pytest.raises(ValueError, match="metric must be one of"):
        SPD("riemann")
    with pytest.raises(ValueError, match="power must be a positive"):
        SPD("power", power=0)
    with pytest.raises(ValueError, match="square"):
        MetricTarget(np.ones((4, 2, 3)), SPD())


def test_effects_are_slopes_of_the_logarithm():
    slope, X = np.array([[0.5, 0.2], [0.2, -0.1]]), np.linspace(-1, 1, 6)[:, None]
    y = MetricTarget(expm(X[:, :, None] * slope), SPD())
    assert_allclose(GlobalFrechet().fit(X, y).effects_, [slope])


def test_frame_has_the_upper_triangle():
    frame = MetricTarget([[[2, 1], [1, 3]]], SPD()).to_frame()
    assert frame.to_dict("records") == [{"0,0": 2, "0,1": 1, "1,1": 3}]

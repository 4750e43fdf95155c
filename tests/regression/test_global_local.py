import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LinearRegression

from skfrechet import GlobalFrechet, LocalFrechet, MetricTarget
from tests.examples import SPACES
from tests.oracles import local_linear_weights, local_quantiles
from tests.reference import load_reference


def test_global_equals_the_reference():
    ref = load_reference("wasserstein_global")
    supports = {
        "unbounded": None,
        "lower_only": (ref.lower, None),
        "upper_only": (None, ref.upper),
        "bounded": (ref.lower, ref.upper),
    }
    for key, support in supports.items():
        model = GlobalFrechet().fit(
            ref.X, MetricTarget.from_quantiles(ref.Q, support=support)
        )
        ref.check(key, model.predict(ref.X_new).data)
    ref.check("fitted_bounded", model.predict(ref.X).data)


@pytest.mark.parametrize("name", ["wasserstein_local_p1", "wasserstein_local_p2"])
@pytest.mark.parametrize(
    ("kernel", "short"), [("gaussian", "gauss"), ("epanechnikov", "epan")]
)
def test_local_equals_the_reference(name, kernel, short):
    ref = load_reference(name)
    model = LocalFrechet(bandwidth=getattr(ref, f"bandwidth_{short}"), kernel=kernel)
    for key, support in {"unbounded": None, "bounded": (ref.lower, ref.upper)}.items():
        model.fit(ref.X, MetricTarget.from_quantiles(ref.Q, support=support))
        ref.check(f"{short}_{key}", model.predict(ref.X_new).data)


def test_given_levels_project_in_their_own_quadrature():
    ref = load_reference("wasserstein_global")
    y = MetricTarget.from_quantiles(ref.Q, levels=ref.t)
    weights = np.trapezoid(np.eye(len(ref.t)), ref.t)
    means = LinearRegression().fit(ref.X, ref.Q).predict(ref.X_new)
    expected = [isotonic_regression(mean, weights=weights).x for mean in means]
    assert_allclose(
        GlobalFrechet().fit(ref.X, y).predict(ref.X_new).data, expected, atol=1e-10
    )


def test_global_is_least_squares(rng):
    X, y, weights = (
        rng.normal(size=(30, 3)),
        rng.normal(size=(30, 2)),
        rng.uniform(size=30),
    )
    ours, theirs = (
        model.fit(X, y, weights) for model in (GlobalFrechet(), LinearRegression())
    )
    assert_allclose(ours.predict(3 * X), theirs.predict(3 * X))
    assert_allclose(ours.effects_, theirs.coef_.T)


@pytest.mark.parametrize("n_features", [1, 4])
def test_local_is_local_linear_regression(n_features, rng):
    X, y = rng.normal(size=(80, n_features)), rng.normal(size=80)
    expected = [local_linear_weights(X, x, 0.8) @ y for x in X[:9] + 0.1]
    assert_allclose(
        LocalFrechet(bandwidth=0.8).fit(X, y).predict(X[:9] + 0.1), expected
    )


def test_medoids_minimise_the_weighted_squared_distances(rng):
    X, D = (
        rng.normal(size=(40, 1)),
        squareform(pdist(rng.normal(size=(40, 3)), "cityblock")),
    )
    model = LocalFrechet(bandwidth=0.5).fit(X, MetricTarget.from_distances(D))
    expected = [np.argmin(D**2 @ local_linear_weights(X, x, 0.5)) for x in X]
    assert_array_equal(model.predict(X).data, expected)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_binning_many_rows_changes_little(kernel, rng):
    X = rng.normal(size=(3000, 1))
    Q = np.sort(np.sin(3 * X) + rng.normal(size=(3000, 5)), axis=1)
    model = LocalFrechet(bandwidth=0.3, kernel=kernel).fit(
        X, MetricTarget.from_quantiles(Q)
    )
    points = np.linspace(-2, 2, 9)[:, None]
    assert_allclose(
        model.predict(points).data,
        local_quantiles(X, Q, points, 0.3, kernel),
        atol=1e-3,
    )


def test_an_empty_kernel_gives_the_nearest_row():
    model = LocalFrechet(bandwidth=0.5, kernel="epanechnikov").fit(
        [[0], [1], [5]], [7, 8, 9]
    )
    assert_allclose(model.predict([[-4], [2], [3], [1e6]]), [7, 8, 8.5, 9])


@pytest.mark.parametrize("n_features", [1, 2])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_the_automatic_bandwidth_follows_a_curve_and_stays_tame(
    n_features, kernel, rng
):
    X = rng.uniform(-2, 2, (600, n_features))
    X[:, 0] += 3 * (X[:, 0] > 0)
    truth = np.sin(2 * X[:, 0])
    model = LocalFrechet(kernel=kernel).fit(X, truth + 0.3 * rng.normal(size=600))
    assert np.mean((model.predict(X) - truth) ** 2) < 0.3**2 / 2
    everywhere = np.linspace([-50] * n_features, [50] * n_features, 500)
    assert np.abs(model.predict(everywhere)).max() < 2


def test_without_signal_the_automatic_fit_is_near_the_mean(rng):
    X, y = rng.normal(size=(100, 1)), rng.normal(size=(100, 8))
    predicted = LocalFrechet().fit(X, y).predict(X)
    assert np.mean((predicted - y.mean(axis=0)) ** 2) < 0.01


@pytest.mark.parametrize("bandwidth", [0, -1, np.nan, "wide", [1, 2, 3], [1, 0], None])
def test_bad_bandwidth(bandwidth, rng):
    with pytest.raises(ValueError, match="bandwidth"):
        LocalFrechet(bandwidth=bandwidth).fit(rng.normal(size=(9, 2)), np.arange(9))


def test_binning_on_the_sphere_changes_little(rng):
    x = rng.normal(size=(1500, 1))
    y, points = SPACES["sphere"](2 * x[:, 0], rng), np.linspace(-2, 2, 9)[:, None]
    expected = [y.frechet_mean(local_linear_weights(x, at, 0.3)) for at in points]
    assert_allclose(
        LocalFrechet(bandwidth=0.3).fit(x, y).predict(points).data, expected, atol=1e-3
    )

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from skfrechet import GlobalFrechet, MetricTarget
from skfrechet.spaces import Curves, Fourier
from tests.reference import load_reference


@pytest.mark.parametrize(("key", "k"), [("default", None), ("k5", 5), ("k20", 20)])
def test_fourier_reference(key, k):
    ref = load_reference("fourier_distance")
    ref.check(key, MetricTarget(ref.curves, Fourier(k)).distances())


def test_fourier_mean_drops_ignored_frequencies():
    angle = np.arange(12) * np.pi / 6
    y = MetricTarget([np.sin(angle) + np.cos(4 * angle), 2 + 0 * angle], Fourier(2))
    assert_allclose(y.frechet_mean(), 1 + np.sin(angle) / 2)


def test_distance_is_the_trapezoid_rule(rng):
    grid, (a, b) = np.sort(rng.random(9)), rng.normal(size=(2, 9))
    assert_allclose(Curves(grid).distance(a, b) ** 2, np.trapezoid((a - b) ** 2, grid))


@pytest.mark.parametrize("space", [Curves(np.arange(9) ** 2), Fourier(), Fourier(8)])
def test_global_fit_is_least_squares(space, rng):
    X, curves = rng.normal(size=(20, 2)), rng.normal(size=(20, 9))
    fit = GlobalFrechet().fit(X, MetricTarget(curves, space))
    ols = LinearRegression().fit(X, curves)
    assert_allclose(fit.predict(X).data, ols.predict(X))
    assert_allclose(fit.effects_, ols.coef_.T)


@pytest.mark.parametrize("space", [Curves(), Fourier()])
@pytest.mark.parametrize(
    "form",
    [
        lambda t, v: (t, v),
        lambda t, v: pd.Series(v, t),
        lambda t, v: pd.Series(v, pd.to_datetime(t, unit="D")),
        lambda t, v: pd.DataFrame({"time": t, "value": v}),
        lambda t, v: pd.Series(v, t).groupby(level=0).mean().reindex(range(5)).values,
    ],
)
def test_own_times_and_gaps(space, form):
    first, second = np.array([4, 0, 1, 1]), np.array([0, 2, 3, 4])
    y = MetricTarget([form(first, 2 * first), form(second, 1 - second)], space)
    assert_allclose(y.data, [2 * np.arange(5), 1 - np.arange(5)])
    assert_allclose(y.to_frame().columns, np.arange(5))


def test_separate_targets_are_comparable():
    a = MetricTarget([([0, 1, 4], [0, 1, 4])], Curves())
    b = MetricTarget([([0, 4], [3, 7])], Curves())
    assert_allclose(a.distances(b), 6)
    with pytest.raises(ValueError, match="some have no times"):
        a.distances(MetricTarget([[3, 7]], Curves()))


def test_predictions_are_clipped():
    y = MetricTarget([[0, 1], [1, 2]], Curves(bounds=(0, None)))
    assert_allclose(y.frechet_mean([1.5, -0.5]), [0, 0.5])


@pytest.mark.parametrize("space", [Curves(bounds=(-1, 1)), Fourier(3), Fourier()])
def test_gradient(space, rng):
    targets = rng.uniform(-1, 1, (4, 8))
    features = 2 * space.embed(rng.normal(size=(4, 8)))
    step = rng.normal(size=features.shape[1])
    up, down = (
        space.projection_loss(features + h * step, targets)[0] for h in (1e-6, -1e-6)
    )
    gradient = space.projection_loss(features, targets)[1]
    assert_allclose(gradient @ step, (up - down) / 2e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (([0, 1], [np.nan, np.nan]), "empty"),
        (([0, 1], [0, np.inf]), "infinite"),
        (([0, 1], [0, 1, 2]), "2 times for 3 values"),
        (([5, 6], [0, 1]), "no time within the grid"),
        (([0, 1], [0, 9]), "outside bounds"),
    ],
)
def test_bad_curves_are_named(bad, message):
    with pytest.raises(ValueError, match=f"Row 'b' .*{message}"):
        MetricTarget({"a": ([0, 1], [0, 1]), "b": bad}, Curves([0, 1], bounds=(0, 2)))

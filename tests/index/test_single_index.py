import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from skfrechet import FrechetSingleIndex, LocalFrechet, MetricTarget, datasets
from skfrechet.metrics import mean_squared_distance, subspace_distance
from tests.oracles import local_linear_weights, single_index_loss


def quantile_data(n_rows, rng):
    X = rng.normal(size=(n_rows, 3)) * [1, 2, 0.5]
    u = X @ [0.6, 0.4, 0]
    spread = np.exp(2 * np.tanh(u) + 0.3 * rng.normal(size=n_rows))
    location = np.sin(u) + 0.3 * rng.normal(size=n_rows)
    return X, location[:, None] + spread[:, None] * np.linspace(-1, 1, 7)


@pytest.mark.parametrize("relative", [True, False])
@pytest.mark.parametrize(
    ("kernel", "bandwidth"), [("gaussian", 0.6), ("epanechnikov", 2.0)]
)
def test_the_direction_minimises_the_literal_criterion(
    relative, kernel, bandwidth, rng
):
    X, Q = quantile_data(40, rng)
    model = FrechetSingleIndex(
        bandwidth=bandwidth, relative_bandwidth=relative, kernel=kernel
    )
    model.fit(X, MetricTarget.from_quantiles(Q))

    def literal(direction):
        index = X @ direction / np.linalg.norm(direction)
        return single_index_loss(
            index, Q, bandwidth * (index.std() if relative else 1), kernel
        )

    assert model.loss_ == pytest.approx(literal(model.coef_), rel=1e-8)
    assert model.loss_ <= minimize(
        literal, [0.6, 0.4, 0], options={"maxiter": 15}
    ).fun * (1 + 1e-6)
    assert model.bandwidth_ == pytest.approx(bandwidth)


def test_many_rows_reach_the_literal_criterion(rng):
    X, Q = quantile_data(1500, rng)
    model = FrechetSingleIndex(bandwidth=0.3).fit(X, MetricTarget.from_quantiles(Q))
    index = X @ model.coef_
    assert model.loss_ == pytest.approx(
        single_index_loss(index, Q, 0.3 * index.std()), rel=1e-3
    )
    assert subspace_distance(model.coef_, [0.6, 0.4, 0]) < 0.05


@pytest.mark.parametrize(
    ("make", "best_published"),
    [
        (datasets.make_sine_vectors, 1.142 / 4),
        (datasets.make_cubic_vectors, 0.259),
        (datasets.make_normal_mixtures, 0.1346),
        (datasets.make_poisson_samples, 0.1782),
        (datasets.make_random_graphs, 0.1056),
        (datasets.make_block_graphs, 0.1989),
        (datasets.make_shifted_curves, 0.0994),
        (datasets.make_symmetric_curves, 0.9142 / 4),
    ],
)
def test_defaults_beat_the_ols_family(make, best_published, rng):
    errors = []
    for seed in range(5):
        X, y, direction = make(direction=rng.normal(size=5), random_state=seed)
        errors.append(
            subspace_distance(FrechetSingleIndex().fit(X, y).coef_, direction)
        )
    assert np.mean(errors) < 0.8 * best_published


@pytest.mark.parametrize("bandwidth", ["auto", 0.4])
def test_one_predictor_is_local_regression(bandwidth, rng):
    X, Q = quantile_data(60, rng)
    x, y = X[:, :1] / X[:, 0].std(), MetricTarget.from_quantiles(Q)
    ours, local = (
        cls(bandwidth=bandwidth).fit(x, y) for cls in (FrechetSingleIndex, LocalFrechet)
    )
    assert_allclose(ours.predict(1.1 * x).data, local.predict(1.1 * x).data, atol=1e-9)


def test_the_final_bandwidth_changes_predictions_only(rng):
    X, Q = quantile_data(60, rng)
    y = MetricTarget.from_quantiles(Q)
    plain, final = (
        FrechetSingleIndex(final_bandwidth=h).fit(X, y) for h in (None, 0.9)
    )
    assert_allclose([*final.coef_, final.loss_], [*plain.coef_, plain.loss_])
    index = final.transform(X)
    expected = LocalFrechet(bandwidth=0.9 * index.std()).fit(index, y).predict(index)
    assert_allclose(final.predict(X).data, expected.data, atol=1e-9)


@pytest.mark.parametrize("medoids", [False, True])
def test_the_loss_is_the_training_error(medoids, rng):
    X, Q = quantile_data(300, rng)
    y = MetricTarget.from_quantiles(Q, p=1)
    y = MetricTarget.from_distances(y.distances()) if medoids else y
    model = FrechetSingleIndex().fit(X, y)
    assert model.loss_ == pytest.approx(mean_squared_distance(y, model.predict(X)))
    assert subspace_distance(model.coef_, [0.6, 0.4, 0]) < 0.3


def test_the_binned_variant_minimises_its_own_criterion(rng):
    X, Q = quantile_data(200, rng)

    def literal(direction):
        index = X @ direction[:, None]
        bins = np.digitize(index[:, 0], np.linspace(index.min(), index.max(), 9)[1:-1])
        errors = [
            Q[bins == k].mean(axis=0)
            - local_linear_weights(index, index[bins == k].mean(), 0.4 * index.std())
            @ Q
            for k in np.unique(bins)
        ]
        return np.mean(np.sum(np.square(errors), axis=1))

    plain, binned = (
        FrechetSingleIndex(bandwidth=0.4, n_bins=k).fit(X, Q) for k in (None, 8)
    )
    assert binned.loss_ == pytest.approx(literal(binned.coef_))
    assert binned.loss_ < literal(plain.coef_)
    assert subspace_distance(binned.coef_, [0.6, 0.4, 0]) < 0.5


def test_a_search_that_is_cut_short_warns(monkeypatch, rng):
    monkeypatch.setattr("skfrechet.index._search.MAX_ITER", 1)
    with pytest.warns(ConvergenceWarning):
        FrechetSingleIndex(bandwidth=0.3).fit(*quantile_data(50, rng))

"""Speed of global, local and single index regression."""

import itertools

import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression, minimize
from sklearn.linear_model import LinearRegression

from skfrechet import FrechetSingleIndex, GlobalFrechet, LocalFrechet, MetricTarget
from skfrechet.spaces import Sphere
from tests import oracles

from . import workloads
from .timing import Row, faster, measure, peak_bytes, within


def fit_predict(model, X, quantiles):
    return model.fit(X, MetricTarget.from_quantiles(quantiles)).predict(X).data


def wasserstein_rows():
    X, Q = workloads.quantiles()
    ours, fitted = measure(lambda: fit_predict(GlobalFrechet(), X, Q), repeats=50)
    theirs, means = measure(lambda: LinearRegression().fit(X, Q).predict(X), repeats=50)
    assert_allclose(fitted, [isotonic_regression(mean).x for mean in means], atol=1e-9)
    yield within("GlobalFrechet, B / LinearRegression", ours, theirs, 2.5)

    x = X[:, :1]
    ours, fitted = measure(lambda: fit_predict(LocalFrechet(bandwidth=0.3), x, Q))
    loop, expected = measure(lambda: oracles.local_quantiles(x, Q, x, 0.3))
    assert_allclose(fitted, expected, atol=1e-7)
    yield faster("LocalFrechet, B / loop over points", ours, loop, 4)


def sphere_mean(points, weights):
    """Descend along the Riemannian gradient from the extrinsic mean."""
    mean = weights @ points
    for _ in range(1000):
        mean /= np.linalg.norm(mean)
        cosines = np.clip(points @ mean, -1, 1)
        step = (
            weights
            / np.sinc(np.arccos(cosines) / np.pi)
            @ (points - np.outer(cosines, mean))
        )
        if np.linalg.norm(step) < 1e-10:
            break
        mean += step
    return mean


def sphere_rows():
    x, points = workloads.directions()
    centred = (x[:, 0] - x.mean()) / x.std()
    rules = {
        GlobalFrechet(): lambda i: (1 + centred * centred[i]) / len(x),
        LocalFrechet(bandwidth=0.1): lambda i: oracles.local_linear_weights(
            x, x[i], 0.1
        ),
    }
    for model, rule in rules.items():
        ours, fitted = measure(
            lambda model=model: model.fit(x, MetricTarget(points, Sphere())).predict(x)
        )
        loop, expected = measure(
            lambda rule=rule: [sphere_mean(points, rule(i)) for i in range(len(x))]
        )
        assert_allclose(fitted.data, expected, atol=1e-9)
        yield faster(f"{type(model).__name__}, C / loop over points", ours, loop, 4)


def published_search(X, Q, bandwidth):
    """Minimise Wₙ over polar angles, by finite differences from a lattice of starts."""

    def loss(angles):
        direction = np.append(np.cumprod(np.cos(angles))[::-1], 1) * np.append(
            1, np.sin(angles)[::-1]
        )
        index = X @ direction
        return oracles.single_index_loss(index, Q, bandwidth * index.std())

    bounds = [(-np.pi / 2, np.pi / 2)] * (X.shape[1] - 1)
    starts = itertools.product([-1, 0, 1], repeat=len(bounds))
    return min(
        minimize(loss, start, method="L-BFGS-B", bounds=bounds).fun for start in starts
    )


def dense_criterion(index, Q, bandwidth):
    """Evaluate Wₙ once, with the n × n smoother formed in blocks."""
    total = 0.0
    for rows in np.array_split(np.arange(len(index)), len(index) // 100):
        offsets = index - index[rows, None]
        kernel = np.exp(-0.5 * (offsets / bandwidth) ** 2)
        first = kernel * offsets
        weights = (
            kernel * (first * offsets).sum(axis=1)[:, None]
            - first * first.sum(axis=1)[:, None]
        )
        means = weights @ Q / weights.sum(axis=1)[:, None]
        total += np.sum(
            ([isotonic_regression(mean).x for mean in means] - Q[rows]) ** 2
        )
    return total / Q.size


def single_index(X, Q, **parameters):
    return FrechetSingleIndex(**parameters).fit(X, MetricTarget.from_quantiles(Q))


def single_index_rows():
    X, Q = workloads.quantiles(39, 5, 101)
    ours, model = measure(lambda: single_index(X, Q, bandwidth=0.5))
    theirs, loss = measure(lambda: published_search(X, Q, 0.5))
    assert model.loss_ <= loss * (1 + 1e-6)
    yield faster("FrechetSingleIndex, n = 39 / 81 starts", ours, theirs, 200)

    X, Q = workloads.quantiles(10_000)
    ours, model = measure(lambda: single_index(X, Q), budget=2)
    index = X @ model.coef_
    dense, loss = measure(
        lambda: dense_criterion(index / index.std(), Q, model.bandwidth_)
    )
    assert_allclose(model.loss_, loss, rtol=0.02)
    yield within("FrechetSingleIndex, n = 10,000 / one dense loss", ours, dense, 3)

    X, Q = workloads.quantiles(100_000)
    large, larger_model = measure(lambda: single_index(X, Q))
    assert larger_model.coef_ @ model.coef_ > 0.99
    yield within("FrechetSingleIndex, n = 100,000 / n = 10,000", large, ours, 15)
    peak = peak_bytes(lambda: single_index(X, Q)) / 1e9
    job = "FrechetSingleIndex, n = 100,000, peak memory"
    yield Row(job, f"{peak:.2f} GB", "", f"{peak:.2f}", "under 2 GB", peak < 2)


def rows():
    yield from wasserstein_rows()
    yield from sphere_rows()
    yield from single_index_rows()

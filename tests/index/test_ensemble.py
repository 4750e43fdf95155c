import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

from benchmarks.dimension import ESTIMATORS, MODELS, simulate
from skfrechet import FrechetOPG, FrechetSAVE, FrechetSIR, KernelFOLS, MetricTarget
from skfrechet.index import _opg
from tests.examples import SPACES
from tests.reference import load_reference

each_ensemble = pytest.mark.parametrize("kind", ESTIMATORS)


def angle(model, truth):
    return subspace_angles(
        model.components_.T, np.transpose(np.atleast_2d(truth))
    ).max()


@pytest.mark.parametrize(
    ("file", "key", "model"),
    [
        ("fols", "gaussian", KernelFOLS(2)),
        ("fols", "laplacian", KernelFOLS(2, kernel="laplacian")),
        ("sdr_other", "fsir", FrechetSIR(2)),
        ("sdr_other", "fsave", FrechetSAVE(2)),
        ("sdr_other", "fopg", FrechetOPG(2)),
    ],
)
def test_equals_the_reference(file, key, model):
    case = load_reference(file)
    model.fit(case.X, MetricTarget.from_samples(case.samples))
    case.check(f"{key}_directions", model.components_.T)
    assert model.n_components_ == 2


def test_given_gamma_is_least_squares_on_that_kernel(rng):
    X, y = rng.standard_normal((30, 3)), rng.standard_normal(30)
    centred = X - X.mean(axis=0)
    slopes = np.linalg.lstsq(centred, np.exp(-3 * np.subtract.outer(y, y) ** 2))[0]
    leading = np.linalg.svd(centred @ slopes)[2][0]
    assert angle(KernelFOLS(gamma=3).fit(X, y), slopes @ leading) < 1e-9


def test_sir_on_two_classes_is_the_linear_discriminant(rng):
    X = rng.standard_normal((83, 4)).cumsum(axis=1)
    y = X[:, 1] + rng.standard_normal(83) > 0.4
    discriminant = np.linalg.solve(np.cov(X.T), X[y].mean(axis=0) - X[~y].mean(axis=0))
    assert angle(FrechetSIR(n_slices=7).fit(X, y), discriminant) < 1e-9


def test_opg_loses_little_with_the_leading_part_of_the_kernel(monkeypatch):
    X, y = simulate(MODELS["two indices"][1], 0, n_rows=150, n_features=5)
    quick = _opg.FrechetOPG(2, bandwidth=1).fit(X, y)
    monkeypatch.setattr(_opg, "_EXACT_ROWS", 150)
    assert angle(_opg.FrechetOPG(2, bandwidth=1).fit(X, y), quick.components_) < 1e-4


@pytest.mark.parametrize(
    ("kind", "model"),
    [(kind, model) for kind in ESTIMATORS for model in ["one index", "two indices"]]
    + [
        (kind, model)
        for kind in (FrechetSAVE, FrechetOPG)
        for model in MODELS
        if "symmetric" in model
    ],
)
def test_automatic_dimension_finds_the_indices(kind, model):
    dimension, link = MODELS[model]
    truth = np.kron(np.eye(3), [1, 1])[:dimension]
    for seed in range(2):
        fitted = kind("auto", bandwidth=1).fit(*simulate(link, seed, n_features=6))
        assert fitted.n_components_ == dimension
        assert angle(fitted, truth) < 0.35


def test_automatic_dimension_goes_past_two_and_is_held(rng):
    X = rng.standard_normal((200, 5))
    y = X[:, :3] + 0.2 * rng.standard_normal((200, 3))
    model = KernelFOLS("auto").fit(X, y)
    assert model.transform(X).shape == (200, 3)
    assert model.score(X, y) > 0.9
    assert model._held_clone().fit(X, y[:, 0]).n_components_ == 3


@each_ensemble
def test_no_signal_gets_one_component(kind, rng):
    X = rng.standard_normal((100, 4))
    assert kind("auto").fit(X, rng.standard_normal(100)).n_components_ == 1
    model = kind("auto").fit(X, np.full(100, 3.0))
    assert model.n_components_ == 1
    assert_allclose(model.predict(X), 3)


@pytest.mark.parametrize("name", SPACES)
def test_every_space(name, rng):
    X = rng.standard_normal((50, 3))
    y = SPACES[name]((X[:, 0] - X[:, 2]) / 1.5, rng)
    for kind in ESTIMATORS:
        assert angle(kind(bandwidth=1).fit(X, y), [1, 0, -1]) < 0.35


@each_ensemble
@pytest.mark.parametrize("n_rows", [40, 120])
@pytest.mark.parametrize("responses", ["continuous", "discrete", "mostly zero"])
def test_weights_are_frequencies_in_any_order_and_units(kind, n_rows, responses, rng):
    X = rng.standard_normal((n_rows, 3))
    y = X[:, :2] + 0.3 * rng.standard_normal((n_rows, 2))
    y = {"continuous": y, "discrete": y.round(), "mostly zero": y.clip(0)}[responses]
    counts, units = rng.integers(4, size=n_rows), np.array([1e-6, 1, 1e9])
    rows = rng.permutation(np.repeat(np.arange(n_rows), counts))
    weighted = kind("auto", bandwidth=1).fit(X, y, counts)
    repeated = kind("auto", bandwidth=1).fit((X[rows] + 50) * units, 0.1 * y[rows] + 7)
    directions = repeated.components_ * units
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    assert_allclose(np.abs(directions), np.abs(weighted.components_), atol=1e-7)


@each_ensemble
def test_constant_and_one_hot_columns_and_fractional_weights(kind, rng):
    x, level = rng.standard_normal(150), np.arange(150) % 3
    X = np.column_stack([x, np.ones(150), np.eye(3)[level]])
    y = x + 2 * (level == 1) + 0.1 * rng.standard_normal(150)
    weights = np.append(1e-30, rng.uniform(size=149))
    indices = [
        kind().fit(columns, y, weights).transform(columns)[:, 0]
        for columns in (X, X[:, [0, 3, 4]])
    ]
    assert abs(np.corrcoef(indices)[0, 1]) > 0.999


def test_opg_is_not_led_by_isolated_rows(rng):
    X = rng.standard_t(2, (200, 6))
    y = np.tanh(X[:, 0]) + 0.2 * rng.standard_normal(200)
    assert angle(FrechetOPG().fit(X, y), np.eye(6)[0]) < 0.1


@each_ensemble
def test_memory_does_not_grow_with_rows_squared_times_predictors(kind, rng):
    X = rng.standard_normal((500, 50))
    tracemalloc.start()
    model = kind(bandwidth=1).fit(X, X[:, 0] + 0.1 * rng.standard_normal(500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 500 * 500 * 50 / 3
    assert model.coef_[0] > 0.9


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (KernelFOLS("all"), (30, 3), "n_components must be"),
        (FrechetSIR(1.5), (30, 3), "n_components must be"),
        (FrechetOPG(4), (30, 3), "more than the 3"),
        (KernelFOLS(kernel="cosine"), (30, 3), "kernel must be"),
        (FrechetOPG(gamma=0), (30, 3), "gamma must be"),
        (FrechetSIR(n_slices=1), (30, 3), "n_slices must be"),
        (FrechetSAVE(n_slices=16), (30, 3), "n_slices must be"),
        (FrechetSIR(), (25_001, 2), "size limit"),
        (FrechetSAVE(), (2_501, 100), "2,500 rows with 100 predictors"),
        (FrechetOPG(), (25_001, 2), "size limit"),
        (KernelFOLS(), (250_001, 2), "size limit"),
    ],
)
def test_refuses(model, shape, message, rng):
    X = rng.standard_normal(shape)
    with pytest.raises(ValueError, match=message):
        model.fit(X, X[:, 0])

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline

from benchmarks.workloads import quantiles
from skfrechet import FrechetRidgeSelector, GlobalFrechet, MetricTarget
from skfrechet.model_selection import _ridge
from tests.examples import SPACES
from tests.reference import load_reference


def distributions(n_rows=100, seed=0):
    X, values = quantiles(n_rows, n_levels=20, seed=seed)
    return X, MetricTarget.from_quantiles(values)


def selected(X, y, **arguments):
    return list(FrechetRidgeSelector().fit(X, y, **arguments).get_support(True))


def ridge_fit(X, y, allowances):
    design = (X - X.mean(axis=0)) / X.std(axis=0) * np.sqrt(allowances.clip(0))
    return Ridge(alpha=len(X)).fit(design, y).predict(design)


def test_equals_the_reference():
    case = load_reference("friso")
    y = MetricTarget.from_quantiles(case.Q, support=(case.lower, case.upper))
    case.check("allowances", FrechetRidgeSelector(case.taus).path(case.X, y))
    models = [FrechetRidgeSelector(tau).fit(case.X, y) for tau in case.taus]
    case.check("allowances", [model.allowances_ for model in models])
    fits = [model.predict(case.X).data for model in models]
    case.check("objective", [np.sum((fit - case.Q) ** 2) for fit in fits])
    assert_array_equal(
        [model.get_support() for model in models], case.expected["allowances"] > 1e-6
    )


def test_fit_at_the_reference_allowance(monkeypatch):
    case = load_reference("friso")
    monkeypatch.setattr(
        _ridge,
        "projected_path",
        lambda *_: case.fixed_allowance[None],
    )
    y = MetricTarget.from_quantiles(case.Q, support=(case.lower, case.upper))
    model = _ridge.FrechetRidgeSelector(case.fixed_allowance.sum()).fit(case.X, y)
    case.check("fitted_at_fixed_allowance", model.predict(case.X).data)


@pytest.mark.parametrize("tau", [0.3, 4, 60])
def test_minimises_the_ridge_error_with_correlated_predictors(tau, rng):
    X = rng.standard_normal((50, 4)).cumsum(axis=1)
    y = X[:, [0, 3]] @ [[1, 0.5], [-1, 0.3]] + rng.standard_normal((50, 2))
    best = minimize(
        lambda allowances: np.sum((ridge_fit(X, y, allowances) - y) ** 2),
        np.full(4, tau / 4),
        bounds=[(0, None)] * 4,
        constraints={"type": "eq", "fun": lambda allowances: allowances.sum() - tau},
        tol=1e-11,
    )
    model = FrechetRidgeSelector(tau).fit(X, y)
    assert_allclose(model.allowances_, best.x, atol=1e-3 * tau)
    assert_allclose(model.allowances_.sum(), tau)
    assert_allclose(model.predict(X), ridge_fit(X, y, model.allowances_), atol=1e-10)


def test_minimises_the_distance_of_a_space_that_is_not_hilbertian(rng):
    X = rng.standard_normal((40, 2))
    values = X @ [[1], [0.7]] + rng.standard_t(2, (40, 1)) + np.arange(3)
    y = MetricTarget.from_quantiles(values + np.sort(rng.normal(size=(40, 3))), p=1.5)
    fits = [ridge_fit(X, y.data, np.array([a, 3 - a])) for a in np.linspace(0, 3, 61)]
    least = min(
        np.sum(y.paired_distances(MetricTarget(fit, y.space)) ** 2) for fit in fits
    )
    fitted = FrechetRidgeSelector(3).fit(X, y).predict(X)
    assert least * 0.999 < np.sum(y.paired_distances(fitted) ** 2) <= least


def test_defaults_keep_true_predictors_and_drop_noise():
    found = [selected(*distributions(200, seed)) for seed in range(20)]
    assert all(columns[:3] == [0, 1, 2] for columns in found)
    assert found.count([0, 1, 2]) >= 17


@pytest.mark.parametrize("name", SPACES)
def test_selects_in_every_space(name, rng):
    X = rng.standard_normal((60, 5))
    y = SPACES[name]((X[:, 0] - X[:, 2]) / 1.5, rng)
    model = FrechetRidgeSelector().fit(X, y)
    assert list(model.get_support(True)) == [0, 2]
    expected = GlobalFrechet().fit(X[:, [0, 2]], y).predict(X[:3, [0, 2]])
    assert_allclose(model.predict(X[:3]).data, expected.data, atol=1e-6)


@pytest.mark.parametrize("refit", [True, False])
def test_cross_validation_follows_its_definition(refit, rng):
    X = rng.standard_normal((60, 4))
    y = X[:, :2] @ rng.standard_normal((2, 6)) + rng.standard_normal((60, 6))
    taus, errors = [0.01, 2, 20, 500], np.empty((4, 60))
    for train, test in KFold(3).split(X):
        for row, tau in enumerate(taus):
            model = FrechetRidgeSelector(tau, refit=refit).fit(X[train], y[train])
            errors[row, test] = np.sum((model.predict(X[test]) - y[test]) ** 2, axis=1)
    excess = errors - errors[errors.mean(axis=1).argmin()]
    close = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(60)
    model = FrechetRidgeSelector(taus[::-1], cv=KFold(3), refit=refit).fit(X, y)
    assert_allclose(model.cv_errors_, errors.mean(axis=1), rtol=1e-4)
    assert model.tau_ == taus[close.argmax()]
    assert_array_equal(model.allowances_, model.path_.loc[model.tau_])


def test_groups_stop_noise_that_identifies_them(rng):
    groups = np.repeat(np.arange(25), 20)
    X = rng.standard_normal((25, 8))[groups]
    y = 2 * X[:, 0] + rng.standard_normal(25)[groups] + 0.1 * rng.standard_normal(500)
    assert len(selected(X, y)) > 2
    assert selected(X, y, groups=[f"site {group}" for group in groups]) == [0]
    model = FrechetRidgeSelector(cv=GroupKFold(5)).fit(X, y, groups=groups)
    assert list(model.get_support(True)) == [0]


def test_copies_of_a_row_do_not_validate_each_other():
    X, y = distributions()
    assert selected(X, y, sample_weight=np.full(100, 1000)) == [0, 1, 2]


def test_discrete_data(rng):
    for _ in range(5):
        X = rng.integers(2, size=(600, 3))
        y = rng.random(600) < 0.2 + 0.3 * X[:, 0] + 0.3 * X[:, 1]
        assert selected(X, y)[:2] == [0, 1]


@pytest.mark.parametrize("kind", ["continuous", "discrete", "grouped"])
def test_weights_are_frequencies_and_order_and_units_do_not_matter(kind, rng):
    X, y = distributions(60)
    if kind == "discrete":
        X, y = np.sign(X[:, :3]), np.sign(y.data[:, 10])
    groups = np.arange(60) // 4
    counts = rng.integers(4, size=60)
    rows = rng.permutation(np.repeat(np.arange(60), counts))
    moved = X * np.geomspace(1e-6, 1e9, X.shape[1]) + np.eye(X.shape[1])[-1] * 1e12
    weighted = FrechetRidgeSelector().fit(
        X, y, counts, groups if kind == "grouped" else None
    )
    repeated = FrechetRidgeSelector().fit(
        moved[rows], y[rows], groups=groups[rows] if kind == "grouped" else None
    )
    assert weighted.tau_ == repeated.tau_
    assert_allclose(weighted.path_, repeated.path_, rtol=1e-6, atol=1e-7)
    assert_allclose(weighted.cv_errors_, repeated.cv_errors_)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_units_of_y_do_not_matter(scale, offset):
    X, y = distributions()
    moved = MetricTarget.from_quantiles(y.data * scale + offset)
    paths = [FrechetRidgeSelector([1, 10]).path(X, target) for target in (y, moved)]
    assert_allclose(*paths, atol=1e-3)
    assert selected(X, moved) == [0, 1, 2]


def test_constant_repeated_and_one_hot_columns(rng):
    x, level = rng.standard_normal((120, 2)), np.arange(120) % 3
    X = np.column_stack([np.full(120, 0.1), x[:, [0, 0, 1]], np.eye(3)[level]])
    y = x[:, 0] + 2.0 * level + 0.3 * rng.standard_normal(120)
    model = FrechetRidgeSelector().fit(X, y)
    assert list(model.get_support()[:4]) == [False, True, True, False]
    kept = X[:, [1, 4, 6]]
    assert_allclose(model.predict(X), LinearRegression().fit(kept, y).predict(kept))


def test_exact_fit_equal_responses_and_more_columns_than_rows(rng):
    X = rng.standard_normal((40, 45))
    assert selected(X[:, :6], 3 * X[:, 1] - X[:, 4]) == [1, 4]
    assert selected(X, X[:, 1] - X[:, 40] + 0.2 * rng.standard_normal(40)) == [1, 40]
    assert_allclose(
        FrechetRidgeSelector().fit(X[:, :3], [2.0] * 40).predict(X[:, :3]), 2
    )


def test_in_a_pipeline_with_names():
    X, y = distributions()
    frame = pd.DataFrame(X, columns=list("abcdefghij"))
    selector = FrechetRidgeSelector().set_output(transform="pandas")
    pipeline = make_pipeline(selector, GlobalFrechet()).fit(frame, y)
    assert list(pipeline[-1].feature_names_in_) == ["a", "b", "c"]
    assert list(selector.path_) == list(frame)
    restored = pickle.loads(pickle.dumps(selector))
    assert_allclose(restored.predict(frame).data, pipeline.predict(frame).data)


def test_held_clone_keeps_the_fit():
    X, y = distributions()
    model = FrechetRidgeSelector().fit(X, y)
    held = model._held_clone().fit(X, y)
    assert held.cv_errors_ is None
    assert_allclose(held.predict(X).data, model.predict(X).data)


@pytest.mark.parametrize(
    ("parameters", "shape", "groups", "message"),
    [
        *[
            ({"tau": tau}, (20, 3), None, "tau must be")
            for tau in (0, np.nan, "best", None, [], [1, -1], ["auto"])
        ],
        ({"refit": "yes"}, (20, 3), None, "refit must be"),
        ({"cv": 1}, (20, 3), None, "n_splits"),
        ({"cv": [([], [0])]}, (20, 3), None, "no rows to fit"),
        ({}, (20, 3), [0] * 20, "one value for all rows"),
        ({}, (20, 3), [0, 1], "one entry for each of the 20 rows"),
        ({}, (1, 3), None, "Too few rows"),
        ({}, (20, 501), None, "size limit"),
    ],
)
def test_refuses(parameters, shape, groups, message, rng):
    X = rng.standard_normal(shape)
    with pytest.raises(ValueError, match=message):
        FrechetRidgeSelector(**parameters).fit(X, X[:, 0], groups=groups)


def test_refuses_constant_predictors():
    with pytest.raises(ValueError, match="constant"):
        FrechetRidgeSelector().fit(np.ones((9, 2)), np.arange(9))

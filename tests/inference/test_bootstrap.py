import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import skfrechet
from skfrechet import SAOLS, GlobalFrechet, MetricTarget, SurrogateOLS
from skfrechet.index import _base
from skfrechet.inference import bootstrap_direction
from skfrechet.spaces import CustomMetric


def bootstrap(estimator, X, y, n_resamples=49, **options):
    return bootstrap_direction(
        estimator, X, y, n_resamples=n_resamples, random_state=0, **options
    )


@pytest.fixture
def data(rng):
    X = rng.normal(size=(80, 3))
    return X, X[:, 0] - X[:, 1] + 0.3 * rng.normal(size=80)


@pytest.mark.parametrize("grouped", [False, True])
def test_intervals_are_those_of_the_delta_method_on_least_squares(rng, grouped):
    groups = np.repeat(np.arange(150), rng.integers(1, 8, 150))
    X = rng.normal(size=(150, 3))[groups] + rng.normal(size=(len(groups), 3)) / 2
    y = X @ [2, 1, 0] + rng.normal(size=150)[groups]
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups}} if grouped else {}
    ols = sm.OLS(y, sm.add_constant(X)).fit(**{"cov_type": "HC1", **options})
    length = np.linalg.norm(ols.params[1:])
    coef = ols.params[1:] / length
    jacobian = (np.eye(3) - np.outer(coef, coef)) / length
    errors = np.sqrt(np.diag(jacobian @ ols.cov_params()[1:, 1:] @ jacobian))

    result = bootstrap(SurrogateOLS(), X, y, 499, groups=groups if grouped else None)
    low, high = result.confidence_interval
    assert_allclose(result.coef, coef)
    assert_allclose(result.standard_error, errors, rtol=0.12)
    assert_allclose([coef - low, high - coef], [1.96 * errors] * 2, rtol=0.15)


def test_signs_are_aligned_where_the_largest_entry_changes(data):
    result = bootstrap(SAOLS(), *data)
    first, second, _ = np.abs(result.bootstrap_distribution)
    assert 0.1 < np.mean(first > second) < 0.9
    assert (result.coef @ result.bootstrap_distribution > 0.95).all()


def test_an_interval_reaches_a_true_coefficient_of_one(rng):
    X = rng.normal(size=(60, 5))
    result = bootstrap(SAOLS(), X, X[:, 0] + rng.normal(size=60))
    assert result.bootstrap_distribution[0].max() < 1
    assert result.confidence_interval.high[0] == 1


def test_units_change_no_standardized_interval(data):
    X, y = data
    clean, scaled = (
        bootstrap(SAOLS(), X, y),
        bootstrap(SAOLS(), X * [1e3, 1e9, 1e-6], y),
    )
    ends = np.array(scaled.standardized_interval)
    if clean.standardized_coef @ scaled.standardized_coef < 0:
        ends = -ends[::-1]
    assert_allclose(ends, clean.standardized_interval, atol=1e-9)


def test_n_jobs_changes_nothing(data):
    with parallel_config("threading"):
        parallel = bootstrap(SAOLS(), *data, n_jobs=2)
    assert parallel.summary().equals(bootstrap(SAOLS(), *data).summary())


@pytest.mark.parametrize(
    "name",
    ["KernelFOLS", "FrechetSingleIndex", "FrechetSIR", "FrechetSAVE", "FrechetOPG"],
)
def test_every_index_estimator(data, name):
    result = bootstrap(getattr(skfrechet, name)(), *data, 19)
    low, high = result.confidence_interval
    assert_array_equal((low > 0) | (high < 0), [True, True, False])


def test_distances_and_bandwidth_are_found_once(data, monkeypatch):
    pairs, tunings, choose_window = [], [], _base.choose_window

    def metric(a, b):
        pairs.append(1)
        return np.abs(a - b).sum()

    def counted(*args):
        tunings.append(1)
        return choose_window(*args)

    monkeypatch.setattr(_base, "choose_window", counted)
    X, y = (values[:30] for values in data)
    bootstrap(SAOLS(), X, MetricTarget(y[:, None], CustomMetric(metric)))
    assert 435 <= len(pairs) <= 435 + 30
    assert len(tunings) == 1


def test_pipelines_with_text_and_searches(data):
    X, y = data
    frame = pd.DataFrame({"a": X[:, 0], "kind": np.where(X[:, 1] > 0, "hi", "lo")})
    encode = make_column_transformer(
        (OneHotEncoder(drop="first"), ["kind"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    )
    groups = np.arange(80) // 2
    expected = bootstrap(SAOLS(), encode.fit_transform(frame), y, groups=groups)
    pipeline = make_pipeline(encode, make_pipeline(SAOLS()))
    search = GridSearchCV(
        pipeline, {"pipeline__saols__bandwidth": [1]}, cv=GroupKFold(2)
    )
    for estimator in [pipeline, search]:
        result = bootstrap(estimator, frame, y, groups=groups)
        assert list(result.summary().index) == ["kind_lo", "a"]
        assert_allclose(result.summary(), expected.summary())
    selected = bootstrap(
        make_pipeline(SelectKBest(f_regression, k=2), SAOLS()), X, y, 9
    )
    assert list(selected.feature_names) == ["x0", "x1"]
    unnamed = make_pipeline(FunctionTransformer(np.tanh), StandardScaler(), SAOLS())
    assert list(bootstrap(unnamed, X, y, 9).feature_names) == ["x0", "x1", "x2"]


def test_bad_arguments(data):
    X, y = data
    with pytest.raises(TypeError, match="GlobalFrechet has no direction"):
        bootstrap(make_pipeline(StandardScaler(), GlobalFrechet()), X, y)
    with pytest.raises(ValueError, match="confidence_level must lie between"):
        bootstrap(SAOLS(), X, y, confidence_level=95)
    with pytest.raises(ValueError, match="Too few rows for a bootstrap"):
        bootstrap(SAOLS(), X[:5], y[:5])
    with pytest.raises(ValueError, match="All responses are equal"):
        bootstrap(SAOLS(), X, np.ones(80))

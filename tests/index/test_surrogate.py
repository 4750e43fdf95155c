import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfrechet import SAOLS, MetricTarget, SurrogateOLS
from skfrechet.datasets import make_poisson_samples
from skfrechet.metrics import subspace_distance
from tests.oracles import local_quantiles, scaling, w1_distances
from tests.reference import load_reference


@pytest.mark.parametrize("name", ["cooks_distance", "cooks_distance_small_gap"])
def test_surrogate_equals_the_reference(name):
    ref = load_reference(name)
    model = SurrogateOLS().fit(ref.X, MetricTarget.from_samples(ref.samples, p=1))
    ref.check("surrogate", model.surrogate_)
    assert subspace_distance(model.coef_, ref.expected["coefficients"][1:]) < 1e-9


def test_surrogate_of_many_rows_equals_a_full_decomposition():
    X, y, _ = make_poisson_samples(400, random_state=0)
    D = w1_distances(y.data)
    surrogate = SurrogateOLS().fit(X, MetricTarget.from_distances(D)).surrogate_
    assert_allclose(np.abs(surrogate), np.abs(scaling(D)[1][:, 0]), atol=1e-8)


def test_saols_equals_the_reference_and_projections_approach_it():
    ref = load_reference("sa_ols")
    y = MetricTarget.from_samples(ref.samples, p=1)
    ref.check("limit_directions", SAOLS(2).fit(ref.X, y).components_.T)
    projected = SAOLS(n_projections=50_000, random_state=0).fit(ref.X, y)
    assert (
        0
        < subspace_distance(projected.coef_, ref.expected["limit_directions"][:, 0])
        < 0.01
    )


def test_prediction_is_local_regression_along_the_index():
    X, y, _ = make_poisson_samples(60, random_state=0)
    model = SAOLS(bandwidth=0.7).fit(X, y)
    index = model.transform(X)
    assert_allclose(index[:, 0], X @ model.coef_)
    expected = local_quantiles(index, y.data, index, 0.7 * index.std())
    assert_allclose(model.predict(X).data, expected, atol=1e-8)


def test_summary_is_by_feature_name(rng):
    X = pd.DataFrame(rng.normal(size=(50, 2)), columns=["cm", "km"])
    X = (X - X.mean()) / X.std() * [1, 0.01]
    summary = SurrogateOLS().fit(X, 3 * X["cm"] - 400 * X["km"]).summary()
    assert_allclose(summary.loc[["cm", "km"], "standardized_coef"], [-0.6, 0.8])
    assert_allclose(summary["coef"], np.array([-3, 400]) / np.hypot(3, 400))


def test_too_few_rows_or_too_many_components(rng):
    with pytest.raises(ValueError, match="8 predictors need at least 9"):
        SAOLS().fit(rng.normal(size=(6, 8)), np.arange(6))
    with pytest.raises(ValueError, match="more than the 2 independent predictors"):
        SAOLS(3).fit(rng.normal(size=(9, 2)), np.arange(9))

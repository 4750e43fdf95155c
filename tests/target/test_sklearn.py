"""Targets of every kind pass through scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.inspection import permutation_importance
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfrechet import (
    SAOLS,
    GlobalFrechet,
    InfluenceDiagnostics,
    MetricTarget,
    SurrogateOLS,
)
from skfrechet.metrics import frechet_r2_scorer, neg_mean_squared_distance_scorer
from skfrechet.spaces import CustomMetric

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    RNG.normal(size=(60, 3)), columns=list("abc"), index=[f"r{i}" for i in range(60)]
)
SAMPLES = [RNG.normal(mean, 1, RNG.integers(20, 40)) for mean in X["b"]]
SUMMARIES = np.array([[sample.mean(), sample.std()] for sample in SAMPLES])
TARGETS = {
    "ragged": MetricTarget.from_samples(SAMPLES, p=1, labels=X.index),
    "precomputed": MetricTarget.from_distances(pdist(SUMMARIES), labels=X.index),
    "custom": MetricTarget(
        SAMPLES, CustomMetric(lambda a, b: abs(a.mean() - b.mean()))
    ),
}
FOLDS = KFold(3, shuffle=True, random_state=0)


def mean_gap(a, b):
    return abs(a.mean() - b.mean())


@pytest.fixture(params=TARGETS)
def y(request):
    return TARGETS[request.param]


@pytest.fixture(params=TARGETS)
def picklable(request):
    if request.param == "custom":
        return MetricTarget(SAMPLES, CustomMetric(mean_gap))
    return TARGETS[request.param]


def test_split_fit_and_pickle(picklable):
    X_train, X_test, y_train, y_test = train_test_split(X, picklable, random_state=0)
    model = clone(SAOLS()).fit(X_train, y_train)
    restored, y_restored = (
        pickle.loads(pickle.dumps(model)),
        pickle.loads(pickle.dumps(y_test)),
    )
    assert restored.score(X_test, y_restored) == pytest.approx(
        model.score(X_test, y_test)
    )
    assert model.score(X_test, y_test) > 0.7


def test_pipeline_with_memory_and_pandas_output(picklable, tmp_path):
    steps = StandardScaler(), InfluenceDiagnostics(), SAOLS(), GlobalFrechet()
    pipeline = make_pipeline(*steps, memory=str(tmp_path)).set_output(
        transform="pandas"
    )
    for _ in range(2):
        assert pipeline.fit(X, picklable).score(X, picklable) > 0.8
        assert len(list(tmp_path.rglob("output.pkl"))) == 3
    assert pipeline[:-1].transform(X).columns.tolist() == ["saols0"]
    assert pipeline[1].summary().index.isin(X.index).all()


def test_search_on_two_jobs(y):
    searches = [
        GridSearchCV(
            SAOLS(),
            {"bandwidth": [0.2, 1]},
            cv=FOLDS,
            n_jobs=n_jobs,
            error_score="raise",
        )
        for n_jobs in (1, 2)
    ]
    serial, parallel = (s.fit(X, y).cv_results_["mean_test_score"] for s in searches)
    assert_allclose(parallel, serial)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cross_val_predict(y, n_jobs):
    predicted = cross_val_predict(SAOLS(), X, y, cv=FOLDS, n_jobs=n_jobs)
    assert predicted.labels.equals(X.index)
    for train, test in FOLDS.split(X):
        expected = SAOLS().fit(X.iloc[train], y[train]).predict(X.iloc[test])
        assert_allclose(predicted[test].paired_distances(expected), 0, atol=1e-9)


def test_importance_and_elimination_find_the_predictor(y):
    importance = permutation_importance(
        SAOLS().fit(X, y), X, y, n_repeats=2, random_state=0
    )
    assert importance.importances_mean.argmax() == 1
    selector = RFE(SurrogateOLS(), n_features_to_select=1).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["b"]


def test_routed_sample_weights(y):
    weights = np.arange(60) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            SAOLS()
            .set_fit_request(sample_weight=True)
            .set_score_request(sample_weight=True)
        )
        result = cross_validate(
            model, X, y, cv=FOLDS, params={"sample_weight": weights}
        )
    for score, parts in zip(result["test_score"], FOLDS.split(X)):
        train, test = (np.repeat(rows, weights[rows]) for rows in parts)
        expected = SAOLS().fit(X.iloc[train], y[train]).score(X.iloc[test], y[test])
        assert score == pytest.approx(expected)


def test_scorers(y):
    def scores(scoring):
        return cross_val_score(
            SAOLS(), X, y, cv=FOLDS, scoring=scoring, error_score="raise"
        )

    variances = [y[test].frechet_variance() for _, test in FOLDS.split(X)]
    assert_allclose(scores(frechet_r2_scorer), scores(None))
    assert_allclose(
        1 + scores(neg_mean_squared_distance_scorer) / variances, scores(None)
    )
    with pytest.raises(TypeError, match="frechet_r2_scorer"):
        scores("r2")


def test_a_scorer_takes_routed_weights(y):
    weights = np.arange(60) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = pickle.loads(pickle.dumps(frechet_r2_scorer)).set_score_request(
            sample_weight=True
        )
        model = (
            SAOLS()
            .set_fit_request(sample_weight=False)
            .set_score_request(sample_weight=True)
        )
        ours, own = (
            cross_val_score(
                model, X, y, scoring=scoring, params={"sample_weight": weights}
            )
            for scoring in (scorer, None)
        )
    assert_allclose(ours, own)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skfrechet import (
    SAOLS,
    FrechetSingleIndex,
    GlobalFrechet,
    InfluenceDiagnostics,
    SurrogateOLS,
    TrimmedRegressor,
)
from skfrechet.plotting import IndexDisplay
from tests.examples import SPACES, vectors


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.normal(size=(30, 2)), columns=["a", "b"])


@pytest.mark.parametrize("space", SPACES)
def test_the_response_and_the_fit_rise_along_the_index(space, X, rng):
    y = SPACES[space](X["a"], rng)
    display = IndexDisplay.from_estimator(SurrogateOLS().fit(X, y), X, y)
    assert np.corrcoef(X["a"], display.response)[0, 1] > 0.6
    assert np.corrcoef(display.grid, display.fitted)[0, 1] > 0.6


def test_scores_and_curve_are_the_first_principal_component(X, rng):
    y = vectors(X["a"], rng)
    model = SAOLS().fit(X, y)
    display = IndexDisplay.from_estimator(model, X, y)
    pca = PCA(1).fit(y)
    scores = pca.transform(y)[:, 0]
    sign = np.sign(scores @ display.response)
    assert_allclose(display.response, sign * scores)
    assert_allclose(display.index, X @ model.coef_)
    ends = X.iloc[[display.index.argmin(), display.index.argmax()]]
    expected = sign * pca.transform(model.predict(ends))[:, 0]
    assert_allclose(display.line_.get_ydata()[[0, -1]], expected)


@pytest.mark.parametrize(
    "model",
    [
        FrechetSingleIndex(random_state=0),
        SAOLS(2),
        GridSearchCV(SAOLS(), {"bandwidth": [1, 2]}, cv=2),
        make_pipeline(StandardScaler(), TrimmedRegressor(SAOLS())),
        TrimmedRegressor(make_pipeline(StandardScaler(), SAOLS())),
    ],
)
def test_an_outlier_is_named_inside_any_wrapper(model, X, rng):
    X = X.set_axis([rf"$\oops{row}$" for row in range(30)])
    y = X["a"].to_numpy() + 0.1 * rng.normal(size=30)
    y[4] += 5
    display = IndexDisplay.from_estimator(model.fit(X, y), X, y)
    display.figure_.canvas.draw()
    assert display.labels_[0].get_text() == r"$\oops4$"
    assert display.labels_[0].xy[1] == y[4]


def test_text_columns_and_a_readout(X, rng):
    X["kind"], y = ["u", "v"] * 15, SPACES["wasserstein_2"](X["a"], rng)
    encode = make_column_transformer(
        (OneHotEncoder(drop="first"), ["kind"]), remainder="passthrough"
    )
    model = make_pipeline(encode, SAOLS()).fit(X, y)
    mask = np.arange(30) == 9
    display = IndexDisplay.from_estimator(
        model, X, y, response=lambda y: y.quantile(1), influential=mask
    )
    expected = [[model.transform(X)[9, 0], y[9].max()]]
    assert_allclose(display.influential_.get_offsets(), expected)


def test_a_sample_of_many_rows_keeps_the_flagged_ones(rng):
    X = rng.normal(size=(20_000, 2))
    y = vectors(X[:, 0], rng)
    X[777], y[777] = 3, -20
    display = IndexDisplay.from_estimator(SurrogateOLS().fit(X, y), X, y)
    assert len(display.index) == 1000
    assert display.labels_[0].get_text() == "777"


def test_refusals(X):
    y = X["a"] ** 3
    model = SAOLS().fit(X, y)
    with pytest.raises(TypeError, match="has no index"):
        IndexDisplay.from_estimator(GlobalFrechet().fit(X, y), X, y)
    with pytest.raises(ValueError, match="20 rows in the diagnostics"):
        IndexDisplay.from_estimator(
            model, X, y, influential=InfluenceDiagnostics().fit(X[:20], y[:20])
        )
    with pytest.raises(TypeError, match="one boolean per row"):
        IndexDisplay.from_estimator(model, X, y, influential=[1, 2])
    with pytest.raises(ValueError, match="one number for each"):
        IndexDisplay.from_estimator(model, X, y, response=np.mean)

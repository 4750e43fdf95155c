import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from skfrechet import AutoFrechet, FrechetNeighbors, GlobalFrechet, MetricTarget, spaces
from skfrechet.model_selection._candidates import default_candidates
from skfrechet.target._rows import Rows
from tests.examples import SPACES

LINKS = {
    "linear": lambda X: X[:, 0] + X[:, 1] / 2,
    "symmetric": lambda X: (X[:, 0] + X[:, 1]) ** 2 / 2,
    "interactions": lambda X: np.sign(X[:, 0]) * X[:, 1] + np.abs(X[:, 2]) * X[:, 0],
}


def candidates(X, y):
    return default_candidates(Rows.read(X, y)[0])


@pytest.mark.parametrize("link", LINKS)
def test_the_winner_is_near_the_best_candidate_on_fresh_rows(link, rng):
    X = rng.normal(size=(2200, 4))
    y = SPACES["wasserstein_2"](LINKS[link](X) + 0.3 * rng.normal(size=2200), rng)
    train, fresh = (X[:200], y[:200]), (X[200:], y[200:])
    models = [clone(model) for model in candidates(*train).values()]
    models[-1].set_params(random_state=0)
    best = max(model.fit(*train).score(*fresh) for model in models)
    assert best > 0.5
    assert AutoFrechet(random_state=0).fit(*train).score(*fresh) >= best - 0.03


def test_the_winner_is_refitted_on_all_rows_with_their_weights(rng):
    X = rng.normal(size=(50, 2))
    y, weights = X[:, 0] + 0.1 * rng.normal(size=50), rng.integers(3, size=50)
    auto = AutoFrechet(candidates=[FrechetNeighbors(), GlobalFrechet()], random_state=0)
    auto.fit(X, y, weights, groups=np.arange(50) // 2)
    assert auto.best_name_ == auto.leaderboard_.index[0] == "GlobalFrechet"
    assert_allclose(auto.predict(X), LinearRegression().fit(X, y, weights).predict(X))


def test_the_constant_wins_when_nothing_beats_it(rng):
    X, y = rng.normal(size=(60, 2)), rng.normal(size=(60, 3))
    auto = AutoFrechet(candidates=[FrechetNeighbors(1)], random_state=0).fit(X, y)
    assert_allclose(auto.predict(X[:2]), [y.mean(axis=0)] * 2)
    with pytest.raises(ValueError, match="Row 0 of X holds NaN"):
        auto.predict([[np.nan, 0]])


@pytest.mark.parametrize("routed", [False, True])
def test_new_and_missing_categories_are_predicted_with_labels(routed, rng):
    X = pd.DataFrame({"kind": ["a", "b", None] * 10, "x": rng.normal(size=30)})
    y = SPACES["sphere"](X["x"] / 2 + X["kind"].isna(), rng)
    with config_context(enable_metadata_routing=routed):
        auto = AutoFrechet(cv=2, random_state=0).fit(X, y, rng.integers(1, 3, size=30))
    new = pd.DataFrame({"kind": ["z", None], "x": [0.0, 0.0]}, index=["p", "q"])
    assert not auto.leaderboard_["error"].any()
    assert auto.score(X, y) > 0.7
    assert list(auto.predict(new).labels) == ["p", "q"]


def test_candidates_suit_the_space_and_the_size(rng):
    def names(n_rows, n_columns, p):
        y = MetricTarget.from_samples(rng.normal(size=(n_rows, 3)), p=p)
        return set(candidates(rng.normal(size=(n_rows, n_columns)), y))

    linear_time = {"GlobalFrechet", "FrechetSingleIndex", "FrechetForest"}
    assert names(3000, 2, p=1) == linear_time
    assert names(3000, 2, p=2) - linear_time == {
        "SurrogateOLS",
        "Trimmed SurrogateOLS",
        "Trimmed GlobalFrechet",
    }
    assert names(20, 30, p=2) == {"FrechetForest"}


def real_data(name, folder):
    def read(file):
        return pd.read_csv(folder / name / file, index_col=0)

    if name == "age_at_death":
        edges = [0, 1, *range(5, 101, 5), 110]
        y = MetricTarget.from_histograms(read("deaths_by_age.csv"), edges)
        return read("countries.csv").drop(columns="country"), y, None
    if name == "bike_sharing":
        X = read("days.csv").astype({"season": "category", "weather": "category"})
        y = MetricTarget(read("hourly_rentals.csv"), spaces.Curves(bounds=(0, None)))
        return X.drop(columns="hours_recorded"), y, None
    if name == "cgm_glucose":
        X, readings = read("subjects.csv").iloc[:, :5].dropna(), read("readings.csv.gz")
        y = MetricTarget.from_frame(
            readings.reset_index(), by="subject", value="glucose_mg_dl", index=X.index
        )
        return X, y, None
    if name == "mouse_connectomes":
        y = MetricTarget(read("isocortex_edge_weights.csv.gz"), spaces.GraphLaplacian())
        return read("mice.csv"), y, None
    if name == "texas_covid":
        y = MetricTarget.from_samples(read("cases_7day_per_100k.csv.gz"), p=1)
        return read("counties.csv").iloc[:, 2:10], y, None
    states = read("states.csv")
    y = MetricTarget(states.filter(like="share_"), spaces.Simplex())
    return states.iloc[:, :6], y, states.index


@pytest.mark.parametrize(
    "name",
    [
        "age_at_death",
        "bike_sharing",
        "cgm_glucose",
        "mouse_connectomes",
        "texas_covid",
        "us_electricity_mix",
    ],
)
def test_defaults_run_on_real_data(name, data_dir):
    X, y, groups = real_data(name, data_dir)
    auto = AutoFrechet(random_state=0).fit(X, y, groups=groups)
    assert not auto.leaderboard_["error"].any()
    assert auto.leaderboard_["r2"].iloc[0] > 0
    assert auto.score(X, y) > 0

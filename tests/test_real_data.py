"""Each real data set, from its files to a model and its influence, in ten lines."""

import numpy as np
import pandas as pd

from skfrechet import GlobalFrechet, InfluenceDiagnostics, MetricTarget
from skfrechet.spaces import Curves, GraphDiffusion, Simplex


def test_texas_covid(data_dir):
    folder = data_dir / "texas_covid"
    X = pd.read_csv(folder / "counties.csv", index_col="fips").iloc[:, 2:10]
    rates = pd.read_csv(folder / "cases_7day_per_100k.csv.gz", index_col="fips")
    y = MetricTarget.from_samples(rates, p=1)
    model = GlobalFrechet().fit(X, y)
    summary = InfluenceDiagnostics().fit(X, y).summary()

    assert summary.index[0] == 48301  # Loving County.
    assert (np.diff(model.predict(X).data) >= 0).all()


def test_age_at_death(data_dir):
    folder = data_dir / "age_at_death"
    X = pd.read_csv(folder / "countries.csv", index_col="iso3").select_dtypes("number")
    deaths = pd.read_csv(folder / "deaths_by_age.csv", index_col="iso3")
    y = MetricTarget.from_histograms(deaths, [0, 1, *range(5, 101, 5), 110])
    model = GlobalFrechet().fit(X, y)
    summary = InfluenceDiagnostics().fit(X, y).summary()

    assert model.score(X, y) > 0.8
    check_summary(summary, X)


def test_bike_sharing(data_dir):
    folder = data_dir / "bike_sharing"
    days = pd.read_csv(folder / "days.csv", index_col="date")
    X = days[["temp", "humidity", "wind", "working_day", "year"]]
    rentals = pd.read_csv(folder / "hourly_rentals.csv", index_col="date")
    y = MetricTarget(rentals, Curves(bounds=(0, None)))
    model = GlobalFrechet().fit(X, y)
    summary = InfluenceDiagnostics().fit(X, y).summary()

    assert set(summary.index[:2]) == {"2011-03-10", "2012-10-29"}
    assert model.score(X, y) > 0.5
    assert model.predict(X).data.min() >= 0


def test_cgm_glucose(data_dir):
    folder = data_dir / "cgm_glucose"
    X = pd.read_csv(folder / "subjects.csv", index_col="subject").iloc[:, :5].dropna()
    table = pd.read_csv(folder / "readings.csv.gz")
    y = MetricTarget.from_frame(
        table, by="subject", value="glucose_mg_dl", index=X.index
    )
    model = GlobalFrechet().fit(X, y)
    summary = InfluenceDiagnostics().fit(X, y).summary()

    assert len(summary) == 199
    assert model.score(X, y) > 0.1
    check_summary(summary, X)


def test_mouse_connectomes(data_dir):
    folder = data_dir / "mouse_connectomes"
    X = pd.get_dummies(pd.read_csv(folder / "mice.csv", index_col=0))
    edges = pd.read_csv(folder / "isocortex_edge_weights.csv.gz", index_col=0)
    y = MetricTarget(edges, GraphDiffusion())
    model = GlobalFrechet().fit(X, y)
    summary = InfluenceDiagnostics().fit(X, y).summary()

    assert model.score(X, y) > 0.3
    check_summary(summary, X)


def test_us_electricity_mix(data_dir):
    path = data_dir / "us_electricity_mix" / "states.csv"
    states = pd.read_csv(path, index_col=["state", "year"])
    X, y = states.iloc[:, :5], MetricTarget(states.filter(like="share_"), Simplex())
    diagnostics = InfluenceDiagnostics().fit(X, y, groups=X.index.get_level_values(0))
    model = GlobalFrechet().fit(X, y)
    summary = diagnostics.summary()

    assert diagnostics.group_influence_["size"].tolist() == [6] * 50
    np.testing.assert_allclose(model.predict(X).data.sum(axis=1), 1)
    check_summary(summary, X)


def check_summary(summary, X):
    """Every label has the leverage of its own row, and few rows are flagged."""
    design = np.c_[np.ones(len(X)), ((X - X.mean()) / X.std()).astype(float)]
    leverage = np.diag(design @ np.linalg.pinv(design, rcond=1e-9))
    np.testing.assert_allclose(summary.loc[X.index, "leverage"], leverage)
    assert np.isfinite(summary["cooks_distance"]).all()
    assert summary["influential"].mean() < 0.2

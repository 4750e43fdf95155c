"""Measure how well the single index model does with its defaults.

    python -m benchmarks.accuracy [DATA]

It prints the error of the direction on the eight simulated models, with random true
directions. Given the folder of the real data sets, it also prints the test error of
fits to 30 rows.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from skfrechet import FrechetSingleIndex, GlobalFrechet, MetricTarget
from skfrechet.metrics import mean_squared_distance, subspace_distance

from .table5 import MODELS, published

BANDWIDTHS = [0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 2, 4]


def directions(n_draws=100):
    rng, table = np.random.default_rng(0), {}
    best = published().xs(100, level="n")["delta_trimmed"].groupby("model").min()
    for name, make in MODELS.items():
        errors = []
        for seed in range(n_draws):
            X, y, direction = make(direction=rng.normal(size=5), random_state=seed)
            errors.append(
                subspace_distance(FrechetSingleIndex().fit(X, y).coef_, direction)
            )
        table[name] = np.mean(errors), best[name], np.mean(errors) / best[name]
    return pd.DataFrame(table, index=["mean delta", "best of Table 5", "ratio"])


def age_at_death(folder):
    X = pd.read_csv(folder / "countries.csv", index_col="iso3").select_dtypes("number")
    deaths = pd.read_csv(folder / "deaths_by_age.csv", index_col="iso3")
    return X, MetricTarget.from_histograms(deaths, [0, 1, *range(5, 101, 5), 110])


def cgm_glucose(folder):
    X = pd.read_csv(folder / "subjects.csv", index_col="subject").iloc[:, :5].dropna()
    readings = pd.read_csv(folder / "readings.csv.gz")
    return X, MetricTarget.from_frame(
        readings, by="subject", value="glucose_mg_dl", index=X.index
    )


def small_samples(X, y, n_draws=30, seed=0):
    """Return the test error of each model (columns) on each sample (rows)."""
    rng, rows = np.random.default_rng(seed), []
    models = {"default": FrechetSingleIndex(), "global": GlobalFrechet()}
    models |= {f"h={h}": FrechetSingleIndex(bandwidth=h) for h in BANDWIDTHS}
    for _ in range(n_draws):
        train, test = np.split(rng.permutation(len(X)), [30])
        mean = MetricTarget([y[train].frechet_mean()], y.space)
        errors = {"mean": np.mean(y[test].distances(mean) ** 2)}
        for name, model in models.items():
            predicted = model.fit(X.iloc[train], y[train]).predict(X.iloc[test])
            errors[name] = mean_squared_distance(y[test], predicted)
        rows.append(errors)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    print(directions().round(3).to_string())
    for load in (age_at_death, cgm_glucose) if sys.argv[1:] else ():
        errors = small_samples(*load(Path(sys.argv[1]) / load.__name__))
        print(f"\n{load.__name__}\n{errors.agg(['mean', 'max']).round(1).to_string()}")

"""Age at death in 176 countries: global, local and single index models.

The folder holds two tables, whose first column is `iso3`:

deaths_by_age.csv
    The share of life-table deaths in 2010-2015 at ages 0-1, 1-5, 5-10, ..., 95-100
    and 100+. From the death rates of the United Nations' World Population Prospects
    2019, as in the R package wpp2019.
countries.csv
    `country`, and the PREDICTORS for 2013. `hdi` is from the UNDP's Human Development
    Report 2021/22; the rest from the World Bank's World Development Indicators
    (NY.GDP.MKTP.KD.ZG, SH.XPD.CHEX.GD.ZS, EN.ATM.CO2E.PC and SP.DYN.IMRT.IN).

These stand in for the paper's data: 39 countries of the Human Mortality Database.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from skfrechet import (
    FrechetSingleIndex,
    GlobalFrechet,
    InfluenceDiagnostics,
    LocalFrechet,
    MetricTarget,
)
from skfrechet.model_selection import compare_models
from skfrechet.plotting import IndexDisplay, TargetDisplay

PREDICTORS = [
    "gdp_growth_pct",
    "health_spending_pct_gdp",
    "co2_tonnes_per_person",
    "infant_mortality_per_1000",
    "hdi",
]
EDGES = [0, 1, *range(5, 101, 5), 110]  # The open group 100+ is closed at 110.


def load(folder):
    countries = pd.read_csv(folder / "countries.csv", index_col="iso3")
    deaths = pd.read_csv(folder / "deaths_by_age.csv", index_col="iso3")
    y = MetricTarget.from_histograms(
        deaths.loc[countries.index],
        EDGES,
        support=(0, 110),
        labels=countries["country"],
    )
    return countries.set_index("country")[PREDICTORS], y


def main(folder):
    X, y = load(folder)
    single_index = FrechetSingleIndex(random_state=0)
    models = {"global": GlobalFrechet(), "single index": single_index}
    models["local, all five"] = LocalFrechet()
    for name in PREDICTORS:
        column = make_column_transformer(("passthrough", [name]))
        models[f"local, {name}"] = make_pipeline(column, LocalFrechet())

    board = compare_models(X, y, models, cv=10)
    results = pd.DataFrame(board[["r2", "r2_se", "msd", "msd_se"]])
    in_sample = {name: model.fit(X, y).score(X, y) for name, model in models.items()}
    results.insert(0, "in_sample_r2", pd.Series(in_sample))
    print(results.round(3).to_string(), single_index.summary().round(2), sep="\n")

    figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    TargetDisplay.from_target(y, kind="quantile", color=X["hdi"], ax=axes[0])
    axes[0].set_ylabel("Age at death")
    IndexDisplay.from_estimator(
        single_index,
        X,
        y,
        response=lambda y: y.quantile(0.5),
        response_name="Median age at death",
        influential=InfluenceDiagnostics().fit(X, y),
        n_labels=3,
        ax=axes[1],
    )
    figure.savefig("age_at_death.png")
    return results, single_index.summary()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)

"""COVID-19 in the 254 counties of Texas: which counties steer the direction?

The folder holds two tables, whose first column is the county's FIPS code:

cases_7day_per_100k.csv.gz
    One column a day from 2021-08-01 to 2022-02-21: the last 7 days' new cases per
    100,000 people, with negative values set to 0. From the daily reports of the
    COVID-19 Data Repository of Johns Hopkins University's CSSE,
    https://github.com/CSSEGISandData/COVID-19.
counties.csv
    `county`, and the percentages in PREDICTORS. Poverty, renting and public
    assistance are from the US Census Bureau's American Community Survey; the rest
    from the CDC/ATSDR Social Vulnerability Index 2020.

These stand in for the paper's data, which were the CDC's case rates.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from skfrechet import SAOLS, InfluenceDiagnostics, KernelFOLS, MetricTarget
from skfrechet.plotting import CooksDistanceDisplay, IndexDisplay

PREDICTORS = [
    "pct_black_non_hispanic",
    "pct_hispanic",
    "pct_age_65_plus",
    "pct_no_high_school",
    "pct_poverty",
    "pct_unemployed",
    "pct_renter",
    "pct_public_assistance",
]
SUMMARIES = {
    "Mean": lambda y: y.data.mean(axis=1),
    "Median": lambda y: y.quantile(0.5),
    "Standard deviation": lambda y: y.data.std(axis=1),
}


def load(folder):
    counties = pd.read_csv(folder / "counties.csv", index_col="fips")
    rates = pd.read_csv(folder / "cases_7day_per_100k.csv.gz", index_col="fips")
    y = MetricTarget.from_samples(
        rates.loc[counties.index], p=1, support=(0, None), labels=counties["county"]
    )
    return counties.set_index("county")[PREDICTORS], y


def main(folder):
    X, y = load(folder)
    diagnostics = InfluenceDiagnostics().fit(X, y)
    kept = ~diagnostics.influential_
    influential = diagnostics.summary().query("influential")
    print(influential.drop(columns="influential").round(3).to_string())

    directions = pd.DataFrame(index=X.columns)
    for model in KernelFOLS(), SAOLS():
        name = type(model).__name__
        full = model.fit(X, y).standardized_coef_
        trimmed = model.fit(X[kept], y[kept]).standardized_coef_
        directions[name] = full
        directions[f"{name}, trimmed"] = trimmed if trimmed @ full > 0 else -trimmed
    print(directions.round(2).to_string())

    figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    for ax, kind in zip(axes, ["distance", "leverage"]):
        CooksDistanceDisplay.from_estimator(diagnostics, kind=kind, ax=ax)
    figure.savefig("texas_influence.png")

    figure, axes = plt.subplots(2, 3, figsize=(10, 6), layout="constrained")
    cases = [("All counties", X, y, diagnostics), ("Trimmed", X[kept], y[kept], None)]
    for panels, (title, rows, objects, marked) in zip(axes, cases):
        model = SAOLS().fit(rows, objects)
        for ax, (name, summary) in zip(panels, SUMMARIES.items()):
            IndexDisplay.from_estimator(
                model,
                rows,
                objects,
                response=summary,
                response_name=name,
                influential=marked,
                n_labels=2,
                ax=ax,
            )
            ax.set_title(title)
    figure.suptitle("Weekly cases per 100,000 people, along the index")
    figure.savefig("texas_summaries.png")
    return influential, directions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)

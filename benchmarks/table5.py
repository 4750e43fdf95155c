"""Reproduce Table 5 of the paper on the metric Cook's distance.

table5.csv holds the figures of "Detecting influential observations in single-index
Fréchet regression". Each column here is a mean Δ:

    all            no row dropped
    trimmed        without the rows over 4 / (n - p - 1), on one fixed surrogate
    algorithm_1    the same, with the scaling redone for each row
    default        TrimmedRegressor with its defaults
    single_index   FrechetSingleIndex with its defaults, no row dropped
"""

from functools import partial
from pathlib import Path

import pandas as pd

from skfrechet import (
    SAOLS,
    FrechetSingleIndex,
    InfluenceDiagnostics,
    KernelFOLS,
    TrimmedRegressor,
    datasets,
)
from skfrechet.metrics import subspace_distance
from skfrechet.spaces import GraphCentrality, GraphDiffusion

from .study import run_study

MODELS = {
    "I": datasets.make_sine_vectors,
    "II": datasets.make_cubic_vectors,
    "III": datasets.make_normal_mixtures,
    "IV": datasets.make_poisson_samples,
    "V": datasets.make_random_graphs,
    "VI": datasets.make_block_graphs,
    "VII": datasets.make_shifted_curves,
    "VIII": datasets.make_symmetric_curves,
}
SPACES = {
    "sa-OLS (cd)": GraphCentrality(weighted=False),
    "sa-OLS (dd)": GraphDiffusion(),
}
KEYS = ["model", "n", "p", "method"]


def published():
    return pd.read_csv(Path(__file__).with_name("table5.csv"), index_col=KEYS)


def draw(model, n, p, method, seed):
    options = {"space": SPACES[method]} if method in SPACES else {}
    X, y, direction = MODELS[model](n, p, random_state=seed, **options)
    # The bandwidth does not affect these directions, so none is tuned.
    estimator = (KernelFOLS if method == "FOLS" else SAOLS)(bandwidth=1.0)
    paper = partial(InfluenceDiagnostics, form="leading", threshold="paper")
    coefs = {"all": estimator.fit(X, y).coef_}
    for name, redo in {"trimmed": False, "algorithm_1": True}.items():
        kept = paper(redo_scaling=redo).fit_predict(X, y) > 0
        coefs[name] = estimator.fit(X[kept], y[kept]).coef_
    coefs["default"] = TrimmedRegressor(estimator).fit(X, y).estimator_.coef_
    coefs["single_index"] = FrechetSingleIndex().fit(X, y).coef_
    errors = {name: subspace_distance(coef, direction) for name, coef in coefs.items()}
    return dict(zip(KEYS, (model, n, p, method))) | errors


if __name__ == "__main__":
    paper = published()
    draws = run_study("table5", __doc__.splitlines()[0], draw, list(paper.index), 500)
    table = draws.groupby(KEYS, sort=False).mean()
    table.insert(0, "paper_all", paper["delta_all"])
    table.insert(2, "paper_trimmed", paper["delta_trimmed"])
    ratios = (
        table["all"] / table["paper_all"],
        table["trimmed"] / table["paper_trimmed"],
    )
    table["worst_ratio"] = pd.concat(ratios, axis=1).max(axis=1)
    print(table.round(3).to_string(sparsify=False))

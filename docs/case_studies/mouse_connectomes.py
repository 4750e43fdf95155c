"""Brain networks of 32 mice, under the centrality and the diffusion distance.

The folder holds two tables, whose first column is `participant_id`:

isocortex_edge_weights.csv.gz
    The upper triangle of each mouse's network on the 82 regions of the isocortex
    (nodes 0-40 and 166-206 of the source).
mice.csv
    `genotype`, `sex` and `brain_volume_mm3`.

The networks are those of Wang et al. (2020), NeuroImage,
https://doi.org/10.1016/j.neuroimage.2020.117274, as shipped in the folder
graspologic/datasets/mice of https://github.com/graspologic-org/graspologic.

They stand in for the paper's data, which were the brain networks of 88 people.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from skfrechet import SAOLS, InfluenceDiagnostics, MetricTarget
from skfrechet.plotting import CooksDistanceDisplay, TargetDisplay
from skfrechet.spaces import GraphCentrality, GraphDiffusion

SPACES = {"centrality": GraphCentrality(), "diffusion": GraphDiffusion()}


def load(folder):
    mice = pd.read_csv(folder / "mice.csv", index_col=0)
    edges = pd.read_csv(folder / "isocortex_edge_weights.csv.gz", index_col=0)
    return mice, edges.loc[mice.index]


def main(folder):
    mice, edges = load(folder)
    X = pd.get_dummies(mice, drop_first=True, dtype=float)
    strains = mice["genotype"].to_numpy()
    findings, directions = {}, pd.DataFrame(index=X.columns)

    figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
    for (left, right), (name, space) in zip(axes, SPACES.items()):
        y = MetricTarget(edges, space)
        diagnostics = InfluenceDiagnostics().fit(X, y)
        kept = ~diagnostics.influential_
        nearest = y.distances().argsort(axis=1)[:, 1]
        findings[name] = {
            "nearest is of the same strain": (strains[nearest] == strains).sum(),
            "influential": ", ".join(diagnostics.summary().query("influential").index),
        }
        full = SAOLS().fit(X, y).standardized_coef_
        trimmed = SAOLS().fit(X[kept], y[kept]).standardized_coef_
        directions[name] = full
        directions[f"{name}, trimmed"] = trimmed if trimmed @ full > 0 else -trimmed

        TargetDisplay.from_target(y, kind="scaling", color=mice["genotype"], ax=left)
        CooksDistanceDisplay.from_estimator(diagnostics, ax=right)
        for ax in left, right:
            ax.set_title(f"{name.capitalize()} distance")
    figure.savefig("mouse_connectomes.png")

    findings = pd.DataFrame(findings).T
    print(findings.to_string(), directions.round(2).to_string(), sep="\n")
    return findings, directions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)

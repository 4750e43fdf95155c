"""
Responses of many kinds
=======================

Only the space changes from one kind of response to the next. The estimators, the
diagnostics and :class:`~skfrechet.plotting.TargetDisplay` stay the same.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import softmax

from skfrechet import GlobalFrechet, InfluenceDiagnostics, MetricTarget
from skfrechet.plotting import TargetDisplay
from skfrechet.spaces import Correlation, Curves, Simplex, Sphere

rng = np.random.default_rng(0)
X = pd.DataFrame({"dose": rng.uniform(0, 2, 60)})
dose = X.to_numpy()

hours = np.linspace(0, 12, 25)
levels = (1 + dose) * hours * np.exp(-hours / 3) + rng.normal(0, 0.05, (60, 25))
shares = softmax(dose * [1, 0, -1] + [-1, 0, 1] + rng.normal(0, 0.25, (60, 3)), axis=1)
headings = np.hstack([np.cos(dose), np.sin(dose), dose / 2])
headings += rng.normal(0, 0.12, (60, 3))
targets = {
    "Distributions": MetricTarget.from_samples(rng.gamma(2 + 3 * dose, size=(60, 300))),
    "Curves": MetricTarget(levels, Curves(grid=hours)),
    "Compositions": MetricTarget(
        [dict(zip(["sleep", "rest", "activity"], row)) for row in shares], Simplex()
    ),
    "Points on a sphere": MetricTarget(
        headings / np.linalg.norm(headings, axis=1, keepdims=True), Sphere()
    ),
}

figure, axes = plt.subplots(2, 2, figsize=(9, 7), layout="constrained")
for ax, (name, y) in zip(axes.flat, targets.items()):
    TargetDisplay.from_target(y, color=X["dose"], ax=ax)
    ax.set_title(f"{name}, R² = {GlobalFrechet().fit(X, y).score(X, y):.2f}")

# %%
# Why was a row flagged?
# ----------------------
# These five variables grow more correlated with the dose. In row 7 one sensor is
# wired backwards. The diagnostics find the row, and its picture beside the fit
# shows the cause.

readings = rng.normal(size=(60, 200, 5)) + dose[:, None] * rng.normal(size=(60, 200, 1))
readings[7, :, 2] *= -1
y = MetricTarget(
    [pd.DataFrame(table, columns=list("ABCDE")).corr() for table in readings],
    Correlation(),
)
diagnostics = InfluenceDiagnostics().fit(X, y)
print(diagnostics.summary()[["object_cooks_distance", "flagged_by"]].head(3).round(3))

model = GlobalFrechet().fit(X, y)
display = TargetDisplay.from_estimator(model, X, y, rows=diagnostics)

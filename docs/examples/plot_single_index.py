"""
The single index model
======================

:class:`~skfrechet.FrechetSingleIndex` looks for the direction along which a local
fit is best, so the link may have any shape. Here the link is symmetric, which hides
the direction from least squares.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skfrechet import SAOLS, FrechetSingleIndex, MetricTarget
from skfrechet.plotting import IndexDisplay, TargetDisplay

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 4))
direction = np.array([0.8, 0.6, 0, 0])
index = X @ direction
centres = 3 * np.cos(1.5 * index) + rng.normal(scale=0.5, size=200)
spreads = 0.6 + 0.4 * np.abs(index)
y = MetricTarget.from_samples(rng.normal(centres, spreads, size=(100, 200)).T)

models = {"SAOLS": SAOLS(), "FrechetSingleIndex": FrechetSingleIndex(random_state=0)}
directions = {name: model.fit(X, y).coef_ for name, model in models.items()}
print(pd.DataFrame({"truth": direction, **directions}).round(2))

# %%
# Along the right index, the responses fall on one curve.

figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for ax, (name, model) in zip(axes, models.items()):
    IndexDisplay.from_estimator(
        model,
        X,
        y,
        response=lambda y: y.quantile(0.5),
        response_name="Median of the distribution",
        influential=None,
        ax=ax,
    )
    ax.set_title(f"{name}, R² = {model.score(X, y):.2f}")

# %%
# The predictions are whole distributions. They move left and widen as the index
# leaves zero.

model = models["FrechetSingleIndex"]
steps = np.linspace(0, 2, 9)
predicted = model.predict(np.outer(steps, model.coef_))
display = TargetDisplay.from_target(predicted, color=steps, color_label="Index")

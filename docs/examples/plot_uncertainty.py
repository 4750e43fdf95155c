"""
How sure is the fit?
====================

Bootstrap intervals say which predictors the index surely holds, and conformal balls
say how far a new object may lie from its prediction. The data are each day's
distribution of flight delays in New York, and that day's weather.
"""

# %%
# Intervals for the direction
# ---------------------------
# Bad weather lasts for days, so weeks are resampled as wholes.

import matplotlib.pyplot as plt
import numpy as np

from skfrechet import SAOLS, ConformalFrechet
from skfrechet.datasets import load_flight_delays
from skfrechet.inference import bootstrap_direction
from skfrechet.plotting import DirectionDisplay

X, y = load_flight_delays(return_X_y=True)
weeks = np.arange(len(X)) // 7

result = bootstrap_direction(SAOLS(), X, y, groups=weeks, random_state=0)
DirectionDisplay.from_result(result)
plt.show()

# %%
# 80% balls around the predictions
# --------------------------------
# Every third week is kept for testing. Under W1 a radius is in minutes: it bounds the
# mean gap between the predicted and the observed quantiles. A constant radius is too
# wide on fine days and too narrow on bad ones, while an adaptive one follows the
# errors.

test = weeks % 3 == 2
_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, radius in zip(axes, ["constant", "adaptive"]):
    model = ConformalFrechet(
        SAOLS(), coverage=0.8, radius=radius, calibration_size=0.5, random_state=0
    ).fit(X[~test], y[~test], groups=weeks[~test])
    centres, radii = model.predict_region(X[test])
    errors = y[test].paired_distances(centres)
    delay = centres.quantile(0.9)

    ax.scatter(delay, errors, s=12, color="0.4", label="Error")
    ax.scatter(delay, radii, marker="_", color="C1", label="Radius")
    ax.set_title(
        f"{radius.capitalize()} 80% balls cover {np.mean(errors <= radii):.0%}"
    )
    ax.set(xlabel="Predicted 90th percentile of delay (min)", yscale="log")
axes[0].set_yticks([1, 2, 5, 10, 20, 50], labels=[1, 2, 5, 10, 20, 50])
axes[0].set_ylabel("W1 distance (min)")
axes[0].legend()
plt.show()

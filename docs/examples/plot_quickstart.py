"""
Which days steer the fit?
=========================

The response is the distribution of departure delays in New York on each day of
2013, and the predictors are that day's weather. We find the direction in the
weather along which delays change, and the days that pull it most.
"""

import matplotlib.pyplot as plt
import pandas as pd

from skfrechet import SAOLS, InfluenceDiagnostics
from skfrechet.datasets import load_flight_delays
from skfrechet.plotting import CooksDistanceDisplay, IndexDisplay

X, y = load_flight_delays(return_X_y=True)
diagnostics = InfluenceDiagnostics().fit(X, y)
flagged = diagnostics.influential_

print(f"{flagged.sum()} of {len(y)} days are influential. The first five:")
columns = ["cooks_distance", "object_cooks_distance", "leverage", "residual"]
print(diagnostics.summary()[columns].head().round(3))

# %%
# 7 June was by far the wettest day, so it has a large leverage, and its delays were
# shorter than a linear fit expects. 8 March had the longest delays of the year. The
# direction is given per standard deviation, so that predictors can be compared.

model = SAOLS().fit(X, y)
trimmed = SAOLS().fit(X[~flagged], y[~flagged])
directions = {
    "all days": model.standardized_coef_,
    "without influential days": trimmed.standardized_coef_,
}
print("\nThe direction, per standard deviation of each predictor:")
print(pd.DataFrame(directions, index=X.columns).round(2))

# %%
# On the left, each day's influence. On the right, one quantile of each day's delays
# along the index, and the same quantile of the fit without the influential days.

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
CooksDistanceDisplay.from_estimator(diagnostics, ax=left, n_labels=3)
IndexDisplay.from_estimator(
    trimmed,
    X,
    y,
    response=lambda y: y.quantile(0.9),
    response_name="90th percentile of delay (minutes)",
    influential=diagnostics,
    n_labels=3,
    ax=right,
)
left.set_title("Which days steer the fit")
right.set(title="The fit without them", xlabel="Weather index")
figure.savefig("quickstart.png")
print("\nSaved quickstart.png")

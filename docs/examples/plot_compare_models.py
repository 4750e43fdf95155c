"""
Which model suits the data?
===========================

Each day of 2013 gives one distribution of departure delays in New York. We compare
the default models for predicting it from the weather. The weather of one day is much
like that of the next, so whole weeks are held out together.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import PartialDependenceDisplay

from skfrechet import AutoFrechet, ScalarReadout
from skfrechet.datasets import load_flight_delays
from skfrechet.plotting import ComparisonDisplay

X, y = load_flight_delays(return_X_y=True)
weeks = pd.to_datetime(X.index).to_period("W")
auto = AutoFrechet(random_state=0).fit(X, y, groups=weeks)
print(auto.leaderboard_)

# %%
# Models whose gap from the best is within about two of its standard errors cannot be
# told apart on these data.

ComparisonDisplay(auto.leaderboard_).plot()
plt.show()

# %%
# The winner predicts whole distributions. Reading one number from each shows how the
# delay that one flight in ten exceeds depends on the weather.

upper = ScalarReadout(FrozenEstimator(auto), lambda y: y.quantile(0.9)).fit(X, y)
display = PartialDependenceDisplay.from_estimator(
    upper, X, ["precipitation", "humidity"], grid_resolution=10
)
display.axes_[0, 0].set_ylabel("90% quantile of the delay (minutes)")
plt.show()

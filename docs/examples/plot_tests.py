"""
Testing for effects, differences and changes
============================================

Three tests on each day's distribution of flight delays in New York. Neighbouring
days resemble each other, so each test is told which days belong together.
"""

# %%
# Which predictors matter, given the others?
# ------------------------------------------
# Temperature changes slowly, so a year holds far fewer than 364 independent readings
# of it. It seems to matter only as long as the days count as independent.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.dates import DateFormatter

from skfrechet import MetricTarget
from skfrechet.datasets import load_flight_delays
from skfrechet.inference import frechet_anova, frechet_change_point, permutation_test

X, y = load_flight_delays(return_X_y=True)
fortnights = np.arange(len(X)) // 14

pvalues = {
    name: [
        permutation_test(X, y, columns=column, groups=groups, random_state=0).pvalue
        for column in X
    ]
    for name, groups in {"single days": None, "fortnights": fortnights}.items()
}
print(pd.DataFrame(pvalues, index=X.columns))

# %%
# Do weekends differ from weekdays?
# ---------------------------------

result = frechet_anova(y, X["weekend"], clusters=fortnights, random_state=0)
print(f"p = {result.pvalue}")

# %%
# Did the delays change during the year?
# --------------------------------------
# There is no sign of one lasting change. For comparison, the second sequence has
# half an hour added to every delay from 1 August.

samples = load_flight_delays().samples
shifted = samples + np.where(samples.index >= "2013-08-01", 30, 0)
sequences = {"Observed": y, "Shifted": MetricTarget.from_samples(shifted, p=1)}

_, axes = plt.subplots(2, sharex=True, figsize=(7, 4.5), layout="constrained")
for ax, (name, sequence) in zip(axes, sequences.items()):
    result = frechet_change_point(sequence, groups=fortnights, random_state=0)
    critical = np.quantile(result.null_distribution, 0.95)
    ax.plot(pd.to_datetime(X.index), result.scan)
    ax.axhline(critical, color="0.4", linestyle="--", label="5% critical value")
    ax.set_title(f"{name}: peak on {result.label}, p = {result.pvalue}")
    ax.set_ylabel("Statistic")
axes[0].legend()
axes[1].xaxis.set_major_formatter(DateFormatter("%b"))
plt.show()

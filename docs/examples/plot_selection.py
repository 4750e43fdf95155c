"""
Which predictors matter?
========================

Which predictors matter, and through how many combinations? Two simulated sets of
distributions show :class:`~skfrechet.FrechetRidgeSelector` and the kernel ensembles.
"""

# %%
# Three of ten predictors matter
# ------------------------------
# Two move each distribution, and a third changes only its spread.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skfrechet import (
    FrechetOPG,
    FrechetRidgeSelector,
    FrechetSAVE,
    FrechetSIR,
    KernelFOLS,
    MetricTarget,
)
from skfrechet.metrics import subspace_distance

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.standard_normal((400, 10)), columns=list("abcdefghij"))
noise = rng.normal(0, 0.5, len(X))

y = MetricTarget.from_samples(
    rng.normal(X.a + X.b / 2 + noise, np.exp(X.c / 3), (50, len(X))).T
)
selector = FrechetRidgeSelector().fit(X, y)
print(selector.get_feature_names_out())

# %%
# Predictors enter one by one as the total allowance grows. The held-out error falls
# with each true one, and the chosen value is the first past those steps.

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
shares = selector.path_.div(selector.path_.index, axis=0)
kept = selector.get_support()
left.plot(shares.loc[:, ~kept], color="0.7")
left.set_prop_cycle(color=["#0072B2", "#D55E00", "black"], linestyle=["-", "--", "-."])
left.plot(shares.loc[:, kept], label=list(X.columns[kept]))
left.set(ylabel="share of the allowance", title="The path (dropped ones in grey)")
left.legend()
right.plot(selector.cv_errors_, marker=".")
right.set(ylabel="held-out squared distance", title="Cross-validation")
for ax in (left, right):
    ax.axvline(selector.tau_, color="black", linestyle=":")
    ax.set(xscale="log", xlabel="τ")

# %%
# Two indices, one with a symmetric link
# --------------------------------------
# Now the mean is the square of one index, and the spread follows another. Least
# squares and SIR cannot see the first. SAVE and OPG find both.

truth = np.zeros((2, 10))
truth[0, :2] = truth[1, 2:4] = np.sqrt(0.5)
u, v = truth @ X.to_numpy().T
samples = rng.normal(u**2 / 2 + noise, np.exp(v / 2), (50, len(X))).T
y = MetricTarget.from_samples(samples)

for kind in (KernelFOLS, FrechetSIR, FrechetSAVE, FrechetOPG):
    model = kind(n_components="auto").fit(X, y)
    error = subspace_distance(model.components_, truth)
    print(f"{kind.__name__:12} {model.n_components_} found, off by {error:.2f}")

# %%
# In the plane that OPG found, the mean is a valley along one direction and the spread
# rises along the other.

index = model.transform(X)
fig, axes = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
summaries = {"mean": samples.mean(axis=1), "standard deviation": samples.std(axis=1)}
for ax, (name, values) in zip(axes, summaries.items()):
    points = ax.scatter(*index.T, c=values, s=14, vmax=np.quantile(values, 0.98))
    fig.colorbar(points, label=name, extend="max")
    ax.set(xlabel="first index", ylabel="second index")
plt.show()

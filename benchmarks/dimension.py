"""How often ``n_components="auto"`` finds the true number of indices.

Run with ``python -m benchmarks.dimension [draws]``.
"""

import sys

import numpy as np
import pandas as pd

from skfrechet import FrechetOPG, FrechetSAVE, FrechetSIR, KernelFOLS, MetricTarget

ESTIMATORS = (KernelFOLS, FrechetSIR, FrechetSAVE, FrechetOPG)

# The true dimension, and the mean and spread of a response given the indices u and v.
MODELS = {
    "two indices": (2, lambda u, v: (u, np.exp(v / 2))),
    "two, one symmetric": (2, lambda u, v: (u**2 / 2, np.exp(v / 2))),
    "one index": (1, lambda u, v: (u, np.exp(u / 2))),
    "one, symmetric": (1, lambda u, v: (u**2, 1)),
}


def simulate(link, seed, n_rows=400, n_features=10):
    """Return X and samples of 50 normal draws, with noise on each sample's mean."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features))
    u, v = (X[:, [0, 2], None] + X[:, [1, 3], None]).swapaxes(0, 1) / np.sqrt(2)
    mean, spread = link(u, v)
    mean = mean + 0.5 * rng.standard_normal((n_rows, 1))
    return X, MetricTarget.from_samples(mean + spread * rng.normal(size=(n_rows, 50)))


def study(n_draws):
    """Return the share of draws with the right dimension, by model and estimator."""
    hits = pd.DataFrame(0, list(MODELS), [kind.__name__ for kind in ESTIMATORS])
    for name, (dimension, link) in MODELS.items():
        for seed in range(n_draws):
            X, y = simulate(link, seed)
            for kind in ESTIMATORS:
                found = kind("auto", bandwidth=1).fit(X, y).n_components_
                hits.loc[name, kind.__name__] += int(found == dimension)
    return hits / n_draws


if __name__ == "__main__":
    shares = study(int(sys.argv[1]) if sys.argv[1:] else 100)
    print(shares.to_string(float_format="{:.0%}".format))
    sys.exit(int(shares.loc["two indices"].min() < 0.8))

"""The inputs of the speed targets, as raw arrays."""

import numpy as np
from scipy.stats import norm


def samples(n_rows, n_draws=200, n_features=9, seed=0):
    """Workload A: samples whose location and spread follow one index."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features))
    index = (X[:, :1] + X[:, 1:2]) / np.sqrt(2)
    draws = rng.standard_normal((n_rows, n_draws))
    draws *= np.exp(index / 4)
    draws += index
    return X, draws


def quantiles(n_rows=1000, n_features=10, n_levels=100, seed=0):
    """Workload B: normal quantile functions that depend on three predictors."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features))
    noise = rng.standard_normal((n_rows, 2))
    mean = X[:, 0] + X[:, 1] / 2 + noise[:, 0] / 2
    spread = np.exp(X[:, 0] / 2 + X[:, 2] / 4 + noise[:, 1] / 10)
    z = norm.ppf((np.arange(n_levels) + 0.5) / n_levels)
    return X, mean[:, None] + spread[:, None] * z


def directions(n_rows=200, noise=0.2, seed=0):
    """Workload C: points on the sphere along a curve in one predictor."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=n_rows)
    radius = np.sqrt(1 - x**2)
    curve = np.column_stack([radius * np.cos(np.pi * x), radius * np.sin(np.pi * x), x])
    step = noise * rng.standard_normal(curve.shape)
    step -= (step * curve).sum(axis=1, keepdims=True) * curve
    length = np.linalg.norm(step, axis=1, keepdims=True)
    return x[:, None], np.cos(length) * curve + np.sin(length) * step / length


def graphs(n_graphs=88, n_nodes=90, density=0.3, seed=0):
    """Workload E: random graphs with uniform weights."""
    rng = np.random.default_rng(seed)
    shape = (n_graphs, n_nodes, n_nodes)
    upper = np.triu(rng.uniform(size=shape) * (rng.uniform(size=shape) < density), 1)
    return upper + upper.transpose(0, 2, 1)

"""Slow, literal definitions, which the fast paths must equal."""

import numpy as np
from scipy.optimize import isotonic_regression


def w1_distances(samples):
    ordered = np.sort(samples, axis=1)
    return np.array([np.abs(ordered - row).mean(axis=1) for row in ordered])


def scaling(D):
    """Return all eigenvalues and scores of classical scaling, largest first."""
    squared = D**2
    M = squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()
    values, vectors = np.linalg.eigh(-M / 2)
    return values[::-1], (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]


def cooks_distances(X, D, sets=None):
    """Algorithm 1: redo the scaling and the regression without each set of rows."""
    n = len(X)
    A = np.column_stack([np.ones(n), X])
    score = scaling(D)[1][:, 0]
    coef = np.linalg.lstsq(A, score)[0]
    variance = np.sum((score - A @ coef) ** 2) / (n - A.shape[1])
    distances = []
    for rows in range(n) if sets is None else sets:
        kept = np.delete(np.arange(n), rows)
        new = scaling(D[np.ix_(kept, kept)])[1][:, 0]
        new = np.copysign(1, new @ score[kept]) * new + score[kept].mean()
        change = A @ (np.linalg.lstsq(A[kept], new)[0] - coef)
        distances.append(change @ change / (A.shape[1] * variance))
    return np.array(distances)


def multivariate_cooks_distances(X, features, sets=None):
    n = len(X)
    A = np.column_stack([np.ones(n), X])
    coef = np.linalg.lstsq(A, features)[0]
    variance = np.sum((features - A @ coef) ** 2) / (n - A.shape[1])
    distances = []
    for rows in range(n) if sets is None else sets:
        kept = np.delete(np.arange(n), rows)
        change = A @ (np.linalg.lstsq(A[kept], features[kept])[0] - coef)
        distances.append(np.sum(change**2) / (A.shape[1] * variance))
    return np.array(distances)


def local_linear_weights(X, x, bandwidth, kernel="gaussian"):
    offsets = X - x
    squared = (offsets / bandwidth) ** 2
    K = np.exp(-squared / 2) if kernel == "gaussian" else np.maximum(1 - squared, 0)
    K = K.prod(axis=1)
    first, second = K @ offsets, (offsets.T * K) @ offsets
    weights = K * (1 - offsets @ np.linalg.lstsq(second, first)[0])
    return weights / weights.sum()


def local_quantiles(X, quantiles, points, bandwidth, kernel="gaussian"):
    """Local Fréchet regression of quantile functions, one point at a time."""
    means = (local_linear_weights(X, x, bandwidth, kernel) @ quantiles for x in points)
    return np.array([isotonic_regression(mean).x for mean in means])


def single_index_loss(index, quantiles, bandwidth, kernel="gaussian"):
    sites = index[:, None]
    fitted = local_quantiles(sites, quantiles, sites, bandwidth, kernel)
    return np.mean((fitted - quantiles) ** 2)

"""FrechetRidgeSelector beside a plain transcription of FRiSO.

Run with ``python -m benchmarks.selector``.
"""

import numpy as np
from scipy.optimize import isotonic_regression, minimize

from skfrechet import FrechetRidgeSelector, MetricTarget

from . import workloads
from .timing import faster, measure, report


def objective(allowances, X, quantiles):
    """Return the squared error of the projected ridge fit."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(len(X))
    scaled = allowances[:, None] * Z.T
    slopes = np.linalg.solve(scaled @ Z + np.eye(X.shape[1]), scaled @ quantiles)
    fitted = quantiles.mean(axis=0) + Z @ slopes
    for row in np.flatnonzero((np.diff(fitted) < 0).any(axis=1)):
        fitted[row] = isotonic_regression(fitted[row]).x
    return np.mean((fitted - quantiles) ** 2)


def slsqp_path(X, quantiles, taus):
    """Minimise at each τ from equal allowances, with finite differences."""
    width = X.shape[1]
    return [
        minimize(
            objective,
            np.full(width, tau / width),
            args=(X, quantiles),
            method="SLSQP",
            bounds=[(0, None)] * width,
            constraints={"type": "eq", "fun": lambda x, tau=tau: x.sum() - tau},
            options={"ftol": 1e-10},
        ).x
        for tau in taus
    ]


def rows():
    X, quantiles = workloads.quantiles(100)
    taus = np.linspace(0.5, 10, 20)
    selector = FrechetRidgeSelector(taus)
    baseline, expected = measure(lambda: slsqp_path(X, quantiles, taus))
    jobs = {
        "path": lambda: selector.path(X, MetricTarget.from_quantiles(quantiles)),
        "fit, with cross-validation": lambda: (
            selector.fit(X, MetricTarget.from_quantiles(quantiles)).path_
        ),
    }
    for name, job in jobs.items():
        ours, path = measure(job)
        np.testing.assert_allclose(path, expected, atol=0.01)
        for found, other in zip(path.to_numpy(), expected):
            least = objective(other, X, quantiles)
            assert objective(found, X, quantiles) < least + 1e-9
        yield faster(f"FrechetRidgeSelector {name}, 20 τ", ours, baseline, 10)


def recovery(n_rows, n_draws=200):
    """Return how often workload B's true predictors are kept, and noise dropped."""
    kept = np.empty((n_draws, 10), dtype=bool)
    for seed in range(n_draws):
        X, quantiles = workloads.quantiles(n_rows, seed=seed)
        y = MetricTarget.from_quantiles(quantiles)
        kept[seed] = FrechetRidgeSelector().fit(X, y).get_support()
    true, noise = kept[:, :3].all(axis=1), kept[:, 3:].any(axis=1)
    return (
        f"n = {n_rows}: all true kept {true.mean():.1%}, all noise dropped "
        f"{(~noise).mean():.1%}, both {(true & ~noise).mean():.1%}"
    )


if __name__ == "__main__":
    report(rows())
    print(recovery(100), recovery(400), sep="\n")

"""Speed and memory of the influence diagnostics and of the OLS family."""

import os
from unittest.mock import patch

import numpy as np
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from threadpoolctl import threadpool_limits

from skfrechet import (
    SAOLS,
    FrechetSingleIndex,
    InfluenceDiagnostics,
    KernelFOLS,
    MetricTarget,
    SurrogateOLS,
)
from tests import oracles

from . import workloads
from .timing import Row, faster, measure, peak_bytes, within


def diagnose(X, samples, p=1):
    return InfluenceDiagnostics().fit(X, MetricTarget.from_samples(samples, p=p))


def full_eigh(D):
    centring = np.eye(len(D)) - 1 / len(D)
    M = -0.5 * centring @ D**2 @ centring
    return measure(lambda: eigh(M, driver="evd"), budget=3)[0]


def literal_loop(n_rows, times):
    """Time the loop on 40 rows and scale it, since every refit costs the same."""
    X, samples = workloads.samples(n_rows)
    ours, fitted = measure(lambda: diagnose(X, samples))
    D, rows = oracles.w1_distances(samples), range(40)
    loop, expected = measure(lambda: oracles.cooks_distances(X, D, rows), budget=2)
    assert_allclose(fitted.cooks_distance_[rows], expected, atol=1e-8)
    job = f"Influence, A, n = {n_rows:,} / literal loop"
    return faster(job, ours, loop * (n_rows + 1) / (len(rows) + 1), times)


def from_distances():
    X, samples = workloads.samples(2000)
    D = MetricTarget.from_samples(samples, p=1).distances()
    ours, fitted = measure(
        lambda: InfluenceDiagnostics().fit(X, MetricTarget.from_distances(D))
    )
    top = fitted.cooks_distance_.argmax()
    assert_allclose(fitted.cooks_distance_[top], oracles.cooks_distances(X, D, [top]))
    return faster("Influence, A, n = 2,000, from D / eigh", ours, full_eigh(D), 4)


def memory(job, work, unit_bytes, limit, unit):
    peak = peak_bytes(work)
    figure, target = peak / unit_bytes, f"under {limit} {unit}"
    return Row(job, f"{peak / 1e9:.2f} GB", "", f"{figure:.2f}", target, figure < limit)


def large_rows():
    X, samples = workloads.samples(20_000)
    job = "Influence, A, n = 20,000, peak memory"
    yield memory(job, lambda: diagnose(X, samples), 8 * len(X) ** 2, 2.25, "matrices")

    X, samples = workloads.samples(1_000_000, n_draws=100)
    tenth, _ = measure(lambda: diagnose(X[:100_000], samples[:100_000], p=2), budget=2)
    whole, fitted = measure(lambda: diagnose(X, samples, p=2))
    top = fitted.object_cooks_distance_.argmax()
    expected = oracles.multivariate_cooks_distances(X, np.sort(samples), [top])
    assert_allclose(fitted.object_cooks_distance_[top], expected, rtol=1e-6)
    yield within("Influence, W2, n = 1,000,000 / n = 100,000", whole, tenth, 15)
    job = "Influence, W2, n = 1,000,000, peak memory"
    yield memory(job, lambda: diagnose(X, samples, p=2), samples.nbytes, 4, "inputs")


def ols_rows():
    X, samples = workloads.samples(1000)
    D = oracles.w1_distances(samples)
    baseline = full_eigh(D)
    for model in SAOLS(), KernelFOLS(), SurrogateOLS():
        ours, _ = measure(
            lambda model=model: model.fit(X, MetricTarget.from_distances(D))
        )
        assert model.coef_[:2].sum() / np.sqrt(2) > 0.99
        job = f"{type(model).__name__}, A, n = 1,000, from D / eigh"
        yield faster(job, ours, baseline, 3)


def refit_rows():
    """Time the refits of a single index model, starting the workers included.

    One job already uses both cores for its matrix products, so it is also timed
    on a single thread, as each of two jobs runs.
    """
    X, quantiles = workloads.quantiles(900, 5)
    y = MetricTarget.from_quantiles(quantiles)

    def refit(n_jobs):
        diagnostics = InfluenceDiagnostics(FrechetSingleIndex(), n_jobs=n_jobs)
        return measure(lambda: diagnostics.fit(X, y))

    get_reusable_executor().shutdown()
    (one, serial), (two, parallel) = refit(1), refit(2)
    with threadpool_limits(1), patch.dict(os.environ, OMP_NUM_THREADS="1"):
        one_thread, _ = refit(1)
    assert_allclose(parallel.cooks_distance_, serial.cooks_distance_, atol=1e-6)
    yield faster("Leave-one-out refits, two jobs / one", two, one, 1.7)
    yield faster("Leave-one-out refits, two jobs / one thread", two, one_thread, 1.7)


def rows():
    yield literal_loop(254, 50)
    yield literal_loop(1000, 500)
    yield from_distances()
    yield from ols_rows()

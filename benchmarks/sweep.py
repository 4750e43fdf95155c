"""Time every feature in every space, at 100, 1,000 and 10,000 rows.

    python -m benchmarks.sweep                        # everything; several hours
    python -m benchmarks.sweep --inputs ragged sphere --jobs SAOLS permutation_test

Each line has the time at each size, from raw objects and with a cold cache; the
growth over the last tenfold step; the peak memory at the largest size; and, for
estimators at 1,000 rows, the time of a Pipeline and of each fit of a search, as
multiples of the direct call. A size is skipped if it would take too long.
"""

import argparse
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skfrechet as sf
from skfrechet import inference, plotting, spaces
from skfrechet.metrics import frechet_r2_score
from skfrechet.model_selection import compare_models
from tests.examples import SPACES

from .timing import measure, peak_bytes, seconds

SIZES = [100, 1000, 10_000]


def example(make):
    def raw(u, rng):
        y = make(u, rng)
        if isinstance(y.space, spaces.Precomputed):
            return partial(sf.MetricTarget.from_distances, y.space.matrix)
        return partial(sf.MetricTarget, y.data, y.space)

    return raw


def ragged(u, rng):
    samples = [rng.normal(x, np.exp(x / 4), rng.integers(20, 400)) for x in u]
    return partial(sf.MetricTarget.from_samples, samples)


def many_quantiles(u, rng):
    samples = u[:, None] + rng.standard_normal((len(u), 5000))
    return partial(sf.MetricTarget.from_quantiles, np.sort(samples))


def large_graphs(space, u, rng):
    edges = rng.random((len(u), 300 * 299 // 2)) < expit(u / 2 - 1)[:, None]
    return partial(sf.MetricTarget, edges, space)


def large_matrices(metric, u, rng):
    draws = rng.standard_normal((len(u), 50, 100))
    draws[:, :10] *= np.exp(u / 2)[:, None, None]
    return partial(sf.MetricTarget, draws @ draws.mT / 100, spaces.SPD(metric))


# Each input: a builder of the target, the number of predictors, and the most rows.
INPUTS = {name: (example(make), 5, 10_000) for name, make in SPACES.items()} | {
    "ragged": (ragged, 5, 10_000),
    "wide_x": (example(SPACES["wasserstein_2"]), 100, 10_000),
    "quantiles_5000": (many_quantiles, 5, 10_000),
    "spd_50": (partial(large_matrices, "log_euclidean"), 5, 10_000),
    "affine_50": (partial(large_matrices, "affine_invariant"), 5, 100),
    "laplacian_300": (partial(large_graphs, spaces.GraphLaplacian()), 5, 1000),
    "centrality_300": (partial(large_graphs, spaces.GraphCentrality()), 5, 1000),
    "diffusion_300": (partial(large_graphs, spaces.GraphDiffusion()), 5, 100),
}
MODELS = [
    sf.GlobalFrechet(),
    sf.LocalFrechet(),
    sf.SurrogateOLS(),
    sf.SAOLS(),
    sf.KernelFOLS(),
    sf.FrechetSIR(),
    sf.FrechetSAVE(),
    sf.FrechetOPG(),
    sf.FrechetSingleIndex(),
    sf.FrechetForest(random_state=0),
    sf.FrechetNeighbors(),
    sf.FrechetRidgeSelector(),
    sf.TrimmedRegressor(sf.GlobalFrechet()),
    sf.ConformalFrechet(sf.GlobalFrechet(), random_state=0),
    sf.AutoFrechet(random_state=0),
]
ESTIMATORS = {type(model).__name__: model for model in MODELS}


def fit_predict(model, X, y):
    return clone(model).fit(X, y).predict(X)


def drawn(make):
    def job(X, y):
        make(X, y).figure_.canvas.draw()
        plt.close("all")

    return job


JOBS = {
    "target": lambda X, y: None,
    "distances": lambda X, y: y.distances(),
    "frechet_r2_score": lambda X, y: frechet_r2_score(y, y[::-1]),
    **{name: partial(fit_predict, model) for name, model in ESTIMATORS.items()},
    "ScalarReadout": partial(
        fit_predict,
        sf.ScalarReadout(sf.GlobalFrechet(), lambda y: y.distances(y[:1])[:, 0]),
    ),
    "InfluenceDiagnostics": lambda X, y: sf.InfluenceDiagnostics().fit(X, y).summary(),
    "groups": lambda X, y: sf.InfluenceDiagnostics().fit(
        X, y, groups=np.arange(len(X)) % 20
    ),
    "diagnose": lambda X, y: (
        sf.InfluenceDiagnostics().fit(X[10:], y[10:]).diagnose(X[:10], y[:10])
    ),
    "refits": lambda X, y: sf.InfluenceDiagnostics(sf.GlobalFrechet()).fit(X, y),
    "compare_models": lambda X, y: compare_models(X, y, MODELS[:3]),
    "permutation_test": inference.permutation_test,
    "frechet_anova": lambda X, y: inference.frechet_anova(y, X[:, 0] > 0),
    "frechet_change_point": lambda X, y: inference.frechet_change_point(y),
    "bootstrap_direction": partial(
        inference.bootstrap_direction, sf.SurrogateOLS(), n_resamples=50
    ),
    "CooksDistanceDisplay": drawn(
        lambda X, y: plotting.CooksDistanceDisplay.from_estimator(
            sf.InfluenceDiagnostics().fit(X, y)
        )
    ),
    "IndexDisplay": drawn(
        lambda X, y: plotting.IndexDisplay.from_estimator(
            sf.SurrogateOLS().fit(X, y), X, y
        )
    ),
    "TargetDisplay": drawn(
        lambda X, y: plotting.TargetDisplay.from_target(y, color=X[:, 0])
    ),
    "ComparisonDisplay": drawn(
        lambda X, y: plotting.ComparisonDisplay.from_leaderboard(
            compare_models(X, y, MODELS[:1])
        )
    ),
    "DirectionDisplay": drawn(
        lambda X, y: plotting.DirectionDisplay.from_estimator(
            sf.SurrogateOLS(), X, y, n_resamples=50
        )
    ),
}
MANY_FITS = {"refits": 100, "AutoFrechet": 20, "compare_models": 5}  # At 100 rows.


def make_input(name, n_rows, seed):
    raw, n_features, _ = INPUTS[name]
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, min(n_features, n_rows // 4)))
    return X, raw(0.8 * X[:, 0] + 0.6 * X[:, 1], rng)


def overheads(model, X, build, direct):
    """Return the times of a Pipeline and of one of a search's 5 fits, over `direct`."""
    pipeline = make_pipeline(StandardScaler(), model)
    grid = {"standardscaler__with_mean": [True, False]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    times = [
        measure(partial(lambda m: fit_predict(m, X, build()), m), 0.05)[0]
        for m in (pipeline, search)
    ]
    return f"{times[0] / direct:.1f}x", f"{times[1] / direct / 5:.1f}x"


def expected_growth(job, times):
    """Guess the cost of ten times the rows: growth speeds up as overheads fade."""
    if job == "refits":
        return 200
    return max(10, 2 * times[-1] / times[-2]) if times[1:] else 30


def sweep_line(job, inputs, budget):
    times, extra, largest = [], ("", ""), None
    for X, build in inputs:
        if times and times[-1] * expected_growth(job, times) > budget:
            break
        largest = partial(lambda X, build: JOBS[job](X, build()), X, build)
        times.append(measure(largest, 0.05, repeats=2)[0])
        if times[-1] < 3 * budget:  # The first touch of much memory can be slow.
            times[-1] = min(times[-1], measure(largest, 0.05, repeats=2)[0])
        if job in ESTIMATORS and len(X) == 1000 and 6 * times[-1] < budget:
            extra = overheads(ESTIMATORS[job], X, build, times[-1])
    growth = f"{times[-1] / times[-2]:.0f}x" if times[1:] else ""
    memory = f"{peak_bytes(largest) / 1e6:,.0f} MB" if 2 * times[-1] < budget else ""
    return (
        *map(seconds, times),
        *[""] * (len(SIZES) - len(times)),
        growth,
        memory,
        *extra,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--inputs", nargs="+", choices=INPUTS, default=INPUTS, metavar="NAME"
    )
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, metavar="NAME")
    parser.add_argument("--rows", type=int, default=10_000, help="the largest size")
    parser.add_argument("--budget", type=float, default=20, help="seconds for a call")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    plt.switch_backend("agg")
    line = "{:<24}{:<22}{:>10}{:>10}{:>10}{:>8}{:>10}{:>9}{:>8}"
    print(line.format("input", "job", *SIZES, "growth", "memory", "Pipeline", "search"))
    for name in options.inputs:
        sizes = [n for n in SIZES if n <= min(options.rows, INPUTS[name][2])]
        inputs = [make_input(name, n_rows, options.seed) for n_rows in sizes]
        X, build = inputs[0]
        one_fit, _ = measure(partial(JOBS["GlobalFrechet"], X, build()), repeats=1)
        for job in options.jobs:
            if MANY_FITS.get(job, 0) * one_fit > 5 * options.budget:
                continue
            try:
                print(
                    line.format(name, job, *sweep_line(job, inputs, options.budget)),
                    flush=True,
                )
            except ValueError as error:
                print(f"{name:<24}{job:<22} refused: {error}")

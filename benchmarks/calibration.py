"""Coverage, level and power of the inference tools, on simulated data.

    python -m benchmarks.calibration [--draws 1000] [--n-jobs 1] [--only STUDY]

Each study is repeated on fresh data in three spaces. Every object depends on two
numbers: a signal, which the study sets, and noise of its own.
"""

import argparse
import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import norm

from skfrechet import (
    SAOLS,
    ConformalFrechet,
    FrechetForest,
    GlobalFrechet,
    MetricTarget,
)
from skfrechet._utils.parallel import parallel_map
from skfrechet.inference import (
    bootstrap_direction,
    frechet_anova,
    frechet_change_point,
    permutation_test,
)
from skfrechet.spaces import Sphere

RESAMPLES = 199
DIRECTION = np.array([2, 1, 0]) / np.sqrt(5)
LEVEL, POWER = (3, 7), (50, 100)
BALLS, INTERVALS, UNBOUNDED = (88, 93), (92, 100), (0, 100)


def distributions(u, rng):
    """Normal distributions with mean u and a lognormal spread, under W2."""
    spread = np.exp(0.3 * rng.standard_normal((len(u), 1)))
    z = norm.ppf((np.arange(10) + 0.5) / 10)
    return MetricTarget.from_quantiles(u[:, None] + spread * z)


def sphere(u, rng):
    """Points scattered about a great circle, at an angle that grows with u."""
    points = np.column_stack([np.cos(u / 3), np.sin(u / 3), np.zeros_like(u)])
    points += 0.15 * rng.standard_normal(points.shape)
    return MetricTarget(points / np.linalg.norm(points, axis=1)[:, None], Sphere())


def distances(u, rng):
    """City-block distances alone, between vectors with skewed noise."""
    points = u[:, None] + rng.exponential(0.7, (len(u), 3))
    return MetricTarget.from_distances(np.abs(points[:, None] - points).sum(axis=2))


SPACES = {"W2": distributions, "Sphere": sphere, "Distances": distances}


class Draw(NamedTuple):
    """The random numbers and the space of one data set."""

    rng: Any
    space: Any
    seed: int

    def normal(self, *shape):
        return self.rng.standard_normal(shape)

    def respond(self, signal, noise=1.0):
        return self.space(signal + noise * self.normal(len(signal)), self.rng)

    def groups(self, count):
        """Groups of 1 to 9 rows, and an effect that each group's rows share."""
        groups = np.repeat(np.arange(count), self.rng.integers(1, 10, count))
        return groups, self.normal(count)[groups]

    def series(self, length):
        """A stationary AR(1) series with coefficient 0.5 and variance 1."""
        return lfilter([np.sqrt(0.75)], [1, -0.5], self.normal(length + 20))[20:]

    def test(self, function, *data, **options):
        return function(*data, n_resamples=RESAMPLES, random_state=self.seed, **options)

    def rejects(self, function, *data, **options):
        return self.test(function, *data, **options).pvalue <= 0.05

    def balls(self, X, y, n_train, groups=None, **options):
        model = ConformalFrechet(GlobalFrechet(), random_state=self.seed, **options)
        model.fit(X[:n_train], y[:n_train], groups=groups)
        return model.covers(X[n_train:], y[n_train:]).mean()

    def intervals(self, X, y, groups=None):
        result = bootstrap_direction(
            SAOLS(), X, y, groups=groups, n_resamples=99, random_state=self.seed
        )
        low, high = result.confidence_interval
        return (low <= DIRECTION) & (high >= DIRECTION)


def conformal(draw):
    X = draw.normal(140, 3)
    y = draw.respond(X @ DIRECTION, np.exp(X[:, 0] / 2) / 2)
    yield "90% balls", BALLS, draw.balls(X, y, 100)
    forest = FrechetForest(10, min_samples_leaf=9, random_state=draw.seed)
    yield "90% balls, adaptive", BALLS, draw.balls(X, y, 100, radius=forest)
    groups, effect = draw.groups(220)
    X = np.column_stack([draw.normal(220)[groups], draw.normal(len(groups), 2)])
    y, seen = draw.respond(X @ DIRECTION + effect, 0.5), groups[groups < 200]
    yield "90% balls, groups", BALLS, draw.balls(X, y, len(seen), seen)


def bootstrap(draw):
    X = draw.normal(60, 3)
    covered = draw.intervals(X, draw.respond(X @ DIRECTION, 0.5))
    yield "95% intervals, worst coefficient", INTERVALS, covered
    groups, effect = draw.groups(20)
    X = np.column_stack([draw.normal(len(groups), 2), draw.normal(20)[groups]])
    covered = draw.intervals(X, draw.respond(X @ DIRECTION + effect / 2, 0.5), groups)
    yield "95% intervals, groups", INTERVALS, covered


def permutation(draw):
    X = draw.normal(60, 3)
    y = draw.respond(np.zeros(60))
    yield "permutation_test: level", LEVEL, draw.rejects(permutation_test, X, y)
    y = draw.respond(0.5 * X[:, 0])
    yield "  power, slope 0.5", POWER, draw.rejects(permutation_test, X, y)
    # The noise, and the spread of the tested column, both grow with another column.
    X[:, 2] = X[:, 0] + np.exp(X[:, 0] / 2) * X[:, 2]
    y = draw.respond(X[:, 0], np.exp(X[:, 0] / 2))
    rejected = draw.rejects(permutation_test, X, y, columns=2)
    yield "  level, one column given two", LEVEL, rejected

    groups, effect = draw.groups(25)
    between, within = draw.normal(25, 2)[groups], draw.normal(len(groups))
    X, y = np.column_stack([between, within]), draw.respond(effect)
    yield "  level, groups ignored", UNBOUNDED, draw.rejects(permutation_test, X, y)
    yield "  level, groups", LEVEL, draw.rejects(permutation_test, X, y, groups=groups)
    y = draw.respond(effect + X[:, 0] + draw.normal(25)[groups] * within / 2)
    for name, column in [("between", 1), ("within", 2)]:
        rejected = draw.rejects(permutation_test, X, y, columns=column, groups=groups)
        yield f"  level, one column that varies {name} groups", LEVEL, rejected
    rejected = draw.rejects(permutation_test, X, y, columns=0, groups=groups)
    yield "  power, slope 1 between groups", POWER, rejected
    X, y = draw.series(120)[:, None], draw.space(draw.series(120), draw.rng)
    rejected = draw.rejects(permutation_test, X, y, groups=np.arange(120) // 10)
    yield "  level, time series in blocks", LEVEL, rejected


def anova(draw):
    labels = np.repeat([0, 1, 2], [15, 20, 25])
    result = draw.test(frechet_anova, draw.respond(np.zeros(60)), labels)
    yield "frechet_anova: level", LEVEL, result.pvalue <= 0.05
    yield "  level, asymptotic p-value", UNBOUNDED, result.asymptotic_pvalue <= 0.05
    y = draw.respond(2.0 * (labels == 2))
    yield "  power, one mean moved by 2", POWER, draw.rejects(frechet_anova, y, labels)
    y = draw.respond(np.zeros(60), 1 + 1.5 * (labels == 2))
    yield "  power, one spread 2.5 times", POWER, draw.rejects(frechet_anova, y, labels)

    clusters, effect = draw.groups(30)
    y, sizes = draw.respond(effect), np.bincount(clusters)[clusters]
    rejected = draw.rejects(frechet_anova, y, clusters % 3)
    yield "  level, clusters ignored", UNBOUNDED, rejected
    for name, labels in {
        "clusters inside groups": clusters % 3,
        "large clusters against small": sizes > 5,
        "clusters across groups": np.arange(len(y)) % 3,
    }.items():
        rejected = draw.rejects(frechet_anova, y, labels, clusters=clusters)
        yield f"  level, {name}", LEVEL, rejected
    y = draw.respond(effect + 2.0 * (clusters % 3 == 2))
    rejected = draw.rejects(frechet_anova, y, clusters % 3, clusters=clusters)
    yield "  power, clusters, one mean moved by 2", POWER, rejected


def change_point(draw):
    result = draw.test(frechet_change_point, draw.respond(np.zeros(60)))
    yield "frechet_change_point: level", LEVEL, result.pvalue <= 0.05
    yield "  level, asymptotic p-value", UNBOUNDED, result.asymptotic_pvalue <= 0.05
    y = draw.respond(2.0 * (np.arange(60) >= 35))
    yield "  power, mean moved by 2", POWER, draw.rejects(frechet_change_point, y)
    groups, effect = draw.groups(20)
    y = draw.respond(effect)
    yield "  level, groups ignored", UNBOUNDED, draw.rejects(frechet_change_point, y)
    yield "  level, groups", LEVEL, draw.rejects(frechet_change_point, y, groups=groups)
    for name, bounds, shift in [("level", LEVEL, 0), ("power, moved by 2", POWER, 2)]:
        y = draw.space(draw.series(120) + shift * (np.arange(120) >= 65), draw.rng)
        rejected = draw.rejects(frechet_change_point, y, groups=np.arange(120) // 10)
        yield f"  {name}, time series in blocks", bounds, rejected


STUDIES = [conformal, bootstrap, permutation, anova, change_point]


def run(seed, study, space):
    key = [seed, STUDIES.index(study), list(SPACES).index(space)]
    return list(study(Draw(np.random.default_rng(key), SPACES[space], seed)))


def measure(study, draws, n_jobs):
    """Return one study's percentages by space, with their bounds."""
    table = {}
    for space in SPACES:
        results = parallel_map(run, range(draws), study, space, n_jobs=n_jobs)
        outcomes = zip(*([outcome for *_, outcome in rows] for rows in results))
        table[space] = [100 * np.mean(outcome, axis=0).min() for outcome in outcomes]
    names, bounds, _ = zip(*results[0])
    table = pd.DataFrame(table, index=names).round(1)
    low, high = np.transpose(bounds)
    met = (table.min(axis=1) >= low) & (table.max(axis=1) <= high)
    return table.assign(low=low, high=high, met=met)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--n-jobs", type=int)
    parser.add_argument("--only", nargs="+", choices=[s.__name__ for s in STUDIES])
    options, met = parser.parse_args(), True
    for study in STUDIES:
        if options.only is None or study.__name__ in options.only:
            table = measure(study, options.draws, options.n_jobs)
            print(table.to_string(), end="\n\n", flush=True)
            met &= table["met"].all()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

"""Distance matrices and means of vectors, distributions and matrices, beside peers.

Our time runs from the raw arrays, so it includes copying and checking them, which
no peer does. Where there are several peers, the fastest one counts.
"""

from functools import partial
from itertools import combinations

import numpy as np
import ot
from numpy.testing import assert_allclose
from pyriemann.geometry import mean as riemann
from pyriemann.geometry.base import powm
from pyriemann.geometry.distance import pairwise_distance
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from sklearn.metrics import pairwise_distances

from skfrechet import MetricTarget, spaces

from .timing import faster, measure, report

RIEMANN_NAMES = {
    "frobenius": "euclid",
    "log_euclidean": "logeuclid",
    "cholesky": "chol",
    "log_cholesky": "logchol",
    "affine_invariant": "riemann",
    "bures_wasserstein": "wasserstein",
}


def compare(name, build, data, distance_peers, mean_peer):
    """Yield the rows of one space on one input, having checked our results."""
    jobs = {
        "distances": (lambda: build(data).distances(), distance_peers),
        "mean": (lambda: build(data).frechet_mean(), mean_peer),
    }
    for kind, (job, peers) in jobs.items():
        ours, found = measure(job)
        times = {}
        for peer, function in peers.items():
            times[peer], expected = measure(partial(function, data))
            assert_allclose(found, expected, rtol=0, atol=1e-6 * np.abs(expected).max())
        peer = min(times, key=times.get)
        size = "x".join(map(str, data.shape))
        yield faster(f"{name} {kind}, {size} ({peer})", ours, times[peer], 2)


def target(space):
    return partial(MetricTarget, space=space)


def euclidean_peers(features=lambda data: data):
    return {
        "SciPy": lambda data: squareform(pdist(features(data))),
        "scikit-learn": lambda data: pairwise_distances(features(data)),
    }


def pair_loop(distance):
    return lambda data: squareform([distance(*pair) for pair in combinations(data, 2)])


def medoid(distances):
    return lambda data: data[np.square(distances(data)).sum(axis=0).argmin()]


def angle(a, b):
    return np.arccos(min(1.0, a @ b))


def karcher_mean(points):
    """Take gradient steps on the sphere, as geomstats does, until they reach 1e-9."""
    mean = points.sum(axis=0) / np.linalg.norm(points.sum(axis=0))
    while True:
        cosines = np.minimum(points @ mean, 1)
        logs = (points - np.outer(cosines, mean)).T / np.sinc(
            np.arccos(cosines) / np.pi
        )
        length = np.linalg.norm(step := logs.mean(axis=1))
        if length < 1e-9:
            return mean
        mean = np.cos(length) * mean + np.sin(length) * step / length


def pot_distances(samples, p):
    """Call POT once for each row, on samples that are sorted once."""
    columns, upper = np.sort(samples, axis=1).T, []
    for row in range(len(samples) - 1):
        others = columns[:, row + 1 :]
        own = np.broadcast_to(columns[:, [row]], others.shape)
        upper.append(ot.wasserstein_1d(own, others, p=p, require_sort=False))
    return squareform(np.concatenate(upper) ** (1 / p))


def centred_logs(shares):
    logs = np.log(shares)
    return logs - logs.mean(axis=1, keepdims=True)


def hellinger_mean(shares):
    squares = np.sqrt(shares).mean(axis=0) ** 2
    return squares / squares.sum()


def manhattan(a, b):
    return np.abs(a - b).sum()


def vector_rows(rng, large):
    vectors = rng.standard_normal((3000, 100) if large else (100, 10))
    average = {"NumPy": partial(np.mean, axis=0)}
    euclidean = target(spaces.Euclidean())
    yield from compare("Euclidean", euclidean, vectors, euclidean_peers(), average)

    for name, metric, n_rows in [("named", "cityblock", 2000), ("own", manhattan, 400)]:
        scipy = lambda data, metric=metric: squareform(pdist(data, metric))  # noqa: E731
        yield from compare(
            f"Custom, {name}",
            target(spaces.CustomMetric(metric)),
            vectors[:n_rows],
            {"SciPy": scipy},
            {"SciPy": medoid(scipy)},
        )

    samples = rng.standard_normal((400, 200) if large else (50, 50))
    for p in (1, 2):
        yield from compare(
            f"Wasserstein, p={p}",
            partial(MetricTarget.from_samples, p=p),
            samples,
            {"POT": partial(pot_distances, p=p)},
            {"NumPy": lambda data: np.sort(data, axis=1).mean(axis=0)},
        )


def sphere_rows(rng, large):
    points = 1 + rng.standard_normal((1000, 20) if large else (100, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    yield from compare(
        "Sphere",
        target(spaces.Sphere()),
        points,
        {"loop": pair_loop(angle)},
        {"NumPy": karcher_mean},
    )
    shares = rng.dirichlet(np.ones(points.shape[1]), len(points))
    peers = {
        "fisher_rao": (
            {"loop": lambda data: 2 * pair_loop(angle)(np.sqrt(data))},
            lambda data: karcher_mean(np.sqrt(data)) ** 2,
        ),
        "hellinger": (euclidean_peers(lambda data: np.sqrt(data / 2)), hellinger_mean),
        "aitchison": (
            euclidean_peers(centred_logs),
            lambda data: softmax(np.log(data).mean(axis=0)),
        ),
    }
    for metric, (distances, mean) in peers.items():
        build = target(spaces.Simplex(metric))
        yield from compare(metric, build, shares, distances, {"NumPy": mean})


def matrix_rows(rng, large):
    n_rows, size = (200, 16) if large else (50, 3)
    draws = rng.standard_normal((n_rows, size, 3 * size))
    matrices = draws @ draws.mT / (3 * size)
    for metric, name in RIEMANN_NAMES.items():
        yield from compare(
            metric,
            target(spaces.SPD(metric)),
            matrices,
            {"pyRiemann": partial(pairwise_distance, metric=name)},
            {"pyRiemann": getattr(riemann, f"mean_{name}")},
        )
    frobenius = partial(pairwise_distance, metric="euclid")
    yield from compare(
        "power",
        target(spaces.SPD("power")),
        matrices,
        {"pyRiemann": lambda data: 2 * frobenius(powm(data, 0.5))},
        {"pyRiemann": partial(riemann.mean_poweuclid, p=0.5)},
    )
    yield from compare(
        "Correlation",
        target(spaces.Correlation()),
        np.array([np.corrcoef(sample) for sample in draws]),
        {"pyRiemann": frobenius},
        {"pyRiemann": riemann.mean_euclid},
    )


def rows():
    for group in (vector_rows, sphere_rows, matrix_rows):
        for large in (False, True):
            yield from group(np.random.default_rng(0), large)


if __name__ == "__main__":
    report(rows())

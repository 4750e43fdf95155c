"""Small example responses in every space and metric.

``SPACES[name](u, rng)`` gives a MetricTarget with one object for each index value
in `u`. The objects change smoothly with `u`, of about unit spread, and are noisy.
"""

import numpy as np
from scipy.linalg import expm
from scipy.spatial.distance import pdist
from scipy.special import expit, softmax

from skfrechet import MetricTarget, spaces

SPD_METRICS = [
    "log_euclidean",
    "frobenius",
    "power",
    "cholesky",
    "log_cholesky",
    "affine_invariant",
    "bures_wasserstein",
]
SIMPLEX_METRICS = ["fisher_rao", "hellinger", "aitchison"]
TIMES = np.linspace(0, 1, 9)


def vectors(u, rng):
    return np.outer(u, [1, -0.5, 0.25]) + 0.1 * rng.standard_normal((len(u), 3))


def samples(u, rng):
    return u[:, None] + 0.5 * np.exp(u / 4)[:, None] * rng.standard_normal((len(u), 12))


def directions(u, rng):
    points = vectors(u / 2, rng) + np.array([0, 0.5, 1])
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def compositions(u, rng):
    return softmax(vectors(u, rng), axis=1)


def covariances(u, rng):
    slope = np.array([[0.5, 0.3, 0], [0.3, -0.1, 0.2], [0, 0.2, 0.2]])
    noise = 0.04 * rng.standard_normal((len(u), 3, 3))
    return expm(u[:, None, None] * slope + noise + noise.mT)


def correlations(u, rng):
    matrices = covariances(u, rng)
    spread = np.sqrt(np.einsum("nii->ni", matrices))
    return matrices / spread[:, :, None] / spread[:, None, :]


def graphs(u, rng):
    """Weighted graphs on 5 nodes, whose weak edges are absent."""
    slopes = np.array([1, 1, 0.8, 0.6, -0.2, 0.3, -0.5, 0, -0.8, -1])
    weights = expit(np.outer(u, slopes) + 0.15 * rng.standard_normal((len(u), 10)))
    adjacency = np.zeros((len(u), 5, 5))
    adjacency[:, *np.triu_indices(5, 1)] = np.maximum(weights - 0.25, 0)
    return adjacency + adjacency.mT


def curves(u, rng):
    signal = np.outer(u, np.sin(np.pi * TIMES)) + TIMES
    return signal + 0.1 * rng.standard_normal(signal.shape)


def clouds(u, rng):
    corners = np.array([[0, 0], [1, 0], [0, 1.5]])
    noise = 0.05 * rng.standard_normal((len(u), 3, 2))
    return vectors(u, rng)[:, None, :2] + corners + noise


def manhattan(a, b):
    return np.abs(a - b).sum()


def _in(objects, space, *args, **kwargs):
    def example(u, rng):
        return MetricTarget(objects(np.asarray(u, float), rng), space(*args, **kwargs))

    return example


def _distributions(**options):
    return lambda u, rng: MetricTarget.from_samples(
        samples(np.asarray(u, float), rng), **options
    )


SPACES = {
    "euclidean": _in(vectors, spaces.Euclidean),
    "wasserstein_1": _distributions(p=1),
    "wasserstein_2": _distributions(p=2),
    "transport": _in(clouds, spaces.OptimalTransport),
    "sphere": _in(directions, spaces.Sphere),
    **{f"simplex_{m}": _in(compositions, spaces.Simplex, m) for m in SIMPLEX_METRICS},
    **{f"spd_{m}": _in(covariances, spaces.SPD, m) for m in SPD_METRICS},
    "correlation": _in(correlations, spaces.Correlation),
    "laplacian": _in(graphs, spaces.GraphLaplacian),
    "laplacian_root": _in(graphs, spaces.GraphLaplacian, power=0.5),
    **{
        f"centrality_{kind}": _in(graphs, spaces.GraphCentrality, kind)
        for kind in ["degree", "closeness", "betweenness"]
    },
    "diffusion_max": _in(graphs, spaces.GraphDiffusion),
    "diffusion_fixed": _in(graphs, spaces.GraphDiffusion, t=0.5),
    "curves": _in(curves, spaces.Curves, grid=TIMES),
    "fourier": _in(curves, spaces.Fourier),
    "custom_named": _in(vectors, spaces.CustomMetric, "cityblock"),
    "custom_function": _in(vectors, spaces.CustomMetric, manhattan),
    "precomputed": lambda u, rng: MetricTarget.from_distances(
        pdist(vectors(u, rng), "cityblock")
    ),
}

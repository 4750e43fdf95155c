"""Graphs, curves and transport: distances and means beside peers or plain loops."""

from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import ot
from scipy.optimize import minimize_scalar, nnls
from scipy.sparse.csgraph import laplacian, shortest_path
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import load_digits

from skfrechet import MetricTarget
from skfrechet.spaces import (
    Curves,
    Fourier,
    GraphCentrality,
    GraphDiffusion,
    GraphLaplacian,
    OptimalTransport,
)

from .spaces import euclidean_peers
from .timing import faster, measure, report
from .workloads import graphs

timed = partial(measure, budget=0.3, repeats=5)

CENTRALITIES = {
    "degree": lambda a: a.sum(axis=1),
    "closeness": lambda a: (
        1 / shortest_path(np.divide(1, a, out=0 * a, where=a > 0)).sum(axis=1)
    ),
    "betweenness": lambda a: list(
        nx.betweenness_centrality(
            nx.Graph(np.divide(1, a, out=0 * a, where=a > 0)),
            normalized=False,
            weight="weight",
        ).values()
    ),
}


def compare(job, ours, *baselines):
    """Check our result against every baseline, and time it against the fastest."""
    time, found = timed(ours)
    others, results = zip(*map(timed, baselines))
    for expected in results:
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8, err_msg=job)
    return faster(job, time, min(others), 2)


def distance_row(name, data, space, condensed):
    return compare(
        f"{name}, distances",
        lambda: MetricTarget(data, space).distances(),
        lambda: squareform(condensed(data)),
    )


def feature_row(name, data, space, features):
    return compare(
        f"{name}, distances",
        lambda: MetricTarget(data, space).distances(),
        *(partial(peer, data) for peer in euclidean_peers(features).values()),
    )


def mean_row(name, data, space, mean, weights=None):
    return compare(
        f"{name}, mean",
        lambda: MetricTarget(data, space).frechet_mean(weights),
        lambda: mean(data),
    )


def medoid_rows(name, data, space, condensed):
    yield distance_row(name, data, space, condensed)
    yield mean_row(
        name, data, space, lambda d: d[squareform(condensed(d) ** 2).sum(1).argmin()]
    )


def diffusion_loop(data):
    """Eigendecompose each graph once, then search over log t for each pair."""
    spectra = [np.linalg.eigh(laplacian(a)) for a in data]
    distances = []
    for (a, u), (b, v) in combinations(spectra, 2):

        def loss(log_t, a=a, b=b, overlap=(u.T @ v) ** 2):
            x, y = np.exp(-np.exp(log_t) * a), np.exp(-np.exp(log_t) * b)
            return 2 * x @ overlap @ y - x @ x - y @ y

        bounds = -np.log([max(a[-1], b[-1]), min(a[1], b[1])])
        distances.append(np.sqrt(-minimize_scalar(loss, bounds=bounds).fun))
    return np.array(distances)


def kernel_search(first, second):
    """Search over log t as the definition reads, forming both heat kernels."""
    (a, u), (b, v) = first, second

    def loss(log_t):
        t = np.exp(log_t)
        return -np.linalg.norm((u * np.exp(-t * a)) @ u.T - (v * np.exp(-t * b)) @ v.T)

    bounds = -np.log([max(a[-1], b[-1]), min(a[1], b[1])])
    return -minimize_scalar(loss, bounds=bounds).fun


def diffusion_rows():
    """Time workload E beside the published loop, and one that forms no heat kernel.

    The target of ten times is for the first. The second is held to that of any peer.
    """
    data, space = graphs(), GraphDiffusion()
    time, found = measure(lambda: MetricTarget(data, space).distances())
    setup, spectra = timed(lambda: [np.linalg.eigh(laplacian(a)) for a in data])
    pairs = list(combinations(spectra, 2))[::10]
    search, expected = timed(lambda: [kernel_search(*pair) for pair in pairs])
    np.testing.assert_allclose(squareform(found)[::10], expected, rtol=1e-8)
    name = "Diffusion, E, loop on kernels (1 pair in 10, scaled)"
    yield faster(name, time, setup + 10 * search, 10)
    other, expected = measure(lambda: diffusion_loop(data))
    np.testing.assert_allclose(squareform(found), expected, rtol=1e-8)
    yield faster("Diffusion, E, loop on eigenvector overlaps", time, other, 2)


def nearest_laplacian(data, weights):
    """Solve for the edge weights by SciPy's non-negative least squares."""
    wanted = laplacian(np.tensordot(weights, data, 1))
    upper = np.triu_indices(len(wanted), 1)
    ends = np.eye(len(wanted))
    design = np.r_[
        2**0.5 * np.eye(len(upper[0])), ends[:, upper[0]] + ends[:, upper[1]]
    ]
    return squareform(
        nnls(design, np.r_[-(2**0.5) * wanted[upper], np.diag(wanted)])[0]
    )


def graph_rows(n_graphs, n_nodes):
    data, size = graphs(n_graphs, n_nodes, 0.7), f"{n_graphs} x {n_nodes} nodes"
    name, space = f"GraphLaplacian, {size}", GraphLaplacian()
    yield feature_row(
        name, data, space, lambda d: np.array([laplacian(a).ravel() for a in d])
    )
    weights = np.r_[-0.5, np.full(n_graphs - 1, 1.5 / (n_graphs - 1))]
    yield mean_row(name, data, space, lambda d: nearest_laplacian(d, weights), weights)
    for kind, centrality in CENTRALITIES.items():
        yield from medoid_rows(
            f"GraphCentrality {kind}, {size}",
            data,
            GraphCentrality(kind),
            lambda d, f=centrality: pdist([f(a) for a in d], "cityblock"),
        )
    name = f"GraphDiffusion, {size}"
    yield from medoid_rows(name, data, GraphDiffusion(), diffusion_loop)


def curve_rows(n_curves, n_points):
    data = np.random.default_rng(0).standard_normal((n_curves, n_points))
    roots = np.sqrt(np.r_[0.5, np.ones(n_points - 2), 0.5])
    for space, features in [
        (Curves(), lambda d: d * roots),
        (Fourier(), lambda d: np.fft.rfft(d).view(float)),
    ]:
        name = f"{type(space).__name__}, {n_curves} x {n_points}"
        yield feature_row(name, data, space, features)
        yield mean_row(name, data, space, lambda d: d.mean(axis=0))


def cloud_rows(n_clouds, n_points):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(n_clouds, n_points, 2)) + rng.normal(size=(n_clouds, 1, 2))
    name, space = (
        f"OptimalTransport, {n_clouds} x {n_points} points",
        OptimalTransport(),
    )
    masses = np.full((n_clouds, n_points), 1 / n_points)

    def cost(a, b):
        return ot.emd2(masses[0], masses[0], cdist(a, b, "sqeuclidean"))

    yield distance_row(
        name, data, space, lambda d: np.sqrt([cost(*p) for p in combinations(d, 2)])
    )
    time, ours = timed(lambda: MetricTarget(data, space).frechet_mean()[:, :2])
    other, theirs = timed(lambda: ot.lp.free_support_barycenter(data, masses, data[0]))
    reached = [sum(cost(mean, cloud) for cloud in data) for mean in (ours, theirs)]
    assert reached[0] <= 1.02 * reached[1]  # Both are local minima.
    yield faster(f"{name}, mean", time, other, 2)


def digit_row(n_images):
    pixels = np.indices((8, 8)).reshape(2, -1).T
    cost = cdist(pixels, pixels, "sqeuclidean")

    def loop(images):
        masses = images / images.sum(axis=1, keepdims=True)
        return np.sqrt([ot.emd2(a, b, cost) for a, b in combinations(masses, 2)])

    name, space = (
        f"OptimalTransport, {n_images} digits",
        OptimalTransport(support=pixels),
    )
    return distance_row(name, load_digits().data[:n_images], space, loop)


def rows():
    yield from graph_rows(30, 15)
    yield from graph_rows(120, 40)
    yield from curve_rows(100, 30)
    yield from curve_rows(2000, 500)
    yield from cloud_rows(20, 20)
    yield from cloud_rows(20, 200)
    yield digit_row(80)


if __name__ == "__main__":
    report([*diffusion_rows(), *rows()])

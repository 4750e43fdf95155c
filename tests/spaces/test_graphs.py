from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize_scalar, nnls
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.spatial.distance import squareform

from benchmarks.workloads import graphs
from skfrechet import GlobalFrechet, LocalFrechet, MetricTarget
from skfrechet.spaces import GraphCentrality, GraphDiffusion, GraphLaplacian
from tests.reference import load_reference

NAMES = list("abcdef")


def shuffled_graph(matrix, rng):
    graph = nx.empty_graph(rng.permutation(NAMES).tolist())
    graph.update(nx.from_numpy_array(matrix, nodelist=NAMES))
    return graph


def shuffled_frame(matrix, rng):
    return pd.DataFrame(matrix, NAMES, NAMES)[rng.permutation(NAMES)]


@pytest.mark.parametrize(
    "form",
    [
        shuffled_graph,
        shuffled_frame,
        lambda a, _: sparse.csr_array(a),
        lambda a, _: squareform(a).tolist(),
        lambda a, _: np.asfortranarray(a + np.eye(6), dtype=np.float32),
    ],
)
def test_forms_give_the_clean_matrices(form, rng):
    clean = graphs(4, 6)
    y = MetricTarget([form(a, rng) for a in clean], GraphLaplacian())
    assert_allclose(y.data, clean, rtol=1e-6)


def test_separate_targets_align_by_label(rng):
    clean, space = graphs(4, 6), GraphLaplacian()
    y = MetricTarget([shuffled_graph(a, rng) for a in clean], space)
    frames = [pd.DataFrame(a, NAMES, NAMES).iloc[::-1] for a in clean]
    other = MetricTarget(frames, space)
    assert_array_equal(y.paired_distances(other), 0)
    assert_array_equal(nx.to_numpy_array(other.to_graphs()[1], NAMES), clean[1])
    assert_array_equal(y.to_frame()["b-d"], clean[:, 1, 3])
    with pytest.raises(ValueError, match="different node sets"):
        y.distances(MetricTarget(clean, space))


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        (nx.path_graph(2), nx.DiGraph([(0, 1)]), "directed"),
        (nx.path_graph(2), nx.Graph([(0, 2)]), "other nodes"),
        (np.ones((2, 2)), [[0, 1], [0, 0]], "directed"),
        (np.ones((2, 2)), -np.ones((2, 2)), "negative"),
        (np.ones((2, 2)), np.full((2, 2), np.nan), "NaN"),
    ],
)
def test_bad_graphs_are_named(good, bad, message):
    with pytest.raises(ValueError, match=f"Row 'b' .*{message}"):
        MetricTarget({"a": good, "b": bad}, GraphLaplacian())


@pytest.mark.parametrize(("power", "key"), [(1, "frobenius"), (0.5, "power_half")])
def test_network_regression_reference(power, key):
    ref = load_reference("network_regression")
    y = MetricTarget(ref.adjacency, GraphLaplacian(power))
    fit = GlobalFrechet().fit(ref.X, y)
    ref.check(f"global_{key}", [laplacian(a) for a in fit.predict(ref.X_new)])
    if power == 1:
        ref.check("global_frobenius_r2", fit.score(ref.X, y))
    fit = LocalFrechet(bandwidth=ref.bandwidth).fit(ref.X[:, :1], y)
    ref.check(f"local_{key}", [laplacian(a) for a in fit.predict(ref.X_new[:, :1])])


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_nearest_laplacian_is_nonnegative_least_squares(unit, rng):
    data = graphs(6, 12)
    y = MetricTarget(unit * data, GraphLaplacian())
    design = np.transpose([laplacian(squareform(e)).ravel() for e in np.eye(66)])
    for weights in 3 * rng.normal(size=(20, 6)):
        weights += (1 - weights.sum()) / 6
        wanted = laplacian(np.tensordot(weights, data, 1)).ravel()
        expected = squareform(nnls(design, wanted)[0])
        assert_allclose(y.frechet_mean(weights) / unit, expected, atol=1e-10)


def test_laplacian_gradient_where_edges_vanish(rng):
    space, data = GraphLaplacian(), graphs(4, 6)
    features, step = space.embed(data) + rng.normal(size=(4, 21)), rng.normal(size=21)
    up, down = (
        space.projection_loss(features + h * step, data)[0] for h in (1e-6, -1e-6)
    )
    gradient = space.projection_loss(features, data)[1]
    assert_allclose(gradient @ step, (up - down) / 2e-6, atol=1e-6)


@pytest.mark.parametrize("kind", ["degree", "closeness", "betweenness"])
def test_centrality_reference(kind):
    ref = load_reference("graph_centrality_distance")
    y = MetricTarget(ref.adjacency, GraphCentrality(kind))
    ref.check(f"{kind}_distance", y.distances())


@pytest.mark.parametrize("weighted", ["auto", False])
@pytest.mark.parametrize("density", [0.1, 0.5])
@pytest.mark.parametrize("unit", [2.0**-20, 2.0**20])
def test_centralities_equal_networkx(weighted, density, unit):
    weights = graphs(5, 14, density)
    data = unit * 2 ** np.floor(3 * weights) * (weights > 0)  # Many paths tie.
    closeness = GraphCentrality("closeness", weighted).embed(data)
    betweenness = GraphCentrality("betweenness", weighted).embed(data)
    length = "weight" if weighted else None
    for row, matrix in enumerate(data):
        graph = nx.Graph(np.divide(1, matrix, out=0 * matrix, where=matrix > 0))
        expected = nx.closeness_centrality(graph, distance=length)
        assert_allclose(13 * closeness[row], list(expected.values()))
        expected = nx.betweenness_centrality(graph, normalized=False, weight=length)
        assert_allclose(betweenness[row], list(expected.values()), atol=1e-12)


@pytest.mark.parametrize("key", ["binary", "weighted"])
@pytest.mark.parametrize(("t", "name"), [(1, "t1"), ("max", "max_over_all_t")])
def test_diffusion_reference(key, t, name):
    ref = load_reference("graph_diffusion_distance")
    y = MetricTarget(getattr(ref, key), GraphDiffusion(t))
    ref.check(f"{key}_{name}", y.distances())


def searched_distance(a, b):
    def heat(matrix, log_t):
        values, vectors = np.linalg.eigh(laplacian(matrix))
        values[: connected_components(matrix > 0)[0]] = 0
        decay = np.exp(-np.multiply.outer(np.exp(log_t), values))
        return (vectors * decay[..., None, :]) @ vectors.T

    def loss(log_t):
        return -np.linalg.norm(heat(a, log_t) - heat(b, log_t), axis=(-2, -1))

    grid = np.arange(-15, 26, 0.02)
    start = grid[loss(grid).argmin()]
    return -minimize_scalar(loss, bounds=(start - 0.02, start + 0.02)).fun


@pytest.mark.parametrize("density", [0.25, 1])
@pytest.mark.parametrize("exponent", [1, 3])
def test_diffusion_equals_a_search_for_each_pair(density, exponent):
    data = graphs(7, 7, density) ** exponent
    data[1] *= 1000
    data[2] = 1.001 * data[0]
    expected = [searched_distance(a, b) for a, b in combinations(data, 2)]
    space = GraphDiffusion()
    assert_allclose(squareform(space.pairwise(data)), expected, rtol=1e-8)
    assert_allclose(space.paired(data[[0] * 6], data[1:]), expected[:6], rtol=1e-8)
    assert_array_equal(space.pairwise(data, data).diagonal(), 0)


def test_diffusion_of_empty_graphs():
    y = MetricTarget([[0, 0, 0], [0, 0, 0], [1, 1, 1]], GraphDiffusion())
    assert_array_equal(y[:2].distances(), 0)
    assert_allclose(y.distances()[0], [0, 0, np.sqrt(2)])


def test_mouse_connectomes(data_dir):
    folder = data_dir / "mouse_connectomes"
    edges = pd.read_csv(folder / "isocortex_edge_weights.csv.gz", index_col=0)
    strain = pd.read_csv(folder / "mice.csv", index_col=0).genotype[edges.index].values
    distances = MetricTarget(edges, GraphDiffusion()).distances()
    assert (strain[distances.argsort(axis=1)[:, 1]] == strain).sum() >= 30
    scaled = MetricTarget(1000 * edges, GraphDiffusion())
    assert_allclose(scaled.distances(), distances, rtol=1e-9)
    with pytest.raises(ValueError, match=r"rounding noise.*t='max'"):
        MetricTarget(edges, GraphDiffusion(t=1))

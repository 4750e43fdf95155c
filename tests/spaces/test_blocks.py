"""Large stacks go by blocks on threads, and sparse weights by the objects in use."""

import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cosine, squareform

from skfrechet import MetricTarget
from skfrechet._utils.blocks import map_rows, run_threads
from skfrechet.spaces import CustomMetric, GraphLaplacian, MetricSpace, check_space


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def test_map_rows_joins_tuples_in_order():
    a = np.arange(300_000.0).reshape(-1, 100)
    sums, large = map_rows(lambda a, b: (a + b, a[:, 0] > 1e5), a, a[::-1])
    assert_array_equal(sums, a + a[::-1])
    assert_array_equal(large, a[:, 0] > 1e5, strict=True)


def test_nested_work_stays_on_its_thread():
    same = []

    def outer(_):
        own = threading.get_ident()
        run_threads(lambda _: same.append(threading.get_ident() == own), range(3))

    run_threads(outer, range(4))
    assert same == [True] * 12


def test_large_matrices_are_left_to_blas_and_an_error_frees_the_pool():
    seen = []
    with pytest.raises(ZeroDivisionError):
        run_threads(lambda x: 1 / x, [1, 0])
    for entries in 100, 10_000:
        run_threads(
            lambda _: seen.append(threading.current_thread()), range(2), entries
        )
    assert [t is threading.current_thread() for t in seen] == [False] * 2 + [True] * 2


def test_check_space_refuses_a_false_claim_to_be_unconstrained():
    class Clipped(MetricSpace):
        unconstrained = True

        def embed(self, data):
            return data

        def project(self, features, shape):
            return np.maximum(features, 0)

    with pytest.raises(AssertionError, match="but the loss is"):
        check_space(Clipped(), np.eye(6), random_state=0)


def test_graphs_are_read_without_full_size_temporaries():
    edges = np.random.default_rng(0).random((400, 100 * 99 // 2)) < 0.3
    tracemalloc.start()
    y = MetricTarget(edges, GraphLaplacian())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * y.data.nbytes
    assert_array_equal(y.data[-1], squareform(edges[-1]))


@pytest.mark.parametrize(
    ("value", "cause"), [(-1, "negative"), (np.nan, "NaN"), (2, "directed")]
)
def test_a_fault_in_a_later_block_names_its_row(value, cause):
    graphs = np.ones((40, 100, 100))
    graphs[33, 0, 1] = value
    with pytest.raises(ValueError, match=f"33 .*{cause}"):
        MetricTarget(graphs, GraphLaplacian())


def test_paired_distances_of_a_named_metric():
    a, b = np.random.default_rng(0).normal(size=(2, 75, 3))
    assert_allclose(
        CustomMetric("cosine").paired(a, b), list(map(cosine, a, b, strict=True))
    )

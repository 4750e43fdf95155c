"""From graphs as users hold them to a stack of adjacency matrices."""

from collections import Counter
from collections.abc import Hashable
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.blocks import row_blocks
from .._utils.typing import Array
from .._utils.validation import (
    ROUNDING,
    RowError,
    refuse_rows,
    stack_floats,
    to_floats,
)
from ._symmetric import diagonals, symmetrize
from ._triangles import from_upper_triangles

Nodes = tuple[Hashable, ...]

_DIRECTED = (
    "is a directed graph, or its matrix is not symmetric. Make it undirected, as with "
    "graph.to_undirected() or A + A.T."
)


def read_graphs(graphs: Any, known: Nodes | None) -> tuple[list[Any], Nodes | None]:
    """Return each graph's weights, in one order of the nodes, and that order."""
    read = [_read_graph(row, graph) for row, graph in enumerate(graphs)]
    orders = [own for _, own in read if own is not None]
    if not orders:
        return [weights for weights, _ in read], None
    usual = Counter(map(frozenset, orders)).most_common(1)[0][0]
    nodes = next(own for own in [known or (), *orders] if usual == set(own))
    matrices = []
    for row, (weights, own) in enumerate(read):
        if own is None:  # A plain matrix is on the nodes 0, 1, ...
            own = nodes if nodes == known else tuple(range(len(np.atleast_1d(weights))))
        if usual != set(own):
            raise RowError(
                row,
                f"is on other nodes than the rest: {odd_node(own, nodes)}. Give every "
                "graph the same labelled nodes; they may be isolated.",
            )
        matrices.append(reorder(weights, own, nodes))
    return matrices, nodes


def _read_graph(row: int, graph: Any) -> tuple[Any, Nodes | None]:
    """Return a graph's weights, and its node labels if it has any."""
    if sparse.issparse(graph):
        dense = graph.toarray()
        return dense.ravel() if len(dense) == 1 < dense.size else dense, None
    try:
        if isinstance(graph, pd.DataFrame):
            return _read_frame(graph)
        if not hasattr(graph, "is_directed"):
            return graph, None
        if not graph.is_directed():
            return _read_networkx(graph)
    except (TypeError, ValueError) as error:
        raise RowError(row, f"cannot be read as a graph: {error}") from None
    raise RowError(row, _DIRECTED)


def _read_frame(frame: pd.DataFrame) -> tuple[Array, Nodes]:
    """Match columns to rows as text, since a CSV file's header is read as text."""
    rows, cols = (pd.Index(map(str, axis), dtype=object) for axis in frame.axes)
    if not (rows.is_unique and cols.is_unique and len(rows) == len(cols)):
        raise ValueError("a table needs one row and one column for each node.")
    if set(rows) == set(cols):
        return to_floats(frame)[:, cols.get_indexer(rows)], tuple(frame.index)
    if frame.index.equals(pd.RangeIndex(len(frame))):
        return to_floats(frame), tuple(frame.columns)
    raise ValueError("its rows and columns name different nodes. Label both alike.")


def _read_networkx(graph: Any) -> tuple[Array, Nodes]:
    """Sort the nodes, and add up the weights of parallel edges."""
    try:
        nodes = tuple(sorted(graph))
    except TypeError:
        nodes = tuple(sorted(graph, key=repr))
    size, position = len(nodes), {node: i for i, node in enumerate(nodes)}
    edges = list(iter(graph.edges(data="weight", default=1)))
    cells = np.array([position[u] * size + position[v] for u, v, _ in edges], int)
    weights = to_floats([weight for _, _, weight in edges])
    matrix = np.bincount(cells, weights, size**2).reshape(size, size)
    return matrix + matrix.T, nodes


def reorder(matrices: Any, own: Nodes, nodes: Nodes) -> Any:
    """Put matrices on the nodes `own` in the order of `nodes`."""
    if own == nodes:
        return matrices
    position = {node: i for i, node in enumerate(own)}
    order = [position[node] for node in nodes]
    return np.take(np.take(matrices, order, axis=-1), order, axis=-2)


def odd_node(own: Nodes, nodes: Nodes) -> str:
    """Name a node by which two sets of nodes differ, for an error message."""
    return f"only one side has the node {min(set(own) ^ set(nodes), key=repr)!r}"


def stack_adjacency(graphs: Any) -> Array:
    """Check and stack matrices, or rows of upper triangles, a block at a time."""
    if not _are_alike(graphs):
        graphs = stack_floats(graphs)
    size = _count_nodes(graphs)
    stack = np.empty((len(graphs), size, size))
    for block in row_blocks(len(graphs), size**2):
        try:
            stack[block] = _adjacency(stack_floats(graphs[block]), size)
        except RowError as error:
            raise RowError(block.start + error.row, error.cause) from None
    return stack


def _are_alike(graphs: Any) -> bool:
    """Tell whether the graphs are arrays of real numbers, all of one shape."""
    return len(graphs) > 0 and all(
        type(graph) is np.ndarray
        and graph.dtype.kind in "biuf"
        and graph.shape == graphs[0].shape
        and graph.size > 0
        for graph in (graphs[:1] if type(graphs) is np.ndarray else graphs)
    )


def _count_nodes(graphs: Any) -> int:
    shape = (len(graphs), *graphs[0].shape)
    width = shape[-1]
    if len(shape) == 3 and shape[1] == width:
        return width
    if len(shape) == 2 and isqrt(8 * width + 1) ** 2 == 8 * width + 1:
        square = len(graphs) == width > 3 and np.any(graphs)
        if not (square and np.array_equal(graphs, np.transpose(graphs))):
            return isqrt(2 * width) + 1
    raise ValueError(
        f"Expected one graph per row, got an array of shape {shape}. Give "
        "square matrices, or the k(k - 1)/2 weights above the diagonal for k "
        "nodes. Put a single graph in a list."
    )


def _adjacency(weights: Array, size: int) -> Array:
    """Drop self-loops and rounding, in place, and refuse what is no graph."""
    if weights.ndim == 2:
        return from_upper_triangles(_without_negatives(weights), size)
    diagonals(weights)[:] = 0
    if np.array_equal(_without_negatives(weights), weights.mT):
        return weights
    largest = weights.max(axis=(1, 2), keepdims=True)
    refuse_rows(np.abs(weights - weights.mT) > ROUNDING * largest, _DIRECTED)
    return symmetrize(weights)


def _without_negatives(weights: Array) -> Array:
    if weights.min() < 0:
        flat = weights.reshape(len(weights), -1)
        refuse_rows(
            flat.min(axis=1) < -ROUNDING * flat.max(axis=1),
            "has a negative edge weight. Take absolute values, or set it to 0.",
        )
        np.maximum(weights, 0, out=weights)
    return weights

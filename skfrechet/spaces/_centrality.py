"""Graphs, compared by the centralities of their nodes."""

import hashlib

import numpy as np
import pandas as pd

from .._utils.blocks import row_blocks
from .._utils.cache import recall, remember
from .._utils.linalg import scipy_distances
from .._utils.typing import Array
from .._utils.validation import check_option
from ._graphs import GraphSpace
from ._paths import betweenness, closeness

_BY_PATHS = {"closeness": closeness, "betweenness": betweenness}
_REMEMBERED_GRAPHS = 25_000


class GraphCentrality(GraphSpace):
    r"""Graphs, under the summed differences of their nodes' centralities.

    .. math:: d(G, H) = \sum_v |C_G(v) - C_H(v)|

    Predictions are weighted medoids. Graphs are given as for
    :class:`GraphLaplacian`.

    Parameters
    ----------
    kind : {"degree", "closeness", "betweenness"}, default="degree"
        Degree is the sum of a node's edge weights. Closeness is 1 / (the sum of its
        distances to the nodes that it reaches), times the squared share of the other
        nodes that it reaches; 0 if it is isolated. Betweenness is its share of the
        shortest paths, summed over unordered pairs of other nodes.
    weighted : "auto" or bool, default="auto"
        With "auto" or True, weights are strengths: an edge has length 1 / weight,
        and weight 1 if none is given. With False, every edge has weight 1.

    Attributes
    ----------
    nodes : tuple or None
        In a target's space, the node labels in the order of the matrices.

    Examples
    --------
    >>> path, triangle = [1, 0, 1], [1, 1, 1]
    >>> GraphCentrality().distance(path, triangle)
    2.0
    >>> GraphCentrality("betweenness").distance(path, triangle)
    1.0
    """

    hilbertian = False
    zero_distance_remedy = (
        "Their nodes have the same centralities, as in complete graphs whose weights "
        "are ignored. Use weighted=True, another kind, or GraphLaplacian."
    )

    def __init__(self, kind: str = "degree", weighted: bool | str = "auto") -> None:
        check_option("kind", kind, ["degree", *_BY_PATHS])
        check_option("weighted", weighted, ["auto", True, False])
        self.kind, self.weighted = kind, weighted

    def embed(self, data: Array) -> Array:
        """Return the centrality of each node, of shape (n_graphs, n_nodes)."""
        graphs = data if self.weighted else (data > 0).astype(float)
        if self.kind == "degree":
            return np.einsum("gij->gi", graphs)
        return _path_centralities(self.kind, graphs)

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        other = b if b is None else self.embed(b)
        return scipy_distances(self.embed(a), other, "cityblock")

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        return np.abs(self.embed(a) - self.embed(b)).sum(axis=1)


def _path_centralities(kind: str, graphs: Array) -> Array:
    """Return centralities, computing only those of graphs not seen lately."""
    size = graphs.shape[1]
    digests = b"".join(hashlib.sha256(graph.tobytes()).digest()[:8] for graph in graphs)
    keys = np.frombuffer(digests, dtype=np.int64)
    known, values = recall((kind, size)) or (keys[:0], np.empty((0, size)))
    new = np.flatnonzero(~pd.Index(np.r_[known, keys]).duplicated()[len(known) :])
    if len(new):
        blocks = row_blocks(len(new), 2 * size**2)
        found = [_BY_PATHS[kind](graphs[new[block]]) for block in blocks]
        known, values = np.r_[known, keys[new]], np.concatenate([values, *found])
        kept = slice(-max(_REMEMBERED_GRAPHS, len(keys)), None)
        remember((kind, size), known[kept], values[kept])
    return values[pd.Index(known).get_indexer(keys)]

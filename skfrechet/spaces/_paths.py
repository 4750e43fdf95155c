"""Centralities that rest on shortest paths, for a stack of graphs at once.

An edge's length is 1 / weight. Arrays are indexed by graph, source and node.
"""

import numpy as np
from scipy import sparse

from .._utils.typing import Array
from ._symmetric import diagonals

_TIE = 1 + 1e-13  # Paths whose lengths differ by rounding are equally short.


def closeness(graphs: Array) -> Array:
    """Return ``(r / (n - 1))² / Σ distance``, over the r nodes that each reaches."""
    distances = _hops(graphs)[0] if _binary(graphs) else _floyd(_lengths(graphs))
    reached = np.isfinite(distances)
    share = (reached.sum(axis=2) - 1) / max(1, graphs.shape[1] - 1)
    total = np.where(reached, distances, 0).sum(axis=2)
    return share**2 / np.where(total > 0, total, 1)


def betweenness(graphs: Array) -> Array:
    """Return each node's share of the shortest paths, summed over unordered pairs.

    With σ the number of shortest paths from a source, Brandes's dependency of the
    source on a node is ``σ * onward``, where onward sums ``1/σ + onward`` over the
    node's successors on those paths.
    """
    counts, onward = _hop_flows(graphs) if _binary(graphs) else _weighted_flows(graphs)
    dependency = counts * onward
    diagonals(dependency)[:] = 0
    return dependency.sum(axis=1) / 2


def _binary(graphs: Array) -> bool:
    return bool(((graphs == 0) | (graphs == 1)).all())


def _hops(graphs: Array) -> tuple[Array, Array]:
    """Return distances and counts of shortest paths, by breadth-first search."""
    frontier, counts = graphs, graphs + np.eye(graphs.shape[1])
    hops = 1 - np.broadcast_to(np.eye(graphs.shape[1]), graphs.shape)
    while (unseen := counts == 0).any() and frontier.any():
        hops += unseen
        frontier = frontier @ graphs
        frontier *= unseen
        counts += frontier
    hops[unseen] = np.inf
    return hops, counts


def _hop_flows(graphs: Array) -> tuple[Array, Array]:
    hops, counts = _hops(graphs)
    shares, onward = 1 / np.maximum(counts, 1), np.zeros_like(counts)
    for level in range(int(hops[counts > 0].max()), 1, -1):
        onward += (((shares + onward) * (hops == level)) @ graphs) * (hops == level - 1)
    return counts, onward


def _lengths(graphs: Array) -> Array:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / np.abs(graphs)  # A weight may be -0.0.


def _floyd(lengths: Array) -> Array:
    """Return the lengths of all shortest paths, by Floyd and Warshall's algorithm."""
    distances, detour = lengths.copy(), np.empty_like(lengths)
    diagonals(distances)[:] = 0
    legs = np.ones((len(lengths), 3, lengths.shape[1]))
    for via in range(lengths.shape[1]):
        legs[:, 1] = distances[:, via]
        with np.errstate(invalid="ignore"):  # BLAS pads with zeros, and meets 0 * inf.
            np.matmul(legs[:, :2].mT, legs[:, 1:], out=detour)  # A fast outer sum.
        np.minimum(distances, detour, out=distances)
    return distances


def _weighted_flows(graphs: Array) -> tuple[Array, Array]:
    lengths = _lengths(graphs)
    distances = _floyd(lengths)
    steps = _shortest_steps(lengths, distances)
    sources = np.tile(np.eye(graphs.shape[1]).ravel(), len(graphs))
    counts = sources + _propagate(steps.T, sources)
    if (np.isfinite(distances).ravel() & (counts == 0)).any():
        raise ValueError(
            "A graph's weights span so many orders of magnitude that its shortest "
            "paths are lost in rounding. Set negligible weights to 0."
        )
    onward = _propagate(steps, 1 / np.maximum(counts, 1))
    return counts.reshape(graphs.shape).mT, onward.reshape(graphs.shape).mT


def _shortest_steps(lengths: Array, distances: Array) -> sparse.coo_array:
    """Link (graph, u, source) to (graph, v, source) if u precedes v on a path."""
    size = lengths.shape[1]
    graph, u, v = np.nonzero(np.isfinite(lengths) & (lengths <= distances * _TIE))
    before, after = distances[graph, u], distances[graph, v]
    tight = (before < after) & (before + lengths[graph, u, v, None] <= after * _TIE)
    edge, source = np.divmod(np.flatnonzero(tight), size)
    ends = tuple(((graph * size + node) * size)[edge] + source for node in (u, v))
    return sparse.coo_array((np.ones(len(edge)), ends), shape=(lengths.size,) * 2)


def _propagate(steps: sparse.coo_array, values: Array) -> Array:
    """Return ``(steps + steps² + ...) @ values``; the steps hold no cycle."""
    total = np.zeros_like(values)
    while (values := steps @ values).any():
        total += values
    return total

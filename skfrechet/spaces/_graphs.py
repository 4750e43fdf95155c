"""What the spaces of graphs share: a set of labelled nodes."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._utils.typing import Array
from ._base import MetricSpace
from ._graph_reading import Nodes, odd_node, read_graphs, reorder, stack_adjacency
from ._triangles import triangle_columns


class GraphSpace(MetricSpace):
    """Undirected graphs on one set of nodes, held as adjacency matrices."""

    nodes: Nodes | None = None
    """In a target's space, the node labels in the order of the matrices, if any."""

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Return the space with the graphs' node labels, and the adjacency matrices."""
        nodes = None
        if not isinstance(data, np.ndarray) or data.dtype == object:
            data, nodes = read_graphs(data, self.nodes)
        adjacency = stack_adjacency(data)
        space = copy.copy(self)
        space.nodes = nodes or self.nodes
        if len(space.nodes or ()) != adjacency.shape[1]:
            space.nodes = None
        return space, adjacency

    def validate(self, data: Any) -> Array:
        """Stack the adjacency matrices of undirected graphs, without self-loops."""
        return self.prepare(data)[1]

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Put the nodes of all stacks in this space's order."""
        nodes, stacks = self._node_labels(parts[0][1]), []
        for space, stack in parts:
            own = space._node_labels(stack)
            if set(own) != set(nodes):
                raise ValueError(
                    f"The targets are on different node sets: {odd_node(own, nodes)}. "
                    "Give both the same nodes. Plain matrices take the node labels of "
                    "a target y in MetricTarget(matrices, y.space)."
                )
            stacks.append(reorder(stack, own, nodes))
        return self, stacks

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return the weights of the upper triangle, named ``"u-v"``."""
        return triangle_columns(data, self.nodes, skip=1, separator="-")

    def to_networkx(self, data: Array) -> list[Any]:
        """Return a stack of adjacency matrices as NetworkX graphs, with node labels."""
        import networkx as nx

        nodes = list(self._node_labels(data))
        return [nx.from_numpy_array(matrix, nodelist=nodes) for matrix in data]

    def _node_labels(self, data: Array) -> Nodes:
        return self.nodes or tuple(range(data.shape[1]))

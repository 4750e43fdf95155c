"""Weights in, Fréchet means out."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.blocks import BLAS_ENTRIES, map_rows, row_blocks, submatrix
from .._utils.typing import Array
from ._pool import Pool


class Averager:
    """Turns rows of weights into Fréchet means of a target's objects.

    The weights on the n objects are ``block @ basis``. A thin `basis`, of shape
    (r, n), saves forming them. Where means are projections the objects themselves
    are then not needed, and are not kept.
    """

    def __init__(self, y: Any, basis: Any = None) -> None:
        self.space, self.shape = y.space, y._pool.data.shape[1:]
        self.y, self.basis, self.table = y, basis, None
        if basis is not None and self.space.mean_kind == "projection":
            self.y, self.basis, self.table = None, None, basis @ y._features()

    def __call__(self, blocks: Iterable[Any]) -> tuple[Pool, Array]:
        """Return the means of all blocks, as a pool and rows of it.

        A block is a dense or sparse matrix. Or it is a pair: the second gives means
        at close nodes, and the first interpolates between them.
        """
        pairs = (
            block if isinstance(block, tuple) else (block, None) for block in blocks
        )
        kind = self.space.mean_kind
        if kind == "medoid":
            return self.y._pool, self.y._rows[self._medoids(pairs)]
        stacks = (
            self._projections(pairs) if kind == "projection" else self._direct(pairs)
        )
        data = stacks[0] if len(stacks) == 1 else np.concatenate(stacks)
        return Pool(self.space, data), np.arange(len(data))

    def _projections(self, pairs: Iterable[tuple[Any, Any]]) -> list[Array]:
        table = self.y._features() if self.table is None else self.table
        features = [left @ _product(right, table) for left, right in pairs]
        joined = features[0] if len(features) == 1 else np.concatenate(features)
        return [
            self.space.project(joined[block], self.shape)
            for block in row_blocks(len(joined), joined.shape[1], BLAS_ENTRIES)
        ]

    def _medoids(self, pairs: Iterable[tuple[Any, Any]]) -> Array:
        """Go through the costs of the basis, unless sparse weights need fewer."""
        matrix, where = self.y._held_distances()
        costs_of, n_rows = partial(_costs, matrix, where), len(where)
        table = cache(partial(costs_of, self.basis))
        wide = self.basis is None or 2 * self.basis.shape[0] > n_rows
        best = []
        for left, right in pairs:
            if wide and right is None and sparse.issparse(left):
                for block in row_blocks(left.shape[0], n_rows, 4 * BLAS_ENTRIES):
                    weights = _product(left[block], self.basis)
                    best.append(_first_minimum(costs_of(weights)))
            else:
                costs = _product(right, table())
                for block in row_blocks(left.shape[0], n_rows, BLAS_ENTRIES):
                    best.append(_first_minimum(left[block] @ costs))
        return np.concatenate(best)

    def _direct(self, pairs: Iterable[tuple[Any, Any]]) -> list[Array]:
        data, stacks = self.y.data, []
        for left, right in pairs:
            if right is None or self.space.shares_work:
                stacks += self._space_means(data, _product(left, right), self.basis)
            else:
                nodes = np.concatenate(self._space_means(data, right, self.basis))
                stacks += self._space_means(nodes, left)
        return stacks

    def _space_means(self, data: Array, left: Any, basis: Any = None) -> list[Array]:
        stacks = []
        for block in row_blocks(left.shape[0], len(data), BLAS_ENTRIES):
            weights = _product(left[block], basis)
            used: Any = slice(None)
            if sparse.issparse(weights):
                if not self.space.shares_work:
                    used = np.unique(weights.tocsr().indices)
                weights = weights[:, used].toarray()
            stacks.append(self.space.mean(data[used], weights))
        return stacks


def _product(left: Any, right: Any) -> Any:
    """Multiply matrices, where None is the identity."""
    if left is None or right is None:
        return right if left is None else left
    return left @ right


def _costs(matrix: Array, where: Array, weights: Any) -> Array:
    """Return ``weights @ D**2``, for D the rows and columns `where` of `matrix`.

    D is symmetric. It is read by blocks, and only where there is weight.
    """
    used = where
    if sparse.issparse(weights):
        columns = np.unique(weights.tocsr().indices)
        weights, used = weights[:, columns], where[columns]

    def of_candidates(candidates: Array) -> Array:
        return _product(weights, np.square(submatrix(matrix, candidates, used)).T).T

    return map_rows(of_candidates, where, width=len(used) // 4).T


def _first_minimum(costs: Array) -> Array:
    """Return each row's argmin, so that rounding does not decide between ties."""
    lowest = costs.min(axis=1, keepdims=True)
    return (costs <= lowest + 1e-11 * np.abs(lowest)).argmax(axis=1)

"""The objects behind a target, and the reuse of their distances."""

import hashlib
import pickle
import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils.blocks import check_matrix_size, max_rows
from .._utils.cache import recall, remember
from .._utils.linalg import euclidean_distances
from .._utils.typing import Array
from .._utils.validation import RowError
from ..spaces import MetricSpace, Precomputed


class Pool:
    """A read-only stack of objects, shared by every subset of a target.

    `key` names the original stack and `ids` are the increasing numbers, in that
    stack, of the objects held. A pickled subset keeps both, so the distances that
    a process has cached still serve it. Methods take positions in `data`.
    """

    def __init__(
        self,
        space: MetricSpace,
        data: Array,
        key: str | None = None,
        ids: Array | None = None,
    ) -> None:
        data.flags.writeable = False
        self.space, self.data = space, data
        self.ids = np.arange(len(data)) if ids is None else ids
        self._key = key

    @property
    def key(self) -> str:
        """A hash of the content; a token where the user's code defines distances."""
        if self._key is None:
            own = type(self.space).__module__.startswith("skfrechet.")
            state = sorted(vars(self.space).items())
            if own and not any(callable(value) for _, value in state):
                self._key = digest(
                    type(self.space).__name__, *sum(state, ()), self.data
                )
            else:
                self._key = uuid.uuid4().hex
        return self._key

    def shares_origin(self, other: Pool) -> bool:
        """Tell whether both pools come from one stack, without hashing either."""
        return self is other or (self._key is not None and self._key == other._key)

    def take(self, rows: Array) -> Array:
        """Return the objects at `rows`, without a copy if that is all of them."""
        return _take(self.data, rows)

    def features(self, rows: Array) -> Array:
        """Return the space's features of the objects at `rows`."""
        if not self.space.costly_features:
            return np.asarray(self.space.embed(self.take(rows)), dtype=float)
        entry = recall((self.key, "features"))
        if entry is None or _locate(entry[0], self.ids[rows]) is None:
            entry = remember(
                (self.key, "features"), self.ids, self.space.embed(self.data)
            )
        return _take(entry[1], np.searchsorted(entry[0], self.ids[rows]))

    def held_distances(self, rows: Array) -> tuple[Array, Array]:
        """Return a matrix that has all distances among `rows`, and where they are.

        Only those not yet known are computed.
        """
        check_matrix_size(len(rows), len(rows))
        if isinstance(self.space, Precomputed):
            return self.space.matrix, self.data[rows]
        ids, matrix = recall(self.key) or (self.ids[:0], np.empty((0, 0)))
        if _locate(ids, self.ids[rows]) is None:
            ids, matrix = remember(self.key, *self._extend(ids, matrix, rows))
        return matrix, np.searchsorted(ids, self.ids[rows])

    def known_distances(self, *id_lists: Array) -> tuple[Array, ...] | None:
        """Return the cached matrix and where each list of ids is, if it has all."""
        entry = recall(self.key)
        if entry is None:
            return None
        found = [
            where for ids in id_lists if (where := _locate(entry[0], ids)) is not None
        ]
        return (entry[1], *found) if len(found) == len(id_lists) else None

    def _extend(self, ids: Array, matrix: Array, rows: Array) -> tuple[Array, Array]:
        """Add `rows` to the matrix among `ids`, or start anew if that cannot be."""
        old = _locate(self.ids, ids)
        if old is None or not len(old) or len(np.union1d(old, rows)) > max_rows():
            rows = np.unique(rows)
            return self.ids[rows], self._compute(rows)
        new, both = np.setdiff1d(rows, old), np.union1d(old, rows)
        at_old, at_new = np.searchsorted(both, old), np.searchsorted(both, new)
        grown = np.empty((len(both), len(both)))
        grown[np.ix_(at_old, at_old)] = matrix
        grown[np.ix_(at_new, at_new)] = self._compute(new)
        grown[np.ix_(at_new, at_old)] = across = self._compute(new, old)
        grown[np.ix_(at_old, at_new)] = across.T
        return self.ids[both], grown

    def _compute(self, rows: Array, others: Array | None = None) -> Array:
        if self.space.hilbertian:
            stacks = [
                self.features(part) for part in (rows, others) if part is not None
            ]
            return euclidean_distances(*stacks)
        stacks = [self.take(part) for part in (rows, others) if part is not None]
        return check_distances(self.space.pairwise(*stacks), rows)


def check_distances(distances: Array, rows: Array | None = None) -> Array:
    """Refuse what a metric should never return; `rows` numbers the first axis."""
    if distances.size and not (distances.min() >= 0 and distances.max() < np.inf):
        bad = ~np.isfinite(distances) | (distances < 0)
        worst = int(bad.reshape(len(bad), -1).sum(axis=1).argmax())
        raise RowError(
            worst if rows is None else rows[worst],
            "has a NaN, infinite or negative distance to another object. Correct "
            "the object or the metric.",
        )
    return distances


def join(parts: Sequence[tuple[Pool, Array]]) -> tuple[Pool, Array]:
    """Return a pool and the rows in it of all parts, one after another."""
    first = parts[0][0]
    if all(pool is first for pool, _ in parts):
        return first, np.concatenate([rows for _, rows in parts])
    if all(pool.shares_origin(first) for pool, _ in parts):
        ids = np.concatenate([pool.ids[rows] for pool, rows in parts])
        ids, kept, rows = np.unique(ids, return_index=True, return_inverse=True)
        data = np.concatenate([pool.take(rows) for pool, rows in parts])
        return Pool(first.space, data[kept], first.key, ids), rows
    space, stacks = align(parts)
    data = np.concatenate(stacks)
    return Pool(space, data), np.arange(len(data))


def align(parts: Sequence[tuple[Pool, Array]]) -> tuple[MetricSpace, list[Array]]:
    """Return the parts' objects in one form, if they are in one space."""
    first = parts[0][0]
    for pool, _ in parts:
        if not (pool.shares_origin(first) or pool.space == first.space):
            raise ValueError(
                f"The targets are in different spaces, {first.space!r} and "
                f"{pool.space!r}. Build both with one space, function or distance "
                "matrix, or build one target and split it."
            )
    return first.space.align([(pool.space, pool.take(rows)) for pool, rows in parts])


def digest(*items: Any) -> str:
    """Hash arrays and plain values."""
    hasher = hashlib.sha256()
    for item in items:
        if not isinstance(item, np.ndarray):
            hasher.update(pickle.dumps(item))
        elif item.dtype == object:
            hasher.update(pickle.dumps(item.tolist()))
        else:
            hasher.update(f"{item.dtype}{item.shape}".encode())
            hasher.update(np.ascontiguousarray(item).data)
    return hasher.hexdigest()


def _take(stack: Array, rows: Array) -> Array:
    whole = len(rows) == len(stack) and np.array_equal(rows, np.arange(len(stack)))
    return stack if whole else stack[rows]


def _locate(held: Array, wanted: Array) -> Array | None:
    """Return where `wanted` is in the increasing `held`, if all of it is there."""
    where = np.searchsorted(held, wanted)
    found = (where < len(held)).all() and np.array_equal(held[where], wanted)
    return where if found else None

"""Work on large matrices in blocks, within a stated size limit."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from joblib import cpu_count

from .typing import Array

CACHE_ENTRIES = 2**16
"""Entries of a block that should stay in the processor's cache."""

BLAS_ENTRIES = 2**21
"""Entries of a block that goes into a large matrix product."""

_TILE = 256
_LARGEST_SERIAL = 625  # Entries of a matrix that BLAS still does on one thread.
_pool_is_open = threading.Lock()

# glibc reuses freed memory only up to the largest array that the process has freed,
# 32 MB at most. Without this one, which is never touched, a new process maps each
# block's temporaries afresh, and page faults take half of its time.
np.empty(4_000_000)


def max_rows() -> int:
    """Return the most rows for which an n × n matrix is formed."""
    return int(os.environ.get("SKFRECHET_MAX_ROWS", 25_000))


def check_matrix_size(n_rows: int, n_columns: int, remedy: str | None = None) -> None:
    """Refuse a matrix past the size limit, before it is allocated."""
    if n_rows * n_columns > max_rows() ** 2:
        remedy = remedy or (
            "Use fewer rows, or a Hilbertian space such as Wasserstein(p=2), "
            "Euclidean or SPD('log_euclidean'), whose fits need no such matrix"
        )
        raise ValueError(
            f"This job needs a {n_rows:,} x {n_columns:,} matrix "
            f"({8e-9 * n_rows * n_columns:.1f} GB), past the size limit of "
            f"{max_rows():,} x {max_rows():,}. {remedy}. With enough memory, raise the "
            "limit through the environment variable SKFRECHET_MAX_ROWS."
        )


def row_blocks(n_rows: int, width: int, entries: int = CACHE_ENTRIES) -> list[slice]:
    """Split rows of `width` numbers into blocks of about `entries` numbers."""
    step = max(1, entries // max(1, width))
    return [slice(i, min(i + step, n_rows)) for i in range(0, n_rows, step)]


def run_threads(
    work: Callable[..., None], tasks: Sequence[object], entries: int = 0
) -> None:
    """Run `work` on each task, on as many threads as BLAS may use.

    joblib sets OMP_NUM_THREADS in its workers, so the two do not compete. Work on
    matrices of many `entries` is left to the threads of BLAS, for which ours would
    queue. A process has one pool at a time: work that comes meanwhile runs in place.
    """
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    serial = len(tasks) == 1 or limit == "1" or entries > _LARGEST_SERIAL
    if serial or not _pool_is_open.acquire(blocking=False):
        for task in tasks:
            work(task)
        return
    try:
        with ThreadPoolExecutor(int(limit or cpu_count())) as pool:
            list(pool.map(work, tasks))
    finally:
        _pool_is_open.release()


def map_rows(
    function: Callable[..., Any], *stacks: Array, width: int | None = None
) -> Any:
    """Return ``function(*stacks)``, an array or a tuple of them, by blocks on threads.

    The function must treat each row by itself. Its temporaries hold `width` numbers
    for a row; by default, as many as the widest stack does.
    """
    n_rows, entries = len(stacks[0]), max(stack[:1].size for stack in stacks)
    blocks = row_blocks(n_rows, width or entries)
    if len(blocks) <= 1:
        return function(*stacks)
    outs: list[Array] = []
    lock = threading.Lock()

    def fill(block: slice) -> None:
        result = function(*(stack[block] for stack in stacks))
        parts = result if isinstance(result, tuple) else (result,)
        with lock:
            if not outs:
                outs.extend(np.empty((n_rows, *p.shape[1:]), p.dtype) for p in parts)
        for out, part in zip(outs, parts):
            out[block] = part

    run_threads(fill, blocks, entries)
    return outs[0] if len(outs) == 1 else tuple(outs)


def upper_tiles(n_rows: int) -> list[tuple[slice, slice]]:
    """List the square tiles that cover the upper triangle of a matrix."""
    blocks = row_blocks(n_rows, 1, _TILE)
    return [(rows, cols) for i, rows in enumerate(blocks) for cols in blocks[i:]]


def tiled_distances(
    kernel: Callable[[Array, Array | None], Array], a: Array, b: Array | None = None
) -> Array:
    """Fill a distance matrix tile by tile, on threads, each pair once.

    `kernel(a, b)` gives the distances between two small stacks, and
    `kernel(a, None)` those within one.
    """
    other = a if b is None else b
    out = np.empty((len(a), len(other)))

    def fill(tile: tuple[slice, slice]) -> None:
        rows, cols = tile
        within = b is None and rows == cols
        out[rows, cols] = block = kernel(a[rows], None if within else other[cols])
        if b is None and not within:
            out[cols, rows] = block.T

    if b is None:
        run_threads(fill, upper_tiles(len(a)))
    else:
        rows, cols = row_blocks(len(a), 1, _TILE), row_blocks(len(b), 1, _TILE)
        run_threads(fill, [(i, j) for i in rows for j in cols])
    return out


def submatrix(matrix: Array, rows: Array, columns: Array) -> Array:
    """Return ``matrix[rows][:, columns]``; the matrix itself if that is all of it."""
    if 16 * len(columns) < len(matrix):  # Too few to pay for reading whole rows.
        return matrix[np.ix_(rows, columns)]
    everything = np.arange(len(matrix))
    if np.array_equal(columns, everything):
        return matrix if np.array_equal(rows, everything) else matrix[rows]
    out = np.empty((len(rows), len(columns)))
    for block in row_blocks(len(rows), len(matrix)):
        matrix[rows[block]].take(columns, axis=1, out=out[block], mode="clip")
    return out

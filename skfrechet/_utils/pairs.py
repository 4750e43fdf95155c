"""Matrices of a distance that is computed one pair at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from .parallel import PATIENCE, parallel_map
from .typing import Array


def pair_by_pair(
    distance: Callable[[Any, Any], float], a: Array, b: Array | None = None
) -> Array:
    """Return the distances between two stacks, or within one, each pair once.

    The rows go to the workers of the enclosing ``joblib.parallel_config``, if any.
    """
    rows = parallel_map(
        _row, range(len(a)), distance, a, b, progress="Distances", delay=PATIENCE
    )
    return squareform(np.concatenate(rows)) if b is None else np.array(rows)


def _row(
    row: int, distance: Callable[[Any, Any], float], a: Array, b: Array | None
) -> Array:
    others = a[row + 1 :] if b is None else b
    return np.array([distance(a[row], other) for other in others], dtype=float)

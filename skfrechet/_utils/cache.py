"""The bounded, per-process store of distances and other costly arrays."""

from collections.abc import Hashable
from threading import Lock

from .typing import Array

_MAX_BYTES = 2**30
_MAX_ENTRIES = 256
_entries: dict[Hashable, tuple[Array, ...]] = {}
_lock = Lock()


def recall(key: Hashable) -> tuple[Array, ...] | None:
    """Return the arrays stored under `key`, if they are still held."""
    with _lock:
        if key in _entries:
            _entries[key] = _entries.pop(key)
        return _entries.get(key)


def remember(key: Hashable, *arrays: Array) -> tuple[Array, ...]:
    """Store arrays read-only, and forget those that were used longest ago.

    One entry may pass the budget, so that a search on many rows still computes
    its distances once.
    """
    for array in arrays:
        array.flags.writeable = False
    with _lock:
        _entries.pop(key, None)
        _entries[key] = arrays
        sizes = {k: sum(array.nbytes for array in v) for k, v in _entries.items()}
        while (
            sum(sizes.values()) - max(sizes.values()) > _MAX_BYTES
            or len(sizes) > _MAX_ENTRIES
        ):
            oldest = next(iter(sizes))
            del sizes[oldest], _entries[oldest]
    return arrays


def clear_cache() -> None:
    """Free the distances and features that this process has kept for reuse."""
    with _lock:
        _entries.clear()

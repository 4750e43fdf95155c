"""One way to spread work over joblib's workers, or over a Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from operator import call
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from .blocks import row_blocks

PATIENCE = 10.0
"""Seconds after which a job counts as long, and shows its progress unasked."""

_CHUNKS_PER_WORKER = 24  # Each carries the shared data.
_CHUNKS_PER_DASK_THREAD = 100  # Each carries a slice, and cannot be interrupted.

Chunks = Generator[list[Any]]


def parallel_map(
    function: Callable[..., Any],
    items: Sequence[Any],
    *shared: Any,
    n_jobs: int | None = None,
    progress: str | None = None,
    delay: float = 0.0,
) -> list[Any]:
    """Return ``[function(item, *shared) for item in items]``, computed in chunks.

    With `progress`, a bar of that title appears after `delay` seconds. An error or
    an interrupt cancels the chunks that have not started.
    """
    backend = get_active_backend()[0]
    if not hasattr(backend, "client"):
        chunks = _on_joblib(n_jobs, function, items, shared)
    else:
        chunks = _on_dask(backend, function, items, shared)
    results: list[Any] = []
    bar = tqdm(total=len(items), desc=progress, disable=not progress, delay=delay)
    with bar, closing(chunks):
        for chunk in chunks:
            results += chunk
            bar.update(len(chunk))
    return results


def _on_joblib(
    n_jobs: int | None, function: Callable[..., Any], items: Any, shared: Any
) -> Chunks:
    parts = _split(items, _CHUNKS_PER_WORKER * effective_n_jobs(n_jobs))
    return Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(_run_chunk)(function, items[part], *shared) for part in parts
    )


def _on_dask(
    backend: Any, function: Callable[..., Any], items: Any, shared: Any
) -> Chunks:
    """Submit to the client of joblib's Dask backend, with the job as one task.

    The backend's own route sends small or nested data with every task, scatters the
    rest where it dies with its worker, and cancels nothing. The result of a task is
    copied to each worker once, and the scheduler can make it again.
    """
    import cloudpickle
    import dask

    client = backend.client
    parts = _split(items, _CHUNKS_PER_DASK_THREAD * backend.effective_n_jobs(-1))
    packed = cloudpickle.dumps(
        partial(_run_part, get_config(), function, items, shared)
    )
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        job = client.submit(cloudpickle.loads, packed, pure=False)
    del packed
    futures = client.map(call, [job] * len(parts), parts, pure=False)
    try:
        with backend.retrieval_context():  # Frees the thread of a job within a job.
            for future in futures:
                yield future.result()
    finally:
        client.cancel([future for future in futures if not future.done()])
        job.release()


def _split(items: Any, n_chunks: int) -> list[slice]:
    return row_blocks(len(items), 1, len(items) // n_chunks)


def _run_chunk(function: Callable[..., Any], items: Any, *shared: Any) -> list[Any]:
    return [function(item, *shared) for item in items]


def _run_part(
    config: Any, function: Callable[..., Any], items: Any, shared: Any, part: slice
) -> list[Any]:
    with config_context(**config):
        return _run_chunk(function, items[part], *shared)

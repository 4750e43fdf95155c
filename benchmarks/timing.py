"""Cold timings, peak memory, and the rows that the speed benchmarks print."""

import time
import tracemalloc
from typing import NamedTuple

from skfrechet import clear_cache


class Row(NamedTuple):
    """One measured target. `figure` is the ratio or size that `target` bounds."""

    job: str
    ours: str
    baseline: str
    figure: str
    target: str
    met: bool


def measure(job, budget=1.0, repeats=9):
    """Return the best time of `job()` with a cold cache, and its result."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        clear_cache()
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes(job):
    """Return the most memory that `job()` holds at once, with a cold cache."""
    clear_cache()
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        clear_cache()


def seconds(value):
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"


def faster(job, ours, baseline, times):
    """Return a row for: `ours` seconds is `times` faster than `baseline`."""
    ratio = baseline / ours
    figure = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.2g}x"
    target = f"at least {times:,}x faster"
    return Row(job, seconds(ours), seconds(baseline), figure, target, ratio >= times)


def within(job, ours, baseline, times):
    """Return a row for: `ours` seconds is at most `times` the `baseline`."""
    ratio = ours / baseline
    target = f"at most {times}x the time"
    return Row(
        job, seconds(ours), seconds(baseline), f"{ratio:.2g}x", target, ratio <= times
    )


def report(rows):
    """Print rows as they come, and return whether all targets were met."""
    line = "{:<58} {:>9} {:>9} {:>8}  {:<26} {}"
    print(line.format("job", "ours", "baseline", "figure", "target", ""))
    met = True
    for row in rows:
        print(line.format(*row[:-1], "met" if row.met else "MISSED"), flush=True)
        met &= bool(row.met)
    return met

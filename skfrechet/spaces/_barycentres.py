"""Wasserstein barycentres, by averaging transport maps.

One step couples a candidate with every object, and moves each of its particles to
the weighted mean of its destinations. The first step starts from a reference that
all rows of weights share, so it is one matrix product.
"""

import joblib
import numpy as np

from .._utils.cache import recall, remember
from .._utils.typing import Array
from ._measures import Clouds, Histograms, Measure, measures, pad, transport

_REFERENCE_STEPS = 8
_PLANS_PER_ROW = 128  # What a prediction may spend on steps of its own.


def barycentres(form: Clouds | Histograms, data: Array, weights: Array) -> Array:
    """Return a barycentre for each row of `weights`, which may be negative."""
    data, group = np.unique(data, axis=0, return_inverse=True)
    merged = np.zeros((len(data), len(weights)))
    np.add.at(merged, group.ravel(), weights.T)
    objects = measures(form, data)
    key = ("transport maps", joblib.hash((data, getattr(form, "support", None))))
    equal = np.full(len(data), 1 / len(data))
    (maps,) = recall(key) or remember(
        key, _descend(form, form.start(data), objects, equal, _REFERENCE_STEPS)[1]
    )
    means = []
    for shares, particles in zip(merged.T, np.tensordot(merged.T, maps, 1)):
        mean, used = form.gather(particles), np.flatnonzero(np.abs(shares) > 1e-12)
        if len(used) == 1:
            mean = data[used[0]] if mean.ndim == 1 else pad(data[used[0]], len(mean))
        elif (steps := _PLANS_PER_ROW // len(used)) > 1:
            members = [objects[i] for i in used]
            mean = _descend(form, mean, members, shares[used], steps)[0]
        means.append(mean)
    return np.array(means)


def _descend(
    form: Clouds | Histograms,
    candidate: Array,
    objects: list[Measure],
    weights: Array,
    steps: int,
) -> tuple[Array, Array]:
    """Step while the weighted cost falls. Return the best candidate and its maps."""
    lowest = np.inf
    for _ in range(steps):
        (source,) = measures(form, candidate[None])
        maps, costs = [], []
        for target in objects:
            plan, cost = transport(source, target)
            maps.append(form.destinations(plan, target.points))
            costs.append(cost)
        if weights @ costs >= lowest - 1e-6 * (np.abs(weights) @ costs):
            break
        lowest, best = float(weights @ costs), (candidate, np.array(maps))
        candidate = form.gather(np.tensordot(weights, best[1], 1))
    return best

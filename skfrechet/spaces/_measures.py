"""Discrete measures: exact plans, and the two forms in which stacks hold them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .._utils.typing import Array

_MIN_POINTS = 64
_MAX_ASSIGNMENT = 128  # With more points the network simplex is faster.


class Measure(NamedTuple):
    """Points, and their positive masses that sum to 1."""

    points: Array
    masses: Array
    uniform: bool
    centre: Array
    centred: Array


def as_measure(points: Array, masses: Array) -> Measure:
    """Drop the points without mass."""
    points, masses = points[masses > 0], masses[masses > 0]
    centre, uniform = masses @ points, bool(masses.min() == masses.max())
    return Measure(points, masses, uniform, centre, points - centre)


def transport(a: Measure, b: Measure, p: float = 2) -> tuple[Array, float]:
    """Return an optimal plan, and its cost, the p-th power of the distance."""
    if p == 2:  # A shift only adds its squared length, and would slow the search.
        cost, shift = cdist(a.centred, b.centred, "sqeuclidean"), a.centre - b.centre
        extra = shift @ shift
    else:
        cost, extra = cdist(a.points, b.points) ** p, 0.0
    if a.uniform and b.uniform and len(a.masses) == len(b.masses) <= _MAX_ASSIGNMENT:
        plan = np.zeros(cost.shape)
        plan[linear_sum_assignment(cost)] = a.masses[0]
    else:
        # The solver behind ot.emd, whose checks and conversions add a quarter to the
        # time of a small plan and lose the twofold lead over a loop of POT calls.
        from ot.lp.emd_wrap import emd_c

        plan, *_, status = emd_c(a.masses, b.masses, cost / (cost.max() or 1), 2**40, 1)
        if status != 1:
            raise RuntimeError(f"POT found no optimal plan (status {status}).")
    return plan, float(np.vdot(plan, cost) + extra)


class Clouds:
    """Rows of points, each with its mass as a last column."""

    def atoms(self, data: Array) -> tuple[Array, Array]:
        """Return points of shape (n, k, d) and masses of shape (n, k)."""
        return data[:, :, :-1], data[:, :, -1]

    def start(self, data: Array) -> Array:
        """Return points of equal mass that are spread like the pooled clouds."""
        points, masses = self.atoms(data)
        size = data.shape[1] if np.ptp(masses) == 0 else max(data.shape[1], _MIN_POINTS)
        points = points.reshape(masses.size, -1)
        order = np.lexsort(points.T)
        return self.gather(points[order[_spread(masses.ravel()[order], size)]])

    def destinations(self, plan: Array, points: Array) -> Array:
        """Return the mean destination of each point of a plan's source."""
        return len(plan) * plan @ points

    def gather(self, particles: Array) -> Array:
        """Return the cloud of equal masses at `particles`."""
        return np.column_stack([particles, np.full(len(particles), 1 / len(particles))])


class Histograms:
    """Masses on a shared support."""

    def __init__(self, support: Array) -> None:
        self.support, self.tree = support, KDTree(support)
        self.n_particles = min(max(16 * len(support), 1024), 8192)

    def atoms(self, data: Array) -> tuple[Array, Array]:
        """Return points of shape (n, k, d) and masses of shape (n, k)."""
        return np.broadcast_to(self.support, (len(data), *self.support.shape)), data

    def start(self, data: Array) -> Array:
        """Return the mixture of the histograms."""
        return data.mean(axis=0)

    def destinations(self, plan: Array, points: Array) -> Array:
        """Split a plan's source into equal particles, and return where each goes."""
        return points[_spread(plan.ravel(), self.n_particles) % len(points)]

    def gather(self, particles: Array) -> Array:
        """Count each particle at the nearest point of the support."""
        nearest = self.tree.query(particles)[1]
        return np.bincount(nearest, minlength=len(self.support)) / len(particles)


def measures(form: Clouds | Histograms, data: Array) -> list[Measure]:
    """Return the measures of a stack."""
    return [as_measure(*atoms) for atoms in zip(*form.atoms(data))]


def pad(cloud: Array, size: int) -> Array:
    """Add points without mass to a cloud or a stack of clouds."""
    padded = np.zeros((*cloud.shape[:-2], size, cloud.shape[-1]))
    padded[..., : cloud.shape[-2], :] = cloud
    return padded


def _spread(masses: Array, count: int) -> Array:
    """Return the positions in `masses` of `count` evenly spaced quantiles."""
    total = masses.cumsum()
    return total.searchsorted(np.arange(0.5, count) * (total[-1] / count))

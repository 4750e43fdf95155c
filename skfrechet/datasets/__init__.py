"""Real data that ship with the package, and the papers' simulated models."""

from ._flights import load_flight_delays
from ._simulated import (
    make_block_graphs,
    make_cubic_vectors,
    make_normal_mixtures,
    make_poisson_samples,
    make_random_graphs,
    make_shifted_curves,
    make_sine_vectors,
    make_sphere_points,
    make_symmetric_curves,
)

__all__ = [
    "load_flight_delays",
    "make_block_graphs",
    "make_cubic_vectors",
    "make_normal_mixtures",
    "make_poisson_samples",
    "make_random_graphs",
    "make_shifted_curves",
    "make_sine_vectors",
    "make_sphere_points",
    "make_symmetric_curves",
]

"""Metric spaces: what the responses are, and how far apart."""

from ._base import MetricSpace
from ._centrality import GraphCentrality
from ._check import check_space
from ._correlation import Correlation
from ._curves import Curves
from ._custom import CustomMetric
from ._diffusion import GraphDiffusion
from ._euclidean import Euclidean
from ._fourier import Fourier
from ._laplacian import GraphLaplacian
from ._precomputed import Precomputed
from ._simplex import Simplex
from ._spd import SPD
from ._sphere import Sphere
from ._transport import OptimalTransport
from ._wasserstein import Wasserstein

__all__ = [
    "SPD",
    "Correlation",
    "Curves",
    "CustomMetric",
    "Euclidean",
    "Fourier",
    "GraphCentrality",
    "GraphDiffusion",
    "GraphLaplacian",
    "MetricSpace",
    "OptimalTransport",
    "Precomputed",
    "Simplex",
    "Sphere",
    "Wasserstein",
    "check_space",
]

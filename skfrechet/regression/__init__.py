"""Regressors that are a rule for the weights of a Fréchet mean."""

from ._forest import FrechetForest
from ._global import GlobalFrechet
from ._local import LocalFrechet
from ._neighbors import FrechetNeighbors

__all__ = ["FrechetForest", "FrechetNeighbors", "GlobalFrechet", "LocalFrechet"]

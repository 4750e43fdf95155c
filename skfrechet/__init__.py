"""Regression and influence diagnostics for responses in metric spaces."""

from ._utils.cache import clear_cache
from .diagnostics import InfluenceDiagnostics, TrimmedRegressor
from .index import (
    SAOLS,
    FrechetOPG,
    FrechetSAVE,
    FrechetSingleIndex,
    FrechetSIR,
    KernelFOLS,
    SurrogateOLS,
)
from .inference import ConformalFrechet, ScalarReadout
from .model_selection import AutoFrechet, FrechetRidgeSelector
from .regression import FrechetForest, FrechetNeighbors, GlobalFrechet, LocalFrechet
from .target import MetricTarget

__version__ = "0.1.0"

__all__ = [
    "SAOLS",
    "AutoFrechet",
    "ConformalFrechet",
    "FrechetForest",
    "FrechetNeighbors",
    "FrechetOPG",
    "FrechetRidgeSelector",
    "FrechetSAVE",
    "FrechetSIR",
    "FrechetSingleIndex",
    "GlobalFrechet",
    "InfluenceDiagnostics",
    "KernelFOLS",
    "LocalFrechet",
    "MetricTarget",
    "ScalarReadout",
    "SurrogateOLS",
    "TrimmedRegressor",
    "clear_cache",
]

"""Estimators of the directions in X along which the response varies."""

from ._ensemble import KernelFOLS
from ._inverse import FrechetSAVE, FrechetSIR
from ._opg import FrechetOPG
from ._single_index import FrechetSingleIndex
from ._surrogate import SAOLS, SurrogateOLS

__all__ = [
    "SAOLS",
    "FrechetOPG",
    "FrechetSAVE",
    "FrechetSIR",
    "FrechetSingleIndex",
    "KernelFOLS",
    "SurrogateOLS",
]

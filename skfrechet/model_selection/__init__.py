"""Choosing among models and among predictors."""

from ._auto import AutoFrechet
from ._compare import compare_models
from ._ridge import FrechetRidgeSelector

__all__ = ["AutoFrechet", "FrechetRidgeSelector", "compare_models"]

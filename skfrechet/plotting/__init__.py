"""Displays, built as scikit-learn's are. They need matplotlib."""

from ._comparison import ComparisonDisplay
from ._cooks import CooksDistanceDisplay
from ._direction import DirectionDisplay
from ._index import IndexDisplay
from ._target import TargetDisplay

__all__ = [
    "ComparisonDisplay",
    "CooksDistanceDisplay",
    "DirectionDisplay",
    "IndexDisplay",
    "TargetDisplay",
]

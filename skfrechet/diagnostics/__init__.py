"""Which rows steer a fit, and fitting without them."""

from ._influence import InfluenceDiagnostics
from ._trimmed import TrimmedRegressor

__all__ = ["InfluenceDiagnostics", "TrimmedRegressor"]

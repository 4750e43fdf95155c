"""`MetricTarget`, the container for responses that are objects."""

from ._target import MetricTarget

__all__ = ["MetricTarget"]

"""The responses and the groups of rows, in the form that resampling works on."""

from numbers import Real
from typing import Any

import numpy as np

from .._utils.linalg import squared_norms
from .._utils.typing import Array
from ..target import MetricTarget
from ..target._checks import as_target, check_distinct
from ..target._scaling import scaling_scores

_FULL_SCALING_ROWS = 500
_LEADING_SCORES = 32

NEGLIGIBLE = 1e-12
"""A variance that is rounding error, where that of the responses is 1."""


def coordinates(y: MetricTarget) -> Array:
    """Return centred coordinates of total variance 1, or zeros for equal objects.

    They are the positive classical scaling scores: all of them in a Hilbertian
    space, where they reproduce the distances, and wherever they are cheap.
    """
    complete = y.space.hilbertian or len(y) <= _FULL_SCALING_ROWS
    scores = scaling_scores(y, np.ones(len(y)), len(y) if complete else _LEADING_SCORES)
    return scores / (np.sqrt(squared_norms(scores).mean()) or 1)


def read_responses(y: Any) -> MetricTarget:
    """Return `y` as a target, where there is no `X` to check it with."""
    y = as_target(y)
    check_distinct(y)
    return y


def check_share(name: str, value: Any, upper: float = 1) -> None:
    """Refuse a parameter that does not lie strictly between 0 and `upper`."""
    if not (isinstance(value, Real) and 0 < float(value) < upper):
        raise ValueError(f"{name} must lie between 0 and {upper}, got {value!r}.")

"""Tests, intervals and prediction regions."""

from ._anova import AnovaResult, frechet_anova
from ._bootstrap import BootstrapResult, bootstrap_direction
from ._change_point import ChangePointResult, frechet_change_point
from ._conformal import ConformalFrechet
from ._permutation import PermutationTestResult, permutation_test
from ._readout import ScalarReadout

__all__ = [
    "AnovaResult",
    "BootstrapResult",
    "ChangePointResult",
    "ConformalFrechet",
    "PermutationTestResult",
    "ScalarReadout",
    "bootstrap_direction",
    "frechet_anova",
    "frechet_change_point",
    "permutation_test",
]

import numpy as np
import pytest

from skfrechet import SAOLS, ConformalFrechet, GlobalFrechet
from skfrechet.inference import (
    bootstrap_direction,
    frechet_anova,
    frechet_change_point,
    permutation_test,
)
from tests.examples import SPACES


@pytest.mark.parametrize("space", SPACES)
def test_a_step_is_found(space, rng):
    late = np.arange(36) >= 16
    X = np.column_stack([2 * late - 1 + 0.2 * rng.normal(size=36), rng.normal(size=36)])
    y, blocks = SPACES[space](X[:, 0], rng), np.arange(36) // 2
    options = {"n_resamples": 99, "random_state": 0}

    for groups in [None, blocks]:
        assert permutation_test(X, y, columns=0, groups=groups, **options).pvalue < 0.05
        assert frechet_anova(y, late, clusters=groups, **options).pvalue < 0.05
        change = frechet_change_point(y, groups=groups, **options)
        assert change.pvalue < 0.05
        assert change.location == 16

    result = bootstrap_direction(SAOLS(), X, y, n_resamples=19, random_state=0)
    assert result.confidence_interval.low[0] > 0.8

    model = ConformalFrechet(GlobalFrechet(), coverage=0.75, random_state=0).fit(X, y)
    rows = model.calibration_rows_
    errors = y[rows].paired_distances(model.predict(X[rows]))
    assert model.radius_ == pytest.approx(np.sort(errors)[7])

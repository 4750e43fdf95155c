"""Compare resampled statistics with all that are possible."""

import numpy as np
import pytest


def assert_drawn_from(result, exact):
    """The resamples are among the `exact` statistics, in about their proportions."""
    gaps = np.abs(result.null_distribution[:, None] - exact).min(axis=1)
    assert gaps.max() < 1e-9
    share = np.mean(exact >= result.statistic - 1e-9)
    assert result.pvalue == pytest.approx(share, abs=0.03)

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfrechet import SAOLS
from skfrechet.inference import bootstrap_direction
from skfrechet.plotting import DirectionDisplay

NAMES = [r"$\nonsense$", "US$ to CA$", "<b> & _c"]


@pytest.fixture
def data(rng):
    X = rng.normal(size=(80, 3))
    y = 2 * X[:, 0] - X[:, 1] + rng.normal(size=80)
    yield pd.DataFrame(X * [1, 10, 1], columns=NAMES), y
    plt.close("all")


@pytest.mark.parametrize("prefix", ["standardized_", ""])
def test_draws_the_summary(data, prefix):
    options = {"n_resamples": 49, "confidence_level": 0.99, "random_state": 0}
    table = bootstrap_direction(SAOLS(), *data, **options).summary()
    _, ax = plt.subplots()
    display = DirectionDisplay.from_estimator(
        SAOLS(), *data, ax=ax, standardized=bool(prefix), **options
    )
    assert display.ax_ is ax
    assert "99%" in ax.get_xlabel()
    assert_allclose(
        display.points_.get_offsets().T, [table[prefix + "coef"], [0, 1, 2]]
    )
    ends = np.array(display.intervals_.get_segments())[..., 0]
    assert_allclose(ends, table[[prefix + "low", prefix + "high"]])
    hollow = (display.points_.get_facecolors() == 1).all(axis=1)
    assert hollow.tolist() == [False, False, True]


def test_feature_names_stay_text(data):
    result = bootstrap_direction(SAOLS(), *data, n_resamples=9, random_state=0)
    display, svg = DirectionDisplay.from_result(result), io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(svg, format="svg")
    for text in [*NAMES[:2], "&lt;b&gt; &amp; _c"]:
        assert f">{text}</text>" in svg.getvalue()

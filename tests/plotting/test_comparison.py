import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfrechet import SAOLS, AutoFrechet, GlobalFrechet
from skfrechet.datasets import make_cubic_vectors
from skfrechet.plotting import ComparisonDisplay


def names(display):
    return [label.get_text() for label in display.ax_.get_yticklabels()]


def test_scores_errors_and_failures():
    board = pd.DataFrame(
        {"r2": [0.5, -0.1, -900, np.nan], "r2_se": [0.1, 0.05, 400, np.nan]},
        [r"$\oops$ <&", "Fréchet mean", "wild", "broken"],
    )
    display = ComparisonDisplay.from_leaderboard(board)
    display.figure_.canvas.draw()
    assert names(display) == list(board.index)
    assert display.ax_.yaxis_inverted()
    assert_allclose(display.points_.get_offsets(), [[0.5, 0], [-0.1, 1]])
    assert_allclose(display.intervals_.get_segments()[0], [[0.4, 0], [0.6, 0]])
    assert display.ax_.lines[0].get_xdata()[0] == -0.1
    notes = [text.get_text() for text in display.ax_.texts]
    assert notes == ["-900, off the scale", "failed"]
    assert display.ax_.get_xlim()[0] > -1


@pytest.mark.parametrize("metric", ["r2_gap", "msd", "median_distance", "fit_time"])
def test_each_metric_of_a_fitted_search(metric):
    X, y, _ = make_cubic_vectors(40, 2, random_state=0)
    auto = AutoFrechet(candidates=[GlobalFrechet()], cv=2).fit(X, y)
    display = ComparisonDisplay.from_estimator(auto, metric=metric)
    assert_allclose(display.points_.get_offsets()[:, 0], auto.leaderboard_[metric])


def test_from_estimators_and_a_model_with_no_leaderboard():
    X, y, _ = make_cubic_vectors(40, 2, random_state=0)
    models = {"bad": SAOLS(9), "good": GlobalFrechet()}
    display = ComparisonDisplay.from_estimators(models, X, y, cv=2)
    assert names(display) == ["good", "Fréchet mean", "bad"]
    with pytest.raises(TypeError, match="no leaderboard"):
        ComparisonDisplay.from_estimator(GlobalFrechet().fit(X, y))

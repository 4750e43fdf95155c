from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from matplotlib import dates
from matplotlib.text import Text
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError

from skfrechet import GlobalFrechet, InfluenceDiagnostics, TrimmedRegressor
from skfrechet.datasets import load_flight_delays
from skfrechet.plotting import CooksDistanceDisplay


@pytest.fixture
def data(rng):
    X = pd.DataFrame(rng.normal(size=(40, 2)))
    y = X[0].to_numpy() + 0.3 * rng.normal(size=40)
    y[7] += 20
    return X, y


def draw(X, y, **options):
    return CooksDistanceDisplay.from_estimator(InfluenceDiagnostics(), X, y, **options)


def points(display):
    parts = display.scatter_, display.influential_
    drawn = np.vstack([part.get_offsets().data for part in parts])
    return drawn[drawn[:, 0].argsort()]


def test_points_are_those_of_statsmodels(data):
    X, y = data
    expected = sm.OLS(y, sm.add_constant(X.to_numpy())).fit().get_influence()
    drawn = points(draw(X, y, form="leading"))
    assert_allclose(drawn, np.c_[np.arange(40), expected.cooks_distance[0]], atol=1e-9)
    order = expected.hat_matrix_diag.argsort()
    pairs = np.c_[expected.hat_matrix_diag, expected.resid][order]
    assert_allclose(abs(points(draw(X, y, kind="leverage"))), abs(pairs))


def test_the_rows_above_the_line_are_the_flagged_ones():
    diagnostics = InfluenceDiagnostics().fit(*load_flight_delays(return_X_y=True))
    display = CooksDistanceDisplay.from_estimator(diagnostics)
    above = points(display)[:, 1] > display.ax_.lines[0].get_ydata()[0]
    assert (above == diagnostics.influential_).all()
    assert len(display.influential_.get_offsets()) == above.sum()


@pytest.mark.parametrize("kind", ["distance", "leverage"])
def test_names_overlap_nothing_at_any_size(kind):
    display = draw(*load_flight_delays(return_X_y=True), kind=kind, n_labels=25)
    for size in (9, 5), (4, 3):
        display.figure_.set_size_inches(size)
        display.figure_.canvas.draw()
        shown = [text for text in display.labels_ if text.get_visible()]
        boxes = [Text.get_window_extent(text) for text in shown]
        assert len(boxes) >= 5
        assert all(display.ax_.bbox.count_contains(b.corners()) == 4 for b in boxes)
        boxes.append(display.ax_.get_legend().get_window_extent())
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_an_infinite_distance_is_drawn_on_top_and_named_first(data):
    X, y = data
    X[2] = np.arange(40) == 3
    display = draw(X, y)
    name = display.labels_[0]
    assert name.get_text() == "3"
    assert points(display)[:, 1].max() < name.xy[1] < display.ax_.get_ylim()[1]
    assert "Infinite" in [t.get_text() for t in display.ax_.get_legend().get_texts()]


@pytest.mark.parametrize(
    "form",
    [
        lambda days: days,
        lambda days: days.strftime("%Y-%m-%d"),
        lambda days: days.to_period("D"),
        lambda days: days.tz_localize("UTC"),
        lambda days: days.date,
    ],
)
def test_dates_are_placed_by_date(data, form):
    (X, y), days = data, pd.date_range("2020-01-01", periods=40, freq="3D")[::-1]
    display = draw(X.set_axis(form(days)), y)
    assert display.labels_[0].xy[0] == dates.date2num(days[7])
    assert display.labels_[0].get_text() == "2020-04-06"


def test_labels_stay_text(data):
    X, y = data
    names = [rf"$\oops{row}$ <b> &" for row in range(40)]
    display = draw(X.set_axis(names), y)
    display.figure_.canvas.draw()  # As mathematics, it would not parse.
    assert display.labels_[0].get_text() == names[7]
    pairs = pd.MultiIndex.from_product([["a", "b"], range(20)])
    assert draw(X.set_axis(pairs), y).labels_[0].get_text() == "a, 7"


def test_many_rows_are_thinned_but_an_outlier_stays(rng):
    X, y = rng.normal(size=(200_000, 1)), rng.normal(size=200_000)
    X[123], y[123] = 4, 30
    display = draw(X, y)
    assert len(points(display)) < 200_000 / 4
    assert display.labels_[0].xy[0] == 123
    assert 123 in display.influential_.get_offsets()[:, 0]


def test_an_exact_fit_has_no_names(data):
    display = draw(data[0], 2 * data[0][0])
    display.figure_.canvas.draw()
    assert display.labels_ == []


def test_trimmed_regressor_on_given_axes(data):
    _, ax = plt.subplots()
    model = TrimmedRegressor(GlobalFrechet()).fit(*data)
    display = CooksDistanceDisplay.from_estimator(model, ax=ax)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert display.labels_[0].get_text() == "7"


def test_refusals(data):
    with pytest.raises(NotFittedError):
        CooksDistanceDisplay.from_estimator(InfluenceDiagnostics())
    with pytest.raises(TypeError, match="holds no diagnostics"):
        CooksDistanceDisplay.from_estimator(GlobalFrechet(), *data)
    on_text = InfluenceDiagnostics(DummyRegressor()).fit(
        [["a"], ["b"], ["c"]], [1, 2, 4]
    )
    with pytest.raises(ValueError, match="Leverages need numeric X"):
        CooksDistanceDisplay.from_estimator(on_text, kind="leverage")

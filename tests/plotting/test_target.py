import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import norm

from skfrechet import GlobalFrechet, InfluenceDiagnostics, MetricTarget, spaces
from skfrechet.plotting import TargetDisplay
from tests.examples import SPACES

KINDS = {
    "euclidean": "curves",
    "wasserstein_1": "density",
    "transport": "pictures",
    "sphere": "sphere",
    "simplex_aitchison": "ternary",
    "spd_cholesky": "pictures",
    "diffusion_max": "pictures",
    "fourier": "curves",
    "custom_function": "scaling",
    "precomputed": "scaling",
}
TEXT = r"_$\oops$<&"


def offsets(display, which=0):
    return display.ax_.collections[which].get_offsets().data


@pytest.mark.parametrize(("space", "kind"), KINDS.items())
def test_each_kind_is_drawn_alone_and_beside_its_fit(space, kind, rng):
    X = pd.DataFrame({TEXT: np.linspace(-1, 1, 8)}, [f"{TEXT}{k}" for k in range(8)])
    y = SPACES[space](X[TEXT], rng)
    alone = TargetDisplay.from_target(y, color=X[TEXT], max_rows=2)
    model = GlobalFrechet().fit(X, y)
    beside = TargetDisplay.from_estimator(model, X, y, rows=f"{TEXT}5")
    assert alone.kind_ == beside.kind_ == kind
    assert (len(alone.rows_), list(beside.rows_)) == (2, [5])
    for display in alone, beside:
        display.figure_.draw_without_rendering()  # TEXT would not parse as mathematics.


def test_densities_are_those_of_the_distributions():
    levels = (np.arange(400) + 0.5) / 400
    y = MetricTarget.from_quantiles([norm.ppf(levels, mean) for mean in (0, 3)])
    lines = TargetDisplay.from_target(y).ax_.collections[0].get_segments()
    for mean, line in zip((0, 3), lines):
        assert_allclose(line[:, 1], norm.pdf(line[:, 0], mean), atol=0.01)


def test_numbers_lie_on_their_distribution_function():
    drawn = offsets(TargetDisplay.from_target([5, 1, 7, 5]))
    assert_allclose(drawn, [[5, 0.75], [1, 0.25], [7, 1], [5, 0.75]])


def test_curves_keep_their_times():
    y = MetricTarget([[1, 2, 4]], spaces.Curves(grid=[0, 1, 5]))
    lines = TargetDisplay.from_target(y).ax_.collections[0].get_segments()
    assert_allclose(lines, [[[0, 1], [1, 2], [5, 4]]])


def test_scaling_reproduces_a_plane_and_places_the_fit_in_it(rng):
    plane = rng.normal(size=(12, 2))
    display = TargetDisplay.from_target(MetricTarget.from_distances(pdist(plane)))
    assert_allclose(pdist(offsets(display)), pdist(plane))
    fits = rng.normal(size=(12, 2))
    display = TargetDisplay.from_predictions(plane, fits, rows=[3, 1], kind="scaling")
    drawn = np.vstack([offsets(display), offsets(display, 2)])
    assert_allclose(pdist(drawn), pdist(np.vstack([plane, fits[[3, 1]]])))


def test_the_sphere_is_seen_from_the_centre_and_hides_nothing():
    points = [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
    y = MetricTarget([*points, [-1, 0, 0]], spaces.Sphere())
    drawn = offsets(TargetDisplay.from_target(y))
    assert_allclose(drawn[:6], np.sqrt(2) * np.array(points)[:, 1:], atol=1e-7)
    assert np.hypot(*drawn[6]) == pytest.approx(2)


def test_pure_compositions_are_at_their_named_corners():
    y = MetricTarget([{"a": 1}, {"b": 1}, {"c": 1}], spaces.Simplex())
    display = TargetDisplay.from_target(y)
    assert_allclose(pdist(offsets(display)), 1)
    for corner, text, name in zip(offsets(display), display.ax_.texts, "abc"):
        assert text.get_text() == name
        assert np.hypot(*(corner - text.get_position())) < 0.1


def test_histograms_on_a_grid_are_images_on_one_scale(rng):
    images = rng.dirichlet(np.ones(6), 2).reshape(2, 2, 3)
    space = spaces.OptimalTransport(support=np.indices((2, 3)).reshape(2, -1).T)
    _, (ax, other) = plt.subplots(1, 2)
    display = TargetDisplay.from_target(MetricTarget(images, space), ax=ax)
    for panel, image in zip(display.axes_.flat, images):
        assert_allclose(panel.images[0].get_array(), image)
        assert panel.images[0].get_clim() == pytest.approx((0, images.max()))
        assert panel.get_position().x1 < other.get_position().x0


def test_an_influential_row_survives_sampling_and_lies_on_top(rng):
    X = rng.normal(size=(5000, 1))
    y = X + rng.normal(size=(5000, 4))
    X[42], y[42] = 3, -30
    diagnostics = InfluenceDiagnostics(threshold=0.05).fit(X, y)
    display = TargetDisplay.from_target(y, color=diagnostics)
    colors = display.ax_.collections[0].get_colors()
    assert (len(display.rows_), display.rows_[-1]) == (150, 42)
    assert [to_hex(color) for color in colors[-2:]] == ["#a0a0a0", "#d55e00"]
    assert TargetDisplay.from_predictions(y, 0 * y, rows=diagnostics).rows_[0] == 42
    assert TargetDisplay.from_predictions(y, 0 * y).rows_[0] == 42


def test_categories_get_a_literal_legend_and_shapes(rng):
    color = pd.Series([TEXT, "b", None, "b"], name=TEXT)
    display = TargetDisplay.from_target(rng.normal(size=(4, 2)), color=color)
    display.figure_.draw_without_rendering()
    assert [t.get_text() for t in display.ax_.get_legend().get_texts()] == [TEXT, "b"]
    assert [len(dots.get_offsets()) for dots in display.ax_.collections] == [2, 2]


def test_refusals(rng):
    y = MetricTarget.from_samples(rng.normal(size=(8, 5)), labels=list("abcdefgh"))
    for options, message in [
        ({"kind": "sphere"}, "kind must be one of"),
        ({"color": [1, 2]}, "2 rows in color"),
        ({"color": "red"}, "one value per row"),
        ({"color": y.labels}, "8 categories"),
        ({"color": pd.Series(range(8), y.labels[::-1])}, "disagree"),
    ]:
        with pytest.raises(ValueError, match=message):
            TargetDisplay.from_target(y, **options)
    with pytest.raises(ValueError, match="'z' has no object"):
        TargetDisplay.from_predictions(y, y, rows=["z"])
    with pytest.raises(ValueError, match="1 to 6 rows"):
        TargetDisplay.from_predictions(y, y, rows=y.labels)

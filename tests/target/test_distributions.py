import numpy as np
import ot
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from skfrechet import GlobalFrechet, MetricTarget
from skfrechet.datasets import load_flight_delays

CLEAN = np.array([[1.0, 2, 2, 5], [0, 3, 4, 4], [7, 7, 8, 9]])
NAMES = ["a", "b", "c"]


def pot_distances(first, second, p):
    return np.array(
        [[ot.wasserstein_1d(a, b, p=p) for b in second] for a in first]
    ) ** (1 / p)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


PADDED = np.insert(CLEAN, [0, 2], np.nan, axis=1)
FORMS = {
    "lists": CLEAN.tolist(),
    "tuples": tuple(map(tuple, CLEAN)),
    "generator": lambda: (row for row in CLEAN),
    "integers": CLEAN.astype(np.uint8),
    "float32": CLEAN.astype(np.float32),
    "fortran": np.asfortranarray(CLEAN),
    "read-only": read_only(CLEAN[:, ::-1]),
    "padded": PADDED,
    "masked": np.ma.masked_equal(np.nan_to_num(PADDED, nan=-1), -1),
    "none": [[None, *row] for row in CLEAN],
    "pandas": pd.DataFrame(CLEAN),
    "nullable": pd.DataFrame(PADDED).astype("Int64"),
    "series of lists": pd.Series(CLEAN.tolist()),
    "polars": pl.DataFrame(CLEAN, orient="row"),
    "polars lists": pl.Series(CLEAN.tolist()),
    "dict": dict(zip(NAMES, CLEAN)),
    "repeated": [np.tile(row, k + 1) for k, row in enumerate(CLEAN)],
}


@pytest.mark.parametrize("form", FORMS)
def test_samples_in_any_form(form):
    samples = FORMS[form]() if callable(FORMS[form]) else FORMS[form]
    y = MetricTarget.from_samples(samples, p=1)
    assert_allclose(y.distances(), pot_distances(CLEAN, CLEAN, 1), atol=1e-12)


def test_input_is_neither_changed_nor_shared():
    samples = CLEAN[:, ::-1].copy()
    y = MetricTarget.from_samples(samples)
    assert_array_equal(samples, CLEAN[:, ::-1])
    samples[:] = 0
    assert_array_equal(y.data, CLEAN)
    with pytest.raises(ValueError, match="read-only"):
        y.data[0] = 0


@pytest.mark.parametrize("p", [1, 2, 3])
def test_few_jumps_are_exact(p, rng):
    samples = [rng.normal(size=size) for size in (1, 1, 2, 7, 30, 31)]
    y = MetricTarget.from_samples(samples, p=p)
    assert_allclose(y.distances(), pot_distances(samples, samples, p), atol=1e-11)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("kind", ["normal", "heavy", "flights"])
def test_unequal_samples_are_within_half_a_percent(kind, p, rng):
    draw = rng.standard_normal if kind == "normal" else rng.standard_cauchy
    samples = [draw(size) for size in rng.integers(5, 900, 60)]
    if kind == "flights":
        samples = list(load_flight_delays().samples)
    rows = samples[::12] if kind == "flights" else samples[:10]
    exact = pot_distances(rows, samples[::2], p)
    y = MetricTarget.from_samples(samples, p=p)
    together = (y[::12] if kind == "flights" else y[:10]).distances(y[::2])
    apart = MetricTarget.from_samples(rows, p=p).distances(y[::2])
    assert np.abs(together - exact).max() < 0.005 * np.median(exact)
    assert np.abs(apart - exact)[exact > 0].max() < 0.005 * np.median(exact)


def test_weights_follow_their_values():
    samples = {"a": [5, np.nan, 2, 1], "b": [4, 0, 3, 99], "c": [9, 8, 7]}
    weights = {"c": [1, 1, 2], "b": [2, 1, 1, 0], "a": [0.5, np.nan, 1, 0.5]}
    y = MetricTarget.from_samples(samples, weights=weights)
    assert_allclose(y.distances(), pot_distances(CLEAN, CLEAN, 2))


def test_given_levels_use_the_trapezoid_rule():
    levels = [0, 0.1, 0.7, 1]
    y = MetricTarget.from_quantiles(CLEAN, levels=levels)
    assert_allclose(
        y.distances()[0] ** 2, np.trapezoid((CLEAN - CLEAN[0]) ** 2, levels)
    )
    assert_allclose(y.quantile(levels), CLEAN)
    assert y.to_frame().columns.tolist() == levels


def test_a_shift_is_its_own_distance_on_inner_levels():
    y = MetricTarget.from_quantiles([[0, 1, 2], [3, 4, 5]], levels=[0.25, 0.5, 0.75])
    assert y.distances()[0, 1] == pytest.approx(3)


def test_rounding_is_mended():
    y = MetricTarget.from_quantiles([[0, 1, 1 - 1e-7, 2 + 1e-7]], support=(0, 2))
    assert_array_equal(y.data, [[0, 1, 1, 2]])
    dented = MetricTarget.from_densities([[-1e-9, 1, 0]], [0, 1, 2])
    assert dented.quantile(0.5) == pytest.approx(1, abs=1e-4)


def test_histograms_equal_scipy():
    counts, edges = np.array([[1, 0, 3, 0], [2, 2, 1, 5]]), np.array([0, 1, 2, 4, 8])
    y = MetricTarget.from_histograms(counts, edges)
    exact = [stats.rv_histogram((row, edges), density=False) for row in counts]
    levels, points = (np.arange(20_000) + 0.5) / 20_000, [-1, 0.5, 1.5, 3, 6, 9]
    quantiles = np.array([law.ppf(levels) for law in exact])
    assert_allclose(y.quantile(levels), quantiles, atol=0.02)
    assert_allclose(y.cdf(points), [law.cdf(points) for law in exact], atol=1e-6)
    assert_allclose(y.density(points), [law.pdf(points) for law in exact], atol=1e-6)
    expected = np.sqrt(np.mean(np.diff(quantiles, axis=0) ** 2))
    assert y.distances()[0, 1] == pytest.approx(expected, rel=1e-4)


def test_densities_give_the_distance_of_normals():
    grid = np.linspace(-12, 15, 400)
    y = MetricTarget.from_densities(
        [7 * stats.norm.pdf(grid), stats.norm.pdf(grid, 3, 2)], grid
    )
    assert y.distances()[0, 1] == pytest.approx(np.hypot(3, 1), rel=1e-3)
    assert_allclose(y.density([0, 1])[0], stats.norm.pdf([0, 1]), rtol=0.03)


def test_samples_read_back_as_numpy_and_scipy(rng):
    samples = rng.normal(size=(3, 40))
    y, levels, points = (
        MetricTarget.from_samples(samples),
        [0, 0.1, 0.5, 0.52, 1],
        [-9, 0, 1],
    )
    assert_array_equal(
        y.quantile(levels),
        np.quantile(samples, levels, axis=1, method="inverted_cdf").T,
    )
    assert_allclose(y.cdf(points), (samples[:, :, None] <= points).mean(axis=1))
    kernels = stats.norm.pdf(samples[:, :, None], points, 0.3)
    assert_allclose(y.density(points, bandwidth=0.3), kernels.mean(axis=1), atol=1e-15)


def test_density_of_a_prediction_keeps_its_mass_in_the_support(rng):
    y = MetricTarget.from_samples(rng.exponential(size=(9, 50)), support=(0, None))
    predicted = GlobalFrechet().fit(rng.normal(size=(9, 1)), y).predict([[0], [1]])
    grid = np.linspace(0, 20, 2000)
    assert_allclose(np.trapezoid(predicted.density(grid), grid), 1, atol=1e-3)
    assert not predicted.density(-0.1).any()


@pytest.mark.parametrize("library", [pd, pl])
def test_long_table(library, rng):
    order = rng.permutation(12)
    table = library.DataFrame(
        {"who": np.repeat(NAMES, 4)[order], "x": CLEAN.ravel()[order]}
    )
    y = MetricTarget.from_frame(table, by="who", value="x", index=["c", "a"])
    assert_array_equal(y.data, CLEAN[[2, 0]])
    assert y.labels.tolist() == ["c", "a"]
    assert y.labels.name == "who"
    with pytest.raises(ValueError, match="Row 'z' has no object"):
        MetricTarget.from_frame(table, by="who", value="x", index=["z"])
    with pytest.raises(ValueError, match="no column 'y'"):
        MetricTarget.from_frame(table, by="who", value="y")


def test_long_table_by_two_columns():
    table = pd.DataFrame({"a": [2, 1, 1, 2], "b": list("xyyx"), "x": [4, 1, 0, 3]})
    y = MetricTarget.from_frame(table, by=["a", "b"], value="x")
    assert_array_equal(y.select([(2, "x"), (1, "y")]).data, [[3, 4], [0, 1]])


@pytest.mark.parametrize(
    ("constructor", "bad", "options", "message"),
    [
        ("samples", [], {}, "is empty"),
        ("samples", [np.nan], {}, "is empty"),
        ("samples", [1, np.inf], {}, "infinite"),
        ("samples", ["x", 1], {}, "not an array of numbers"),
        ("samples", [[1, 2], [3, 4]], {}, "OptimalTransport"),
        ("samples", [-1, 2, 3], {"support": (0, None)}, "outside support"),
        ("samples", [1, 2], {"weights": [[1, 1], [1, -1]]}, "negative"),
        ("samples", [1, 2], {"weights": [[1, 1], [1]]}, "2 readings but 1 weights"),
        ("quantiles", [2, 1], {}, "decreasing"),
        ("quantiles", [1, np.nan], {}, "NaN"),
        ("quantiles", [1, 9], {"support": (0, 5)}, "outside support"),
        ("histograms", [1, -1], {"edges": [0, 1, 2]}, "negative"),
        ("histograms", [0, 0], {"edges": [0, 1, 2]}, "no mass"),
        (
            "histograms",
            [1, 1],
            {"edges": [[0, 1, 2], [0, 1, np.inf]]},
            "Close an open bin",
        ),
        ("histograms", [1, 1, 1], {"edges": [0, 1, 2]}, "needs 4 points"),
        ("densities", [1, np.nan], {"grid": [0, 1]}, "NaN"),
    ],
)
def test_bad_rows_are_named(constructor, bad, options, message):
    with pytest.raises(ValueError, match=f"Row 'bad' .*{message}"):
        getattr(MetricTarget, f"from_{constructor}")(
            {"good": [1, 2], "bad": bad}, **options
        )


def test_grouped_readings_and_their_table_of_quantiles():
    groups = pd.Series(CLEAN.ravel()).groupby(np.repeat(NAMES, 4))
    assert_array_equal(MetricTarget.from_samples(groups).select("b").data, CLEAN[[1]])
    table = groups.quantile([0.01, 0.5, 0.6]).unstack()
    assert_allclose(MetricTarget.from_quantiles(table).quantile(0.6), table[0.6])

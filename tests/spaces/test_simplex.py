import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gmean

from skfrechet import MetricTarget
from skfrechet.spaces import Simplex, check_space
from tests.examples import SIMPLEX_METRICS

DEFINITIONS = {
    "fisher_rao": lambda a, b: 2 * np.arccos(np.minimum(np.sqrt(a * b).sum(-1), 1)),
    "hellinger": lambda a, b: np.sqrt(np.abs(1 - np.sqrt(a * b).sum(-1))),
    "aitchison": lambda a, b: np.log(a / b).std(-1) * np.sqrt(a.shape[-1]),
}


@pytest.mark.parametrize("metric", SIMPLEX_METRICS)
def test_distances_equal_their_definitions(rng, metric):
    a, b = rng.dirichlet(np.ones(5), (2, 4))
    found = MetricTarget(a, Simplex(metric)).distances(MetricTarget(b, Simplex(metric)))
    assert_allclose(found, DEFINITIONS[metric](a[:, None], b))


@pytest.mark.parametrize("metric", SIMPLEX_METRICS)
def test_shares_percentages_and_counts_are_the_same(metric):
    y = MetricTarget([[0.2, 0.3, 0.5], [20, 30, 50], [4, 6, 10]], Simplex(metric))
    assert_allclose(y.data, [[0.2, 0.3, 0.5]] * 3)


def test_aitchison_mean_is_geometric(rng):
    shares, weights = rng.dirichlet(np.ones(4), 3), [1, 2, 5]
    expected = gmean(shares, weights=np.array(weights)[:, None])
    mean = MetricTarget(shares, Simplex("aitchison")).frechet_mean(weights)
    assert_allclose(mean, expected / expected.sum())


@pytest.mark.parametrize(("share", "angle"), [(0.25, 0.7), (2, 1.4), (5, np.pi / 2)])
def test_fisher_rao_follows_the_arc_until_the_boundary(share, angle):
    y = MetricTarget([[np.cos(t) ** 2, np.sin(t) ** 2] for t in (0.6, 1)], Simplex())
    expected = [np.cos(angle) ** 2, np.sin(angle) ** 2]
    assert_allclose(y.frechet_mean([1 - share, share]), expected, atol=1e-10)


@pytest.mark.parametrize("metric", ["fisher_rao", "hellinger"])
def test_means_and_gradients_on_the_boundary(rng, metric):
    space = Simplex(metric)
    shares = space.validate(rng.multinomial(4, [0.2, 0.3, 0.5], 8))
    check_space(space, shares)
    weights = 1 / 8 + rng.standard_normal((30, 8)) * np.geomspace(0.1, 30, 30)[:, None]
    weights += (1 - weights.sum(axis=1, keepdims=True)) / 8
    means = space.mean(shares, weights)
    assert (means == 0).any()

    grid = np.array([(i, j, 90 - i - j) for i in range(91) for j in range(91 - i)]) / 90
    lowest = (weights @ DEFINITIONS[metric](shares[:, None], grid) ** 2).min(axis=1)
    costs = (weights * DEFINITIONS[metric](means[:, None], shares) ** 2).sum(axis=1)
    assert (costs <= lowest + 1e-10).all()

    targets, shift = grid[::100][:30], 1e-6 * rng.standard_normal(weights.shape)
    gradient = space.mean_loss(shares, weights, targets)[1]
    ahead, behind = (
        space.mean_loss(shares, weights + step, targets)[0] for step in (shift, -shift)
    )
    assert_allclose((gradient * shift).sum(axis=1), (ahead - behind) / 2, atol=1e-11)


@pytest.mark.parametrize(
    ("metric", "bad", "cause"),
    [
        ("aitchison", [1, 0, 2], "zero part.*small count.*'hellinger'"),
        ("hellinger", [0, 0, 0], "all zeros"),
        ("fisher_rao", [1, -1, 2], "negative part"),
    ],
)
def test_bad_row_is_refused_by_label(metric, bad, cause):
    with pytest.raises(ValueError, match=f"'b'.* {cause}"):
        MetricTarget({"a": [1, 1, 1], "b": bad}, Simplex(metric))


def test_remainder_that_rounding_made_negative_is_zero():
    assert MetricTarget([[0.9, 0.1, 1 - 0.9 - 0.1]], Simplex())[0][2] == 0

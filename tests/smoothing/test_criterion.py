from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfrechet.smoothing._criterion import Response, binned_fit, exact_fit
from skfrechet.smoothing._local_linear import Window
from tests.oracles import local_linear_weights


@pytest.mark.parametrize("method", [exact_fit, partial(binned_fit, resolution=4)])
@pytest.mark.parametrize(
    "window",
    [
        Window(0.4, "gaussian"),
        Window(0.9, "epanechnikov"),
        Window(0.3, "gaussian", True, 0.8),
    ],
)
def test_gradient_equals_finite_differences(method, window, rng):
    sites, mass, moves = (
        rng.normal(size=(40, 1)),
        rng.uniform(1, 3, 40),
        rng.normal(size=(3, 40)),
    )
    response = Response.squared_error(np.sin(sites) + rng.normal(size=(40, 2)))

    def loss(move):
        return method(sites + move[:, None], mass, window, response).loss

    expected = [(loss(1e-6 * move) - loss(-1e-6 * move)) / 2e-6 for move in moves]
    gradient = method(sites, mass, window, response, gradient=True).gradient
    assert_allclose(moves @ gradient, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("method", "tolerance"),
    [(exact_fit, 1e-9), (partial(binned_fit, resolution=32), 1e-3)],
)
def test_loss_and_trace_equal_their_definitions(method, tolerance, rng):
    sites = rng.normal(size=(300, 1))
    values = np.cos(2 * sites) + 0.3 * rng.normal(size=(300, 2))
    smoother = np.array([local_linear_weights(sites, x, 0.3) for x in sites])
    fit = method(
        sites, np.ones(300), Window(0.3, "gaussian"), Response.squared_error(values)
    )
    assert fit.loss == pytest.approx(
        np.sum((values - smoother @ values) ** 2) / 300, rel=tolerance
    )
    assert fit.trace == pytest.approx(np.trace(smoother), rel=10 * tolerance)

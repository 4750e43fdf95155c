import numpy as np
import pytest
from numpy.testing import assert_allclose

from skfrechet._utils.linalg import leading_eigenpairs

SIZE = 400
SPECTRA = {
    "decaying": 0.8 ** np.arange(SIZE) * (-1) ** np.arange(SIZE),
    "flat": np.linspace(1, 0.5, SIZE),
    "rank 2": np.r_[3, 1, np.zeros(SIZE - 2)],
    "tied": np.r_[np.full(20, 2.0), np.ones(SIZE - 20)],
    "zero": np.zeros(SIZE),
}


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("count", [1, 10, 24])
def test_leading_eigenpairs_of_a_known_spectrum(name, count, rng):
    axes = np.linalg.qr(rng.normal(size=(SIZE, SIZE)))[0]
    matrix = axes * SPECTRA[name] @ axes.T
    values, vectors = leading_eigenpairs(matrix, count)
    assert_allclose(values, np.sort(SPECTRA[name])[::-1][:count], atol=1e-10)
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-9)
    assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-12)

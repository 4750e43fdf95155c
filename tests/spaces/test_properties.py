"""The properties that every space promises, on random objects."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skfrechet import spaces
from skfrechet.spaces import MetricSpace, check_space
from tests.examples import SPACES

APPROXIMATE_MEANS = {"laplacian_root", "transport"}


@pytest.mark.parametrize("name", SPACES)
@settings(max_examples=5)
@given(
    u=st.lists(st.floats(-2, 2), min_size=1, max_size=6),
    seed=st.integers(0, 2**32 - 1),
)
def test_space_keeps_its_promises(name, u, seed):
    rng = np.random.default_rng(seed)
    y = SPACES[name](np.array([*u, -1, 1]), rng)
    exact = name not in APPROXIMATE_MEANS
    check_space(y.space, y.data, exact_mean=exact, random_state=rng)


def test_every_public_space_has_an_example(rng):
    public = {getattr(spaces, name) for name in spaces.__all__}
    covered = {type(example(np.arange(3.0), rng).space) for example in SPACES.values()}
    assert covered == public - {MetricSpace, check_space}

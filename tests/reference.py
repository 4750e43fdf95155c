"""Reference numbers from other implementations. Each file names its source."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_allclose


def load_reference(name):
    """Return the file's inputs as attributes, with `expected` and `check`."""
    content = json.loads((Path(__file__).parent / "data" / f"{name}.json").read_text())
    expected = {key: np.array(value) for key, value in content["expected"].items()}

    def check(key, actual):
        atol = content["tolerance"]["atol"][key]
        assert_allclose(actual, expected[key], rtol=0, atol=atol)

    inputs = {
        key: np.array(value) if isinstance(value, list) else value
        for key, value in content["inputs"].items()
    }
    return SimpleNamespace(**inputs, expected=expected, check=check)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skfrechet import MetricTarget
from skfrechet.spaces import SPD, Correlation, Simplex


@pytest.fixture
def tables(rng):
    return [pd.DataFrame(x, columns=list("abc")) for x in rng.normal(size=(3, 9, 3))]


def test_counts_are_matched_by_name():
    counts = [pd.Series(list(word)).value_counts() for word in ("aaab", "bbca")]
    y = MetricTarget([*counts, {"c": 1}], Simplex())
    expected = {"a": [0.75, 0.25, 0], "b": [0.25, 0.5, 0], "c": [0, 0.25, 1]}
    assert y.to_frame().to_dict("list") == expected
    assert_allclose(MetricTarget([{"b": 1}], y.space).data, [[0, 1, 0]])


@pytest.mark.parametrize("space", [SPD("cholesky"), Correlation()], ids=repr)
def test_matrices_are_matched_by_name(tables, space):
    clean = [table.corr() for table in tables]
    mixed = [clean[0], clean[1].iloc[::-1], tables[2][["c", "a", "b"]].corr()]
    y = MetricTarget(mixed, space)
    assert_allclose(y.data, clean)
    assert_allclose(y.to_frame()["a,c"], [matrix.a.c for matrix in clean])
    reversed_ = MetricTarget([matrix.iloc[::-1, ::-1] for matrix in clean], space)
    assert_allclose(y.paired_distances(reversed_), 0, atol=1e-14)
    assert_allclose(np.concatenate([y, reversed_]).data, clean * 2)
    assert MetricTarget(y.data, y.space).space.names == ("a", "b", "c")


def test_other_names_are_refused(tables):
    with pytest.raises(ValueError, match=r"Row 1 lacks the variable 'c'"):
        MetricTarget([tables[0].cov(), tables[1][["a", "b"]].cov()], SPD())
    with pytest.raises(ValueError, match="Row 0 repeats a name"):
        MetricTarget([pd.Series([1, 2], index=["a", "a"])], Simplex())
    y, other = (MetricTarget([{"a": 1, name: 1}], Simplex()) for name in "bc")
    with pytest.raises(ValueError, match="different entries"):
        y.distances(other)

"""The cost of 999 permutations at n = 1,000, in fits.

The first row counts fits of GlobalFrechet, the model that the test is about and the
cheapest in the library. Under W1 that fit needs no distances, while the test needs
all of them, so the second row counts fits of SAOLS, which needs them too.
"""

from functools import partial

from skfrechet import SAOLS, GlobalFrechet, MetricTarget
from skfrechet.inference import permutation_test

from . import workloads
from .timing import measure, report, within


def compare(name, estimator, X, values, build):
    time, result = measure(lambda: permutation_test(X, build(values), random_state=0))
    assert result.pvalue == 1 / 1000
    assert 0.9 < result.null_distribution.mean() < 1.1
    fit, _ = measure(lambda: estimator.fit(X, build(values)))
    job = f"999 permutations, {name}, against one {type(estimator).__name__} fit"
    return within(job, time, fit, 30)


def rows():
    X, values = workloads.quantiles()
    yield compare("B", GlobalFrechet(), X, values, MetricTarget.from_quantiles)
    X, values = workloads.samples(1000)
    yield compare("A", SAOLS(), X, values, partial(MetricTarget.from_samples, p=1))


if __name__ == "__main__":
    report(rows())

"""The forest, beside scikit-learn's on the raw quantiles."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from skfrechet import FrechetForest, MetricTarget

from .timing import faster, measure, report
from .workloads import quantiles


def rows():
    """Time both forests with their defaults, and with leaves of one size."""
    X, values = quantiles()
    X_new, values_new = quantiles(seed=1)

    def ours(**options):
        forest = FrechetForest(random_state=0, **options)
        forest.fit(X, MetricTarget.from_quantiles(values)).predict(X)
        return lambda X: forest.predict(X).data

    def theirs(**options):
        forest = RandomForestRegressor(random_state=0, **options)
        forest.fit(X, values).predict(X)
        return forest.predict

    for label, options in [("defaults", {}), ("leaves of 5", {"min_samples_leaf": 5})]:
        (time, predict), (baseline, peer) = (
            measure(lambda job=job, options=options: job(**options))
            for job in (ours, theirs)
        )
        errors = [np.mean((f(X_new) - values_new) ** 2) for f in (predict, peer)]
        assert errors[0] <= 1.05 * errors[1], errors
        yield faster(f"FrechetForest, B, 100 trees, {label}", time, baseline, 2)


if __name__ == "__main__":
    report(rows())

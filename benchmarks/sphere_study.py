"""Reproduce the sphere study of the paper on Fréchet single index models.

`se` is the squared angle of the direction, and `msee` the mean squared distance of
the fit from the true mean: `fsi` for the single index model and `local` for the
multivariate local one. Each is given at the default bandwidth and, as in the paper,
at the bandwidth of a grid that gave the least mean in hindsight.
"""

import itertools

import numpy as np
import pandas as pd

from skfrechet import FrechetSingleIndex, LocalFrechet
from skfrechet.datasets import make_sphere_points
from skfrechet.metrics import mean_squared_distance, squared_angle_error

from .study import run_study

KEYS = ["noise", "p", "n"]
GRID = [0.5, 1.0, 2.0, 4.0]  # In standard deviations of the index or of a predictor.


def draw(noise, p, n, seed):
    options = {"direction": np.ones(p), "random_state": seed}
    X, y, direction = make_sphere_points(n, p, noise_variance=noise, **options)
    truth = make_sphere_points(n, p, noise_variance=0, **options)[1]
    result = dict(zip(KEYS, (noise, p, n)))
    for bandwidth in ["auto", *GRID]:
        index = FrechetSingleIndex(bandwidth=bandwidth).fit(X, y)
        absolute = bandwidth if bandwidth == "auto" else bandwidth / np.sqrt(3 * p)
        local = LocalFrechet(bandwidth=absolute).fit(X, y)
        result[f"se:{bandwidth}"] = squared_angle_error(index.coef_, direction)
        for name, model in {"fsi": index, "local": local}.items():
            result[f"msee_{name}:{bandwidth}"] = mean_squared_distance(
                truth, model.predict(X)
            )
    return result


if __name__ == "__main__":
    settings = list(itertools.product([0.4, 0.8], [2, 5, 10], [50, 100, 200]))
    means = (
        run_study("sphere", __doc__.splitlines()[0], draw, settings, 200)
        .groupby(KEYS)
        .mean()
    )
    table = {}
    for figure in "se", "msee_fsi", "msee_local":
        table["default", figure] = means[f"{figure}:auto"]
        table["hindsight", figure] = means[[f"{figure}:{h}" for h in GRID]].min(axis=1)
    print(
        pd.DataFrame(table)[["default", "hindsight"]].round(3).to_string(sparsify=False)
    )

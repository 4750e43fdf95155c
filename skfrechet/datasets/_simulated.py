"""The simulated models of the two papers."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state

from .._utils.typing import Array
from .._utils.validation import check_positive, to_floats
from ..spaces import Euclidean, Fourier, GraphCentrality, MetricSpace, Sphere
from ..target import MetricTarget

Simulated = tuple[Array, MetricTarget, Array]

_SAMPLE_SIZE = 100
_TIME_POINTS = 30


def make_sine_vectors(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model I: the vector ``(cos u, cos 2u)`` plus noise, a symmetric link.

    In models I to VIII, from the paper on the metric Cook's distance, `X` is
    multivariate t with 20 degrees of freedom, and ``u = X @ direction``.

    Parameters
    ----------
    n_samples, n_features : int, default=100 and 5
        The shape of `X`.
    direction : array-like of shape (n_features,), optional
        It is scaled to length 1. By default the first two predictors count equally.
    random_state : int or RandomState, optional

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
    y : MetricTarget
    direction : ndarray of shape (n_features,)

    Examples
    --------
    >>> X, y, direction = make_sine_vectors(random_state=0)
    >>> y
    MetricTarget(100 objects of shape (2,) in Euclidean())
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    return X, _noisy_vectors(np.cos(u * [1, -2]), rng), direction


def make_cubic_vectors(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model II: the vector ``0.8 (u³, -8u³)`` plus noise.

    The parameters and results are those of :func:`make_sine_vectors`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    return X, _noisy_vectors(0.8 * (u * [1, -2]) ** 3, rng), direction


def make_normal_mixtures(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model III: 100 draws of ``0.6 N(u, 1) + 0.4 N(-u, 2²)``, under W1.

    The parameters and results are those of :func:`make_sine_vectors`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    noise = rng.standard_normal((n_samples, _SAMPLE_SIZE))
    draws = np.where(rng.uniform(size=noise.shape) < 0.6, u + noise, 2 * noise - u)
    return X, MetricTarget.from_samples(draws, p=1), direction


def make_poisson_samples(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model IV: 100 Poisson draws with mean ``exp(u)``, under W1.

    The parameters and results are those of :func:`make_sine_vectors`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    draws = rng.poisson(np.exp(u), (n_samples, _SAMPLE_SIZE))
    return X, MetricTarget.from_samples(draws, p=1), direction


def make_random_graphs(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    n_nodes: int = 20,
    space: MetricSpace | None = None,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model V: Erdős–Rényi graphs with edge probability ``expit(sin u)``.

    The graphs have `n_nodes` nodes and live in `space`, by default
    ``GraphCentrality()``. The rest is as in :func:`make_sine_vectors`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    edges = rng.uniform(size=(n_samples, n_nodes, n_nodes)) < expit(np.sin(u))[:, None]
    return X, _graphs(edges, space), direction


def make_block_graphs(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    n_nodes: int = 20,
    space: MetricSpace | None = None,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model VI: stochastic block models with Poisson edge weights.

    Each node of each graph joins one of three blocks, with probabilities 0.4, 0.3
    and 0.3. The mean weight is ``ceil(exp(u))``, plus 15 within a block. The
    parameters and results are those of :func:`make_random_graphs`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    blocks = rng.choice(3, (n_samples, n_nodes), p=[0.4, 0.3, 0.3])
    means = (
        15 * (blocks[:, :, None] == blocks[:, None, :]) + np.ceil(np.exp(u))[:, None]
    )
    return X, _graphs(rng.poisson(means), space), direction


def make_shifted_curves(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model VII: curves ``α(t) + 2 sin(πt/2 + u)`` plus noise.

    Here ``α(t) = 2 sin(π + πt/5)``. All curves share 30 uniform times in [0, 10],
    and have the Fourier distance. The rest is as in :func:`make_sine_vectors`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    return X, _noisy_curves(u, u, rng), direction


def make_symmetric_curves(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate model VIII: curves ``α(t) + sin(πt/2 + u) + sin(πt/2 - u)`` plus noise.

    The link is symmetric. The rest is as in :func:`make_shifted_curves`.
    """
    rng, X, direction, u = _predictors(n_samples, n_features, direction, random_state)
    return X, _noisy_curves(u, -u, rng), direction


def make_sphere_points(
    n_samples: int = 100,
    n_features: int = 5,
    *,
    noise_variance: float = 0.4,
    direction: Any = None,
    random_state: Any = None,
) -> Simulated:
    """Simulate the single index paper's model: points around a spiral on the sphere.

    `X` is uniform on ``[-1, 1] / √p``. With ``v = X @ direction / √p``, the Fréchet
    mean is ``(√(1 - v²) cos πv, √(1 - v²) sin πv, v)``. Normal noise of variance
    `noise_variance` is added along each tangent axis; with 0 and the same seed, `y`
    is the true mean. The rest is as in :func:`make_sine_vectors`.
    """
    rng, direction = check_random_state(random_state), _unit(direction, n_features)
    X = rng.uniform(-1, 1, (n_samples, n_features)) / np.sqrt(n_features)
    height = X @ direction / np.sqrt(n_features)
    radius, angle = np.sqrt(1 - height**2), np.pi * height
    means = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
    steps = np.sqrt(noise_variance) * rng.standard_normal(means.shape)
    steps -= (steps * means).sum(axis=1, keepdims=True) * means
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    points = np.cos(lengths) * means + np.sinc(lengths / np.pi) * steps
    return X, MetricTarget(points, Sphere()), direction


def _unit(direction: Any, n_features: int) -> Array:
    check_positive("n_features", n_features, integer=True)
    direction = to_floats(np.arange(n_features) < 2 if direction is None else direction)
    if direction.shape != (n_features,) or not direction.any():
        raise ValueError(f"direction must be a non-zero vector of length {n_features}.")
    return direction / np.linalg.norm(direction)


def _predictors(
    n_samples: int, n_features: int, direction: Any, random_state: Any
) -> tuple[Any, Array, Array, Array]:
    """Return the generator, multivariate t predictors, the direction and the index."""
    rng, direction = check_random_state(random_state), _unit(direction, n_features)
    X = rng.standard_normal((n_samples, n_features))
    X /= np.sqrt(rng.chisquare(20, (n_samples, 1)) / 20)
    return rng, X, direction, X @ direction[:, None]


def _noisy_vectors(means: Array, rng: Any) -> MetricTarget:
    factor = np.linalg.cholesky([[1, 0.5], [0.5, 1]])
    return MetricTarget(
        means + 0.5 * rng.standard_normal(means.shape) @ factor.T, Euclidean()
    )


def _graphs(weights: Array, space: MetricSpace | None) -> MetricTarget:
    upper = np.triu(weights, 1)
    return MetricTarget(upper + upper.transpose(0, 2, 1), space or GraphCentrality())


def _noisy_curves(first: Array, second: Array, rng: Any) -> MetricTarget:
    """Return curves that add two waves, with these phases, to the intercept."""
    angle = np.pi * np.sort(rng.uniform(0, 10, _TIME_POINTS))
    means = (
        2 * np.sin(np.pi + angle / 5)
        + np.sin(angle / 2 + first)
        + np.sin(angle / 2 + second)
    )
    return MetricTarget(means + 0.5 * rng.standard_normal(means.shape), Fourier())

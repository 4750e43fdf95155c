"""A check that a space keeps the promises on which the estimators rely."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._utils.typing import Array
from .._utils.validation import check_positive
from ._base import MetricSpace

_MAX_OBJECTS = 200


def check_space(
    space: MetricSpace,
    objects: Any,
    *,
    exact_mean: bool = True,
    rtol: float = 1e-6,
    random_state: int | np.random.Generator | None = 0,
) -> None:
    """Test a space on some of its objects, and raise an error at the first fault.

    Each property is tested if the space offers what it needs:

    - The distance is finite, zero from an object to itself, symmetric, and obeys
      the triangle inequality. Distinct objects may be at distance 0.
    - ``distance``, ``pairwise`` and ``paired`` agree.
    - Features are finite. In a Hilbertian space they reproduce the distance.
    - Means, also with negative weights, lie in the space and beat nearby points.
      A mean that comes from ``project`` is judged by the distance of the features.
    - The loss is the squared distance of the mean, and its gradient matches finite
      differences.
    - Distances and means do not depend on the order of the objects.

    Parameters
    ----------
    space : MetricSpace
        The space to test.
    objects : array-like or sequence
        From 3 to 200 typical objects, in a form that the space accepts. Ten is
        usually enough.
    exact_mean : bool, default=True
        Pass False if the space's mean is by design not the exact minimiser, so
        that it need not beat nearby points.
    rtol : float, default=1e-6
        The tolerance, relative to the largest distance.
    random_state : int, Generator or None, default=0
        Seeds the weights and the order that are tried.

    Raises
    ------
    AssertionError
        Names the property that fails, and the rows on which it does.

    Examples
    --------
    >>> from skfrechet.spaces import CustomMetric
    >>> check_space(CustomMetric(lambda a, b: abs(a - b)), [0, 1, 2])
    >>> check_space(CustomMetric(lambda a, b: (a - b) ** 2), [0, 1, 2])
    Traceback (most recent call last):
    ...
    AssertionError: The triangle inequality fails: rows 0 and 2 are 4 apart, ...
    """
    if not isinstance(space, MetricSpace):
        raise TypeError(f"space must be an instance of MetricSpace, got {space!r}.")
    check_positive("rtol", rtol)
    if not 3 <= len(objects) <= _MAX_OBJECTS:
        raise ValueError(f"Give from 3 to {_MAX_OBJECTS} objects, not {len(objects)}.")
    space, data = space.prepare(objects)
    data = data.view()
    data.flags.writeable = False  # As in a target.
    checks = _Checks(space, data, rtol, np.random.default_rng(random_state))
    checks.axioms()
    checks.agreement()
    if space.has_features:
        checks.features()
    if space.mean_kind != "medoid":
        weights = checks.trial_weights()
        means = checks.valid_means(weights)
        if exact_mean:
            checks.optimality(weights, means)
        checks.mean_order(weights, means)
        if space.has_gradient or space.unconstrained:
            checks.gradient(weights, means)


class _Checks:
    """One method for each property. Every message says what was found, and where."""

    def __init__(
        self, space: MetricSpace, data: Array, rtol: float, rng: np.random.Generator
    ) -> None:
        self.space, self.data, self.rtol, self.rng = space, data, rtol, rng
        self.order = rng.permutation(len(data))
        self.distances = np.asarray(space.pairwise(data, data.copy()))
        _require_shape("pairwise", self.distances, (len(data), len(data)))
        if at := _first(~np.isfinite(self.distances) | (self.distances < 0)):
            raise AssertionError(
                f"Distances must be finite and non-negative, but that of {_rows(at)} "
                f"is {self.distances[at]:g}."
            )
        self.scale = self.distances.max()
        if self.scale == 0:
            raise AssertionError(
                "All objects are at distance 0. Give some that differ."
            )

    def axioms(self) -> None:
        distances, slack = self.distances, self.rtol * self.scale
        if at := _first(distances.diagonal() > slack):
            raise AssertionError(
                f"The distance of {_rows(at)} to itself is {distances[at * 2]:g}, "
                "not 0."
            )
        self._same("The distance is not symmetric", distances, distances.T)
        for via, legs in enumerate(distances):
            if at := _first(distances > legs[:, None] + legs + slack):
                raise AssertionError(
                    f"The triangle inequality fails: {_rows(at)} are "
                    f"{distances[at]:g} apart, but {legs[list(at)].sum():g} by way of "
                    f"row {via}. Is the distance squared?"
                )

    def agreement(self) -> None:
        space, data, order, expected = self.space, self.data, self.order, self.distances
        self._same(
            "pairwise(a) and pairwise(a, a) disagree", space.pairwise(data), expected
        )
        rows, columns = np.triu_indices(len(data), 1)
        paired, single = expected.copy(), expected.copy()
        paired[rows, columns] = space.paired(data[rows], data[columns])
        self._same("paired and pairwise disagree", paired, expected)
        for i, j in combinations(order[:6], 2):
            single[i, j] = space.distance(data[i], data[j])
        self._same("distance and pairwise disagree", single, expected)
        shuffled, part = np.empty_like(expected), expected.copy()
        shuffled[np.ix_(order, order)] = space.pairwise(data[order])
        part[np.ix_(order[:1], order[1:])] = space.pairwise(
            data[order[:1]], data[order[1:]]
        )
        for found in (shuffled, part):
            self._same(
                "Distances depend on the order or the other rows", found, expected
            )

    def features(self) -> None:
        features = self.space.embed(self.data)
        _require_shape("embed", features, (len(self.data), features.shape[-1]))
        if at := _first(~np.isfinite(np.einsum("ij->i", features))):
            raise AssertionError(f"The features of {_rows(at)} are not finite.")
        if self.space.hilbertian:
            self._same(
                "The embedding does not reproduce the distance (for rough features, "
                "set hilbertian = False)",
                cdist(features, features),
                self.distances,
            )

    def trial_weights(self) -> Array:
        """Return equal weights, random ones, and a few that extrapolate."""
        size = len(self.data)
        weights = self.rng.dirichlet(np.ones(size), 6)
        weights[0] = 1 / size
        weights[3:] *= 1.3
        weights[[3, 4, 5], weights[3:].argmin(axis=1)] -= 0.3
        return weights

    def valid_means(self, weights: Array) -> Array:
        means = self._means(weights)
        if len(means) != len(weights):
            raise AssertionError(
                f"{len(weights)} rows of weights gave {len(means)} means."
            )
        for row in range(len(means)):
            mean = means[row : row + 1]
            try:
                space, checked = self.space.prepare(mean)
            except ValueError as error:
                raise AssertionError(
                    f"{_mean_of(weights[row])} does not lie in the space: {error}"
                ) from error
            space, pair = space.align([(space, checked), (self.space, mean)])
            if not space.paired(*pair)[0] <= self.rtol * self.scale:
                raise AssertionError(
                    f"{_mean_of(weights[row])} does not lie in the space: validate "
                    "changes it."
                )
        return means

    def optimality(self, weights: Array, means: Array) -> None:
        """Compare with the objects, and with the means of slightly other weights."""
        corners = np.eye(len(self.data))[self.order[:10]]
        for row, shares in enumerate(weights):
            nearby = [shares + t * (corners - shares) for t in (-0.1, -0.01, 0.01, 0.1)]
            cost = self._costs(means[row : row + 1], shares)[0]
            floor = cost - self.rtol * self.scale**2
            of_objects = self._costs(self.data, shares)
            if at := _first(of_objects < floor):
                rival, lowest = _rows(at), of_objects[at]
            else:
                lowest = self._costs(self._means(np.concatenate(nearby)), shares).min()
                rival = "a nearby point"
            if not lowest >= floor:
                raise AssertionError(
                    f"{_mean_of(shares)} is not the minimiser: its weighted squared "
                    f"distance is {cost:.8g}, but that of {rival} is {lowest:.8g}. If "
                    "it is approximate by design, pass exact_mean=False."
                )

    def mean_order(self, weights: Array, means: Array) -> None:
        shuffled = self._means(weights[::-1, self.order], self.data[self.order])[::-1]
        gaps = self.space.paired(means, shuffled)
        if at := _first(~(gaps <= self.rtol * self.scale)):
            raise AssertionError(
                f"{_mean_of(weights[at])} depends on the order of the rows: it moves "
                f"by {gaps[at]:g} when they are shuffled."
            )

    def gradient(self, weights: Array, means: Array) -> None:
        """Compare along shifts of weight towards one object, which keep the sum."""
        space, data = self.space, self.data
        targets = data[self.rng.integers(len(data), size=len(weights))]
        losses, gradient = self._loss(weights, targets)
        _require_shape("The gradient in the weights", gradient, weights.shape)
        squared = space.paired(means, targets) ** 2
        if at := _first(~(np.abs(losses - squared) <= self.rtol * self.scale**2)):
            raise AssertionError(
                f"{_mean_of(weights[at])} is at squared distance {squared[at]:g} from "
                f"its target, but the loss is {losses[at]:g}."
            )
        step, slack = np.sqrt(self.rtol) / 100, np.sqrt(self.rtol) / 10
        for row in self.order[:10]:
            shift = np.eye(len(data))[row] - weights
            ahead = (self._loss(weights + step * shift, targets)[0] - losses) / step
            behind = (losses - self._loss(weights - step * shift, targets)[0]) / step
            claimed, found = (gradient * shift).sum(axis=1), (ahead + behind) / 2
            allowed = np.abs(ahead - behind) + slack * self.scale**2
            if at := _first(~(np.abs(claimed - found) <= allowed)):
                raise AssertionError(
                    "The gradient does not match finite differences: as weight moves "
                    f"to row {row} it gives {claimed[at]:g}, and they {found[at]:g}."
                )

    def _means(self, weights: Array, data: Array | None = None) -> Array:
        data = self.data if data is None else data
        if self.space.mean_kind == "direct":
            return self.space.mean(data, weights)
        return self.space.project(weights @ self.space.embed(data), data.shape[1:])

    def _costs(self, candidates: Array, weights: Array) -> Array:
        """Return what a mean minimises, at each candidate."""
        if self.space.mean_kind == "direct":
            return self.space.pairwise(candidates, self.data) ** 2 @ weights
        features = map(self.space.embed, (candidates, self.data))
        return cdist(*features, "sqeuclidean") @ weights

    def _loss(self, weights: Array, targets: Array) -> tuple[Array, Array]:
        if self.space.mean_kind == "direct":
            return self.space.mean_loss(self.data, weights, targets)
        features = self.space.embed(self.data)
        losses, gradient = self.space.projection_loss(weights @ features, targets)
        _require_shape("The gradient", gradient, (len(weights), features.shape[1]))
        return losses, gradient @ features.T

    def _same(self, fault: str, found: Array, expected: Array) -> None:
        _require_shape("pairwise", found, expected.shape)
        if at := _first(~(np.abs(found - expected) <= self.rtol * self.scale)):
            raise AssertionError(
                f"{fault}: {_rows(at)} give {found[at]:.8g} and {expected[at]:.8g}."
            )


def _first(bad: Array) -> tuple[int, ...]:
    """Return the index of the first true entry, or an empty tuple."""
    return tuple(np.argwhere(bad)[0].tolist()) if bad.any() else ()


def _rows(index: tuple[int, ...]) -> str:
    return f"row{'s' * (len(index) > 1)} {' and '.join(map(str, index))}"


def _mean_of(weights: Array) -> str:
    return (
        f"The mean with weights {np.array2string(weights, precision=3, threshold=12)}"
    )


def _require_shape(name: str, array: Array, shape: tuple[int, ...]) -> None:
    if np.shape(array) != shape:
        raise AssertionError(f"{name} has shape {np.shape(array)}, not {shape}.")

"""What every space provides, and what it may."""

import copy
import inspect
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from .._utils.linalg import euclidean_distances, squared_norms
from .._utils.pairs import pair_by_pair
from .._utils.typing import Array
from .._utils.validation import stack_floats


class MetricSpace:
    """Base class of spaces: subclass it and write `distance`.

    A space works on *stacks*, arrays with one object per row. With only a
    distance, predictions are weighted medoids. Each further method is optional:

    - `validate` converts and checks the user's objects.
    - `pairwise` and `paired` give many distances at once.
    - `embed` gives features with the same distances. Fits are then linear in n.
    - `project` maps averaged features back to objects, which become the
      predictions. `mean` does that job where features cannot be averaged.
    - `projection_loss` or `mean_loss` gives the gradient with which
      :class:`~skfrechet.FrechetSingleIndex` polishes its direction. A space that
      sets `unconstrained` needs neither.

    Store each argument of ``__init__`` under its own name, as scikit-learn does.

    Examples
    --------
    >>> from skfrechet import MetricTarget
    >>> class Hamming(MetricSpace):
    ...     def distance(self, a, b):
    ...         return sum(x != y for x, y in zip(a, b))
    >>> MetricTarget(["cat", "cot", "cog"], Hamming()).frechet_mean()
    'cot'
    """

    costly_features = False
    """Whether features take long enough to be kept for reuse."""

    unconstrained = False
    """Whether `project` only undoes `embed`, since any average is an object's features.

    The loss is then the squared error of the features, which estimators use directly.
    """

    shares_work = False
    """Whether `mean` shares work across all objects, even those of weight 0."""

    zero_distance_remedy = "Choose a metric that tells them apart."
    """What to advise when distinct objects are all at distance 0."""

    # Objects

    def validate(self, data: Any) -> Array:
        """Copy the user's objects into a stack, and refuse those outside the space.

        Parameters
        ----------
        data : ndarray or list
            One object per row.

        Returns
        -------
        ndarray
            A new array: numeric if the objects are numeric and of one shape.
        """
        if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
            return stack_floats(data)
        if (
            all(_is_numeric(item) for item in data)
            and len(set(map(np.shape, data))) == 1
        ):
            return stack_floats(data)
        return np.fromiter(copy.deepcopy(list(data)), dtype=object, count=len(data))

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Return the space and the stack; a space that learns a grid overrides it."""
        return self, self.validate(data)

    def prepare_table(self, values: Array, columns: Any) -> tuple[Self, Array]:
        """Do as `prepare` for a table's rows; override it if the columns matter."""
        return self.prepare(values)

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Put stacks of equal spaces, which were built separately, in one form."""
        stacks = [stack for _, stack in parts]
        if len({stack.shape[1:] for stack in stacks}) > 1:
            raise ValueError(
                "The targets hold objects of different shapes: "
                f"{[stack.shape[1:] for stack in stacks]}."
            )
        return self, stacks

    def columns(self, data: Array) -> tuple[Array, Any]:
        """Return a stack as a table: its 2-D values, and column names or None."""
        return data.reshape(len(data), -1), None

    # Distances

    def distance(self, a: Any, b: Any) -> float:
        """Return the distance between two objects, not squared."""
        if not (self.hilbertian or self._defines("paired")):
            raise NotImplementedError(f"{type(self).__name__} must define distance.")
        space, pair = self.prepare([a, b])
        return float(space.paired(pair[:1], pair[1:])[0])

    def pairwise(self, a: Array, b: Array | None = None) -> Array:
        """Return the matrix of distances between two stacks, or within one."""
        if self.hilbertian:
            return euclidean_distances(self.embed(a), b if b is None else self.embed(b))
        return pair_by_pair(self.distance, a, b)

    def paired(self, a: Array, b: Array) -> Array:
        """Return the distances between two stacks, row by row."""
        if self.hilbertian:
            return np.sqrt(squared_norms(self.embed(a) - self.embed(b)))
        return np.array([self.distance(x, y) for x, y in zip(a, b)], dtype=float)

    # Features and means

    def embed(self, data: Array) -> Array:
        """Return features, of shape (n, m), whose distances are the space's.

        A space that sets ``hilbertian = False`` may return rough features. They
        then serve only to choose bandwidths, starts and tree splits.
        """
        raise NotImplementedError

    def unflatten(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Arrange slopes of the features like objects of `shape`, where they fit."""
        fits = features.shape[1] == np.prod(shape)
        return features.reshape(len(features), *shape) if fits else features

    def project(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Return the object of `shape` nearest to each row of averaged features."""
        raise NotImplementedError

    def mean(self, data: Array, weights: Array) -> Array:
        """Return a Fréchet mean for each row of `weights`, of shape (k, n).

        Each row sums to 1, and may hold negative weights.
        """
        return self.project(weights @ self.embed(data), data.shape[1:])

    # Gradients

    def projection_loss(self, features: Array, targets: Array) -> tuple[Array, Array]:
        """Return ``d²(project(features), targets)`` by row, and its gradient.

        The gradient is with respect to `features`, and has their shape.
        """
        if not self.unconstrained:
            raise NotImplementedError
        errors = features - self.embed(targets)
        return squared_norms(errors), 2 * errors

    def mean_loss(
        self, data: Array, weights: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Return ``d²(mean(data, weights), targets)`` by row, and its gradient.

        The gradient is with respect to `weights`, and has their shape.
        """
        features = self.embed(data)
        losses, gradient = self.projection_loss(weights @ features, targets)
        return losses, gradient @ features.T

    # What the space offers. One whose offer depends on a parameter overrides these.

    @property
    def has_features(self) -> bool:
        """Whether `embed` is available."""
        return self._defines("embed")

    @property
    def hilbertian(self) -> bool:
        """Whether the features reproduce the distance exactly."""
        return self.has_features

    @property
    def mean_kind(self) -> Literal["projection", "direct", "medoid"]:
        """Where means come from: `project`, `mean`, or the best observed object."""
        if self._defines("project"):
            return "projection"
        return "direct" if self._defines("mean") else "medoid"

    @property
    def has_gradient(self) -> bool:
        """Whether the space has a loss of its own, to go with `mean_kind`."""
        if self.unconstrained:
            return False
        projects = self.mean_kind == "projection"
        return self._defines("projection_loss" if projects else "mean_loss")

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(MetricSpace, method)

    def _parameters(self) -> dict[str, Any]:
        code = getattr(type(self).__init__, "__code__", None)
        names = (
            code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
            if code
            else ()
        )
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MetricSpace) or type(other) is not type(self):
            return False
        pairs = zip(self._parameters().values(), other._parameters().values())
        return all(a is b or np.array_equal(a, b) for a, b in pairs)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = [
            f"{name}={_brief(value)}"
            for name, value in self._parameters().items()
            if not np.array_equal(value, defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


def _is_numeric(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return all(map(_is_numeric, item)) and len(set(map(np.shape, item))) == 1
    return isinstance(item, Real | np.ndarray) and np.asarray(item).dtype.kind in "biuf"


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"<array of shape {value.shape}>"
    return getattr(value, "__name__", repr(value))

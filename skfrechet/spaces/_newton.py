"""Newton's method on many small problems at once, one in each row."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._utils.typing import Array

_LAST_STEP = 1e-9
_LAST_STEP_IF_QUADRATIC = 2e-6
_EASY_STEPS = 4
_MAX_STEPS = 500
_MAX_STALLS = 8


class Expansion(ABC):
    """A function to second order, at one point in each row.

    `noise` bounds the rounding error of `value`.
    """

    value: Array
    noise: Array
    gradient: Array

    @abstractmethod
    def hessian(self, vectors: Array) -> Array:
        """Multiply each row by its Hessian."""

    def precondition(self, vectors: Array) -> Array:
        """Multiply each row by a cheap guess at its inverse Hessian."""
        return vectors

    def solve(self, right: Array, accuracy: float = 1e-10) -> Array:
        """Solve ``hessian(x) = right`` by conjugate gradients.

        A row stops at the first direction of negative curvature. It moves along
        that direction too, so that `x` always points the way of `right`.
        """
        solution, residual = np.zeros_like(right), right.copy()
        direction = self.precondition(right)
        size = inner(residual, direction)
        goal = accuracy**2 * size
        going = size > 0
        for _ in range(min(2 * right[0].size, 200)):
            image = self.hessian(direction)
            curvature = inner(direction, image)
            length = going * size / (np.abs(curvature) + 1e-14 * size + 1e-300)
            solution += scale_rows(direction, length)
            residual -= scale_rows(image, length)
            guess = self.precondition(residual)
            previous, size = size, inner(residual, guess)
            going &= (size > goal) & (curvature > 1e-14 * previous)
            if not going.any():
                break
            carried = np.divide(size, previous, out=np.zeros_like(size), where=going)
            direction = scale_rows(guess, going) + scale_rows(direction, carried)
        return solution


def minimize(
    expand: Callable[[Array, Array], Expansion],
    move: Callable[[Array, Array, Array], Array],
    start: Array,
    longest: float = 1.0,
) -> Array:
    """Return a local minimiser for each row of `start`.

    ``expand(points, rows)`` describes the functions of `rows` at `points`, and
    ``move(points, steps, rows)`` takes steps, none longer than `longest`. A step
    that does not go down is shortened and tried again. Rows that converge at once,
    and quadratically, are spared the step that would only confirm it.
    """
    found, rows = np.empty_like(start), np.arange(len(start))
    points, trial, steps = start.copy(), start, np.zeros_like(start)
    value, stalls = np.full(len(start), np.inf), np.zeros(len(start), dtype=int)
    radius = np.full(len(start), longest)
    for count in range(_MAX_STEPS):
        easy = count < _EASY_STEPS
        local = expand(trial, rows)
        down = local.value <= value + local.noise
        gained = local.value < value - local.noise
        points[down], value[down] = trial[down], local.value[down]
        previous = np.sqrt(inner(steps, steps))
        newton = -local.solve(local.gradient, 1e-5 if easy else 1e-9)
        steps[down] = _hastened(newton, steps)[down]
        length = np.sqrt(inner(steps, steps))
        stalls = np.where(gained, 0, stalls + (down & (length > 0.9 * previous)))
        radius = np.where(down, np.minimum(2 * radius, longest), length / 4)
        steps = scale_rows(steps, radius / np.maximum(length, radius + 1e-300))
        trial = move(points, steps, rows)
        last = np.clip(easy * previous / 1000, _LAST_STEP, _LAST_STEP_IF_QUADRATIC)
        converged = (length < last) | (radius < _LAST_STEP)
        found[rows] = points
        found[rows[converged & down]] = trial[converged & down]
        going = ~converged & (stalls < _MAX_STALLS)
        if not going.any():
            return found
        rows, points, trial, steps, value, radius, stalls = (
            state[going]
            for state in (rows, points, trial, steps, value, radius, stalls)
        )
    warnings.warn(
        f"{len(rows)} of {len(start)} Fréchet means did not converge in {_MAX_STEPS} "
        "steps. They lie in the space, but may not be the best fit to their weights.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return found


def _hastened(steps: Array, before: Array) -> Array:
    """Lengthen the steps that are two thirds of those before them.

    That is how Newton's method creeps into a quartic minimum, such as a singular
    Bures-Wasserstein mean. Such steps add up to three times the first; stopping
    just short leaves a slope, in case the minimum is nearer.
    """
    off = steps - before * (2 / 3)
    creeping = inner(off, off) < 0.15**2 * inner(before, before)
    return scale_rows(steps, np.where(creeping, 2.9, 1))


def in_use(data: Array, weights: Array) -> tuple[Array, Array]:
    """Drop the objects to which no row gives weight."""
    used = weights.any(axis=0)
    return (data, weights) if used.all() else (data[used], weights[:, used])


def inner(a: Array, b: Array) -> Array:
    """Return the inner product of two stacks, row by row."""
    return np.einsum("ij,ij->i", a.reshape(len(a), -1), b.reshape(len(b), -1))


def scale_rows(stack: Array, factors: Array) -> Array:
    """Multiply each object of a stack by its own factor."""
    return stack * factors.reshape(-1, *[1] * (stack.ndim - 1))

"""Curves under the discrete Fourier distance."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._utils.typing import Array
from .._utils.validation import ROUNDING, check_positive
from ._series import CurveSpace


class Fourier(CurveSpace):
    r"""Curves, under the distance between their first Fourier coefficients.

    .. math:: d(f, g)^2 = \sum_{j < k} \Big|\sum_{t < T} (f_t - g_t)
              e^{-2 \pi i j t / T}\Big|^2

    A prediction is the weighted mean curve without the frequencies that the
    distance ignores: of all Fréchet means, the smoothest. By default none is
    ignored.

    Curves are given as for :class:`Curves`. The transform takes the T values in
    order and ignores their times. Curves with times of their own are first
    interpolated at equal steps.

    Parameters
    ----------
    n_frequencies : int, optional
        The number k of coefficients, the constant included; at most T. The default,
        ``T // 2 + 1``, counts every frequency once. More count some twice.

    Examples
    --------
    >>> Fourier(n_frequencies=1).distance([1, 2, 3, 4], [0, 0, 0, 0])
    10.0
    """

    zero_distance_remedy = "They differ only at high frequencies: raise n_frequencies."

    def __init__(self, n_frequencies: int | None = None) -> None:
        check_positive("n_frequencies", n_frequencies, None, integer=True)
        self.n_frequencies = n_frequencies

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Read the curves, which need at least `n_frequencies` points."""
        space, values = super().prepare(data)
        if (self.n_frequencies or 0) > values.shape[1]:
            raise ValueError(
                f"n_frequencies={self.n_frequencies} is more than the "
                f"{values.shape[1]} points of each curve. Lower it."
            )
        return space, values

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Refuse stacks of unequal lengths, whose distances have different scales."""
        if len(lengths := {stack.shape[1] for _, stack in parts}) > 1:
            raise ValueError(
                f"The targets hold curves of different lengths, {sorted(lengths)}. "
                "Build one target and split it, or use Curves."
            )
        return super().align(parts)

    def embed(self, data: Array) -> Array:
        """Return the real and imaginary parts of the coefficients."""
        scale = self._root_counts(data.shape[1])
        coefficients = np.fft.rfft(data)[:, : len(scale)]
        return np.multiply(coefficients, scale, order="C").view(float)

    def unflatten(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Return the curves that have these coefficients and no others."""
        coefficients = np.ascontiguousarray(features).view(complex)
        return np.fft.irfft(coefficients / self._root_counts(shape[0]), shape[0])

    def project(self, features: Array, shape: tuple[int, ...]) -> Array:
        """Invert the transform."""
        return self.unflatten(features, shape)

    def _root_counts(self, n_points: int) -> Array:
        """Return the root of how often each frequency is counted."""
        counted = np.arange(self.n_frequencies or n_points // 2 + 1)
        return np.sqrt(np.bincount(np.minimum(counted, n_points - counted)))

    def _common_times(self, grids: list[Array]) -> Array:
        """Return times that are shared or at equal steps, or else equal steps."""
        times, longest = np.unique(np.concatenate(grids)), max(map(len, grids))
        steps = np.diff(times)
        if len(times) == longest or np.ptp(steps) <= ROUNDING * steps.max():
            return times
        return np.linspace(times[0], times[-1], longest)

"""Exact tails from a moment generating function, by an integral through its saddle point."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pivotmark.arrays import Bools, Floats

Complexes = NDArray[np.complex128]

_BLOCK = 24
_MOST_NODES = 40 * _BLOCK
_TOLERANCE = 1e-10


def complex_log(z: Complexes) -> Complexes:
    """np.log, which is several times slower near the unit circle."""
    return np.log(np.abs(z)) + 1j * np.angle(z)


def invert(
    exponent: Callable[[Complexes], Complexes], theta: Floats, period: Floats, bend: Floats
) -> tuple[Floats, Bools]:
    """ln P(S >= t) per row, and whether its integral converged.

    `exponent(z)` is ln E exp(z (S - t)) for z of shape (rows, nodes), and `theta` is near its
    real minimum. The path is theta + iv + bend v^2. The midpoint rule on it confuses totals
    that lie `period` apart, so that must exceed the whole spread of S tilted by theta.
    """
    theta, step, bend = theta[:, None], 2 * np.pi / period[:, None], bend[:, None]
    chernoff = exponent(theta.astype(np.complex128)).real
    integral = np.zeros_like(theta)
    for first in range(0, _MOST_NODES, _BLOCK):
        v = step * (first + 0.5 + np.arange(_BLOCK))
        z = theta + v * (1j + bend * v)
        terms = np.exp(exponent(z) - chernoff) * (1 - 2j * bend * v) / z * (step / np.pi)
        integral += terms.real.sum(axis=1, keepdims=True)
        last = np.abs(terms[:, -4:]).max(axis=1)
        if (last < _TOLERANCE).all():
            break
    # The rule's error from the pole at z = 0 is known exactly, and is nil far in the upper tail.
    to_pole = 2 * theta / (1 + np.sqrt(1 + 4 * bend * theta))
    from_pole = np.exp(-np.logaddexp(0, 2 * np.pi * to_pole / step))
    far = (theta > 0) & (chernoff < -20)
    tail = np.where(far, integral, integral * np.exp(chernoff) + from_pole)
    converged = (last < 1e3 * _TOLERANCE) & (tail[:, 0] > 0)
    log_tail = np.log(np.where(tail > 0, tail, 1)) + np.where(far, chernoff, 0)
    return np.minimum(log_tail[:, 0], 0), converged

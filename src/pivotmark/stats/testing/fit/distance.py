"""Kolmogorov-Smirnov and Kuiper: how far the empirical CDF strays from the diagonal."""

import math

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.jit import kernel
from pivotmark.stats.laws.tails import SMALLEST_P
from pivotmark.stats.testing.fit.crossing import clearing_tangent, log_crossing
from pivotmark.stats.testing.fit.ordered import FitTest, log_factorials

# Past this length, unremarkable statistics get the limit law, which errs upwards by under 2%.
EXACT_UP_TO = 10_000
# Past this value of t sqrt(n), crossing a band twice adds under 1e-11 of the tail.
_SINGLE_CROSSING = 2.1
_TERMS = np.arange(1, 41)


def _above(p: Floats) -> float:
    return (np.arange(1, len(p) + 1) / len(p) - p).max()


def _below(p: Floats) -> float:
    return (p - np.arange(len(p)) / len(p)).max()


@kernel
def _inside(lower: Floats, upper: Floats) -> float:
    """P(lower_i < U_(i) <= upper_i for all i), by moving a Poisson count along the band."""
    n = len(lower)
    mass, moved = np.zeros(n + 1), np.zeros(n + 1)
    mass[0], x = 1.0, 0.0
    least = most = 0  # the counts allowed just past x
    while x < 1:
        while most < n and lower[most] <= x:
            most += 1
        while least < n and upper[least] <= x:
            least += 1
        if least > most:
            return 0.0
        stop = min(lower[most] if most < n else 1.0, upper[least] if least < n else 1.0, 1.0)
        arrivals = n * (stop - x)
        chance = math.exp(-arrivals)
        moved[least : most + 1] = 0.0
        for jump in range(most + 1 - least):
            source, target = mass[least : most + 1 - jump], moved[least + jump : most + 1]
            for k in range(len(source)):
                target[k] += chance * source[k]
            chance *= arrivals / (jump + 1)
            if chance < 1e-17 and jump > arrivals:
                break
        mass, moved, x = moved, mass, stop
    return mass[n] * math.exp(n - n * math.log(n) + math.lgamma(n + 1))


def _one_sided_tail(n: int, t: float) -> float:
    """Birnbaum and Tingey's (1951) exact sum."""
    boundary = np.maximum(np.arange(1, n + 1) / n - max(t, 1e-15), 0)
    boundary[-1] = max(boundary[-1], SMALLEST_P)
    with np.errstate(divide="ignore"):
        return log_crossing(np.log(boundary), clearing_tangent(boundary))


def log_ks_tail(n: int, t: float) -> float:
    """ln P0(max |Fn(x) - x| >= t)."""
    scaled = t * math.sqrt(n)
    if t >= 0.5 or scaled > _SINGLE_CROSSING:
        return math.log(2) + _one_sided_tail(n, t)
    if n <= EXACT_UP_TO:
        steps = np.arange(n) / n
        return math.log1p(-_inside(steps + 1 / n - t, steps + t))
    return math.log(-2 * (-1.0) ** _TERMS @ np.exp(-2 * (_TERMS * max(scaled, 0.2)) ** 2))


def log_kuiper_tail(n: int, t: float) -> float:
    """ln P0(D+ + D- >= t)."""
    if n == 1:
        return 0.0
    scaled = t * math.sqrt(n)
    if t >= 0.5 or scaled > _SINGLE_CROSSING:
        return _kuiper_far_tail(n, t)
    if n <= EXACT_UP_TO:  # exactly one point, taken as the origin, puts the rest below i/n
        steps = np.arange(1, n) / n
        return math.log1p(-n * _inside(steps + 1 / n - t, steps))
    squares = (_TERMS * max(scaled, 0.3)) ** 2
    return math.log(2 * (4 * squares - 1) @ np.exp(-2 * squares))


def _kuiper_far_tail(n: int, t: float) -> float:
    """Stephens' sum, exact from t = 1/2."""
    room = max(1 - t, SMALLEST_P)
    j = np.flatnonzero(np.arange(n) / n < room)
    u, factorials = j / n, log_factorials(n)
    y = t + u
    terms = factorials[n] - factorials[j] - factorials[n - j]
    terms += (n - j - 1) * np.log(room - u) + (j - 3) * np.log(y)
    factors = n * t**3 - u * t * (3 - 2 * y - 2 / n) - 2 * u * (1 - u) / n
    largest = terms.max()
    return largest + math.log(np.exp(terms - largest) @ factors)


ks_plus = FitTest(_above, _one_sided_tail)
ks = FitTest(lambda p: max(_above(p), _below(p)), log_ks_tail)
kuiper = FitTest(lambda p: _above(p) + _below(p), log_kuiper_tail)

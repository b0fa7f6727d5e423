"""Tr-GoF and higher criticism (Li et al. 2024, arXiv 2411.13868; Donoho and Jin 2004)."""

import math

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.jit import kernel
from pivotmark.stats.testing.fit.crossing import clearing, clearing_tangent, log_crossing
from pivotmark.stats.testing.fit.ordered import FitTest, log_factorials

# The exact tail takes n^2 steps. Longer documents get the tangent bound, which takes n.
EXACT_UP_TO = 512


@kernel
def _box_cox(power: float, log_ratio: float) -> float:
    return math.expm1(power * log_ratio) / power if power != 0 else log_ratio


@kernel
def _divergence(u: float, log_v: float, s: float) -> tuple[float, float]:
    """K_s(u, v) and its slope in ln v, in forms that lose nothing near s = 0 or s = 1."""
    v, rest = math.exp(log_v), -math.expm1(log_v)
    below, above = log_v - math.log(u), math.log(rest / (1 - u))
    if s < 0.5:
        first, second = _box_cox(s, -below), _box_cox(s, -above)
        return (v * first + rest * second) / (s - 1), v * (second - first)
    first = u * _box_cox(1 - s, below)
    second = (1 - u) * _box_cox(1 - s, above) if u < 1 else 0.0
    slope = v / rest * (1 - u + (1 - s) * second) - u - (1 - s) * first
    return -(first + second) / s, slope / s


@kernel
def _largest_divergence(p: Floats, s: float, cut: float) -> float:
    n, largest = len(p), 0.0
    for i in range(1, n + 1 if s > 0 else n):
        if cut <= p[i - 1] < i / n:
            largest = max(largest, _divergence(i / n, math.log(p[i - 1]), s)[0])
    return n * largest


@kernel
def _log_boundary(n: int, t: float, s: float, floor: float) -> Floats:
    """ln b_i, where n K_s(i/n, b_i) = t; -inf where that lies below `floor`."""
    roots = np.full(n, -np.inf)
    root = step = -np.inf
    for i in range(1, n + 1 if s > 0 else n):
        u = i / n
        low, high = max(root, floor), math.log(u)
        if root == -np.inf and (floor >= high or n * _divergence(u, floor, s)[0] < t):
            continue
        x = root + step
        for _ in range(200):  # Newton's method from the last two roots, inside a bracket
            if not low < x < high:
                x = high - math.expm1(math.log1p(high - low) / 2)
            value, slope = _divergence(u, x, s)
            low, high = (x, high) if n * value > t else (low, x)
            change = (value - t / n) / slope
            if abs(change) < 1e-8 * (math.log(u) - x):
                x -= change
                break
            if high - low < -1e-15 * low:
                break
            x -= change
        root, step = x, x - root
        roots[i - 1] = root
    return roots


def _trgof_statistic(p: Floats, s: float = 2.0, c: float | None = None) -> float:
    return _largest_divergence(p, float(s), 1 / len(p) if c is None else float(c))


def _trgof_tail(n: int, t: float, s: float = 2.0, c: float | None = None) -> float:
    if t < 1e-9:
        return 0.0
    cut = 1 / n if c is None else c
    log_cut = math.log(cut) if cut else -math.inf
    floor = max(log_cut, -700.0 if s < 0.5 else -1e9)
    # Lowering t a hair keeps the observed point inside the boundary, whatever the rounding.
    log_b = _log_boundary(n, t * (1 - 1e-11), float(s), floor)
    # The crossing point, the largest of the i below b_i, must not lie below the cut.
    log_under = np.minimum(log_cut - np.maximum(log_b, floor), -1e-16)
    counted = -np.expm1(np.arange(1, n + 1) * log_under)
    if s <= 0:  # i = n is left out, so with all n points below b_(n-1) the second largest counts
        log_b[-1], under = log_b[-2], math.exp(log_under[-2])
        counted[-1] = 1 - under ** (n - 1) * (1 + (n - 1) * (1 - under))
    boundary = np.exp(log_b)
    if n <= EXACT_UP_TO:
        return log_crossing(log_b, counted * clearing(boundary, log_factorials(n)))
    clear = clearing_tangent(boundary)  # K_s is convex, and so is the boundary
    if s <= 0:  # add the chance that only the last of the remaining points fails the tangent
        rest = np.arange(n - 1, 0, -1)
        clear[:-1] += (1 - clear[:-1]) ** rest / rest
    return log_crossing(log_b, counted * clear)


trgof = FitTest(_trgof_statistic, _trgof_tail)
hc = FitTest(
    lambda p, c=None: math.sqrt(2 * _trgof_statistic(p, 2, c)),
    lambda n, t, c=None: _trgof_tail(n, t * t / 2, 2, c),
)

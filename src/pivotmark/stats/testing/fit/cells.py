"""Pearson's chi-square on equal cells. Its limit law is far too liberal, so it is not used.

The counts are independent Poissons, given their total. A cell holding x points costs
(x - m)(x - m - 1) / 2 with m = n // cells; the total cost is a whole number that rises with
the statistic.
"""

import math

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import kernel
from pivotmark.stats.testing.fit.ordered import FitTest, log_factorials

# The exact recursion takes time in proportion to the square of the cost.
EXACT_UP_TO = 400
_EXACT_COST = 1000
_FREQUENCIES = 192


def _statistic(p: Floats, cells: float = 20) -> float:
    counts = np.bincount((p * cells).astype(np.int64))
    return cells / len(p) * int(counts @ counts) - len(p)


def _log_tail(n: int, t: float, cells: float = 20) -> float:
    k = int(cells)
    m = n // k
    squares = (t + n) * n / k * (1 - 1e-14)
    cost = math.ceil((squares - (2 * m + 1) * n + k * m * (m + 1)) / 2)
    if cost <= 0:
        return 0.0
    if n <= EXACT_UP_TO and cost <= _EXACT_COST:
        return math.log(_exact_tail(n, k, cost, log_factorials(n)))
    return _log_tail_bound(n, k, cost)


@kernel
def _least_cost(points: int, cells: int, m: int) -> int:
    """The cost of spreading the points evenly."""
    each, extra = divmod(points, cells)
    return cells * ((each - m) * (each - m - 1) // 2) + extra * (each - m)


@kernel
def _exact_tail(n: int, cells: int, cost: int, factorials: Floats) -> float:
    """Fill the cells in turn, and collect each path as soon as it is sure to reach the cost."""
    m, points = n // cells, np.arange(n + 1)
    one = np.exp(points * math.log(n / cells) - n / cells - factorials)
    mass, moved = np.zeros((n + 1, cost)), np.zeros((n + 1, cost))  # by points and cost so far
    # Only costs from low to high are possible and still undecided.
    low, high = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    mass[0, 0], high[0], tail = 1.0, 1, 0.0
    beyond, costs = np.zeros(cost + 1), (points - m) * (points - m - 1) // 2
    for filled in range(1, cells):
        left = cells - filled
        rest = np.exp(points * math.log(left * n / cells) - left * n / cells - factorials)
        new_low, new_high = np.empty_like(low), np.empty_like(high)
        for used in range(n + 1):
            new_low[used] = _least_cost(used, filled, m)
            new_high[used] = max(cost - _least_cost(n - used, left, m), 0)
            moved[used, new_low[used] : new_high[used]] = 0.0
        for used in range(n + 1):
            start, stop = low[used], high[used]
            if start >= stop:
                continue
            beyond[stop] = 0.0
            for q in range(stop - 1, start - 1, -1):
                beyond[q] = beyond[q + 1] + mass[used, q]
            for x in range(n + 1 - used):
                added, chance = costs[x], one[x]
                decided = min(max(new_high[used + x] - added, start), stop)
                tail += chance * beyond[decided] * rest[n - used - x]
                if decided > start:
                    source, target = mass[used, start:decided], moved[used + x, start + added :]
                    for q in range(len(source)):
                        target[q] += chance * source[q]
        mass, moved, low, high = moved, mass, new_low, new_high
    return tail * math.exp(n - n * math.log(n) + factorials[n])


def _log_tail_bound(n: int, cells: int, cost: int) -> float:
    """Chernoff's bound, times the share of the tilted law that it should have counted."""
    mean = n / cells
    reach = math.sqrt(2 * cost) + 8 * math.sqrt(mean) + 20
    counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach), n) + 1)
    log_chances = counts * math.log(mean) - mean - log_factorials(counts[-1])[counts]
    # Capping a cell's cost leaves the event as it is, and tames the tilted law.
    costs = np.minimum((counts - n // cells) * (counts - n // cells - 1) // 2, cost)

    def tilted(theta: float) -> tuple[Floats, float]:
        exponents = log_chances + theta * costs
        weights = np.exp(np.maximum(exponents - exponents.max(), -100))
        return weights / weights.sum(), exponents.max() + math.log(weights.sum())

    # Any tilt is valid. Approach the best from below: just past it, the bound shoots up.
    theta, high = min(min(math.sqrt(2 / cells), 0.5) / (mean + 1), 0.3 / math.sqrt(cost)), 10.0
    for _ in range(14):
        middle = math.sqrt(theta * high)
        theta, high = (
            (middle, high) if cells * tilted(middle)[0] @ costs < cost else (theta, middle)
        )
    weights, log_mass = tilted(theta)
    log_total = n * math.log(n) - n - math.lgamma(n + 1)
    chernoff = cells * log_mass - theta * cost - log_total
    size = 2 ** math.ceil(math.log2(12 * math.sqrt(n) + 64))
    if len(counts) > size:
        return chernoff
    total = n - cells * int(counts[0])
    share = _tilted_share(weights, costs, cells, total, cost, theta, size)
    return chernoff + math.log(max(share, 0) + 1e-13)


def _tilted_share(
    weights: Floats, costs: Ints, cells: int, total: int, cost: int, theta: float, size: int
) -> float:
    """An upper bound on E[exp(-theta x); x >= 0, the counts add to `total`], x the excess cost.

    The integrand is replaced by Graham and Vaaler's majorant, which has no high frequencies,
    so a short Fourier sum gives the mean. What wraps around in that sum only adds to it.
    """
    period = 3 * cost + 8 / theta
    u = np.arange(_FREQUENCIES) / _FREQUENCIES
    decay = theta * period / _FREQUENCIES
    geometric = -1 / np.expm1(-decay - 2j * np.pi * u)
    majorant = (1 - u) * geometric - decay * (geometric - geometric[0]) / (2j * np.pi)
    majorant *= np.exp(-2j * np.pi * np.arange(_FREQUENCIES) * (cost / period))
    majorant[0] /= 2
    turns = np.tile(np.exp(2j * np.pi * costs / period), (_FREQUENCIES, 1))
    turns[0] = weights
    one_cell = np.fft.fft(np.cumprod(turns, axis=0), size)
    all_cells = one_cell.copy()
    for bit in f"{cells:b}"[1:]:
        all_cells *= all_cells
        if bit == "1":
            all_cells *= one_cell
    at_total = all_cells @ np.exp(2j * np.pi * (np.arange(size) * total % size) / size) / size
    return 2 * (at_total @ majorant).real / _FREQUENCIES


chi2 = FitTest(_statistic, _log_tail)

"""Anderson-Darling, Cramér-von Mises, Watson and Neyman's smooth test of order 3.

Their limit laws are no guarantee far out, so tails come from tables of upper confidence bounds
(`benchmarks/make/fit_tables.py`), and past the tables from inequalities.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.stats.testing.fit.distance import log_ks_tail, log_kuiper_tail
from pivotmark.stats.testing.fit.ordered import FitTest

# Per test, the statistic that earns each of LEVELS (-ln p) at each length; inf where unknown.
TABLES = Path(__file__).with_name("quadratic_tables.npz")
LEVELS = (np.arange(121) / 16) ** 2


def _ad(p: Floats) -> float:
    n = len(p)
    return -n - float(np.arange(1, 2 * n, 2) @ np.log(p * (1 - p[::-1]))) / n


def _cvm(p: Floats) -> float:
    gaps = p - (np.arange(len(p)) + 0.5) / len(p)
    return 1 / (12 * len(p)) + float(gaps @ gaps)


def _watson(p: Floats) -> float:
    return _cvm(p) - len(p) * (p.sum() / len(p) - 0.5) ** 2


def _neyman(p: Floats) -> float:
    n, x = len(p), 2 * p - 1
    first, second, third = x.sum(), x @ x, (x * x) @ x
    return (3 * first**2 + 1.25 * (3 * second - n) ** 2 + 1.75 * (5 * third - 3 * first) ** 2) / n


def _ad_bound(n: int, t: float) -> float:
    """A2 <= 4 max n KL(Fn(x), x), and Chernoff's bound holds on each side of each point."""
    return math.log(2 * n) - t / 4


def _cvm_bound(n: int, t: float) -> float:
    return log_ks_tail(n, math.sqrt(t / n))  # W2 <= n D^2


def _watson_bound(n: int, t: float) -> float:
    return log_kuiper_tail(n, 2 * math.sqrt(t / n))  # U2 <= n V^2 / 4


def _neyman_bound(n: int, t: float) -> float:
    """Bennett's inequality for vectors, whose squared length is 3 on average and at most 15."""
    x = math.sqrt(15 * t / n) / 3
    return math.log(2) - n / 5 * ((1 + x) * math.log1p(x) - x)


@cache
def _table(name: str) -> tuple[Floats, Floats]:
    with np.load(TABLES) as tables:
        return tables["lengths"], tables[name]


def _level(critical: Floats, t: float) -> float:
    known = np.isfinite(critical)
    critical, levels = critical[known], LEVELS[known]
    # Bend the last half so that it never quite runs out: stronger evidence still ranks higher.
    end = levels[-1]
    knee = max(end / 2, 21)  # but leave everything down to 1e-9 as it is
    bend = np.interp(knee, levels, critical)
    bent = end - (end - knee) * bend / t if t > bend and end > knee else math.inf
    return min(float(np.interp(t, critical, levels)), bent)


def _log_tail(name: str, bound: Callable[[int, float], float], n: int, t: float) -> float:
    lengths, table = _table(name)
    above = int(np.searchsorted(lengths, n))
    neighbours = table[above if lengths[above] == n else above - 1 : above + 1]
    level = min(_level(critical, t) for critical in neighbours)
    # A bound can only win far out, or at lengths whose table ends early.
    return min(-level, bound(n, t)) if level > 20 or n < 8 else -level


ad = FitTest(_ad, partial(_log_tail, "ad", _ad_bound))
cvm = FitTest(_cvm, partial(_log_tail, "cvm", _cvm_bound))
watson = FitTest(_watson, partial(_log_tail, "watson", _watson_bound))
neyman = FitTest(_neyman, partial(_log_tail, "neyman", _neyman_bound))

"""What these tests share: each looks at one document's sorted p at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.laws.tails import SMALLEST_P
from pivotmark.stats.testing.outcome import Outcomes


@dataclass(frozen=True, slots=True)
class FitTest:
    """`statistic(sorted p, **params)`, and its null tail `log_tail(n, t, **params)`."""

    statistic: Callable[..., float]
    log_tail: Callable[..., float]

    def __call__(self, evidence: Evidence, **params: float) -> Outcomes:
        bounds = evidence.bounds
        statistics, tails = np.zeros((2, len(bounds) - 1))
        for d in np.flatnonzero(evidence.counts):
            p = sorted_p(evidence.pivots[bounds[d] : bounds[d + 1]])
            statistics[d] = self.statistic(p, **params)
            tails[d] = self.log_tail(len(p), statistics[d], **params)
        return Outcomes(statistics, np.minimum(tails, 0))


def sorted_p(pivots: Floats) -> Floats:
    """1 - pivots, rising, and strictly between 0 and 1."""
    return np.sort(np.minimum(np.maximum(1 - pivots, SMALLEST_P), 1 - SMALLEST_P))


def log_factorials(n: int) -> Floats:
    """ln 0!, ..., ln n!"""
    logs = np.log(np.maximum(np.arange(n + 1), 1))
    return np.cumsum(logs, dtype=np.longdouble).astype(np.float64)

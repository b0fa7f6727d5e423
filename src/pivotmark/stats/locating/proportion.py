"""The fraction of pivots that are marked, wherever they lie (Li et al. 2025, arXiv 2506.22343)."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.errors import PivotmarkError
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.answers import Share
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.testing.auto import auto

_Z = 1.959963984540054  # of a two-sided 95% interval
_FEWEST_REFERENCE = 100


@runtime_checkable
class Reference(Protocol):
    """The law of a marked pivot. A frozen SciPy distribution will do."""

    def cdf(self, pivots: Floats, /) -> Floats: ...

    def pdf(self, pivots: Floats, /) -> Floats: ...


class Histogram:
    """The law of a marked sample, on bins that are narrow where it is dense and nowhere wide."""

    def __init__(self, sample: Floats, marked: MarkedLaw) -> None:
        if len(sample) < _FEWEST_REFERENCE:
            raise PivotmarkError(
                f"the reference has {len(sample)} scored tokens; give at least {_FEWEST_REFERENCE}"
            )
        if auto(Evidence.of_pivots(sample, marked)).log_pvalue[0] > np.log(1e-3):
            raise PivotmarkError("the reference shows no mark; give text marked with this key")
        grid = np.linspace(0, 1, round(len(sample) ** (1 / 3)) + 2)
        # Equal mass under an even blend of the sample's law and the null.
        points = np.union1d(sample, [0.0, 1.0])
        blend = (np.searchsorted(np.sort(sample), points) / len(sample) + points) / 2
        self._edges = np.union1d(np.interp(grid, blend, points), [0.0, 1.0])
        masses = np.histogram(sample, self._edges)[0] + 0.5
        masses /= masses.sum()
        self._below = np.concatenate([[0], masses.cumsum()])
        self._densities = masses / np.diff(self._edges)

    def cdf(self, pivots: Floats, /) -> Floats:
        return np.interp(pivots, self._edges, self._below)

    def pdf(self, pivots: Floats, /) -> Floats:
        return self._densities[np.searchsorted(self._edges[1:-1], pivots, side="right")]


def from_small_pivots(small: Ints, counts: Ints, delta: float, marked_small: float = 0) -> Floats:
    """Rows of estimates, lows and highs, from how many pivots are at most `delta`.

    `marked_small` is that event's chance for a marked pivot. Left at 0, it gives lower bounds.
    The interval is Wilson's.
    """
    counts = np.maximum(counts, 1)
    seen = small / counts
    centre = (small + _Z**2 / 2) / (counts + _Z**2)
    reach = _Z * np.sqrt(small * (1 - seen) + _Z**2 / 4) / (counts + _Z**2)
    rates = np.array([seen, centre + reach, centre - reach])
    return np.clip((delta - rates) / (delta - marked_small), 0, 1)


def most_likely(pivots: Floats, reference: Reference) -> Share:
    """The mixture's maximum likelihood, with its likelihood-ratio interval."""
    excess = np.maximum(reference.pdf(pivots), 1e-12) - 1

    def log_likelihood(share: float) -> float:
        return float(np.log1p(share * excess).sum())

    estimate = _last_true(lambda share: (excess / (1 + share * excess)).sum() >= 0, 0, 1)
    least = log_likelihood(estimate) - _Z**2 / 2
    low, high = (_last_true(lambda s: log_likelihood(s) >= least, estimate, end) for end in (0, 1))
    return Share(estimate, low, high)


def _last_true(holds: Callable[[float], bool], start: float, end: float) -> float:
    """Bisect for how far from `start` towards `end` a condition holds."""
    if holds(end):
        return float(end)
    for _ in range(30):
        middle = (start + end) / 2
        start, end = (middle, end) if holds(middle) else (start, middle)
    return float(start)

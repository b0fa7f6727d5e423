"""How often marked text of a given length goes undetected, from the scheme's marked law.

These are forecasts for typical answers and promise nothing: only a p-value is exact.
"""

import math
from functools import cache

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import WIDTHS, ratio_table
from pivotmark.stats.testing.auto import default_ratios

# The median surprisal of an answer, in nats a pivot, and the spread of its logarithm among answers.
# They are fitted to chat answers at temperatures 0.7 and 0.3, by the benchmark of these forecasts.
ORDINARY, PREDICTABLE = 0.9, 0.2
_SPREAD = 0.35
_NODES = np.linspace(-3, 3, 13)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_TILTS = np.geomspace(0.005, 8, 200)
_PLACES_APART = 10  # the search for a passage is like one test for every so many pivots
_MOST = 1 << 20


def miss_chance(marked: MarkedLaw, count: int, level: float, surprisal: float = ORDINARY) -> float:
    """The chance that `count` pivots, all marked, give no p-value down to `level`.

    >>> from pivotmark.stats.marked import GUMBEL
    >>> miss_chance(GUMBEL, 20, 1e-4) > 0.5 > 0.05 > miss_chance(GUMBEL, 200, 1e-4)
    True
    """
    growth, slope, curve = _null_cumulants(marked)
    # The saddlepoint tail at each tilt gives the sum that a detection needs.
    log_tails = count * (growth - _TILTS * slope) - np.log1p(
        _TILTS * np.sqrt(math.tau * count * curve)
    )
    needed = count * np.interp(-math.log(level), np.maximum.accumulate(-log_tails), slope)
    means, variances = _marked_moments(marked, surprisal)
    scores = (count * means - needed) / np.sqrt(2 * count * variances)
    return float(_WEIGHTS @ [math.erfc(score) / 2 for score in scores])


def count_needed(marked: MarkedLaw, level: float, missed: float, among: int = 0) -> int:
    """The fewest ordinary marked pivots that are missed so seldom, alone or `among` so many."""
    level /= 1 + among / _PLACES_APART
    too_few, enough = 0, _MOST
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        seldom = miss_chance(marked, middle, level) <= missed
        too_few, enough = (too_few, middle) if seldom else (middle, enough)
    return enough


@cache
def _null_cumulants(marked: MarkedLaw) -> tuple[Floats, Floats, Floats]:
    scores = np.log(default_ratios(marked))
    tilted = np.exp(np.outer(_TILTS, scores)) * WIDTHS
    total = tilted.sum(axis=1)
    slope = tilted @ scores / total
    return np.log(total), slope, np.maximum(tilted @ scores**2 / total - slope**2, 0)


@cache
def _marked_moments(marked: MarkedLaw, surprisal: float) -> tuple[Floats, Floats]:
    scores = np.log(default_ratios(marked))
    laws = np.array([ratio_table(marked, each) for each in surprisal * np.exp(_SPREAD * _NODES)])
    means = laws * WIDTHS @ scores
    return means, laws * WIDTHS @ scores**2 - means**2

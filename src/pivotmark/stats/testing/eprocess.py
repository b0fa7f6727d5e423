"""Evidence that may be read after every token.

For each start and each of a few strengths, the product of the likelihood ratios from that start
on is a null martingale of mean 1, and so is their weighted mean. By Ville's inequality the chance
that it ever reaches x is at most 1 / x, so one over its running maximum is a p-value at all times.
"""

import math
from functools import cache

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.jit import interpretable, kernel
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import CHAT, COLD_CHAT, LIVELY, bin_of, ratio_table

# (surprisal, intact, weight): a chat answer, lively text, cold text, a mark spread thinly.
_STRENGTHS = ((CHAT, 0.85, 0.5), (LIVELY, 0.9, 0.1), (COLD_CHAT, 0.95, 0.36), (CHAT, 0.06, 0.04))
_WEIGHTS = np.array([weight for *_, weight in _STRENGTHS])
_COUNT = len(_STRENGTHS)

# Starts after pivot t share the weight _LATE / (1 + ln(1 + t / _SOON)). So a start at t costs
# ln t + 2 ln ln t of evidence, near the least that weights which sum to 1 allow.
_LATE, _SOON = 0.2, 50.0
_HUGE = 2.0**200
_SCORED, _WAITING, _SCALE, _PEAK = range(_COUNT, _COUNT + 4)


class EProcess:
    """The evidence of one stream of pivots. How they are batched changes no bit of it."""

    def __init__(self, marked: MarkedLaw) -> None:
        self._ratios = _ratio_tables(marked)
        self._state = np.zeros(_PEAK + 1)  # each strength's sum over starts, then the named fields
        self._state[_WAITING] = 1

    def update(self, pivots: Floats) -> Floats:
        """ln p after each of the next pivots. It never rises."""
        return _advance(self._state, self._ratios, pivots)

    @property
    def scored(self) -> int:
        return int(self._state[_SCORED])

    @property
    def log_pvalue(self) -> float:
        return 0.0 - float(self._state[_PEAK])


@cache
def _ratio_tables(marked: MarkedLaw) -> Floats:
    return np.column_stack([ratio_table(marked, s, intact) for s, intact, _ in _STRENGTHS])


@interpretable
@kernel
def _advance(state: Floats, ratios: Floats, pivots: Floats) -> Floats:
    log_pvalues = np.empty(len(pivots))
    for t in range(len(pivots)):
        state[_SCORED] += 1
        waiting = _LATE / (1 + math.log(1 + state[_SCORED] / _SOON))
        # The sums are held in units of _HUGE ** scale, beside which the rest is nothing.
        plain = state[_SCALE] == 0
        starting = state[_WAITING] - waiting if plain else 0.0
        state[_WAITING], row, total = waiting, bin_of(pivots[t]), waiting if plain else 0.0
        for k in range(_COUNT):
            state[k] = (state[k] + starting * _WEIGHTS[k]) * ratios[row, k]
            total += state[k]
        if total > 1 or not plain:
            state[_PEAK] = max(state[_PEAK], math.log(total) + state[_SCALE] * math.log(_HUGE))
        if total > _HUGE or (total < 1 and not plain):
            step = 1.0 if total > _HUGE else -1.0
            state[_SCALE] += step
            for k in range(_COUNT):
                state[k] *= _HUGE**-step
        log_pvalues[t] = -state[_PEAK]
    return log_pvalues

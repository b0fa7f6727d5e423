"""The strongest stretch of a text, with a p-value that pays for the search.

The statistic is Page's CUSUM: the largest sum of log likelihood ratios over any stretch. Rounded
to a lattice it is a Markov chain that keeps returning to 0, so under the null

    P(it reaches b within n tokens) <= E(visits to 0) P(one excursion reaches b).

Both factors are computed from the chain, and the bound is tight for long texts. It also covers
every unmarked stretch of a text that is marked elsewhere, however the stretch was chosen.
"""

import math
from functools import cache

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import interpretable, kernel
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import CHAT, COLD_CHAT, LIVELY, WIDTHS, bin_of, ratio_table

# (surprisal, intact, weight): a chat answer, a lively sentence or two, pages of cold text.
_STRENGTHS = ((CHAT, 0.55, 0.65), (LIVELY, 0.6, 0.2), (COLD_CHAT, 0.9, 0.15))
_STEPS_PER_NAT = 16
_TOP = 32 * _STEPS_PER_NAT
_SETTLED = 128  # the chain is followed for so many tokens, on so many levels

# The assisted evidence's part of the level. The rest guards against a wrong assistant.
ASSISTED_WEIGHT = 0.85


def _lattice_steps(ratios: Floats) -> Ints:
    """Log ratios in lattice steps, rounded up as far as keeps their null mean at most 1."""
    rounded = np.floor(_STEPS_PER_NAT * np.log(ratios) + np.linspace(-0.1, 1, 23)[:, None])
    return rounded[np.exp(rounded / _STEPS_PER_NAT) @ WIDTHS <= 1][-1].astype(np.int64)


def _excursion_tails(steps: Ints, chances: Floats) -> Floats:
    """P(a walk from 0 reaches b before it is at or below 0 again), for b up to `_TOP`."""
    drop = -min(int(steps.min()), 0)
    law = np.bincount(steps + drop, chances, minlength=drop + _TOP + 1)
    at_least = law[::-1].cumsum()[::-1]
    # While level x is added, row r tells where a walk from r first stands at x or above.
    exits, tails = np.zeros((_TOP, _TOP + 1)), np.ones(_TOP + 1)
    for x in range(_TOP):
        within_a_drop = exits[max(x - drop, 1) : x, x:]
        arrivals = law[drop - len(within_a_drop) : drop] @ within_a_drop
        arrivals[:-1] += law[drop : drop + _TOP - x]
        arrivals[-1] += at_least[drop + _TOP - x]
        onward = exits[x, x + 1 :] = arrivals[1:] / (max(1 - arrivals[0], 1e-300) if x else 1)
        within_a_drop[:, 1:] += within_a_drop[:, :1] * onward
        exits[0, x + 1 :] += exits[0, x] * onward
        tails[x + 1] = exits[0, x + 1 :].sum()
    return tails


def _visits_to_zero(steps: Ints) -> tuple[float, float]:
    """(a, b) such that n tokens start at most a + b n excursions on average.

    The chance of standing at 0 only falls with time, and capping the chain only raises it.
    """
    drop = -min(int(steps.min()), 0)
    law = np.bincount(np.minimum(steps, _SETTLED) + drop, WIDTHS, minlength=drop + _SETTLED + 1)
    levels = np.zeros(_SETTLED)
    levels[0], visits = 1.0, 0.0
    for _ in range(_SETTLED):
        visits += levels[0]
        moved = np.convolve(levels, law)
        levels = moved[drop : drop + _SETTLED]
        levels[0] += moved[:drop].sum()
        levels[-1] += 1 - levels.sum()
    return visits - _SETTLED * levels[0], levels[0]


@cache
def _tables(marked: MarkedLaw) -> tuple[Ints, Floats, Floats]:
    steps = [_lattice_steps(ratio_table(marked, s, intact)) for s, intact, _ in _STRENGTHS]
    tails = np.array([_excursion_tails(row, WIDTHS) for row in steps])
    weights = np.array([[weight] for *_, weight in _STRENGTHS])
    visits = np.array([_visits_to_zero(row) for row in steps]) / weights
    return np.column_stack(steps), np.log(np.maximum(tails, 1e-300)), visits


@interpretable
@kernel
def _peaks(pivots: Floats, steps: Ints) -> tuple[int, int, int]:
    """The highest level of each strength's chain. Written out, the chains stay in registers."""
    a = b = c = peak_a = peak_b = peak_c = 0
    for pivot in pivots:
        step = steps[np.uint64(bin_of(pivot))]
        a, b, c = max(a + step[0], 0), max(b + step[1], 0), max(c + step[2], 0)
        peak_a, peak_b, peak_c = max(peak_a, a), max(peak_b, b), max(peak_c, c)
    return peak_a, peak_b, peak_c


@interpretable
@kernel
def _cusum(
    pivots: Floats, stretches: Ints, steps: Ints, log_tails: Floats, visits: Floats
) -> Floats:
    log_pvalues = np.zeros(len(stretches))
    for i in range(len(stretches)):
        for k, peak in enumerate(_peaks(pivots[stretches[i, 0] : stretches[i, 1]], steps)):
            if peak > 0:
                # Past the table, Ville's inequality keeps the tail falling.
                tail = min(log_tails[k, min(peak, _TOP)], -peak / _STEPS_PER_NAT)
                searched = math.log(visits[k, 0] + visits[k, 1] * stretches[i, 2])
                log_pvalues[i] = min(log_pvalues[i], tail + searched)
    return log_pvalues


@interpretable
@kernel
def ratio_stretch(log_ratios: Floats, stretches: Ints) -> Floats:
    """Shiryaev-Roberts: the sum over starts of the ratios' products reaches x with chance n / x."""
    log_pvalues = np.zeros(len(stretches))
    for i in range(len(stretches)):
        level = peak = -np.inf
        for log_ratio in log_ratios[stretches[i, 0] : stretches[i, 1]]:
            level = log_ratio + max(level, 0.0) + math.log1p(math.exp(-abs(level)))
            peak = max(peak, level)
        log_pvalues[i] = min(math.log(max(stretches[i, 2], 1)) - peak, 0.0)
    return log_pvalues


def assisted_stretch(score: Score, stretches: Ints) -> Floats:
    """`ratio_stretch` within what was read. However that was chosen, p can only rise."""
    values = score.values if score.unread is None else np.where(score.unread, -np.inf, score.values)
    return ratio_stretch(values, stretches)


def plain_stretch(evidence: Evidence, stretches: Ints) -> Floats:
    """ln p of the strongest part of each stretch, from the pivots alone.

    A row of `stretches` is a start and an end in the batch's pivots, then the pivot count of the
    document that was searched.
    """
    return _cusum(evidence.pivots, stretches, *_tables(evidence.marked))


def best_stretch(evidence: Evidence, stretches: Ints) -> Floats:
    """`plain_stretch`, which shares the level with the assisted ratios where there are any."""
    plain = plain_stretch(evidence, stretches)
    if evidence.assisted is None:
        return plain
    assisted = assisted_stretch(evidence.assisted, stretches) - math.log(ASSISTED_WEIGHT)
    return np.minimum(plain - math.log1p(-ASSISTED_WEIGHT), assisted).clip(max=0)

"""Marked passages in one array of pivots."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pivotmark.arrays import Bools, Floats
from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.laws.tails import SMALLEST_P, log_gamma_tail
from pivotmark.stats.locating.answers import Passage
from pivotmark.stats.locating.locate import PASSAGE_LEVEL, Location, locate
from pivotmark.stats.locating.published import aol, seedbs
from pivotmark.stats.marked import GUMBEL, MarkedLaw
from pivotmark.stats.testing.auto import auto
from pivotmark.stats.testing.single import checked_pivots

_PUBLISHED = {"aol": aol, "seedbs": seedbs}
_MOST_PUBLISHED = 200_000


def passages(
    pivots: ArrayLike, method: str = "auto", *, alpha: float = 1e-4, marked: MarkedLaw = GUMBEL
) -> list[Passage]:
    """Find the marked stretches by "auto", "aol" or "seedbs".

    Unmarked pivots show one with a chance of at most `alpha`, by any method. `marked` tells the
    default method what another scheme's mark looks like.

    >>> [found[:2] for found in passages([0.5] * 100 + [0.999] * 20 + [0.5] * 100)]
    [(100, 120)]
    """
    if method != "auto" and method not in _PUBLISHED:
        raise unknown_name("method", method, ["auto", *_PUBLISHED])
    if not 0 < alpha < 1:
        raise PivotmarkError(f"alpha must lie between 0 and 1, not {alpha!r}")
    values = checked_pivots(pivots)
    if method in _PUBLISHED:
        if len(values) > _MOST_PUBLISHED:
            raise PivotmarkError(
                f"{method} takes at most {_MOST_PUBLISHED:,} pivots; the default method takes any"
            )
        scores = -np.log(np.maximum(1 - values, SMALLEST_P))
        tested = _tested_runs(scores, _PUBLISHED[method](scores))
        return [passage for passage in tested if passage.log10_pvalue <= math.log10(alpha)]
    evidence = Evidence.of_pivots(values, marked)
    if auto(evidence).log_pvalue[0] > math.log(alpha):
        return []
    return locate_pivots(evidence).passages


def locate_pivots(evidence: Evidence) -> Location:
    """`locate` for one document of bare pivots."""
    only = np.zeros(1, np.int64)
    return locate(evidence, only, evidence.counts, 0, log_level=math.log(PASSAGE_LEVEL))[0]


def _tested_runs(scores: Floats, flagged: Bools) -> list[Passage]:
    """Each run with its gamma tail, times the number of stretches that could have been chosen."""
    log_stretches = math.log(len(scores) * (len(scores) + 1) / 2)
    found = []
    for start, end in np.flatnonzero(np.diff(flagged, prepend=False, append=False)).reshape(-1, 2):
        tail = log_gamma_tail(float(end - start), scores[start:end].sum())
        found.append(Passage(int(start), int(end), min(tail + log_stretches, 0) / math.log(10)))
    return found

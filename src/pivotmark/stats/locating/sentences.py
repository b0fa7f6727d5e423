"""The sentences of a passage that carry no evidence of their own.

A passage's p-value says that marked text is in it, not that all of it is marked: a sentence put in
by a person hardly lowers it. So each sentence is weighed alone. Many that the model did write are
too predictable to pass, and nothing is claimed of those either.
"""

import math
from functools import cache

import numpy as np

from pivotmark.arrays import Bytes, Floats, Ints
from pivotmark.jit import interpretable, kernel
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import bin_of
from pivotmark.stats.testing.auto import default_ratios

# A sentence's pivots must be so many times likelier with the mark than without. An unmarked one
# gets there with a chance of at most the inverse, and in practice of far less.
LEAST_RATIO = 4.0


def unproven(evidence: Evidence, origins: Ints, spans: Ints, breaks: Bytes) -> Ints:
    """Rows of an owner, a start and an end: runs of such sentences within the spans.

    `spans` are rows of `proposals`, and `origins` say where each owner's units start in `breaks`.
    """
    assisted = np.empty(0) if evidence.assisted is None else evidence.assisted.values
    scored = evidence.pivots, evidence.positions, assisted, _log_ratios(evidence.marked)
    return _unproven(scored, origins, spans, breaks, math.log(LEAST_RATIO))


@cache
def _log_ratios(marked: MarkedLaw) -> Floats:
    return np.log(default_ratios(marked))


@interpretable
@kernel
def _unproven(
    scored: tuple[Floats, Ints, Floats, Floats],
    origins: Ints,
    spans: Ints,
    breaks: Bytes,
    least: float,
) -> Ints:
    pivots, positions, assisted, table = scored
    found = [(spans[0, 0], spans[0, 0], spans[0, 0])][:0]
    for i in range(len(spans)):
        owner, start, end, pivot, last = spans[i]
        opening, total = start, 0.0
        for unit in range(start + 1, end + 1):
            while pivot < last and positions[pivot] < unit:
                total += assisted[pivot] if len(assisted) else table[bin_of(pivots[pivot])]
                pivot += 1
            if unit < end and not breaks[origins[owner] + unit]:
                continue
            # A passage of one sentence has its own p-value.
            if total < least and unit - opening < end - start:
                if opening > start and len(found) and found[-1][::2] == (owner, opening):
                    opening = found.pop()[1]
                found.append((owner, opening, np.int64(unit)))
            opening, total = np.int64(unit), 0.0
    rows = np.empty((len(found), 3), np.int64)
    for i in range(len(found)):
        rows[i, 0], rows[i, 1], rows[i, 2] = found[i]
    return rows
